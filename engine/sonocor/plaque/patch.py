"""The pixels under an outline."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sonocor.formats.image import Image
from sonocor.formats.image.model import Pixels
from sonocor.formats.roi import Polygon, Roi, rasterise
from sonocor.formats.roi.raster import Mask
from sonocor.plaque.calibration import Calibration, GreyReferences, scale_at
from sonocor.plaque.echoes import Echoes, echoes_of

MARGIN_PX = 3


@dataclass(frozen=True, eq=False)
class Patch:
    """The outline's bounding box and a margin, whose first pixel is at `corner` (x, y).

    `usable` is `inside`, less the `shadow` and what is `hidden` by `colour` or marks.
    `references` are those that can be used.
    """

    corner: tuple[int, int]
    grey: Pixels
    inside: Mask
    shadow: Mask
    colour: Mask
    hidden: Mask
    usable: Mask
    mm_per_px: tuple[float, float] | None
    references: GreyReferences | None


def patch_of(image: Image, roi: Roi, calibration: Calibration) -> Patch:
    echoes = echoes_of(image, roi.frame)
    corner, box = _box(roi.outline, echoes.grey.shape)
    grey, hidden = echoes.grey[box], echoes.hidden[box]
    inside = rasterise(roi.outline, grey.shape, corner)
    shadow = np.zeros_like(inside)
    for polygon in roi.shadows:
        shadow |= rasterise(polygon, grey.shape, corner)
    references = references_of(image, roi, calibration)
    return Patch(
        corner,
        grey,
        inside,
        shadow,
        echoes.colour[box],
        hidden,
        inside & ~shadow & ~hidden,
        scale_at(image, calibration, roi.outline).mm_per_px,
        references if references and not references.fault else None,
    )


def references_of(image: Image, roi: Roi, calibration: Calibration) -> GreyReferences | None:
    """The greys that were typed in, or else those under the two samples."""
    if calibration.references:
        return calibration.references
    echoes = echoes_of(image, roi.frame)
    blood, adventitia = (_sample_grey(echoes, s) for s in (roi.blood_sample, roi.adventitia_sample))
    return None if blood is None or adventitia is None else GreyReferences(blood, adventitia)


@lru_cache(4)
def _sample_grey(echoes: Echoes, sample: Polygon) -> float | None:
    """The median of the echoes in a sample, if it holds any."""
    if not sample:
        return None
    corner, box = _box(sample, echoes.grey.shape)
    grey = echoes.grey[box]
    values = grey[rasterise(sample, grey.shape, corner) & ~echoes.hidden[box]]
    return float(np.median(values)) if len(values) else None


def _box(polygon: Polygon, shape: tuple[int, ...]) -> tuple[tuple[int, int], tuple[slice, slice]]:
    points, size = np.asarray(polygon), np.array(shape[::-1])
    x0, y0 = np.clip(points.min(axis=0) - MARGIN_PX, 0, size - 1).astype(int).tolist()
    x1, y1 = np.clip(points.max(axis=0) + MARGIN_PX + 1, 1, size).astype(int).tolist()
    return (x0, y0), np.s_[y0:y1, x0:x1]
