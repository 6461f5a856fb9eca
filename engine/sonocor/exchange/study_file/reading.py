"""From a study file to the store. All of it is checked before any of it is filed."""

import functools
import re
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import SEXES, Identity
from sonocor.core.progress import Progress, part, silent
from sonocor.exchange.study_file import archive
from sonocor.exchange.study_file.archive import Packed, read_part
from sonocor.exchange.study_file.states import relinked
from sonocor.exchange.trail import log_transfer
from sonocor.formats.recording import Recording
from sonocor.study import codec
from sonocor.study.kinds import KINDS, modality
from sonocor.study.patients import Patient
from sonocor.study.store import Intake, Past, Store
from sonocor.study.study import Study
from sonocor.study.worklist import Entry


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
    store: Store, path: Path, patient: Patient | None = None, progress: Progress = silent
) -> Imported:
    """File the study under `patient`, or else under the one that it names, new if need be.

    Nothing that is stored is replaced: a study that has changed elsewhere is filed beside it.
    """
    with ExitStack() as stack:
        file, manifest = stack.enter_context(archive.opened(path))
        if manifest.patient.sex not in ("", *SEXES):
            raise InputError(path, f"its {archive.MANIFEST} is damaged")
        arrivals = []
        for number, packed in enumerate(manifest.studies):
            if packed.kind not in KINDS:
                raise InputError(path, "it holds a kind of study that needs a newer Sonocor")
            step = part(progress, *np.divide([number, number + 1], len(manifest.studies)))
            intake = _take_in(store, file, number, packed, step)
            if intake:
                stack.callback(store.filing.discard, intake.id)
            study = replace(_study(file, number, packed, intake), patient=manifest.patient)
            arrivals.append((study, intake, _past(file, number, packed)))

        progress(1.0, "Saving")
        patient = patient or store.patients.match(manifest.patient)
        ids: dict[str, str] = {}
        for number, (study, intake, past) in enumerate(arrivals):
            study = replace(study, state=relinked(study.state, ids))
            twin = _twin(store, study, intake, past, patient)
            filed = twin or store.entry(store.add(study, intake, patient, past).id)
            if not twin:
                log_transfer(store, [filed.id], f"Import from {path.name}")
            ids[str(number)], patient = filed.id, filed.patient
        return Imported(filed.id, twin is not None)


def _take_in(
    store: Store, file: zipfile.ZipFile, number: int, packed: Packed, progress: Progress
) -> Intake | None:
    path, original = Path(file.filename or ""), packed.original
    if KINDS[packed.kind].draws_on:
        return None
    if original.entry not in original.sha256:
        raise InputError(path, "it holds a study without its original")
    with store.filing.scratch() as scratch:
        for name in original.sha256:
            member = file.getinfo(f"{number}/original/{name}")
            with file.open(member) as source, _inside(path, scratch, name).open("xb") as target:
                archive.copy(source, target, member.file_size, progress)
        try:
            entry = _inside(path, scratch, original.entry)
            origin = modality(packed.kind).read(entry, original.options).origin
        except InputError as error:
            raise InputError(path, f"its original cannot be read ({error})") from error
        intake = store.take_in(origin, original.options, progress)
    if sorted(intake.original.sha256.values()) != sorted(original.sha256.values()):
        store.filing.discard(intake.id)
        raise InputError(path, "its original is not the one that was analysed")
    return intake


def _inside(path: Path, folder: str, name: str) -> Path:
    """Where an original's file goes, under a name that every system allows."""
    if re.search(r"[/\\\0]", name) or not name.strip(". "):
        raise InputError(path, "it names a file outside the study's own folder")
    return Path(folder, re.sub(r'[<>:"|?*]', "_", name))


def _study(file: zipfile.ZipFile, number: int, packed: Packed, intake: Intake | None) -> Study:
    @functools.cache
    def array(name: str) -> NDArray[Any]:
        values = codec.array_from(read_part(file, f"{number}/arrays/{name}"))
        if values.dtype.kind not in "biuf":
            raise ValueError("not numbers")
        return values

    kind, path = modality(packed.kind), Path(file.filename or "")
    source = kind.read(intake.path, packed.original.options) if intake else None
    document = read_part(file, f"{number}/state", archive.MAX_DOCUMENT_BYTES)
    texts = (packed.indication, packed.conclusion, packed.conclusion_basis, packed.label)
    try:
        with np.errstate(all="ignore"):
            state = codec.decode(document, kind.state_type, array)
            if isinstance(source, Recording):
                _check_extent(source, state)
            study = Study(packed.kind, source, state, packed.title, Identity(), packed.day, *texts)
            study.summary()
            kind.measurements(state)
            kind.draft_conclusion(state, study.history)
    except InputError:
        raise
    except Exception as error:  # whatever cannot be summed up here could not be shown later
        raise InputError(path, "its findings are damaged, or do not fit its original") from error
    return study


def _check_extent(ecg: Recording, state: Any) -> None:
    """The findings are laid out hour by hour, so a false length would be a false amount of work."""
    beats = np.concatenate([state.beats.samples, state.analysis.samples, [0]])
    same = np.allclose([state.fs_hz, state.duration_s], [ecg.fs_hz, ecg.duration_s])
    if not same or beats.min() < 0 or beats.max() > ecg.n_samples:
        raise ValueError("not of this recording")


def _past(file: zipfile.ZipFile, number: int, packed: Packed) -> Past:
    reports = tuple(
        (report.signature, read_part(file, f"{number}/reports/{index}"), report.current)
        for index, report in enumerate(packed.reports)
    )
    if not all(0 < signature.version < 10_000 for signature, _, _ in reports):
        raise ValueError("no such version")
    return Past(packed.made_by, packed.trail, reports)


def _twin(
    store: Store, study: Study, intake: Intake | None, past: Past, patient: Patient | None
) -> Entry | None:
    """The stored study that has the same original, findings, words and signatures, if one has."""

    def content(study: Study) -> tuple[object, ...]:
        return codec.encode(study.state).document, study.indication, study.conclusion, study.label

    fingerprint = intake.original.fingerprint if intake else ""
    if patient:
        candidates = store.worklist.of_patient(patient.key)
    else:
        found = store.worklist.made_from(fingerprint, study.kind) if intake else None
        candidates = [found] if found and found.patient.identity == study.patient else []
    for entry in candidates:
        if (entry.kind, entry.day) != (study.kind, study.day):
            continue
        if store.original(entry.id).fingerprint == fingerprint:
            signed = {report.signature for report in store.reports.of_study(entry.id)}
            has_reports = signed >= {signature for signature, _, _ in past.reports}
            if has_reports and content(store.load(entry.id)) == content(study):
                return entry
    return None
