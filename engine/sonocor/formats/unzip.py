"""Unpacking a zip file of recordings or pictures, within limits."""

import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from sonocor.core.errors import InputError
from sonocor.core.progress import Progress
from sonocor.core.text import portable_name

MAX_MEMBERS = 20_000
MAX_GROWTH = 200
"""How many times its own size a zip file may unpack to, beyond `ALWAYS_ALLOWED_BYTES`."""
ALWAYS_ALLOWED_BYTES = 100 << 20
_BLOCK_BYTES = 1 << 22
_ENCRYPTED = 1
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile expands others all at once


def unzip(path: Path, folder: Path, progress: Progress) -> None:
    """Unpack into an empty folder. Every name and size is checked before anything is written."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if not m.filename.endswith(("/", "\\"))]
            total = _checked_size(path, members, shutil.disk_usage(folder).free)
            done = 0
            for member in members:
                target = folder.joinpath(
                    *map(portable_name, PureWindowsPath(member.filename).parts)
                )
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, target.open("xb") as file:
                    while block := packed.read(_BLOCK_BYTES):
                        progress(done / total, "Unpacking")
                        done += file.write(block)
    except FileExistsError as error:
        raise InputError(path, "it holds two files of one name") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise InputError(path, "it is damaged, or is not a zip file") from error
    except OSError as error:
        raise InputError(path, f"could not be unpacked ({error.strerror or error})") from error


def _checked_size(path: Path, members: list[zipfile.ZipInfo], free_bytes: int) -> int:
    if len(members) > MAX_MEMBERS:
        raise InputError(path, f"it holds more than the limit of {MAX_MEMBERS:,} files")
    for member in members:
        name = PureWindowsPath(member.filename)
        if name.anchor or any(not part.strip(". ") for part in name.parts):
            raise InputError(path, "it holds a name that leads outside its folder")
        if member.flag_bits & _ENCRYPTED:
            raise InputError(path, "it is locked with a password; unpack it first")
        if member.compress_type not in _BOUNDED_METHODS:
            raise InputError(path, "it is compressed in an unusual way; unpack it first")
    total = sum(member.file_size for member in members)
    if total > max(ALWAYS_ALLOWED_BYTES, MAX_GROWTH * path.stat().st_size):
        raise InputError(path, f"it unpacks to more than {MAX_GROWTH} times its size")
    if total > free_bytes:
        raise InputError(path, "there is not enough room on the disk to unpack it")
    return total
