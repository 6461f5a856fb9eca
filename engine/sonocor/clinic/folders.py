"""A folder of labelled images: a LABELS.csv in it, or else a subfolder for each class."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sonocor.clinic.labels import Listed, read_labels
from sonocor.core.errors import InputError
from sonocor.core.progress import Progress, silent
from sonocor.formats.image import looks_like_image, read_image
from sonocor.library.collection import MAX_IMAGES

MAX_FILES = 200_000


def list_folder(folder: Path, progress: Progress = silent) -> list[Listed]:
    """The images in `class/patient/image` or `class/image`.

    In the second layout the patient is the one named inside a DICOM file, or else empty.
    """
    paths = sorted(islice(_files(folder), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise InputError(folder, f"holds more than the limit of {MAX_FILES:,} files")
    for path in paths:
        if path.parent == folder and path.name.casefold() == "labels.csv":
            return read_labels(path)
    listed = []
    for done, path in enumerate(paths):
        progress(done / len(paths), "Looking for images")
        label, *inner = path.relative_to(folder).parts
        if inner and looks_like_image(path):
            patient = inner[0] if inner[1:] else _patient_id(path)
            listed.append(Listed("/".join((label, *inner)), path, label, patient.casefold()))
    if not listed:
        raise InputError(folder, "holds no labels.csv, and no subfolder of images for each class")
    if len(listed) > MAX_IMAGES:
        raise InputError(folder, f"holds more than the limit of {MAX_IMAGES:,} images")
    return listed


def _patient_id(path: Path) -> str:
    identity = read_image(path).origin.identity
    return identity.patient_id if identity.has_id else ""


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        hidden = any(part.startswith((".", "__")) for part in path.relative_to(folder).parts)
        if not hidden and path.is_file():
            yield path
