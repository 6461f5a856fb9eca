"""The ECG as a kind of study. A short one is also measured and read as a resting ECG."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sonocor.core.errors import InputError
from sonocor.core.finding import Finding
from sonocor.core.modality import History, Modality
from sonocor.core.origin import Origin, ReadOptions
from sonocor.core.progress import Progress, silent
from sonocor.ecg import export, record, summary
from sonocor.ecg.claims import topics
from sonocor.ecg.missing import missing_stretches
from sonocor.ecg.resting import record as resting_record
from sonocor.ecg.resting import wording as resting_wording
from sonocor.ecg.resting.analysis import measured
from sonocor.ecg.resting.comparison import with_previous
from sonocor.ecg.resting.reading import read
from sonocor.ecg.result import Analyser, BeatAnalysis
from sonocor.ecg.state import SHORT_S, EcgState
from sonocor.ecg.wording import count
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import Recording

NO_TRACE = "No trace"
"""The format of what `without_trace` gives."""

_COUNTS = ("duration_s", "readable_pct", "beats", "v_beats", "s_beats")
"""What a resting ECG's findings take from those of its beats."""


def find_beats(recording: Recording, progress: Progress, model: str | None = None) -> BeatAnalysis:
    """Run an analyser. It is imported only now, so that the trace can be drawn without it."""
    from sonocor.ecg.analysers import get_analyser

    return get_analyser(model).analyse(recording, progress)


def is_short(recording: Recording) -> bool:
    return recording.duration_s <= SHORT_S


def analyse(
    recording: Recording, progress: Progress = silent, analyser: Analyser | None = None
) -> EcgState:
    """The state of a new ECG. `analyser` finds its beats in place of the default one."""
    beats = analyser.analyse(recording, progress) if analyser else find_beats(recording, progress)
    state = replace(EcgState.new(recording, beats), missing=missing_stretches(recording, beats))
    return measured(recording, state) if is_short(recording) else state


class EcgModality(Modality[Recording, EcgState]):
    state_type = EcgState

    def read(self, path: Path, options: ReadOptions) -> Recording:
        return read_ecg(path, options)

    def analyse(self, source: Recording, progress: Progress) -> EcgState:
        return analyse(source, progress)

    def summary(self, source: Recording, state: EcgState) -> dict[str, Any]:
        read_out = resting_record.UNREAD
        if state.resting:
            read_out = resting_record.as_json(read(state, as_filed(source)))
        cart = {"recorder": resting_record.recorder_json(source.recorder)}
        return export.as_json(source, state) | read_out | cart

    def findings(self, state: EcgState, history: History) -> Sequence[Finding]:
        if not state.resting:
            return record.as_findings(state)
        own = resting_record.as_findings(read(state, history), state.resting)
        counts = (each for each in record.as_findings(state) if each.code in _COUNTS)
        return [*own, *counts]

    def title(self, source: Recording, state: EcgState) -> str:
        if is_short(source):
            return f"Resting ECG, {count(len((state.resting or source).leads), 'lead')}"
        hours = state.duration_s / 3600
        if hours < 1.95:
            return f"Holter, {hours * 60:.0f} min"
        return f"Holter, {hours:.0f} h" if hours < 73 else f"Holter, {hours / 24:.0f} days"

    def models(self, state: EcgState) -> Sequence[str]:
        return [part.model for part in (state.analysis, state.resting) if part]

    def draft_conclusion(self, state: EcgState, history: History) -> str:
        if not state.resting:
            return summary.draft(state)
        reading = read(state, history)
        return resting_wording.draft(reading, with_previous(reading, history))

    def unfinished(self, state: EcgState, history: History) -> Sequence[str]:
        if state.resting:
            return [
                f"Accept or remove the urgent statement: {each.text}."
                for each in read(state, history).waiting
            ]
        return topics.unfinished(state)


def without_trace(state: EcgState, refusal: InputError) -> Recording:
    """A blank in place of a stored study's original that an earlier Sonocor read and this one
    refuses, so that its beats, edits and report still open."""
    trend = state.analysis.wave_trend
    numbered = [f"ECG {n + 1}" for n in range(max(trend.leads, default=0) + 1 if trend else 1)]
    leads = state.resting.leads if state.resting else tuple(numbered)
    note = f"The trace cannot be shown, as its file can no longer be read: {refusal.cause}."
    return Recording(
        Origin(refusal.path, NO_TRACE, acquired_at=state.started_at, notes=(note,)),
        state.fs_hz,
        leads,
        round(state.duration_s * state.fs_hz),
        lambda start, stop: np.full((len(leads), stop - start), np.nan, np.float32),
    )


def as_filed(source: Recording) -> History:
    """The patient and day as the file gives them."""
    origin = source.origin
    day = origin.acquired_at.date() if origin.acquired_at else None
    return History().about(origin.identity, day, origin.exam)


MODALITY = EcgModality()
