"""An outline as another hand might have drawn it."""

from dataclasses import replace

import numpy as np

from sonocor.formats.roi import rasterise
from sonocor.plaque.patch import Patch

CLICKS = 12
_FEWEST_CLICKS = 8
_UNSTEADINESS = 0.015
"""The standard deviation of a click, as a share of the outline's size."""


def redrawn(patch: Patch, rng: np.random.Generator, count: int = CLICKS) -> Patch:
    """A polygon of evenly spaced, slightly misplaced clicks, which starts anywhere."""
    ring = border(patch)
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(ring, axis=0), axis=1)))
    stops = (np.arange(count) + rng.random()) / count * along[-1]
    clicks = np.column_stack([np.interp(stops, along, axis) for axis in ring.T])
    clicks += rng.normal(0, _UNSTEADINESS * np.sqrt(np.ptp(ring, axis=0).prod()), clicks.shape)
    return _outlined(patch, clicks)


def by_another_tool(patch: Patch, rng: np.random.Generator) -> Patch:
    """With twelve clicks, with eight, or in one sweep that passes over every hollow."""
    from scipy.spatial import ConvexHull

    if count := rng.choice([CLICKS, _FEWEST_CLICKS, 0]):
        return redrawn(patch, rng, count)
    ring = border(patch)
    return _outlined(patch, ring[ConvexHull(ring).vertices])


def _outlined(patch: Patch, outline: np.ndarray) -> Patch:
    inside = rasterise(outline, patch.inside.shape)
    return replace(patch, inside=inside, usable=inside & ~patch.shadow & ~patch.hidden)


def border(patch: Patch) -> np.ndarray:
    """The (x, y) points around the largest piece of the outline. The last repeats the first."""
    from skimage.measure import find_contours

    return np.asarray(max(find_contours(np.pad(patch.inside, 1), 0.5), key=len)[:, ::-1] - 1)
