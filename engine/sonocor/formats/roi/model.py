"""An outline and what is marked around it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

Point = tuple[float, float]
"""(x, y) in image pixels. (0, 0) is the centre of the top left pixel."""

Polygon = tuple[Point, ...]

SIDES = ("Left", "Right")
MAX_OUTLINES = 50
MAX_VERTICES = 50_000
MAX_FILE_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Roi:
    """One plaque as it was drawn.

    `shadows` count towards its area but not its grey values. `lumen` is any point in the lumen
    beside it. The two samples are where its grey references are read. `frame` counts from 0.
    `calcified` is the clinician's judgement that shadow hides too much for it to be typed.
    """

    outline: Polygon
    shadows: tuple[Polygon, ...] = ()
    lumen: Point | None = None
    blood_sample: Polygon = ()
    adventitia_sample: Polygon = ()
    name: str = ""
    side: str = ""
    vessel: str = ""
    frame: int = 0
    calcified: bool = False


def as_polygon(points: ArrayLike) -> Polygon:
    """Rows of (x, y) as plain floats, to a thousandth of a pixel."""
    return tuple((x, y) for x, y in np.asarray(points, float).round(3).tolist())
