"""Which files of a folder, a disc or a zip file are studies, and which only go with one."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sonocor.core.errors import InputError
from sonocor.core.files import data_folder, reading
from sonocor.core.outputs import own_pdf
from sonocor.core.progress import Progress, silent
from sonocor.core.text import legible
from sonocor.formats.unzip import unzip

MAX_FILES = 200_000
_OUTLINE_ENDINGS = (".roi.json", ".json", ".roi")
_DOCUMENT = re.compile(
    r".*\.(md|docx?|html?|sono|json|roi)|(labels|summary)\.csv"
    r"|.*\.(exe|dll|jar|bat|cmd|chm|ini|ico|css|js|config|manifest)"  # the viewer on a disc
    r"|(readme|licen[cs]e|records|annotators|sha256sums)(\.txt)?",
    re.IGNORECASE | re.DOTALL,
)
_SYSTEM_NAME = re.compile(
    r"\..*|dicomdir|thumbs\.db|desktop\.ini|autorun\.inf|__macosx"
    r"|\$recycle\.bin|system volume information|lost\+found",
    re.IGNORECASE | re.DOTALL,
)
_OWN_SUFFIXES = (
    *(".hea", ".edf", ".bdf", ".ecg", ".dcm", ".xml", ".csv", ".scp", ".mwf", ".atc", ".pdf"),
    *(".wav", ".flac", ".mp3", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"),
)
"""Files that are studies of their own, even beside a WFDB record of the same name."""


class Document(InputError):
    """A file that was passed over because it is plainly no recording or picture."""


@dataclass(frozen=True)
class Input:
    """A file to analyse. `name` is its path within the folder, and `outline` a plaque's ROI."""

    name: str
    path: Path
    outline: Path | None = None

    @property
    def size(self) -> int:
        """In bytes, with a WFDB record's usual signal file: a guide to how long it will take."""
        with suppress(OSError):
            files = {self.path, self.path.with_suffix(".dat")}
            return sum(file.stat().st_size for file in files if file.is_file())
        return 0


@dataclass(frozen=True)
class Gathered:
    """`skipped` holds the folders that could not be read, and each `Document`."""

    inputs: list[Input] = field(default_factory=list)
    skipped: list[InputError] = field(default_factory=list)


def is_collection(path: Path) -> bool:
    """Whether it is a folder, a disc's DICOMDIR or a zip file."""
    named_as_one = path.name.upper() == "DICOMDIR" or path.suffix.lower() == ".zip"
    return named_as_one or os.path.isdir(path)  # noqa: PTH112  (Path's raises if it may not look)


def gather(path: Path, scratch: Callable[[], Path], progress: Progress = silent) -> Gathered:
    """The studies in a collection. A zip file is unpacked into the empty folder `scratch()`.

    A disc's files are found by looking, not through its index. Copying a disc changes the case of
    names and leaves indexes stale, and what is on the disk is what can be opened.
    """
    with reading(path):
        if path.is_dir():
            return gather_folder(path, progress)
        if not path.is_file():
            raise InputError(path, "no such file or folder")
    if path.name.upper() == "DICOMDIR":
        return gather_folder(path.parent, progress)
    folder = scratch()
    unzip(path, folder, progress)
    return gather_folder(folder, progress)


def gather_folder(folder: Path, progress: Progress = silent) -> Gathered:
    """Every file below a folder that is not hidden, a document, or part of another study.

    Linked folders are followed, each once. A file of an unknown kind is an input, so that it
    fails in plain sight. IM2 comes before IM10.
    """
    found = Gathered()
    for here, names in _walk(folder, found.skipped):
        progress(0.0, "Looking for files")
        present = set(names)
        outlines = {name: _outline(name, present) for name in names}
        parts = _wfdb_parts(here, names) | {
            outlines[n] for n in names if not _DOCUMENT.fullmatch(n)
        }
        for name in (name for name in names if name not in parts):
            progress(0.0, "Looking for files")
            path, outline = here / name, outlines[name]
            if _is_document(path):
                found.skipped.append(Document(path, "is a document, not a recording or a picture"))
            else:
                within = legible(path.relative_to(folder).as_posix())
                found.inputs.append(Input(within, path, here / outline if outline else None))
        if len(found.inputs) + len(found.skipped) > MAX_FILES:
            raise InputError(folder, f"it holds more than the limit of {MAX_FILES:,} files")
    found.inputs.sort(key=lambda each: (_natural(each.path.parent.parts), _natural([each.name])))
    return found


def _walk(root: Path, unreadable: list[InputError]) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with the names of its files. Links come last, so a folder keeps its own name."""
    seen = set(root.resolve().parents)  # a link upwards would bring in all that lies beside root
    seen |= {data_folder().resolve()} - {root.resolve()}  # or what is in the bin would come back
    waiting = deque([root])
    while waiting:
        here = waiting.popleft()
        if (real := here.resolve()) in seen:
            continue
        seen.add(real)
        try:
            with reading(here), os.scandir(here) as listing:
                shown = sorted(e.name for e in listing if not _SYSTEM_NAME.fullmatch(e.name))
        except InputError as error:
            if here == root:
                raise
            unreadable.append(error)
            continue
        # Unlike Path's, these two answer False for what may not be looked at.
        folders = dict.fromkeys(name for name in shown if os.path.isdir(here / name))  # noqa: PTH112
        for name in folders:
            linked = os.path.islink(here / name)  # noqa: PTH114
            (waiting.append if linked else waiting.appendleft)(here / name)
        yield here, [name for name in shown if name not in folders]


def _natural(names: tuple[str, ...] | list[str]) -> list[str]:
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), name.lower()) for name in names]


def _outline(name: str, present: set[str]) -> str | None:
    beside = (Path(name).stem + ending for ending in _OUTLINE_ENDINGS)
    return next((each for each in beside if each in present), None)


def _is_document(path: Path) -> bool:
    """A PDF is one unless it is a watch's ECG. Sonocor's own reports hold ECGs, but are not."""
    if path.suffix.lower() != ".pdf":
        return bool(_DOCUMENT.fullmatch(path.name))
    from sonocor.formats.ecg import looks_like_ecg

    with suppress(OSError):
        return not path.is_file() or bool(own_pdf(path)) or not looks_like_ecg(path)
    return False


def _wfdb_parts(folder: Path, names: list[str]) -> set[str]:
    """The signal, segment and annotation files of the records in a folder."""
    headers = [folder / name for name in names if name.lower().endswith(".hea")]
    if not headers:
        return set()
    from sonocor.formats.ecg.sniff import wfdb_lines

    records = {header.stem for header in headers}
    parts = {
        name
        for name in names
        if Path(name).stem in records and not name.lower().endswith(_OWN_SUFFIXES)
    }
    for header in headers:
        with suppress(OSError):
            lines = wfdb_lines(header) if header.is_file() else []
            first, *others = [line.split()[0] for line in lines] or [""]
            parts |= {name + ".hea" * ("/" in first) for name in others} - {header.name}
    return parts
