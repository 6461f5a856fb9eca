"""The size of a pixel and the grey of blood and adventitia: known, or not, but never guessed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sonocor.core.errors import SonocorError
from sonocor.formats.image import Image, Region
from sonocor.formats.roi import Point

ADVENTITIA_GREY = 190
MM_PER_PX_RANGE = (0.001, 10.0)
_LEAST_CONTRAST = 20
_EDGE_PX = 2
"""How far an outline may stray past its region."""


@dataclass(frozen=True)
class GreyReferences:
    """The medians of blood and of the brightest adventitia, in the image's own grey values."""

    blood: float
    adventitia: float

    @property
    def fault(self) -> str:
        """Why these cannot be used, if they cannot."""
        if not (0 <= self.blood <= 255 and 0 <= self.adventitia <= 255):
            return "The greys of blood and adventitia must lie between 0 and 255."
        if self.adventitia - self.blood < _LEAST_CONTRAST:
            return (
                f"Adventitia (grey {self.adventitia:g}) must be at least {_LEAST_CONTRAST} levels "
                f"brighter than blood (grey {self.blood:g})."
            )
        return ""

    def normalise(self, grey: ArrayLike) -> np.ndarray:
        """Linearly, so that blood is 0 and adventitia 190; kept within 0 to 255."""
        gain = ADVENTITIA_GREY / (self.adventitia - self.blood)
        return np.clip((np.asarray(grey, np.float32) - self.blood) * gain, 0, 255)


@dataclass(frozen=True)
class Calibration:
    """What the clinician has said about the whole image. It overrides the file and the samples.

    `mm_per_px` is a pixel's width. `confirmed` accepts a scale that the file makes doubtful.
    """

    mm_per_px: float | None = None
    confirmed: bool = False
    references: GreyReferences | None = None

    @classmethod
    def given(cls, mm_per_px: float | None, blood: float | None, adventitia: float | None) -> Self:
        """From what a user typed, checked."""
        if (blood is None) != (adventitia is None):
            raise SonocorError("The greys of blood and adventitia must be given together.")
        greys = None if blood is None or adventitia is None else GreyReferences(blood, adventitia)
        calibration = cls(mm_per_px, references=greys)
        calibration.check()
        return calibration

    def check(self) -> None:
        low, high = MM_PER_PX_RANGE
        if self.mm_per_px is not None and not low <= self.mm_per_px <= high:
            raise SonocorError(f"The scale must lie between {low:g} and {high:g} mm a pixel.")
        if self.references and self.references.fault:
            raise SonocorError(self.references.fault)


@dataclass(frozen=True)
class Scale:
    """A pixel's width and height, if known. `note` says where they came from, or why not."""

    mm_per_px: tuple[float, float] | None
    note: str


def is_doubtful(image: Image) -> bool:
    """Whether the image seems to have been resized since its scale was written."""
    return any(region.mm_per_px and image.overruns(region) for region in image.regions)


def scale_at(image: Image, calibration: Calibration, points: ArrayLike = ()) -> Scale:
    """The scale that holds for all the (x, y) points, or with none, for all the regions."""
    if calibration.mm_per_px:
        width = calibration.mm_per_px
        return Scale((width, width * image.pixel_aspect), "set by the user")
    regions = [region for region in image.regions if region.mm_per_px]
    if not regions:
        note = "from the file's pixel spacing" if image.spacing_mm else "the file gives none"
        return Scale(image.spacing_mm, note)
    if is_doubtful(image) and not calibration.confirmed:
        return Scale(None, "the image seems resized, so its scale needs confirming")
    xy = np.reshape(points, (-1, 2))
    if len(xy):
        if not np.any([_within(region, xy) for region in regions], axis=0).all():
            return Scale(None, "the marks reach outside the calibrated region")
        regions = [r for r in regions if _within(r, xy).all() or _overlaps(r, xy)] or regions
    sizes = np.array([region.mm_per_px for region in regions])
    if (np.abs(sizes / sizes[0] - 1) > 1e-3).any():
        return Scale(None, "the marks span regions with different scales")
    return Scale(regions[0].mm_per_px, "from the scanner's ultrasound region")


def has_scale(image: Image, calibration: Calibration, xy: np.ndarray) -> np.ndarray:
    """Which of the points lie in a calibrated region, if the scale comes from regions at all."""
    regions = [region for region in image.regions if region.mm_per_px]
    if calibration.mm_per_px or not regions or is_doubtful(image):
        return np.ones(len(xy), bool)
    return np.logical_or.reduce([_within(region, xy) for region in regions])


def distance_mm(image: Image, calibration: Calibration, start: Point, end: Point) -> float | None:
    size = scale_at(image, calibration, (start, end)).mm_per_px
    return float(np.hypot(*np.subtract(end, start) * size)) if size else None


def ruler_scale(image: Image, start: Point, end: Point, length_mm: float) -> float:
    """A pixel's width, from two marks on the ruler and the distance between them."""
    length_px = float(np.hypot(*np.subtract(end, start) * (1, image.pixel_aspect)))
    if length_px < 10:
        raise SonocorError("The two marks are too close together. Use marks far apart.")
    return length_mm / length_px


def _within(region: Region, xy: np.ndarray) -> np.ndarray:
    low, high = (region.x0, region.y0), (region.x1, region.y1)
    return ((xy + _EDGE_PX >= low) & (xy - _EDGE_PX <= high)).all(axis=1)


def _overlaps(region: Region, xy: np.ndarray) -> bool:
    low, high = (region.x0, region.y0), (region.x1, region.y1)
    return bool(((xy.max(axis=0) > low) & (xy.min(axis=0) < high)).all())
