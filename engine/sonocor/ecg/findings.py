"""Everything that follows from a study's beats and stretches. Screen, PDF and JSON format this."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from sonocor.ecg import hrv
from sonocor.ecg.episodes import Episode, Episodes, Kind, find_episodes
from sonocor.ecg.result import BeatClass
from sonocor.ecg.rhythm import Rhythm
from sonocor.ecg.state import ARTEFACT, EcgState, Seen
from sonocor.ecg.trend import Trend, round_step_s, trend

SHORT_S = 300.0
"""A recording up to this long is a short ECG, and a longer one a Holter."""

_TREND_BINS = 720


@dataclass(frozen=True)
class Findings:
    """Each part is worked out on first use. Equal when the findings must be the same."""

    depends_on: tuple[object, ...]
    state: EcgState = field(compare=False)

    @cached_property
    def rhythm(self) -> Rhythm:
        return Rhythm.of(self.state)

    @cached_property
    def episodes(self) -> dict[Kind, Episodes]:
        return find_episodes(self.rhythm, self.state.criteria)

    @cached_property
    def counts(self) -> dict[BeatClass, int]:
        labels = self.rhythm.labels
        return {label: int(np.count_nonzero(labels == label.value)) for label in BeatClass}

    @property
    def total_beats(self) -> int:
        return len(self.rhythm.labels)

    @property
    def readable_pct(self) -> float:
        return 100 * self.rhythm.readable_s / (self.state.duration_s or 1)

    @property
    def af_burden_pct(self) -> float | None:
        """The share of readable time. None if there are too few beats to tell."""
        af_s = self.episodes[Kind.AF].total_s
        if not af_s and np.count_nonzero(self.rhythm.linked) < 3:
            return None
        return min(100 * af_s / self.rhythm.readable_s, 100.0)

    @cached_property
    def all_af(self) -> bool:
        """Whether AF leaves next to no beats among which an S beat could be counted."""
        outside = self.total_beats - np.count_nonzero(self.rhythm.in_af)
        return bool(len(self.rhythm.af) and outside < 5)

    def burden_pct(self, label: BeatClass) -> float | None:
        """The share of all counted beats. None for S when the rhythm is AF throughout."""
        if not self.total_beats or (label is BeatClass.S and self.all_af):
            return None
        return 100 * self.counts[label] / self.total_beats

    def tachycardias(self, kind: Kind) -> Episodes:
        """The V runs that are VT, or the S runs that are SVT."""
        runs = self.episodes[kind]
        return runs.where(runs.rate_bpm > self.state.criteria.run_tachycardia_bpm)

    @cached_property
    def hrv_withheld(self) -> bool:
        """Whether AF takes up half the time, or leaves under five minutes without it."""
        af_s = self.episodes[Kind.AF].total_s
        return af_s > 0 and self.rhythm.readable_s - af_s < max(af_s, hrv.SEGMENT_S)

    @cached_property
    def variability(self) -> hrv.Hrv | None:
        nn = hrv.nn_intervals(self.rhythm, self.state.criteria.pause_s)
        return None if self.hrv_withheld else hrv.time_domain(self.rhythm, nn)

    @cached_property
    def spectrum(self) -> hrv.HrvSpectrum | None:
        nn = hrv.nn_intervals(self.rhythm, self.state.criteria.pause_s)
        return None if self.hrv_withheld else hrv.spectrum(self.rhythm, nn)

    @cached_property
    def trend(self) -> Trend:
        step_s = round_step_s(max(self.state.duration_s / _TREND_BINS, 2))
        return trend(self.rhythm, step_s, self.state.clock.offset_s)

    @cached_property
    def hourly(self) -> Trend:
        return trend(self.rhythm, 3600, self.state.clock.offset_s)

    @cached_property
    def urgent(self) -> tuple[Episode, ...]:
        """Possible VF, VT, long pauses, and unreadable signal with no QRS; worst first in each.

        A flat line is listed because a loose lead and asystole can look the same.
        """
        long_s = self.state.criteria.long_pause_s
        pauses, unreadable = self.episodes[Kind.PAUSE], self.episodes[Kind.UNREADABLE]
        groups = (
            self.episodes[Kind.POSSIBLE_VF],
            self.tachycardias(Kind.V_RUN),
            pauses.where(pauses.duration_s >= long_s),
            unreadable.where(self._longest_without_qrs_s(unreadable) >= long_s),
        )
        return tuple(episode for group in groups for episode in group.where(group.longest_first()))

    def _longest_without_qrs_s(self, stretches: Episodes) -> np.ndarray:
        if not len(stretches):
            return np.empty(0)
        beats = self.state.beats
        times_s = beats.samples[beats.labels != ARTEFACT] / self.state.fs_hz
        cuts = np.searchsorted(times_s, [stretches.start_s, stretches.end_s]).T
        return np.array([
            np.diff(times_s[first:stop], prepend=start_s, append=end_s).max()
            for (first, stop), start_s, end_s in zip(
                cuts, stretches.start_s, stretches.end_s, strict=True
            )
        ])  # fmt: skip


def findings(state: EcgState) -> Findings:
    """Shared between states that differ only in diary, strips, intervals or what was seen."""
    key = state.beats, state.af, state.possible_vf, state.unreadable, state.criteria
    return _remembered(Findings(key, state))


@lru_cache(maxsize=3)
def _remembered(first_of_its_kind: Findings) -> Findings:
    return first_of_its_kind


def as_seen(episode: Episode) -> Seen:
    """An episode that an edit lengthens or shortens is a new one, and must be seen again."""
    return Seen(episode.kind.value, episode.start_s, episode.end_s)


def unseen(state: EcgState) -> list[Episode]:
    """The urgent episodes that the clinician has yet to look at."""
    seen = set(state.seen)
    return [episode for episode in findings(state).urgent if as_seen(episode) not in seen]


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
