"""The vault that a clinic's workstations share."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import ColumnElement, func, select

from sonocor.core.errors import InputError
from sonocor.storage.database import Database
from sonocor.storage.schema import files
from sonocor.storage.vault.folder import FolderVault
from sonocor.storage.vault.interface import BLOCK_BYTES, Vault

_COPIES_KEPT_S = 7 * 86_400


class ServerVault(Vault):
    """Files in the database, in blocks. Those that are read are copied to a private folder."""

    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._cache = FolderVault(folder / "cache")

    def names(self, folder: str) -> list[str]:
        query = select(files.c.name).where(_below(folder), files.c.block == 0)
        with self._database.reading() as db:
            return list(db.scalars(query.order_by(files.c.written_ns.desc())))

    def path(self, name: str) -> Path:
        query = select(files.c.written_ns).where(files.c.name == name, files.c.block == 0)
        with self._database.reading() as db:
            written_ns = db.scalar(query)
        path = self._cache.path(name)
        if written_ns is None:
            self._cache.remove(name)
            return path
        if not path.is_file() or path.stat().st_mtime_ns != written_ns:
            with self._cache.writing(name) as copy, copy.open("wb") as file:
                file.writelines(self.blocks(name))
        _stamp(path, written_ns)
        return path

    def refetch(self, name: str) -> Path:
        self._cache.remove(name)
        return self.path(name)

    def tidy(self) -> None:
        with suppress(OSError, InputError):  # another program is at the copies: next time, then
            for name in self._cache.names("originals"):
                old = time.time() - self._cache.path(name).stat().st_atime > _COPIES_KEPT_S
                folder = name.rpartition("/")[0]
                if old or not self.names(folder):
                    self._cache.remove(folder if self._cache.names(folder) == [name] else name)

    def blocks(self, name: str) -> Iterator[bytes]:
        with self._database.reading() as db:
            own = files.c.name == name
            count = db.execute(select(func.count()).where(own)).scalar_one()
            for block in range(count):
                yield db.scalar(select(files.c.data).where(own, files.c.block == block)) or b""
        if not count:
            raise FileNotFoundError(name)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        with self._cache.writing(name) as path:
            yield path
            written_ns = self._upload(name, path)
        _stamp(self._cache.path(name), written_ns)

    def put(self, name: str, file: Path) -> None:
        """With no copy kept here, since a whole store may be put."""
        self._upload(name, file)

    def remove(self, name: str) -> bool:
        with self._database.writing() as db:
            db.execute(files.delete().where((files.c.name == name) | _below(name)))
        return self._cache.remove(name)

    def _upload(self, name: str, path: Path) -> int:
        """Not among the writers who take turns, since it must not hold up everyone's edits."""
        written_ns = time.time_ns() // 1000 * 1000  # as fine as every disk's clock
        with self._database.explained(), self._database.engine.begin() as db:
            db.execute(files.delete().where(files.c.name == name))
            with path.open("rb") as file:
                for block in range(max(-(-path.stat().st_size // BLOCK_BYTES), 1)):
                    row = {"name": name, "block": block, "written_ns": written_ns}
                    db.execute(files.insert(), row | {"data": file.read(BLOCK_BYTES)})
        return written_ns


def _stamp(copy: Path, written_ns: int) -> None:
    """A copy's two times say when it was last used, and which version it is."""
    with suppress(OSError):  # it is then only fetched or tidied away again
        os.utime(copy, ns=(time.time_ns(), written_ns))


def _below(folder: str) -> ColumnElement[bool]:
    return (files.c.name > f"{folder}/") & (files.c.name < f"{folder}0")  # 0 follows the slash
