"""The store's own copy of each file that a study was made from."""

import hashlib
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from sonocor.core.errors import InputError
from sonocor.core.files import replacing
from sonocor.core.origin import Identity, Origin, ReadOptions
from sonocor.core.progress import Progress, silent
from sonocor.study.database import StoreError

_BLOCK_BYTES = 1 << 22


@dataclass(frozen=True)
class Original:
    """The files of a study with their SHA-256 hashes, and how to read them again.

    `entry` is the one to open, and `identity` the patient that it names. A worksheet has none.
    """

    entry: str = ""
    sha256: dict[str, str] = field(default_factory=dict)
    options: ReadOptions = field(default_factory=ReadOptions)
    identity: Identity = field(default_factory=Identity)

    @property
    def fingerprint(self) -> str:
        """The same for the same content read in the same way, whatever the files are called."""
        if not self.entry:
            return ""
        facts = [*sorted(self.sha256.values()), str(self.options.fs_hz), str(self.options.iq)]
        return hashlib.sha256(" ".join(facts).encode()).hexdigest()


def copy_original(
    origin: Origin, options: ReadOptions, folder: Path, progress: Progress = silent
) -> Original:
    """Copy and hash a source's files. They are safe on the disk only after `flush`."""
    hashes = {}
    home = origin.path.absolute().parent
    for path in dict.fromkeys(each.absolute() for each in (origin.path, *origin.companions)):
        name = path.relative_to(home).as_posix()
        digest = hashlib.sha256()
        try:
            size = path.stat().st_size
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with path.open("rb") as source, (folder / name).open("wb") as copy:
                while block := source.read(_BLOCK_BYTES):
                    progress(copy.tell() / size, "Copying the original")
                    digest.update(block)
                    copy.write(block)
        except OSError as error:
            raise InputError(
                path, f"could not be copied to the store ({error.strerror})"
            ) from error
        hashes[name] = digest.hexdigest()
    return Original(origin.path.name, hashes, options, origin.identity)


def flush(original: Original, folder: Path) -> None:
    for name in original.sha256:
        with (folder / name).open("rb+") as copy:
            os.fsync(copy.fileno())


def verify(original: Original, folder: Path) -> None:
    """Raise unless each file is there, with the content that it came with."""
    for name, expected in original.sha256.items():
        try:
            with (folder / name).open("rb") as copy:
                intact = hashlib.file_digest(copy, "sha256").hexdigest() == expected
        except OSError:
            intact = False
        if not intact:
            raise StoreError(
                f"The stored copy of {name} is missing or has changed. "
                "Open the file itself again, or restore a backup."
            )


def mend(original: Original, folder: Path, twin: Original, twin_folder: Path) -> None:
    """If the copy is damaged, put in its place a `twin` with the same fingerprint."""
    try:
        verify(original, folder)
    except StoreError:
        names = {digest: name for name, digest in twin.sha256.items()}
        for name, digest in original.sha256.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(folder / name) as partial:
                shutil.copyfile(twin_folder / names[digest], partial)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
