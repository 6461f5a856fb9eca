"""Everything that follows from a study's beats and stretches. Screen, PDF and JSON format this."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg import hrv, spans
from sonocor.ecg.episodes import Episode, Episodes
from sonocor.ecg.kinds import EpisodeKind, Trait, kinds_with
from sonocor.ecg.result import BeatClass, WaveTrend
from sonocor.ecg.rhythm import BeatSeries
from sonocor.ecg.rules.conduction import Atria
from sonocor.ecg.rules.every_kind import find_episodes, reviewed_trend
from sonocor.ecg.state import COUNTED, EcgState, Seen
from sonocor.ecg.trend import Trend, round_step_s, trend
from sonocor.ecg.visibility import TOO_FEW_BEATS, Visibility

FREQUENT_PCT = 1.0
"""From this burden, ectopy is frequent."""

REMEMBERED = 3
"""How many states' findings are kept: that on screen, and those of two answers about it."""

_TREND_BINS = 720


@dataclass(frozen=True)
class EcgFindings:
    """Each part is worked out on first use. Equal when the findings must be the same.

    After an edit, the window and the save want the same parts at once. `cached_property` has one
    of them wait for the other's result, where `core.once` would have both work it out.
    """

    depends_on: tuple[object, ...]
    state: EcgState = field(compare=False)

    @cached_property
    def rhythm(self) -> BeatSeries:
        return BeatSeries.of(self.state)

    @cached_property
    def p_waves(self) -> Atria:
        return Atria.of(self.rhythm)

    @cached_property
    def episodes(self) -> dict[EpisodeKind, Episodes]:
        return find_episodes(self.state, self.p_waves)

    @cached_property
    def counts(self) -> dict[int, int]:
        """By each label in `COUNTED`: here Q is unclassified, and `PACED` is apart."""
        return {label: int(np.count_nonzero(self.rhythm.labels == int(label))) for label in COUNTED}

    @property
    def total_beats(self) -> int:
        return len(self.rhythm.labels)

    @property
    def readable_pct(self) -> float:
        return 100 * self.rhythm.readable_s / (self.state.duration_s or 1)

    @cached_property
    def visibility(self) -> Visibility:
        return Visibility(self.state, self.rhythm, self.p_waves, self.wave_trend)

    @property
    def too_few_beats(self) -> bool:
        """To judge the rhythm by."""
        return self.visibility.hides_everything == TOO_FEW_BEATS

    @cached_property
    def unassessed(self) -> dict[EpisodeKind, str]:
        """Why each of these kinds, of which there is no episode, must not be denied."""
        absent = (kind for kind in EpisodeKind if kind.is_detected and not len(self.episodes[kind]))
        return {kind: reason for kind in absent if (reason := self._why_not_denied(kind))}

    def _why_not_denied(self, kind: EpisodeKind) -> str:
        if hidden := self.visibility.hides(kind):
            return hidden
        maybe_asystole = self.episodes[EpisodeKind.UNREADABLE].urgent.any()
        return "unreadable signal has no QRS" * bool(kind is EpisodeKind.PAUSE and maybe_asystole)

    def number_of(self, kind: EpisodeKind) -> int | None:
        """How many episodes there are. None if the kind cannot be assessed."""
        return None if kind in self.unassessed else len(self.episodes[kind])

    def time_pct(self, kind: EpisodeKind) -> float | None:
        """The share of readable time. None if the kind cannot be assessed."""
        if kind in self.unassessed or not (kind.is_detected or len(self.episodes[kind])):
            return None
        return min(100 * self.episodes[kind].total_s / (self.rhythm.readable_s or 1), 100.0)

    @property
    def af_burden_pct(self) -> float | None:
        return self.time_pct(EpisodeKind.AF)

    def burden_pct(self, label: int) -> float | None:
        """The share of all counted beats.

        Where ectopy could be hidden, only frequent ectopy has a burden: a low one would reassure.
        """
        if not self.total_beats:
            return None
        share_pct = 100 * self.counts[label] / self.total_beats
        ectopic = label in (BeatClass.V, BeatClass.S)
        if ectopic and share_pct < FREQUENT_PCT and self.visibility.hides_ectopy(BeatClass(label)):
            return None
        return share_pct

    def tachycardias(self, kind: EpisodeKind) -> Episodes:
        """The V runs that are VT, or the S runs that are SVT."""
        runs = self.episodes[kind]
        return runs.where(~runs.are(None))

    @cached_property
    def not_sinus(self) -> spans.Rows:
        return spans.merged(*(self.episodes[kind].rows for kind in kinds_with(Trait.NO_HRV)))

    @cached_property
    def hrv_withheld(self) -> EpisodeKind | None:
        """The chief of the rhythms that take half the time, or leave under five minutes."""
        lost_s = spans.total_s(self.not_sinus)
        if not lost_s or self.rhythm.readable_s - lost_s >= max(lost_s, hrv.SEGMENT_S):
            return None
        return max(kinds_with(Trait.NO_HRV), key=lambda kind: self.episodes[kind].total_s)

    @cached_property
    def nn(self) -> NDArray[np.bool_]:
        blocked = self.episodes[EpisodeKind.BLOCKED_EARLY_P].rows
        left_out = spans.merged(self.not_sinus, blocked)
        return hrv.nn_intervals(self.rhythm, left_out, self.state.criteria.pause_s)

    @cached_property
    def variability(self) -> hrv.Hrv | None:
        return None if self._no_hrv else hrv.time_domain(self.rhythm, self.nn)

    @cached_property
    def spectrum(self) -> hrv.HrvSpectrum | None:
        return None if self._no_hrv else hrv.spectrum(self.rhythm, self.nn)

    @property
    def _no_hrv(self) -> bool:
        return bool(self.hrv_withheld) or self.rhythm.too_poor_to_summarise

    @cached_property
    def spikes_s(self) -> NDArray[np.float64]:
        """The times of the pacing spikes."""
        return self.state.analysis.spikes / self.state.fs_hz

    @cached_property
    def wave_trend(self) -> WaveTrend | None:
        return reviewed_trend(self.state, self.rhythm, self.episodes)

    @cached_property
    def trend(self) -> Trend:
        step_s = round_step_s(max(self.state.duration_s / _TREND_BINS, 2))
        return trend(self.rhythm, step_s, self.state.clock.offset_s)

    @cached_property
    def hourly(self) -> Trend:
        return trend(self.rhythm, 3600, self.state.clock.offset_s)

    @cached_property
    def urgent(self) -> tuple[Episode, ...]:
        """Gravest kind first, and worst first in each."""
        groups = (episodes.where(episodes.urgent) for episodes in self.episodes.values())
        return tuple(episode for group in groups for episode in group.where(group.longest_first()))

    def is_marked(self, episode: Episode) -> bool:
        """Whether the clinician marked any of it."""
        marked = self.state.marked.get(episode.kind, ())
        return any(span.start_s < episode.end_s and span.end_s > episode.start_s for span in marked)


def findings(state: EcgState) -> EcgFindings:
    """Shared between states that differ only in diary, strips, intervals or what was seen."""
    marks = tuple(tuple(own.items()) for own in (state.marked, state.cleared, state.subtypes))
    key = id(state.analysis), state.beats, marks, state.criteria, state.started_at
    return _remembered(EcgFindings(key, state))


@lru_cache(REMEMBERED)
def _remembered(first_of_its_kind: EcgFindings) -> EcgFindings:
    return first_of_its_kind


def as_seen(episode: Episode) -> Seen:
    """An episode that an edit lengthens or shortens is a new one, and must be seen again."""
    return Seen(episode.kind.value, episode.start_s, episode.end_s)


def intervals_ms(state: EcgState) -> dict[str, float]:
    """The calliper measurements, with QTc from the RR interval before the measured beat."""
    measured: dict[str, float] = {
        name: 1000 * (state.intervals[name].end_s - state.intervals[name].start_s)
        for name in ("PR", "QRS", "QT")
        if name in state.intervals
    }
    if "QT" in measured:
        rhythm, qt = findings(state).rhythm, state.intervals["QT"]
        beat = int(np.searchsorted(rhythm.times_s, qt.start_s - 0.05))
        if 0 < beat < len(rhythm.times_s) and rhythm.linked[beat - 1]:
            rr_s = float(rhythm.rr_s[beat - 1])
            if rhythm.times_s[beat] < qt.end_s:
                measured["QTcF"] = measured["QT"] / rr_s ** (1 / 3)
                measured["QTcB"] = measured["QT"] / rr_s ** (1 / 2)
    return measured
