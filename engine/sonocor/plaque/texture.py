"""The wavelet sub-bands of a plaque, at the standard greys and density where those are known."""

import numpy as np

from sonocor.formats.roi.raster import Mask
from sonocor.plaque.calibration import GreyReferences
from sonocor.plaque.patch import Patch
from sonocor.transforms.bior import SubBands, sub_bands

PX_PER_MM = 20
_MOST_PIXELS = 1_000_000


def standardise(
    grey: np.ndarray,
    mask: Mask,
    mm_per_px: tuple[float, float] | None,
    references: GreyReferences | None,
) -> tuple[np.ndarray, Mask]:
    """The masked part, normalised and at 20 pixels a millimetre, as far as each is possible.

    The mask loses the pixels that interpolation has mixed with what lies outside it. It comes
    back empty if the result would be over 25 cm², which is no plaque.
    """
    from PIL import Image

    box = np.ix_(*(_extent(mask, axis) for axis in (1, 0)))
    grey, mask = grey[box].astype(np.float32), mask[box]
    if references:
        grey = references.normalise(grey)
    if mm_per_px is None or not mask.any():
        return grey, mask
    width, height = np.rint(np.multiply(mask.shape[::-1], mm_per_px) * PX_PER_MM).astype(int)
    if not 0 < width * height <= _MOST_PIXELS:
        return grey, np.zeros_like(mask)
    resized = Image.fromarray(grey).resize((width, height), Image.Resampling.BICUBIC)
    covered = Image.fromarray(mask * np.uint8(255)).resize(resized.size, Image.Resampling.BILINEAR)
    return np.asarray(resized), np.asarray(covered) == 255


def bands_of(patch: Patch) -> SubBands | None:
    """None if the outline is too small, or too large, to transform."""
    return sub_bands(*standardise(patch.grey, patch.usable, patch.mm_per_px, patch.references))


def _extent(mask: Mask, axis: int) -> np.ndarray:
    found = np.flatnonzero(mask.any(axis))
    return np.arange(found[0], found[-1] + 1) if len(found) else found
