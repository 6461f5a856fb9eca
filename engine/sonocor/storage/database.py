"""Transactions on the store's database, whichever kind it is, and what its failures mean."""

import getpass
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime

from sqlalchemy import Connection, Engine, func, select
from sqlalchemy.exc import DBAPIError

from sonocor.core.errors import StoreError
from sonocor.storage import schema
from sonocor.storage.saves import Saves

_BLOB_ROWS, _PLAIN_ROWS = 4, 2000  # copied at a time


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # as for a service, or in a container
        return "unknown"


class Database(ABC):
    """Usable from any thread. Writers take turns, and readers see the last finished change.

    Each transaction first waits for the `saves` that have been asked for.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.saves = Saves()
        self.operator = _login_name()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A consistent view of the store."""
        self.saves.wait()
        with self.explained(), self.engine.connect() as db:
            self._begin(db, writes=False)
            yield db

    @contextmanager
    def writing(self, counted: bool = True) -> Iterator[Connection]:
        """A change that is wholly on the disk when the block ends, or not made at all."""
        self.saves.wait()
        with self.explained(), self.engine.connect() as db:
            self._begin(db, writes=True)
            yield db
            if counted:
                db.execute(schema.changes.update().values(count=schema.changes.c["count"] + 1))
            db.commit()

    def change_count(self) -> int:
        """Grows whenever anyone changes the store."""
        with self.reading() as db:
            return db.execute(select(schema.changes)).scalar_one()

    def clock_s(self, db: Connection) -> float:
        """A time that all who use the store agree on."""
        return time.time()

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a failure of the disk, the link or the database into a `StoreError`."""
        try:
            yield
        except DBAPIError as error:
            raise self._meaning(error.orig or error) from error
        except OSError as error:
            raise self._meaning(error) from error

    @contextmanager
    def spare_room(self) -> Iterator[None]:
        """For the few small changes that must be possible on a full disk."""
        yield

    def log(self, db: Connection, study_id: str | None, action: str, operator: str = "") -> None:
        """Add a line to the trail, inside the transaction that makes the change."""
        line = {"study": study_id, "at": now(), "operator": operator or self.operator}
        db.execute(schema.trail.insert(), line | {"action": action})

    def close(self) -> None:
        self.engine.dispose()

    @abstractmethod
    def alone(self) -> AbstractContextManager[None]:
        """No other program changes the store until the block ends. Nest no transactions in it."""

    @abstractmethod
    def scrub(self, wait: bool = True) -> bool:
        """Get rid of the old copies of what was deleted. False if a reader still needs them."""

    @abstractmethod
    def faults(self) -> list[str]:
        """What the database's own check finds wrong."""

    @abstractmethod
    def size_bytes(self) -> int:
        """About how much room the record takes, without the vault's files."""

    @abstractmethod
    def _begin(self, db: Connection, writes: bool) -> None: ...

    @abstractmethod
    def _meaning(self, error: BaseException) -> StoreError: ...


def refuse_newer(version: int) -> None:
    if version > schema.VERSION:
        raise StoreError(
            f"This store was written by a newer Sonocor (format {version}; this one reads "
            f"{schema.VERSION}). It has not been changed. Install the newer version to open it."
        )


def replace_record(source: Connection, target: Connection) -> None:
    """Put all of one database's record in the place of another's, within their transactions.

    A server goes on counting its keys, since another desk may still hold a patient who has gone.
    """
    on_server = target.dialect.name == "postgresql"
    counters = {
        table: func.pg_get_serial_sequence(table.name, "key")
        for table in schema.RECORD
        if on_server and "key" in table.c
    }
    reached = {table: target.scalar(select(func.nextval(each))) for table, each in counters.items()}
    schema.metadata.drop_all(target, schema.RECORD)
    schema.create(target)
    for table in schema.RECORD:
        large = table in (schema.arrays, schema.reports, schema.contents, schema.outbox)
        rows = source.execute(select(table).execution_options(stream_results=True)).mappings()
        for some in rows.partitions(_BLOB_ROWS if large else _PLAIN_ROWS):
            target.execute(table.insert(), [dict(row) for row in some])
    for table, counter in counters.items():
        highest = func.greatest(func.max(table.c["key"]), reached[table])
        target.execute(select(func.setval(counter, highest)))
