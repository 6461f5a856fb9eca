"""The store's SQLite file: its tables, its version and its transactions."""

import getpass
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

from sonocor.core.errors import SonocorError

FORMAT_VERSION = 1
FILE_NAME = "store.sqlite"

_SCHEMA = """
CREATE TABLE patients (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL, patient_id TEXT NOT NULL, birth_date TEXT, sex TEXT NOT NULL,
    folded_id TEXT NOT NULL, search TEXT NOT NULL
);
CREATE INDEX patients_by_id ON patients (folded_id);
CREATE TABLE studies (
    id TEXT PRIMARY KEY,
    patient INTEGER NOT NULL REFERENCES patients,
    kind TEXT NOT NULL, title TEXT NOT NULL, day TEXT NOT NULL, added_at TEXT NOT NULL,
    status TEXT NOT NULL, binned INTEGER NOT NULL DEFAULT 0, revision INTEGER NOT NULL DEFAULT 0,
    label TEXT NOT NULL DEFAULT '', fingerprint TEXT NOT NULL
);
CREATE INDEX studies_newest ON studies (binned, added_at, status, patient, day);
CREATE INDEX studies_by_patient ON studies (patient, day);
CREATE INDEX studies_by_original ON studies (fingerprint);
CREATE TABLE contents (
    study TEXT PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
    original TEXT NOT NULL, made_by TEXT NOT NULL,
    state BLOB, models TEXT, indication TEXT, conclusion TEXT, conclusion_basis TEXT
);
CREATE TABLE arrays (
    study TEXT NOT NULL REFERENCES studies ON DELETE CASCADE, name TEXT NOT NULL,
    data BLOB NOT NULL, PRIMARY KEY (study, name)
);
CREATE TABLE measurements (
    study TEXT NOT NULL REFERENCES studies ON DELETE CASCADE,
    key TEXT NOT NULL, name TEXT NOT NULL, value REAL NOT NULL, unit TEXT NOT NULL,
    site TEXT NOT NULL
);
CREATE INDEX measurements_by_study ON measurements (study);
CREATE TABLE reports (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    signer TEXT NOT NULL, signed_at TEXT NOT NULL, version INTEGER NOT NULL, pdf BLOB NOT NULL
);
CREATE TABLE signatures (
    study TEXT NOT NULL REFERENCES studies, report INTEGER NOT NULL REFERENCES reports,
    revision INTEGER NOT NULL, PRIMARY KEY (study, report)
);
CREATE INDEX signatures_by_report ON signatures (report);
-- A report stands while none of its studies has changed, been signed otherwise or been binned.
CREATE VIEW standing AS SELECT study, report FROM signatures own WHERE NOT EXISTS (
    SELECT 1 FROM signatures part JOIN studies ON id = part.study
    WHERE part.report = own.report AND (
        part.revision != studies.revision OR binned AND id != own.study OR EXISTS (
            SELECT 1 FROM signatures later WHERE later.study = part.study
            AND later.report > part.report AND later.revision NOT IN (part.revision, -1)
        )
    )
);
CREATE TABLE trail (study TEXT, at TEXT NOT NULL, operator TEXT NOT NULL, action TEXT NOT NULL);
CREATE INDEX trail_by_study ON trail (study);
CREATE TABLE operators (name TEXT PRIMARY KEY COLLATE NOCASE, salt BLOB, secret BLOB);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE incoming (study TEXT PRIMARY KEY);
-- The words of an erased study's trail may be blanked, since they can name its patient.
CREATE TRIGGER trail_words_are_kept BEFORE UPDATE OF action ON trail
WHEN new.action != '' OR old.study IS NULL OR old.study IN (SELECT id FROM studies)
BEGIN SELECT RAISE(ABORT, 'the trail can only be added to'); END;
""" + "".join(
    f"CREATE TRIGGER {table}_never_{change.split()[0]} BEFORE {change} ON {table} "
    f"BEGIN SELECT RAISE(ABORT, 'the {table} can only be added to'); END;"
    for table, update in (
        ("trail", "update OF study, at, operator"),
        ("reports", "update"),
        ("signatures", "update"),
    )
    for change in (update, "delete")
)


class StoreError(SonocorError):
    """The store could not be read or written. What it held is unchanged."""


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


class Database:
    """Each transaction has a connection of its own, so any thread may use it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self.operator = getpass.getuser()
        with self.explained():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.chmod(folder.stat().st_mode & 0o700)
            with closing(self.connect()) as db:
                if check_version(db) == 0:
                    db.execute("PRAGMA journal_mode = WAL")
                    db.executescript(
                        f"BEGIN; {_SCHEMA} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
                    )
            # While one connection stays open, the others do not checkpoint each time they close.
            self._keeper = self.connect()
            self._keeper.execute("SELECT 1 FROM settings").fetchall()

    def connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path, timeout=20, isolation_level=None, check_same_thread=False)
        db.row_factory = sqlite3.Row
        return db

    def close(self) -> None:
        self._keeper.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A consistent view of the store."""
        with self.explained(), closing(self.connect()) as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A change that is wholly on the disk when the block ends, or not made at all."""
        with self.explained(), closing(self.connect()) as db:
            db.executescript(
                "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
            )
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    def scrub(self) -> None:
        """Empty the write-ahead log, whose old pages still hold what was deleted."""
        with self.explained(), closing(self.connect()) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def log(
        self, db: sqlite3.Connection, study_id: str | None, action: str, operator: str = ""
    ) -> None:
        """Add a line to the trail, inside the transaction that makes the change."""
        line = (study_id, now(), operator or self.operator, action)
        db.execute("INSERT INTO trail VALUES (?, ?, ?, ?)", line)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a failure of the disk or of SQLite into a `StoreError`."""
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            raise StoreError(
                f"The store in {self.path.parent} could not be used ({error}). "
                "Check that the disk has room and that the folder can be written to."
            ) from error


def check_version(db: sqlite3.Connection) -> int:
    """The file's format version, 0 if it is new. A newer one is refused before any write."""
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise StoreError(
            f"This store was written by a newer Sonocor (format {version}; this one reads "
            f"{FORMAT_VERSION}). It has not been changed. Install the newer version to open it."
        )
    return version
