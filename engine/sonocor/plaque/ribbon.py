"""A straightened band of the image along a line, and the best smooth path through it.

The assisted outline, the intima-media trace and the search for adventitia all work on these.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from sonocor.plaque.echoes import Echoes


@dataclass(frozen=True, eq=False)
class Ribbon:
    """Sample (row, column) lies at pixel `origin + column * along + row * across`. A ribbon that
    follows a curve has a `bend`: for each column, the rows by which it is moved."""

    origin: np.ndarray
    along: np.ndarray
    across: np.ndarray
    shape: tuple[int, int]
    bend: np.ndarray | None = None

    @classmethod
    def between(
        cls,
        start: ArrayLike,
        end: ArrayLike,
        size: ArrayLike,
        reach: tuple[float, float],
        steps: tuple[float, float],
    ) -> "Ribbon":
        """The band from `reach[0]` to `reach[1]` to the right of a line, seen from its start.

        For a line that runs rightwards that is downwards. `size` is a pixel's width and height,
        and `steps` the spacing of rows and of columns, all in the unit of `reach`.
        """
        line = np.subtract(end, start) * size
        length = max(float(np.hypot(*line)), 1e-9)
        normal = np.array([-line[1], line[0]]) / length / size
        rows = round((reach[1] - reach[0]) / steps[0]) + 1
        columns = max(round(length / steps[1]), 1) + 1
        along = np.subtract(end, start) / (columns - 1)
        return cls(start + normal * reach[0], along, normal * steps[0], (rows, columns))

    def through(self, curve: ArrayLike, row: float) -> "Ribbon":
        """Bent so that this row runs through the points of a curve."""
        rows, columns = self.places(curve).T
        return replace(self, bend=np.interp(np.arange(self.shape[1]), columns, rows - row))

    def points(self, rows: ArrayLike, columns: ArrayLike) -> np.ndarray:
        """The (x, y) of samples, in the last axis."""
        rows = np.asarray(rows) + self._bend_at(columns)
        along, across = np.multiply.outer(columns, self.along), np.multiply.outer(rows, self.across)
        return self.origin + along + across

    def places(self, points: ArrayLike) -> np.ndarray:
        """The (row, column) of image points, in the last axis."""
        places = np.subtract(points, self.origin) @ np.linalg.pinv([self.across, self.along])
        places[..., 0] -= self._bend_at(places[..., 1])
        return places

    def _bend_at(self, columns: ArrayLike) -> np.ndarray:
        bend = np.zeros(1) if self.bend is None else self.bend
        return np.interp(np.asarray(columns, float), np.arange(len(bend)), bend)

    def read(self, pixels: np.ndarray, beyond: float | None = None, shift: float = 0) -> np.ndarray:
        """The image at every sample, or `shift` columns on from it. Past the image's edge, that
        is `beyond` or the nearest pixel."""
        from scipy.ndimage import map_coordinates

        rows, columns = np.indices(self.shape, sparse=True)
        x, y = np.moveaxis(self.points(rows, columns + shift), -1, 0)
        edge = {"mode": "nearest"} if beyond is None else {"cval": beyond}
        return map_coordinates(pixels, (y, x), np.float32, order=1, **edge)

    def hidden(self, echoes: Echoes) -> np.ndarray:
        """The samples that show no echoes: colour, marks, or off the image."""
        return self.read(echoes.hidden.view(np.uint8), beyond=1) > 0


def best_path(gain: np.ndarray, stiffness: float, steepest: int = 2) -> tuple[np.ndarray, float]:
    """The row in each column that maximises the summed gain, less `stiffness` times each squared
    step, by dynamic programming; and that sum."""
    rows, columns = gain.shape
    moves = np.arange(-steepest, steepest + 1)
    sources = np.clip(np.arange(rows) + moves[:, None], 0, rows - 1)
    cost = stiffness * moves[:, None] ** 2
    every = np.arange(rows)
    came_from = np.zeros((columns, rows), np.intp)
    total = gain[:, 0]
    for column in range(1, columns):
        options = total[sources] - cost
        best = options.argmax(axis=0)
        came_from[column] = sources[best, every]
        total = options[best, every] + gain[:, column]
    path = np.full(columns, total.argmax())
    for column in range(columns - 1, 0, -1):
        path[column - 1] = came_from[column, path[column]]
    return path, float(total.max())


def best_run(values: np.ndarray) -> tuple[int, int]:
    """Start and stop of the run of values with the greatest sum."""
    sums = np.r_[0, np.cumsum(values)]
    stop = int((sums - np.minimum.accumulate(sums)).argmax())
    return int(sums[: stop + 1].argmin()), stop
