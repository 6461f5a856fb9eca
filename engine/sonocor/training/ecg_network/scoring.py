"""Beat-by-beat comparison with a reference, by the rules of ANSI/AAMI EC57."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg.result import BeatClass
from sonocor.ecg.spans import contains
from sonocor.training.ecg_network.databases import Reference

NO_BEAT = len(BeatClass)
_WINDOW_S = 0.150 + 1e-9

Times = NDArray[np.float64]


def pairs(reference_s: Times, found_s: Times) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Indices of the reference and found beats that are each other's nearest, within 150 ms."""
    if not len(reference_s) or not len(found_s):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    to_found = np.searchsorted((found_s[:-1] + found_s[1:]) / 2, reference_s)
    to_reference = np.searchsorted((reference_s[:-1] + reference_s[1:]) / 2, found_s)
    mutual = to_reference[to_found] == np.arange(len(reference_s))
    paired = np.flatnonzero(mutual & (np.abs(found_s[to_found] - reference_s) <= _WINDOW_S))
    return paired, to_found[paired]


@dataclass(frozen=True)
class Score:
    """Counts by reference class (rows) and found class (columns), the last of each `NO_BEAT`."""

    counts: NDArray[np.int64]

    def __add__(self, other: "Score") -> "Score":
        return Score(self.counts + other.counts)

    @property
    def beats(self) -> int:
        return int(self.counts[:NO_BEAT].sum())

    @property
    def missed(self) -> int:
        return int(self.counts[:, NO_BEAT].sum())

    @property
    def extra(self) -> int:
        return int(self.counts[NO_BEAT].sum())

    def tally(self, label: BeatClass) -> tuple[int, int, int]:
        """True, missed and false calls. A Q beat is never a false call, nor is an F called V."""
        excused = {label, BeatClass.Q} | ({BeatClass.F} if label == BeatClass.V else set())
        true = int(self.counts[label, label])
        false = sum(self.counts[row, label] for row in range(NO_BEAT + 1) if row not in excused)
        return true, int(self.counts[label].sum()) - true, int(false)

    def percentages(self, label: BeatClass) -> tuple[float, float, float]:
        """Sensitivity, positive predictivity and F1."""
        true, missed, false = self.tally(label)
        wholes = (true + missed, true + false, true + (missed + false) / 2)
        se, pp, f1 = (100 * true / whole if whole else float("nan") for whole in wholes)
        return se, pp, f1


NOTHING = Score(np.zeros((NO_BEAT + 1, NO_BEAT + 1), np.int64))


def score(reference: Reference, times_s: Times, labels: NDArray[np.uint8]) -> Score:
    """Ventricular flutter is left out, and a missed beat counts against its class."""
    theirs, ours = pairs(reference.times_s, times_s)
    called = np.full(len(reference.labels), NO_BEAT)
    called[theirs] = labels[ours]
    scored, extra = ~contains(reference.vf, reference.times_s), ~contains(reference.vf, times_s)
    extra[ours] = False
    counts = NOTHING.counts.copy()
    np.add.at(counts, (reference.labels[scored], called[scored]), 1)
    np.add.at(counts[NO_BEAT], labels[extra], 1)
    return Score(counts)
