"""Pauses, and rates that are too slow or too fast."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg import spans
from sonocor.ecg.episodes import Episodes
from sonocor.ecg.kinds import EpisodeKind, Subtype
from sonocor.ecg.rhythm import BeatTimes
from sonocor.ecg.state import ARTEFACT, SHORT_S, Criteria, EcgState

EDGE_ALLOWANCE_S = 1.0
"""How much longer a pause must be when no beat bounds it, as a beat at the edge is easily lost."""
_MOST_OF_A_STRIP = 0.7


@lru_cache(2)
def pauses(rhythm: BeatTimes, criteria: Criteria) -> Episodes:
    """Long RR intervals, and readable signal that starts, ends or passes with no beat.

    In a Holter's scraps, where a beat is easily lost, only an urgent one counts.
    """
    doubtful = rhythm.in_scraps and rhythm.duration_s > SHORT_S
    least_s = criteria.long_pause_s if doubtful else criteria.pause_s
    long = np.flatnonzero(rhythm.linked & (rhythm.rr_s >= least_s))
    readable = rhythm.included
    first, stop = np.searchsorted(rhythm.times_s, readable.T)
    beating = stop > first
    open_ended = np.vstack([
        readable[~beating],
        np.column_stack([readable[beating, 0], rhythm.times_s[first[beating]]]),
        np.column_stack([rhythm.times_s[stop[beating] - 1], readable[beating, 1]]),
    ])  # fmt: skip
    rows = np.vstack([
        np.column_stack([rhythm.times_s[long], rhythm.times_s[long + 1]]),
        spans.lasting(open_ended, criteria.pause_s + EDGE_ALLOWANCE_S),
    ])  # fmt: skip
    found = Episodes.over(EpisodeKind.PAUSE, rows[np.argsort(rows[:, 0])])
    return found.called(Subtype.LONG_PAUSE, found.duration_s >= criteria.long_pause_s)


@lru_cache(2)
def rate_episodes(rhythm: BeatTimes, criteria: Criteria) -> tuple[Episodes, ...]:
    """Bradycardia and tachycardia. The extreme parts of each are episodes of their own."""
    found = []
    for extreme, sign, limit_bpm, extreme_bpm, extreme_s in (
        (
            Subtype.EXTREME_BRADYCARDIA,
            -1,
            criteria.bradycardia_bpm,
            criteria.extreme_bradycardia_bpm,
            criteria.extreme_bradycardia_s,
        ),
        (
            Subtype.EXTREME_TACHYCARDIA,
            1,
            criteria.tachycardia_bpm,
            criteria.extreme_tachycardia_bpm,
            criteria.extreme_tachycardia_s,
        ),
    ):
        rate_bpm, needed_s = rhythm.rate_bpm, criteria.rate_episode_s
        if rhythm.mean_bpm is not None and rhythm.readable_s < 2 * needed_s:
            rate_bpm, needed_s = np.where(rhythm.linked, rhythm.mean_bpm, np.nan), 0.0
        beyond = sign * (rate_bpm.round(6) - limit_bpm) > 0
        worst = _beyond_on_average(rhythm, sign, extreme_bpm, extreme_s)
        rest = Episodes.of_beats(extreme.kind, rhythm, *spans.runs_of(beyond)).without(
            worst, rhythm
        )
        worst_ones = Episodes.over(extreme.kind, worst, rhythm).called(extreme)
        found.append(rest.where(rest.duration_s >= needed_s) + worst_ones)
    return tuple(found)


def _beyond_on_average(
    rhythm: BeatTimes, sign: int, limit_bpm: float, needed_s: float
) -> spans.Rows:
    """Where the mean rate over `needed_s`, or over all of a briefer recording, passes the limit.

    Such a stretch starts and ends with intervals that pass it themselves, and is no lone pause.
    """
    times_s = rhythm.times_s
    beyond = rhythm.linked & (sign * (60 / rhythm.rr_s - limit_bpm) > 1e-6)
    first = np.flatnonzero(beyond)
    if len(first) < 2:
        return np.empty((0, 2))
    if rhythm.readable_s < 1.5 * needed_s:
        needed_s = min(needed_s, _MOST_OF_A_STRIP * (times_s[-1] - times_s[0]))
    ends = first + 1
    reached = np.maximum(
        np.searchsorted(times_s[ends], times_s[first] + needed_s), np.arange(len(first)) + 1
    )
    first, last = first[reached < len(ends)], ends[reached[reached < len(ends)]]
    breaks = np.r_[0, np.cumsum(~rhythm.linked)]
    rate_bpm = 60 * (last - first) / (times_s[last] - times_s[first])
    held = (sign * (rate_bpm - limit_bpm) > 1e-6) & (breaks[last] == breaks[first])
    return spans.merged(times_s[np.column_stack([first, last])[held]])


def unreadable(rhythm: BeatTimes, state: EcgState) -> Episodes:
    """One with no QRS is urgent, because a loose lead and asystole can look the same.

    It is not where the file has no samples, or once the clinician has marked it unreadable.
    """
    found = Episodes.over(EpisodeKind.UNREADABLE, rhythm.stretches[EpisodeKind.UNREADABLE])
    silent = _longest_without_qrs_s(found, state) >= state.criteria.long_pause_s
    explained = spans.union(state.marked.get(EpisodeKind.UNREADABLE, ()), state.missing)
    in_doubt_s = found.duration_s - spans.overlap_s(found.rows, explained)
    return found.called(Subtype.NO_QRS, silent & (in_doubt_s >= state.criteria.long_pause_s - 1e-3))


def _longest_without_qrs_s(stretches: Episodes, state: EcgState) -> NDArray[np.float64]:
    if not len(stretches):
        return np.empty(0)
    times_s = state.beats.samples[state.beats.labels != ARTEFACT] / state.fs_hz
    edges_s = stretches.rows.ravel()
    places = np.searchsorted(times_s, edges_s)
    gaps_s = np.diff(np.insert(times_s, places, edges_s), append=np.inf)
    return np.maximum.reduceat(gaps_s, places + np.arange(len(places)))[::2]
