"""Finding exams and studies, and following a patient's measurements over time."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, or_, select, union_all

from sonocor.core.finding import Finding
from sonocor.storage.database import Database
from sonocor.storage.memory import remembered
from sonocor.storage.schema import exams, findings, patients, studies, trail
from sonocor.study.kinds import WORKSHEET
from sonocor.study.store.exams import has_worksheet
from sonocor.study.store.rows import ENTRIES, EXAMS, entry_of, exam_of, finding_of
from sonocor.study.store.search import holding_words
from sonocor.study.worklist import Entry, Exam, TrailLine

_DATE_SPELLINGS = (
    *("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
)
_OLDEST_FIRST = (exams.c.day, studies.c.acquired_at, studies.c.added_at)


class Worklist:
    def __init__(self, database: Database) -> None:
        self.database = database

    @remembered
    def exams(
        self,
        text: str = "",
        status: str | None = None,
        binned: bool = False,
        limit: int | None = 200,
    ) -> list[Exam]:
        """The exams whose patient's name, ID or date of birth, or own date, matches.

        Those that are urgent and unsigned come first, then the newest.
        """
        query = EXAMS.where(*self._matching(text))
        query = query.where(
            _among(exams.c.opens_in_bin > "") if binned else exams.c.opens.is_not(None)
        )
        if status:
            query = query.where(exams.c.status == status)
        order = (exams.c.pressing.desc(), exams.c.added_at.desc())
        return self._exams(query.order_by(*order).limit(limit))

    def exams_of(self, patient_key: int) -> list[Exam]:
        """A patient's exams outside the bin, newest first."""
        query = EXAMS.where(exams.c.patient == patient_key, exams.c.opens.is_not(None))
        return self._exams(query.order_by(exams.c.day.desc(), exams.c.added_at.desc()))

    def exam(self, exam_id: str) -> Exam | None:
        return next(iter(self._exams(EXAMS.where(exams.c.id == exam_id))), None)

    @remembered
    def get(self, study_id: str) -> Entry | None:
        return next(iter(self._entries(ENTRIES.where(studies.c.id == study_id))), None)

    def search(
        self,
        text: str = "",
        status: str | None = None,
        binned: bool = False,
        limit: int | None = 200,
    ) -> list[Entry]:
        """The newest studies of the exams that match."""
        query = ENTRIES.where(*self._matching(text), studies.c.binned == binned)
        if status:
            query = query.where(studies.c.status == status)
        return self._entries(query.order_by(studies.c.added_at.desc()).limit(limit))

    @remembered
    def of_exam(self, exam_id: str, binned_too: bool = False) -> list[Entry]:
        """An exam's studies, in the order of their making."""
        return self._in_order(exams.c.id == exam_id, binned_too)

    @remembered
    def of_patient(self, key: int, binned_too: bool = False) -> list[Entry]:
        """A patient's studies, oldest first."""
        return self._in_order(exams.c.patient == key, binned_too)

    @remembered
    def labelled(self, kind: str) -> list[Entry]:
        """The studies that a clinician has given a class for training."""
        query = ENTRIES.where(studies.c.kind == kind, studies.c.label != "", ~studies.c.binned)
        return self._entries(query.order_by(studies.c.added_at))

    def worksheet(self, exam_id: str) -> str | None:
        with self.database.reading() as db:
            return db.scalar(select(studies.c.id).where(has_worksheet(exam_id)))

    def made_from(self, fingerprint: str, kind: str | None, but: str = "") -> list[Entry]:
        with self.database.reading() as db:
            return made_from(db, fingerprint, kind, but)

    def findings(self, study_id: str) -> list[Finding]:
        query = select(findings).where(findings.c.study == study_id).order_by(findings.c.position)
        with self.database.reading() as db:
            return [finding_of(row) for row in db.execute(query).mappings()]

    def urgent(self, exam_id: str) -> tuple[str, ...]:
        """The names of an exam's urgent findings. A worksheet decides for all of its exam."""
        query = select(findings.c.name).join(studies).distinct().order_by(findings.c.name)
        query = query.where(studies.c.exam == exam_id, ~studies.c.binned, findings.c.urgent)
        if sheet := self.worksheet(exam_id):
            query = query.where(studies.c.id == sheet)
        with self.database.reading() as db:
            return tuple(db.scalars(query))

    def measurements(self, study_id: str) -> list[Finding]:
        return [each for each in self.findings(study_id) if each.is_measurement]

    def trend(
        self, patient_key: int, code: str, lowest: bool = False
    ) -> dict[str, dict[date, float]]:
        """For each site, a measurement's highest (or lowest) value on each day, oldest first.

        Where an exam's worksheet gives the measurement, its pictures' own values do not count.
        """
        query = select(findings, exams.c.day, studies.c.exam, studies.c.kind).select_from(
            findings.join(studies).join(exams)
        )
        query = query.where(exams.c.patient == patient_key, findings.c.code == code)
        with self.database.reading() as db:
            rows = db.execute(query.where(~studies.c.binned).order_by(exams.c.day)).mappings().all()
        sites: dict[str, dict[date, float]] = {}
        summed_up = {row["exam"] for row in rows if row["kind"] == WORKSHEET}
        for row in (r for r in rows if r["kind"] == WORKSHEET or r["exam"] not in summed_up):
            if (finding := finding_of(row)).is_measurement and not finding.proposed:
                days, value = sites.setdefault(finding.place.site, {}), row["value"]
                days[row["day"]] = (min if lowest else max)(days.get(row["day"], value), value)
        return dict(sorted(sites.items()))

    def trail(self, study_id: str | None) -> list[TrailLine]:
        """Who did what to a study, or with None to the clinic's set-up, oldest first."""
        query = select(*trail.c["at", "operator", "action"]).where(trail.c.study == study_id)
        with self.database.reading() as db:
            rows = db.execute(query.order_by(trail.c["key"]))
            return [TrailLine(datetime.fromisoformat(at), who, what) for at, who, what in rows]

    def _matching(self, text: str) -> list[ColumnElement[bool]]:
        with self.database.reading() as db:
            words = holding_words(db, text)
        if not (days := _dates_meant(text)):
            return words
        meant = select(patients.c["key"]).where(or_(and_(*words), patients.c.birth_date.in_(days)))
        return [_among(exams.c.patient.in_(meant.correlate(None)), exams.c.day.in_(days))]

    def _in_order(self, where: ColumnElement[bool], binned_too: bool) -> list[Entry]:
        query = ENTRIES.where(where) if binned_too else ENTRIES.where(where, ~studies.c.binned)
        return self._entries(query.order_by(*_OLDEST_FIRST))

    def _entries(self, query: Select[Any]) -> list[Entry]:
        with self.database.reading() as db:
            rows = db.execute(query).mappings().all()
        one_each = {row[exams.c.id]: row for row in rows}
        known = {exam_id: exam_of(row) for exam_id, row in one_each.items()}
        return [entry_of(row, known[row[exams.c.id]]) for row in rows]

    def _exams(self, query: Select[Any]) -> list[Exam]:
        with self.database.reading() as db:
            return [exam_of(row) for row in db.execute(query).mappings()]


def made_from(db: Connection, fingerprint: str, kind: str | None, but: str = "") -> list[Entry]:
    """The studies outside the bin, `but` one, that were made from this original, oldest first."""
    same = ENTRIES.where(studies.c.fingerprint == fingerprint, ~studies.c.binned)
    found = map(entry_of, db.execute(same.order_by(studies.c.added_at)).mappings())
    return [entry for entry in found if kind in (None, entry.kind) and entry.id != but]


def _among(*rare: ColumnElement[bool]) -> ColumnElement[bool]:
    """Any of these, so put that the database looks them up instead of walking the whole list."""
    found = (select(exams.c.id).where(each).correlate(None) for each in rare)
    return exams.c.id.in_(union_all(*found))


def _dates_meant(text: str) -> list[date]:
    """Every date that the text could be. A search for 01/02/2026 finds both readings."""
    words = " ".join(re.findall(r"\w+", text))
    found = []
    for spelling in _DATE_SPELLINGS:
        with suppress(ValueError):
            found.append(datetime.strptime(words, spelling).date())
    return found
