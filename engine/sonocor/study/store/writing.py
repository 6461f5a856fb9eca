"""Adding studies to the store, and saving their edits."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import PurePosixPath

import msgspec
from sqlalchemy import Connection, select

from sonocor import __version__
from sonocor.core.errors import Conflict, SonocorError
from sonocor.core.progress import Progress, silent
from sonocor.storage.schema import contents, exams, studies
from sonocor.study.kinds import CAROTID_EXAM, KINDS, WORKSHEET
from sonocor.study.originals import Copy, Original
from sonocor.study.patients import Patient
from sonocor.study.store.exams import (
    exam_to_join,
    has_worksheet,
    join,
    moment,
    new_exam,
    write_details,
)
from sonocor.study.store.originals import take_over
from sonocor.study.store.patients import complete, insert_patient, matching
from sonocor.study.store.reading import Reader
from sonocor.study.store.settings import Settings
from sonocor.study.store.standing import take_stock
from sonocor.study.store.states import Result, next_mark, write_findings
from sonocor.study.store.worklist import made_from
from sonocor.study.study import Study
from sonocor.study.worklist import DRAFT, UNREVIEWED, WAITING, Entry

_TO_RESTATE = {"name": ""}
"""A study without a name is one whose findings have yet to be worked out again."""


class AlreadyStored(SonocorError):
    """The same original has become a study since this one was copied in."""

    def __init__(self, entry: Entry) -> None:
        super().__init__(f"That is already stored, as “{entry.title}”.")
        self.entry = entry


class Writer(Reader):
    def add(
        self,
        study: Study,
        copy: Copy | None = None,
        patient: Patient | None = None,
        *,
        exam_id: str = "",
        new_patient: bool = False,
        kind_is_chosen: bool = False,
        replaces: str = "",
    ) -> Study:
        """File a study under `patient`, under a `new_patient`, or else under the one that it names.

        It joins the exam that it belongs to (see `exam_to_join`). Without a state, it waits for
        `settle`. Raises `PatientInDoubt` or `AlreadyStored`, and files nothing, if a person should
        look first. One original may be stored again as another kind that a person has chosen,
        or beside the study that it `replaces`.
        """
        made_on, day = study.day, study.day or date.today()
        study = replace(study, id=copy.id if copy else uuid.uuid4().hex, day=day)
        result = None if study.state is None else Result.of(study)
        with self.database.writing() as db:
            kind = study.kind if kind_is_chosen else None
            if copy and (twins := made_from(db, copy.original.fingerprint, kind, replaces)):
                raise AlreadyStored(twins[0])
            if patient is None and not new_patient:
                patient = matching(db, study.patient, None, study.exam.study_uid, made_on)
            patient = patient or insert_patient(db, study.patient)
            complete(self.database, db, patient, study.patient)
            wanted = (study.kind, day, study.exam.study_uid, exam_id)
            if joined := exam_to_join(db, patient.key, *wanted):
                join(db, joined, study.exam)
            exam_id = joined or new_exam(db, patient.key, study.kind, day, study.exam)
            self.insert(db, study, result, copy, exam_id)
            take_stock(db, patient.key)
        if result:
            self.restate_worksheets(exam_id)
        return self.refreshed(study)

    def settle(self, study: Study, restate: bool = True) -> Study:
        """Give a waiting study its kind and first state. If it has one already, that one stays.

        Without `restate`, its exam's worksheet is left for a later study to bring up to date.
        """
        result, original = Result.of(study), self.original(study.id)
        waiting = (studies.c.id == study.id) & (studies.c.status == WAITING)
        row = {"kind": study.kind, "status": UNREVIEWED} | _names(study, original)
        with self.database.writing() as db:
            exam_id = db.scalar(studies.update().where(waiting).returning(studies.c.exam), row)
            if exam_id:
                result.write(db, study.id, result.encoded.digest)
                db.execute(studies.update().where(has_worksheet(exam_id)), _TO_RESTATE)
                take_stock(db, _patient_of_exam(db, exam_id))
        if not exam_id:
            return self.load(study.id)
        if restate:
            self.restate_worksheets(exam_id)
        return self.refreshed(study)

    def worksheet_of(self, exam_id: str) -> str:
        """The id of a carotid exam's worksheet, which is started if there is none."""
        sheet = self._blank_worksheet()
        with self.database.writing() as db:
            if known := db.scalar(select(studies.c.id).where(has_worksheet(exam_id))):
                return known
            self.insert(db, sheet, Result.of(sheet), None, exam_id)
            take_stock(db, _patient_of_exam(db, exam_id))
        self.restate_worksheets(exam_id)
        return sheet.id

    def worksheet_on(self, patient: Patient, day: date) -> str:
        """The same for a patient's carotid exam of one day, which too is started if need be."""
        for exam in self.worklist.exams_of(patient.key):
            if (exam.kind, exam.day) == (CAROTID_EXAM, day):
                return self.worksheet_of(exam.id)
        return self.add(replace(self._blank_worksheet(), day=day), patient=patient).id

    def save(self, stored: Study, study: Study, actions: Sequence[str], token: str) -> Study:
        """Write the edits that made `study` of `stored`, with a line in the trail for each action.

        Raises `Conflict`, and writes nothing, if another save has come since `stored`. A save
        whose outcome was lost with the link is tried again with the same `token`, and is made once.
        """
        if not actions:
            return self.refreshed(stored)
        result = Result.of(study)
        values = {"title": study.title, "label": study.label, "revision": stored.revision + 1}
        if study.title != stored.title:
            values["name"] = _names(study, self.original(study.id))["name"]
        own = studies.c.id == study.id
        with self.database.writing() as db:
            row = db.execute(select(studies).where(own, studies.c.exam.is_not(None))).first()
            if row is None:
                raise Conflict(f"“{study.title}” has been deleted since it was opened.")
            if row.last_save == token:
                return replace(study, revision=row.revision)
            if row.revision != stored.revision:
                raise Conflict(f"Someone else has changed “{study.title}” since it was opened.")
            mark = next_mark(db, study.id, row.state_mark, stored.state, result.encoded.digest)
            result.write(db, study.id, mark)
            db.execute(studies.update().where(own), values | {"status": DRAFT, "last_save": token})
            db.execute(contents.update().where(contents.c.study == study.id), _words(study))
            write_details(db, row.exam, stored, study)
            for action in actions:
                self.database.log(db, study.id, action)
            take_stock(db, _patient_of_exam(db, row.exam))
        if study.state is not stored.state and study.kind != WORKSHEET:
            self.restate_worksheets(row.exam)
        return self.refreshed(replace(study, revision=stored.revision + 1))

    def log(self, study_id: str | None, action: str) -> None:
        """Add a line to a study's trail, or with None to the clinic's."""
        with self.database.writing() as db:
            self.database.log(db, study_id, action)

    def insert(
        self,
        db: Connection,
        study: Study,
        result: Result | None,
        copy: Copy | None,
        exam_id: str,
        made_by: str = f"Sonocor {__version__}",
    ) -> None:
        """Write a new study's rows. The caller takes stock afterwards."""
        original = copy.original if copy else Original()
        acquired_at = study.source.origin.acquired_at if study.source else None
        if copy:
            take_over(db, copy)
        row = {
            "id": study.id,
            "exam": exam_id,
            "kind": study.kind,
            "title": study.title,
            **_names(study, original),
            "added_at": moment(),
            "acquired_at": acquired_at.isoformat() if acquired_at else "",
            "status": UNREVIEWED if result else WAITING,
            "label": study.label,
            "fingerprint": original.fingerprint,
        }
        db.execute(studies.insert(), row)
        source = {"original": msgspec.json.encode(original).decode(), "made_by": made_by}
        db.execute(contents.insert(), {"study": study.id} | source | _words(study))
        if result:
            result.write(db, study.id, result.encoded.digest)
        self.database.log(db, study.id, f"Add {original.entry or study.title}")

    def restate_worksheets(self, *exam_ids: str) -> None:
        """A worksheet's findings follow its exam's other studies. The change that called for this
        is already saved, so a failure here must not pass for its failure."""
        with suppress(SonocorError):
            for exam_id in exam_ids:
                for entry in self.worklist.of_exam(exam_id):
                    if entry.kind == WORKSHEET:
                        self._restate(self.load(entry.id))

    def restate_old_studies(self, progress: Progress = silent) -> None:
        """Give names and urgent flags to the studies of an older store, which did not keep them,
        and to a worksheet whose import was killed."""
        query = select(studies.c.id).where(studies.c.name == "", studies.c.exam.is_not(None))
        with self.database.reading() as db:
            ids = db.scalars(query.order_by(studies.c.added_at.desc())).all()
        for done, study_id in enumerate(ids):
            progress(done / len(ids), "Naming earlier exams")
            with suppress(SonocorError):
                try:
                    study = self.load(study_id)
                except SonocorError:
                    study = self.load(study_id, with_source=False)
                self._restate(study)

    def _blank_worksheet(self) -> Study:
        from sonocor.doppler.duplex.worksheet import Laboratory

        state = Settings(self.database).get(Laboratory).worksheet()
        return Study(WORKSHEET, None, state, KINDS[WORKSHEET].name, id=uuid.uuid4().hex)

    def _restate(self, study: Study) -> None:
        found, names = study.findings(), _names(study, self.original(study.id))
        unchanged = (studies.c.id == study.id) & (studies.c.revision == study.revision)
        with self.database.writing() as db:
            if db.execute(studies.update().where(unchanged), names).rowcount:
                write_findings(db, study.id, found)
                take_stock(db, study.patient_key)


def _names(study: Study, original: Original) -> dict[str, str]:
    """Its name is what it is, unless someone has given it a title of their own."""
    what = KINDS[study.kind].name
    renamed = study.title not in ("", what, PurePosixPath(original.entry).stem)
    if study.source is not None and study.state is not None:
        what = study.modality.title(study.source, study.state)
    return {"what": what, "name": study.title if renamed else what}


def _words(study: Study) -> dict[str, str | None]:
    return {"conclusion": study.conclusion, "conclusion_basis": study.conclusion_basis}


def _patient_of_exam(db: Connection, exam_id: str) -> int:
    return db.execute(select(exams.c.patient).where(exams.c.id == exam_id)).scalar_one()
