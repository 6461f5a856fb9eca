"""Moving studies between patients and exams, and in and out of the bin."""

from sqlalchemy import Connection, exists, select

from sonocor.core.errors import SonocorError
from sonocor.core.origin import ExamDetails
from sonocor.storage.schema import arrays, exams, incoming, signatures, studies, trail
from sonocor.storage.scratch import Scratch
from sonocor.storage.vault import Vault
from sonocor.study.kinds import WORKSHEET
from sonocor.study.patients import Patient
from sonocor.study.store.exams import exam_to_join, new_exam
from sonocor.study.store.originals import stored_name
from sonocor.study.store.patients import forget_if_empty
from sonocor.study.store.rows import ENTRIES, entry_of
from sonocor.study.store.standing import take_stock
from sonocor.study.store.writing import Writer
from sonocor.study.worklist import UNREVIEWED, WAITING, Entry, Exam

MOVED = "Move from"
"""How the trail's line about a move to another patient begins. It goes on to name both."""

_BINNED, _EXAM_BINNED = "Move to the bin", "Move the exam to the bin"


class Filing:
    """Each command takes one study or, with `whole_exam`, all that share its exam."""

    def __init__(self, writer: Writer, vault: Vault, scratch: Scratch) -> None:
        self._writer, self._database = writer, writer.database
        self._vault, self._scratch = vault, scratch

    def move(self, study_id: str, patient: Patient, whole_exam: bool = False) -> None:
        """File it under another patient. Reports signed so far are kept, and no longer stand."""
        with self._database.writing() as db:
            chosen, everything = _chosen(db, study_id, whole_exam)
            exam, before = chosen[0].exam, chosen[0].patient
            if before.key == patient.key:
                return
            kind = WORKSHEET if any(each.kind == WORKSHEET for each in chosen) else chosen[0].kind
            uid = exam.details.study_uid if everything else ""
            target = exam_to_join(db, patient.key, kind, exam.day, uid)
            if everything and (target is None or exam.details != ExamDetails()):
                target = exam.id
                db.execute(exams.update().where(exams.c.id == exam.id), {"patient": patient.key})
            target = target or new_exam(db, patient.key, kind, exam.day, ExamDetails())
            self._refile(db, chosen, target, f"{MOVED} “{before.identity}” to “{patient.identity}”")
            take_stock(db, before.key, patient.key)
            if not before.identity.known:
                forget_if_empty(db, before.key)
        self._writer.restate_worksheets(exam.id, target)

    def regroup(self, study_id: str, exam: Exam | None) -> None:
        """Move a study to another carotid exam of its patient, or with None to one of its own."""
        with self._database.writing() as db:
            (entry,), _ = _chosen(db, study_id, whole_exam=False)
            key, kind = entry.patient.key, entry.kind
            if exam is None:
                target = new_exam(db, key, kind, entry.day, ExamDetails())
            elif exam_to_join(db, key, kind, exam.day, "", exam.id) == exam.id:
                target = exam.id
            else:
                raise SonocorError(f"“{entry.title}” cannot be part of that exam.")
            self._refile(db, [entry], target, f"Move to the exam of {(exam or entry).day:%d %b %Y}")
            take_stock(db, key)
        self._writer.restate_worksheets(entry.exam.id, target)

    def set_binned(self, study_id: str, binned: bool, whole_exam: bool = False) -> None:
        """An exam comes out of the bin as it went in: what had been binned before it stays."""
        with self._database.spare_room(), self._database.writing() as db:
            chosen, everything = _chosen(db, study_id, whole_exam)
            moving = [each.id for each in chosen if each.binned != binned]
            if binned:
                action = _EXAM_BINNED if whole_exam else _BINNED
            else:
                action = "Take out of the bin"
                moving = [each for each in moving if _went_with_exam(db, each)] or moving
            db.execute(studies.update().where(studies.c.id.in_(moving)), {"binned": binned})
            for each in moving:
                self._database.log(db, each, action)
            take_stock(db, chosen[0].patient.key)
        if not (binned and everything):
            self._writer.restate_worksheets(chosen[0].exam.id)

    def erase(self, study_id: str, whole_exam: bool = False) -> None:
        """Delete what is in the bin for ever, unless it was ever signed.

        Its trail keeps who and when, and its patient goes too unless they have another study.
        """
        with self._database.spare_room():
            with self._database.writing() as db:
                chosen, _ = _chosen(db, study_id, whole_exam)
                ids = [each.id for each in chosen if each.binned]
                if study_id not in ids:
                    raise SonocorError("Only a study in the bin can be deleted for ever.")
                signed = exists().where(signatures.c.study.in_(ids), ~signatures.c.quoted)
                if db.scalar(select(signed)):
                    raise SonocorError(
                        "A study with a signed report is kept, and stays in the bin."
                    )
                self._cut_loose(db, ids, chosen[0].patient.key, "Delete for ever")
                forget_if_empty(db, chosen[0].patient.key)
            self._clear_away(ids)

    def withdraw(self, study_id: str, with_patient: bool) -> None:
        """Take back a study that is still waiting, and a blank worksheet that it leaves alone."""
        with self._database.writing() as db:
            members, _ = _chosen(db, study_id, whole_exam=True)
            ids = [each.id for each in members if (each.id, each.status) == (study_id, WAITING)]
            rest = [each for each in members if each.id not in ids]
            if [(each.kind, each.status) for each in rest] == [(WORKSHEET, UNREVIEWED)]:
                ids.append(rest[0].id)
            self._cut_loose(db, ids, members[0].patient.key, "Withdraw before analysis")
            if with_patient:
                forget_if_empty(db, members[0].patient.key)
        self._clear_away(ids)

    def sweep(self) -> None:
        """Discard what a crash left half done, and finish any erasing that was cut short."""
        owners = self._scratch.abandoned()
        with self._database.reading() as db:
            query = select(incoming.c.study).where(incoming.c.owner.in_(["", *owners]))
            left = list(db.scalars(query))
        if left:
            with self._database.spare_room():
                self._clear_away(left)
        for owner in owners:
            self._scratch.clear(owner)

    def _refile(self, db: Connection, entries: list[Entry], exam_id: str, action: str) -> None:
        for entry in entries:
            db.execute(studies.update().where(studies.c.id == entry.id), {"exam": exam_id})
            self._database.log(db, entry.id, action)

    def _cut_loose(self, db: Connection, ids: list[str], patient_key: int, action: str) -> None:
        db.execute(studies.update().where(studies.c.id.in_(ids)), {"exam": None})
        db.execute(trail.update().where(trail.c.study.in_(ids)), {"action": ""})
        for study_id in ids:
            db.execute(incoming.insert(), {"study": study_id})
            self._database.log(db, study_id, action)
        take_stock(db, patient_key)

    def _clear_away(self, study_ids: list[str]) -> None:
        """In small steps, the files first, since wiping a page needs as much room as writing it.

        They stay listed as incoming, for a later sweep, until no file or old page is left.
        """
        gone = [each for each in study_ids if self._vault.remove(stored_name(each))]
        for study_id in study_ids:
            own = arrays.c.study == study_id
            with self._database.reading() as db:
                names = db.scalars(select(arrays.c.name).where(own)).all()
            for name in names:
                with self._database.writing() as db:
                    db.execute(arrays.delete().where(own, arrays.c.name == name))
                self._database.scrub(wait=False)
            with self._database.writing() as db:
                db.execute(studies.delete().where(studies.c.id == study_id))
        if self._database.scrub():
            with self._database.writing() as db:
                db.execute(incoming.delete().where(incoming.c.study.in_(gone)))


def _went_with_exam(db: Connection, study_id: str) -> bool:
    binning = (trail.c.study == study_id, trail.c.action.in_([_BINNED, _EXAM_BINNED]))
    latest = select(trail.c.action).where(*binning).order_by(trail.c["key"].desc())
    return db.scalar(latest) == _EXAM_BINNED


def _chosen(db: Connection, study_id: str, whole_exam: bool) -> tuple[list[Entry], bool]:
    """The studies to act on, and whether they are all that their exam has."""
    own_exam = select(studies.c.exam).where(studies.c.id == study_id).scalar_subquery()
    members = [
        entry_of(row)
        for row in db.execute(ENTRIES.where(exams.c.id == own_exam.correlate(None))).mappings()
    ]
    if not members:
        raise SonocorError("That study is no longer in the store.")
    chosen = [each for each in members if whole_exam or each.id == study_id]
    return chosen, len(chosen) == len(members)
