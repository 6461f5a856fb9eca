"""Events in a recording: one by one, and all those of a kind as columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg import spans
from sonocor.ecg.kinds import EpisodeKind, Subtype, Trait
from sonocor.ecg.rhythm import BeatTimes

_SUBTYPES = (None, *Subtype)


@dataclass(frozen=True, slots=True)
class Episode:
    """One event. `beats` and `rate_bpm` are 0 and None where they have no meaning."""

    kind: EpisodeKind
    start_s: float
    end_s: float
    beats: int = 0
    rate_bpm: float | None = None
    subtype: Subtype | None = None

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def name(self) -> str:
        return (self.subtype or self.kind).label

    @property
    def urgent(self) -> bool:
        return _is_urgent(self.kind, self.subtype)


@dataclass(frozen=True, eq=False)
class Episodes:
    """The episodes of one kind in order of time, as columns: a week can hold 100,000."""

    kind: EpisodeKind
    start_s: NDArray[np.float64]
    end_s: NDArray[np.float64]
    beats: NDArray[np.intp]
    rate_bpm: NDArray[np.float64]
    subtypes: NDArray[np.uint8]

    @classmethod
    def over(
        cls, kind: EpisodeKind, rows: spans.Rows, rhythm: BeatTimes | None = None
    ) -> "Episodes":
        """An episode for each row, with its beats and their rate if a `rhythm` is given."""
        beats, rate_bpm = np.zeros(len(rows), np.intp), np.full(len(rows), np.nan)
        if rhythm is not None and len(rows):
            first = np.searchsorted(rhythm.times_s, rows[:, 0])
            beats = np.searchsorted(rhythm.times_s, rows[:, 1], "right") - first
            timed = beats > 1
            taken_s = rhythm.times_s[(first + beats - 1)[timed]] - rhythm.times_s[first[timed]]
            rate_bpm[timed] = np.round(60 * (beats[timed] - 1) / taken_s, 6)
        return cls(kind, rows[:, 0], rows[:, 1], beats, rate_bpm, np.zeros(len(rows), np.uint8))

    @classmethod
    def of_beats(
        cls, kind: EpisodeKind, rhythm: BeatTimes, first: NDArray[np.intp], last: NDArray[np.intp]
    ) -> "Episodes":
        return cls.over(kind, rhythm.times_s[np.column_stack([first, last])], rhythm)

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
            _SUBTYPES[self.subtypes[at]],
        )

    def __iter__(self) -> Iterator[Episode]:
        return map(self.__getitem__, range(len(self)))

    def __add__(self, other: "Episodes") -> "Episodes":
        """Both sets, which must not overlap, in order of time."""
        if not len(other):
            return self
        pairs = zip(self._columns, other._columns, strict=True)
        both = Episodes(self.kind, *map(np.concatenate, pairs))
        return both.where(np.argsort(both.start_s, kind="stable"))

    @property
    def _columns(self) -> tuple[NDArray, ...]:
        return self.start_s, self.end_s, self.beats, self.rate_bpm, self.subtypes

    @property
    def rows(self) -> spans.Rows:
        return np.column_stack([self.start_s, self.end_s])

    @property
    def duration_s(self) -> NDArray[np.float64]:
        """Rounded to a microsecond, so that 720 samples at 360 Hz are never under 2 s."""
        return np.round(self.end_s - self.start_s, 6)

    @property
    def total_s(self) -> float:
        return float(self.duration_s.sum())

    @property
    def urgent(self) -> NDArray[np.bool_]:
        return np.array([_is_urgent(self.kind, subtype) for subtype in _SUBTYPES])[self.subtypes]

    def are(self, *subtypes: Subtype | None) -> NDArray[np.bool_]:
        return np.isin(self.subtypes, [_SUBTYPES.index(subtype) for subtype in subtypes])

    def called(self, subtype: Subtype, chosen: NDArray[np.bool_] | bool = True) -> "Episodes":
        """The same episodes, of which the chosen have this subtype."""
        number = np.uint8(_SUBTYPES.index(subtype))
        return replace(self, subtypes=np.where(chosen, number, self.subtypes))

    def where(self, chosen: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Episodes":
        return Episodes(self.kind, *(column[chosen] for column in self._columns))

    def by_subtype(self) -> list["Episodes"]:
        """In groups of one name, none of them empty."""
        return [self.where(self.subtypes == number) for number in set(self.subtypes.tolist())]

    def without(self, removed: spans.Rows, rhythm: BeatTimes | None) -> "Episodes":
        """The parts that lie outside these stretches, each with the subtype of its whole."""
        if not len(self) or not len(removed):
            return self
        parts = Episodes.over(self.kind, spans.subtract(self.rows, removed), rhythm)
        wholes = np.searchsorted(self.start_s, parts.start_s, "right") - 1
        return replace(parts, subtypes=self.subtypes[wholes])

    def overlapping(self, start_s: float, end_s: float) -> "Episodes":
        first = np.searchsorted(self.end_s, start_s)
        return self.where(slice(first, np.searchsorted(self.start_s, end_s, "right")))

    def longest_first(self) -> NDArray[np.intp]:
        """An order: by beats and then rate for runs, and by time for the rest."""
        if Trait.BY_BEATS | Trait.ONE_BY_ONE in self.kind.traits:
            return np.lexsort([-self.rate_bpm, -self.beats])
        return np.argsort(-self.duration_s, kind="stable")

    def longest(self) -> Episode:
        return self[int(self.longest_first()[0])]

    def fastest(self) -> Episode:
        return self[int(np.argmax(self.rate_bpm))]


def _is_urgent(kind: EpisodeKind, subtype: Subtype | None) -> bool:
    return subtype.urgent if subtype else Trait.URGENT in kind.traits
