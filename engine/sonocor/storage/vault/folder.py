"""The vault of one workstation."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sonocor.core.files import is_partial, replacing, sync_folder, writing
from sonocor.storage.vault.interface import BLOCK_BYTES, Vault


class FolderVault(Vault):
    """Files in a folder that only its user can enter."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self, folder: str) -> list[str]:
        found = (self.folder / folder).rglob("*")
        files = [path for path in found if path.is_file() and not is_partial(path)]
        files.sort(key=lambda path: path.stat().st_mtime_ns, reverse=True)
        return [path.relative_to(self.folder).as_posix() for path in files]

    def path(self, name: str) -> Path:
        return self.folder / name

    def blocks(self, name: str) -> Iterator[bytes]:
        with (self.folder / name).open("rb") as file:
            while block := file.read(BLOCK_BYTES):
                yield block

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        path = self.folder / name
        with writing(path):
            for folder in reversed([each for each in path.parents if not each.exists()]):
                folder.mkdir(0o700, exist_ok=True)
                sync_folder(folder.parent)
        with replacing(path) as partial:
            yield partial

    def remove(self, name: str) -> bool:
        path = self.folder / name
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            with writing(path):
                path.unlink(missing_ok=True)
        return not path.exists()
