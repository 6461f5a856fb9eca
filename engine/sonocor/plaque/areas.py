"""The juxtaluminal black area and the discrete white areas of a normalised plaque."""

import numpy as np

from sonocor.formats.roi import Point, Roi
from sonocor.formats.roi.raster import Mask
from sonocor.plaque.patch import Patch
from sonocor.plaque.shape import long_axis

BLACK_BELOW = 25
WHITE_ABOVE = 124
LEAST_WHITE_MM2 = 0.05

_ANGLES = np.arange(16) * np.pi / 8
_RING = np.rint(3 * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])).astype(int)
_FACING = 0.3
"""The cosine of the widest angle at which an edge still faces the lumen."""


def rim_of(inside: Mask) -> Mask:
    """The pixels that have a side on the outline."""
    padded = np.pad(inside, 1)
    return inside & ~(padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:])


def lumen_side(patch: Patch, roi: Roi, lumen: Point) -> Mask:
    """The part of the rim that faces the lumen.

    A point beside a long plaque stands for the whole of that long side, even where the plaque's
    own crest hides some of it. A point in the hollow of a crescent stands for what faces it.
    """
    size = np.array(patch.mm_per_px or (1, 1))
    rim = np.argwhere(rim_of(patch.inside))[:, ::-1]
    around = rim[:, None] + _RING + 3
    outwards = ~np.pad(patch.inside, 3)[around[..., 1], around[..., 0]] @ _RING / size
    outwards /= np.hypot(*outwards.T)[:, None] + 1e-9

    axes = long_axis(roi.outline * size)
    outwards = outwards @ axes.T
    to_lumen = (np.subtract(lumen, patch.corner) - rim) * size @ axes.T
    facing = (outwards * to_lumen).sum(axis=1) > _FACING * np.hypot(*to_lumen.T)
    low, high = to_lumen.min(axis=0), to_lumen.max(axis=0)
    length, width = high - low
    if length > 1.5 * width and not ((low < 0) & (high > 0)).all():
        along = to_lumen[:, 0]
        tips = (along <= low[0] + 0.02 * length, along >= high[0] - 0.02 * length)
        above_tips = np.mean([to_lumen[tip, 1].mean() for tip in tips])
        height = to_lumen[:, 1].mean() if low[1] * high[1] > 0 else above_tips
        if abs(height) > 0.15 * width:
            facing = outwards[:, 1] * np.sign(height) > _FACING
    side = np.zeros_like(patch.inside)
    side[rim[facing, 1], rim[facing, 0]] = True
    return side


def juxtaluminal_black(patch: Patch, normalised: np.ndarray, side: Mask) -> Mask:
    """The largest black area that reaches the lumen side, or colour flow that does."""
    from scipy import ndimage

    black = normalised < BLACK_BELOW
    passable = black
    if patch.hidden.any():
        # A calliper line across a black area does not cut it in two.
        under_marks = ndimage.grey_opening(normalised, 3) < BLACK_BELOW
        passable = np.where(patch.hidden, under_marks, black)
        colour, _ = ndimage.label(patch.colour & patch.inside)
        passable[patch.colour] = np.isin(colour[patch.colour], colour[side])
    labels, count = ndimage.label(passable & patch.inside & ~patch.shadow)
    counted = black & patch.usable
    sizes = np.bincount(labels[counted], minlength=count + 1)
    touching = np.unique(labels[side])
    return counted & (labels == touching[sizes[touching].argmax()] if len(touching) else False)


def discrete_white(patch: Patch, normalised: np.ndarray, pixel_mm2: float) -> tuple[Mask, int]:
    """The bright spots that lie clear of the outline and of any shadow, and how many they are."""
    from scipy import ndimage

    labels, count = ndimage.label((normalised > WHITE_ABOVE) & patch.usable)
    kept = np.bincount(labels[labels > 0], minlength=count + 1) * pixel_mm2 >= LEAST_WHITE_MM2
    kept[labels[rim_of(patch.inside & ~patch.shadow)]] = False
    return kept[labels], int(kept.sum())
