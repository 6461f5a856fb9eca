"""The whole data folder as one zip file, and back."""

import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing
from datetime import datetime
from pathlib import Path, PureWindowsPath

from sonocor.core.errors import InputError
from sonocor.core.files import replacing
from sonocor.core.progress import Progress, part, silent
from sonocor.study import originals
from sonocor.study.database import FILE_NAME, check_version
from sonocor.study.store import Store

FOLDERS = ("originals", "models", "library")


def back_up(store: Store, path: Path, progress: Progress = silent) -> None:
    """Write the store as it is at this moment, while it stays in use."""
    with replacing(path) as partial, store.filing.scratch() as scratch:
        snapshot = Path(scratch, FILE_NAME)
        with closing(store.database.connect()) as live, closing(sqlite3.connect(snapshot)) as copy:
            live.backup(copy)
        files = _files(store.folder)
        partial.touch(mode=0o600)
        with zipfile.ZipFile(partial, "w", strict_timestamps=False) as archive:
            archive.write(snapshot, FILE_NAME)
            for index, file in enumerate(files):
                progress(index / len(files), "Backing up")
                archive.write(file, file.relative_to(store.folder).as_posix())
    with store.database.writing() as db:
        store.database.log(db, None, "Back up")


def restore(store: Store, path: Path, progress: Progress = silent) -> Path:
    """Put a backup in the store's place. Returns a backup of what it replaced.

    The database changes last and in one transaction, so a restore that is cut short leaves the
    store as it was.
    """
    kept = store.folder / f"before-restore-{datetime.now():%Y-%m-%d-%H%M%S-%f}.zip"
    try:
        with store.filing.scratch() as scratch:
            _unpack(path, Path(scratch), part(progress, 0, 0.5))
            with closing(sqlite3.connect(Path(scratch, FILE_NAME))) as saved:
                verdict = saved.execute("PRAGMA quick_check").fetchone()[0]
                if not check_version(saved) or verdict != "ok":
                    raise InputError(path, "the database in this backup is damaged")
                back_up(store, kept, part(progress, 0.5, 1))
                _move_in(Path(scratch), store.folder)
                with closing(store.database.connect()) as live:
                    saved.backup(live)
    except (zipfile.BadZipFile, zlib.error, sqlite3.DatabaseError, EOFError, RuntimeError) as error:
        raise InputError(path, f"not a whole Sonocor backup ({error})") from error
    except OSError as error:
        raise InputError(path, f"could not be restored ({error.strerror})") from error
    with store.database.writing() as db:
        store.database.log(db, None, f"Restore {path.name}")
        held = {study_id for (study_id,) in db.execute("SELECT id FROM studies")}
    for folder in store.filing.originals.glob("*"):
        if folder.name not in held:  # or no one could erase it, and each backup would carry it
            originals.remove(folder)
    return kept


def _unpack(path: Path, folder: Path, progress: Progress) -> None:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if FILE_NAME not in archive.namelist():
            raise InputError(path, "not a Sonocor backup")
        # A backup is written uncompressed, so one that unpacks to far more than itself is a bomb.
        size = sum(member.file_size for member in members)
        if size > 100 * path.stat().st_size:
            raise InputError(path, "unpacks to far more than a backup of its size can hold")
        if size > shutil.disk_usage(folder).free:
            raise InputError(path, "there is not enough room on the disk to restore it")
        for index, member in enumerate(members):
            name = PureWindowsPath(member.filename)
            if name.anchor or ".." in name.parts:
                raise InputError(path, "holds a path that leads outside the data folder")
            progress(index / len(members), "Checking the backup")
            archive.extract(member, folder)


def _files(folder: Path) -> list[Path]:
    return [file for name in FOLDERS for file in (folder / name).rglob("*") if file.is_file()]


def _move_in(unpacked: Path, folder: Path) -> None:
    for file in _files(unpacked):
        target = folder / file.relative_to(unpacked)
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)
