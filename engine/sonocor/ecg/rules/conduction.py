"""AV block, from the times of the P waves and of the beats.

P waves hide in QRS complexes and T waves, and noise adds false ones. So a P wave counts as blocked
only if it keeps step with its neighbours, and third-degree block is judged over several beats.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg import spans
from sonocor.ecg.episodes import Episodes
from sonocor.ecg.kinds import EpisodeKind, Subtype
from sonocor.ecg.result import BeatClass
from sonocor.ecg.rhythm import BeatSeries, BeatTimes
from sonocor.transforms.runs import runs

Times = NDArray[np.float64]
Flags = NDArray[np.bool_]

LEAD_S = (0.07, 0.55)
"""The times from the middle of a P wave to the middle of a QRS in which it can have conducted."""

_SINUS_PP_S = (0.43, 1.8)
_ALONE, _ON_TIME, _EARLY = 0.88, 0.8, 0.75
"""The interval before a blocked P wave, as a share of the one that it is compared with."""
_IN_STEP = 0.3
_NEIGHBOURS = 6
_MOST_BLOCKED = 3
"""With more in a row the ventricles stand still, which is a pause."""
_SAME_EPISODE_S = 8.0
_LENGTHENING_S = 0.035
_MOSTLY = 2 / 3
_SLOWING, _FEW_DROPS = 1.3, 5

_ESCAPE_RR_S = 0.95
_ESCAPE_WINDOW, _FEWEST_ESCAPES = 8, 2
_REGULAR = 0.08
_ATRIA_FASTER = 1.2
_FAIR_PART = 0.3
_WANDERING_LEAD_S = 0.09


@dataclass(frozen=True, eq=False)
class Atria:
    """The P waves in readable signal outside AF and flutter, set among the beats.

    `before` is the beat that each P wave comes before, which is one past the last for a P wave
    that no beat follows. `lead_s` has, for each beat, the time since the last P wave since the beat
    before, or NaN. The `followed` P waves are the last before a beat, and could have caused it.
    """

    rhythm: BeatSeries
    times_s: Times
    before: NDArray[np.intp]
    lead_s: Times
    followed: Flags

    @classmethod
    def of(cls, rhythm: BeatSeries) -> "Atria":
        return cls(rhythm, rhythm.p_waves_s, *_placed(rhythm.timing))

    @cached_property
    def conducted(self) -> Flags:
        ventricular = np.append(self.rhythm.labels == BeatClass.V.value, False)[self.before]
        return self.followed & ~ventricular & ~spans.contains(self.dissociated, self.times_s)

    @cached_property
    def dissociated(self) -> spans.Rows:
        """Where a slow, regular rhythm goes on with no fixed tie to faster, regular P waves."""
        rhythm, counts = self.rhythm, np.bincount(self.before, minlength=len(self.lead_s) + 1)[1:-1]
        slow = rhythm.linked & (rhythm.rr_s >= _ESCAPE_RR_S)
        size = min(_ESCAPE_WINDOW, int(np.count_nonzero(rhythm.linked)))
        if size < _FEWEST_ESCAPES:
            return np.empty((0, 2))
        so_far = np.r_[0, np.cumsum(slow * counts)]
        firsts = np.flatnonzero(so_far[size:] - so_far[:-size] >= _ATRIA_FASTER * size)
        windows = firsts[:, None] + np.arange(size)
        escaping = self._escaping(windows)
        mostly = escaping.mean(axis=1) > _MOSTLY
        if not mostly.any():
            return np.empty((0, 2))
        windows, escaping = windows[mostly], escaping[mostly]
        flagged, regular = np.zeros((2, len(slow)), bool)
        flagged[windows[escaping & self._independent(windows)[:, None]]] = True
        # An escape rhythm that is dissociated for a fair part of its time is so throughout.
        regular[windows[escaping]] = True
        first, stop = spans.runs_of(regular)
        count = np.r_[0, np.cumsum(flagged)]
        whole = count[stop] - count[first] >= _FAIR_PART * (stop - first)
        rows = np.column_stack([first, stop])[whole], runs(flagged)
        escapes = spans.merged(rhythm.times_s[np.vstack(rows)], gap_s=_SAME_EPISODE_S / 2)
        return spans.subtract(escapes, rhythm.excluded)

    def _escaping(self, windows: NDArray[np.intp]) -> Flags:
        """Which intervals of each window are at its usual slow rate, and end in no paced beat."""
        rhythm = self.rhythm
        rr_s = rhythm.rr_s[windows]
        usual_s = np.median(rr_s, axis=1, keepdims=True)
        own = rhythm.linked[windows] & (rhythm.labels[windows + 1] < BeatClass.Q.value)
        return own & (np.abs(rr_s / usual_s - 1) < _REGULAR) & (usual_s >= _ESCAPE_RR_S)

    def _independent(self, windows: NDArray[np.intp]) -> Flags:
        """In which windows the P waves march on, with no fixed time from them to the beats."""
        size = windows.shape[1]
        lead_s = np.sort(np.nan_to_num(self.lead_s[windows + 1], nan=9.0), axis=1)
        half = size // 2 + 1 + (size > 3)
        tightest_s = (lead_s[:, half - 1 :] - lead_s[:, : size - half + 1]).min(axis=1)
        tied = (tightest_s < _WANDERING_LEAD_S * (half - 1) / size) & (
            np.median(lead_s, axis=1) <= LEAD_S[1]
        )
        steady = np.r_[0, np.cumsum(self._in_step)]
        first, stop = np.searchsorted(self.before, [windows[:, 0] + 1, windows[:, -1] + 2])
        marching = steady[stop] - steady[first] >= _MOSTLY * (stop - first)
        return marching & ~tied

    @cached_property
    def _pp_s(self) -> Times:
        """The interval before each P wave, and then a NaN for the one after the last."""
        return np.diff(self.times_s, prepend=np.nan, append=np.nan)

    @cached_property
    def _in_step(self) -> Flags:
        """Whether a P wave's two intervals are alike, allowing for one hidden P wave in either."""
        ratio = np.abs(np.log(self._pp_s[1:] / self._pp_s[:-1]))
        sinus = np.minimum(self._pp_s[1:], self._pp_s[:-1]) >= _SINUS_PP_S[0] / 1.2
        return sinus & (np.minimum(ratio, np.abs(ratio - np.log(2))) < _IN_STEP / 2)

    def _pp_around_s(self, waves: NDArray[np.intp]) -> tuple[Times, Times, Times]:
        """The interval before each of these P waves, that after, and the median of those near."""
        around = waves[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 2)
        pp_s = np.sort(self._pp_s[around.clip(0, len(self._pp_s) - 1)], axis=1)
        known = np.count_nonzero(~np.isnan(pp_s), axis=1)
        return self._pp_s[waves], self._pp_s[waves + 1], pp_s[np.arange(len(waves)), known // 2]

    @cached_property
    def _unanswered(self) -> NDArray[np.intp]:
        """The P waves with no QRS of their own, between two beats that are not ectopic."""
        rhythm = self.rhythm
        sinus = rhythm.labels <= BeatClass.S.value
        plain = np.r_[False, rhythm.linked & sinus[:-1] & sinus[1:], False]
        waves = np.flatnonzero(~self.followed & plain[self.before])
        return waves[~spans.contains(self.dissociated, self.times_s[waves])]

    @cached_property
    def blocked(self) -> NDArray[np.intp]:
        """The sinus P waves that came on time and were not conducted."""
        waves = self._unanswered
        before_s, after_s, usual_s = self._pp_around_s(waves)
        apart_s = np.diff(self.times_s[waves], prepend=-np.inf, append=np.inf)
        alone = np.minimum(apart_s[:-1], apart_s[1:]) > _SAME_EPISODE_S
        least_s = np.where(alone, _ALONE * np.maximum(usual_s, after_s), _ON_TIME * after_s)
        on_time = (before_s >= least_s) & (after_s >= _EARLY * before_s)
        in_step = np.abs(np.log((before_s + after_s) / 2 / usual_s)) < _IN_STEP
        sinus = (before_s + after_s >= 2 * _SINUS_PP_S[0]) & (usual_s <= _SINUS_PP_S[1])
        last = self.before[waves] - 1
        led = self.lead_s[last] <= LEAD_S[1]
        after_early_beat = (self.rhythm.labels[last] == BeatClass.S.value) & (last > 0)
        led &= ~after_early_beat | (self._pp_s[waves - 1] >= _ALONE * before_s)
        return waves[on_time & in_step & sinus & led]

    @cached_property
    def blocked_early(self) -> NDArray[np.intp]:
        """The P waves that came too early to be conducted, and then delayed the next."""
        waves = self._unanswered
        before_s, after_s, usual_s = self._pp_around_s(waves)
        early = (before_s < _EARLY * after_s) & (before_s < _ON_TIME * usual_s)
        alone = np.r_[self.followed, False][waves + 1] & np.r_[False, self.followed][waves]
        return waves[early & alone & (after_s > _ON_TIME * usual_s)]


@lru_cache(2)
def _placed(beats: BeatTimes) -> tuple[NDArray[np.intp], Times, Flags]:
    before = np.searchsorted(beats.times_s, beats.p_waves_s + LEAD_S[0])
    last = np.diff(before, append=-1) != 0
    lead_s = np.full(len(beats.times_s) + 1, np.nan)
    lead_s[before[last]] = np.append(beats.times_s, np.nan)[before[last]] - beats.p_waves_s[last]
    return before, lead_s[:-1], last & (lead_s[before] <= LEAD_S[1])


def conduction(atria: Atria) -> Iterator[Episodes]:
    rhythm = atria.rhythm
    yield Episodes.over(EpisodeKind.AV_BLOCK_3, atria.dissociated, rhythm)
    yield _second_degree(atria)
    ends = atria.before[atria.blocked_early]
    rows = rhythm.times_s[np.column_stack([ends - 1, ends])]
    yield Episodes.over(EpisodeKind.BLOCKED_EARLY_P, rows)


def with_standstill(pauses: Episodes, atria: Atria) -> Episodes:
    """A long pause through which the P waves go on is named for that."""
    first, stop = np.searchsorted(atria.times_s, pauses.rows.T)
    escaping = spans.overlap_s(pauses.rows, atria.dissociated) > 0
    return pauses.called(Subtype.STANDSTILL, pauses.urgent & (stop - first >= 3) & ~escaping)


def _second_degree(atria: Atria) -> Episodes:
    """Each episode takes its type from the most of its dropped beats."""
    rhythm = atria.rhythm
    ends, in_a_row = np.unique(atria.before[atria.blocked], return_counts=True)
    ends, in_a_row = ends[in_a_row <= _MOST_BLOCKED], in_a_row[in_a_row <= _MOST_BLOCKED]
    real = _slows_the_ventricles(rhythm, ends - 1)
    ends, in_a_row = ends[real], in_a_row[real]
    gaps = rhythm.times_s[np.column_stack([ends - 1, ends])]
    rows = spans.subtract(spans.merged(gaps, gap_s=_SAME_EPISODE_S), rhythm.excluded)
    found = Episodes.over(EpisodeKind.AV_BLOCK_2, spans.subtract(rows, atria.dissociated), rhythm)
    episode = np.searchsorted(found.start_s, gaps.mean(axis=1)) - 1

    def share(flags: Flags) -> Times:
        counts = (np.bincount(episode, own, len(found)) for own in (flags, np.ones(len(flags))))
        return next(counts) / np.maximum(next(counts), 1)

    next_to_another = (np.diff(ends, prepend=-9) == 1) | (np.diff(ends, append=-9) == 1)
    lengthened = atria.lead_s[ends - 1] - atria.lead_s[ends] > _LENGTHENING_S
    return (
        found.called(Subtype.MOBITZ_2)
        .called(Subtype.MOBITZ_1, share(lengthened) > 0.5)
        .called(Subtype.TWO_TO_ONE, share(next_to_another) > 0.5)
        .called(Subtype.HIGH_GRADE, share(in_a_row > 1) > 0)
    )


def _slows_the_ventricles(rhythm: BeatSeries, intervals: NDArray[np.intp]) -> Flags:
    """A few dropped beats must lengthen RR. If they do not, the "P waves" between were noise."""
    around = intervals[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    shortest_s = rhythm.rr_s[around.clip(0, len(rhythm.rr_s) - 1)].min(axis=1, initial=np.inf)
    first, stop = np.searchsorted(intervals, [around[:, 0], around[:, -1] + 1])
    many = stop - first >= min(_FEW_DROPS, _MOSTLY * len(rhythm.rr_s))
    return many | (rhythm.rr_s[intervals] >= _SLOWING * shortest_s)
