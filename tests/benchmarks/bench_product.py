"""Each feature through Python, the command line and the window, on a usual input and on one ten
times larger. Each cell is a fresh process, from its start to its result, with its peak memory.

With `--cold`, the code, libraries and inputs are first dropped from the system's file cache. Name
features to time only those. All inputs are simulated. Linux only, as it asks the kernel.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

PROBE = {"f0_mhz": 4.0, "angle_deg": 60.0}


def make_inputs(folder):
    import numpy as np
    import pydicom
    import soundfile
    from PIL import Image

    from sonocor.demo import ecg as demo_ecg
    from sonocor.demo.exam import write_exam
    from sonocor.formats.roi import write_rois
    from sonocor.training import doppler_simulator, plaque_simulator

    demo_ecg.write(folder)
    (folder / "demo-12-lead.edf").rename(folder / "resting1.edf")
    piece = np.round(demo_ecg.holter().recording.read().T * 1000).astype("<i2")
    subject, probe = (
        doppler_simulator.Subject.typical(60, 50),
        doppler_simulator.Instrument(**PROBE),
    )
    sound = doppler_simulator.simulate(subject, probe, 30.0, 11).sound
    for times in (1, 10):
        samples = 250 * 4 * 3600 * times
        np.resize(piece, (samples, 2)).tofile(folder / f"ecg{times}.dat")
        leads = "".join(f"ecg{times}.dat 16 1000/mV 16 0 0 0 0 {name}\n" for name in ("II", "V1"))
        (folder / f"ecg{times}.hea").write_text(f"ecg{times} 2 250 {samples}\n{leads}")
        audio = np.tile(sound.mono(), times)
        soundfile.write(folder / f"doppler{times}.wav", audio, round(sound.fs_hz))
        scan = plaque_simulator.Scan(width_mm=40, depth_mm=30, mm_per_px=0.05 / times**0.5)
        phantom = plaque_simulator.simulate(plaque_simulator.ECHOLUCENT, scan, 11)
        Image.fromarray(phantom.pixels).save(folder / f"plaque{times}.png")
        write_rois(folder / f"plaque{times}.json", [phantom.roi], phantom.pixels.shape)
        exam = write_exam(folder / f"exam{times}", report=False)
        for path in [
            path for path in exam.rglob("*") if path.is_file() and path.name != "DICOMDIR"
        ]:
            picture = pydicom.dcmread(path)
            for copy in range(1, times):
                picture.SOPInstanceUID = pydicom.uid.generate_uid()
                picture.save_as(path.with_name(f"{path.name}_{copy}"))
    rng, rows = np.random.default_rng(11), []
    for number in range(300):
        label = ("symptomatic", "asymptomatic")[number % 2]
        phantom = plaque_simulator.random_case(label, rng)
        Image.fromarray(phantom.pixels).save(folder / f"case{number}.png", compress_level=1)
        write_rois(folder / f"case{number}.json", [phantom.roi], phantom.pixels.shape)
        rows.append(f"case{number}.png,case{number}.json,{label},{number}")
    for times in (1, 10):
        lines = ["file,mask,label,patient", *rows[: 30 * times]]
        (folder / f"training{times}.csv").write_text("\n".join(lines))


def first_edit(kind, path, source):
    """What a clinician adds before the report."""
    if kind == "doppler":
        from sonocor.doppler.edits import set_probe

        return set_probe(**PROBE)
    from sonocor.plaque import edits

    return edits.add(source, *edits.read_plaques(source, path.with_suffix(".json")))


def through_python(kind, path):
    if kind == "training":
        from sonocor.clinic.kinds import KINDS
        from sonocor.clinic.training import Recipe, train_listed

        train_listed(KINDS["plaque"], path, Recipe("Timed"), path.with_suffix(".sonomodel"))
        return
    import sonocor

    result = sonocor.analyse(path)
    if kind in ("doppler", "plaque"):
        result.apply(first_edit(kind, path, result.source))
    result.report(path.with_suffix(".pdf"))


def through_window(kind, path):
    """Prints the longest time for which the window did not answer."""
    from PySide6.QtCore import QTimer

    from sonocor.study.store import Store
    from sonocor_desktop.main import application
    from sonocor_desktop.shell.window import MainWindow

    def steps():
        if kind == "training":
            window.show_page("models")
            yield
            from sonocor.clinic.kinds import KINDS
            from sonocor.clinic.training import Recipe, train_listed

            window.page.training.start(
                partial(train_listed, KINDS["plaque"], path, Recipe("Timed"))
            )
            yield
            return
        window.start([path])
        yield
        if kind in ("doppler", "plaque"):
            window.page.edit(first_edit(kind, path, window.page.source))
            yield
        window.menus.report.trigger()
        yield

    def tick():
        ticks.append(time.perf_counter())
        if not window.jobs.running and next(script, "end") == "end":
            app.exit()

    app = application()
    window = MainWindow(Store(Path(tempfile.mkdtemp(dir=path.parent))))
    window.resize(1366, 768)
    window.show()
    app.processEvents()
    script, ticks, timer = steps(), [time.perf_counter()], QTimer(interval=5)
    timer.timeout.connect(tick)
    timer.start()
    app.exec()
    assert not window.messages.messages, window.messages.messages
    print(json.dumps(max(after - before for before, after in pairwise(ticks))))
    window.close()


def command_line(kind, path):
    report = ["--pdf", path.with_suffix(".pdf")]
    return {
        "resting": ["ecg", path, *report],
        "ecg": ["ecg", path, *report],
        "doppler": ["doppler", path, "--f0-mhz", "4", "--angle", "60", *report],
        "plaque": ["plaque", path, "--roi", path.with_suffix(".json"), *report],
        "exam": ["exam", path, *report],
        "training": ["train", "plaque", path, "--out", path.with_suffix(".sonomodel")],
    }[kind]


def drop_from_cache(*folders):
    os.sync()
    for path in (path for folder in folders for path in Path(folder).rglob("*") if path.is_file()):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measured(*arguments):
    if "--cold" in sys.argv:
        code = (Path(__file__).parents[2] / name for name in ("engine", "desktop", "resources"))
        drop_from_cache(sys.prefix, Path(os.environ["SONOCOR_HOME"]).parent, *code)
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as child:
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MB", printed


FEATURES = {
    "resting": (".edf", "Resting ECG to PDF", "10 s"),
    "ecg": (".hea", "Holter to PDF, two leads", "4 h", "40 h"),
    "doppler": (".wav", "Doppler to PDF", "30 s", "5 min"),
    "plaque": (".png", "Plaque to PDF", "0.5 megapixels", "5 megapixels"),
    "exam": ("", "Carotid exam to PDF", "20 pictures", "200 pictures"),
    "training": (".csv", "Training a plaque model", "30 cases", "300 cases"),
}


def main():
    print("| Feature | Input | Python | Command line | Window | Longest freeze |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        os.environ["SONOCOR_HOME"] = str(Path(name, "home"))
        measured(__file__, "make_inputs", name)
        for kind in [kind for kind in FEATURES if kind in sys.argv] or FEATURES:
            suffix, title, *sizes = FEATURES[kind]
            for times, size in zip((1, 10), sizes, strict=False):
                path = Path(name, f"{kind}{times}{suffix}")
                python, _ = measured(__file__, "through_python", kind, path)
                command, _ = measured("-m", "sonocor.cli", *command_line(kind, path))
                window, freeze = measured(__file__, "through_window", kind, path)
                cells = (title, size, python, command, window, f"{float(freeze):.2f} s")
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    steps = {step.__name__: step for step in (make_inputs, through_python, through_window)}
    if step := steps.get("".join(sys.argv[1:2])):
        step(*sys.argv[2:-1], Path(sys.argv[-1]))
    else:
        main()
