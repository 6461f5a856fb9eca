"""What a recording could have shown. Nothing else may be denied, or counted as zero."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg import spans
from sonocor.ecg.kinds import EpisodeKind, Family, Trait
from sonocor.ecg.result import BeatClass, WaveTrend
from sonocor.ecg.rhythm import HIDING_SHARE, BeatSeries
from sonocor.ecg.rules.conduction import Atria
from sonocor.ecg.rules.ectopy import beat_class
from sonocor.ecg.state import PACED, SHORT_S, EcgState

TOO_FEW_BEATS = "too few beats"
MOSTLY_UNREADABLE = "most of the recording is unreadable"
UNCLASSIFIED = "many beats are unclassified"
IN_AF = "the rhythm is AF or flutter"
NOT_LOOKED_FOR = "not looked for by this analysis"
PACED_RHYTHM = "the rhythm is paced"

_FEWEST_INTERVALS = 3
_FEWEST_BEATS = 5
_SEEN = 0.5
_NEED_OWN_BEATS = (Family.ATRIAL_RHYTHM, Family.CONDUCTION, Family.REPOLARISATION)
"""These show only around beats that are known to be the heart's own."""


@dataclass(frozen=True, eq=False)
class Visibility:
    """Each reason is a few words for the report, or empty if nothing stands in the way."""

    state: EcgState
    rhythm: BeatSeries
    atria: Atria
    wave_trend: WaveTrend | None

    @cached_property
    def hides_everything(self) -> str:
        if np.count_nonzero(self.rhythm.linked) < _FEWEST_INTERVALS:
            return TOO_FEW_BEATS
        if self._is_holter and self.rhythm.readable_s < _SEEN * self.state.duration_s:
            return MOSTLY_UNREADABLE
        return ""

    def hides(self, kind: EpisodeKind) -> str:
        """Why an episode of this kind could have been missed."""
        if label := beat_class(kind):
            return self.hides_ectopy(label)
        return self.hides_everything or self.hides_when_readable(kind)

    def hides_when_readable(self, kind: EpisodeKind) -> str:
        """Why one could have been missed even where the signal is good."""
        if Trait.SOUGHT not in kind.traits:
            return ""
        if kind not in self.state.analysis.looked_for:
            return NOT_LOOKED_FOR
        spikes = self.state.analysis.spikes
        if kind is EpisodeKind.NO_CAPTURE and self._share(PACED) and not len(spikes):
            return "no pacing spikes can be seen"
        if kind.family in _NEED_OWN_BEATS and self._often_paced:
            return PACED_RHYTHM
        if kind.family in _NEED_OWN_BEATS and self._share(BeatClass.Q) >= HIDING_SHARE:
            return UNCLASSIFIED
        if kind.family is Family.CONDUCTION and self._few_p_waves(len(self.rhythm.labels)):
            return "too few P waves can be seen"
        if trend := self.wave_trend:
            read = ~spans.contains(self.rhythm.excluded, trend.times_s)
            if kind is EpisodeKind.ST_SHIFT and _seldom(np.fmax.reduce(trend.st_mv[read], axis=1)):
                return "the ST level could seldom be measured"
            if kind is EpisodeKind.AV_BLOCK_1 and _seldom(trend.pr_ms[read]):
                return "PR could seldom be measured"
        return ""

    def hides_ectopy(self, label: BeatClass) -> str:
        """Why the V beats, or the S beats, could be many more than were counted."""
        if label is BeatClass.S and self.s_beats_withheld:
            return IN_AF
        if self.hides_everything:
            return self.hides_everything
        if self._share(BeatClass.Q) >= HIDING_SHARE:
            return UNCLASSIFIED
        if label is BeatClass.S and self._often_paced:
            return PACED_RHYTHM
        if label is BeatClass.S and self._outside_af < HIDING_SHARE * len(self.rhythm.labels):
            return IN_AF
        return "" if self._analyser_knows(label) else NOT_LOOKED_FOR

    @property
    def s_beats_withheld(self) -> bool:
        """Whether AF or flutter leaves next to no beats among which an S could be counted."""
        return self._outside_af < min(_FEWEST_BEATS, len(self.rhythm.labels))

    @property
    def sinus_is_presumed(self) -> bool:
        """Whether P waves were looked for, and too few were seen to show where the beats start."""
        looked = EpisodeKind.AV_BLOCK_3 in self.state.analysis.looked_for
        return looked and self._few_p_waves(self._outside_af)

    @property
    def _is_holter(self) -> bool:
        return self.state.duration_s > SHORT_S

    @cached_property
    def _outside_af(self) -> int:
        rows = self.rhythm.stretches_with(Trait.NO_S_BEATS)
        return int(np.count_nonzero(~spans.contains(rows, self.rhythm.times_s)))

    @cached_property
    def _often_paced(self) -> bool:
        rhythm, marked = self.rhythm, self.state.marked.get(EpisodeKind.PACED, ())
        paced_s = float(np.sum(rhythm.rr_s, where=rhythm.linked & (rhythm.labels[1:] == PACED)))
        return max(paced_s, spans.total_s(spans.union(marked))) >= HIDING_SHARE * rhythm.readable_s

    def _share(self, label: int) -> float:
        labels = self.rhythm.labels
        return np.count_nonzero(labels == int(label)) / max(len(labels), 1)

    def _few_p_waves(self, beats: int) -> bool:
        return len(self.atria.times_s) < _SEEN * beats

    def _analyser_knows(self, label: BeatClass) -> bool:
        """A clinic's model that was trained without a class never gives it a chance."""
        analysis = self.state.analysis
        if not self._is_holter or self._share(label):
            return True
        chances = analysis.probabilities[analysis.labels != BeatClass.Q.value, label]
        return not len(chances) or bool(chances.any())


def _seldom(measured: NDArray[np.float32]) -> bool:
    return not len(measured) or bool(np.isfinite(measured).mean() < _SEEN)
