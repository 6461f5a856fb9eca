"""Which pixels a polygon holds: those whose centre is inside it, by the even-odd rule."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonocor.formats.roi.model import Point, Polygon, as_polygon

Mask = NDArray[np.bool_]


def spans(polygon: ArrayLike, rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, first x and last x of each stretch of rows 0 to `rows` - 1 that lies inside."""
    start = np.asarray(polygon, float)
    end = np.roll(start, -1, axis=0)
    limits = np.ceil(np.sort([start[:, 1], end[:, 1]], axis=0))
    first, stop = np.clip(limits, 0, rows).astype(np.intp)
    counts = stop - first
    edge = np.repeat(np.arange(len(start)), counts)
    row = np.arange(len(edge)) + (first - counts.cumsum() + counts)[edge]
    (x0, y0), (x1, y1) = start[edge].T, end[edge].T
    x = x0 + (row - y0) * (x1 - x0) / (y1 - y0)
    order = np.lexsort((x, row))
    return row[order[::2]], x[order[::2]], x[order[1::2]]


def rasterise(polygon: ArrayLike, shape: tuple[int, ...], corner: ArrayLike = (0, 0)) -> Mask:
    """The mask of a polygon, on `shape` (rows, columns) pixels whose first is at `corner` (x, y).

    A centre exactly on an edge belongs to the polygon to its right or below it, so that the count
    of pixels is a fair measure of area.
    """
    rows, columns = shape[:2]
    row, *ends = spans(np.subtract(polygon, corner), rows)
    left, right = np.clip(np.ceil(ends), 0, columns).astype(np.intp) + row * columns
    changes = np.concatenate([[0], np.column_stack([left, right]).ravel(), [rows * columns]])
    inside = np.arange(len(changes) - 1) % 2 == 1
    return np.repeat(inside, np.diff(changes)).reshape(rows, columns)


def rectangle(corner: Point, opposite: Point) -> Polygon:
    (x0, y0), (x1, y1) = corner, opposite
    return as_polygon([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])


def ellipse(corner: Point, opposite: Point, vertices: int = 32) -> Polygon:
    """A polygon with the same area as the ellipse that fills a box."""
    step = 2 * np.pi / vertices
    angles = step * np.arange(vertices)
    radii = np.subtract(opposite, corner) / 2 * np.sqrt(step / np.sin(step))
    centre = np.add(corner, opposite) / 2
    return as_polygon(centre + radii * np.column_stack([np.cos(angles), np.sin(angles)]))
