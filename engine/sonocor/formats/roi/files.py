"""Read and write outlines in whichever format a file's content or name calls for."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sonocor.core.errors import InputError
from sonocor.core.files import replacing
from sonocor.formats.image.reader import looks_like_image, reading
from sonocor.formats.roi.json_file import parse_json, to_json
from sonocor.formats.roi.mask import mask_rois, to_mask_png
from sonocor.formats.roi.model import MAX_FILE_BYTES, MAX_OUTLINES, MAX_VERTICES, Roi
from sonocor.formats.roi.raster import rasterise

_MAX_WINDINGS = 100
"""How many times its own width and height a polygon's perimeter may cover."""


def read_rois(path: Path, shape: tuple[int, int]) -> tuple[Roi, ...]:
    """The outlines that a file holds for an image of `shape` (rows, columns); at least one."""
    with reading(path), np.errstate(all="ignore"):
        rois = mask_rois(path, shape) if looks_like_image(path) else _parse(path)
    if max(len(rois), *(len(roi.shadows) for roi in rois)) > MAX_OUTLINES:
        raise InputError(path, f"holds more than the limit of {MAX_OUTLINES} outlines or shadows")
    for roi in rois:
        _check(path, roi, shape)
    return tuple(rois)


def write_rois(path: Path, rois: Sequence[Roi], shape: tuple[int, int]) -> None:
    """Write `.json`, a `.png` mask, or ImageJ's `.roi` (one outline) or `.zip`."""
    from sonocor.formats.roi.imagej import to_imagej, to_imagej_set

    match path.suffix.lower():
        case ".json":
            content = to_json(rois).encode()
        case ".png":
            content = to_mask_png(rois, shape)
        case ".zip":
            content = to_imagej_set(rois)
        case ".roi" if len(rois) == 1:
            content = to_imagej(rois[0])
        case _:
            raise InputError(path, "must end in .json, .png, .zip or, for one outline, .roi")
    with replacing(path) as partial:
        partial.write_bytes(content)


def _parse(path: Path) -> list[Roi]:
    if path.exists() and not path.is_file():
        raise InputError(path, "is not a file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(path, f"is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    content = path.read_bytes()
    if content.startswith((b"Iout", b"PK")):
        from sonocor.formats.roi.imagej import parse_imagej

        return parse_imagej(path, content)
    return parse_json(path, content)


def _check(path: Path, roi: Roi, shape: tuple[int, int]) -> None:
    size = f"{shape[1]} x {shape[0]}"
    samples = filter(None, (roi.blood_sample, roi.adventitia_sample))
    polygons = [roi.outline, *roi.shadows, *samples]
    if sum(map(len, polygons)) > MAX_VERTICES:
        raise InputError(path, f"has more than the limit of {MAX_VERTICES:,} points")
    for polygon in polygons:
        if len(polygon) < 3:
            raise InputError(path, "has an outline of fewer than three points")
        if np.abs(polygon).max() > 2 * max(shape):
            raise InputError(path, f"has points far outside the {size} image")
        travel = np.abs(np.diff(polygon, axis=0)).sum()
        if travel > _MAX_WINDINGS * np.ptp(polygon, axis=0).sum():
            raise InputError(path, "has an outline that is too tangled to measure")
    if not rasterise(roi.outline, shape).any():
        raise InputError(path, f"has an outline that holds no pixel of the {size} image")
    if roi.lumen and not (-1 < roi.lumen[0] < shape[1] and -1 < roi.lumen[1] < shape[0]):
        raise InputError(path, f"has a lumen point outside the {size} image")
