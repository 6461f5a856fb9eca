"""An image, and perhaps a region of it, as the library's methods take it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

LONGEST_SIDE = 256


@dataclass(frozen=True)
class Box:
    """A rectangle's centre and size, as shares of the image's width and height."""

    cx: float
    cy: float
    width: float
    height: float

    @classmethod
    def around(cls, points: np.ndarray, shape: tuple[int, ...]) -> Self:
        """The box of (x, y) points, where (0, 0) is the centre of the top left pixel."""
        shares = np.clip((points + 0.5) / (shape[1], shape[0]), 0, 1)
        low, high = shares.min(axis=0), shares.max(axis=0)
        return cls(*((low + high) / 2).tolist(), *(high - low).tolist())

    def edges(self, shape: tuple[int, ...]) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, in pixels from the image's corner."""
        x, y = self.cx * shape[1], self.cy * shape[0]
        half_x, half_y = self.width * shape[1] / 2, self.height * shape[0] / 2
        return x - half_x, y - half_y, x + half_x, y + half_y

    def scaled(self, factor: float) -> "Box":
        return Box(self.cx, self.cy, factor * self.width, factor * self.height)


@dataclass(frozen=True)
class LibraryCase:
    """`inside` is what the box holds, cut out before the image was reduced."""

    grey: np.ndarray
    box: Box | None = None
    inside: np.ndarray | None = None

    @classmethod
    def of(cls, grey: np.ndarray, box: Box | None = None) -> Self:
        """Keep no more pixels than the methods use, so that thousands of cases fit in memory."""
        if box is None:
            return cls(_reduced(grey))
        left, top, right, bottom = np.clip(
            box.edges(grey.shape), 0, np.tile(grey.shape[::-1], 2) - 1
        ).astype(int)
        return cls(_reduced(grey), box, _reduced(grey[top : bottom + 1, left : right + 1]))

    def cut_out(self) -> "LibraryCase":
        """The region, if there is one, as an image of its own."""
        return self if self.inside is None else LibraryCase(self.inside)

    def view(self, side: int, box: Box | None = None) -> np.ndarray:
        """The image, or a box of it, resampled to a square. Beyond the image it is black."""
        picture = Image.fromarray(self.grey)
        if box is None:
            return np.asarray(picture.convert("F").resize((side, side), Image.Resampling.BILINEAR))
        edges = np.array(box.edges(self.grey.shape))
        outer = np.append(np.floor(edges[:2]) - 2, np.ceil(edges[2:]) + 2)
        piece = picture.crop(tuple(outer.tolist())).convert("F")
        inner = tuple((edges - np.tile(outer[:2], 2)).tolist())
        return np.asarray(piece.resize((side, side), Image.Resampling.BILINEAR, inner))


def _reduced(grey: np.ndarray) -> np.ndarray:
    picture = Image.fromarray(grey)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS, None)
    return np.asarray(picture)
