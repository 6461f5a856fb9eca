"""From listed files, or labelled studies, to the examples that a method learns from."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sonocor.classifiers.examples import Example
from sonocor.classifiers.method import Unsuitable
from sonocor.clinic.cases import Details, Found
from sonocor.clinic.labels import Listed, one_spelling
from sonocor.clinic.reference_beats import reference_beats
from sonocor.core.errors import InputError, SonocorError
from sonocor.core.progress import Progress, part, silent
from sonocor.ecg.result import BeatClass
from sonocor.formats.ecg import read_ecg
from sonocor.study.store import Store
from sonocor.study.worklist import Entry

MAX_BEATS = 150_000
"""The PNN keeps every training beat. Beyond its share of these, a record is sampled at random."""

Examples = list[Example[Any]]


class _Owners:
    """Refuses an image or recording that belongs to two patients."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[str, str]] = {}

    def add(self, content: str, name: str, patient: str) -> None:
        first, owner = self._first.setdefault(content, (name, patient))
        if owner != patient:
            what = f"{name} is" if first == name else f"{first} and {name} are identical, but"
            raise SonocorError(
                f"{what} listed under two patients, {owner!r} and {patient!r}. "
                "The same case would be both trained and tested on: give it one patient."
            )


def file_examples(
    read: Callable[[Path, Details], Found], listed: Sequence[Listed], progress: Progress = silent
) -> Examples:
    """An example for each listed file."""
    owners, examples = _Owners(), []
    listed = _once_each(listed)
    for done, item in enumerate(listed):
        progress(done / len(listed), "Reading the cases")
        try:
            found = read(item.path, item.details)
        except InputError:
            raise
        except SonocorError as error:
            raise InputError(item.path, str(error)) from error
        owners.add(found.content, item.name, item.patient)
        examples.append(
            Example(item.name, found.case, item.label, item.patient, item.fold, found.synthetic)
        )
    return examples


def beat_examples(listed: Sequence[Listed], progress: Progress = silent) -> Examples:
    """An example for each class of beat in each few minutes of each listed recording."""
    from sonocor.ecg.published.beats import cut_beats

    owners, examples, random = _Owners(), [], np.random.default_rng(0)
    listed = _once_each([replace(item, label="") for item in listed])
    recordings = [read_ecg(item.path) for item in listed]
    references = [reference_beats(recording) for recording in recordings]
    for done, (item, recording) in enumerate(zip(listed, recordings, strict=True)):
        marks, classes = references[done]
        step = part(progress, done / len(listed), (done + 1) / len(listed))
        whose = (item.patient, item.fold, recording.origin.identity.synthetic)
        digest = hashlib.sha256()
        for beats in cut_beats(recording, marks, step):
            digest.update(beats.windows.tobytes())
            kept = random.random(len(beats.samples)) < MAX_BEATS / len(listed) / len(marks)
            labels, relative = classes[np.searchsorted(marks, beats.samples)], beats.relative()
            for label in np.unique(labels[kept]):
                alike = relative.only(kept & (labels == label))
                examples.append(Example(item.name, alike, BeatClass(label).name, *whose))
        owners.add(digest.hexdigest(), item.name, item.patient)
    return examples


def labelled_studies(store: Store, kind: str, identified: bool = True) -> list[Entry]:
    """Those of real patients, with each label in one spelling.

    Two unidentified studies may be one person's, so only identified ones can be validated on.
    """
    entries = [
        e
        for e in store.worklist.labelled(kind)
        if not e.patient.identity.synthetic and e.patient.identity.known == identified
    ]
    labels = one_spelling(entry.label for entry in entries)
    return [replace(entry, label=labels[entry.label]) for entry in entries]


def study_examples(
    case_of: Callable[[Any, Any], Found], store: Store, kind: str, progress: Progress = silent
) -> tuple[Examples, list[tuple[str, str]]]:
    """The labelled studies of patients, and the title of each with nothing to classify, and why."""
    entries = labelled_studies(store, kind)
    owners, examples, left_out = _Owners(), [], []
    for done, entry in enumerate(entries):
        progress(done / len(entries), "Reading the studies")
        patient = f"{entry.patient.identity.display_name} (no. {entry.patient.key})"
        try:
            found = case_of(store.source(entry), store.state(entry))
        except Unsuitable as reason:
            left_out.append((entry.title, str(reason)))
            continue
        owners.add(found.content, entry.title, patient)
        examples.append(Example(entry.title, found.case, entry.label, patient, "", found.synthetic))
    return examples, left_out


def _once_each(listed: Sequence[Listed]) -> list[Listed]:
    """A row that repeats another counts once."""
    distinct: dict[object, Listed] = {}
    for item in listed:
        first = distinct.setdefault((item.path, item.patient, item.details), item)
        if first.label != item.label:
            raise SonocorError(f"{item.name} is labelled both {first.label!r} and {item.label!r}.")
    return list(distinct.values())
