"""The record at one moment, as an SQLite file, whichever database holds it."""

import io
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, create_engine

from sonocor.core.errors import StoreError
from sonocor.core.files import writing
from sonocor.storage.database import replace_record
from sonocor.storage.local import sqlite_engine
from sonocor.study.store import Store
from sonocor.study.store.checking import expected_files

_ROOM_TO_SPARE = 1.5
_MOST_IN_MEMORY = 2**30

Snapshot = tuple[IO[bytes], dict[str, str]]
"""The record as an SQLite file, and the originals that it expects."""


def snapshot(store: Store, beside: Path, locked: bool) -> AbstractContextManager[Snapshot]:
    """If the store's own disk is short of room, it is made beside the backup or, since nothing of
    a locked one may touch that disk in the clear, in memory."""
    needed = _ROOM_TO_SPARE * store.database.size_bytes()
    with writing(store.folder):
        if store.folder.is_dir() and shutil.disk_usage(store.folder).free > needed:
            return _in_folder(store.scratch.claim(), store)
    if not locked:
        return _in_folder(beside, store)
    if needed > _MOST_IN_MEMORY:
        raise StoreError(f"A locked backup needs {needed / 2**30:.1f} GB free in {store.folder}.")
    return _in_memory(store)


@contextmanager
def _in_folder(folder: Path, store: Store) -> Iterator[Snapshot]:
    """Where the system allows, the file loses its name before anything is written to it, and so
    ends with a killed process."""
    with writing(folder):
        descriptor, name = tempfile.mkstemp(dir=folder)
    engine = sqlite_engine(Path(name), "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
    try:
        with os.fdopen(descriptor, "rb") as file:
            with store.database.explained(), engine.connect() as copy:
                with suppress(PermissionError):
                    Path(name).unlink()
                expected = _copy_record(store, copy)
            yield file, expected
    finally:
        engine.dispose()
        Path(name).unlink(missing_ok=True)


@contextmanager
def _in_memory(store: Store) -> Iterator[Snapshot]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as memory:
        with create_engine("sqlite://", creator=lambda: memory).connect() as copy:
            expected = _copy_record(store, copy)
        yield io.BytesIO(memory.serialize()), expected


def _copy_record(store: Store, copy: Connection) -> dict[str, str]:
    with store.database.reading() as source:
        copy.exec_driver_sql("BEGIN")
        replace_record(source, copy)
        copy.commit()
        return expected_files(source)
