"""A frame as grey echoes, without the colour flow and the marks that a scanner draws on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from sonocor.formats.image import Image, to_grey
from sonocor.formats.image.model import Pixels
from sonocor.formats.roi.raster import Mask
from sonocor.transforms.runs import runs

_TO_CHROMA = np.array([[-0.169, 0.5], [-0.331, -0.419], [0.5, -0.081]], np.float32)
_STRONGEST_TINT = 0.7
"""Chroma over luma. Sepia and amber maps stay below it, and flow's red and blue lie above."""
_BORDER_GREY = 110
_MARK_GREY = 230
_MARK_RIM_GREY = 150
_MARK_STEP, _MOST_MARKED = 90, 0.12


@dataclass(frozen=True, eq=False)
class Echoes:
    """`grey` is the luma. `hidden` is where `colour` or a white mark covers the echoes."""

    grey: Pixels
    colour: Mask
    hidden: Mask

    @cached_property
    def clean(self) -> np.ndarray:
        """The greys with colour flow and any border as black as blood, and each mark, with the dark
        rim that a scanner gives it, painted over from its sides, since walls run across."""
        from scipy import ndimage

        grey = np.where(self.colour, 0, self.grey).astype(np.float32)
        for lines, seen in ((grey, self.grey), (grey.T, self.grey.T)):
            lines[_border(seen)] = 0
        marks = _grown(self.hidden & ~self.colour)
        # A beam is too wide for an echo to start within a pixel, unless the pixels are coarse.
        steps = np.diff(self.grey.astype(np.int16), axis=1, prepend=np.int16(0))
        sudden = _grown(np.abs(steps) > _MARK_STEP, 2, 4) & ~self.colour
        if np.count_nonzero(sudden) < _MOST_MARKED * sudden.size:
            marks |= sudden
        for box in () if marks.all() else _boxes(marks, 1):
            nearest = ndimage.distance_transform_edt(marks[box], (8, 1), False, return_indices=True)
            grey[box] = grey[box][tuple(nearest)]
        return grey


@lru_cache(4)
def echoes_of(image: Image, frame: int) -> Echoes:
    pixels = image.frame(frame)
    grey = to_grey(pixels)
    colour = np.zeros(grey.shape, bool)
    if pixels.ndim == 3 and (pixels[..., :2] != pixels[..., 1:]).any():
        colour = _grown(_off_the_grey_map(pixels, grey))
    marks = np.zeros_like(colour)
    for box in _boxes(grey >= _MARK_GREY, 2):
        marks[box] |= _white_marks(grey[box])
    return Echoes(grey, colour, colour | marks)


def _border(grey: Pixels) -> Mask:
    """The rows of a pale margin, such as a page's or a viewer's, which would pass for a wall."""
    pale = grey.min(axis=1) > _BORDER_GREY
    return np.logical_and.accumulate(pale) | np.logical_and.accumulate(pale[::-1])[::-1]


def _boxes(mask: Mask, margin: int) -> Iterator[tuple[slice, slice]]:
    """Boxes that hold all of a mask with a margin. Most of a picture has no marks to work on."""
    for top, bottom in runs(_grown(mask.max(axis=1)[:, None], margin, 0)[:, 0]):
        columns = np.flatnonzero(mask[top:bottom].any(axis=0))
        yield np.s_[top:bottom, max(columns[0] - margin, 0) : columns[-1] + margin + 1]


def _grown(mask: Mask, rows: int = 1, columns: int = 1) -> Mask:
    """By so many pixels each way. SciPy's filters take ten times as long."""
    grown = mask.copy()
    for view, steps in ((grown, rows), (grown.T, columns)):
        for _ in range(steps):
            view[1:] |= view[:-1]
            view[:-1] |= view[1:]
    return grown


def _off_the_grey_map(pixels: Pixels, grey: Pixels) -> Mask:
    chroma = pixels @ _TO_CHROMA
    lit = np.flatnonzero(grey > 15)
    lit = lit[:: len(lit) // 5000 + 1]
    tint = _tint(grey.ravel()[lit].astype(float), chroma.reshape(-1, 2)[lit])
    away = chroma - tint[grey]
    return np.hypot(away[..., 0], away[..., 1]) > 14 + np.float32(0.04) * grey


def _tint(luma: np.ndarray, chroma: np.ndarray) -> np.ndarray:
    """The chroma of the grey map at each luma: the curve from black that most lie on."""
    if len(luma) < 50:
        return np.zeros((256, 2), np.float32)
    slopes = np.vstack([(0, 0), (chroma / luma[:, None])[:: len(luma) // 40]])
    slopes = slopes[np.hypot(*slopes.T) < _STRONGEST_TINT]
    near = np.linalg.norm(chroma - slopes[:, None] * luma[:, None], axis=2) < 3 + 0.03 * luma
    # Each luma has one vote, so that a banner of one flat colour cannot win.
    levels = luma.astype(int)
    on_map = near[(near @ (1 / np.bincount(levels)[levels])).argmax()]
    # A tinted map turns back towards white at its top, so the line is allowed to bend.
    powers = (np.arange(256)[:, None] / 255) ** (1, 2, 3)
    basis = powers[levels]
    for _ in range(4):
        kept = basis[on_map]
        weights = np.linalg.solve(kept.T @ kept + 1e-3 * np.eye(3), kept.T @ chroma[on_map])
        on_map = np.linalg.norm(chroma - basis @ weights, axis=1) < 6 + 0.04 * luma
    return (powers @ weights).astype(np.float32)


def _white_marks(grey: Pixels) -> Mask:
    """Callipers, text and box lines: near white, under 5 pixels wide, and sharper than a beam."""
    from scipy import ndimage

    white = grey >= _MARK_GREY
    labels, count = ndimage.label(white, np.ones((3, 3)))
    owner = ndimage.maximum_filter(labels, 3)
    rim = (owner > 0) & ~white
    totals, sizes = (np.bincount(owner[rim], by, count + 1) for by in (grey[rim], None))
    # An echo fades into its surroundings, so its rim is nearly as bright as itself.
    sharp = totals < _MARK_RIM_GREY * sizes
    broad = _grown(~_grown(~white, 2, 2), 4, 4)
    return _grown(sharp[labels] & ~broad)
