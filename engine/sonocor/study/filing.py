"""Moving studies between patients, and in and out of the bin."""

import tempfile
from pathlib import Path

from sonocor.core.errors import SonocorError
from sonocor.study import originals
from sonocor.study.database import Database
from sonocor.study.patients import Patient, patient_of
from sonocor.study.revisions import revise

MOVED = "Move from"
"""How the trail's line about a move begins. It goes on to name both patients."""

_PATIENT = "SELECT * FROM studies JOIN patients ON patient = key WHERE id = ?"


class Filing:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self.originals = folder / "originals"
        self._unfinished = folder / "unfinished"

    def move(self, study_id: str, patient: Patient) -> None:
        """File a study under another patient. Reports signed so far stay as they were."""
        with self._database.writing() as db:
            before = patient_of(db.execute(_PATIENT, (study_id,)).fetchone())
            if before.key == patient.key:
                return
            db.execute("UPDATE studies SET patient = ? WHERE id = ?", (patient.key, study_id))
            for key in (patient.key, before.key):
                revise(db, key, study_id)
            action = f"{MOVED} “{before.identity}” to “{patient.identity}”"
            self._database.log(db, study_id, action)

    def set_binned(self, study_id: str, binned: bool) -> None:
        with self._database.writing() as db:
            db.execute("UPDATE studies SET binned = ? WHERE id = ?", (binned, study_id))
            revise(db, db.execute(_PATIENT, (study_id,)).fetchone()["key"], study_id)
            self._database.log(db, study_id, "Move to the bin" if binned else "Take out of the bin")

    def erase(self, study_id: str) -> None:
        """Delete a study in the bin for ever, unless it was ever signed.

        Its trail keeps who and when, and its patient goes too unless they have another study.
        """
        with self._database.writing() as db:
            if db.execute("SELECT 1 FROM signatures WHERE study = ?", (study_id,)).fetchone():
                raise SonocorError("A study with a signed report is kept, and stays in the bin.")
            query = "DELETE FROM studies WHERE id = ? AND binned RETURNING patient"
            if not (erased := db.execute(query, (study_id,)).fetchall()):
                raise SonocorError("Only a study in the bin can be deleted for ever.")
            db.execute(
                "DELETE FROM patients WHERE key = ? "
                "AND NOT EXISTS (SELECT 1 FROM studies WHERE patient = key)",
                tuple(erased[0]),
            )
            db.execute("UPDATE trail SET action = '' WHERE study = ?", (study_id,))
            db.execute("INSERT INTO incoming VALUES (?)", (study_id,))
            self._database.log(db, study_id, "Delete for ever")
        self.discard(study_id)
        self._database.scrub()

    def discard(self, study_id: str) -> None:
        """Remove the copied original of a study that was never added, or has been erased."""
        with self._database.writing() as db:
            if db.execute("DELETE FROM incoming WHERE study = ?", (study_id,)).rowcount:
                originals.remove(self.originals / study_id)

    def scratch(self) -> tempfile.TemporaryDirectory[str]:
        """A temporary folder as private as the store, which `sweep` removes after a crash."""
        self._unfinished.mkdir(exist_ok=True)
        return tempfile.TemporaryDirectory(dir=self._unfinished)

    def sweep(self) -> None:
        """Discard what a crash left half done. Call it when no other work is running."""
        originals.remove(self._unfinished)
        with self._database.reading() as db:
            left = db.execute("SELECT study FROM incoming").fetchall()
        for (study_id,) in left:
            self.discard(study_id)
