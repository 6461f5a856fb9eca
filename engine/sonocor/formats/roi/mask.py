"""Mask pictures: white is plaque, and mid-grey is the part of it that lies in shadow."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image

from sonocor.core.errors import InputError
from sonocor.formats.image import read_image
from sonocor.formats.image.model import Pixels
from sonocor.formats.roi.model import MAX_OUTLINES, MAX_VERTICES, Polygon, Roi, as_polygon
from sonocor.formats.roi.raster import Mask, rasterise

_SHADOW = 128
_SPECK_PX = 16


def read_mask(path: Path, shape: tuple[int, int]) -> Mask:
    """The marked pixels of a mask for an image of `shape` (rows, columns)."""
    return _marked(path, shape)[0]


def mask_rois(path: Path, shape: tuple[int, int]) -> list[Roi]:
    """An outline for each patch of a mask, largest first. Its holes are left out as shadow."""
    from scipy import ndimage

    marked, shadow = _marked(path, shape)
    if np.count_nonzero(marked[1:] != marked[:-1]) > MAX_VERTICES:
        raise InputError(path, "is too ragged to be the mask of an outline")
    labels, _ = ndimage.label(ndimage.binary_fill_holes(marked))
    sizes = np.bincount(labels.ravel())[1:]
    boxes = ndimage.find_objects(labels)
    rois: list[Roi] = []
    for index in np.argsort(-sizes, kind="stable")[: MAX_OUTLINES + 1]:
        if rois and sizes[index] < _SPECK_PX:
            break
        box = boxes[index]
        patch = labels[box] == index + 1
        outline = max(_contours(patch, box), key=len)
        hidden = ndimage.binary_fill_holes(patch & (shadow[box] | ~marked[box]))
        rois.append(Roi(outline, shadows=tuple(_contours(hidden, box))))
    return rois


def to_mask_png(rois: Sequence[Roi], shape: tuple[int, int]) -> bytes:
    pixels = np.zeros(shape, np.uint8)
    for roi in rois:
        inside = rasterise(roi.outline, shape)
        pixels[inside] = 255
        for shadow in roi.shadows:
            pixels[inside & rasterise(shadow, shape)] = _SHADOW
    png = io.BytesIO()
    PIL.Image.fromarray(pixels).save(png, "PNG")
    return png.getvalue()


def _marked(path: Path, shape: tuple[int, int]) -> tuple[Mask, Mask]:
    """The plaque and its shadow, whichever values and background the mask was saved with."""
    image = read_image(path)
    pixels = image.frame()
    if pixels.shape[:2] != tuple(shape):
        sizes = f"{pixels.shape[1]} x {pixels.shape[0]} pixels, but the image is"
        raise InputError(path, f"is {sizes} {shape[1]} x {shape[0]}")
    if image.origin.format == "PNG" and (opacity := _opacity(path)) is not None:
        pixels = opacity
    elif _white_ground(pixels):
        pixels = pixels.max() - pixels
    values = pixels.max(axis=2) if pixels.ndim == 3 else pixels
    levels = np.flatnonzero(np.bincount(values.ravel()))
    top = int(levels[-1])
    if top == 0:
        raise InputError(path, "is a mask with nothing marked")
    if len(levels) <= 8 and levels[0] == 0:
        return values > 0, (values == _SHADOW) & (top == 255)
    # JPEG and smoothing blur a mask's edge. A picture has middle greys all over.
    marked = values > top / 2
    edge = np.count_nonzero(marked[1:] != marked[:-1])
    middle = np.count_nonzero((values > 0.15 * top) & (values < 0.85 * top))
    if middle > min(4 * edge, marked.sum() / 2):
        raise InputError(path, "is a picture, not a black and white mask")
    return marked, np.zeros(shape, bool)


def _opacity(path: Path) -> Pixels | None:
    """The alpha channel of a mask that was painted on a transparent layer."""
    with PIL.Image.open(path) as picture:
        alpha = np.asarray(picture.convert("RGBA"))[..., 3]
    return alpha if alpha.min() == 0 < alpha.max() else None


def _white_ground(pixels: Pixels) -> bool:
    darkest = pixels.min(axis=2) if pixels.ndim == 3 else pixels
    light = darkest > pixels.max() / 2
    corners = light[[0, 0, -1, -1], [0, -1, 0, -1]]
    return bool(corners.all() and not light.all())


def _contours(patch: Mask, box: tuple[slice, slice]) -> list[Polygon]:
    """Polygons that pass midway between marked and unmarked pixels, without needless vertices."""
    from skimage.measure import find_contours

    polygons = []
    for contour in find_contours(np.pad(patch, 1), 0.5):
        points = contour[:-1, ::-1] + (box[1].start - 1, box[0].start - 1)
        steps = np.roll(points, -1, axis=0) - points
        polygons.append(as_polygon(points[(steps != np.roll(steps, 1, axis=0)).any(axis=1)]))
    return polygons
