"""The patient list, and the matching that keeps a file with the right person."""

import functools
from datetime import date

import msgspec
from sqlalchemy import ColumnElement, Connection, exists, select

from sonocor.core.errors import SonocorError
from sonocor.core.origin import Identity
from sonocor.core.text import listed
from sonocor.storage.database import Database
from sonocor.storage.memory import remembered
from sonocor.storage.schema import contents, exams, inbox, patients, signatures, studies
from sonocor.study.originals import Original
from sonocor.study.patients import (
    Patient,
    PatientIdTaken,
    PatientInDoubt,
    completed,
    differences,
    fold,
    objection,
)
from sonocor.study.store.exams import made_about
from sonocor.study.store.rows import patient_of, patient_row
from sonocor.study.store.search import holding_words, index_words
from sonocor.study.store.standing import take_stock
from sonocor.study.worklist import Waiting

DETAILS_CHANGED = "Change patient details"
"""How the trail's line about a correction begins. It goes on to quote the details."""

_SEARCH_LIMIT = 100


class Patients:
    def __init__(self, database: Database) -> None:
        self.database = database

    @remembered
    def get(self, key: int) -> Patient:
        with self.database.reading() as db:
            return patient_by_key(db, key)

    def with_id(self, patient_id: str) -> list[Patient]:
        with self.database.reading() as db:
            return _holders(db, Identity(patient_id=patient_id))

    def match(
        self,
        named: Identity,
        intended: Patient | None = None,
        study_uid: str = "",
        day: date | None = None,
    ) -> Patient | None:
        """Whose a file is, or None for a new patient's. See `matching`."""
        with self.database.reading() as db:
            return matching(db, named, intended, study_uid, day)

    @remembered
    def search(self, text: str) -> list[Patient]:
        """The newest hundred identified patients whose name or id holds each word."""
        with self.database.reading() as db:
            query = select(patients).where(patients.c.search != " ", *holding_words(db, text))
            rows = db.execute(query.order_by(patients.c["key"].desc()).limit(_SEARCH_LIMIT))
            return [patient_of(row) for row in rows.mappings()]

    def add(self, identity: Identity) -> Patient:
        with self.database.writing() as db:
            _check_id_is_free(db, identity)
            return insert_patient(db, identity)

    def update(self, key: int, identity: Identity) -> None:
        """Correct a patient's details. Their signed reports then need amending."""
        with self.database.writing() as db:
            before = patient_by_key(db, key)
            if fold(identity.patient_id) != fold(before.identity.patient_id):
                _check_id_is_free(db, identity)
            _rewrite(self.database, db, before, identity)

    def delete(self, key: int) -> None:
        """Forget a patient who has no study, in the bin or out of it."""
        with self.database.spare_room():
            with self.database.writing() as db:
                if not forget_if_empty(db, key):
                    raise SonocorError(
                        "A patient with a study, even in the bin or the inbox, is kept."
                    )
                self.database.log(db, None, "Delete a patient with no studies")
            self.database.scrub()


def patient_by_key(db: Connection, key: int) -> Patient:
    row = db.execute(select(patients).where(patients.c["key"] == key)).mappings().first()
    if row is None:
        raise SonocorError("That patient is no longer in the store.")
    return patient_of(row)


def insert_patient(db: Connection, identity: Identity) -> Patient:
    row = patient_row(identity)
    key = db.execute(patients.insert().returning(patients.c["key"]), row).scalar_one()
    index_words(db, key, "", row["search"])
    return Patient(key, identity)


def forget_if_empty(db: Connection, key: int) -> bool:
    """Delete a patient who has no exam, unless a file in the inbox may be theirs."""
    waiting = (msgspec.json.decode(item, type=Waiting) for item in db.scalars(select(inbox.c.item)))
    if any(key in (item.patient, *item.candidates) for item in list(waiting)):
        return False
    unused = ~exists().where(exams.c.patient == key)
    query = patients.delete().where(patients.c["key"] == key, unused).returning(patients.c.search)
    if (searched := db.scalar(query)) is not None:
        index_words(db, key, searched, "")
    return searched is not None


def matching(
    db: Connection, named: Identity, intended: Patient | None, study_uid: str, day: date | None
) -> Patient | None:
    """The `intended` patient; else the one whose exam the file is of; else the one with its ID.

    A name alone matches no one. Raises `PatientInDoubt` if the file disagrees with the patient, or
    with what their other files have said, or if it could be more than one person's.
    """
    if intended:
        intended = patient_by_key(db, intended.key)
        if reason := objection(named, _all_said(db, intended)):
            raise PatientInDoubt(reason, [intended])
        return intended
    if study_uid and (known := _of_same_exam(db, named, study_uid, day)):
        return known
    holders = _holders(db, named)
    clashes = {each: differences(named, _all_said(db, each)) for each in holders}
    fitting = [each for each in holders if not clashes[each]]
    if len(fitting) > 1:
        raise PatientInDoubt(f"{len(fitting)} patients have the ID {named.patient_id}.", fitting)
    if holders and not fitting:
        what = listed([*dict.fromkeys(clash for each in holders for clash in clashes[each])])
        raise PatientInDoubt(f"The ID is on file, but with another {what}.", holders)
    return next(iter(fitting), None)


def complete(database: Database, db: Connection, patient: Patient, named: Identity) -> None:
    """Fill in what a patient's details lack from a file with their ID, until one is signed for."""
    patient = patient_by_key(db, patient.key)  # they may have been corrected since they were chosen
    fuller = completed(patient.identity, named)
    same_id = named.has_id and patient.identity.has_id and not differences(named, patient.identity)
    if same_id and fuller != patient.identity:
        own = select(studies.c.id).join(exams).where(exams.c.patient == patient.key)
        if not db.scalar(select(exists().where(signatures.c.study.in_(own)))):
            _rewrite(database, db, patient, fuller)


def _rewrite(database: Database, db: Connection, patient: Patient, identity: Identity) -> None:
    if identity == patient.identity:
        return
    own_row, row = patients.c["key"] == patient.key, patient_row(identity)
    before = db.execute(select(patients.c.search).where(own_row)).scalar_one()
    db.execute(patients.update().where(own_row), row)
    index_words(db, patient.key, before, row["search"])
    action = f"{DETAILS_CHANGED} from “{patient.identity}” to “{identity}”"
    own = select(studies.c.id).join(exams).where(exams.c.patient == patient.key)
    for study_id in db.scalars(own).all():
        database.log(db, study_id, action)
    take_stock(db, patient.key)


def _holders(db: Connection, identity: Identity) -> list[Patient]:
    """The same number from another issuer is another ID."""
    if not identity.has_id:
        return []
    query = select(patients).where(patients.c.folded_id == fold(identity.patient_id))
    found = map(patient_of, db.execute(query.order_by(patients.c["key"])).mappings())
    issuer = Identity(issuer=identity.issuer)
    return [each for each in found if not differences(issuer, each.identity)]


def _check_id_is_free(db: Connection, identity: Identity) -> None:
    if holders := _holders(db, identity):
        raise PatientIdTaken(holders[0])


def _originals(db: Connection, where: ColumnElement[bool]) -> list[tuple[int, Original]]:
    """Those of some studies, each with the key of the patient that it is under."""
    query = select(exams.c.patient, contents.c.original)
    rows = db.execute(
        query.select_from(contents.join(studies).join(exams))
        .where(where)
        .order_by(studies.c.added_at)
    )
    return [(key, msgspec.json.decode(text, type=Original)) for key, text in rows]


def _all_said(db: Connection, patient: Patient) -> Identity:
    """A file that a person filed here against what it names has no say."""

    def heed(known: Identity, said: Identity) -> Identity:
        return known if differences(known, said) else completed(known, said)

    files = _originals(db, exams.c.patient == patient.key)
    accounts = (said for _, each in files for said in (each.filed_as, each.identity))
    return functools.reduce(heed, accounts, patient.identity)


def _of_same_exam(
    db: Connection, named: Identity, study_uid: str, day: date | None
) -> Patient | None:
    """A late picture follows those that named the same person, wherever they have been filed.

    Some devices give every exam one UID, so that alone puts no one's name to a nameless picture.
    """
    files = _originals(db, (exams.c.study_uid == study_uid) & made_about(day))
    keys = {key for key, each in files if each.identity == named}
    patient = patient_by_key(db, keys.pop()) if len(keys) == 1 else None
    if patient and patient.identity.known and not named.known:
        reason = "It names no one, but its scanner says that it is part of this patient's exam."
        raise PatientInDoubt(reason, [patient])
    return patient
