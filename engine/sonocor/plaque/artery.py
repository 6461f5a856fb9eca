"""Finding the artery in a frame, with no drawing: the lumen whose far wall has a double line."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from sonocor.core.errors import SonocorError
from sonocor.formats.image import Image
from sonocor.formats.roi import Polygon
from sonocor.plaque.calibration import Calibration, has_scale, scale_at
from sonocor.plaque.cross_section import Disc, roundest
from sonocor.plaque.echoes import echoes_of
from sonocor.plaque.layers import COLUMN_MM, Layers, layers_along
from sonocor.plaque.lumen import Band, bands
from sonocor.plaque.ribbon import best_run

_USUAL_DEPTH_MM, _USUAL_DIAMETER_MM = 33.0, 7.0
"""These size the search in a picture with no scale. No measure is given from them."""
_FIELD_MM = (8.0, 130.0)
"""A picture that is smaller or larger than this, down or across, is no view of a carotid."""
_ILL_SIZED = 0.2
_REACH_MM = 3.0
_WEAKEST, _LIKELY, _BEYOND_DOUBT = 4.5, 9.0, 14.0
"""A band's strength summed along it, in millimetres of perfect wall."""
_SHORTEST_MM, _LEAST_ELONGATION = 9.0, 1.4
_NARROWEST_MM = 3.8
_MOST_SPECKS = 0.3
_LEAST_DOUBLE_MM = 4.0
_PLAINLY_ROUND = 0.22
_THICKEST_MUSCLE_MM = 5.5
"""A narrower band above a round lumen is a muscle of the neck, seen in cross-section."""


class NoArtery(SonocorError):
    """The picture shows no artery in long section."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """An artery in one frame. `size` is the pixel size that the search assumed, and is the true
    one only if it is `scaled`. `calibrated` tells which points lie in the part of the picture
    that has that scale."""

    frame: int
    band: Band
    layers: Layers
    size: np.ndarray
    scaled: bool
    calibrated: Callable[[np.ndarray], np.ndarray]

    @cached_property
    def under_blood(self) -> np.ndarray:
        """The columns that have clear blood above them. Muscle is dark too, but streaked."""
        from scipy.ndimage import gaussian_filter, uniform_filter1d

        layers, x = self.layers, self.layers.points(self.layers.adventitia)[:, 0]
        height_mm = np.clip(self.band.usual_diameter_mm - 2.2, 1.2, 5)
        blood = gaussian_filter(layers.band(layers.intima, -height_mm, -0.4), (2, 1.5))
        specks = uniform_filter1d(blood.max(axis=0) - np.median(blood, axis=0), 9)
        is_open = np.interp(x, self.band.far[:, 0], self.band.open) > 0.5
        return is_open & (specks < _MOST_SPECKS)

    @cached_property
    def in_scale(self) -> np.ndarray:
        layers = self.layers
        return self.calibrated(layers.points(layers.intima)) & self.calibrated(
            layers.points(layers.adventitia)
        )

    @cached_property
    def clear(self) -> np.ndarray:
        """The columns in which the wall can be measured."""
        return self.layers.clear & self.under_blood & self.in_scale

    @cached_property
    def extent(self) -> slice:
        """The columns from the first of the wall that can be traced to the last."""
        contrast = self.layers.contrast
        lit = contrast > 0.2 * np.quantile(contrast, 0.8)
        seen = self.clear | (lit & (self.layers.double > 0.1))
        return slice(
            *best_run(np.where(seen, 1.0, np.where(lit, -0.15, -1)) - len(lit) * ~self.in_scale)
        )

    @property
    def clear_mm(self) -> float:
        return float(self.clear.sum() * COLUMN_MM)

    @property
    def diameter_mm(self) -> float:
        """From the near wall's inner edge to the far wall's adventitia."""
        x, y = self.layers.points(self.layers.adventitia)[
            self.under_blood | ~self.under_blood.any()
        ].T
        return float(np.mean(y - np.interp(x, *self.band.near.T)) * self.size[1])

    @property
    def merit(self) -> float:
        """The jugular vein makes as good a band as the artery, but its wall is a single line."""
        return self.band.merit * (0.25 + self.clear_mm / self.band.open_mm)

    def edges(self) -> tuple[Polygon, Polygon]:
        """Both edges along all of the wall. Where the intima drops out, it is carried across."""
        return self.layers.bridged(self.clear).edges(self.extent)


def pixel_size(image: Image, calibration: Calibration) -> tuple[np.ndarray, bool]:
    """A pixel's width and height for searching, and whether they are known and not assumed."""
    middle = (image.width / 2, image.height / 2)
    for points in ((), middle):
        if size := scale_at(image, calibration, points).mm_per_px:
            return np.array(size), True
    return np.array([1 / image.pixel_aspect, 1]) * _USUAL_DEPTH_MM / image.height, False


def find_artery(image: Image, frame: int, calibration: Calibration) -> Sighting:
    """The artery in long section, or raise `NoArtery`."""
    size, scaled = pixel_size(image, calibration)
    field_mm = size * (image.width, image.height)
    if field_mm.min() < _FIELD_MM[0] or field_mm.max() > _FIELD_MM[1]:
        raise NoArtery(
            "No artery was looked for: the picture spans {:.3g} × {:.3g} mm.".format(*field_mm)
        )
    grey = echoes_of(image, frame).clean
    search = partial(_best, grey, frame, scaled, partial(has_scale, image, calibration))
    found = search(size)
    if found and not scaled:
        ratio = found.band.usual_diameter_mm / _USUAL_DIAMETER_MM
        if abs(ratio - 1) > _ILL_SIZED:
            found = search(size / ratio) or found
    if found and found.band.usual_diameter_mm > _THICKEST_MUSCLE_MM:
        return found
    disc = roundest(grey, size)
    if found and not (disc and _lies_under(disc, found.band)):
        return found
    hint = " This may be a transverse view." if disc and disc.roundness > _PLAINLY_ROUND else ""
    raise NoArtery(f"No artery with a clear far wall was found.{hint}")


def _lies_under(disc: Disc, band: Band) -> bool:
    doubtful = band.merit < _BEYOND_DOUBT or not band.is_deep
    return doubtful and disc.roundness > _PLAINLY_ROUND and disc.centre[1] > band.far[:, 1].max()


def _best(
    grey: np.ndarray,
    frame: int,
    scaled: bool,
    calibrated: Callable[[np.ndarray], np.ndarray],
    size: np.ndarray,
) -> Sighting | None:
    likely = [band for band in bands(grey, size) if _could_be_artery(band)]
    strongest = max((band.merit for band in likely), default=0)
    sightings = (
        Sighting(
            frame, band, layers_along(grey, size, band.far, _REACH_MM), size, scaled, calibrated
        )
        for band in likely
        if band.merit > strongest / 4
    )
    return max(filter(_is_artery, sightings), key=lambda each: each.merit, default=None)


def _could_be_artery(band: Band) -> bool:
    """A long tube, and unless it is beyond doubt, one that lies deeper than the neck's muscle."""
    if band.merit < _WEAKEST or band.usual_diameter_mm < _NARROWEST_MM:
        return False
    long = band.open_mm >= max(_SHORTEST_MM, _LEAST_ELONGATION * band.usual_diameter_mm)
    return long and (band.is_deep or band.merit > _BEYOND_DOUBT)


def _is_artery(sighting: Sighting) -> bool:
    band = sighting.band
    if band.merit > _BEYOND_DOUBT and band.open.mean() > 0.8:
        return bool(sighting.under_blood.mean() > 0.5)
    tube = band.merit > _LIKELY and sighting.under_blood.mean() > 0.85
    needed_mm = max(_LEAST_DOUBLE_MM, 0 if tube else 0.3 * band.open_mm)
    return bool(sighting.clear_mm >= needed_mm and sighting.under_blood.mean() > 0.45)
