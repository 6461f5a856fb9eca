"""The patient list, and the checks that keep a study with the right person."""

import re
import sqlite3
import unicodedata
from dataclasses import dataclass
from datetime import date

from sonocor.core.errors import SonocorError
from sonocor.core.origin import Identity
from sonocor.study.database import Database
from sonocor.study.revisions import revise

_PLAIN_LETTERS = str.maketrans("ıłøđ", "ilod")
_NO_ID = re.compile(r"anon(ymous|ymi[sz]ed)?|unknown|none|n/?a|no ?id|x*|0*|\W*")
"""What scanners and anonymisers put in place of an id. Many people share each."""

DETAILS_CHANGED = "Change patient details"
"""How the trail's line about a correction begins. It goes on to quote the details."""


@dataclass(frozen=True)
class Patient:
    key: int
    identity: Identity


class PatientIdTaken(SonocorError):
    """Another patient already has this id."""

    def __init__(self, holder: Patient) -> None:
        identity = holder.identity
        super().__init__(f"The ID {identity.patient_id} belongs to {identity.display_name}.")
        self.holder = holder


def fold(text: str) -> str:
    """Text as it is searched: no case, and no accents or strokes."""
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN_LETTERS))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def search_words(text: str) -> list[str]:
    return fold(text).replace(",", " ").split()


def differences(one: Identity, other: Identity) -> list[str]:
    """The details that both give and that disagree. The order of a name's words is ignored."""
    pairs: dict[str, list[object]] = {
        "name": [sorted(re.findall(r"\w+", fold(each.name))) for each in (one, other)],
        "ID": [fold(each.patient_id) for each in (one, other)],
        "date of birth": [each.birth_date for each in (one, other)],
        "sex": [each.sex for each in (one, other)],
    }
    return [what for what, (a, b) in pairs.items() if a and b and a != b]


def patient_of(row: sqlite3.Row) -> Patient:
    born = date.fromisoformat(row["birth_date"]) if row["birth_date"] else None
    return Patient(row["key"], Identity(row["name"], row["patient_id"], born, row["sex"]))


def insert_patient(db: sqlite3.Connection, identity: Identity) -> int:
    cursor = db.execute("INSERT INTO patients VALUES (NULL, ?, ?, ?, ?, ?, ?)", _columns(identity))
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def _columns(identity: Identity) -> tuple[str | None, ...]:
    born = identity.birth_date.isoformat() if identity.birth_date else None
    search = fold(f"{identity.name} {identity.patient_id}")
    return identity.name, identity.patient_id, born, identity.sex, fold(identity.patient_id), search


class Patients:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, key: int) -> Patient:
        return self._select("key = ?", key)[0]

    def with_id(self, patient_id: str) -> list[Patient]:
        folded = fold(patient_id)
        return [] if _NO_ID.fullmatch(folded) else self._select("folded_id = ?", folded)

    def match(self, identity: Identity) -> Patient | None:
        """The patient who has this id and no detail against it. A name alone matches no one."""
        holders = self.with_id(identity.patient_id)
        return next((p for p in holders if not differences(p.identity, identity)), None)

    def search(self, text: str) -> list[Patient]:
        """The first hundred identified patients whose name or id holds each word."""
        words = search_words(text)
        where = " AND ".join(["search != ' '", *["instr(search, ?)"] * len(words)])
        return self._select(f"{where} ORDER BY key DESC LIMIT 100", *words)

    def add(self, identity: Identity) -> Patient:
        self._check_id_is_free(identity)
        with self._database.writing() as db:
            return Patient(insert_patient(db, identity), identity)

    def update(self, key: int, identity: Identity) -> None:
        """Correct a patient's details. Their signed reports then need amending."""
        before = self.get(key).identity
        if identity == before:
            return
        if fold(identity.patient_id) != fold(before.patient_id):
            self._check_id_is_free(identity)
        action = f"{DETAILS_CHANGED} from “{before}” to “{identity}”"
        with self._database.writing() as db:
            db.execute(
                "UPDATE patients SET (name, patient_id, birth_date, sex, folded_id, search) "
                "= (?, ?, ?, ?, ?, ?) WHERE key = ?",
                (*_columns(identity), key),
            )
            revise(db, key)
            for row in db.execute("SELECT id FROM studies WHERE patient = ?", (key,)).fetchall():
                self._database.log(db, row["id"], action)

    def _check_id_is_free(self, identity: Identity) -> None:
        if holders := self.with_id(identity.patient_id):
            raise PatientIdTaken(holders[0])

    def _select(self, where: str, *values: object) -> list[Patient]:
        with self._database.reading() as db:
            rows = db.execute(f"SELECT * FROM patients WHERE {where}", values)
            return [patient_of(row) for row in rows]
