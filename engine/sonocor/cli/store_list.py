"""What `sonocor store list` prints: a line an exam for people, an object a study for programs."""

from collections.abc import Iterator
from typing import Any

from sonocor.core.origin import Identity
from sonocor.study.kinds import WORKSHEET
from sonocor.study.store import Store
from sonocor.study.worklist import STATUS_NAMES, UNREVIEWED, WAITING, Exam

_HEADINGS = ("Day", "Patient", "ID", "Exam", "Status")


def lines(store: Store) -> Iterator[str]:
    """A table of the exams, and then each file in the inbox with what `store answer` needs."""
    exams = sorted(store.worklist.exams(limit=None), key=lambda exam: (exam.day, exam.patient.key))
    table = [_HEADINGS, *map(_cells, exams)] if exams else [("The store holds no exam.",)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        yield "  ".join(map(str.ljust, cells, widths)).rstrip()
    for item in store.inbox.all():
        named = item.original.identity
        yield ""
        yield f"In the inbox as {item.id}: {item.original.entry}" + f", of {named}" * named.known
        yield f"  {item.reason}"
        for key in item.candidates:
            yield f"  --patient {key}: {store.patients.get(key).identity}"


def objects(store: Store) -> Iterator[dict[str, Any]]:
    """A worksheet is listed once someone has worked on it."""
    for entry in reversed(store.worklist.search(limit=None)):
        if (entry.kind, entry.status) != (WORKSHEET, UNREVIEWED):
            yield {
                "id": entry.id,
                "exam": entry.exam.id,
                "patient": entry.patient.key,
                "kind": entry.kind,
                "status": entry.status,
                "title": entry.title,
                "exam_name": entry.exam.name,
                "day": str(entry.day),
                "urgent": entry.exam.urgent,
                **_named(entry.patient.identity),
            }
    for item in store.inbox.all():
        yield {
            "id": item.id,
            "exam": None,
            "patient": None,
            "kind": item.kind,
            "status": WAITING,
            "title": item.original.entry,
            "exam_name": None,
            "day": None,
            "urgent": False,
            **_named(item.original.identity),
            "question": item.reason,
            "candidates": list(item.candidates),
            "channels": list(item.channels),
        }


def _cells(exam: Exam) -> tuple[str, ...]:
    whose = exam.patient.identity
    status = STATUS_NAMES[exam.status] + ", URGENT" * exam.urgent
    what = exam.name if whose.known or exam.title == exam.name else f"{exam.name} ({exam.title})"
    return str(exam.day), whose.display_name, whose.patient_id, what, status


def _named(identity: Identity) -> dict[str, str | None]:
    return {"patient_name": identity.name or None, "patient_id": identity.patient_id or None}
