"""How long a Doppler recording takes to analyse, open and scroll."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import spectrogram

from sonocor.doppler.analysis import sonogram
from sonocor.doppler.display import white_level
from sonocor.doppler.modality import analyse
from sonocor.doppler.sonogram import sonogram_of
from sonocor.formats.sound import Sound, read_sound
from sonocor.training.doppler_simulator import Instrument, Subject, simulate

FS = 44_100


def quickest(work, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def scrolling_ms(sound, state):
    """The time to paint after each of a hundred steps and twenty jumps."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from sonocor_desktop.doppler.sonogram_view import SonogramView

    app = QApplication([])
    view = SonogramView()
    view.resize(800, 380)
    view.show_state(state)
    spectra = sonogram(sound, state.tracing)
    view.show_sonogram(spectra, white_level(spectra, state))
    view.show()
    app.processEvents()
    times = []
    for start_s in (*np.arange(100) * 0.75, *np.linspace(100, 1700, 20)):
        start = time.process_time()
        view.look_at(start_s)
        view.repaint()
        times.append(1000 * (time.process_time() - start))
    return np.median(times), max(times)


def main():
    minute = simulate(Subject(), Instrument(fs_hz=FS), 60).sound.mono()
    sound = Sound.from_array(minute, FS)
    spectra = sonogram_of(sound)
    size, hop = round(FS / spectra.step), round(FS * spectra.dt_s)
    ours = quickest(lambda: analyse(sound))
    print("| Doppler | Measured |\n|---|---|")
    print(f"| Analyse 60 s at 44.1 kHz | {1000 * ours:.0f} ms |")
    for samples in (minute.astype(float), minute):
        theirs = quickest(lambda x=samples: spectrogram(x, FS, "hann", size, size - hop))
        print(f"| ÷ `scipy.signal.spectrogram`, {samples.dtype} | {ours / theirs:.1f} |")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.wav"
        with soundfile.SoundFile(path, "w", FS, 1, "PCM_16") as file:
            for _ in range(30):
                file.write(minute)
        start = time.perf_counter()
        sound = read_sound(path)
        state = analyse(sound)
        print(f"| Open and analyse 30 minutes | {time.perf_counter() - start:.1f} s |")
        usual, worst = scrolling_ms(sound, state)
        print(f"| Scroll it: median and worst frame | {usual:.0f} and {worst:.0f} ms |")


if __name__ == "__main__":
    main()
