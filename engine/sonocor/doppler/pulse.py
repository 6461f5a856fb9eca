"""The pulse in a sonogram whose envelope cannot be followed: when its pattern repeats."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sonocor.doppler.sonogram import Power

WINDOW_S = 8.0
_PERIOD_S = (0.3, 2.0)
_FEWEST_PERIODS = 4
_BANDS = 18
_SMOOTH_S, _TREND_S = 0.025, 2.0
_DEPTH = 1e-4
"""Against the loudest band. Below it lie squelch and the coder's noise."""
_CHANCE, _WEAKEST = 1.15, 0.35
"""Speech and rubbing repeat by chance, up to `_CHANCE` over the root of the seconds heard."""
_SUBHARMONIC = 0.55
_LEAST_SWEEP = 1.1


def systoles(power: Power, wall: int, dt_s: float) -> tuple[list[int], int]:
    """The frame of each systole in a few seconds of one direction of flow, if any, and their
    period in frames."""
    from scipy.ndimage import gaussian_filter1d, uniform_filter1d
    from scipy.signal import find_peaks

    bands, centres = _bands(power, wall)
    if len(bands) < 3 or not bands.any():
        return [], 0
    bands = np.maximum(gaussian_filter1d(bands, _SMOOTH_S / dt_s, axis=1), 0)
    levels = np.log(bands + _DEPTH * np.quantile(bands, 0.99, axis=1).max() + 1e-30)
    levels -= uniform_filter1d(levels, round(_TREND_S / dt_s), axis=1)
    levels /= np.maximum(levels.std(axis=1, keepdims=True), 0.2)
    period, weights = _period(levels, dt_s)
    if not period:
        return [], 0
    wave = gaussian_filter1d(_in_step(levels, weights) @ levels, 0.04 * period)
    peaks = _on_the_beat(find_peaks(wave, distance=0.7 * period, prominence=wave.std())[0], period)
    return (peaks if len(peaks) >= 3 and _sweeps(bands, centres, peaks, period) else []), period


def _bands(power: Power, wall: int) -> tuple[Power, NDArray[np.float64]]:
    """Mean power in bands that widen with pitch, and the middle row of each."""
    if len(power) <= wall + 1:
        return power[:0], np.zeros(0)
    edges = np.unique(np.geomspace(wall + 1, len(power), _BANDS + 1).round().astype(int))
    means = np.add.reduceat(power, edges[:-1]) / np.diff(edges)[:, None].astype(np.float32)
    return means.astype(np.float32), (edges[:-1] + edges[1:]) / 2


def _period(levels: Power, dt_s: float) -> tuple[int, Power]:
    """The shortest lag at which the bands repeat clearly, or 0; and how well each repeats."""
    from scipy.signal import find_peaks

    count = levels.shape[1]
    shortest, longest = (
        round(_PERIOD_S[0] / dt_s),
        min(round(_PERIOD_S[1] / dt_s), count // _FEWEST_PERIODS),
    )
    spectrum = np.fft.rfft(levels, 2 * count)
    alike = np.fft.irfft(np.abs(spectrum) ** 2)[:, : longest + 2] / (count - np.arange(longest + 2))
    best = np.sort(alike, axis=0)[-max(len(levels) // 4, 3) :].mean(axis=0)
    needed = max(_WEAKEST, _CHANCE / np.sqrt(count * dt_s))
    lags = [lag for lag in find_peaks(best, prominence=0.25)[0] if lag >= shortest]
    if not lags or best[lags].max() < needed:
        return 0, alike[:, 0]
    strongest = max(lags, key=best.__getitem__)
    period = next(
        lag
        for lag in lags
        if best[lag] >= _SUBHARMONIC * best[strongest]
        and abs(strongest / lag - round(strongest / lag)) < 0.15
    )
    return int(period), np.maximum(alike[:, period], 0) ** 2


def _in_step(levels: Power, weights: Power) -> Power:
    """The weights of the bands that swell with the highest one that repeats, as it does in
    systole. The low bands may empty then."""
    highest = np.flatnonzero(weights >= 0.5 * weights.max())[-1]
    return weights * np.maximum(levels @ levels[highest] / levels.shape[1], 0) ** 2


def _on_the_beat(peaks: NDArray[np.integer], period: int) -> list[int]:
    """The peaks that lie about a period from a neighbour."""
    pairs = [(a, b) for a, b in pairwise(peaks.tolist()) if abs((b - a) / period - 1) < 0.25]
    return sorted({peak for pair in pairs for peak in pair})


def _sweeps(bands: Power, centres: NDArray[np.float64], peaks: list[int], period: int) -> bool:
    """Blood speeds up and slows down. A beep or a burst of hiss comes and goes at one pitch."""
    frames = np.array(peaks)[:, None] + np.arange(-period // 2, period // 2)
    cycle = np.median(bands.take(frames, axis=1, mode="clip"), axis=1)
    widths = np.gradient(centres)[:, None]
    excess = np.maximum(cycle - 2 * cycle.min(axis=1, keepdims=True), 0) * widths
    total = excess.sum(axis=0)
    heard = total > 0.1 * total.max()
    if not heard.any():
        return False
    pitch = centres @ excess[:, heard] / total[heard]
    return bool(np.quantile(pitch, 0.95) > _LEAST_SWEEP * np.quantile(pitch, 0.05))
