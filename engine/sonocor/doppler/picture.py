"""A scanner's picture of a spectrum, turned back into a sonogram."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from sonocor.core.errors import SonocorError
from sonocor.doppler.overlays import levels, without_overlays
from sonocor.doppler.sonogram import HOP_S, Sonogram
from sonocor.formats.image import Image, Region, Unit, to_grey
from sonocor.screen.axis import ink_of
from sonocor.screen.model import FULL_SCALE, SpectrumBox
from sonocor.screen.reading import last_frame
from sonocor.screen.sweep import usual_seconds_per_pixel

SPAN_DB = 30.0
"""What black to white is taken to span. Pictures do not say, and the edge barely depends on it."""
_UNITS = {Unit.CM_PER_S.value: "cm/s", Unit.HERTZ.value: "Hz"}
_DURATION_S = (0.3, 120)
_SAME_SCALE = 0.05
_SWEEPING = 0b10000
"""The bit of DICOM's Region Flags that is set for a display that sweeps, or starts by sweeping."""
_BASELINE_GREYS, _BASELINE_LEAD = 20, 3


def spectral_region(image: Image) -> Region | None:
    """The largest region that holds a sonogram."""
    regions = [region for region in image.regions if region.spectral]
    return max(regions, key=lambda r: (r.x1 - r.x0) * (r.y1 - r.y0), default=None)


def agreed_strip(image: Image, labelled: SpectrumBox | None) -> SpectrumBox | None:
    """By the file's tags, or else by the picture's own labels. If the two disagree, as they do
    once a picture has been enlarged under its old tags, neither is taken."""
    stated, labelled = stated_strip(image), _plausible(image, labelled)
    if not (stated and labelled and stated.unit == labelled.unit):
        return stated or labelled
    return stated if abs(stated.per_pixel / labelled.per_pixel - 1) < _SAME_SCALE else None


def stated_strip(image: Image) -> SpectrumBox | None:
    """The strip as the file's tags give it, if they give all of it and fit the picture."""
    region = spectral_region(image)
    if region is None or image.overruns(region) or region.reference_pixel[1] is None:
        return None
    if region.units[0] != Unit.SECONDS or region.units[1] not in _UNITS or not region.delta[1]:
        return None
    zero_y = region.reference_pixel[1] - region.reference_value[1] / region.delta[1]
    strip = SpectrumBox(
        left=region.x0,
        top=region.y0,
        right=min(region.x1 + 1, image.width),
        bottom=min(region.y1 + 1, image.height),
        baseline_y=region.y0 + zero_y,
        per_pixel=abs(region.delta[1]),
        seconds_per_pixel=region.delta[0],
        unit=_UNITS[region.units[1]],
    )
    origin = _reference_origin(image, strip, zero_y)
    if origin is None:
        return None
    strip = replace(strip, baseline_y=origin[1] + zero_y)
    if region.flags & _SWEEPING and region.reference_pixel[0]:
        seam_x = origin[0] + region.reference_pixel[0] + 1
        strip = replace(strip, seam_x=seam_x if strip.left < seam_x < strip.right else None)
    return _plausible(image, strip)


def _plausible(image: Image, strip: SpectrumBox | None) -> SpectrumBox | None:
    """The strip, if a scanner could have drawn it."""
    try:
        if strip:
            check_strip(image, strip)
    except SonocorError:
        return None
    return strip


def _reference_origin(image: Image, strip: SpectrumBox, zero_y: float) -> tuple[int, int] | None:
    """Where the reference pixel is counted from. The standard says the region's corner, but some
    scanners use the picture's. If both could be meant, the drawn baseline decides."""
    corner = strip.left, strip.top
    if not strip.top or not strip.top <= zero_y < strip.bottom or strip.right <= strip.left:
        return corner
    grey = to_grey(last_frame(image)[strip.top : strip.bottom, strip.left : strip.right])
    usual = np.median(grey, axis=1)

    def step_at(row: float) -> float:
        near = usual[max(round(row) - 2, 0) : max(round(row) + 3, 0)]
        return float(np.ptp(near)) if len(near) else 0.0

    if step_at(zero_y - strip.top) > max(_BASELINE_GREYS, _BASELINE_LEAD * step_at(zero_y)):
        return 0, 0
    return corner if zero_y <= len(usual) else None


def marked_strip(
    image: Image,
    box: tuple[int, int, int, int],
    baseline_y: float,
    scale_mark: tuple[float, float],
    time_marks: tuple[float, float, float] | None,
    unit: str = "cm/s",
) -> SpectrumBox:
    """From what the clinician marks: the strip's left, top, right and bottom; the baseline; a
    row and the value that the scale has there; and two columns with the seconds between them, if
    the picture has a time scale."""
    (left, top, right, bottom), (mark_y, value) = box, scale_mark
    if abs(mark_y - baseline_y) < 10 or (time_marks and abs(time_marks[1] - time_marks[0]) < 10):
        raise SonocorError("Put the marks of each scale at least ten pixels apart.")
    per_pixel = abs(value / (mark_y - baseline_y))
    if time_marks:
        first_x, second_x, seconds = time_marks
        return SpectrumBox(*box, baseline_y, per_pixel, seconds / abs(second_x - first_x), unit)
    usual = usual_seconds_per_pixel(ink_of(last_frame(image)[top:bottom, left:right]))
    return SpectrumBox(*box, baseline_y, per_pixel, usual, unit, timed=False)


def check_strip(image: Image, strip: SpectrumBox) -> None:
    """Raise `SonocorError` if no scanner would draw such a strip."""
    width, height = strip.right - strip.left, strip.bottom - strip.top
    inside = min(strip.left, strip.top) >= 0
    inside &= strip.right <= image.width and strip.bottom <= image.height
    if not inside or min(width, height) < 20:
        raise SonocorError(
            "The strip must lie inside the picture, and be 20 pixels or more a side."
        )
    if not strip.top - height / 2 <= strip.baseline_y <= strip.bottom + height / 2:
        raise SonocorError("The baseline must lie in the strip, or near it.")
    for span, (low, high), unit in (
        (height * strip.per_pixel, FULL_SCALE[strip.unit], strip.unit),
        (width * strip.seconds_per_pixel, _DURATION_S, "s"),
    ):
        if not low <= span <= high:
            raise SonocorError(f"The strip would span {span:.3g} {unit}: check its scale.")


@lru_cache(4)
def sonogram_of(image: Image, strip: SpectrumBox, *, cleaned: bool) -> Sonogram:
    """One row for each row of pixels, with the columns resampled to the frames of sound and
    put in the order of time."""
    from PIL import Image as Pillow

    pixels = last_frame(image)[strip.top : strip.bottom, strip.left : strip.right]
    if strip.seam_x is not None:
        pixels = np.roll(pixels, strip.left - strip.seam_x, axis=1)
    grey = to_grey(pixels).astype(np.float32)
    if np.median(np.vstack([grey[:5], grey[-5:]])) > 160:  # a print, dark on white
        grey = 255 - grey
    if cleaned:
        grey = without_overlays(grey, pixels)
    level = levels(grey)

    frames = round(level.shape[1] * strip.seconds_per_pixel / HOP_S)
    resized = Pillow.fromarray(level).resize((frames, len(level)), Pillow.Resampling.BILINEAR)
    zero_row = strip.bottom - 1 - math.floor(strip.baseline_y + 0.5)
    missing = max(-zero_row, 0), max(zero_row + 1 - len(level), 0)
    level = np.pad(np.asarray(resized)[::-1], (missing, (0, 0)))
    power = 10 ** (np.float32(SPAN_DB / 10) * level)
    dt_s = grey.shape[1] * strip.seconds_per_pixel / frames
    return Sonogram(
        strip.unit,
        strip.per_pixel,
        len(power),
        zero_row + missing[0],
        dt_s,
        frames,
        True,
        lambda chosen: power[:, chosen.start : chosen.stop : chosen.step],
    )
