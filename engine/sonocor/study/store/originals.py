"""The store's own copy of each file that a study was made from."""

import hashlib
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from sonocor.core.errors import InputError, StoreError
from sonocor.core.files import file_sha256, reading
from sonocor.core.origin import ReadOptions
from sonocor.core.progress import Progress, silent
from sonocor.core.text import legible, portable_name
from sonocor.storage.database import Database
from sonocor.storage.schema import incoming
from sonocor.storage.scratch import Scratch
from sonocor.storage.vault.interface import BLOCK_BYTES, Vault
from sonocor.study.originals import Copy, Original

MAX_ORIGINAL_BYTES = 32 * 2**30


def stored_name(study_id: str, name: str = "") -> str:
    """A file's name in the vault, or without one its study's folder."""
    return f"originals/{study_id}/{name}".rstrip("/")


class Originals:
    def __init__(self, database: Database, vault: Vault, scratch: Scratch) -> None:
        self._database, self._vault, self._scratch = database, vault, scratch

    def copy(
        self, files: Sequence[Path], options: ReadOptions, progress: Progress = silent
    ) -> Copy:
        """Copy and hash a source's files, the first of which is the one to open.

        They are on the disk on return. Follow it with `Store.add`, `Inbox.add` or `discard`.
        """
        with reading(files[0]):
            if sum(path.stat().st_size for path in files) > MAX_ORIGINAL_BYTES:
                raise InputError(files[0], f"is over the limit of {MAX_ORIGINAL_BYTES >> 30} GB")
        study_id = uuid.uuid4().hex
        with self._database.writing() as db:
            self._scratch.claim()
            db.execute(incoming.insert(), {"study": study_id, "owner": self._scratch.owner})
        home = files[0].absolute().parent
        names = {legible(path.absolute().relative_to(home).as_posix()): path for path in files[1:]}
        names = {portable_name(files[0].name): files[0]} | names  # it names the others
        try:
            hashes = {
                name: self._copy(path, stored_name(study_id, name), progress)
                for name, path in names.items()
            }
        except BaseException:
            self.discard(study_id)
            raise
        return Copy(study_id, Original(next(iter(names)), hashes, options))

    def path(self, study_id: str, original: Original) -> Path:
        """The file to open, with its companions beside it."""
        paths = {name: self._vault.path(stored_name(study_id, name)) for name in original.sha256}
        return paths[original.entry]

    def verified_path(self, study_id: str, original: Original) -> Path:
        """The same, once each file's hash shows that it is intact."""
        if damaged := self._damaged(study_id, original):
            raise StoreError(
                f"The stored copy of {damaged[0]} is missing or has changed. "
                "Open the file itself again, or restore a backup."
            )
        return self.path(study_id, original)

    def mend(self, study_id: str, original: Original, twin: Copy) -> None:
        """Where a study's copy is damaged, replace it from a `twin` with the same content."""
        names = {digest: name for name, digest in twin.original.sha256.items()}
        for name in self._damaged(study_id, original):
            good = self._vault.path(stored_name(twin.id, names[original.sha256[name]]))
            self._vault.put(stored_name(study_id, name), good)

    def discard(self, study_id: str) -> None:
        """Remove a copy that no study or inbox has taken, or else leave it to a later sweep."""
        with self._database.reading() as db:
            if not db.execute(incoming.select().where(incoming.c.study == study_id)).first():
                return
        if self._vault.remove(stored_name(study_id)):
            with self._database.writing() as db:
                db.execute(incoming.delete().where(incoming.c.study == study_id))

    def _damaged(self, study_id: str, original: Original) -> list[str]:
        def intact(name: str, expected: str) -> bool:
            for fetch in (self._vault.path, self._vault.refetch):
                with suppress(OSError):
                    if file_sha256(fetch(stored_name(study_id, name))) == expected:
                        return True
            return False

        return [name for name, digest in original.sha256.items() if not intact(name, digest)]

    def _copy(self, path: Path, name: str, progress: Progress) -> str:
        digest = hashlib.sha256()
        with reading(path):
            size, source = path.stat().st_size, path.open("rb")
        try:
            with source, self._vault.writing(name) as partial, partial.open("wb") as copy:
                while block := source.read(BLOCK_BYTES):
                    progress(copy.tell() / max(size, 1), "Copying the original")
                    digest.update(block)
                    copy.write(block)
        except InputError as error:
            cause = error.cause.replace("be written", "be copied to the store")
            raise InputError(path, cause) from error
        return digest.hexdigest()


def take_over(db: Connection, copy: Copy) -> None:
    """Make a copy the property of the row that this transaction adds."""
    if not db.execute(incoming.delete().where(incoming.c.study == copy.id)).rowcount:
        raise StoreError(f"The copy of {copy.original.entry} has gone. Open the file again.")
