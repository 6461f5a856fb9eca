"""The copies that are kept, unasked, before a store is migrated or a damaged one is replaced."""

from datetime import datetime
from pathlib import Path

from sonocor.core.errors import InputError, StoreError
from sonocor.core.files import DATABASE, MODEL_ROOMS, ROOMS, writing
from sonocor.storage.local import FILE_NAMES, LocalDatabase
from sonocor.storage.locking import writing_archive
from sonocor.storage.scratch import Scratch
from sonocor.storage.vault.folder import FolderVault


def name_for(folder: Path, occasion: str) -> Path:
    return folder / f"{occasion}-{datetime.now():%Y-%m-%d-%H%M%S-%f}.zip"


def keep_before_upgrade(database: LocalDatabase, scratch: Scratch) -> None:
    """A backup in the store's old format, without the originals, which no migration touches."""
    folder = database.path.parent
    if faults := database.faults():
        raise database.damaged(faults[0])
    target, vault = (
        folder / f"before-upgrade-from-format-{database.version}.zip",
        FolderVault(folder),
    )
    try:
        with scratch.folder() as temporary, writing_archive(target, None) as archive:
            database.copy_to(Path(temporary, DATABASE))
            archive.write(Path(temporary, DATABASE), DATABASE)
            for name in (name for room in MODEL_ROOMS for name in reversed(vault.names(room))):
                archive.write(vault.path(name), name)
    except (InputError, StoreError) as error:
        raise StoreError(
            f"The store in {folder} must be upgraded, and the backup that comes first could not "
            f"be made ({error}). It has not been changed. Make room on the disk, and start again."
        ) from error


def set_aside(folder: Path) -> Path:
    """Move all of a damaged store, as it is, into a folder of its own, for an expert to look at."""
    kept = name_for(folder, "damaged").with_suffix("")
    with writing(kept):
        kept.mkdir(0o700)
        # The database goes last, so that a store that is cut in two is never taken for a new one.
        for name in (*ROOMS, *reversed(FILE_NAMES)):
            if (folder / name).exists():
                (folder / name).rename(kept / name)
    return kept
