"""Studies that leave for another store with their past, and those that arrive with one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from sonocor.storage.schema import studies, trail
from sonocor.study.originals import Copy
from sonocor.study.patients import Patient, differences
from sonocor.study.signing import Past, Signature
from sonocor.study.store.exams import new_exam
from sonocor.study.store.filing import MOVED
from sonocor.study.store.patients import DETAILS_CHANGED, complete, insert_patient, patient_by_key
from sonocor.study.store.reports import Reports, add_parts, insert_report
from sonocor.study.store.standing import Chart, take_stock
from sonocor.study.store.states import Result
from sonocor.study.store.writing import Writer
from sonocor.study.study import Study
from sonocor.study.worklist import DRAFT


@dataclass(frozen=True)
class Arrival:
    """`study.id` is that of its copy, or for a worksheet any new one."""

    study: Study
    copy: Copy | None
    past: Past


def past_of(store: Writer, study_id: str) -> Past:
    """What another store needs, beside the study itself, to hold it whole.

    If it was once filed under someone else, that person is not given away: the reports signed
    until the move stay here, and so do the trail's lines that quote a patient's details.
    """
    lines, reports = store.worklist.trail(study_id), Reports(store)
    moved_at = max((line.at for line in lines if line.action.startswith(MOVED)), default=None)
    if moved_at:
        lines = [
            replace(line, action="Change the patient")
            if line.at <= moved_at and line.action.startswith((MOVED, DETAILS_CHANGED))
            else line
            for line in lines
        ]
    signed = tuple(
        (report.signature, reports.pdf(report.key), report.stands)
        for report in reversed(reports.of_study(study_id))
        if moved_at is None or report.signature.signed_at > moved_at
    )
    return Past(store.made_by(study_id)[0], tuple(lines), signed)


def receive(
    store: Writer, arrivals: Sequence[Arrival], patient: Patient | None, action: str
) -> None:
    """File studies as one new exam, all or none, under `patient` or else under a new one."""
    last = arrivals[-1].study
    results = [Result.of(each.study) for each in arrivals]
    with store.database.writing() as db:
        patient = patient and patient_by_key(db, patient.key)  # as they are now
        renamed = bool(patient and differences(patient.identity, last.patient))
        patient = patient or insert_patient(db, last.patient)
        complete(store.database, db, patient, last.patient)
        exam_id = new_exam(db, patient.key, last.kind, last.day or date.today(), last.exam)
        for arrival, result in zip(arrivals, results, strict=True):
            study, past = arrival.study, arrival.past
            for line in past.trail:
                row = {"at": line.at.isoformat(), "operator": line.operator, "action": line.action}
                db.execute(trail.insert(), row | {"study": study.id})
            store.insert(db, study, result, arrival.copy, exam_id, past.made_by)
            if len(past.trail) > 1:
                db.execute(studies.update().where(studies.c.id == study.id), {"status": DRAFT})
            store.database.log(db, study.id, action)
        _receive_reports(db, Chart(db, patient.key), arrivals, renamed)
        take_stock(db, patient.key)
    store.restate_worksheets(exam_id)


def _receive_reports(
    db: Connection, chart: Chart, arrivals: Sequence[Arrival], renamed: bool
) -> None:
    """A report that was signed for other patient details does not stand here."""
    covered: dict[tuple[Signature, bytes], dict[str, bool]] = {}
    for arrival in arrivals:
        for signature, pdf, stands in arrival.past.reports:
            covered.setdefault((signature, pdf), {})[arrival.study.id] = stands and not renamed
    for (signature, pdf), ids in sorted(covered.items(), key=lambda each: each[0][0].signed_at):
        quoted = {each for study_id in ids for each in chart.drawn_by(study_id)} - ids.keys()
        parts = [chart.part(each, each in quoted) for each in (*ids, *quoted)]
        if not all(ids.values()):
            parts = [replace(each, state_mark="") for each in parts]
        add_parts(db, insert_report(db, signature, pdf), parts)
