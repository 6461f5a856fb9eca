"""A study for other programs: its findings as JSON, and its beats as CSV or WFDB annotations."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonocor.core.outputs import check_chosen
from sonocor.ecg import spans
from sonocor.ecg.claims.diary import rhythm_at
from sonocor.ecg.episodes import Episodes
from sonocor.ecg.findings import EcgFindings, findings, intervals_ms
from sonocor.ecg.kinds import EpisodeKind, Trait, kinds_with
from sonocor.ecg.result import BeatClass
from sonocor.ecg.small_print import not_assessed
from sonocor.ecg.state import ARTEFACT, LETTERS, PACED, EcgState, SetBy
from sonocor.formats.ecg import write_annotations
from sonocor.formats.recording import Recording
from sonocor.formats.table import write_table

_DECIMALS = 4
_AAMI_LETTERS = np.array(list(LETTERS.replace(LETTERS[PACED], BeatClass.Q.name)))


def as_json(recording: Recording, state: EcgState) -> dict[str, Any]:
    found = findings(state)
    rhythm, pauses = found.rhythm, found.episodes[EpisodeKind.PAUSE]
    slowest, fastest = rhythm.slowest, rhythm.fastest
    episodes = (each for own in found.episodes.values() for each in _episodes(own))
    beats = {label.name: found.counts[label] for label in BeatClass}
    values = {
        "file": str(recording.origin.path),
        "model": state.analysis.model,
        "started_at": state.started_at and state.started_at.isoformat(),
        "duration_s": state.duration_s,
        "fs_hz": state.fs_hz,
        "leads": recording.leads,
        "readable_pct": found.readable_pct,
        "beats": beats | {"Q": beats["Q"] + found.counts[PACED]},
        "paced_beats": found.counts[PACED],
        "paced_pct": found.burden_pct(PACED),
        "heart_rate_bpm": {
            "min": slowest and slowest.bpm,
            "mean": rhythm.mean_bpm,
            "max": fastest and fastest.bpm,
            "min_at_s": slowest and slowest.time_s,
            "max_at_s": fastest and fastest.time_s,
        },
        "v_burden_pct": found.burden_pct(BeatClass.V),
        "s_burden_pct": found.burden_pct(BeatClass.S),
        "af_burden_pct": found.af_burden_pct,
        "burdens_pct": {kind.value: found.time_pct(kind) for kind in kinds_with(Trait.BURDEN)},
        "longest_pause_s": pauses.longest().duration_s if len(pauses) else None,
        "hrv": _hrv(found),
        "intervals_ms": intervals_ms(state),
        "wave_trend": _wave_trend(found, recording.leads),
        "cannot_be_assessed": {kind.value: reason for kind, reason in found.unassessed.items()},
        "diary": [
            {"time_s": entry.time_s, "text": entry.text, "rhythm": rhythm_at(state, entry.time_s)}
            for entry in state.diary
        ],
        "not_assessed": not_assessed(state),
        "notes": recording.origin.notes,
    }
    return _rounded(values) | {"episodes": sorted(episodes, key=itemgetter("start_s"))}


def write_wfdb(folder: Path, recording: Recording, state: EcgState) -> Path:
    """Write `<record>.sono`. Beats in unreadable signal are kept, between noise marks."""
    kept, labels = counted_labels(state)
    symbols = _AAMI_LETTERS[labels].tolist()
    rows = findings(state).rhythm.stretches[EpisodeKind.UNREADABLE]
    unreadable = [(start, end) for start, end in rows.tolist()]
    return write_annotations(folder, recording, state.beats.samples[kept], symbols, unreadable)


def write_csv(path: Path, recording: Recording, state: EcgState) -> None:
    """A row a beat. What is unknown is left empty."""
    check_chosen(path, (recording.origin.path, *recording.origin.companions))
    columns = beat_columns(state)
    cells = (column.tolist() for column in columns.values())
    write_table(path, list(columns), zip(*cells, strict=True))


def beat_columns(state: EcgState) -> dict[str, NDArray[Any]]:
    """The table of beats, by column."""
    beats, rhythm = state.beats, findings(state).rhythm
    kept, labels = counted_labels(state)
    times_s = beats.samples[kept] / state.fs_hz
    rr_ms, confidence = np.full((2, len(beats)), np.nan)
    rr_ms[rhythm.index[1:][rhythm.linked]] = 1000 * rhythm.rr_s[rhythm.linked]
    automatic, rows = state.analysed(np.flatnonzero(beats.set_by == SetBy.ANALYSER))
    confidence[automatic] = state.analysis.confidence[rows]
    clock_times = np.full(len(kept), "")
    if state.started_at:
        elapsed = np.round(1000 * times_s).astype("timedelta64[ms]")
        clock_times = np.datetime_as_string(np.datetime64(state.started_at, "ms") + elapsed)
    return {
        "sample": beats.samples[kept],
        "time_s": times_s.round(3),
        "clock_time": clock_times,
        "label": _AAMI_LETTERS[labels],
        "rr_ms": rr_ms[kept].round(1),
        "confidence": confidence[kept].round(2),
        "set_by": np.array([who.name.lower() for who in SetBy])[beats.set_by[kept]],
        "in_af": spans.contains(rhythm.stretches[EpisodeKind.AF], times_s).astype(int),
        "counted": (~spans.contains(rhythm.excluded, times_s)).astype(int),
        "paced": (labels == PACED).astype(int),
    }


def counted_labels(state: EcgState) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
    """All beats but artefact, with the labels under which the findings count them."""
    rhythm, labels = findings(state).rhythm, state.beats.labels.copy()
    labels[rhythm.index] = rhythm.labels
    kept = np.flatnonzero(labels != ARTEFACT)
    return kept, labels[kept]


def _episodes(episodes: Episodes) -> Iterator[dict[str, Any]]:
    """Written from the columns, as a day can hold thousands."""
    for alike in episodes.by_subtype():
        first = alike[0]
        kind, subtype = first.kind.value, first.subtype and first.subtype.value
        name, urgent = first.name, first.urgent
        numbers = np.round([alike.start_s, alike.end_s, alike.rate_bpm], _DECIMALS).tolist()
        for start_s, end_s, rate_bpm, beats in zip(*numbers, alike.beats.tolist(), strict=True):
            yield {
                "kind": kind,
                "start_s": start_s,
                "end_s": end_s,
                "subtype": subtype,
                "name": name,
                "beats": beats or None,
                "rate_bpm": None if math.isnan(rate_bpm) else rate_bpm,
                "urgent": urgent,
            }


def _wave_trend(found: EcgFindings, leads: Sequence[str]) -> dict[str, Any] | None:
    """Each measure's least, median and greatest value over the recording."""
    if (trend := found.wave_trend) is None:
        return None

    def spread(values: NDArray[np.float32]) -> dict[str, float] | None:
        known = values[np.isfinite(values)].astype(float)
        if not len(known):
            return None
        return dict(zip(("min", "median", "max"), np.quantile(known, [0, 0.5, 1]), strict=True))

    return {
        "PR_ms": spread(trend.pr_ms),
        "QRS_ms": spread(trend.qrs_ms),
        "QT_ms": spread(trend.qt_ms),
        "QTcF_ms": spread(trend.qtcf_ms),
        "st_mv": {
            leads[lead]: spread(own) for lead, own in zip(trend.leads, trend.st_mv.T, strict=True)
        },
    }


def _hrv(found: EcgFindings) -> dict[str, Any] | None:
    if found.variability is None:
        return None
    bands = {name: getattr(found.spectrum, name, None) for name in ("lf_ms2", "hf_ms2", "lf_hf")}
    return asdict(found.variability) | bands


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return round(float(value), _DECIMALS) if isinstance(value, float) else value
