"""A recording's findings as the patient's record keeps them: for trends, lists and signing."""

from collections.abc import Iterator

from sonocor.core.finding import CLINICIAN, Finding, Place
from sonocor.ecg.episodes import Episode
from sonocor.ecg.findings import EcgFindings, as_seen, findings, intervals_ms
from sonocor.ecg.kinds import EpisodeKind, Trait, kinds_with
from sonocor.ecg.result import BeatClass
from sonocor.ecg.state import PACED, SHORT_S, EcgState

_Row = tuple[str, str, float | None, str]


def as_findings(state: EcgState) -> list[Finding]:
    """The numbers that are known, every urgent episode, and the worst of each other grave kind."""
    found = findings(state)
    rows = [*_of_any_recording(found)]
    rows += [(f"{name.lower()}_ms", name, ms, "ms") for name, ms in intervals_ms(state).items()]
    if found.rhythm.readable_s > SHORT_S:
        rows += _of_a_holter(found)
    measured = [
        Finding(code, name, float(value), unit)
        for code, name, value, unit in rows
        if value is not None
    ]
    groups = (found.episodes[kind] for kind in kinds_with(Trait.ONE_BY_ONE))
    worst = [group.longest() for group in groups if len(group) and not group.urgent.any()]
    seen = set(state.seen)
    return measured + [
        _event(found, episode, as_seen(episode) in seen) for episode in (*found.urgent, *worst)
    ]


def _event(found: EcgFindings, episode: Episode, seen: bool) -> Finding:
    return Finding(
        episode.kind.value,
        episode.name,
        episode.duration_s,
        "s",
        Place(episode.start_s, episode.end_s),
        CLINICIAN if found.is_marked(episode) else found.state.analysis.model,
        episode.urgent,
        seen,
    )


def _of_any_recording(found: EcgFindings) -> Iterator[_Row]:
    rhythm, counts, pauses = found.rhythm, found.counts, found.episodes[EpisodeKind.PAUSE]
    slowest, fastest = rhythm.slowest, rhythm.fastest
    yield "duration_s", "Duration", rhythm.duration_s, "s"
    yield "readable_pct", "Readable", found.readable_pct, "%"
    yield "beats", "Beats", found.total_beats, ""
    yield "heart_rate_min_bpm", "Minimum heart rate", slowest.bpm if slowest else None, "/min"
    yield "heart_rate_mean_bpm", "Mean heart rate", rhythm.mean_bpm, "/min"
    yield "heart_rate_max_bpm", "Maximum heart rate", fastest.bpm if fastest else None, "/min"
    for label in BeatClass.V, BeatClass.S:
        if found.burden_pct(label) is not None:
            yield f"{label.name.lower()}_beats", f"{label.name} beats", counts[label], ""
    yield "v_runs", "V runs", found.number_of(EpisodeKind.V_RUN), ""
    yield "pauses", "Pauses", found.number_of(EpisodeKind.PAUSE), ""
    if len(pauses):
        yield "longest_pause_s", "Longest pause", pauses.longest().duration_s, "s"


def _of_a_holter(found: EcgFindings) -> Iterator[_Row]:
    """From a short ECG, these would mislead beside a Holter's in the patient's history."""
    yield "v_burden_pct", "V burden", found.burden_pct(BeatClass.V), "%"
    yield "s_burden_pct", "S burden", found.burden_pct(BeatClass.S), "%"
    yield "af_burden_pct", "AF burden", found.af_burden_pct, "%"
    for kind in kinds_with(Trait.BURDEN):
        if kind is not EpisodeKind.AF and len(found.episodes[kind]):
            yield f"{kind.value}_burden_pct", f"Time in {kind.noun}", found.time_pct(kind), "%"
    if found.counts[PACED]:
        yield "paced_pct", "Paced beats", found.burden_pct(PACED), "%"
    if hrv := found.variability:
        yield "sdnn_ms", "SDNN", hrv.sdnn_ms, "ms"
        yield "rmssd_ms", "RMSSD", hrv.rmssd_ms, "ms"
