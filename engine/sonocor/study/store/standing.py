"""Whether each signed report still says what is true, and the statuses that follow from that.

A signature keeps two marks of each study that its report shows or quotes. The state mark is a
name for what the state holds: it changes only when a save finds the new state unlike the old, both
as today's code reads them, so no change of format can touch it. The setting mark is a digest of
the plain facts around the state: patient, day, exam details and words.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from sonocor.storage import schema
from sonocor.storage.schema import contents, exams, patients, signatures, standing, studies
from sonocor.study.kinds import KINDS, WORKSHEET
from sonocor.study.worklist import DRAFT, READY, SIGNED, UNREVIEWED, WAITING

_SHOWN = (
    *(patients.c.name, patients.c.patient_id, patients.c.birth_date, patients.c.sex, exams.c.day),
    *(studies.c.title, contents.c.conclusion, contents.c.conclusion_basis),
)
_SHOWN_UNLESS_QUOTED = tuple(
    exams.c[name] for name in schema.EXAM_DETAILS if name not in ("study_uid", "reporter")
)
_STUDIES = (
    select(*_SHOWN, *_SHOWN_UNLESS_QUOTED)
    .add_columns(*studies.c["id", "exam", "kind", "status", "binned", "urgent", "state_mark"])
    .add_columns(studies.c.name.label("called"))
    .select_from(studies.join(contents).join(exams).join(patients))
    .order_by(studies.c.added_at)
)
_LISTED = ("name", "status", "urgent", "pressing", "opens", "opens_in_bin")


@dataclass(frozen=True)
class Part:
    """One study, as a report covers or `quoted` it."""

    study: str
    quoted: bool
    state_mark: str
    setting_mark: str


class Chart:
    """All of one patient's studies, as they are in a transaction."""

    def __init__(self, db: Connection, patient_key: int) -> None:
        rows = db.execute(_STUDIES.where(exams.c.patient == patient_key))
        self.studies = {row.id: row for row in rows}
        self.exams: dict[str, list[Row[Any]]] = defaultdict(list)
        for row in self.studies.values():
            self.exams[row.exam].append(row)

    def drawn_by(self, study_id: str, restored: Container[str] = ()) -> list[str]:
        """The studies that a worksheet reports on. Any other study has none.

        Those that are `restored` count as out of the bin.
        """
        own = self.studies[study_id]
        others = self.exams[own.exam] if own.kind == WORKSHEET else ()
        present = (row.id for row in others if not row.binned or row.id in restored)
        return sorted(each for each in present if each != own.id)

    def part(self, study_id: str, quoted: bool = False, restored: Container[str] = ()) -> Part:
        row = self.studies[study_id]
        shown = _SHOWN if quoted else (*_SHOWN, *_SHOWN_UNLESS_QUOTED)
        facts = {column.name: row._mapping[column] for column in shown}
        if not quoted:
            facts["drawn"] = " ".join(self.drawn_by(study_id, restored))
        return Part(study_id, quoted, row.state_mark, schema.mark_of(facts))

    def unchanged(self, parts: Sequence[Part]) -> bool:
        """Whether the studies are all as a report shows them, in the bin or out of it."""
        ids = {each.study for each in parts}
        return ids <= self.studies.keys() and all(
            each == self.part(each.study, each.quoted, ids) for each in parts
        )

    def together(self, parts: Sequence[Part]) -> bool:
        """Whether none of a report's studies is in the bin, or else all that it covers."""
        binned = {each.study for each in parts if self.studies[each.study].binned}
        return not binned or _covered(parts) <= binned

    def stamp(self) -> str:
        """Changes whenever any of the patient's reports could."""
        parts = {row.id: (self.part(row.id), row.binned) for row in self.studies.values()}
        return schema.mark_of(dict(parts))


def take_stock(db: Connection, *patient_keys: int) -> None:
    """After any change to these patients' studies, work out what stands and what lists show."""
    for key in set(patient_keys):
        chart = Chart(db, key)
        statuses = _statuses(db, chart, key)
        for study_id, status in statuses.items():
            if status != chart.studies[study_id].status:
                db.execute(studies.update().where(studies.c.id == study_id), {"status": status})
        for exam in db.execute(select(exams).where(exams.c.patient == key)).all():
            if exam.id not in chart.exams:
                db.execute(exams.delete().where(exams.c.id == exam.id))
                continue
            listed = _listing(chart.exams[exam.id], statuses, bool(exam.ready_by))
            if listed != {name: exam._mapping[name] for name in _LISTED}:
                db.execute(exams.update().where(exams.c.id == exam.id), listed)


def _statuses(db: Connection, chart: Chart, patient_key: int) -> dict[str, str]:
    own = select(studies.c.id).join(exams).where(exams.c.patient == patient_key)
    theirs = select(signatures.c.report).where(signatures.c.study.in_(own), ~signatures.c.quoted)
    reports: dict[int, list[Part]] = defaultdict(list)
    for row in db.execute(select(signatures).where(signatures.c.report.in_(theirs))):
        reports[row.report].append(Part(row.study, row.quoted, row.state_mark, row.setting_mark))
    statuses = {row.id: row.status for row in chart.studies.values()}
    if not reports:
        return statuses
    unchanged = {
        key: parts
        for key, parts in reports.items()
        if chart.unchanged(parts)
        and not any(_replaces(later, parts) for at, later in reports.items() if at > key)
    }
    stand = [key for key, parts in unchanged.items() if chart.together(parts)]
    db.execute(standing.delete().where(standing.c.report.in_(list(reports))))
    if stand:
        db.execute(standing.insert(), [{"report": key} for key in stand])
    # A study in the bin shows the status that it would have if all were taken out again.
    signed = {
        study
        for key, parts in unchanged.items()
        for study in _covered(parts)
        if key in stand or chart.studies[study].binned
    }
    once_signed = {study for parts in reports.values() for study in _covered(parts)}
    return statuses | {
        study: SIGNED if study in signed else DRAFT for study in once_signed & statuses.keys()
    }


def _covered(parts: Iterable[Part]) -> set[str]:
    return {each.study for each in parts if not each.quoted}


def _replaces(later: Sequence[Part], earlier: Sequence[Part]) -> bool:
    """An amended report ends the one before it for good, even if the amendment is undone.

    One that came from another store already outdated has no state marks, and ends nothing.
    """
    then = {(each.study, each.quoted): each for each in earlier}
    differs = any(
        each.state_mark and then.get((each.study, each.quoted), each) != each for each in later
    )
    return differs and bool(_covered(later) & _covered(earlier))


def _listing(rows: Sequence[Row[Any]], statuses: dict[str, str], ready: bool) -> dict[str, object]:
    rows = sorted(rows, key=lambda row: row.kind != WORKSHEET)
    kept, binned = [row for row in rows if not row.binned], [row for row in rows if row.binned]
    shown = kept or binned
    found = {statuses[row.id] for row in shown}
    if WAITING in found:
        status = WAITING
    elif found == {UNREVIEWED}:
        status = UNREVIEWED
    elif shown[0].kind == WORKSHEET:
        status = SIGNED if statuses[shown[0].id] == SIGNED else DRAFT
    else:
        status = SIGNED if found == {SIGNED} else DRAFT
    if ready and status in (UNREVIEWED, DRAFT):
        status = READY
    deciding = shown[:1] if shown[0].kind == WORKSHEET else shown
    urgent = any(row.urgent for row in deciding)
    opens = (rows[0].id if rows else None for rows in (kept, binned))
    values = (_name(shown), status, urgent, urgent and status != SIGNED, *opens)
    return dict(zip(_LISTED, values, strict=True))


def _name(rows: Sequence[Row[Any]]) -> str:
    if len(rows) == 1:
        return rows[0].called or KINDS[rows[0].kind].name
    return KINDS[WORKSHEET].name
