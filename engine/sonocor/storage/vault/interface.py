"""What every vault offers."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

BLOCK_BYTES = 2**22


class Vault(ABC):
    """Named files, each written whole or not at all. Names are separated by `/`."""

    @abstractmethod
    def names(self, folder: str) -> list[str]:
        """The full names of the files below a folder, newest first."""

    @abstractmethod
    def path(self, name: str) -> Path:
        """A file on this computer to read it from. That does not exist if the vault lacks it."""

    @abstractmethod
    def blocks(self, name: str) -> Iterator[bytes]:
        """Its content as the vault itself holds it. Raises `OSError` if that cannot be read."""

    @abstractmethod
    def writing(self, name: str) -> AbstractContextManager[Path]:
        """Yields a path to write to, whose content takes the name when the block ends."""

    @abstractmethod
    def remove(self, name: str) -> bool:
        """Delete a file, or a folder with all that is in it. Returns whether that is gone: Windows
        keeps what another program has open."""

    def put(self, name: str, file: Path) -> None:
        with self.writing(name) as partial:
            shutil.copyfile(file, partial)

    def refetch(self, name: str) -> Path:
        """As `path`, but trusting no copy that this computer has made of the vault's file."""
        return self.path(name)

    def tidy(self) -> None:  # noqa: B027
        """Delete the copies that this computer no longer needs."""
