"""Which exam a study joins, and changes to an exam's details."""

import uuid
from dataclasses import asdict
from datetime import UTC, date, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, exists, select, true

from sonocor.core.errors import Conflict
from sonocor.core.origin import ExamDetails
from sonocor.storage.schema import exams, studies
from sonocor.study.kinds import CAROTID_EXAM, KINDS, WORKSHEET
from sonocor.study.study import Study
from sonocor.study.worklist import SIGNED

_PAST_MIDNIGHT = timedelta(days=1)
_last_moment = datetime.min.replace(tzinfo=UTC)


def moment() -> str:
    """Now, as text that sorts in the order of the calls, though Windows' clock ticks in 16 ms."""
    global _last_moment
    _last_moment = max(datetime.now(UTC), _last_moment + timedelta(microseconds=1))
    return _last_moment.isoformat(timespec="microseconds")


def new_exam(db: Connection, patient_key: int, kind: str, day: date, details: ExamDetails) -> str:
    """An exam for a study of this kind."""
    exam_id = uuid.uuid4().hex
    row = {"id": exam_id, "patient": patient_key, "kind": KINDS[kind].exam, "day": day}
    db.execute(exams.insert(), row | {"added_at": moment()} | asdict(details))
    return exam_id


def exam_to_join(
    db: Connection, patient_key: int, kind: str, day: date, study_uid: str, wanted: str = ""
) -> str | None:
    """The patient's carotid exam with this Study Instance UID, the `wanted` one, or that day's.

    Two UIDs are two exams, as are two days far apart, and an exam has one worksheet.
    """
    if KINDS[kind].exam != CAROTID_EXAM:
        return None
    query = select(exams).where(exams.c.patient == patient_key, exams.c.kind == CAROTID_EXAM)
    if kind == WORKSHEET:
        query = query.where(~exists().where(has_worksheet(exams.c.id)))
    fitting = [
        exam
        for exam in db.execute(query.order_by(exams.c.added_at.desc()))
        if exam.opens and not (study_uid and exam.study_uid and study_uid != exam.study_uid)
    ]
    choices = (
        [
            exam
            for exam in fitting
            if study_uid and exam.study_uid == study_uid and near(exam.day, day)
        ]
        or [exam for exam in fitting if exam.id == wanted]
        or [exam for exam in fitting if exam.day == day]
    )
    return choices[0].id if choices else None


def near(exam_day: date, day: date) -> bool:
    return abs(exam_day - day) <= _PAST_MIDNIGHT


def made_about(day: date | None) -> ColumnElement[bool]:
    """The same as a condition on exams. A source with no date could be of any."""
    if day is None or day in (date.min, date.max):
        return true()
    return exams.c.day.between(day - _PAST_MIDNIGHT, day + _PAST_MIDNIGHT)


def has_worksheet(exam_id: object) -> ColumnElement[bool]:
    return (studies.c.exam == exam_id) & (studies.c.kind == WORKSHEET) & ~studies.c.binned


def join(db: Connection, exam_id: str, details: ExamDetails) -> None:
    """Bring an exam to the top of the list for a new source, and fill in what that adds to it."""
    exam = db.execute(select(exams).where(exams.c.id == exam_id)).mappings().one()
    news = {name: text for name, text in asdict(details).items() if text and not exam[name]}
    if exam["status"] == SIGNED:
        news = {}
    db.execute(exams.update().where(exams.c.id == exam_id), news | {"added_at": moment()})


def write_details(db: Connection, exam_id: str, stored: Study, study: Study) -> None:
    """Write only the details that were edited, since the exam's other studies share them."""
    before, after = ({"day": each.day} | asdict(each.exam) for each in (stored, study))
    if edited := {name: value for name, value in after.items() if value != before[name]}:
        now = db.execute(select(exams).where(exams.c.id == exam_id)).mappings().one()
        if clashes := [name for name in edited if now[name] not in (before[name], after[name])]:
            raise Conflict(f"Someone else has changed this exam's {clashes[0]} meanwhile.")
        db.execute(exams.update().where(exams.c.id == exam_id), edited)
