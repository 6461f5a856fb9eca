"""All the rules together, with what the analyser found and the clinician marked."""

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg import spans
from sonocor.ecg.episodes import Episodes
from sonocor.ecg.kinds import EpisodeKind, Trait, kinds_with
from sonocor.ecg.result import BeatClass, WaveTrend
from sonocor.ecg.rhythm import BeatSeries
from sonocor.ecg.rules import conduction, ectopy, pacing, rate, repolarisation
from sonocor.ecg.rules.conduction import Atria
from sonocor.ecg.state import EcgState

_MOSTLY = 0.8
_NARROW_MS, _RESTING_RR_S, _FEWEST_AT_REST = 120, 0.6, 30


def find_episodes(state: EcgState, atria: Atria) -> dict[EpisodeKind, Episodes]:
    """The episodes of every kind, gravest first."""
    rhythm, criteria = atria.rhythm, state.criteria
    derived = (
        conduction.with_standstill(rate.pauses(rhythm.timing, criteria), atria),
        rate.unreadable(rhythm, state),
        *rate.rate_episodes(rhythm.timing, criteria),
        *ectopy.ectopy(rhythm, criteria),
        *conduction.conduction(atria),
        pacing.paced_rhythm(rhythm),
        pacing.lost_capture(rhythm, state.analysis.spikes / state.fs_hz),
    )
    found = {kind: Episodes.over(kind, np.empty((0, 2))) for kind in EpisodeKind}
    found |= {episodes.kind: episodes for episodes in derived}
    found = {kind: _with_stretches(episodes, state, rhythm) for kind, episodes in found.items()}
    if trend := reviewed_trend(state, rhythm, found):
        for episodes in repolarisation.from_trend(trend, rhythm, criteria):
            found[episodes.kind] = _with_stretches(episodes, state, rhythm)
    found[EpisodeKind.WIDE_TACHYCARDIA] = _wide_tachycardias(found, state, rhythm)
    return found


def reviewed_trend(
    state: EcgState, rhythm: BeatSeries, found: dict[EpisodeKind, Episodes]
) -> WaveTrend | None:
    if state.analysis.wave_trend is None:
        return None
    not_sinus = spans.merged(*(found[kind].rows for kind in kinds_with(Trait.NO_HRV)))
    return repolarisation.as_reviewed(state.analysis.wave_trend, rhythm, not_sinus)


def _wide_tachycardias(
    found: dict[EpisodeKind, Episodes], state: EcgState, rhythm: BeatSeries
) -> Episodes:
    """One whose beats are labelled V is told once, as VT."""
    wide, runs = found[EpisodeKind.WIDE_TACHYCARDIA], found[EpisodeKind.V_RUN]
    marked = spans.overlap_s(wide.rows, spans.union(state.marked.get(wide.kind, ()))) > 0
    as_vt_s = spans.overlap_s(wide.rows, runs.where(runs.urgent).rows)
    unexplained = (as_vt_s < _MOSTLY * wide.duration_s) & ~_of_usual_beats(wide, state, rhythm)
    return wide.where(marked | unexplained)


def _of_usual_beats(wide: Episodes, state: EcgState, rhythm: BeatSeries) -> NDArray[np.bool_]:
    """Which are made of the narrow beat that the patient has at rest. Flutter waves, or a P wave
    at the end of the QRS, make that measure wide."""
    trend = state.analysis.wave_trend
    if not len(wide) or trend is None or not _is_narrow(trend.qrs_ms):
        return np.zeros(len(wide), bool)
    template = state.beats.template[rhythm.index]
    resting = (rhythm.labels[1:] == BeatClass.N.value) & (rhythm.rr_s >= _RESTING_RR_S)
    shapes, counts = np.unique(template[1:][resting], return_counts=True)
    usual = np.isin(template, shapes[counts > max(counts.sum() / 2, _FEWEST_AT_REST)])
    first, stop = np.searchsorted(rhythm.times_s, wide.rows.T)
    so_far = np.r_[0, np.cumsum(usual)]
    return so_far[stop] - so_far[first] > _MOSTLY * (stop - first)


def _is_narrow(qrs_ms: NDArray[np.float32]) -> bool:
    return bool(np.sum(qrs_ms < _NARROW_MS) > np.sum(qrs_ms >= _NARROW_MS))


def _with_stretches(derived: Episodes, state: EcgState, rhythm: BeatSeries) -> Episodes:
    """Less what the clinician cleared. A stretch that holds derived episodes takes their place."""
    kind = derived.kind
    if Trait.MARKABLE not in kind.traits or kind is EpisodeKind.UNREADABLE:
        return derived
    if not len(derived) and not len(rhythm.stretches[kind]):
        return derived
    timed_by = None if Trait.HIDES_BEATS in kind.traits else rhythm
    stretches = rhythm.stretches[kind]
    removed = spans.merged(spans.union(state.cleared.get(kind, ())), stretches)
    given = Episodes.over(kind, stretches, timed_by)
    for subtype in kind.subtypes:
        typed = spans.intersect(stretches, spans.union(state.subtypes.get(subtype, ())))
        given = given.without(typed, timed_by) + Episodes.over(kind, typed, timed_by).called(
            subtype
        )
    return derived.without(removed, timed_by) + given
