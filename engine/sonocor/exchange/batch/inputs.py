"""Which files of a folder are studies, and which only go with one."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sonocor.core.errors import InputError
from sonocor.core.progress import Progress
from sonocor.formats.ecg.sniff import wfdb_lines

MAX_FILES = 200_000
SUMMARY_NAME = "summary.csv"
_OUTLINE_ENDINGS = (".roi.json", ".json", ".roi")
_DOCUMENT_SUFFIXES = (".pdf", ".md", ".doc", ".docx", ".html", ".sono", *_OUTLINE_ENDINGS)
_DOCUMENT_NAMES = re.compile(
    r"(readme|licen[cs]e|records|annotators|sha256sums|dicomdir)(\.txt)?"
    r"|(labels|summary)\.csv|thumbs\.db|desktop\.ini"
)
_OWN_SUFFIXES = (
    *(".hea", ".edf", ".bdf", ".ecg", ".dcm", ".xml", ".csv", ".wav", ".flac", ".mp3"),
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"),
)
"""Files that are studies of their own, even beside a WFDB record of the same name."""


@dataclass(frozen=True)
class Input:
    """A file to analyse. `name` is its path within the folder, and `outline` a plaque's ROI."""

    name: str
    path: Path
    outline: Path | None

    @property
    def size(self) -> int:
        """In bytes, with a WFDB record's usual signal file: a guide to how long it will take."""
        with suppress(OSError):
            files = {self.path, self.path.with_suffix(".dat")}
            return sum(file.stat().st_size for file in files if file.is_file())
        return 0


def find_inputs(folder: Path, out: Path, progress: Progress) -> list[Input]:
    """Every file below the folder that is not a document, hidden, or part of another study.

    A file of an unknown kind is an input, so that it fails in plain sight.
    """

    def unreadable(error: OSError) -> None:
        raise InputError(error.filename, f"could not be read ({error.strerror})") from error

    inputs: list[Input] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        here = Path(parent)
        folders[:] = sorted(f for f in folders if f[0] != "." and here / f != out)
        present = set(names)
        for name in sorted(present - _wfdb_parts(here, names)):
            progress(0.0, "Looking for files")
            path = here / name
            if name[0] == "." or _is_document(name):
                continue
            beside = (path.stem + ending for ending in _OUTLINE_ENDINGS)
            outline = next((here / each for each in beside if each in present), None)
            inputs.append(Input(path.relative_to(folder).as_posix(), path, outline))
        if len(inputs) > MAX_FILES:
            raise InputError(folder, f"it holds more than the limit of {MAX_FILES:,} files")
    return inputs


def _is_document(name: str) -> bool:
    name = name.lower()
    return name.endswith(_DOCUMENT_SUFFIXES) or bool(_DOCUMENT_NAMES.fullmatch(name))


def _wfdb_parts(folder: Path, names: list[str]) -> set[str]:
    """The signal, segment and annotation files of the records in a folder."""
    headers = [folder / name for name in names if name.endswith(".hea")]
    records = {header.stem for header in headers}
    parts = {
        name
        for name in names
        if Path(name).stem in records and not name.lower().endswith(_OWN_SUFFIXES)
    }
    for header in filter(Path.is_file, headers):
        with suppress(OSError):
            first, *others = [line.split()[0] for line in wfdb_lines(header)] or [""]
            parts |= {name + ".hea" * ("/" in first) for name in others} - {header.name}
    return parts
