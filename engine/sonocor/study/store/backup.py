"""The whole store as one zip file: its record as an SQLite database, and its files."""

import hashlib
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from sonocor.core.errors import StoreError
from sonocor.core.files import DATABASE, MODEL_ROOMS
from sonocor.core.outputs import OutputKind
from sonocor.core.progress import Progress, part, silent
from sonocor.storage.locking import is_locked, writing_archive
from sonocor.storage.vault.interface import BLOCK_BYTES
from sonocor.study.store import Store
from sonocor.study.store.checking import is_whole, record_faults, still_expected
from sonocor.study.store.snapshot import snapshot

LEFT_OUT = "left-out.txt"
"""The member that names the originals which were damaged when the backup was made."""


class DamagedOriginals(StoreError):
    """A backup was refused, since it would pass for a whole one."""

    def __init__(self, names: list[str]) -> None:
        more = f", and {len(names) - 1} more are" if len(names) > 1 else ""
        super().__init__(
            f"No backup was made: {names[0]} is missing or has changed{more}. Opening the file "
            "itself again mends its copy."
        )
        self.names = names


def _is_backup(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return DATABASE in archive.namelist() or (is_locked(path) and path.suffix != ".sonocor")
    return False


BACKUP = OutputKind("a Sonocor backup", _is_backup)


def back_up(
    store: Store,
    path: Path,
    progress: Progress = silent,
    passphrase: str | None = None,
    skip_damaged: bool = False,
) -> list[str]:
    """Write the store as it is at this moment, while it stays in use, verifying all of it.

    Returns the names of the damaged originals, which are left out if `skip_damaged`.
    """
    if faults := record_faults(store, part(progress, 0, 0.2)):
        raise StoreError(f"No backup was made. {faults[0]}")
    while True:
        try:
            return write_backup(store, path, part(progress, 0.2, 1), passphrase, skip_damaged)
        except DamagedOriginals as refusal:
            # One that has only been erased meanwhile calls for a new start.
            if damaged := still_expected(store, refusal.names):
                raise DamagedOriginals(damaged) from None


def write_backup(
    store: Store, path: Path, progress: Progress, passphrase: str | None, skip_damaged: bool
) -> list[str]:
    """The same, whatever state the record is in."""
    with writing_archive(path, passphrase) as archive:
        with snapshot(store, path.parent, passphrase is not None) as (database, expected):
            _add(archive, DATABASE, iter(partial(database.read, BLOCK_BYTES), b""))
        left_out = []
        for done, (name, digest) in enumerate(expected.items()):
            progress(done / len(expected), "Backing up")
            if skip_damaged and not is_whole(store.vault, name, digest):
                left_out.append(name)
            elif not _add_if_whole(archive, store, name, digest):
                others = (n for n, d in expected.items() if not is_whole(store.vault, n, d))
                raise DamagedOriginals(list(dict.fromkeys([name, *others])))
        for room in MODEL_ROOMS:
            for name in reversed(store.vault.names(room)):
                _add(archive, name, store.vault.blocks(name))
        if left_out:
            archive.writestr(zipfile.ZipInfo(LEFT_OUT), "\n".join(left_out))
    with suppress(StoreError):  # the backup is whole even if this disk has no room to say so
        store.log(None, "Back up")
    return left_out


def _add(archive: zipfile.ZipFile, name: str, blocks: Iterable[bytes]) -> str:
    """Returns the hash of what was written."""
    digest = hashlib.sha256()
    with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
        for block in blocks:
            digest.update(block)
            member.write(block)
    return digest.hexdigest()


def _add_if_whole(archive: zipfile.ZipFile, store: Store, name: str, digest: str) -> bool:
    try:
        return _add(archive, name, store.vault.blocks(name)) == digest
    except OSError:
        if is_whole(store.vault, name, digest):  # so the fault is the target's
            raise
        return False
