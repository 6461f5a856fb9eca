"""The beats that count, and the heart rate that they give."""

from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonocor.ecg import spans
from sonocor.ecg.kinds import EpisodeKind, Trait, kinds_with
from sonocor.ecg.result import BeatClass
from sonocor.ecg.state import ARTEFACT, PACED, SHORT_S, EcgState

RATE_INTERVALS = 8
"""How many RR intervals a heart rate is averaged over."""

HIDING_SHARE = 0.2
"""With this share paced or unclassified, the rest cannot speak for the whole."""


@dataclass(frozen=True)
class Extreme:
    bpm: float
    time_s: float


@dataclass(frozen=True, eq=False)
class BeatTimes:
    """The beats outside artefact and the stretches that hide beats.

    `index` is each beat's place in the state's list. Interval i runs from beat i to beat i + 1, and
    is `linked` if all the signal between them could be read: only those are RR intervals.
    `stretches` has each kind that can be marked, as far as it does not follow from the beats.
    `p_waves_s` are those in readable signal outside AF and flutter.
    """

    index: NDArray[np.intp]
    times_s: NDArray[np.float64]
    rr_s: NDArray[np.float64]
    linked: NDArray[np.bool_]
    p_waves_s: NDArray[np.float64]
    stretches: dict[EpisodeKind, spans.Rows]
    duration_s: float

    def stretches_with(self, trait: Trait) -> spans.Rows:
        return _with(self.stretches, trait)

    @cached_property
    def excluded(self) -> spans.Rows:
        """Where no beat is counted."""
        return self.stretches_with(Trait.HIDES_BEATS)

    @property
    def included(self) -> spans.Rows:
        """Where beats are counted."""
        return spans.subtract(np.array([[0, self.duration_s]]), self.excluded)

    @property
    def readable_s(self) -> float:
        return max(self.duration_s - spans.total_s(self.stretches[EpisodeKind.UNREADABLE]), 0.0)

    @cached_property
    def in_scraps(self) -> bool:
        """Whether most is unreadable, and most of the rest lies in brief stretches: under five
        minutes, or a fifth of a briefer recording."""
        unbroken = spans.lasting(self.included, min(SHORT_S, self.duration_s / 5))
        return 2 * spans.total_s(unbroken) <= self.readable_s < self.duration_s / 2

    def readable_s_between(self, edges_s: ArrayLike) -> NDArray[np.float64]:
        """How many seconds could be read between each edge and the next."""
        inside_s = np.clip(edges_s, 0, self.duration_s)
        return np.diff(inside_s) - spans.covered_s(self.stretches[EpisodeKind.UNREADABLE], inside_s)

    @cached_property
    def rate_intervals(self) -> int:
        """How many intervals `rate_bpm` averages: one, if the recording has too few for more."""
        first, stop = spans.runs_of(self.linked)
        return RATE_INTERVALS if np.max(stop - first, initial=0) >= 3 * RATE_INTERVALS else 1

    @cached_property
    def rate_bpm(self) -> NDArray[np.float64]:
        """The rate around each interval. NaN where too few linked intervals surround it."""
        count, times_s = self.rate_intervals, self.times_s
        rate = np.full(len(self.rr_s), np.nan)
        if len(rate) >= count:
            rate[count // 2 :][: len(times_s) - count] = (
                60 * count / (times_s[count:] - times_s[:-count])
            )
            touched = np.flatnonzero(~self.linked)[:, None] + count // 2 - np.arange(count)
            rate[touched.clip(0, len(rate) - 1)] = np.nan
        return rate

    @cached_property
    def mean_bpm(self) -> float | None:
        count = np.count_nonzero(self.linked)
        return float(60 * count / self.rr_s.sum(where=self.linked)) if count else None

    @cached_property
    def slowest(self) -> Extreme | None:
        return self._extreme(np.fmin.reduce(self.rate_bpm, initial=np.inf))

    @cached_property
    def fastest(self) -> Extreme | None:
        return self._extreme(np.fmax.reduce(self.rate_bpm, initial=-np.inf))

    def _extreme(self, bpm: float) -> Extreme | None:
        if not np.isfinite(bpm):
            return None
        at, count = int(np.argmax(self.rate_bpm == bpm)), self.rate_intervals
        first = at - count // 2
        return Extreme(float(bpm), float(self.times_s[first] + self.times_s[first + count]) / 2)

    def mean_bpm_between(self, start_s: float, end_s: float) -> float | None:
        """The mean rate of the RR intervals that lie wholly between two times."""
        first, stop = np.searchsorted(self.times_s, [start_s, end_s])
        within = slice(first, max(stop - 1, first))
        rr_s = self.rr_s[within][self.linked[within]]
        return float(60 / rr_s.mean()) if len(rr_s) else None


@dataclass(frozen=True, eq=False)
class BeatSeries(BeatTimes):
    """With their labels. An S is an N here where S beats are not counted.

    Relabelling keeps `timing` the same object, so what follows from that alone can be remembered.
    """

    labels: NDArray[np.uint8]
    timing: BeatTimes

    @classmethod
    def of(cls, state: EcgState) -> "BeatSeries":
        stretches, artefact = _stretches(state), np.flatnonzero(state.beats.labels == ARTEFACT)
        values = (each.tobytes() for each in (artefact, *stretches.values()))
        key = id(state.analysis), id(state.beats.samples), state.fs_hz, state.duration_s, *values
        timing = _timing(_Timed(key, state))
        times_s, labels = timing.times_s, state.beats.labels[timing.index]
        no_s_beats = spans.contains(_with(stretches, Trait.NO_S_BEATS), times_s)
        labels[no_s_beats & (labels == BeatClass.S.value)] = BeatClass.N
        in_marked_pacing = spans.contains(stretches[EpisodeKind.PACED], times_s)
        labels[in_marked_pacing & (labels == BeatClass.Q.value)] = PACED
        shared = {each.name: getattr(timing, each.name) for each in fields(timing)}
        return cls(**shared, labels=labels, timing=timing)

    @cached_property
    def rate_bpm(self) -> NDArray[np.float64]:
        return self.timing.rate_bpm

    @cached_property
    def too_poor_to_summarise(self) -> bool:
        """By HRV or by median intervals, which say nothing of how little they rest on."""
        unclassified = int(np.count_nonzero(self.labels == BeatClass.Q.value))
        return self.in_scraps or unclassified >= HIDING_SHARE * max(len(self.labels), 1)


@dataclass(frozen=True)
class _Timed:
    """A state, equal to any other whose beats have the same times."""

    key: tuple[object, ...]
    state: EcgState = field(compare=False)


@lru_cache(2)
def _timing(timed: _Timed) -> BeatTimes:
    state, stretches = timed.state, _stretches(timed.state)
    excluded = _with(stretches, Trait.HIDES_BEATS)
    times_s = state.beats.samples / state.fs_hz
    index = np.flatnonzero((state.beats.labels != ARTEFACT) & ~spans.contains(excluded, times_s))
    times_s, rr_s = times_s[index], np.diff(state.beats.samples[index]) / state.fs_hz
    linked = np.ones(len(rr_s), bool)
    broken = np.searchsorted(times_s, excluded[:, 0]) - 1
    linked[broken[(broken >= 0) & (broken < len(rr_s))]] = False
    p_waves_s = state.analysis.p_waves / state.fs_hz
    hidden = spans.merged(excluded, _with(stretches, Trait.NO_S_BEATS))
    p_waves_s = p_waves_s[~spans.contains(hidden, p_waves_s)]
    return BeatTimes(index, times_s, rr_s, linked, p_waves_s, stretches, state.duration_s)


def _stretches(state: EcgState) -> dict[EpisodeKind, spans.Rows]:
    """What hides beats splits the other kinds, since no one knows what it hides.

    AF that is too brief to count is possible AF, unless the recording is brief too.
    """
    found = {kind: state.stretches(kind) for kind in kinds_with(Trait.MARKABLE)}
    excluded = _with(found, Trait.HIDES_BEATS)
    if state.duration_s - spans.total_s(excluded) >= 2 * state.criteria.af_s:
        af = spans.lasting(found[EpisodeKind.AF], state.criteria.af_s)
        possible = spans.merged(found[EpisodeKind.POSSIBLE_AF], found[EpisodeKind.AF])
        denied = spans.union(state.cleared.get(EpisodeKind.POSSIBLE_AF, ()))
        found[EpisodeKind.AF] = af
        found[EpisodeKind.POSSIBLE_AF] = spans.subtract(possible, spans.merged(af, denied))
    found[EpisodeKind.UNREADABLE] = spans.subtract(
        found[EpisodeKind.UNREADABLE], found[EpisodeKind.POSSIBLE_VF]
    )
    return {
        kind: rows if Trait.HIDES_BEATS in kind.traits else spans.subtract(rows, excluded)
        for kind, rows in found.items()
    }


def _with(stretches: dict[EpisodeKind, spans.Rows], trait: Trait) -> spans.Rows:
    return spans.merged(*(stretches[kind] for kind in kinds_with(trait)))
