"""Named measures of a plaque, nearly all of which are the same whichever tool drew its outline.

A mask follows each notch of a lesion, and a polygon of twelve clicks follows none. So texture and
greys are taken well inside the outline, and the rim is read from the image. Only `LOBES` read the
outline itself, and a model must learn from redrawn copies how far to trust them.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from sonocor.classifiers.method import Unsuitable
from sonocor.plaque.patch import Patch
from sonocor.plaque.published import rim
from sonocor.plaque.published.rim import GREY_FLOOR, SPREAD_FLOOR, Measures
from sonocor.plaque.texture import standardise
from sonocor.transforms import bior

COARSE_TEXTURE = ("speckle", "mottle", "unevenness")
GREYS = ("dark_grey", "median_grey", "bright_grey")
LOBES = {"broad_lobes": (3, 4), "middling_lobes": (5, 6), "narrow_lobes": (7, 8, 9)}
"""How many times around the outline each kind repeats."""
SECOND_PROFILE = (
    *bior.SIZE_FREE_FEATURES,
    *COARSE_TEXTURE,
    *GREYS,
    *("area", "tallness", "elongation", "outward_slope", "slope_around"),
    *(f"{part}_{side}" for part in ("inner", "outer", "edge") for side in rim.SIDES),
)
PROFILE = (
    *SECOND_PROFILE,
    *(f"border_{part}" for part in ("radius", "wander", "whole", "faintest", "over_core")),
    *(f"border_{side}" for side in rim.SIDES),
    *LOBES,
    "unlike_ellipse",
)
SECOND_SIGNATURE = (
    *("elongation", "area", "median_grey", "mean_abs_dh", "mean_abs_dv", "speckle", "mottle"),
    *("outer_above", "outer_below", "outer_beside", "inner_above", "inner_below", "edge_above"),
)
SIGNATURE = (*SECOND_SIGNATURE, "sd_a", "dim_outside", *(f"patchy_{side}" for side in rim.SIDES))
"""What tells one organ from another: a plaque is long, and lies between blood and wall. The
`SECOND` lists are those of second-edition models."""

_LEAST_COEFFICIENTS = 16
_OUTER_LAYER = 0.3
"""As a share of the depth of the outline's deepest pixel."""
_WAVELET_FLOOR, _WAVELET_FLOORS = 0.05, {"energy_dv": 1e-7, "mean_a": 10.0}
_UNLIKE_FLOOR = 0.003
_TEXTURE_SIGMAS_PX = (1, 2.5, 6)


@dataclass(frozen=True)
class Inside:
    """The log of the local mean grey at three scales, at each pixel of `mask`."""

    grey: np.ndarray
    mask: np.ndarray
    near: np.ndarray
    middle: np.ndarray
    far: np.ndarray

    @classmethod
    def of(cls, patch: Patch) -> Self:
        from scipy.ndimage import gaussian_filter

        grey, mask = standardise(patch.grey, patch.usable, patch.mm_per_px, patch.references)
        weight = mask.astype(np.float32)

        def local_mean(sigma: float) -> np.ndarray:
            mean = (
                gaussian_filter(grey * weight, sigma)[mask] / gaussian_filter(weight, sigma)[mask]
            )
            return np.asarray(np.log(GREY_FLOOR + mean))

        return cls(grey, mask, *map(local_mean, _TEXTURE_SIGMAS_PX))


def area(patch: Patch) -> float:
    """In square millimetres, or in pixels if there is no scale."""
    return float(patch.inside.sum() * np.prod(patch.mm_per_px or 1))


def measure(patch: Patch, names: tuple[str, ...]) -> np.ndarray:
    """The named measures, most of which are logarithms."""
    found = _all_measures(patch)
    return np.array([found[name] for name in names], float)


@lru_cache(1)
def _all_measures(patch: Patch) -> Measures:
    """A method's features and its signature ask in turn."""
    found = texture(Inside.of(_core(patch)))
    pixels = np.argwhere(patch.inside)
    fitted = rim.Ellipse.of(pixels)
    return (
        found
        | {"area": np.log(area(patch))}
        | ellipse(patch)
        | _lobes(pixels, fitted)
        | rim.greys_across(patch, fitted)
        | rim.border_in_the_image(patch, fitted)
    )


def _core(patch: Patch) -> Patch:
    """Without the outermost layer, where a slip of the hand takes in the bright wall."""
    from scipy.ndimage import distance_transform_edt

    depth = distance_transform_edt(np.pad(patch.inside, 1))[1:-1, 1:-1]
    return replace(patch, usable=patch.usable & (depth > _OUTER_LAYER * depth.max()))


def texture(inside: Inside) -> Measures:
    """One level of bior3.1, three coarser scales, and the spread of greys."""
    bands = bior.sub_bands(inside.grey, inside.mask)
    if bands is None or bands.inside.sum() < _LEAST_COEFFICIENTS:
        raise Unsuitable("The outline holds too few usable echoes to measure their texture.")
    fine = {
        name: np.log(max(value, 0) + _WAVELET_FLOORS.get(name, _WAVELET_FLOOR))
        for name, value in bior.features(bands).items()
    }
    dark, median, bright = np.quantile(inside.near, (0.1, 0.5, 0.9))
    return fine | {
        "speckle": np.log(np.std(inside.near - inside.middle) + SPREAD_FLOOR),
        "mottle": np.log(np.std(inside.middle - inside.far) + SPREAD_FLOOR),
        "unevenness": np.log(np.std(inside.far) + SPREAD_FLOOR),
        "dark_grey": dark,
        "median_grey": median,
        "bright_grey": bright,
    }


def ellipse(patch: Patch) -> Measures:
    spread = np.cov(points_mm(patch).T, bias=True)
    narrow, wide = np.linalg.eigvalsh(spread)
    return {"tallness": np.log(spread[1, 1] / spread[0, 0]), "elongation": np.log(wide / narrow)}


def points_mm(patch: Patch) -> np.ndarray:
    """The x and y of each pixel inside the outline, in pixels if there is no scale."""
    return np.asarray(np.argwhere(patch.inside)[:, ::-1] * np.array(patch.mm_per_px or (1.0, 1.0)))


def _lobes(pixels: np.ndarray, fitted: rim.Ellipse) -> Measures:
    """Harmonics of the outline once its ellipse is made a circle, and how much larger that is."""
    unit = (pixels - fitted.centre) @ np.linalg.inv(fitted.stretch) @ (1j, 1)
    turn, harmonic, sizes = unit / (abs(unit) + 1e-9), unit * unit, {}
    for count in range(3, 10):
        harmonic *= turn
        sizes[count] = abs(harmonic.mean())
    spare = max(np.pi * fitted.radius**2 / len(pixels) - 1, 0)
    return {"unlike_ellipse": np.log(spare + _UNLIKE_FLOOR)} | {
        name: np.log(np.linalg.norm([sizes[count] for count in counts]) + SPREAD_FLOOR)
        for name, counts in LOBES.items()
    }
