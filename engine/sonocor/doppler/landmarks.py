"""One beat's landmarks, and how far each can be trusted."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sonocor.doppler.sonogram import Marks
from sonocor.doppler.state import Beat, Point, Trace

Wave = NDArray[np.float32]

SHORTEST_S = 0.25
PEAK_FRAMES, _END_FRAMES = 4, 14
"""How far about the peak, and back from the end, a fault spoils them."""
_LEVEL, _LONGEST_SUMMIT_S, _LEAP = 0.05, 0.15, 0.22
_DIP_FRAMES, _FITTED_FRAMES, _CARRIED_FRAMES = 6, 16, 3.5
_STRAIGHT_SHARE, _DEEPEST_DIP = 0.25, 0.82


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


def measured_beat(
    trace: Trace, wave: Wave, faults: Faults, frames: range, interval_s: float, quality: float
) -> Beat:
    """The beat in these frames of `wave`, the envelope with reverse flow as negative."""
    dt, start, end = trace.dt_s, frames.start, frames.stop
    cycle = wave[start:end]
    crest = int(cycle[: max(len(cycle) * 2 // 3, 1)].argmax())
    near = slice(max(start + crest - 2, 0), start + crest + 3)
    end_diastole = _end_diastole(wave[:end], crest, trace)
    lowest = np.convolve(cycle, np.ones(7) / 7, "valid").min()
    share = trace.mean[0, near].sum() / max(wave[near].sum(), 1e-9)
    beat = Beat(
        start_s=start * dt,
        end_s=end * dt,
        interval_s=max(float(interval_s), SHORTEST_S),
        peak=Point((start + crest) * dt, float(cycle[crest])),
        end_diastole=Point(end * dt - 0.015, end_diastole),
        minimum=float(min(lowest, end_diastole)),
        time_average=float(cycle.mean()),
        mean_at_peak=float(cycle[crest] * np.clip(share, 0, 1)),
        acceleration_s=_first_summit(cycle[: crest + 1], dt) * dt,
        quality=round(float(quality), 3),
    )
    return _judged(beat, faults, trace)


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
    unclear_peak = faults.unclear[max(peak - PEAK_FRAMES, 0) : peak + PEAK_FRAMES].mean() > 0.2
    return replace(beat, spoiled="unclear" * bool(unclear_peak), spoiled_end=unclear_end)


def _is_switched(cycle: Wave, dt: float) -> bool:
    """A sound that is switched on leaps to its pitch and stays there. Blood does neither."""
    level = np.sort(cycle)[len(cycle) * 9 // 10]
    stays = np.count_nonzero(np.abs(cycle - level) < _LEVEL * level) * dt > _LONGEST_SUMMIT_S
    return bool(stays and np.diff(cycle).max() > _LEAP * level)


def _end_diastole(before: Wave, rise: int, trace: Trace) -> float:
    """The level just before an upstroke of `rise` frames. The analysis window lets the upstroke
    show early, so a diastole that is still falling is carried on from its dip to the true foot.
    A picture is read as it is drawn, as the scanner reads it."""
    level = float(np.sort(before[-max(round(0.03 / trace.dt_s), rise // 3) :])[1])
    if trace.pictured or level <= 0:
        return level
    dip = len(before) - _DIP_FRAMES + int(before[-_DIP_FRAMES:].argmin())
    stop = min(dip + 2, len(before) - 2)
    carried = before[stop - _FITTED_FRAMES : stop] @ _carrying_weights()
    return float(np.clip(carried, _DEEPEST_DIP * level, level))


@cache
def _carrying_weights() -> NDArray[np.float64]:
    """What extrapolates a diastole by least squares. A parabola tells one that levels off from one
    that falls all the way, and a share of a straight line steadies it against speckle."""
    frames = np.arange(1 - _FITTED_FRAMES, 1)
    line, parabola = (
        np.polyval(np.polyfit(frames, np.eye(_FITTED_FRAMES), degree), _CARRIED_FRAMES)
        for degree in (1, 2)
    )
    return np.asarray(_STRAIGHT_SHARE * line + (1 - _STRAIGHT_SHARE) * parabola)


def _first_summit(upstroke: Wave, dt: float) -> int:
    """The first peak or bend: where, past two thirds of its rise, the upstroke levels off."""
    step = round(0.02 / dt)
    if len(upstroke) <= 2 * step:
        return len(upstroke) - 1
    ahead = upstroke[step:] - upstroke[:-step]
    high = upstroke[:-step] > upstroke[0] + 0.67 * (upstroke[-1] - upstroke[0])
    level = np.flatnonzero(high & (ahead < 0.1 * ahead.max()))
    return int(level[0]) + step // 2 if len(level) else len(upstroke) - 1
