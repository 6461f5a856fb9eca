"""Putting a backup in a store's place, and moving a store to a server."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path, PureWindowsPath

from sqlalchemy import exists, func, select

from sonocor.core.errors import InputError, StoreDamaged, StoreError
from sonocor.core.files import DATABASE, ROOMS, data_folder
from sonocor.core.progress import Progress, part, silent
from sonocor.storage.address import NoKeyStore, use_server
from sonocor.storage.database import replace_record
from sonocor.storage.locking import unlocked
from sonocor.storage.schema import inbox, operators, patients, studies
from sonocor.storage.scratch import Scratch
from sonocor.storage.vault.folder import FolderVault
from sonocor.study.store import Store
from sonocor.study.store.backup import LEFT_OUT, write_backup
from sonocor.study.store.checking import check, expected_files, is_whole, record_faults
from sonocor.study.store.safety_copy import name_for, set_aside

_MOST_UNPACKED = 100
"""A backup is written uncompressed, so one that unpacks to this many times its size is a bomb."""


def restore(
    path: Path,
    folder: Path | None = None,
    passphrase: str | None = None,
    progress: Progress = silent,
) -> Path:
    """Put a backup in the place of the store, whole or damaged, that `Store(folder)` opens.

    Returns where what it replaced is kept. Nothing changes until all of the backup is verified,
    and the record then changes in one transaction. It is refused while this computer's own store
    is open elsewhere. On a server, the other desks' saves wait for it, and are then conflicts.
    """
    folder = folder or data_folder()
    with ExitStack() as stack:
        saved, lacking = stack.enter_context(
            _opened(path, folder, passphrase, part(progress, 0, 0.5))
        )
        try:
            store = stack.enter_context(_whole_and_alone(folder))
        except StoreDamaged:
            kept = old_files = set_aside(folder)
            store = stack.enter_context(_whole_and_alone(folder))
        else:
            kept, old_files = name_for(folder, "before-restore"), folder
            write_backup(store, kept, part(progress, 0.5, 0.8), None, skip_damaged=True)
        _salvage(store, FolderVault(old_files), lacking)
        _replace(store, saved, part(progress, 0.8, 1), spare=lacking)
        store.log(None, f"Restore {path.name}")
    return kept


def move_to_server(store: Store, address: str, progress: Progress = silent) -> bool:
    """Copy all of a workstation's store to an empty PostgreSQL database, verify it there, and
    make this computer use that. It is refused while the store is open elsewhere.

    Returns False if the address had to be kept without its password, for want of a key store.
    """
    with store.database.alone(), Store(store.folder, address) as server, server.database.alone():
        _check_empty(server, store)
        if faults := check(store, part(progress, 0, 0.3)):
            raise StoreError(f"The store was not moved. {faults[0]}")
        _replace(server, store, part(progress, 0.3, 0.9), spare={})
        if faults := check(server):
            raise StoreError(f"The store did not arrive whole. {faults[0]}")
        server.log(None, "Move the store to this database")
        try:
            use_server(address)
        except NoKeyStore:
            use_server(address, keep_password=False)
            return False
    return True


def _check_empty(server: Store, own: Store) -> None:
    """The files of a move that was cut short do not count."""
    with server.database.reading() as db:
        held = any(
            db.scalar(select(exists().select_from(table))) for table in (patients, operators, inbox)
        )
    if held or set(_file_names(server)) - set(_file_names(own)):
        raise StoreError(
            "That database already holds patients, operators or models. Move to an empty one."
        )


@contextmanager
def _whole_and_alone(folder: Path) -> Iterator[Store]:
    """A server's record cannot be set aside, and so is kept however it is."""
    with Store(folder) as store, store.database.alone():
        if not store.address and (faults := record_faults(store)):
            raise StoreDamaged(faults[0])
        yield store


@contextmanager
def _opened(
    path: Path, folder: Path, passphrase: str | None, progress: Progress
) -> Iterator[tuple[Store, dict[str, str]]]:
    """The backup as a verified store of today's format, and the originals that it lacks."""
    with closing(Scratch(folder)) as scratch, scratch.folder() as unpacked:
        with scratch.folder() as clear:
            _unpack(unlocked(path, passphrase, Path(clear)), Path(unpacked), progress)
        try:
            saved = Store(Path(unpacked), "", throwaway=True)
        except StoreDamaged as error:
            raise InputError(path, "the database in this backup is damaged") from error
        with saved:
            yield saved, _verify(path, saved, folder)


def _verify(path: Path, saved: Store, folder: Path) -> dict[str, str]:
    """An original may be lacking if the backup says so, or if the store has it whole."""
    try:
        if faults := record_faults(saved):
            raise StoreDamaged(faults[0])
        with saved.database.reading() as db:
            expected = expected_files(db)
    except StoreDamaged as error:
        raise InputError(path, "the database in this backup is damaged") from error
    listed = saved.folder / LEFT_OUT
    left_out = listed.read_text("utf-8", "replace").split("\n") if listed.is_file() else []
    lacking = {n: digest for n, digest in expected.items() if not is_whole(saved.vault, n, digest)}
    for name, digest in lacking.items():
        absent = not saved.vault.path(name).exists()
        no_originals = absent and not (saved.folder / "originals").exists()
        if name not in left_out and not (
            no_originals and is_whole(FolderVault(folder), name, digest)
        ):
            raise InputError(path, f"{name} is {'missing' if absent else 'damaged'} in this backup")
    return lacking


def _unpack(path: Path, folder: Path, progress: Progress) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if DATABASE not in archive.namelist():
                raise InputError(path, "not a Sonocor backup")
            size = sum(member.file_size for member in members)
            if size > _MOST_UNPACKED * path.stat().st_size:
                raise InputError(path, "unpacks to far more than a backup of its size can hold")
            if size > shutil.disk_usage(folder).free:
                raise InputError(path, "there is not enough room on the disk to restore it")
            for index, member in enumerate(members):
                name = PureWindowsPath(member.filename)
                if name.anchor or ".." in name.parts:
                    raise InputError(path, "holds a path that leads outside the data folder")
                progress(index / len(members), "Checking the backup")
                archive.extract(member, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError) as error:
        raise InputError(path, f"not a whole Sonocor backup ({error})") from error
    except OSError as error:
        raise InputError(path, f"could not be restored ({error.strerror})") from error


def _file_names(store: Store) -> list[str]:
    """Oldest first, so that copies are in the same order."""
    return [name for room in ROOMS for name in reversed(store.vault.names(room))]


def _replace(store: Store, source: Store, progress: Progress, spare: dict[str, str]) -> None:
    """The files go first and the leftovers last, so the record never names what is missing."""
    names = _file_names(source)
    for done, name in enumerate(names):
        progress(done / len(names), "Copying the files")
        store.vault.put(name, source.vault.path(name))
    with source.database.reading() as saved, store.database.writing() as live:
        # Revisions only ever grow, so that no open window can take its own for the restored one.
        highest = live.scalar(select(func.max(studies.c.revision)))
        replace_record(saved, live)
        if highest is not None:
            live.execute(studies.update().values(revision=highest + 1))
    wanted = {*names, *spare}
    folders = {name.rpartition("/")[0] for name in wanted}
    for name in set(_file_names(store)) - wanted:
        parent = name.rpartition("/")[0]
        store.vault.remove(name if parent in folders or parent in ROOMS else parent)
    store.database.scrub()


def _salvage(store: Store, old: FolderVault, lacking: dict[str, str]) -> None:
    """Take the originals that a backup lacks from the store that was on this computer."""
    for name, digest in lacking.items():
        if not is_whole(store.vault, name, digest) and is_whole(old, name, digest):
            store.vault.put(name, old.path(name))
