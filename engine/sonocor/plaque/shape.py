"""Area, length and thickness, from the polygon itself so that the pixel grid adds no error."""

import numpy as np
from numpy.typing import ArrayLike

from sonocor.formats.roi import rasterise
from sonocor.formats.roi.raster import spans

_LINES = 1024
_COARSE = 160


def area(polygon: ArrayLike, width: int, height: int) -> float:
    """The area in pixels that lies on the image. The outline may cross itself."""
    points = np.asarray(polygon, float)
    top, bottom = np.clip([points[:, 1].min(), points[:, 1].max()], -0.5, height - 0.5)
    if bottom <= top:
        return 0.0
    step = (bottom - top) / _LINES
    _, *ends = spans((points - (0, top + step / 2)) / (1, step), _LINES)
    left, right = np.clip(ends, -0.5, width - 0.5)
    return float((right - left).sum() * step)


def long_axis(polygon: ArrayLike) -> np.ndarray:
    """A rotation whose rows point along the polygon's principal axis (rightwards) and across it."""
    start = np.asarray(polygon, float)
    start = start - start.mean(axis=0)
    end = np.roll(start, -1, axis=0)
    # The moments of the triangles between the origin and each edge.
    doubled = start[:, 0] * end[:, 1] - end[:, 0] * start[:, 1]
    if abs(doubled.sum()) < 1e-9:
        return np.eye(2)
    weights = doubled / doubled.sum()
    centre = weights @ (start + end) / 3
    second = sum(p.T * weights @ p for p in (start, end, start + end)) / 12
    (xx, xy), (_, yy) = (second - np.outer(centre, centre)).round(9)
    angle = np.arctan2(2 * xy, xx - yy) / 2
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def length_and_thickness(polygon: ArrayLike) -> tuple[float, float]:
    """The extent along the long axis, and the longest chord across it near the bulkiest point.

    Chords elsewhere are passed over, since those through the horns of a crescent run along it.
    """
    from scipy.ndimage import distance_transform_edt

    # Across first, so that each row of a raster is a chord.
    points = np.asarray(polygon, float) @ long_axis(polygon)[::-1].T
    points -= points.min(axis=0)
    width, length = points.max(axis=0)
    cell = max(width, length, 1e-9) / _COARSE
    coarse = rasterise(points / cell + 1, (int(length / cell) + 3, int(width / cell) + 3))
    depth = distance_transform_edt(coarse).max(axis=1)
    bulky = (np.flatnonzero(depth >= 0.9 * depth.max() - 0.5) - 1) * cell
    step = max(length, 1e-9) / _LINES
    row, left, right = spans(points / (1, step) - (0, 0.5), _LINES)
    near = (row * step >= bulky[0] - cell) & (row * step <= bulky[-1] + cell)
    return float(length), float((right - left)[near].max(initial=0))
