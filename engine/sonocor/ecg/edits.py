"""The clinician's changes to beats and templates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sonocor.core.edit import Edit
from sonocor.core.errors import SonocorError
from sonocor.ecg import review
from sonocor.ecg.result import BeatAnalysis
from sonocor.ecg.state import ARTEFACT, LETTERS, Beats, EcgState, SetBy
from sonocor.ecg.templates import Template, minority, typical
from sonocor.ecg.wording import count
from sonocor.formats.recording import Recording

PICKED_REACH = 0.05
"""A beat that the clinician picks out is often an exception, or a slip, so it must not overturn
the prevailing rhythm. One from the review queue stands for its kind, and has a reach of 1."""
SAME_BEAT_S = 0.15
"""Two marks this close together are one beat."""


def relabel(
    state: EcgState, indices: NDArray[np.intp], label: int, reach: float = PICKED_REACH
) -> Edit[EcgState]:
    """Set the label of some beats, and let similar beats follow.

    None follow if more than the share `reach` of all beats would leave the analyser's label.
    The label `ARTEFACT` deletes a beat, and any other label brings it back.
    """
    beats = _labelled(state.beats, indices, label)
    which = count(len(indices), "beat")
    if len(indices) == 1:
        which = f"the beat at {state.clock.time(state.time_s(indices[0]))}"
    description = f"Label {which} as {'artefact' if label == ARTEFACT else LETTERS[label]}"
    if reach and len(indices):
        spread = review.spread(replace(state, beats=beats), typical(state, indices))
        changed = spread.labels != beats.labels
        if np.count_nonzero(spread.set_by[changed]) <= reach * len(beats):
            beats, followed = spread, int(np.count_nonzero(changed))
            description += f" ({count(followed, 'similar beat')} followed)" if followed else ""
    return _new_beats(description, beats)


def insert(state: EcgState, time_s: float, label: int) -> Edit[EcgState]:
    """Add a beat that the analyser missed, or bring back one that was deleted there."""
    if not 0 <= time_s < state.duration_s:
        raise SonocorError("That place is outside the recording.")
    near = state.between(time_s - SAME_BEAT_S, time_s + SAME_BEAT_S)
    if np.any(state.beats.labels[near] != ARTEFACT):
        raise SonocorError("There is already a beat there. Select it to change its label.")
    if len(near):
        beats = _labelled(state.beats, near[:1], label)
    else:
        beats = _inserted(state, np.array([round(time_s * state.fs_hz)]), np.array([label]))
    return _new_beats(f"Insert a beat at {state.clock.time(time_s)} as {LETTERS[label]}", beats)


def merge(state: EcgState, chosen: Sequence[Template]) -> Edit[EcgState]:
    """Join templates into the largest of them, whose label they take."""
    if len(chosen) < 2:
        raise SonocorError("Select two or more templates to merge.")
    largest = max(chosen, key=len)
    beats = _moved(state.beats, np.concatenate([template.members for template in chosen]))
    for template in chosen:
        if template.label != largest.label:
            beats = _labelled(beats, template.members, largest.label)
    return _new_beats(f"Merge {len(chosen)} templates as {LETTERS[largest.label]}", beats)


def split(state: EcgState, template: Template) -> Edit[EcgState]:
    """Divide a template into its two most different shapes."""
    leaving = minority(state, template.members)
    if not len(leaving):
        raise SonocorError("This template has only one shape, so it cannot be split.")
    return separate(state, leaving)


def separate(state: EcgState, indices: NDArray[np.intp]) -> Edit[EcgState]:
    """Move beats to a template of their own."""
    description = f"Move {count(len(indices), 'beat')} to a new template"
    return _new_beats(description, _moved(state.beats, indices))


def reanalyse(recording: Recording, analysis: BeatAnalysis) -> Edit[EcgState]:
    """Take another analyser's result, keeping every label and stretch that the clinician set."""

    def apply(old: EcgState) -> EcgState:
        new = EcgState.new(recording, analysis)
        return replace(old, analysis=analysis, beats=_carried_labels(old.beats, new))

    return Edit(f"Analyse again with {analysis.model}", apply)


def _carried_labels(old: Beats, new: EcgState) -> Beats:
    own = old.set_by == SetBy.CLINICIAN
    samples, labels = old.samples[own], old.labels[own]
    found = new.beats.samples
    matched = np.zeros(len(samples), bool)
    if len(found):
        nearest = np.searchsorted((found[:-1] + found[1:]) // 2, samples)
        matched = np.abs(found[nearest] - samples) <= SAME_BEAT_S * new.fs_hz
        new = replace(new, beats=_labelled(new.beats, nearest[matched], labels[matched]))
    missing = ~matched & (labels != ARTEFACT)
    return _inserted(new, samples[missing], labels[missing])


def _new_beats(description: str, beats: Beats) -> Edit[EcgState]:
    return Edit(description, lambda state: replace(state, beats=beats))


def _labelled(beats: Beats, indices: NDArray[np.intp], label: int | NDArray[np.uint8]) -> Beats:
    labels, set_by = beats.labels.copy(), beats.set_by.copy()
    labels[indices], set_by[indices] = label, SetBy.CLINICIAN
    return replace(beats, labels=labels, set_by=set_by)


def _moved(beats: Beats, indices: NDArray[np.intp]) -> Beats:
    template = beats.template.copy()
    template[indices] = template.max() + 1
    return replace(beats, template=template)


def _inserted(state: EcgState, samples: NDArray[np.int64], labels: NDArray[np.uint8]) -> Beats:
    """Inserted beats have no measured shape, and share a template."""
    beats = state.beats
    everyone = np.arange(len(beats))
    earlier = np.setdiff1d(everyone, state.analysed(everyone)[0], assume_unique=True)
    template = beats.template[earlier[0]] if len(earlier) else beats.template.max(initial=-1) + 1
    at = np.searchsorted(beats.samples, samples)
    return replace(
        beats,
        samples=np.insert(beats.samples, at, samples),
        labels=np.insert(beats.labels, at, labels),
        set_by=np.insert(beats.set_by, at, SetBy.CLINICIAN),
        template=np.insert(beats.template, at, template),
    )
