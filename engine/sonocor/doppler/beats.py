"""Cutting a maximum envelope into beats, if it repeats as a pulse does."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sonocor.doppler.landmarks import PEAK_FRAMES, SHORTEST_S, Faults, Wave, measured_beat
from sonocor.doppler.state import GOOD_QUALITY, Beat, Trace

_LONGEST_S = 2.5
_NEIGHBOURS = 16
_VERY_ALIKE = 0.78
_SMOOTH_S = 0.02
_USUAL_RISE_S = 0.12
_SAME_BEAT, _RAISED_END = 0.15, 0.2
"""Shares: of a beat's length and peak, and of its peak."""


def find_beats(trace: Trace, faults: Faults, frames: range) -> tuple[Beat, ...]:
    """The whole beats in these frames, or none if they do not repeat as a pulse does."""
    dt, (wave, smooth) = trace.dt_s, _waves(trace)
    peaks = [frames.start + peak for peak in _systoles(smooth[frames.start : frames.stop], dt)]
    feet = sorted({foot for peak in peaks if (foot := _foot(trace.maximum[0], peak, dt))})
    feet = [foot for foot in feet if not faults.missing[max(foot - PEAK_FRAMES, 0) : foot].any()]
    shown = int(np.count_nonzero(~faults.missing))
    alike = GOOD_QUALITY if trace.pictured else _VERY_ALIKE  # a picture holds no speech
    beats: list[Beat] = []
    for group in np.array_split(np.arange(len(feet)), len(feet) // _NEIGHBOURS + 1):
        starts = [feet[k] for k in range(group[0], min(group[-1] + 2, len(feet)))] if feet else []
        if len(starts) < 2:
            continue
        whole = np.array([not faults.missing[a:b].any() for a, b in pairwise(starts)])
        if not whole.any():
            continue
        qualities = _likeness(smooth, starts, dt)
        pulse = _is_pulse(np.diff(starts)[whole], qualities[whole], shown, alike)
        if not (pulse and _sweeps(trace, starts)):
            continue
        neighbours = []
        for (start, end), quality, kept in zip(pairwise(starts), qualities, whole, strict=True):
            if kept and SHORTEST_S <= (end - start) * dt <= _LONGEST_S:
                rises = [_upstroke(smooth, foot, dt) for foot in (start, end)]
                interval_s = (rises[1] - rises[0]) * dt / (1 + _has_ectopic(smooth[start:end], dt))
                cycle = range(start, end)
                neighbours.append(measured_beat(trace, wave, faults, cycle, interval_s, quality))
        beats += (_doubting_raised_end(beat, neighbours) for beat in neighbours)
    return tuple(beats)


def marked_beats(trace: Trace, faults: Faults, systoles_s: Sequence[float]) -> tuple[Beat, ...]:
    """The beats between the systoles that a clinician has marked, all of them in use."""
    dt, (wave, smooth) = trace.dt_s, _waves(trace)
    reach = round(_USUAL_RISE_S / dt)
    peaks, feet = [], []
    for mark in np.clip(np.rint(np.divide(systoles_s, dt)).astype(int), 0, len(wave) - 1):
        near = smooth[max(mark - reach // 2, 0) : mark + reach // 2]
        peak = max(mark - reach // 2, 0) + int(near.argmax()) if near.any() else mark
        peaks.append(peak)
        feet.append(_foot(trace.maximum[0], peak, dt) or max(peak - reach, 0))
    beats = []
    qualities = _likeness(smooth, feet, dt) if min(np.diff(feet)) * dt > 0.1 else [0] * len(feet)
    for (start, end), interval, quality in zip(
        pairwise(feet), np.diff(peaks) * dt, qualities, strict=False
    ):
        if SHORTEST_S <= (end - start) * dt <= _LONGEST_S:
            beat = measured_beat(trace, wave, faults, range(start, end), interval, quality)
            beats.append(replace(beat, chosen=True))
    return tuple(beats)


def timed_beats(trace: Trace, faults: Faults, systoles: Sequence[int], period: int) -> list[Beat]:
    """Beats between systoles that were heard but not traced. Only their rate can be trusted, and
    that is the `period` of the whole pattern: other sound moves each single systole."""
    if not systoles:
        return []
    dt, first = trace.dt_s, max(systoles[0] - round(_USUAL_RISE_S / trace.dt_s), 0)
    wave, fault = trace.maximum[0], "aliased" if trace.aliased else "unclear"
    beats = []
    for peak, following in pairwise(systoles):
        start, end = first + peak - systoles[0], first + following - systoles[0]
        if end - start < 1.5 * period and (end - start) * dt >= SHORTEST_S:
            beat = measured_beat(trace, wave, faults, range(start, end), period * dt, GOOD_QUALITY)
            spoiled = beat.spoiled or fault
            beats.append(replace(beat, quality=GOOD_QUALITY, spoiled=spoiled, spoiled_end=True))
    return beats


def _doubting_raised_end(beat: Beat, neighbours: Sequence[Beat]) -> Beat:
    """Beats of one length and height end at one level, unless a hiss lies on some diastoles."""
    peak, end = beat.peak.value, beat.end_diastole.value
    ending_lower = sum(
        0 < other.end_diastole.value < end - _RAISED_END * peak
        and abs(other.interval_s - beat.interval_s) < _SAME_BEAT * beat.interval_s
        and abs(other.peak.value - peak) < _SAME_BEAT * peak
        for other in neighbours
    )
    return replace(beat, spoiled_end=True) if ending_lower >= max(2, len(neighbours) / 4) else beat


def _waves(trace: Trace) -> tuple[Wave, Wave]:
    """The envelope with reverse flow as negative, and the forward envelope smoothed."""
    from scipy.ndimage import gaussian_filter1d

    forward, reverse = trace.maximum
    smooth = gaussian_filter1d(forward, _SMOOTH_S / trace.dt_s, mode="nearest")
    return np.where(forward > 0, forward, -reverse), smooth


def _systoles(smooth: Wave, dt: float) -> list[int]:
    """Peaks whose rise times their height comes near that of the typical one nearby."""
    from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d
    from scipy.signal import find_peaks

    span = 2 * round(0.12 / dt) + 1
    rise = smooth - minimum_filter1d(smooth, span, origin=span // 2, mode="nearest")
    rise *= smooth
    every = round(0.1 / dt)
    nearby = maximum_filter1d(rise, round(1.6 / dt))[::every]
    typical = median_filter(nearby, min(61, len(nearby) | 1), mode="reflect")
    needed = np.maximum(0.4 * np.repeat(typical, every)[: len(rise)], 0.15 * smooth**2)
    peaks, _ = find_peaks(
        np.append(rise, 0), needed[np.r_[: len(rise), -1]] + 1e-6, None, 0.27 / dt
    )

    # A lesser wave soon after systole, or soon before it, belongs to that beat.
    crests = maximum_filter1d(smooth, round(0.1 / dt))[peaks]
    tall = crests > 0.85 * maximum_filter1d(smooth, round(1.6 / dt))[peaks]
    if tall.sum() < 2:
        return list(peaks)
    period = np.quantile(np.diff(peaks[tall]), 0.4, method="lower")
    reach = maximum_filter1d(smooth, 2 * round(min(0.55 * period, 0.6 / dt)) + 1)
    return list(peaks[crests > 0.85 * reach[peaks]])


def _foot(wave: Wave, peak: int, dt: float) -> int | None:
    """The last frame before `peak` within 8% of the rise from the level before the upstroke.
    The notch between two systolic peaks is too high to be taken for it."""
    first = max(peak - round(0.4 / dt), 0)
    lead = wave[first : peak + 1]
    base = np.sort(lead)[len(lead) // 8]
    under = np.flatnonzero(lead < base + 0.2 * (lead[-1] - base))
    if not len(under):
        return None
    start = max(first + under[-1] - round(0.12 / dt), 0)
    before = wave[start : first + under[-1] + 1]
    low = np.sort(before)[len(before) // 4]
    foot = start + np.flatnonzero(before <= low + 0.08 * max(lead[-1] - low, 0))[-1]
    return int(foot) if foot * dt >= 0.04 else None


def _upstroke(smooth: Wave, foot: int, dt: float) -> float:
    """When the upstroke from this foot is 60% done, which noise moves less than the foot."""
    rise = np.maximum.accumulate(smooth[foot : foot + round(0.3 / dt)])
    return foot + float(np.interp(0.4 * rise[0] + 0.6 * rise[-1], rise, np.arange(len(rise))))


def _has_ectopic(cycle: Wave, dt: float) -> bool:
    """Whether a long cycle hides a weak premature beat, which counts towards the heart rate. It
    comes later than a dicrotic wave, out of steady forward flow, and a pause follows it."""
    crest, level, lead = int(cycle.argmax()), np.median(cycle), round(0.2 / dt)
    first, stop = crest + 2 * lead, len(cycle) - 3 * lead
    if stop <= first:
        return False
    peak = first + int(cycle[first:stop].argmax())
    before, needed = cycle[peak - lead : peak].min(), 0.35 * (cycle[crest] - level)
    return bool(before > 0.1 * cycle[crest] and cycle[peak] - max(before, level) > needed)


def _likeness(wave: Wave, feet: list[int], dt: float) -> NDArray[np.float64]:
    """One minus each beat's distance from the median beat, over that beat's own size."""
    lengths = np.diff(feet)
    usual = np.median(lengths)
    frames = np.array(feet)[:, None] + np.arange(-round(0.03 / dt), round(usual) - 4)
    inside = frames < np.append(feet[1:], len(wave))[:, None]
    shapes = np.where(inside, wave[np.minimum(frames, len(wave) - 1)], np.nan)
    typical = np.nanmedian(shapes, axis=0)
    size = min(0.7 * np.sqrt(np.mean(typical**2)) + 0.3 * typical.max(), 0.6 * np.ptp(typical))
    distance = np.sqrt(np.nanmean((shapes - typical) ** 2, axis=1)) / (size + 1e-9)
    height = np.abs(np.nanmax(shapes, axis=1) / (typical.max() + 1e-9) - 1)
    distance = np.maximum(distance, 1.3 * height)[:-1] * len(feet) / (len(feet) - 1) * 0.9

    whole = (lengths < 1.75 * usual) & (lengths > 0.45 * usual)  # a missed upstroke doubles one
    return np.clip(1 - distance, 0, 1) * whole


def _sweeps(trace: Trace, feet: list[int]) -> bool:
    """Blood speeds up and slows down. A beep or a burst of hiss comes and goes at one pitch."""
    frames = np.array(feet[:-1])[:, None] + np.arange(int(np.median(np.diff(feet))))
    for envelope in (trace.maximum[0], trace.mean[0]):
        pitch = np.median(envelope.take(frames, mode="clip"), axis=0)
        within = pitch[2:-2][(pitch[:-4] > 0) & (pitch[4:] > 0)] if len(pitch) > 4 else pitch[:0]
        if len(within) < 5 or np.quantile(within, 0.96) < 1.18 * np.quantile(within, 0.08):
            return False
    return True


def _is_pulse(
    lengths: NDArray[np.integer], qualities: NDArray[np.float64], frames: int, alike: float
) -> bool:
    """Beats must be regular and fairly alike, or else very alike, as in atrial fibrillation.
    Speech and a rubbing probe are neither. One or two beats count only if they fill the time."""
    good = qualities >= GOOD_QUALITY
    if len(lengths) < 3 and (len(lengths) + 2) * lengths.mean() < 0.8 * frames:
        return False
    if np.median(qualities) >= alike:
        return True
    regular = np.abs(lengths / np.median(lengths) - 1) < 0.15
    return bool((good & regular).sum() >= max(3, 0.3 * len(lengths)) and regular.mean() > 0.55)
