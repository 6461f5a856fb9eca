"""Filing one file: recognise, copy, skip a repeat, and match the patient or ask."""

from dataclasses import replace
from pathlib import Path

from sonocor.core.errors import (
    Cancelled,
    InputError,
    PassphraseNeeded,
    SamplingRateNeeded,
    SonocorError,
)
from sonocor.core.origin import Identity
from sonocor.core.progress import Progress
from sonocor.exchange import study_file
from sonocor.exchange.arrivals import Analysed, Asked, Event, Filed, Repeat, Request, Skipped
from sonocor.exchange.intake.analysing import Pending, about
from sonocor.formats.ecg.leads import NoEcgChannel
from sonocor.formats.recognise import files_of, kind_of
from sonocor.storage.locking import unlocked
from sonocor.study.kinds import CAROTID_EXAM, KINDS, modality, settled_kind
from sonocor.study.originals import Copy
from sonocor.study.patients import PatientInDoubt, differences
from sonocor.study.store import Store
from sonocor.study.store.exams import near
from sonocor.study.store.writing import AlreadyStored
from sonocor.study.study import Study
from sonocor.study.worklist import WAITING, Entry, Question, Waiting


class Filer:
    """`pending` are the studies that it has filed, until they are analysed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.pending: list[Pending] = []
        self._nameless: dict[Path, Study] = {}
        self._named_in: set[Path] = set()
        self._remarked_on: set[Path] = set()

    def admit(self, request: Request, progress: Progress) -> Event:
        try:
            if request.path.suffix.lower() == study_file.SUFFIX:
                return self._import(request, progress)
            return self._file(request, progress)
        except Cancelled:
            raise
        except Exception as error:
            return Skipped(about(request.path, error))

    def remark_on(self, folder: Path) -> str:
        """Said once of a folder whose nameless pictures were kept apart from its named files."""
        if folder not in self._nameless or folder not in self._named_in - self._remarked_on:
            return ""
        self._remarked_on.add(folder)
        return (
            "Some pictures in its folder name no patient, so they are an unidentified exam of "
            "their own. If they are the same patient's, move that exam to them."
        )

    def _file(self, request: Request, progress: Progress) -> Event:
        """The source is read once, from the store's own copy, so the file itself may go away."""
        store, name, study_uid = self._store, request.path.name, ""
        kind = request.kind or kind_of(request.path)
        copy = store.originals.copy(files_of(request.path), request.options, progress)
        try:
            fingerprint = copy.original.fingerprint
            if twins := store.worklist.made_from(fingerprint, request.kind, request.replaces):
                raise AlreadyStored(twins[0])
            path = store.originals.path(copy.id, copy.original)
            if not (request.kind or request.together):
                kind = settled_kind(kind, path)
            study = Study.of(kind, modality(kind).read(path, request.options), None)
            copy = replace(copy, original=replace(copy.original, identity=study.patient))
            study_uid = study.exam.study_uid
            self.pending.append(pending := self._add(request, study, copy))
            return Filed(name, pending.study, self._worksheet_for(pending), pending.ahead)
        except AlreadyStored as repeat:
            return self._repeat(request, repeat.entry, copy)
        except (SamplingRateNeeded, PatientInDoubt) as question:
            if isinstance(question, SamplingRateNeeded) and request.options.fs_hz:
                raise
            return self._ask(request, kind, copy, question, study_uid)
        except NoEcgChannel as question:
            if request.options.channels or not question.channels:
                raise
            return self._ask(request, kind, copy, question)
        finally:
            store.originals.discard(copy.id)

    def _add(self, request: Request, study: Study, copy: Copy) -> Pending:
        store, named = self._store, study.patient
        patient, exam_id, remark = request.patient, request.exam, ""
        if not request.confirmed:
            patient = store.patients.match(named, patient, study.exam.study_uid, study.day)
        gathers = request.together and KINDS[study.kind].exam == CAROTID_EXAM
        nameless = gathers and not (patient or named.known or study.exam.study_uid)
        fellow = self._nameless.get(request.path.parent) if nameless else None
        if fellow and not differences(named, fellow.patient):
            patient, exam_id = store.patients.get(fellow.patient_key), fellow.exam_id
        elif exam_id and not _fits(store, exam_id, study):
            exam_id, remark = "", "It was made on another day, so it is an exam of its own."
        study = replace(study, title=request.title or study.title, day=request.day or study.day)
        study = replace(study, exam=request.details or study.exam)
        how = {"new_patient": request.confirmed, "kind_is_chosen": bool(request.kind)}
        study = store.add(study, copy, patient, exam_id=exam_id, replaces=request.replaces, **how)
        if nameless:
            self._nameless.setdefault(request.path.parent, study)
        elif gathers and named.known:
            self._named_in.add(request.path.parent)
        return Pending(request, study, new_patient=patient is None, remark=remark)

    def _worksheet_for(self, pending: Pending) -> str | None:
        """Pictures that a scanner or a folder has put together are an exam, and get a worksheet."""
        study, store = pending.study, self._store
        if KINDS[study.kind].exam != CAROTID_EXAM:
            return None
        if known := store.worklist.worksheet(study.exam_id):
            return known
        gathered = pending.request.together or study.exam.study_uid
        several = gathered and len(store.worklist.of_exam(study.exam_id)) > 1
        if several or not KINDS[study.kind].has_screen:
            return store.worksheet_of(study.exam_id)
        return None

    def _repeat(self, request: Request, entry: Entry, copy: Copy) -> Repeat:
        self._store.originals.mend(entry.id, self._store.original(entry.id), copy)
        if entry.status == WAITING and all(each.study.id != entry.id for each in self.pending):
            self.pending.append(Pending(request, self._store.load(entry.id), ours=False))
        return Repeat(request.path.name, entry)

    def _import(self, request: Request, progress: Progress) -> Event:
        store, path, patient = self._store, request.path, request.patient
        with store.scratch.folder() as scratch:
            named = Identity()
            try:
                path = unlocked(path, request.passphrase, Path(scratch))
                named = study_file.patient_in(path)
                patient = patient if request.confirmed else store.patients.match(named, patient)
            except (PassphraseNeeded, PatientInDoubt) as question:
                copy = store.originals.copy([path], request.options)
                copy = replace(copy, original=replace(copy.original, identity=named))
                return self._ask(request, None, copy, question)
            imported = study_file.import_study(store, path, patient, progress, new_patient=True)
        if imported.already_here:
            return Repeat(request.path.name, store.entry(imported.id))
        study = store.load(imported.id)
        return Analysed(request.path.name, study, urgent=store.worklist.urgent(study.exam_id))

    def _ask(
        self,
        request: Request,
        kind: str | None,
        copy: Copy,
        question: SonocorError,
        study_uid: str = "",
    ) -> Asked:
        asks: dict[type, Question] = {
            SamplingRateNeeded: Question.SAMPLING_RATE,
            NoEcgChannel: Question.CHANNELS,
            PassphraseNeeded: Question.PASSPHRASE,
        }
        candidates = question.candidates if isinstance(question, PatientInDoubt) else ()
        item = Waiting(
            copy.id,
            kind,
            copy.original,
            asks.get(type(question), Question.PATIENT),
            question.cause if isinstance(question, InputError) else str(question),
            tuple(patient.key for patient in candidates),
            request.patient.key if request.patient else None,
            request.exam,
            request.day,
            bool(request.kind),
            question.channels if isinstance(question, NoEcgChannel) else (),
            study_uid,
        )
        self._store.inbox.add(item)
        return Asked(request.path.name, item)


def _fits(store: Store, exam_id: str, study: Study) -> bool:
    """Whether a source may be part of an exam by its date. An exam can run past midnight."""
    exam, day = store.worklist.exam(exam_id), study.day
    carotid = exam and exam.kind == KINDS[study.kind].exam == CAROTID_EXAM
    return not (exam and carotid and day and not near(exam.day, day))
