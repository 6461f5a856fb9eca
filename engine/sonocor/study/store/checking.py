"""Whether a store is whole: its database, each study's findings, each report and each original."""

import hashlib
from collections.abc import Iterable, Iterator

import msgspec
from sqlalchemy import Connection, select

from sonocor.core.errors import SonocorError, StoreDamaged
from sonocor.core.progress import Progress, part, silent
from sonocor.storage.schema import arrays, contents, inbox, reports, studies
from sonocor.storage.vault import Vault
from sonocor.study.originals import Original
from sonocor.study.store import Store
from sonocor.study.store.originals import stored_name
from sonocor.study.store.states import read_state
from sonocor.study.worklist import WAITING, Waiting


def check(store: Store, progress: Progress = silent) -> list[str]:
    """A sentence for each fault. Empty if all is whole."""
    try:
        if faults := record_faults(store, part(progress, 0, 0.3)):
            return faults
        with store.database.reading() as db:
            expected = expected_files(db)
    except StoreDamaged as error:
        return [str(error)]
    lacking = []
    for done, (name, digest) in enumerate(expected.items()):
        progress(0.3 + 0.7 * done / len(expected), "Checking the originals")
        if not is_whole(store.vault, name, digest):
            lacking.append(name)
    return [f"{name} is missing or has changed." for name in still_expected(store, lacking)]


def still_expected(store: Store, names: list[str]) -> list[str]:
    """Those of these originals that no one has erased, or taken from the inbox, meanwhile."""
    if not names:
        return []
    with store.database.reading() as db:
        expected = expected_files(db)
    return [name for name in names if name in expected]


def record_faults(store: Store, progress: Progress = silent) -> list[str]:
    """The faults of the database alone."""
    if faults := store.database.faults():
        return [f"The database is damaged: {fault}." for fault in faults]
    with store.database.reading() as db:
        return [*_study_faults(db, progress), *_report_faults(db)]


def expected_files(db: Connection) -> dict[str, str]:
    """The hash of every original, by its name in the vault."""
    query = (
        select(*contents.c["study", "original"]).join(studies).where(studies.c.exam.is_not(None))
    )
    try:
        held = {key: msgspec.json.decode(text, type=Original) for key, text in db.execute(query)}
        for key, text in db.execute(select(*inbox.c["id", "item"])):
            held[key] = msgspec.json.decode(text, type=Waiting).original
    except msgspec.DecodeError as error:
        raise StoreDamaged("The database is damaged: a list of originals is unreadable.") from error
    return {
        stored_name(key, name): digest
        for key, original in held.items()
        for name, digest in original.sha256.items()
    }


def is_whole(vault: Vault, name: str, digest: str) -> bool:
    try:
        return hash_of(vault.blocks(name)) == digest
    except OSError:
        return False


def hash_of(blocks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block)
    return digest.hexdigest()


def _study_faults(db: Connection, progress: Progress) -> Iterator[str]:
    analysed = (studies.c.exam.is_not(None), studies.c.status != WAITING)
    rows = db.execute(select(*studies.c["id", "kind"]).where(*analysed)).all()
    for done, (study_id, kind) in enumerate(rows):
        progress(done / len(rows), "Checking the findings")
        parts = db.execute(
            select(*arrays.c["name", "data"]).where(arrays.c.study == study_id)
        ).all()
        try:
            whole = all(hash_of([data]) == name for name, data in parts)
            whole = whole and read_state(db, study_id, kind) is not None
        except (SonocorError, KeyError):
            whole = False
        if not whole:
            yield f"The findings of study {study_id} are damaged."


def _report_faults(db: Connection) -> Iterator[str]:
    for key, digest in db.execute(select(*reports.c["key", "sha256"])).all():
        pdf = db.execute(select(reports.c.pdf).where(reports.c["key"] == key)).scalar_one()
        if hash_of([pdf]) != digest:
            yield f"Signed report {key} is damaged."
