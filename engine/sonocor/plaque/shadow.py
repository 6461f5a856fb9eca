"""The acoustic shadow under a calcified plaque."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sonocor.formats.roi import Polygon, as_polygon, rasterise
from sonocor.plaque.echoes import Echoes
from sonocor.transforms.runs import runs

_DEPTH_MM, _BESIDE_MM = (0.3, 8.0), 6.0
_DARK, _EDGE = 0.45, 0.65
"""The echo under the plaque against that beside it: in a shadow, and at a shadow's edge."""
_LEAST_ECHO = 12.0
_NARROWEST_MM = 0.8
_CALCIUM = 1.15
"""What casts a shadow is at least this much brighter than the tissue at its sides."""
_BELOW_CAP_MM = 0.25


@dataclass(frozen=True)
class Shadows:
    """`share` is how much of the plaque's width casts them."""

    outlines: tuple[Polygon, ...] = ()
    share: float = 0.0


def shadows_of(echoes: Echoes, outline: Polygon, size: np.ndarray) -> Shadows:
    """Dark stripes that run down the picture from something bright in the outline. `size` is a
    pixel's width and height in millimetres."""
    return _shadows(echoes, outline, *size)


@lru_cache(2)  # they are looked for to be proposed, and again by each measurement
def _shadows(echoes: Echoes, outline: Polygon, width_mm: float, height_mm: float) -> Shadows:
    from scipy.ndimage import uniform_filter, uniform_filter1d

    (height, width), size = echoes.grey.shape, np.array([width_mm, height_mm])
    points, reach = np.asarray(outline), np.array([_BESIDE_MM, _DEPTH_MM[1]]) / size
    x0, y0 = np.maximum(points.min(axis=0) - (reach[0], 0), 0).astype(int)
    x1, y1 = np.minimum(points.max(axis=0) + reach, (width, height)).astype(int)
    if min(x1 - x0, y1 - y0) < 4:
        return Shadows()
    grey = np.where(echoes.hidden[y0:y1, x0:x1], np.float32(0), echoes.grey[y0:y1, x0:x1])
    inside = rasterise(outline, grey.shape, (x0, y0))
    held = np.flatnonzero(inside.any(axis=0))
    if not len(held):
        return Shadows()
    columns = np.arange(grey.shape[1])
    base = np.interp(columns, held, len(grey) - inside[::-1, held].argmax(axis=0))
    first, last = (np.minimum(base + mm / size[1], len(grey) - 1).astype(int) for mm in _DEPTH_MM)
    summed = np.cumsum(grey - np.quantile(grey[::4, ::4], 0.02), axis=0)
    under = (summed[last, columns] - summed[first, columns]) / np.maximum(last - first, 1)
    under = uniform_filter1d(under, max(round(0.3 / size[0]), 1))
    beside = np.quantile(under, 0.65)
    if beside < _LEAST_ECHO:
        return Shadows()

    within = uniform_filter(grey * inside, 3)
    found, shaded = [], 0
    for start, stop in runs((under < _EDGE * beside) & inside.any(axis=0)).tolist():
        cap = within[:, start:stop]
        dark = (under[start:stop] < _DARK * beside).sum() * size[0] >= _NARROWEST_MM
        bright = np.quantile(cap.max(axis=0), 0.7) > _CALCIUM * np.quantile(
            grey[first.min() :], 0.75
        )
        if dark and bright:
            ends = _end_of_cap(cap) + _BELOW_CAP_MM / size[1]
            knots = np.linspace(0, stop - start - 1, 5).astype(int)
            top = np.column_stack([start + knots + np.linspace(-0.5, 0.5, 5), ends[knots]])
            floor = max(base[start:stop].max(), ends.max()) + 2 / size[1]
            corners = [(stop - 0.5, floor), (start - 0.5, floor)]
            found.append(as_polygon(np.add(np.vstack([top, corners]), (x0, y0))))
            shaded += stop - start
    return Shadows(tuple(found), shaded / len(held))


def _end_of_cap(cap: np.ndarray) -> np.ndarray:
    """The last bright row in each column."""
    from scipy.ndimage import median_filter

    bright = cap >= 0.6 * cap.max(axis=0)
    return median_filter(len(cap) - 1.0 - bright[::-1].argmax(axis=0), 7, mode="nearest")
