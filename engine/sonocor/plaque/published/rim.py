"""The echoes across a plaque's rim, read from the image along the rays of its ellipse.

The ellipse has the outline's moments, so it is much the same whichever tool drew the outline.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sonocor.plaque.patch import Patch
from sonocor.plaque.ribbon import best_path
from sonocor.plaque.texture import PX_PER_MM

Measures = dict[str, float]

# Each floor is added before a logarithm, so that black is not infinitely far from dark.
GREY_FLOOR, SPREAD_FLOOR, _SLOPE_FLOOR = 10, 0.01, 0.003

SIDES = ("above", "below", "beside")
_RAYS = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_DIRECTIONS = np.array([np.sin(_RAYS), np.cos(_RAYS)])
_SECTORS = dict(
    zip(
        SIDES,
        (_DIRECTIONS[0] < -0.7, _DIRECTIONS[0] > 0.7, abs(_DIRECTIONS[0]) < 0.49),
        strict=True,
    )
)
_RADII = np.arange(2, 25) / 20
"""Along each ray, as shares of the ellipse's radius."""
_CORE, _INNER, _OUTER = _RADII <= 0.5, (_RADII >= 0.6) & (_RADII <= 0.85), _RADII > 1
_EDGE = _RADII[:-1] > 0.6
_BLUR_SHARE = 0.043
"""Of the ellipse's mean radius: about one step along a ray."""

_FINE_RADII = np.arange(4, 51) / 40
_FINE_BLUR_PX = 1.2
_BORDER = _FINE_RADII > 0.55
_BORDER_STIFFNESS = 0.08
_OVERLAP = len(_RAYS) // 4
"""The rays that are repeated at both ends, so that a path along them closes."""


@dataclass(frozen=True)
class Ellipse:
    """In pixels, as (row, column). `stretch` turns the unit circle into it."""

    centre: np.ndarray
    stretch: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray) -> Self:
        variances, axes = np.linalg.eigh(np.cov(pixels.T))
        return cls(pixels.mean(axis=0), axes * 2 * np.sqrt(variances) @ axes.T)

    @property
    def radius(self) -> float:
        return float(np.sqrt(np.linalg.det(self.stretch)))

    def read(self, image: np.ndarray, radii: np.ndarray, beyond: str = "nearest") -> np.ndarray:
        """A row for each radius, and a column for each ray."""
        from scipy.ndimage import map_coordinates

        rays = (self.stretch @ _DIRECTIONS)[:, None] * radii[:, None]
        return np.asarray(
            map_coordinates(image, self.centre[:, None, None] + rays, order=1, mode=beyond)
        )


def greys_across(patch: Patch, ellipse: Ellipse) -> Measures:
    """On each side, the greys just inside and outside against the core, the edge's slope, and how
    patchy it is outside: a vessel's wall echoes only where it faces the beam."""
    rays = ellipse.read(_blurred_echoes(patch, _BLUR_SHARE * ellipse.radius), _RADII)
    core, outside = rays[_CORE].mean(), rays[_OUTER].mean(axis=0)
    outward = np.diff(rays, axis=0)[_EDGE]
    around = (rays - np.roll(rays, 1, axis=1))[_INNER]
    found = {
        "outward_slope": np.log(np.abs(outward).mean() + _SLOPE_FLOOR),
        "slope_around": np.log(np.abs(around).mean() + _SLOPE_FLOOR),
        "dim_outside": np.quantile(outside, 0.2),
    }
    for side, sector in _SECTORS.items():
        steepest = np.maximum(outward[:, sector].max(axis=0), 0)
        found[f"inner_{side}"] = rays[_INNER][:, sector].mean() - core
        found[f"outer_{side}"] = outside[sector].mean() - core
        found[f"edge_{side}"] = np.log(steepest.mean() + SPREAD_FLOOR)
        found[f"patchy_{side}"] = outside[sector].std()
    return found


def border_in_the_image(patch: Patch, ellipse: Ellipse) -> Measures:
    """The smooth line near the ellipse across which the echo rises most: where it runs, how sharp
    it is, and how much of the sharpest rise on each ray it takes in."""
    # Blur and slopes are in pixels of the standard density, where there is a scale.
    step = PX_PER_MM * np.sqrt(np.prod(patch.mm_per_px)) if patch.mm_per_px else 1.0
    slopes = np.gradient(_blurred_echoes(patch, _FINE_BLUR_PX / step), step)
    slopes = np.array([ellipse.read(slope, _FINE_RADII, "constant") for slope in slopes])
    normals = np.linalg.solve(ellipse.stretch, _DIRECTIONS)
    rises = (slopes * (normals / np.hypot(*normals))[:, None]).sum(axis=0)[_BORDER]
    sharpest = np.maximum(rises.max(axis=0), 0)

    gain = np.pad(rises / (np.median(sharpest) + _SLOPE_FLOOR), ((0, 0), (_OVERLAP,) * 2), "wrap")
    path = best_path(gain, _BORDER_STIFFNESS)[0][_OVERLAP:-_OVERLAP]
    radii, on_path = _FINE_RADII[_BORDER][path], rises[path, np.arange(len(path))]

    def log(slope: float) -> float:
        return float(np.log(max(slope, 0) + _SLOPE_FLOOR))

    return {
        "border_radius": radii.mean(),
        "border_wander": np.log(radii.std() + SPREAD_FLOOR),
        "border_whole": on_path.mean() / (sharpest.mean() + _SLOPE_FLOOR),
        "border_faintest": log(np.quantile(on_path, 0.25)),
        "border_over_core": log(on_path.mean()) - log(np.hypot(*slopes)[~_BORDER].mean()),
        **{f"border_{side}": log(on_path[sector].mean()) for side, sector in _SECTORS.items()},
    }


def _blurred_echoes(patch: Patch, sigma_px: float) -> np.ndarray:
    """The log of the grey. Colour, marks and shadow take that of the echoes near them, or else the
    plaque's mean."""
    from scipy.ndimage import gaussian_filter

    grey = patch.grey.astype(np.float32)
    level = np.log(GREY_FLOOR + (patch.references.normalise(grey) if patch.references else grey))
    usual = level[patch.usable].mean()
    seen = (~patch.hidden & ~patch.shadow).astype(np.float32)
    weight = 1 if seen.all() else np.maximum(gaussian_filter(seen, sigma_px), 0.01)
    return np.asarray(usual + gaussian_filter((level - usual) * seen, sigma_px) / weight)
