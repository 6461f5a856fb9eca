"""Moving studies between patients, and in and out of the bin."""

import sqlite3
from pathlib import Path

from sonocor.core.errors import SonocorError
from sonocor.study import originals
from sonocor.study.database import Database, mark_changed
from sonocor.study.kinds import KINDS
from sonocor.study.patients import Patient, patient_of


def touch_dependants(db: sqlite3.Connection, study_id: str) -> None:
    """Mark as changed the studies of the same visit whose reports draw on this one."""
    query = "SELECT kind, patient, day FROM studies WHERE id = ?"
    kind, patient, day = db.execute(query, (study_id,)).fetchone()
    for name, dependant in KINDS.items():
        if kind in dependant.draws_on:
            mark_changed(db, "patient = ? AND day = ? AND kind = ?", patient, day, name)


class Filing:
    def __init__(self, database: Database, originals_folder: Path) -> None:
        self._database = database
        self.originals = originals_folder

    def move(self, study_id: str, patient: Patient) -> None:
        """File a study under another patient. Reports signed so far stay as they were."""
        with self._database.writing() as db:
            query = "SELECT * FROM studies JOIN patients ON patient = key WHERE id = ?"
            before = patient_of(db.execute(query, (study_id,)).fetchone())
            if before.key == patient.key:
                return
            touch_dependants(db, study_id)
            db.execute("UPDATE studies SET patient = ? WHERE id = ?", (patient.key, study_id))
            touch_dependants(db, study_id)
            mark_changed(db, "id = ?", study_id)
            action = f"Move from “{before.identity}” to “{patient.identity}”"
            self._database.log(db, study_id, action)

    def set_binned(self, study_id: str, binned: bool) -> None:
        with self._database.writing() as db:
            db.execute("UPDATE studies SET binned = ? WHERE id = ?", (binned, study_id))
            touch_dependants(db, study_id)
            self._database.log(db, study_id, "Move to the bin" if binned else "Take out of the bin")

    def erase(self, study_id: str) -> None:
        """Delete a study in the bin for ever, unless it was ever signed. Its trail stays."""
        with self._database.writing() as db:
            if db.execute("SELECT 1 FROM signatures WHERE study = ?", (study_id,)).fetchone():
                raise SonocorError("A study with a signed report is kept, and stays in the bin.")
            if not db.execute("DELETE FROM studies WHERE id = ? AND binned", (study_id,)).rowcount:
                raise SonocorError("Only a study in the bin can be deleted for ever.")
            db.execute("INSERT INTO incoming VALUES (?)", (study_id,))
            self._database.log(db, study_id, "Delete for ever")
        self.discard(study_id)

    def discard(self, study_id: str) -> None:
        """Remove the copied original of a study that was never added, or has been erased."""
        with self._database.writing() as db:
            if db.execute("DELETE FROM incoming WHERE study = ?", (study_id,)).rowcount:
                originals.remove(self.originals / study_id)

    def sweep(self) -> None:
        """Discard what a crash left half imported. Call it when no import is running."""
        with self._database.reading() as db:
            left = db.execute("SELECT study FROM incoming").fetchall()
        for (study_id,) in left:
            self.discard(study_id)
