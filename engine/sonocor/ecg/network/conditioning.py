"""Any recorder's samples, brought to the one form that the network knows.

That form is about 128 Hz, 0.5 to 40 Hz wide, with each lead's usual beat one unit tall and zeros
where a lead is dead. The filters are matrix products: they are quicker than SciPy's, and spare the
second that importing `scipy.signal` takes.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sonocor.ecg.spans import runs_of

RATE_HZ = 128
TICK = 64
"""Samples in a tick: the half second by which quality and rhythm are judged."""

_CUTOFF_HZ = 41.0
_KERNEL_S = 0.09
_BASELINE_STEP = 16
_BASELINE_WINDOW = np.hanning(19)[1:-1] / np.hanning(19).sum()
_FLAT_STEP_S = 0.125
_DEAD_S = 0.5
_LONGEST_REST_S = 1.75
_BLOCK = 2 * RATE_HZ
_ABSURD = 1e12
_SPIKY = 5.5
_SHRUNK = 0.25

Signal = NDArray[np.float32]


@dataclass(frozen=True)
class Conditioned:
    """Leads by samples, a whole number of ticks long, and which ticks of each lead are dead."""

    signal: Signal
    dead: NDArray[np.bool_]

    def scaled(self, heights: NDArray[np.float32]) -> Signal:
        """The leads that are ever alive, or else the first, each over its height."""
        alive = ~self.dead.all(axis=1)
        return (self.signal / heights[:, None])[alive if alive.any() else slice(1)]


def ratio(fs_hz: float) -> Fraction:
    """Samples out for each sample in: exact for the usual rates, and within 1% for any other."""
    return 1 / Fraction(fs_hz / RATE_HZ).limit_denominator(TICK)


def condition(raw: Signal, fs_hz: float) -> Conditioned:
    """Filter and resample leads by samples. The result is still in the recording's unit."""
    step = ratio(fs_hz)
    length = int(raw.shape[1] * step)
    ticks = max(-(-length // TICK), 1)
    signal = np.zeros((len(raw), ticks * TICK), np.float32)
    dead = np.zeros((len(raw), ticks), bool)
    for lead, samples in enumerate(raw):
        missing = _missing(samples, fs_hz)
        if missing.all():
            dead[lead] = True
            continue
        starts, stops = runs_of(missing) if missing.any() else ((), ())
        if len(starts):
            samples = _bridged(samples, missing)
        signal[lead] = _without_baseline(_resampled(samples, step, fs_hz, ticks * TICK))
        for start, stop in zip(starts, stops, strict=True):
            if stop - start > 0.04 * fs_hz:  # a shorter gap cannot hide a beat
                first, last = int(int(start) * step), int(int(stop) * step)
                signal[lead, first:last] = 0
                dead[lead, first // TICK : -(-last // TICK)] = True
    signal[:, length:] = 0
    return Conditioned(signal, dead)


def beat_heights(signal: Signal) -> NDArray[np.float32]:
    """The peak-to-peak height of each lead's usual beat, or NaN if nothing in it is like a beat.

    Only blocks with a spike in them count, so that a long pause or a stretch of noise does not set
    the scale.
    """
    heights = np.full(len(signal), np.nan, np.float32)
    for lead, blocks in enumerate(_blocks(signal)):
        spiky = _spiky(blocks)
        if spiky.sum() >= max(1, 0.01 * len(blocks)):
            found = np.ptp(blocks, axis=1)[spiky]
            heights[lead] = np.median(found[found >= _SHRUNK * np.quantile(found, 0.9)])
    return heights


def usable_heights(signal: Signal, usual: NDArray[np.float32] | None = None) -> NDArray[np.float32]:
    """What to divide each lead by, given the `usual` heights in the rest of the recording.

    Where every lead is far smaller than usual, the beats may have stopped, and the P waves that
    are left must not be scaled up into beats.
    """
    heights = beat_heights(signal)
    if usual is not None:
        shrunk = not (heights > _SHRUNK * usual).any()
        heights = np.where((np.isnan(heights) | shrunk) & ~np.isnan(usual), usual, heights)
    for lead in np.flatnonzero(np.isnan(heights)):
        found = np.ptp(_blocks(signal)[lead], axis=1)
        heights[lead] = np.median(found[found > 0]) if found.any() else 1
    return heights


def heights_without_spikes(signal: Signal, heights: NDArray[np.float32]) -> NDArray[np.float32]:
    """The median height instead, for each lead whose scale was set by a few towering spikes."""
    heights = heights.copy()
    for lead, blocks in enumerate(_blocks(signal)):
        found, spiky = np.ptp(blocks, axis=1), _spiky(blocks)
        towering = spiky.mean() < 0.2 and (found[spiky] >= heights[lead]).any()
        if towering and 0 < 12 * np.median(found) < heights[lead]:
            heights[lead] = np.median(found)
    return heights


def heights_at(signal: Signal, positions: NDArray[np.float64]) -> NDArray[np.float32]:
    """Each lead's height around known beats: a low quantile, as noise only adds to it."""
    blocks = _blocks(signal)
    beating = np.unique(np.minimum(positions // _BLOCK, blocks.shape[1] - 1)).astype(np.intp)
    return np.quantile(np.ptp(blocks, axis=2)[:, beating], 0.3, axis=1).astype(np.float32)


def tick_heights(signal: Signal) -> NDArray[np.float32]:
    """Leads by ticks, peak to peak."""
    ticks = signal.reshape(len(signal), -1, TICK).transpose(0, 2, 1).copy()
    return np.ptp(ticks, axis=1)


def pieces_at(signal: Signal, starts: NDArray[np.intp], size: int) -> Signal:
    """Leads by pieces by samples. A piece that would overhang an end is moved inside."""
    starts = starts.clip(0, signal.shape[1] - size)
    return sliding_window_view(signal, size, axis=1)[np.arange(len(signal))[:, None], starts]


def row_means(rows: Signal) -> Signal:
    """Along the last axis: several times as quick as `mean` when that axis is short."""
    return rows @ np.full(rows.shape[-1], 1 / rows.shape[-1], np.float32)


def _spiky(blocks: Signal) -> NDArray[np.bool_]:
    slopes = np.abs(np.diff(blocks, axis=1))
    return slopes.max(axis=1) > _SPIKY * row_means(slopes)


def _blocks(signal: Signal) -> Signal:
    size = min(_BLOCK, signal.shape[1])
    return signal[:, : signal.shape[1] // size * size].reshape(len(signal), -1, size)


def _missing(samples: Signal, fs_hz: float) -> NDArray[np.bool_]:
    """Samples that are not numbers, or that hold one value for longer than a living signal does."""
    missing = ~(np.abs(samples) < _ABSURD)
    size = round(_FLAT_STEP_S * fs_hz)
    held = samples[1:] == samples[:-1]
    if not held[: len(held) // size * size].reshape(-1, size).all(axis=1).any():
        return missing
    starts, stops = runs_of(held)
    seconds = (stops - starts + 1) / fs_hz
    # A noiseless simulation rests at one level between all its beats: that is not a fault.
    brief = (seconds >= _FLAT_STEP_S) & (seconds < _LONGEST_REST_S)
    rests = seconds[brief].sum() > 0.1 * len(samples) / fs_hz
    stuck = seconds >= (_LONGEST_REST_S if rests else _DEAD_S)
    for start, stop in zip(starts[stuck], stops[stuck], strict=True):
        missing[start : stop + 1] = True
    return missing


def _bridged(samples: Signal, missing: NDArray[np.bool_]) -> Signal:
    """Straight lines across the gaps, so that their edges do not ring like beats."""
    bridged = samples.copy()
    present = np.flatnonzero(~missing)
    bridged[missing] = np.interp(np.flatnonzero(missing), present, samples[present])
    return bridged


@cache
def _kernel(step: Fraction, fs_hz: float) -> tuple[Signal, int]:
    """A windowed sinc for each output of a block, over the block and `reach` samples each side."""
    repeats = max(1, 16 // step.numerator)
    reach = int(np.ceil(_KERNEL_S * fs_hz))
    inputs = np.arange(-reach, step.denominator * repeats + reach)
    lag_s = (inputs[:, None] - np.arange(step.numerator * repeats) / float(step)) / fs_hz
    window = np.cos(np.pi / 2 * np.clip(lag_s / _KERNEL_S, -1, 1)) ** 2
    kernel = np.sinc(2 * _CUTOFF_HZ * lag_s) * window
    kernel[np.abs(kernel) < 1e-12] = 0
    return (kernel / kernel.sum(axis=0)).astype(np.float32), reach


def _resampled(samples: Signal, step: Fraction, fs_hz: float, length: int) -> Signal:
    kernel, reach = _kernel(step, fs_hz)
    hop, blocks = len(kernel) - 2 * reach, -(-length // kernel.shape[1])
    padded = np.pad(samples, (reach, max(blocks * hop - len(samples), 0) + reach), mode="edge")
    padded -= np.median(samples[:: len(samples) // 63 + 1])  # or an offset would cost precision
    windows = sliding_window_view(padded, len(kernel))[::hop][:blocks]
    return (np.ascontiguousarray(windows) @ kernel).ravel()[:length]


def _without_baseline(samples: Signal) -> Signal:
    """Less a smooth curve through the means of each eighth of a second."""
    rows = samples.reshape(-1, _BASELINE_STEP)
    padded = np.pad(row_means(rows), len(_BASELINE_WINDOW) // 2 + 1, mode="reflect")
    smooth = np.convolve(padded, _BASELINE_WINDOW, "valid").astype(np.float32)
    edges = (smooth[:-1] + smooth[1:]) / 2
    rise = (np.arange(_BASELINE_STEP, dtype=np.float32) + 0.5) / _BASELINE_STEP
    return (rows - np.column_stack([edges[:-1], edges[1:]]) @ np.stack([1 - rise, rise])).ravel()
