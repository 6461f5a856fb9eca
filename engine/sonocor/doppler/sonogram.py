"""Power by Doppler shift and time: what sound and pictures of a spectrum both become."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sonocor.formats.sound import Layout, Sound

WINDOW_S = 0.020
HOP_S = 0.005
BLOCK_FRAMES = 8
_BATCH = 256

Power = NDArray[np.float32]
Marks = NDArray[np.bool_]


@dataclass(frozen=True)
class Sonogram:
    """Rows of rising Doppler shift by frames, computed a stretch at a time.

    Row `zero_row` is no shift, and each row is `step` (in `unit`, "Hz" or "cm/s") above the one
    before. Frame `k` is centred on `k * dt_s`. `power` takes a range of frames, with any step.
    """

    unit: str
    step: float
    n_rows: int
    zero_row: int
    dt_s: float
    n_frames: int
    two_sided: bool
    power: Callable[[range], Power]

    @property
    def duration_s(self) -> float:
        return self.n_frames * self.dt_s

    @property
    def extent(self) -> tuple[float, float]:
        """The lower edge of the first row and the upper edge of the last."""
        return (-self.zero_row - 0.5) * self.step, (self.n_rows - self.zero_row - 0.5) * self.step

    def inverted(self) -> Sonogram:
        """With forward and reverse flow exchanged."""
        zero_row = self.n_rows - 1 - self.zero_row
        return replace(self, zero_row=zero_row, power=lambda frames: self.power(frames)[::-1])

    def frames(self, start_s: float = 0.0, end_s: float = np.inf, most: int = 2000) -> range:
        """The frames of this stretch, thinned evenly if there are more than `most`."""
        first = int(np.clip(start_s / self.dt_s, 0, self.n_frames - 1))
        stop = int(np.clip(end_s / self.dt_s + 2, first + 1, self.n_frames))
        step = -((first - stop) // most)
        return range(first - first % step, stop, step)

    def shifted(self, share: float) -> Sonogram:
        """With this share of the rows moved from the bottom to the top, which unwraps forward
        flow that aliased. A negative share does the same for reverse flow."""
        rows = round(share * self.n_rows) if self.two_sided else 0
        rows = min(max(rows, self.zero_row + 1 - self.n_rows), self.zero_row)
        if not rows:
            return self
        return replace(
            self,
            zero_row=self.zero_row - rows,
            power=lambda frames: np.roll(self.power(frames), -rows, axis=0),
        )


def sonogram_of(sound: Sound) -> Sonogram:
    """Hann windows of 20 ms, 5 ms apart. Rows above 24 kHz are left out."""
    from scipy import fft

    size = 2 * fft.next_fast_len(round(sound.fs_hz * WINDOW_S / 2), real=True)
    hop = round(sound.fs_hz * HOP_S)
    step = sound.fs_hz / size
    half = min(size // 2, round(24_000 / step))
    window = np.hanning(size + 1)[:-1].astype(np.float32) * np.float32(2 / size)
    two_sided = sound.layout is not Layout.MONO

    def spectra(frames: range) -> NDArray[np.complex64]:
        start = frames[0] * hop - size // 2
        samples = _padded(sound, start, start + (frames[-1] - frames[0]) * hop + size)
        windows = np.lib.stride_tricks.sliding_window_view(samples, size, axis=1)
        windowed = windows[:, :: hop * frames.step] * window
        if sound.layout is Layout.IQ:
            both = fft.fft(windowed[0] + 1j * windowed[1], overwrite_x=True)
            return np.hstack([both[:, -half:], both[:, :half]])
        sides = fft.rfft(windowed, overwrite_x=True)
        if two_sided:
            return np.hstack([sides[1, :, half:0:-1], sides[0, :, :half]])
        return sides[0, :, :half]

    def power(frames: range) -> Power:
        result = np.empty((half * (1 + two_sided), len(frames)), np.float32)
        # Frames that lie far apart are read one by one, and not with all that is between them.
        count = max(_BATCH // frames.step, 16) if frames.step < 64 else 1
        for first in range(0, len(frames), count):
            batch = np.abs(spectra(frames[first : first + count]))
            np.square(batch.T, out=result[:, first : first + count])
        return result

    rows, frames = half * (1 + two_sided), sound.n_samples // hop + 1
    return Sonogram("Hz", step, rows, half * two_sided, hop / sound.fs_hz, frames, two_sided, power)


def _padded(sound: Sound, start: int, stop: int) -> NDArray[np.float32]:
    """Samples, mirrored where the range overhangs the recording. Raw I/Q is freed of the wall's
    echo, which may be 40 dB above the blood's and would leak into every row."""
    margin = round(0.06 * sound.fs_hz) if sound.layout is Layout.IQ else 0
    start, stop = start - margin, stop + margin
    samples = sound.read(start, stop)
    overhang = max(-start, 0), max(stop - sound.n_samples, 0)
    if any(overhang):
        samples = np.pad(samples, ((0, 0), overhang), "reflect", reflect_type="odd")
    if not margin:
        return samples
    from scipy.signal import butter, sosfilt

    high_pass = butter(4, 70, "highpass", fs=sound.fs_hz, output="sos")
    return sosfilt(high_pass, samples - samples[:, :1])[:, margin:-margin].astype(np.float32)


def block_means(power: Power) -> Power:
    """Means over 40 ms, which are steady enough for quantiles."""
    count = power.shape[1] // BLOCK_FRAMES
    blocks = power[:, : count * BLOCK_FRAMES].reshape(len(power), count, BLOCK_FRAMES)
    return blocks @ np.full(BLOCK_FRAMES, 1 / BLOCK_FRAMES, np.float32)


def welch_spectrum(sonogram: Sonogram, frames: range) -> tuple[NDArray[np.floating], Power]:
    """Each row's shift, and its mean power over these frames in dB below the strongest row."""
    mean = sonogram.power(frames).mean(axis=1) + np.float32(1e-20)
    shifts = (np.arange(sonogram.n_rows) - sonogram.zero_row) * sonogram.step
    return shifts, 10 * np.log10(mean / mean.max())
