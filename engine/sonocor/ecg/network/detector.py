"""Beats, P waves and the state of the signal, from the two networks that read the signal."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sonocor.classifiers.network import Floats, sigmoid
from sonocor.ecg.network.conditioning import RATE_HZ, TICK, Signal, tick_heights
from sonocor.ecg.network.logits import FRAME, Logits
from sonocor.transforms.softmax import softmax

_THRESHOLD, _SURE = 0.5, 0.9
_P_THRESHOLD = 0.45
_LONG_GAP = 3 * RATE_HZ
_SAME_WAVE, _STILL_FOR, _FEWEST_P_WAVES = 0.06 * RATE_HZ, 5 * RATE_HZ, 5
_REFRACTORY = round(0.2 * RATE_HZ / FRAME)
_ROUNDING, _STILL, _P_WAVE, _QUIET = 1e-4, 0.04, 0.2, 0.35  # heights, where the usual beat is 1
_AROUND = np.arange(-3, 4)
_SMOOTHING = np.array([0.3, 0.4, 0.3], np.float32)


@dataclass(frozen=True)
class Opinion:
    """What one network says. `classes` is by beat, and the rest by tick.

    `af` and `flutter` are logits, and the others probabilities. The first network knows neither
    flutter nor V runs, and leaves them at even odds.
    """

    classes: Floats
    vf: Floats
    noise: Floats
    af: Floats
    flutter: Floats
    v_run: Floats


@dataclass(frozen=True)
class Detection:
    """`positions` and `p_waves` are in samples, and `strength` is by beat.

    `doubt` is each tick's strongest hint of a beat that was not accepted and is too tall for a P
    wave. `first` is the first network's opinion, and `second` that opinion as corrected.
    """

    positions: NDArray[np.float64]
    strength: Floats
    doubt: Floats
    p_waves: NDArray[np.float64]
    first: Opinion
    second: Opinion

    @property
    def sure(self) -> NDArray[np.float64]:
        """The positions of the beats that are beyond doubt."""
        return self.positions[self.strength > _SURE]

    def outside(self, dead: NDArray[np.bool_]) -> "Detection":
        """Without the beats where every lead is dead. A tick at either end may be partly alive."""
        lost = np.pad(dead.all(axis=0), 1, constant_values=True)
        amid = lost[:-2] & lost[1:-1] & lost[2:]
        kept = ~amid[(self.positions // TICK).astype(np.intp)]
        return replace(
            self,
            positions=self.positions[kept],
            strength=self.strength[kept],
            first=replace(self.first, classes=self.first.classes[kept]),
            second=replace(self.second, classes=self.second.classes[kept]),
        )


def detect(logits: Logits, signal: Signal) -> Detection:
    p_waves = _found(logits.p_wave, _P_THRESHOLD)[0]
    positions, peaks, chance = _found(logits.beat, _THRESHOLD)
    height = tick_heights(signal).max(axis=0)
    real = ~_mere_p_waves(positions, p_waves) & ~_blips(positions, height)
    chance[(peaks[~real, None] + _AROUND).clip(0, len(chance) - 1)] = 0
    positions, peaks = positions[real], peaks[real]
    strength = chance[peaks]
    chance[(peaks[:, None] + _AROUND).clip(0, len(chance) - 1)] = 0
    doubt = np.where(height < _P_WAVE, 0, chance.reshape(-1, TICK // FRAME).max(axis=1))
    first = _opinion(logits.first_label, logits.first_rhythm, peaks, height)
    second = _opinion(logits.label, logits.rhythm, peaks, height)
    # A quiet stretch is a pause if either network thinks so.
    noise = np.where(height < _QUIET, np.minimum(first.noise, second.noise), second.noise)
    second = replace(second, noise=noise)
    return Detection(positions, strength, doubt, p_waves, first, second)


def _found(
    logits: Floats, threshold: float
) -> tuple[NDArray[np.float64], NDArray[np.intp], Floats]:
    """Each wave's position in samples and its frame, and the smoothed chance in every frame."""
    edge = _AROUND[-1]
    chance = np.pad(sigmoid(logits), edge)
    smooth = np.convolve(chance, _SMOOTHING, "same")
    peaks = _strongest_peaks(smooth, threshold)
    weights = chance[peaks[:, None] + _AROUND]
    frames = peaks - edge + weights @ _AROUND / weights.sum(axis=1)
    return np.clip(frames * FRAME, 0, len(logits) * FRAME - 1), peaks - edge, smooth[edge:-edge]


def _mere_p_waves(beats: NDArray[np.float64], p_waves: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Beats that are P waves too, amid more P waves and no other beat: the ventricles are still."""
    first, stop = np.searchsorted(p_waves, [beats - _SAME_WAVE, beats + _SAME_WAVE])
    around = np.array([beats - _STILL_FOR, beats + _STILL_FOR])
    others, same, atrial = (
        np.diff(np.searchsorted(positions, around), axis=0)[0]
        for positions in (beats[stop == first], beats[stop > first], p_waves)
    )
    return (others == 0) & (atrial > same) & (atrial >= _FEWEST_P_WAVES)


def _blips(beats: NDArray[np.float64], height: Floats) -> NDArray[np.bool_]:
    """A beat or two no taller than a P wave, in a long gap between beats of full height."""
    ticks = ((beats[:, None] + [-FRAME, FRAME]) // TICK).astype(np.intp).clip(0, len(height) - 1)
    small = height[ticks].max(axis=1) < _P_WAVE
    full = np.r_[-np.inf, beats[~small], np.inf]
    after = np.searchsorted(full, beats)
    count = np.bincount(after[small], minlength=len(full))[after]
    gap = full[after] - full[after - 1]
    return small & np.isfinite(gap) & (gap > _LONG_GAP) & (count <= 2)


def _opinion(label: Floats, rhythm: Floats, peaks: NDArray[np.intp], height: Floats) -> Opinion:
    vf, noise, af, flutter, v_run = rhythm
    steps = np.clip((peaks[:, None] + _AROUND[2:5]) // 4, 0, label.shape[1] - 1)
    # However still a baseline is, it is not noise: only rounding errors are stiller.
    noise = np.where((height > _ROUNDING) & (height < _STILL), 0, sigmoid(noise))
    classes = softmax(label[:, steps.T].mean(axis=1).T)
    return Opinion(classes, sigmoid(vf), noise, af, flutter, sigmoid(v_run))


def _strongest_peaks(chance: Floats, threshold: float) -> NDArray[np.intp]:
    """Peaks above the threshold, less any within the refractory time of a stronger one."""
    edge = _AROUND[-1]
    inner, before, after = chance[edge:-edge], chance[edge - 1 : -edge - 1], chance[edge + 1 :]
    peaks = edge + np.flatnonzero(
        (inner > threshold) & (inner > before) & (inner >= after[: len(inner)])
    )
    while len(close := np.flatnonzero(np.diff(peaks) <= _REFRACTORY)):
        close = close[np.diff(close, prepend=-2) > 1]
        peaks = np.delete(peaks, close + (chance[peaks[close]] >= chance[peaks[close + 1]]))
    return peaks
