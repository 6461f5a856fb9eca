"""Backups and study files under a passphrase.

A locked file is a zip of two age files. `key.age` is a new X25519 identity under the passphrase,
and `data.age` the content under that identity, so that any size streams through little memory.
Anyone with the passphrase can open it without Sonocor: `age -d -i key.age data.age`.
"""

import io
import os
import unicodedata
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sonocor.core.errors import InputError, PassphraseNeeded, SonocorError
from sonocor.core.files import reading, replacing

MIN_PASSPHRASE_LENGTH = 12

_KEY, _DATA = "key.age", "data.age"
_MAX_KEY_BYTES = 4096
_NAME_AT = 30  # in a zip file, where the first member's name begins


def check_passphrase(passphrase: str) -> None:
    if len(passphrase) < MIN_PASSPHRASE_LENGTH:
        raise SonocorError(f"A passphrase needs at least {MIN_PASSPHRASE_LENGTH} characters.")


def is_locked(path: Path) -> bool:
    with reading(path), path.open("rb") as file:
        head = file.read(_NAME_AT + len(_KEY))
    return head.startswith(b"PK\3\4") and head[_NAME_AT:] == _KEY.encode()


@contextmanager
def writing_archive(path: Path, passphrase: str | None) -> Iterator[zipfile.ZipFile]:
    """A zip file that only its owner can read. With a passphrase, none of it touches a disk in
    the clear."""
    with (
        replacing(path, private=True) as partial,
        zipfile.ZipFile(partial, "w", strict_timestamps=False) as outer,
    ):
        if passphrase is None:
            yield outer
        else:
            with _locking(outer, passphrase) as stream, zipfile.ZipFile(stream, "w") as inner:
                yield inner


def unlocked(path: Path, passphrase: str | None, scratch: Path) -> Path:
    """The file itself if it is not locked, and otherwise its content, written to `scratch`."""
    if not is_locked(path):
        return path
    if passphrase is None:
        raise PassphraseNeeded(path, "it is locked with a passphrase")
    import pyrage

    try:
        with zipfile.ZipFile(path) as outer, outer.open(_KEY) as locked_key:
            if any(member.compress_type != zipfile.ZIP_STORED for member in outer.infolist()):
                raise zipfile.BadZipFile
            try:
                key = pyrage.passphrase.decrypt(locked_key.read(_MAX_KEY_BYTES), _typed(passphrase))
            except pyrage.DecryptError as error:
                raise PassphraseNeeded(path, "that is not its passphrase") from error
            identity = pyrage.x25519.Identity.from_str(key.decode().strip())
            with outer.open(_DATA) as data, (scratch / path.name).open("xb") as content:
                pyrage.decrypt_io(data, content, [identity])
    except (
        *(zipfile.BadZipFile, KeyError, ValueError, EOFError, OSError, RuntimeError),
        *(pyrage.DecryptError, pyrage.IdentityError),
    ) as error:
        cause = "it is damaged, or the disk has no room to unlock it"
        raise InputError(path, cause) from error
    return scratch / path.name


class _Pipe(io.BufferedWriter):
    """On Windows a pipe pretends to seek, and zipfile would then write its headers twice."""

    def tell(self) -> int:
        raise io.UnsupportedOperation("a pipe has no position")


@contextmanager
def _locking(outer: zipfile.ZipFile, passphrase: str) -> Iterator[IO[bytes]]:
    """age pulls its input and a zip writer pushes its output, so a pipe joins them."""
    import pyrage

    check_passphrase(passphrase)
    identity = pyrage.x25519.Identity.generate()
    key = pyrage.passphrase.encrypt(f"{identity}\n".encode(), _typed(passphrase))
    outer.writestr(zipfile.ZipInfo(_KEY), key)
    pipe_out, pipe_in = os.pipe()

    def lock() -> None:
        with os.fdopen(pipe_out, "rb") as clear, outer.open(_DATA, "w", force_zip64=True) as data:
            try:
                pyrage.encrypt_io(clear, data, [identity.to_public()])
            except pyrage.EncryptError as error:
                raise OSError(str(error)) from error

    with ThreadPoolExecutor(1) as thread:
        locked = thread.submit(lock)
        try:
            with _Pipe(io.FileIO(pipe_in, "wb")) as stream:
                yield stream
        finally:
            locked.result()  # its failure is why a pipe breaks


def _typed(passphrase: str) -> str:
    """An accented letter is the same whichever way a keyboard composes it."""
    return unicodedata.normalize("NFC", passphrase)
