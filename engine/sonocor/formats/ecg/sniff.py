"""Telling the format of an ECG file from its first bytes."""

import re
from pathlib import Path

from sonocor.formats.ecg.limits import MAX_HEADER_BYTES

_HEAD_BYTES = 16_384
_RECORD_LINE = re.compile(r"[\w.-]+(?:/\d+)?[ \t]+\d+(?:[ \t]+[\d.].*)?")


def head(path: Path, count: int = _HEAD_BYTES) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def wfdb_record_line(path: Path) -> str:
    """The first line of a WFDB header that is not a comment."""
    lines = head(path, MAX_HEADER_BYTES).decode("utf-8-sig", "replace").splitlines()
    return next((line.strip() for line in lines if line.strip()[:1] not in ("", "#")), "")


def main_file(path: Path) -> Path:
    """The header of the WFDB record that `path` names by signal file or bare name, else `path`."""
    if not path.name:
        return path
    header = path.with_suffix(".hea")
    if not path.is_file():
        bare = path.with_name(f"{path.name}.hea")
        return bare if bare.is_file() else path
    named = header.is_file() and path.name.encode() in head(header, MAX_HEADER_BYTES).split()
    return header if named or (path.suffix == ".dat" and header.is_file()) else path


def reader_for(path: Path) -> str | None:
    """The module of this package that reads the file, if one does."""
    start = head(path)
    if start.startswith((b"0       ", b"\xffBIOSEMI")):
        return "edf"
    if path.suffix.lower() == ".hea":
        return "wfdb_record"
    return None
