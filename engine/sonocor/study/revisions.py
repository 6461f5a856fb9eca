"""Whether a study still says what was signed.

A study's revision is a digest of all that its report is made from. So a change that the report does
not show leaves a signature standing, and one that is undone gives it back.
"""

import hashlib
import sqlite3

import msgspec

from sonocor.study.kinds import KINDS

NO_REVISION = -1
"""That of a signature which came from another store, already outdated."""

_OWN = """
SELECT name, patient_id, birth_date, sex, title, day, state, indication, conclusion,
    conclusion_basis
FROM studies JOIN patients ON patient = key JOIN contents ON study = id WHERE id = ?
"""
_DRAWN = """
SELECT id, title, state, iif(kind = 'plaque', conclusion, NULL)
FROM studies JOIN contents ON study = id
WHERE patient = ? AND day = ? AND kind = ? AND NOT binned ORDER BY added_at
"""


def revise(db: sqlite3.Connection, patient_key: int, study_id: str | None = None) -> None:
    """Take up a change to one study of a patient, or with None to the patient themselves."""
    query = "SELECT id, kind, day FROM studies WHERE patient = ?"
    for each, kind, day in db.execute(query, (patient_key,)).fetchall():
        if study_id in (None, each) or KINDS[kind].draws_on:
            rows = db.execute(_OWN, (each,)).fetchall()
            for drawn in KINDS[kind].draws_on:
                rows += db.execute(_DRAWN, (patient_key, day, drawn)).fetchall()
            digest = hashlib.sha256(msgspec.msgpack.encode([tuple(row) for row in rows])).digest()
            revision = int.from_bytes(digest[:7])
            db.execute("UPDATE studies SET revision = ? WHERE id = ?", (revision, each))
    update_statuses(db, patient_key)


def update_statuses(db: sqlite3.Connection, patient_key: int) -> None:
    """Of the studies that were ever signed, those whose report stands are signed now."""
    db.execute(
        "UPDATE studies SET status = "
        "iif(EXISTS (SELECT 1 FROM standing WHERE study = studies.id), 'signed', 'draft') "
        "WHERE patient = ? AND EXISTS (SELECT 1 FROM signatures WHERE study = studies.id)",
        (patient_key,),
    )
