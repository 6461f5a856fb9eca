"""Bringing an older store's tables up to date, through Alembic. Revision N gives format N."""

from collections.abc import Callable
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from sonocor.storage import schema
from sonocor.storage.local import LocalDatabase

_SCRIPTS = Path(__file__).parent


def migrate(
    database: LocalDatabase, before: Callable[[], object], after: Callable[[Connection], object]
) -> None:
    """Run `before`, then every step and `after` as one transaction.

    It is refused while an older Sonocor has the store open, since that could save no more.
    """
    with database.in_turn():
        if database.read_version() == schema.VERSION:
            return
        with database.alone():
            before()
            with database.explained(), database.engine.connect() as db:
                db.exec_driver_sql("PRAGMA foreign_keys = OFF")
                db.exec_driver_sql("BEGIN IMMEDIATE")
                _unseal(db)
                config = Config(attributes={"connection": db})
                config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
                command.upgrade(config, "head")
                schema.seal(db)
                after(db)
                db.commit()


def revisions() -> list[str]:
    """The formats that a store can be brought to, newest first."""
    return [script.revision for script in ScriptDirectory(_SCRIPTS).walk_revisions()]


def _unseal(db: Connection) -> None:
    query = "SELECT name FROM sqlite_master WHERE type = 'trigger'"
    for name in db.exec_driver_sql(query).scalars().all():
        db.exec_driver_sql(f"DROP TRIGGER {db.dialect.identifier_preparer.quote(name)}")
