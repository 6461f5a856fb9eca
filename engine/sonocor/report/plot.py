"""Axes on a report's canvas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonocor.report.svg import ACCENT, MUTED, RULE, Canvas

Ticks = Sequence[tuple[float, str]]


def round_ticks(low: float, high: float, most: int) -> Ticks:
    """Up to about `most` round values between `low` and `high`, with their labels."""
    low, high = sorted((low, high))
    rough = (high - low) / most
    power = 10 ** math.floor(math.log10(rough))
    step = next(m * power for m in (1, 2, 5, 10) if m * power >= rough)
    steps = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [(i * step, f"{i * step:g}") for i in steps]


@dataclass(frozen=True)
class Axes:
    """A rectangle of a canvas with a scale on each side. Both ranges must have some extent."""

    canvas: Canvas
    left: float
    top: float
    width: float
    height: float
    x_range: tuple[float, float]
    y_range: tuple[float, float]

    @classmethod
    def filling(
        cls, canvas: Canvas, x_range: tuple[float, float], y_range: tuple[float, float]
    ) -> "Axes":
        """Axes that take the whole canvas but for the room that their labels need."""
        return cls(canvas, 12, 2, canvas.width_mm - 15, canvas.height_mm - 11, x_range, y_range)

    @property
    def box(self) -> tuple[float, float, float, float]:
        return self.left, self.top, self.width, self.height

    def x(self, values: ArrayLike) -> NDArray[np.float64]:
        low, high = self.x_range
        return self.left + (np.asarray(values, float) - low) / (high - low) * self.width

    def y(self, values: ArrayLike) -> NDArray[np.float64]:
        low, high = self.y_range
        return self.top + (high - np.asarray(values, float)) / (high - low) * self.height

    def frame(
        self,
        x_label: str = "",
        y_label: str = "",
        x_ticks: Ticks | None = None,
        y_ticks: Ticks | None = None,
    ) -> None:
        """Draw the grid, the ticks and the names of the axes. Call it before the data."""
        canvas, bottom, right = self.canvas, self.top + self.height, self.left + self.width
        if x_ticks is None:
            x_ticks = round_ticks(*self.x_range, max(2, int(self.width / 11)))
        if y_ticks is None:
            y_ticks = round_ticks(*self.y_range, max(2, int(self.height / 5)))
        for value, label in x_ticks:
            x = float(self.x(value))
            canvas.lines(x, bottom, x, bottom + 1, MUTED, 0.15)
            canvas.text(x, bottom + 3.6, label, 2.3, MUTED, "middle")
        for value, label in y_ticks:
            y = float(self.y(value))
            canvas.lines(self.left - 1, y, right, y, RULE, 0.15)
            canvas.text(self.left - 1.6, y + 0.8, label, 2.3, MUTED, "end")
        canvas.lines(self.left, bottom, right, bottom, MUTED, 0.15)
        canvas.text(self.left + self.width / 2, bottom + 7.5, x_label, 2.5, MUTED, "middle")
        middle = self.top + self.height / 2
        canvas.text(self.left - 9, middle, y_label, 2.5, MUTED, "middle", angle=-90)

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str = ACCENT,
        width: float = 0.3,
        *,
        dash: float = 0.0,
    ) -> None:
        with self.canvas.clipped(*self.box):
            self.canvas.path(self.x(x), self.y(y), colour, width, dash=dash)

    def bars(self, edges: ArrayLike, heights: ArrayLike, fill: str = ACCENT) -> None:
        """A histogram, with one more edge than heights."""
        floor = self.y_range[0]
        y = np.r_[floor, np.repeat(np.asarray(heights), 2), floor]
        with self.canvas.clipped(*self.box):
            self.canvas.path(np.repeat(self.x(edges), 2), self.y(y), None, fill=fill, closed=True)
