"""From the rows of the store's tables to the record's classes, and back."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from sqlalchemy import RowMapping, Table, func, select

from sonocor.core.finding import Finding, Place
from sonocor.core.origin import ExamDetails, Identity
from sonocor.core.text import printable
from sonocor.storage.schema import EXAM_DETAILS, exams, findings, patients, studies
from sonocor.study.patients import Patient, fold
from sonocor.study.worklist import Entry, Exam

_opened = studies.alias()
_EXAM_TITLE = (
    select(_opened.c.title)
    .where(_opened.c.id == func.coalesce(exams.c.opens, exams.c.opens_in_bin))
    .scalar_subquery()
    .label("exam_title")
)
EXAMS = select(exams, patients, _EXAM_TITLE).join_from(exams, patients)
ENTRIES = select(studies, exams, patients, _EXAM_TITLE).select_from(
    studies.join(exams).join(patients)
)

_LEAD_SEPARATOR = "\t"


def patient_of(row: RowMapping) -> Patient:
    c = patients.c
    details = (c.name, c.patient_id, c.birth_date, c.sex, c.issuer, c.family_name)
    return Patient(row[c["key"]], Identity(*(row[column] for column in details)))


def patient_row(identity: Identity) -> dict[str, Any]:
    return asdict(identity) | {
        "folded_id": fold(identity.patient_id),
        "search": fold(printable(f"{identity.name} {identity.patient_id}")),
    }


def exam_of(row: RowMapping) -> Exam:
    own = ("id", "kind", "name", "day", "status", "urgent", "ready_by", "opens", "opens_in_bin")
    details = ExamDetails(**_values(row, exams, EXAM_DETAILS))
    title = row["exam_title"] or ""
    return Exam(patient=patient_of(row), details=details, title=title, **_values(row, exams, own))


def entry_of(row: RowMapping, exam: Exam | None = None) -> Entry:
    own: tuple[str, ...] = ("id", "kind", "title", "status", "binned", "label", "revision")
    own += ("what", "added_at", "acquired_at")
    return Entry(exam=exam or exam_of(row), **_values(row, studies, own))


def finding_of(row: RowMapping) -> Finding:
    leads = tuple(filter(None, row[findings.c.leads].split(_LEAD_SEPARATOR)))
    place = Place(row["start_s"], row["end_s"], leads, row["side"], row["vessel"], row["part"])
    what = (row["code"], row["name"], row["value"], row["unit"])
    return Finding(*what, place, row["found_by"], row["urgent"], row["seen"], row["proposed"])


def finding_rows(found: Iterable[Finding]) -> list[dict[str, Any]]:
    return [
        {
            "position": position,
            "code": each.code,
            "name": each.name,
            "value": _number(each.value),
            "unit": each.unit,
            "start_s": _number(each.place.start_s),
            "end_s": _number(each.place.end_s),
            "leads": _LEAD_SEPARATOR.join(each.place.leads),
            "side": each.place.side,
            "vessel": each.place.vessel,
            "part": each.place.part,
            "found_by": each.by,
            "urgent": bool(each.urgent),
            "seen": bool(each.seen),
            "proposed": bool(each.proposed),
        }
        for position, each in enumerate(found)
    ]


def _values(row: RowMapping, table: Table, names: Iterable[str]) -> dict[str, Any]:
    return {name: row[table.c[name]] for name in names}


def _number(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
