"""Beats in a maximum envelope, their landmarks, and how far each can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sonocor.doppler.sonogram import Marks
from sonocor.doppler.state import GOOD_QUALITY, Beat, Point, Trace

Wave = NDArray[np.float32]
_SHORTEST_S = 0.25
_LONGEST_S = 2.5
_NEIGHBOURS = 16
_VERY_ALIKE = 0.78
_SMOOTH_S = 0.02
_USUAL_RISE_S = 0.12
_LEVEL, _LONGEST_SUMMIT_S, _LEAP = 0.05, 0.15, 0.22
_PEAK_FRAMES, _END_FRAMES = 4, 14


@dataclass(frozen=True)
class Faults:
    """What is wrong with each frame, as `Envelopes` describes it."""

    aliased: Marks
    clipped: Marks
    unclear: Marks
    missing: Marks

    @classmethod
    def none(cls, frames: int) -> "Faults":
        return cls(*np.zeros((4, frames), bool))


def find_beats(trace: Trace, faults: Faults, frames: range) -> tuple[Beat, ...]:
    """The whole beats in these frames, or none if they do not repeat as a pulse does."""
    dt, (wave, smooth) = trace.dt_s, _waves(trace)
    peaks = [frames.start + peak for peak in _systoles(smooth[frames.start : frames.stop], dt)]
    feet = sorted({foot for peak in peaks if (foot := _foot(trace.maximum[0], peak, dt))})
    feet = [foot for foot in feet if not faults.missing[max(foot - _PEAK_FRAMES, 0) : foot].any()]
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
        for (start, end), quality, kept in zip(pairwise(starts), qualities, whole, strict=True):
            if kept and _SHORTEST_S <= (end - start) * dt <= _LONGEST_S:
                rises = [_upstroke(smooth, foot, dt) for foot in (start, end)]
                interval_s = (rises[1] - rises[0]) * dt / (1 + _has_ectopic(smooth[start:end], dt))
                beat = _beat(trace, wave, start, end, interval_s, float(quality))
                beats.append(_judged(beat, faults, trace))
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
        if _SHORTEST_S <= (end - start) * dt <= _LONGEST_S:
            beat = _beat(trace, wave, start, end, float(interval), float(quality))
            beats.append(replace(_judged(beat, faults, trace), chosen=True))
    return tuple(beats)


def timed_beats(trace: Trace, faults: Faults, systoles: Sequence[int]) -> list[Beat]:
    """Beats between systoles that were heard but not traced. Only their rate can be trusted."""
    if not systoles:
        return []
    dt, first = trace.dt_s, max(systoles[0] - round(_USUAL_RISE_S / trace.dt_s), 0)
    usual = np.quantile(np.diff(systoles), 0.3)
    beats = []
    for peak, following in pairwise(systoles):
        start, end = first + peak - systoles[0], first + following - systoles[0]
        if end - start < 1.5 * usual and (end - start) * dt >= _SHORTEST_S:
            beat = _beat(trace, trace.maximum[0], start, end, (end - start) * dt, GOOD_QUALITY)
            spoiled = _judged(beat, faults, trace).spoiled or (
                "aliased" if trace.aliased else "unclear"
            )
            beats.append(replace(beat, spoiled=spoiled, spoiled_end=True))
    return beats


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


def _beat(
    trace: Trace, wave: Wave, start: int, end: int, interval_s: float, quality: float
) -> Beat:
    dt = trace.dt_s
    cycle = wave[start:end]
    crest = int(cycle[: max(len(cycle) * 2 // 3, 1)].argmax())
    near = slice(max(start + crest - 2, 0), start + crest + 3)
    end_diastole = _end_diastole(wave[:end], crest, trace)
    lowest = np.convolve(cycle, np.ones(7) / 7, "valid").min()
    share = trace.mean[0, near].sum() / max(wave[near].sum(), 1e-9)
    return Beat(
        start_s=start * dt,
        end_s=end * dt,
        interval_s=max(interval_s, _SHORTEST_S),
        peak=Point((start + crest) * dt, float(cycle[crest])),
        end_diastole=Point(end * dt - 0.015, end_diastole),
        minimum=float(min(lowest, end_diastole)),
        time_average=float(cycle.mean()),
        mean_at_peak=float(cycle[crest] * np.clip(share, 0, 1)),
        acceleration_s=_first_summit(cycle[: crest + 1], dt) * dt,
        quality=round(quality, 3),
    )


def _judged(beat: Beat, faults: Faults, trace: Trace) -> Beat:
    """Diastole survives aliasing only if one brief peak has left the scale. Flow that crosses the
    scale's end more often than that may have wrapped in diastole too."""
    dt = trace.dt_s
    start, peak, end = (round(time / dt) for time in (beat.start_s, beat.peak.time_s, beat.end_s))
    clipped, aliased = faults.clipped[start:end], faults.aliased[start:end]
    unclear_end = bool(
        np.count_nonzero(faults.unclear[end - _END_FRAMES : end]) > 0.3 * _END_FRAMES
    )
    if clipped.sum() > 1:
        return replace(beat, spoiled="clipped", spoiled_end=bool(clipped[-6]) or unclear_end)
    if aliased.sum() > 1:
        first, last = np.flatnonzero(aliased)[[0, -1]]
        brief = aliased[first : last + 1].mean() > 0.8 and last - first < 0.3 * len(aliased)
        clear = brief and 0.25 * beat.peak.value < beat.end_diastole.value < 0.7 * beat.peak.value
        return replace(beat, spoiled="aliased", spoiled_end=not clear or unclear_end)
    if _is_switched(trace.maximum[0, start:end], dt):
        return replace(beat, spoiled="unclear", spoiled_end=True, quality=0.0)
    if beat.peak.value <= 0:
        return replace(beat, spoiled="unclear", spoiled_end=True)
    unclear_peak = faults.unclear[max(peak - _PEAK_FRAMES, 0) : peak + _PEAK_FRAMES].mean() > 0.2
    return replace(beat, spoiled="unclear" * bool(unclear_peak), spoiled_end=unclear_end)


def _is_switched(cycle: Wave, dt: float) -> bool:
    """A sound that is switched on leaps to its pitch and stays there. Blood does neither."""
    level = np.sort(cycle)[len(cycle) * 9 // 10]
    stays = np.count_nonzero(np.abs(cycle - level) < _LEVEL * level) * dt > _LONGEST_SUMMIT_S
    return bool(stays and np.diff(cycle).max() > _LEAP * level)


def _end_diastole(before: Wave, rise: int, trace: Trace) -> float:
    """The level just before an upstroke of `rise` frames. The analysis window lets the upstroke
    show early, so a diastole that is still falling is carried on to the true foot. A parabola
    tells one that levels off from one that falls all the way. A picture is read as it
    is drawn, as the scanner reads it."""
    dt = trace.dt_s
    level = float(np.sort(before[-max(round(0.03 / dt), rise // 3) :])[1])
    if trace.pictured:
        return level
    falling = before[-round(0.09 / dt) : -round(0.01 / dt)]
    parabola = np.polyfit(np.arange(1 - len(falling), 1), falling, 2)
    carried = np.polyval(parabola, 0.023 / dt)
    return float(np.clip(carried, 0.82 * level, level)) if level > 0 else level


def _first_summit(upstroke: Wave, dt: float) -> int:
    """The first peak or bend: where, past two thirds of its rise, the upstroke levels off."""
    step = round(0.02 / dt)
    if len(upstroke) <= 2 * step:
        return len(upstroke) - 1
    ahead = upstroke[step:] - upstroke[:-step]
    high = upstroke[:-step] > upstroke[0] + 0.67 * (upstroke[-1] - upstroke[0])
    level = np.flatnonzero(high & (ahead < 0.1 * ahead.max()))
    return int(level[0]) + step // 2 if len(level) else len(upstroke) - 1
