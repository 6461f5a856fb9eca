"""The images in a folder, or in the file set that a DICOMDIR indexes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from sonocor.core.errors import InputError
from sonocor.core.progress import Progress, silent
from sonocor.formats.image.reader import looks_like_image

MAX_FILES = 20_000
MAX_IMAGES = 2_000
MAX_DEPTH = 8


def find_images(path: Path, progress: Progress = silent) -> list[Path]:
    """Every image below a folder, or beside and below a DICOMDIR, in the order of their names.

    The files are found by their content, not through the index. Copying a disc changes the case
    of names and leaves indexes stale, and what is on the disk is what can be opened.
    """
    folder = path if path.is_dir() else path.parent
    found = []
    for seen, file in enumerate(_files(folder), 1):
        progress(0.0, "Looking for images")
        if looks_like_image(file):
            found.append(file)
        if seen > MAX_FILES or len(found) > MAX_IMAGES:
            limits = f"{MAX_IMAGES:,} images or {MAX_FILES:,} files"
            raise InputError(folder, f"holds more than {limits}; open a folder inside it")
    return found


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        deep = len(Path(parent).relative_to(folder).parts) >= MAX_DEPTH
        folders[:] = [] if deep else _in_order(folders)
        yield from (Path(parent, name) for name in _in_order(names))


def _in_order(names: list[str]) -> list[str]:
    """IM2 comes before IM10. Hidden files are left out."""
    shown = (name for name in names if not name.startswith("."))
    return sorted(shown, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name.lower()))
