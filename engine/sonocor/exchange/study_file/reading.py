"""From a study file to the store. All of it is checked before any of it is filed."""

import functools
import re
import uuid
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import SEXES, ExamDetails, Identity
from sonocor.core.progress import Progress, part, silent
from sonocor.core.text import portable_name
from sonocor.exchange.study_file import archive
from sonocor.exchange.study_file.archive import Packed, read_part
from sonocor.exchange.study_file.states import relinked
from sonocor.formats.recording import Recording
from sonocor.study import codec
from sonocor.study.kinds import KINDS, WORKSHEET, modality, read_again
from sonocor.study.originals import Copy
from sonocor.study.patients import Patient
from sonocor.study.signing import Past
from sonocor.study.store import Store
from sonocor.study.store.transfer import Arrival, receive
from sonocor.study.study import Study
from sonocor.study.worklist import WAITING, Entry


@dataclass(frozen=True)
class Imported:
    """The study's id in the store, and whether the store held it, just so, already."""

    id: str
    already_here: bool


def patient_in(path: Path) -> Identity:
    """Whose study the file holds."""
    with archive.opened(path) as (_, manifest):
        return manifest.patient


def import_study(
    store: Store,
    path: Path,
    patient: Patient | None = None,
    progress: Progress = silent,
    new_patient: bool = False,
) -> Imported:
    """File it as an exam of `patient`, of a `new_patient`, or else of the one that it names.

    Nothing that is stored is replaced: an exam that has changed elsewhere is filed beside it.
    """
    with ExitStack() as stack:
        file, manifest = stack.enter_context(archive.opened(path))
        if manifest.patient.sex not in ("", *SEXES):
            raise InputError(path, f"its {archive.MANIFEST} is damaged")
        if any(packed.kind not in KINDS for packed in manifest.studies):
            raise InputError(path, "it holds a kind of study that needs a newer Sonocor")
        if patient is None and not new_patient:
            patient = store.patients.match(manifest.patient)
        arrivals = []
        for number, packed in enumerate(manifest.studies):
            step = part(progress, *np.divide([number, number + 1], len(manifest.studies)))
            copy = _take_in(store, file, number, packed, step)
            if copy:
                stack.callback(store.originals.discard, copy.id)
                copy = replace(copy, original=replace(copy.original, filed_as=manifest.patient))
            study = _study(file, number, packed, _source(store, path, packed, copy))
            study_id = copy.id if copy else uuid.uuid4().hex
            study = replace(study, id=study_id, patient=manifest.patient, exam=manifest.exam)
            arrivals.append(Arrival(study, copy, _past(file, number, packed)))
        progress(1.0, "Saving")
        if twin := _twin(store, arrivals, patient):
            return Imported(twin.id, already_here=True)
        linked = _linked(arrivals, [each.study.id for each in arrivals])
        receive(store, linked, patient, f"Import from {path.name}")
        return Imported(linked[-1].study.id, already_here=False)


def _take_in(
    store: Store, file: zipfile.ZipFile, number: int, packed: Packed, progress: Progress
) -> Copy | None:
    path, original = Path(file.filename or ""), packed.original
    if packed.kind == WORKSHEET:
        return None
    if original.entry not in original.sha256:
        raise InputError(path, "it holds a study without its original")
    with store.scratch.folder() as scratch:
        names = dict.fromkeys([original.entry, *original.sha256])
        files = {name: _inside(path, scratch, name) for name in names}
        for name, unpacked in files.items():
            member = file.getinfo(f"{number}/original/{name}")
            with file.open(member) as source, unpacked.open("xb") as target:
                archive.copy(source, target, member.file_size, progress)
        copy = store.originals.copy(list(files.values()), original.options, progress)
    if sorted(copy.original.sha256.values()) != sorted(original.sha256.values()):
        store.originals.discard(copy.id)
        raise InputError(path, "its original is not the one that was analysed")
    return replace(copy, original=replace(copy.original, identity=original.identity))


def _source(store: Store, path: Path, packed: Packed, copy: Copy | None) -> Any:
    if copy is None:
        return None
    try:
        stored = store.originals.path(copy.id, copy.original)
        return read_again(packed.kind, stored, copy.original.options)
    except InputError as error:
        raise InputError(path, f"its original cannot be read ({error})") from error


def _inside(path: Path, folder: str, name: str) -> Path:
    """Where an original's file goes, under a name that every system allows."""
    if re.search(r"[/\\\0]", name) or not name.strip(". "):
        raise InputError(path, "it names a file outside the study's own folder")
    return Path(folder, portable_name(name))


def _study(file: zipfile.ZipFile, number: int, packed: Packed, source: Any) -> Study:
    @functools.cache
    def array(name: str) -> NDArray[Any]:
        values = codec.array_from(read_part(file, f"{number}/arrays/{name}"))
        if values.dtype.kind not in "biuf":
            raise ValueError("not numbers")
        return values

    kind, path = modality(packed.kind), Path(file.filename or "")
    document = read_part(file, f"{number}/state", archive.MAX_DOCUMENT_BYTES)
    texts = (ExamDetails(), packed.conclusion, packed.conclusion_basis, packed.label)
    try:
        with np.errstate(all="ignore"):
            state = codec.decode(document, kind.state_type, array)
            if isinstance(source, Recording):
                _check_extent(source, state)
            study = Study(packed.kind, source, state, packed.title, Identity(), packed.day, *texts)
            study.summary()
            study.findings()
            kind.draft_conclusion(state, study.history)
    except InputError:
        raise
    except Exception as error:  # whatever cannot be summed up here could not be shown later
        raise InputError(path, "its findings are damaged, or do not fit its original") from error
    return study


def _check_extent(ecg: Recording, state: Any) -> None:
    """The findings are laid out hour by hour, so a false length would be a false amount of work."""
    beats = np.concatenate([state.beats.samples, state.analysis.samples, [0]])
    # An earlier Sonocor read some files at a slightly different rate, or without their gaps.
    near = abs(state.fs_hz / ecg.fs_hz - 1) < 0.1 and 0 < state.duration_s < 1.1 * ecg.duration_s
    if not near or beats.min() < 0 or beats.max() > state.duration_s * state.fs_hz + 1:
        raise ValueError("not of this recording")


def _past(file: zipfile.ZipFile, number: int, packed: Packed) -> Past:
    reports = tuple(
        (report.signature, read_part(file, f"{number}/reports/{index}"), report.current)
        for index, report in enumerate(packed.reports)
    )
    if not all(0 < signature.version < 10_000 for signature, _, _ in reports):
        raise ValueError("no such version")
    return Past(packed.made_by, packed.trail, reports)


def _linked(arrivals: Sequence[Arrival], ids: Sequence[str]) -> list[Arrival]:
    """In a file, one study refers to another by its number."""
    numbers = {str(number): study_id for number, study_id in enumerate(ids)}
    return [
        replace(each, study=replace(each.study, state=relinked(each.study.state, numbers)))
        for each in arrivals
    ]


def _twin(store: Store, arrivals: Sequence[Arrival], patient: Patient | None) -> Entry | None:
    """The last of the stored studies, all of one exam, that are just as the file's are."""
    first = arrivals[0]
    if patient:
        entries = store.worklist.of_patient(patient.key)
    else:
        same = store.worklist.made_from(_fingerprint(first), first.study.kind) if first.copy else []
        entries = [each for each in same if each.patient.identity == first.study.patient]
    for exam_id in {each.exam.id for each in entries if each.day == first.study.day}:
        held = {
            (each.kind, store.original(each.id).fingerprint): each
            for each in store.worklist.of_exam(exam_id)
            if each.status != WAITING
        }
        keys = [(each.study.kind, _fingerprint(each)) for each in arrivals]
        if all(key in held for key in keys):
            twins = [held[key] for key in keys]
            linked = _linked(arrivals, [each.id for each in twins])
            if all(map(functools.partial(_is_same, store), twins, linked)):
                return twins[-1]
    return None


def _fingerprint(arrival: Arrival) -> str:
    return arrival.copy.original.fingerprint if arrival.copy else ""


def _is_same(store: Store, entry: Entry, arrival: Arrival) -> bool:
    """Whether a stored study has the same findings and words, and all of the same signatures."""

    def content(study: Study) -> tuple[object, ...]:
        words = (study.exam.indication, study.conclusion, study.label)
        return codec.encode(study.state).document, words

    signed = {report.signature for report in store.reports.of_study(entry.id)}
    has_reports = signed >= {signature for signature, _, _ in arrival.past.reports}
    return has_reports and content(store.load(entry.id, with_source=False)) == content(
        arrival.study
    )
