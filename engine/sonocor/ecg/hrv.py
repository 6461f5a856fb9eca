"""Heart rate variability, as defined by the 1996 ESC and NASPE Task Force."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg import spans
from sonocor.ecg.result import BeatClass
from sonocor.ecg.rhythm import BeatSeries

SEGMENT_S = 300.0
HISTOGRAM_BIN_MS = 1000 / 128
LF_HZ = (0.04, 0.15)
HF_HZ = (0.15, 0.40)
_FEWEST_INTERVALS = 5
_RESAMPLED_HZ = 2.0
_HALVES_AT_ONCE = 48
"""Two hours of half segments, which fit the processor's cache."""
_SPLINE_REACH = 20
_SPLINE_PASSES = 24


@dataclass(frozen=True)
class Hrv:
    """Time-domain measures. One that needs more signal than there is, is None."""

    nn_intervals: int
    mean_nn_ms: float
    sdnn_ms: float
    rmssd_ms: float | None
    pnn50_pct: float | None
    sdann_ms: float | None
    sdnn_index_ms: float | None
    triangular_index: float | None


@dataclass(frozen=True)
class HrvSpectrum:
    """Band powers, averaged over the five-minute segments that are nearly all NN intervals."""

    lf_ms2: float
    hf_ms2: float
    lf_hf: float | None
    segments: int


def nn_intervals(rhythm: BeatSeries, left_out: spans.Rows, pause_s: float) -> NDArray[np.bool_]:
    """Which intervals join two normal beats outside the stretches `left_out`, and are no pause."""
    sinus = rhythm.labels == BeatClass.N.value
    clear = spans.covered_s(left_out, rhythm.times_s) <= 0 if len(rhythm.rr_s) else rhythm.linked
    return sinus[:-1] & sinus[1:] & clear & rhythm.linked & (rhythm.rr_s < pause_s)


def time_domain(rhythm: BeatSeries, nn: NDArray[np.bool_]) -> Hrv | None:
    """Differences are taken only between NN intervals that share a beat."""
    rr_ms = rhythm.rr_s * 1000
    nn_ms = rr_ms[nn]
    if len(nn_ms) < _FEWEST_INTERVALS:
        return None
    steps_ms = np.abs(np.diff(rr_ms)[nn[:-1] & nn[1:]])
    stepped = len(steps_ms) >= _FEWEST_INTERVALS - 1

    edges = _segment_edges(rhythm, nn, SEGMENT_S)
    counts, sums = np.diff(edges), _sums(nn_ms, edges)
    filled = sums >= 0.5 * SEGMENT_S * 1000
    counts, means = counts[filled], sums[filled] / counts[filled]
    squares = np.maximum(_sums(nn_ms**2, edges)[filled] - counts * means**2, 0)

    modal = np.bincount((nn_ms / HISTOGRAM_BIN_MS + 1e-6).astype(np.intp)).max()
    return Hrv(
        nn_intervals=len(nn_ms),
        mean_nn_ms=float(nn_ms.mean()),
        sdnn_ms=float(nn_ms.std(ddof=1)),
        rmssd_ms=float(np.sqrt(np.mean(steps_ms**2))) if stepped else None,
        pnn50_pct=float(100 * np.mean(steps_ms > 50 + 1e-6)) if stepped else None,
        sdann_ms=float(means.std(ddof=1)) if len(means) >= 3 else None,
        sdnn_index_ms=float(np.sqrt(squares / (counts - 1)).mean()) if len(means) >= 3 else None,
        triangular_index=float(len(nn_ms) / modal) if nn_ms.sum() >= 20 * 60_000 else None,
    )


def spectrum(rhythm: BeatSeries, nn: NDArray[np.bool_]) -> HrvSpectrum | None:
    """Hann periodograms, overlapping by half, of the NN series resampled by a cubic spline.

    The other intervals are bridged by straight lines, so that the spline cannot swing in a gap.
    """
    halves_s = _sums(rhythm.rr_s[nn], _segment_edges(rhythm, nn, SEGMENT_S / 2))
    usable = np.flatnonzero(halves_s[:-1] + halves_s[1:] >= 0.8 * SEGMENT_S)
    if not len(usable):
        return None
    times_s, size = rhythm.times_s[1:], round(SEGMENT_S * _RESAMPLED_HZ)
    bridged_ms = np.interp(times_s, times_s[nn], rhythm.rr_s[nn] * 1000)
    window, power = np.hanning(size), np.zeros(size // 2 + 1)
    for halves in np.split(usable, np.flatnonzero(np.diff(usable // _HALVES_AT_ONCE)) + 1):
        places = (halves - halves[0])[:, None] * (size // 2) + np.arange(size)
        grid_s = halves[0] * SEGMENT_S / 2 + np.arange(places[-1, -1] + 1) / _RESAMPLED_HZ
        series = _resampled(times_s, bridged_ms, grid_s)[places]
        transform = np.fft.rfft((series - series.mean(axis=1, keepdims=True)) * window)
        power += 2 * np.sum(np.abs(transform) ** 2, axis=0)
    power /= len(usable) * len(window) * np.sum(window**2)
    lf, hf = (
        float(np.trapezoid(power[round(low * SEGMENT_S) : round(high * SEGMENT_S) + 1]))
        for low, high in (LF_HZ, HF_HZ)
    )
    return HrvSpectrum(lf, hf, lf / hf if hf > 1e-6 else None, len(usable))


def _resampled(
    times_s: NDArray[np.float64], rr_ms: NDArray[np.float64], grid_s: NDArray[np.float64]
) -> NDArray[np.float64]:
    first, stop = np.searchsorted(times_s, grid_s[[0, -1]])
    near = slice(max(first - _SPLINE_REACH, 0), stop + _SPLINE_REACH)
    times_s, rr_ms = times_s[near], rr_ms[near]
    grid_s = grid_s.clip(times_s[0], times_s[-1])
    resampled = _spline(times_s, rr_ms, grid_s)
    gaps = np.flatnonzero(np.diff(times_s) > 3)
    beatless = spans.contains(np.column_stack([times_s[gaps], times_s[gaps + 1]]), grid_s)
    resampled[beatless] = np.interp(grid_s[beatless], times_s, rr_ms)
    return resampled


def _spline(
    knots: NDArray[np.float64], values: NDArray[np.float64], at: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The natural cubic spline. Importing SciPy's would add a tenth to a day's analysis.

    Its second derivatives come from Jacobi's method, each pass of which at least halves the error.
    """
    steps = np.diff(knots)
    slopes, both = np.diff(values) / steps, steps[:-1] + steps[1:]
    alone, before, after = 3 * np.diff(slopes) / both, steps[:-1] / both / 2, steps[1:] / both / 2
    bends = np.zeros(len(knots))
    for _ in range(_SPLINE_PASSES):
        bends[1:-1] = alone - before * bends[:-2] - after * bends[2:]
    piece = np.searchsorted(knots[1:-1], at)
    since, until = at - knots[piece], knots[piece + 1] - at
    sag = bends[piece] * (1 + until / steps[piece]) + bends[piece + 1] * (1 + since / steps[piece])
    return values[piece] + since * (slopes[piece] - until * sag / 6)


def _segment_edges(rhythm: BeatSeries, nn: NDArray[np.bool_], step_s: float) -> NDArray[np.intp]:
    """Where the NN intervals of each whole step begin and end."""
    edges_s = np.arange(rhythm.duration_s // step_s + 1) * step_s
    return np.searchsorted(rhythm.times_s[1:][nn], edges_s)


def _sums(values: NDArray[np.float64], edges: NDArray[np.intp]) -> NDArray[np.float64]:
    return np.diff(np.r_[0, np.cumsum(values)][edges])
