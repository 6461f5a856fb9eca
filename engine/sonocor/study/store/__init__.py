"""The clinic's store: SQLite in a private folder, or PostgreSQL for several workstations."""

from pathlib import Path
from typing import Self

from sqlalchemy import Connection, select

from sonocor.core.files import data_folder
from sonocor.storage import schema
from sonocor.storage.address import server_address
from sonocor.storage.database import Database
from sonocor.storage.local import LocalDatabase
from sonocor.storage.scratch import Scratch
from sonocor.storage.vault import Vault
from sonocor.storage.vault.folder import FolderVault
from sonocor.study.store.filing import Filing
from sonocor.study.store.holds import Holds
from sonocor.study.store.inbox import Inbox
from sonocor.study.store.operators import Operators
from sonocor.study.store.originals import Originals
from sonocor.study.store.patients import Patients
from sonocor.study.store.reports import Reports
from sonocor.study.store.safety_copy import keep_before_upgrade
from sonocor.study.store.search import index_words
from sonocor.study.store.settings import Settings
from sonocor.study.store.standing import take_stock
from sonocor.study.store.worklist import Worklist
from sonocor.study.store.writing import Writer


class Store(Writer):
    """Usable from any thread. Every change is on the disk when its call returns.

    `address` is that of a PostgreSQL database, "" for the store in `folder`, or None for whichever
    this computer is set to use. A store of an older format is migrated, after a backup unless it
    is only a `throwaway` copy.
    """

    def __init__(
        self, folder: Path | None = None, address: str | None = None, throwaway: bool = False
    ) -> None:
        self.folder = folder or data_folder()
        self.scratch = Scratch(self.folder)
        self.address = server_address() if address is None else address
        database, self.vault = self._on_server() if self.address else self._in_folder(throwaway)
        if address is None and not self.address and (moved_to := server_address()):
            database.close()  # it was moved while this program waited to open it
            self.address = moved_to
            database, self.vault = self._on_server()
        super().__init__(
            database, Worklist(database), Originals(database, self.vault, self.scratch)
        )
        self.saves = database.saves
        self.patients = Patients(database)
        self.holds = Holds(database, self.scratch.owner)
        self.inbox = Inbox(database, self.originals)
        self.filing = Filing(self, self.vault, self.scratch)
        self.operators = Operators(database)
        self.reports = Reports(self)
        self.settings = Settings(database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def operator(self) -> str:
        """Whose name the trail puts to each change."""
        return self.database.operator

    @operator.setter
    def operator(self, name: str) -> None:
        self.saves.wait()
        self.database.operator = name

    def close(self) -> None:
        self.saves.close()
        self.database.close()
        self.scratch.close()

    def _on_server(self) -> tuple[Database, Vault]:
        from sonocor.storage.server import ServerDatabase
        from sonocor.storage.vault.server import ServerVault

        database = ServerDatabase(self.address)
        return database, ServerVault(database, self.folder)

    def _in_folder(self, throwaway: bool) -> tuple[Database, Vault]:
        database = LocalDatabase(self.folder)
        if database.version < schema.VERSION:
            from sonocor.storage.migrations import migrate

            def back_up() -> None:
                if not throwaway:
                    keep_before_upgrade(database, self.scratch)

            try:
                migrate(database, back_up, _take_stock_of_all)
            except BaseException:
                database.close()
                self.scratch.close()
                raise
        return database, FolderVault(self.folder)


def _take_stock_of_all(db: Connection) -> None:
    """Work out what a migration leaves to today's code."""
    db.execute(schema.word_endings.delete())
    for row in db.execute(select(*schema.patients.c["key", "search"])).all():
        index_words(db, row.key, "", row.search)
        take_stock(db, row.key)
