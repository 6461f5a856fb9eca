"""Rhythm events, found from beat labels and times alone so that every edit updates them."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg import spans
from sonocor.ecg.result import BeatClass
from sonocor.ecg.rhythm import Rhythm
from sonocor.ecg.state import Criteria

EDGE_ALLOWANCE_S = 1.0
"""How much longer a pause must be when no beat bounds it, as a beat at the edge is easily lost."""


class Kind(StrEnum):
    """The kinds of episode, gravest first."""

    POSSIBLE_VF = "possible_vf"
    V_RUN = "v_run"
    PAUSE = "pause"
    AF = "af"
    S_RUN = "s_run"
    BRADYCARDIA = "bradycardia"
    TACHYCARDIA = "tachycardia"
    V_COUPLET = "v_couplet"
    V_BIGEMINY = "v_bigeminy"
    V_TRIGEMINY = "v_trigeminy"
    S_COUPLET = "s_couplet"
    S_BIGEMINY = "s_bigeminy"
    S_TRIGEMINY = "s_trigeminy"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Episode:
    """One event. `beats` and `rate_bpm` are 0 and None where they have no meaning."""

    kind: Kind
    start_s: float
    end_s: float
    beats: int = 0
    rate_bpm: float | None = None

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s


@dataclass(frozen=True, eq=False)
class Episodes:
    """The episodes of one kind in order of time, as columns: a week can hold 100,000."""

    kind: Kind
    start_s: NDArray[np.float64]
    end_s: NDArray[np.float64]
    beats: NDArray[np.intp]
    rate_bpm: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.start_s)

    def __getitem__(self, at: int) -> Episode:
        rate = float(self.rate_bpm[at])
        return Episode(
            self.kind,
            float(self.start_s[at]),
            float(self.end_s[at]),
            int(self.beats[at]),
            None if np.isnan(rate) else rate,
        )

    def __iter__(self) -> Iterator[Episode]:
        return map(self.__getitem__, range(len(self)))

    @property
    def duration_s(self) -> NDArray[np.float64]:
        """Rounded to a microsecond, so that 720 samples at 360 Hz are never under 2 s."""
        return np.round(self.end_s - self.start_s, 6)

    @property
    def total_s(self) -> float:
        return float(self.duration_s.sum())

    def where(self, chosen: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Episodes":
        start_s, end_s = self.start_s[chosen], self.end_s[chosen]
        return Episodes(self.kind, start_s, end_s, self.beats[chosen], self.rate_bpm[chosen])

    def overlapping(self, start_s: float, end_s: float) -> "Episodes":
        first = np.searchsorted(self.end_s, start_s)
        return self.where(slice(first, np.searchsorted(self.start_s, end_s, "right")))

    def longest_first(self) -> NDArray[np.intp]:
        """An order: by beats and then rate for runs, and by time for the rest."""
        if self.kind in (Kind.V_RUN, Kind.S_RUN):
            return np.lexsort([-self.rate_bpm, -self.beats])
        return np.argsort(-self.duration_s, kind="stable")

    def longest(self) -> Episode:
        return self[int(self.longest_first()[0])]

    def fastest(self) -> Episode:
        return self[int(np.argmax(self.rate_bpm))]


def find_episodes(rhythm: Rhythm, criteria: Criteria) -> dict[Kind, Episodes]:
    """The episodes of every kind, in the order of `Kind`."""
    found = [
        _stretches(Kind.POSSIBLE_VF, rhythm.possible_vf),
        _stretches(Kind.UNREADABLE, rhythm.unreadable),
        _af(rhythm),
        _pauses(rhythm, criteria),
        *_rate_episodes(rhythm, criteria),
    ]
    for label in BeatClass.V, BeatClass.S:
        found += _ectopy(rhythm, label)
    by_kind = {episodes.kind: episodes for episodes in found}
    return {kind: by_kind[kind] for kind in Kind}


def _stretches(kind: Kind, rows: spans.Rows) -> Episodes:
    start_s, end_s = rows.T
    return Episodes(kind, start_s, end_s, np.zeros(len(rows), np.intp), np.full(len(rows), np.nan))


def _from_beats(
    kind: Kind, rhythm: Rhythm, first: NDArray[np.intp], last: NDArray[np.intp]
) -> Episodes:
    start_s, end_s = rhythm.times_s[first], rhythm.times_s[last]
    rate_bpm = np.round(60 * (last - first) / (end_s - start_s), 6)
    return Episodes(kind, start_s, end_s, last - first + 1, rate_bpm)


def _af(rhythm: Rhythm) -> Episodes:
    """Unreadable signal inside AF splits the episode, since no one knows what it hides."""
    first, stop = np.searchsorted(rhythm.times_s, rhythm.af.T)
    rate_bpm = np.full(len(first), np.nan)
    timed = stop - first > 1
    rate_bpm[timed] = _from_beats(Kind.AF, rhythm, first[timed], stop[timed] - 1).rate_bpm
    return Episodes(Kind.AF, rhythm.af[:, 0], rhythm.af[:, 1], stop - first, rate_bpm)


def _pauses(rhythm: Rhythm, criteria: Criteria) -> Episodes:
    """Long RR intervals, and readable signal that starts, ends or passes with no beat."""
    long = np.flatnonzero(rhythm.linked & (rhythm.rr_s >= criteria.pause_s))
    readable = spans.subtract(np.array([[0, rhythm.duration_s]]), rhythm.excluded)
    first, stop = np.searchsorted(rhythm.times_s, readable.T)
    beating = stop > first
    open_ended = np.vstack([
        readable[~beating],
        np.column_stack([readable[beating, 0], rhythm.times_s[first[beating]]]),
        np.column_stack([rhythm.times_s[stop[beating] - 1], readable[beating, 1]]),
    ])  # fmt: skip
    rows = np.vstack([
        np.column_stack([rhythm.times_s[long], rhythm.times_s[long + 1]]),
        open_ended[open_ended[:, 1] - open_ended[:, 0] >= criteria.pause_s + EDGE_ALLOWANCE_S],
    ])  # fmt: skip
    return _stretches(Kind.PAUSE, rows[np.argsort(rows[:, 0])])


def _rate_episodes(rhythm: Rhythm, criteria: Criteria) -> Iterator[Episodes]:
    """In a recording too short to hold such an episode, the mean rate decides for all of it."""
    rate_bpm, needed_s = rhythm.rate_bpm, criteria.rate_episode_s
    if rhythm.mean_bpm is not None and rhythm.readable_s < 2 * needed_s:
        rate_bpm, needed_s = np.where(rhythm.linked, rhythm.mean_bpm, np.nan), 0.0
    rate_bpm = rate_bpm.round(6)
    for kind, beyond in (
        (Kind.BRADYCARDIA, rate_bpm < criteria.bradycardia_bpm),
        (Kind.TACHYCARDIA, rate_bpm > criteria.tachycardia_bpm),
    ):
        episodes = _from_beats(kind, rhythm, *spans.runs_of(beyond))
        yield episodes.where(episodes.duration_s >= needed_s)


def _ectopy(rhythm: Rhythm, label: BeatClass) -> Iterator[Episodes]:
    def kind(pattern: str) -> Kind:
        return Kind[f"{label.name}_{pattern}"]

    ectopic = rhythm.labels == label.value
    first, last = spans.runs_of(ectopic[:-1] & ectopic[1:] & rhythm.linked)
    in_a_row = last - first + 1
    yield _from_beats(kind("COUPLET"), rhythm, first[in_a_row == 2], last[in_a_row == 2])
    yield _from_beats(kind("RUN"), rhythm, first[in_a_row > 2], last[in_a_row > 2])

    leads_on = (rhythm.labels[:-1] == BeatClass.N.value) & rhythm.linked
    ends = np.flatnonzero(ectopic)
    for period, pattern in (2, "BIGEMINY"), (3, "TRIGEMINY"):
        ends = ends[ends >= period - 1]
        ends = ends[leads_on[ends - (period - 1)]]
        first, last = spans.runs_of((np.diff(ends) == period) & rhythm.linked[ends[:-1]])
        thrice = last - first >= 2
        yield _from_beats(
            kind(pattern), rhythm, ends[first[thrice]] - (period - 1), ends[last[thrice]]
        )
