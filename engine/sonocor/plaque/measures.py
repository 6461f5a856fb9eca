"""Everything that is measured inside one outline. Quick enough to follow a dragged vertex."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from sonocor.formats.image import Image
from sonocor.formats.roi import Roi, rasterise
from sonocor.formats.roi.raster import Mask
from sonocor.plaque import areas, shape
from sonocor.plaque.artery import pixel_size
from sonocor.plaque.calibration import Calibration, GreyReferences, scale_at
from sonocor.plaque.echoes import echoes_of
from sonocor.plaque.patch import Patch, patch_of, references_of
from sonocor.plaque.shadow import shadows_of
from sonocor.plaque.texture import bands_of
from sonocor.transforms import bior

TISSUES = {
    "blood": (0, 4),
    "lipid": (8, 26),
    "muscle": (41, 76),
    "fibrous": (112, 196),
    "calcium": (211, 255),
}
"""Normalised greys, from Lal 2002. The gaps between them are left unassigned."""

CALCIFIED_TYPE = 5
_TYPE_LIMITS = (0.15, 0.50, 0.85)
_SHIFTS = ((0, 0), *(shift for by in (-2, -1, 1, 2) for shift in ((by, 0), (0, by))))
_LEVELS = np.arange(256)


@dataclass(frozen=True)
class Measures:
    """What is unknown is None or empty, and `notes` say why.

    `gsm_range` is the lowest and highest GSM as the outline shifts by up to two pixels.
    `bright_share` is the share of pixels above grey 25, from which `plaque_type` follows.
    """

    OWN_TEXT = ("notes",)

    pixels: int
    shadow_share: float = 0.0
    hidden_share: float = 0.0
    raw_median: float | None = None
    mm_per_px: tuple[float, float] | None = None
    area_mm2: float | None = None
    length_mm: float | None = None
    thickness_mm: float | None = None
    references: GreyReferences | None = None
    gsm: float | None = None
    gsm_range: tuple[float, float] | None = None
    bright_share: float | None = None
    plaque_type: int | None = None
    tissue_shares: dict[str, float] = field(default_factory=dict)
    jba_mm2: float | None = None
    white_areas: int | None = None
    white_area_mm2: float | None = None
    wavelet: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Reading:
    """The measures with the pictures behind them. The maps cover the patch.

    `histogram` counts the usable pixels at each raw grey.
    """

    measures: Measures
    patch: Patch
    histogram: np.ndarray
    bands: bior.SubBands | None
    normalised: np.ndarray | None = None
    lumen_side: Mask | None = None
    black: Mask | None = None
    white: Mask | None = None


@lru_cache(2)  # an edit measures what was just previewed, and the screen what was just edited
def measure(image: Image, roi: Roi, calibration: Calibration | None = None) -> Reading:
    """Measure what the scale and the grey references allow.

    Counts and medians are taken on the image's own pixels, as resampling would only blur them.
    The wavelet features, which do depend on density, are taken at 20 pixels a millimetre.
    """
    calibration = calibration or Calibration()
    patch = patch_of(image, roi, calibration)
    histogram = np.bincount(patch.grey[patch.usable], minlength=256)
    bands = bands_of(patch)
    pixels = int(np.count_nonzero(patch.inside))
    shadowed = np.count_nonzero(patch.inside & patch.shadow)
    found = Measures(
        pixels=pixels,
        shadow_share=float(shadowed / max(pixels, 1)),
        hidden_share=float((pixels - shadowed - histogram.sum()) / max(pixels, 1)),
        raw_median=_median(histogram),
        mm_per_px=patch.mm_per_px,
        references=patch.references,
        plaque_type=CALCIFIED_TYPE if roi.calcified else None,
        wavelet=bior.features(bands) if bands else {},
        notes=_notes(image, roi, calibration, patch),
    )
    if patch.mm_per_px:
        length, thickness = shape.length_and_thickness(np.multiply(roi.outline, patch.mm_per_px))
        area = shape.area(roi.outline, image.width, image.height) * _pixel_mm2(patch.mm_per_px)
        found = replace(found, area_mm2=area, length_mm=length, thickness_mm=thickness)
    reading = Reading(found, patch, histogram, bands)
    if patch.references is None or found.raw_median is None:
        return reading
    reading = _with_areas(_with_greys(reading, patch.references), roi)
    return replace(reading, measures=_minding_shadow(image, roi, calibration, reading.measures))


def _minding_shadow(image: Image, roi: Roi, calibration: Calibration, found: Measures) -> Measures:
    """What lies in an unmarked shadow is black, and what casts it is not uniformly anything."""
    if roi.calcified or roi.shadows:
        return found
    size = np.array(found.mm_per_px or pixel_size(image, calibration)[0])
    if not shadows_of(echoes_of(image, roi.frame), roi.outline, size).outlines:
        return found
    note = (
        "The plaque seems to cast a shadow. Until that is marked it has no type, and the shadow "
        "counts as black in its GSM and JBA."
    )
    return replace(found, plaque_type=None, notes=(*found.notes, note))


def _with_greys(reading: Reading, references: GreyReferences) -> Reading:
    patch, shares = reading.patch, reading.histogram / reading.histogram.sum()
    levels = references.normalise(_LEVELS)
    whole = np.rint(levels)
    medians = references.normalise(_shifted_medians(patch))
    bright = float(shares[whole > areas.BLACK_BELOW].sum())
    notes = reading.measures.notes
    if shares[whole == 255].sum() > 0.1:
        notes += ("Over a tenth of the plaque is whiter than the scale: check the adventitia.",)
    measures = replace(
        reading.measures,
        notes=notes,
        gsm=float(medians[0]),
        gsm_range=(float(medians.min()), float(medians.max())),
        bright_share=bright,
        plaque_type=reading.measures.plaque_type or _echo_type(bright),
        tissue_shares={
            name: float(shares[(whole >= low) & (whole <= high)].sum())
            for name, (low, high) in TISSUES.items()
        },
    )
    return replace(reading, measures=measures, normalised=whole.astype(np.uint8)[patch.grey])


def _with_areas(reading: Reading, roi: Roi) -> Reading:
    patch, measures, normalised = reading.patch, reading.measures, reading.normalised
    if patch.mm_per_px is None or normalised is None:
        return reading
    pixel_mm2 = _pixel_mm2(patch.mm_per_px)
    side = black = white = None
    if roi.lumen and _lumen_is_outside(roi):
        side = areas.lumen_side(patch, roi, roi.lumen)
        black = areas.juxtaluminal_black(patch, normalised, side)
        measures = replace(measures, jba_mm2=int(black.sum()) * pixel_mm2)
    # A plaque that is bright throughout has no dark ground for a spot to stand out from.
    if _echo_type(measures.bright_share or 0) < 4:
        white, count = areas.discrete_white(patch, normalised, pixel_mm2)
        measures = replace(measures, white_areas=count, white_area_mm2=int(white.sum()) * pixel_mm2)
    return replace(reading, measures=measures, lumen_side=side, black=black, white=white)


def _notes(image: Image, roi: Roi, calibration: Calibration, patch: Patch) -> tuple[str, ...]:
    notes = []
    if patch.mm_per_px is None:
        notes.append(f"No scale: {scale_at(image, calibration, roi.outline).note}.")
    if not patch.usable.any():
        notes.append("The outline holds no echoes that are free of shadow, colour and marks.")
    if patch.references is None:
        refused = references_of(image, roi, calibration)
        notes.append(refused.fault if refused else "No blood and adventitia references: no GSM.")
    elif not _lumen_is_outside(roi):
        notes.append("No point in the lumen, outside the plaque, is marked: no JBA.")
    if patch.references and patch.references.adventitia >= 254:
        notes.append("The adventitia is saturated, so normalised greys read too high.")
    outline = np.asarray(roi.outline)
    if (outline < -1).any() or (outline > (image.width, image.height)).any():
        notes.append("The outline runs off the image.")
    return tuple(notes)


def _echo_type(bright_share: float) -> int:
    return 1 + sum(bright_share >= limit for limit in _TYPE_LIMITS)


def _lumen_is_outside(roi: Roi) -> bool:
    return roi.lumen is not None and not rasterise(roi.outline, (1, 1), roi.lumen)[0, 0]


def _shifted_medians(patch: Patch) -> list[float]:
    """The raw median in place, then with the outline moved. Shadow and marks stay put."""
    grey = np.where(patch.shadow | patch.hidden, np.uint16(256), patch.grey)
    padded = np.pad(grey, 2, constant_values=256)
    rows, columns = grey.shape
    moved = (padded[2 + y : 2 + y + rows, 2 + x : 2 + x + columns] for x, y in _SHIFTS)
    medians = (_median(np.bincount(each[patch.inside], minlength=256)[:256]) for each in moved)
    return [median for median in medians if median is not None]


def _median(histogram: np.ndarray) -> float | None:
    running = histogram.cumsum()
    middle = (running[-1] + 1) // 2, running[-1] // 2 + 1
    return float(np.searchsorted(running, middle).mean()) if running[-1] else None


def _pixel_mm2(mm_per_px: tuple[float, float]) -> float:
    return mm_per_px[0] * mm_per_px[1]
