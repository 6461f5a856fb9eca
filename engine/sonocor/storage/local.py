"""One workstation's database: an SQLite file in its private data folder."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, Engine, QueuePool, create_engine
from sqlalchemy.exc import OperationalError

from sonocor.core.errors import StoreDamaged, StoreError
from sonocor.core.files import DATABASE, sync_folder
from sonocor.storage import schema
from sonocor.storage.database import Database, refuse_newer

FILE_NAMES = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm")

_RESERVE_BYTES = 2**20
_PATIENCE_MS = 20_000
_BRIEF_PATIENCE_MS = 2_000
_SAFE = (
    "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; "
    "PRAGMA foreign_keys = ON;"
)
_LOGGED = "PRAGMA journal_mode = WAL"  # so that a reader never waits for a writer
_EXCLUSIVE = (
    f"PRAGMA busy_timeout = {_BRIEF_PATIENCE_MS}; PRAGMA locking_mode = EXCLUSIVE; "
    "BEGIN EXCLUSIVE; COMMIT;"
)


def sqlite_engine(path: Path, pragmas: str, single: bool = False) -> Engine:
    """Its connections never make the file, and leave transactions to their caller."""

    def connect() -> sqlite3.Connection:
        address = f"{path.absolute().as_uri()}?mode=rw"
        db = sqlite3.connect(
            address, _PATIENCE_MS / 1000, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            db.executescript(pragmas)
        except sqlite3.Error:
            db.close()
            raise
        return db

    size = {"pool_size": 1, "max_overflow": 0} if single else {"max_overflow": -1}
    return create_engine(
        "sqlite://", creator=connect, poolclass=QueuePool, hide_parameters=True, **size
    )


class LocalDatabase(Database):
    """`version` is the file's format. One below the schema's must be migrated before use."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / DATABASE
        self._scrub_due = False
        self._reserve = folder / "reserve"
        super().__init__(sqlite_engine(self.path, _SAFE))
        try:
            self._open()
        except BaseException:
            self.engine.dispose()
            raise

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Raises `StoreError` if another program has the store open, and keeps all others out.

        SQLite itself knows who has: each connection holds a shared lock for as long as it lives.
        """
        shared = self.engine
        shared.dispose()
        self.engine = sqlite_engine(self.path, f"{_EXCLUSIVE} {_SAFE}", single=True)
        try:
            self._take_the_file()
            yield
        finally:
            self.engine.dispose()
            self.engine = shared
            with suppress(StoreError):
                self.read_version()  # for the shared lock

    @contextmanager
    def in_turn(self) -> Iterator[None]:
        """Of programs that start together, one at a time makes or migrates the store."""
        with self.explained(), FileLock(self.path.with_name("store.lock")):
            yield

    @contextmanager
    def spare_room(self) -> Iterator[None]:
        """A file is kept only to be given up here, and as much of it as fits is then taken back."""
        self._give_up_reserve()
        try:
            yield
        finally:
            self._take_reserve()

    def close(self) -> None:
        with self.spare_room():
            super().close()

    def scrub(self, wait: bool = True) -> bool:
        """Empty the write-ahead log, whose old pages still hold what was deleted."""
        with self.explained(), self.engine.connect() as db:
            db.exec_driver_sql(f"PRAGMA busy_timeout = {_BRIEF_PATIENCE_MS * wait}")
            try:
                self._scrub_due = bool(
                    db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
                )
            finally:
                db.exec_driver_sql(f"PRAGMA busy_timeout = {_PATIENCE_MS}")
        return not self._scrub_due

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A scrub that a reader held up is tried again as each reader ends."""
        with super().reading() as db:
            yield db
        if self._scrub_due:
            self.scrub(wait=False)

    def faults(self) -> list[str]:
        with self.reading() as db:
            found = db.exec_driver_sql("PRAGMA integrity_check(5)").scalars().all()
            if db.exec_driver_sql("PRAGMA foreign_key_check").first():
                return ["rows are missing that others refer to"]
        return [" ".join(fault.split()) for fault in found if fault != "ok"]

    def size_bytes(self) -> int:
        query = "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
        with self.reading() as db:
            return db.exec_driver_sql(query).scalar_one()

    def copy_to(self, path: Path) -> None:
        with self.explained(), self.engine.connect() as db:
            db.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def read_version(self) -> int:
        with self.reading() as db:
            return db.exec_driver_sql("PRAGMA user_version").scalar_one()

    def damaged(self, cause: str) -> StoreDamaged:
        return StoreDamaged(
            f"The store in {self.path.parent} is damaged: {cause}. Restore a backup of it."
        )

    def _open(self) -> None:
        folder = self.path.parent
        with self.explained():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.chmod(folder.stat().st_mode & 0o700)
            has_originals = any(folder.glob("originals/*"))  # first: another may be starting too
            if not self.path.exists():
                if has_originals:
                    raise self.damaged(f"{DATABASE} is missing")
                self._create()
            if not self.path.stat().st_size:
                raise self.damaged(f"{DATABASE} is empty")
        self._give_up_reserve()  # even a reader needs room, for the log's index
        self.version = self.read_version()
        refuse_newer(self.version)
        if self.version < 1:
            raise self.damaged(f"{DATABASE} holds no Sonocor store")
        self._take_reserve()
        with self.explained(), self.engine.connect() as db:
            db.exec_driver_sql(_LOGGED)  # which one that was unpacked from a backup is not
        if self.version < schema.VERSION:
            self.engine.dispose()  # or it would keep out another program that is migrating it

    def _create(self) -> None:
        """Make an empty store under another name first, so that a kill leaves none or all of it."""
        new = self.path.with_name("store.new")
        with self.in_turn():
            if self.path.exists():
                return
            new.write_bytes(b"")
            engine = sqlite_engine(new, "PRAGMA journal_mode = OFF;")
            try:
                with engine.connect() as db:
                    db.exec_driver_sql("BEGIN")
                    schema.create(db)
                    db.commit()
            finally:
                engine.dispose()
            with closing(sqlite3.connect(new)) as made:
                made.execute(_LOGGED)
            new.replace(self.path)
            sync_folder(self.path.parent)

    def _take_the_file(self) -> None:
        with self.explained():
            try:
                self.engine.connect().close()
            except OperationalError as error:
                if _code(error.orig) != sqlite3.SQLITE_BUSY:
                    raise
                raise StoreError(
                    "Another Sonocor window or command has this store open. Nothing was changed. "
                    "Close it, and try again."
                ) from error

    def _give_up_reserve(self) -> None:
        with suppress(OSError):
            if shutil.disk_usage(self.path.parent).free < _RESERVE_BYTES:
                self._reserve.unlink()

    def _take_reserve(self) -> None:
        with suppress(OSError), self._reserve.open("ab", buffering=0) as reserve:
            reserve.write(bytes(max(_RESERVE_BYTES - reserve.tell(), 0)))

    def _begin(self, db: Connection, writes: bool) -> None:
        db.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    def _meaning(self, error: BaseException) -> StoreError:
        code = _code(error)
        lost = str(error).startswith(("no such table", "no such column", "Could not decode"))
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or lost:
            return self.damaged(str(error).partition(" with text")[0])
        advice = {
            sqlite3.SQLITE_BUSY: "Another program is busy with it. Try again when that has ended.",
            sqlite3.SQLITE_CONSTRAINT: "",
        }.get(code, "Check that the disk has room and that the folder can be written to.")
        return StoreError(f"The store in {self.path.parent} could not be used ({error}). {advice}")


def _code(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
