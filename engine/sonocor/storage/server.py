"""A clinic's database: PostgreSQL."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import OperationalError
from sqlalchemy import (
    URL,
    Connection,
    create_engine,
    func,
    inspect,
    make_url,
    select,
)
from sqlalchemy.exc import ArgumentError

from sonocor.core.errors import StoreError, Unreachable
from sonocor.storage import schema
from sonocor.storage.database import Database, refuse_newer

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_WRITERS_LOCK = 0x536F6E6F
_NOTICE_A_LOST_LINK = {
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    # or a desk that vanished in the middle of a save would keep every other from saving
    "options": "-c tcp_keepalives_idle=5 -c tcp_keepalives_interval=2 -c tcp_keepalives_count=3",
}
_HOLD_ANY_TEXT = ("UTF8", "SQL_ASCII")  # the second stores bytes as they come
_PREAMBLE = re.compile(r"^(connection .*?failed: )+(FATAL: +)?")
_LINK_FAILURES = ("08", "57P")  # PostgreSQL's classes of error


def checked_address(address: str) -> URL:
    """A server on another machine is reached only through TLS, with its certificate verified."""
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.drivername not in ("postgresql", "postgres"):
        raise StoreError("A database's address has the form postgresql://user@host/database.")
    hosts = [url.host or os.environ.get("PGHOST", ""), os.environ.get("PGHOSTADDR", "")]
    for name in ("host", "hostaddr", "service"):
        hosts += url.normalized_query.get(name, ())
    named = [host for listed in hosts for host in listed.split(",") if host]
    if not all(host in _THIS_MACHINE or host.startswith("/") for host in named):
        if url.query.get("sslmode", "verify-full") != "verify-full":
            raise StoreError("A database on another machine needs sslmode=verify-full.")
        url = url.update_query_dict({"sslmode": "verify-full", "gssencmode": "disable"})
    return url.set(drivername="postgresql+psycopg")


class ServerDatabase(Database):
    def __init__(self, address: str) -> None:
        url = checked_address(address)
        self._lost: Unreachable | None = None
        self._alone = False
        self._where = f"{url.database} on {url.host or 'this machine'}"
        super().__init__(
            create_engine(
                url,
                max_overflow=-1,
                pool_pre_ping=True,
                hide_parameters=True,
                connect_args=_NOTICE_A_LOST_LINK | {"client_encoding": "utf8"},
            )
        )
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def explained(self) -> Iterator[None]:
        """A window does not wait to learn again that the server is away. Its jobs keep trying."""
        if self._lost and self.saves.hurried:
            raise Unreachable(str(self._lost))
        try:
            with super().explained():
                yield
        except Unreachable as error:
            self._lost = error
            raise
        self._lost = None

    @contextmanager
    def alone(self) -> Iterator[None]:
        """The other desks go on reading, and their saves wait."""
        with self.writing(counted=False):
            self._alone = True
            try:
                yield
            finally:
                self._alone = False

    def clock_s(self, db: Connection) -> float:
        return float(db.execute(select(func.extract("epoch", func.clock_timestamp()))).scalar_one())

    def scrub(self, wait: bool = True) -> bool:
        """The server reuses the room of deleted rows in its own time."""
        return True

    def faults(self) -> list[str]:
        """The server keeps its own constraints, and fails a read of a damaged page."""
        return []

    def size_bytes(self) -> int:
        sizes = (func.pg_total_relation_size(table.name) for table in schema.RECORD)
        with self.reading() as db:
            return sum(db.execute(select(*sizes)).one())

    def _open(self) -> None:
        with self.writing(counted=False) as db:
            encoding = db.scalar(select(func.current_setting("server_encoding")))
            if encoding not in _HOLD_ANY_TEXT:
                raise StoreError(
                    f"The database {self._where} is in {encoding}, which cannot hold every name. "
                    "Make it with: createdb --encoding UTF8 --template template0"
                )
            tables = inspect(db).get_table_names()
            if not tables:
                schema.create(db)
            elif not {schema.alembic_version.name, schema.exams.name} <= set(tables):
                raise StoreError(f"The database {self._where} holds another program's tables.")
            refuse_newer(int(db.execute(select(schema.alembic_version)).scalar_one()))

    def _begin(self, db: Connection, writes: bool) -> None:
        if not writes:
            db.execution_options(isolation_level="REPEATABLE READ")
        elif not self._alone:
            db.execute(select(func.pg_advisory_xact_lock(_WRITERS_LOCK)))

    def _meaning(self, error: BaseException) -> StoreError:
        cause = _PREAMBLE.sub("", str(error).partition("\n")[0])
        if "root certificate file" in cause:
            cause = "give the file of its certificate's authority, as ?sslrootcert=FILE"
        code = getattr(error, "sqlstate", None)
        if isinstance(error, OperationalError) and (
            code is None or code.startswith(_LINK_FAILURES)
        ):
            return Unreachable(f"The database {self._where} cannot be reached ({cause}).")
        return StoreError(f"The database {self._where} could not be used ({cause}).")
