"""Where Sonocor keeps its data, and how it writes a file without ever leaving half of one."""

import hashlib
import itertools
import os
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sonocor.core.errors import InputError

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

DATABASE = "store.sqlite"
MODEL_ROOMS = ("models", "library")
ROOMS = ("originals", *MODEL_ROOMS)
"""The folders in the data folder that hold the clinic's files."""

_ACCESS_DENIED = 5  # all that Windows says of a report that is still open in its viewer
_NOTES = "writes"
_NOTE_BYTES = 4096
_SPARE_NOTES = 2
_PARTIAL_NAME = re.compile(r"\.[0-9a-f]{12}\.partial")


def data_folder() -> Path:
    """The user's store and models: `SONOCOR_HOME`, or the system's place for application data."""
    import platformdirs

    return Path(os.environ.get("SONOCOR_HOME") or platformdirs.user_data_dir("Sonocor", False))


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Turn the system's refusal to read a file or folder into an error for the user."""
    try:
        yield
    except OSError as error:
        raise InputError(path, f"could not be read ({error.strerror or error})") from error


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Turn the system's refusal to write a file or make a folder into an error for the user."""
    try:
        yield
    except OSError as error:
        in_use = getattr(error, "winerror", 0) == _ACCESS_DENIED and Path(path).is_file()
        cause = "it is read-only, or open in another program" if in_use else error.strerror or error
        raise InputError(path, f"could not be written ({cause})") from error


def file_sha256(path: Path) -> str:
    """The hash of a file's content, in hexadecimal. Raises `OSError` if it cannot be read."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sync_file(path: Path) -> None:
    """Return once a file's content would survive a power cut."""
    with path.open("rb+") as file:
        _sync(file.fileno())


def sync_folder(path: Path) -> None:
    """The same for the names in a folder, where the system can: Windows and some shares cannot."""
    with suppress(OSError), _opened(path, os.O_RDONLY) as folder:
        _sync(folder)


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield an empty file to write to, which becomes `path` only once it is whole and on the disk.

    Where the system can, that file has no name in any folder, and so ends with a killed process.
    Open it by the path given, but do not resolve, rename or delete it. Elsewhere it is a hidden
    file beside `path`, which `sweep_partial_files` deletes after a kill. Only its owner can read
    a `private` file.
    """
    mode = 0o600 if private else 0o666
    with writing(path), ExitStack() as stack:
        if unnamed := _unnamed_file(path.parent, mode, stack):
            yield unnamed
            sync_file(unnamed)
            _give_name(unnamed, path)
        else:
            path.parent.stat()  # or a mistyped folder would be noted for ever, as if unplugged
            partial = stack.enter_context(_hidden_name(path))
            partial.touch(mode, exist_ok=False)
            yield partial
            sync_file(partial)
            partial.replace(path)
        sync_folder(path.parent)


def is_partial(path: Path) -> bool:
    """Whether it is the hidden file of a write that has not ended."""
    return bool(_PARTIAL_NAME.fullmatch(path.name))


def sweep_partial_files() -> None:
    """Delete what killed writes left behind. Call it when a program starts.

    It also sets blank notes aside, so that a write is still noted when this disk has become full.
    """
    notes = data_folder() / _NOTES
    if not notes.parent.is_dir():
        return
    with suppress(OSError):
        notes.mkdir(0o700, exist_ok=True)
        spares = {notes / str(number) for number in range(_SPARE_NOTES)}
        for path in spares.union(notes.iterdir()):
            with suppress(OSError), _blank_note(path):
                pass


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # whose fsync leaves the data in the drive's cache
        with suppress(OSError):  # which not every file system lets a program empty
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


@contextmanager
def _opened(path: Path, flags: int, mode: int = 0o600) -> Iterator[int]:
    descriptor = os.open(path, flags, mode)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _unnamed_file(folder: Path, mode: int, stack: ExitStack) -> Path | None:
    """Linux has such files, on most disks but not on FAT or on network shares."""
    if sys.platform == "linux":
        with suppress(OSError):
            descriptor = stack.enter_context(_opened(folder, os.O_TMPFILE | os.O_RDWR, mode))
            unnamed = Path(f"/proc/self/fd/{descriptor}")
            return unnamed if unnamed.exists() else None
    return None


def _give_name(unnamed: Path, path: Path) -> None:
    # Only when given a folder does os.link call linkat, which follows /proc's link to the file.
    with _opened(unnamed.parent, os.O_RDONLY) as descriptors:
        try:
            os.link(unnamed.name, path, src_dir_fd=descriptors)
        except FileExistsError:
            with _hidden_name(path) as whole:
                os.link(unnamed.name, whole, src_dir_fd=descriptors)
                whole.replace(path)


@contextmanager
def _hidden_name(beside: Path) -> Iterator[Path]:
    """A name for a file that is deleted at the end, or else by the sweep that finds its note."""
    partial = beside.absolute().with_name(f".{secrets.token_hex(6)}.partial")
    with ExitStack() as stack:
        note = None
        with suppress(OSError):  # a backup must be possible even if the data folder takes no note
            note = _free_note(stack)
            _fill(note, os.fsencode(partial))
            _sync(note.fileno())
        try:
            yield partial
        finally:
            if _delete_partial(partial) and note:
                with suppress(OSError):
                    _fill(note, b"")


def _free_note(stack: ExitStack) -> BinaryIO:
    data_folder().mkdir(0o700, parents=True, exist_ok=True)
    (data_folder() / _NOTES).mkdir(0o700, exist_ok=True)
    paths = (data_folder() / _NOTES / str(number) for number in itertools.count())
    return next(filter(None, (stack.enter_context(_blank_note(path)) for path in paths)))


@contextmanager
def _blank_note(path: Path) -> Iterator[BinaryIO | None]:
    """A note, locked and blank, after deleting the file that it named. None if it is taken.

    It is taken while its writer lives, and while the disk that it names is unplugged. Notes are
    of one size and are rewritten in place, which needs no room.
    """
    path.touch(0o600)
    with path.open("rb+", buffering=0) as note:
        if not _lock(note):
            yield None
            return
        named = note.read().rstrip(b"\0")
        if named and not _delete_partial(Path(os.fsdecode(named))):
            yield None
            return
        _fill(note, b"")
        yield note


def _lock(note: BinaryIO) -> bool:
    """Whether no one else had it. The system lets go when the file is closed or its owner dies."""
    try:
        if sys.platform == "win32":
            msvcrt.locking(note.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(note, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _delete_partial(partial: Path) -> bool:
    """Whether it is certainly gone."""
    try:
        if is_partial(partial):
            partial.unlink(missing_ok=True)
    except OSError:
        return False
    return partial.parent.is_dir()


def _fill(note: BinaryIO, text: bytes) -> None:
    note.seek(0)
    note.write(text.ljust(_NOTE_BYTES, b"\0"))
