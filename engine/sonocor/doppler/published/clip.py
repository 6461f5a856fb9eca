"""The two seconds of a recording that the published methods look at."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from sonocor.formats.sound import Sound

FS_HZ = 44_100
CLIP_S = 2.0
MAINS_HZ = (50, 60)
_NOTCH_WIDTH_HZ = 8
_MUCH_STRONGER = 3


@dataclass(frozen=True)
class Window:
    """Where the clip starts, and which mains frequency is notched out of it."""

    start_s: float = 0.0
    mains_hz: int = 50


@dataclass(frozen=True)
class Clip:
    """Mono sound at `FS_HZ` and of unit power. It is empty if the recording is under `CLIP_S`.
    `fault` says why it must not be classified, if it must not."""

    samples: NDArray[np.float32]
    f0_mhz: float | None = None
    angle_deg: float | None = None
    fault: str = ""


def latest_start_s(sound: Sound) -> float:
    return max(sound.duration_s - CLIP_S, 0.0)


def cleanest_window(sound: Sound, beats: Iterable[tuple[float, float, float]] = ()) -> Window:
    """The window of the best mean quality, given each beat's start, end and quality, in order.

    Time outside any beat has none. The notch is at 50 Hz unless the hum at 60 Hz is much stronger.
    """
    start_s = _best_start_s(np.array(list(beats), float), latest_start_s(sound))
    heard = sound.mono(start_s, start_s + CLIP_S)
    phases = np.outer(MAINS_HZ, 2 * np.pi * np.arange(len(heard)) / sound.fs_hz).astype(np.float32)
    tapered = heard * np.sin(np.linspace(0, np.pi, len(heard), dtype=np.float32)) ** 2
    at_50, at_60 = np.hypot(np.cos(phases) @ tapered, np.sin(phases) @ tapered)
    return Window(start_s, MAINS_HZ[bool(at_60 > _MUCH_STRONGER * at_50)])


def _best_start_s(beats: NDArray[np.float64], latest_s: float) -> float:
    """The best window begins with a beat or ends with one, so only those are tried."""
    if not len(beats):
        return 0.0
    starts_s, ends_s, qualities = beats.T
    gained = (ends_s - starts_s) * qualities
    edges_s = beats[:, :2].ravel()
    so_far = np.column_stack([np.cumsum(gained) - gained, np.cumsum(gained)]).ravel()
    tried_s = np.clip(np.append(starts_s, ends_s - CLIP_S), 0, latest_s)
    quality = np.interp(tried_s + CLIP_S, edges_s, so_far) - np.interp(tried_s, edges_s, so_far)
    return float(tried_s[quality.argmax()])


def cut(
    sound: Sound, window: Window, f0_mhz: float | None = None, angle_deg: float | None = None
) -> Clip:
    """Resample, notch and level the window, so that recorder and volume do not matter."""
    from scipy.signal import filtfilt, iirnotch, resample_poly

    if sound.duration_s < CLIP_S - 1 / sound.fs_hz:
        return Clip(np.empty(0, np.float32), f0_mhz, angle_deg)
    start_s = min(max(window.start_s, 0.0), latest_start_s(sound))
    heard = sound.mono(start_s, start_s + CLIP_S).astype(float)
    ratio = Fraction(FS_HZ / sound.fs_hz).limit_denominator(1000)
    samples = resample_poly(heard - heard.mean(), ratio.numerator, ratio.denominator)
    notch = iirnotch(window.mains_hz, window.mains_hz / _NOTCH_WIDTH_HZ, FS_HZ)
    samples = filtfilt(*notch, samples, padlen=FS_HZ // 4)
    return Clip((samples / (samples.std() or 1.0)).astype(np.float32), f0_mhz, angle_deg)
