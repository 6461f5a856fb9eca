"""The sampling rate and the gaps that the times in a text file imply.

A sample's lateness is its stamp less the time that its row should have. Jitter moves it for a
moment; a loss moves it for good. So a step is a gap only if the earliest stamp after it is later
than both the last before it and the usual one before it.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.lazy import Run, runs_at
from sonocor.formats.ecg.text.stamps import COUNTING, Pace, Stamps
from sonocor.formats.recording import MAX_RATE_HZ, MIN_RATE_HZ

_UNITS = {1.0: "seconds", 1e-3: "milliseconds", 1e-6: "microseconds", 1e-9: "nanoseconds"}
_UNIX_S = (1e9, 4e9)
"""From 2001 to 2096."""
_HOUR_S, _DAY_S = 3600, 86_400
_NEARBY_ROWS = 500
_MOST_CORRECTED = 50
"""The samples by which a clock may be set back, as when a phone corrects its time."""
_MOST_PACE_CHANGE = 0.03


@dataclass(frozen=True)
class Timing:
    """`fs_hz` is None if the column, having no unit, could as well be counting samples."""

    fs_hz: float | None
    runs: list[Run]
    notes: tuple[str, ...] = ()


def unix_unit(stamp: float) -> float | None:
    """The seconds in a stamp's unit, if it is of the size of a time since 1970."""
    return next((unit for unit in _UNITS if _UNIX_S[0] <= stamp * unit <= _UNIX_S[1]), None)


def counted_runs(path: Path, counts: Stamps, n_rows: int) -> list[Run]:
    """From a sample counter, which may start again from 0 at a power of two."""
    lost = counts.excess(1.0).round()
    limit = int(counts.times.max()) + 1
    if limit > 1 and limit.bit_count() == 1 and (np.diff(counts.times) < 0).any():
        lost %= limit
    return _runs(path, counts, np.maximum(lost, 0), n_rows)


def timing(
    path: Path,
    stamps: Stamps,
    pace: Pace,
    n_rows: int,
    seconds: float | None,
    expected_hz: float | None,
) -> Timing:
    """`seconds` is the length of the stamps' unit, where the file states it."""
    stamps, notes = _without_clock_changes(stamps) if seconds == 1 else (stamps, ())
    stamps = stamps.of_packets(pace.period)
    rows = np.diff(stamps.rows)
    if len(rows) > 2 and rows[0] < np.median(rows) - 1:
        stamps = stamps[1:]  # the recording began part of the way through a stamp
    jumps = _lasting_jumps(stamps, pace)
    if (backwards := jumps < -_MOST_CORRECTED).any():
        at = stamps.rows[np.argmax(backwards) + 1] + 1
        raise InputError(path, f"its time column runs backwards at sample {at}")
    steps, rows = np.diff(stamps.times)[jumps == 0], np.diff(stamps.rows)[jumps == 0]
    if not steps.sum() > 0:
        return Timing(None, [Run(0, 0, n_rows)])
    period = float(steps.sum() / rows.sum())
    strays = steps / period - rows
    _check_even(path, strays, rows)
    lost = np.where(jumps > 0, jumps * pace.period / period, 0).round()
    runs = _runs(path, stamps, lost, n_rows)

    if seconds is None:
        fits = [unit for unit in _UNITS if MIN_RATE_HZ <= 1.001 / (period * unit) <= MAX_RATE_HZ]
        if period == COUNTING.period or not fits:
            return Timing(None, runs)
        seconds = fits[0]
        if expected_hz is None and seconds != 1:
            notes = (f"The time column states no unit, and is read as {_UNITS[seconds]}.",)
    # The rate is known to within the error of the stamps at the two ends of each run.
    stray = min(float(np.ptp(strays)), 2 + 4 * pace.jitter)
    doubt = (stray + 1e-6) * (np.count_nonzero(jumps) + 2) / rows.sum()
    fs_hz = 1 / (period * seconds)
    exact = (rate for rate in (expected_hz, float(np.round(fs_hz))) if rate)
    return Timing(
        next((rate for rate in exact if abs(rate / fs_hz - 1) <= doubt), fs_hz), runs, notes
    )


def _without_clock_changes(stamps: Stamps) -> tuple[Stamps, tuple[str, ...]]:
    """Times of day run on past midnight, and past the end of summer time."""
    steps = np.diff(stamps.times, prepend=stamps.times[0])
    put_back = np.abs(steps + _HOUR_S) < 2
    back = _DAY_S * (np.abs(steps + _DAY_S) < _HOUR_S) + _HOUR_S * put_back
    note = "The clock was put back an hour on the way. All times are given by the earlier clock."
    return Stamps(stamps.rows, stamps.times + np.cumsum(back)), (note,) * bool(put_back.any())


def _lasting_jumps(stamps: Stamps, pace: Pace) -> NDArray[np.float64]:
    """The samples by which lateness changes for good at each step: 0 for most."""
    excess, jumps = stamps.excess(pace.period), np.zeros(max(len(stamps) - 1, 0))
    if not len(steps := np.flatnonzero(stamps.uneven(pace))):
        return jumps
    nearby = max(_NEARBY_ROWS, 4 * np.median(np.diff(stamps.rows)[steps]))
    for sign in (1, -1):
        at = steps[sign * excess[steps] > 0]
        lateness = sign * np.concatenate([[0], np.cumsum(excess), [0]])
        firsts = np.searchsorted(stamps.rows, stamps.rows[at] - nearby)
        lasts = np.searchsorted(stamps.rows, stamps.rows[at + 1] + nearby, "right")
        earliest_after = np.minimum.reduceat(lateness, np.ravel([at + 1, lasts], "F"))[::2]
        for i in np.flatnonzero(earliest_after - lateness[at] > 0.5)[: 2 * limits.MAX_GAPS]:
            before = lateness[firsts[i] : at[i] + 1]
            least = earliest_after[i] - max(before[-1], np.median(before))
            if least > 0.5:
                jumps[at[i]] = sign * min(abs(excess[at[i]]), least + 1 + 4 * pace.jitter)
    return jumps


def _runs(path: Path, stamps: Stamps, lost: NDArray[np.float64], n_rows: int) -> list[Run]:
    """`lost` has the samples that are missing at each step."""
    gaps = np.flatnonzero(lost >= 1)
    limits.check_count(path, len(gaps), limits.MAX_GAPS, "gaps")
    firsts = np.array([0, *stamps.rows[gaps + 1]])
    return runs_at(firsts.tolist(), (firsts + np.cumsum([0, *lost[gaps]])).tolist(), n_rows)


def _check_even(path: Path, strays: NDArray[np.float64], rows: NDArray[np.int64]) -> None:
    """Refuse a rate that changes, over stretches too long for jitter to count."""
    per_step = np.abs(strays)[rows <= 2 * np.quantile(rows, 0.1) + _NEARBY_ROWS]
    ends = np.cumsum(rows)
    stretch = max(200, round(min(3 * per_step.max() / _MOST_PACE_CHANGE, ends[-1])))
    drift = np.diff(np.interp(np.arange(ends[0], ends[-1], stretch), ends, np.cumsum(strays)))
    if (np.abs(drift) > _MOST_PACE_CHANGE * stretch).any():
        at = int(np.argmax(np.abs(drift))) * stretch + 1
        raise InputError(path, f"its time column is not evenly spaced, from about sample {at}")
