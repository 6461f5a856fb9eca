"""Stored studies as they were left, and each one's view of its patient's others."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec
from sqlalchemy import Row, select

from sonocor.core.errors import InputError, SonocorError
from sonocor.core.modality import History, Related
from sonocor.storage.database import Database
from sonocor.storage.memory import remembered
from sonocor.storage.schema import contents, studies
from sonocor.study.kinds import CAROTID_EXAM, ECG_EXAM, KINDS, read_again
from sonocor.study.originals import Original
from sonocor.study.store.originals import Originals
from sonocor.study.store.states import read_state
from sonocor.study.store.worklist import Worklist
from sonocor.study.study import Study
from sonocor.study.worklist import SIGNED, WAITING, Entry

_STATES_KEPT = {CAROTID_EXAM: 1024, ECG_EXAM: 2}


class Reader:
    def __init__(self, database: Database, worklist: Worklist, originals: Originals) -> None:
        self.database, self.worklist, self.originals = database, worklist, originals
        self._states = {
            exam: functools.lru_cache(count)(self._read_state)
            for exam, count in _STATES_KEPT.items()
        }

    def entry(self, study_id: str) -> Entry:
        entry = self.worklist.get(study_id)
        if entry is None:
            raise SonocorError("That study is no longer in the store.")
        return entry

    def load(self, study_id: str, with_source: bool = True) -> Study:
        """The study exactly as it was left. Nothing is analysed again.

        Without its source, it opens even if its original is damaged. A waiting one has no state.
        """
        self.database.saves.wait(study_id)
        # Its revision is read before its state, so a save in between is caught as a conflict.
        entry, words = self.entry(study_id), self._contents(study_id)
        study = Study(
            entry.kind,
            self.source(entry) if with_source else None,
            None if entry.status == WAITING else self.state(entry),
            title=entry.title,
            conclusion=words.conclusion,
            conclusion_basis=words.conclusion_basis,
            label=entry.label,
            id=study_id,
            revision=entry.revision,
        )
        return self._placed(study, entry)

    def refreshed(self, study: Study) -> Study:
        """The study with the patient, exam and history that it has in the store now."""
        return self._placed(study, self.entry(study.id))

    def original(self, study_id: str) -> Original:
        return msgspec.json.decode(self._contents(study_id).original, type=Original)

    def made_by(self, study_id: str) -> tuple[str, str]:
        """The version of Sonocor that analysed the study, and the models behind its result."""
        row = self._contents(study_id)
        return row.made_by, row.models or ""

    def source(self, entry: Entry) -> Any:
        """Read the study's original, once its hash shows that it is intact."""
        original = self.original(entry.id)
        if not original.entry:
            return None
        path = self.originals.verified_path(entry.id, original)
        try:
            source = read_again(entry.kind, path, original.options)
        except InputError as refusal:
            if entry.kind != "ecg" or entry.status == WAITING:
                raise
            from sonocor.ecg.modality import without_trace

            return without_trace(self.state(entry), refusal)
        # Marks that were stored on a video's frames as it codes them stay on those.
        turned = getattr(source, "quarter_turns", 0) and entry.status != WAITING
        if turned and not self.state(entry).screen.quarter_turns:
            return source.unturned()
        return source

    def state(self, entry: Entry) -> Any:
        """The last few are kept, since a screen reads those that it quotes at each change."""
        self.database.saves.wait(entry.id)
        return self._states[KINDS[entry.kind].exam](entry.id, entry.kind, self._version(entry.id))

    @remembered
    def _version(self, study_id: str) -> tuple[object, ...]:
        query = select(*studies.c["revision", "last_save"]).where(studies.c.id == study_id)
        with self.database.reading() as db:
            return tuple(db.execute(query).one_or_none() or ())

    @remembered
    def conclusions(self, study_ids: tuple[str, ...]) -> dict[str, str | None]:
        query = select(*contents.c["study", "conclusion"]).where(contents.c.study.in_(study_ids))
        with self.database.reading() as db:
            return {row.study: row.conclusion for row in db.execute(query)}

    def _read_state(self, study_id: str, kind: str, version: tuple[object, ...]) -> Any:
        with self.database.reading() as db:
            return read_state(db, study_id, kind)

    def _contents(self, study_id: str) -> Row[Any]:
        plain = contents.c["original", "made_by", "models", "conclusion", "conclusion_basis"]
        with self.database.reading() as db:
            row = db.execute(select(*plain).where(contents.c.study == study_id)).first()
        if row is None:
            raise SonocorError("That study is no longer in the store.")
        return row

    def _placed(self, study: Study, entry: Entry) -> Study:
        return replace(
            study,
            patient=entry.patient.identity,
            patient_key=entry.patient.key,
            day=entry.day,
            exam=entry.exam.details,
            exam_id=entry.exam.id,
            history=StoredHistory(self, entry, set()),
        )


class StoredHistory(History):
    """The patient's other studies, as the store holds them at each call.

    `consulted` gathers the ids of those whose state or original has been read through it.
    """

    def __init__(self, reader: Reader, entry: Entry, consulted: set[str]) -> None:
        self._reader, self._entry, self.consulted = reader, entry, consulted
        self.patient, self.day, self.exam = entry.patient.identity, entry.day, entry.exam.details

    def same_exam(self, kind: str) -> Sequence[Related]:
        return self._others(lambda each: self._beside(each) and _is_analysed(each, kind))

    def waiting(self) -> Sequence[Related]:
        return self._others(lambda each: self._beside(each) and each.status == WAITING)

    def earlier(self, kind: str) -> Sequence[Related]:
        return self._others(lambda each: self._before(each) and _is_analysed(each, kind))[::-1]

    def _beside(self, other: Entry) -> bool:
        return other.exam.id == self._entry.exam.id

    def _before(self, other: Entry) -> bool:
        return not self._beside(other) and other.came_before(self._entry)

    def _others(self, wanted: Callable[[Entry], bool]) -> list[Related]:
        entries = self._reader.worklist.of_patient(self._entry.patient.key)
        chosen = [(n, e) for n, e in enumerate(entries) if e.id != self._entry.id and wanted(e)]
        conclusions = self._reader.conclusions(tuple(entry.id for _, entry in chosen))
        return [self._related(entry, conclusions.get(entry.id), order) for order, entry in chosen]

    def _related(self, entry: Entry, conclusion: str | None, order: int) -> Related:
        def state() -> Any:
            self.consulted.add(entry.id)
            return self._reader.state(entry)

        def source() -> Any:
            self.consulted.add(entry.id)
            return self._reader.source(entry)

        history = StoredHistory(self._reader, entry, self.consulted)
        about = (entry.id, entry.title, entry.day)
        signed = entry.status == SIGNED
        return Related(*about, state, source, conclusion, order, history, entry.what, signed)


def _is_analysed(entry: Entry, kind: str) -> bool:
    return entry.kind == kind and entry.status != WAITING
