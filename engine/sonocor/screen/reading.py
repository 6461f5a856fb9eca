"""Reading one picture."""

import hashlib
import threading
from collections import OrderedDict
from dataclasses import replace
from pathlib import Path

import numpy as np

from sonocor.core.anatomy import Side
from sonocor.core.errors import InputError
from sonocor.formats.image import Image, RegionFormat, RegionType, read_image
from sonocor.formats.image.model import Pixels
from sonocor.screen.annotation import annotation_in
from sonocor.screen.axis import UNIT_ALONE
from sonocor.screen.model import Screen, Sort
from sonocor.screen.ocr import Line, read_lines
from sonocor.screen.printed import SURE, printed_in
from sonocor.screen.spectrum import find_spectrum, pulsates

_PICTURES_KEPT = 256
_FEWEST_WORDS, _LEGIBLE_SHARE = 3, 0.2
_LEAST_LETTER_PX = 9
_LEAST_COLOUR = 0.0006
"""The share of a picture that colour flow, or its colour bar, covers."""
_read: OrderedDict[bytes, list[Line]] = OrderedDict()
_lock = threading.Lock()


def read_screen(image: Image) -> Screen:
    """What the picture shows and says. Of a loop, the last frame is read. One that is not
    upright gives its words and printed values, but no box to trace."""
    pixels = last_frame(image)
    stated = stated_sort(image)
    upright = pixels if stated else _upright(pixels)
    screen = _read_upright(image, upright, stated)
    return screen if upright is pixels else replace(screen, box=None, upright=False)


def _upright(pixels: Pixels) -> Pixels:
    """A photo may lie on its side with no tag to say so. Its words show which way is up."""

    def legible(turned: Pixels) -> int:
        return sum(len(line.text) > 2 and line.least_sure() > SURE for line in lines_of(turned))

    lines, as_saved = lines_of(pixels), legible(pixels)
    if sum(map(_word_shaped, lines)) < _FEWEST_WORDS or as_saved > _LEGIBLE_SHARE * len(lines):
        return pixels
    best = max((np.ascontiguousarray(np.rot90(pixels, k)) for k in (1, 2, 3)), key=legible)
    return best if legible(best) > 2 * as_saved + 1 else pixels


def _word_shaped(line: Line) -> bool:
    """Whichever way it lies. What is found in speckle is mostly small or square."""
    across, along = sorted((line.height, line.box[2] - line.box[0]))
    return across >= _LEAST_LETTER_PX and along > 1.5 * across


def _read_upright(image: Image, pixels: Pixels, stated: Sort | None) -> Screen:
    lines = lines_of(pixels)
    printed = printed_in(lines)
    box = find_spectrum(pixels, lines, printed) if stated in (None, Sort.SPECTRUM) else None
    measured = printed.psv_cm_s or printed.edv_cm_s or printed.tamax_cm_s or printed.unnamed_cm_s
    if stated is Sort.SPECTRUM or (stated is None and (box or measured or pulsates(pixels, lines))):
        sort = Sort.SPECTRUM
        if not (box or stated):
            box = find_spectrum(pixels, _closer_look(pixels, lines), printed)
    else:
        printed = replace(printed, angle_deg=None, doubt="")
        sort = Sort.LOOP if image.frame_count > 1 else _still(pixels, stated)
    annotation = annotation_in(lines, Side(image.side) if image.side else None)
    return Screen(sort, annotation, printed, box, image.quarter_turns)


def stated_sort(image: Image) -> Sort | None:
    """The sort, if the file's regions settle whether it holds a spectrum. This is quick.

    A spectrum may lie untagged below a scan that ends high in the picture, or within one region
    that a capture program has laid over the whole screen.
    """
    if any(region.spectral for region in image.regions):
        return Sort.SPECTRUM
    scans = [region for region in image.regions if region.spatial_format == RegionFormat.TWO_D]
    if not any(r.mm_per_px and (r.x0 or r.y0) and r.y1 > 0.6 * image.height for r in scans):
        return None
    if image.frame_count > 1:
        return Sort.LOOP
    return Sort.COLOUR if any(r.data_type == RegionType.COLOUR_FLOW for r in scans) else Sort.B_MODE


def holds_spectrum(path: Path) -> bool:
    """Whether a picture shows a Doppler spectrum. Unless its tags say, its text is read."""
    image = read_image(path)
    try:
        return (stated_sort(image) or read_screen(image).sort) is Sort.SPECTRUM
    except InputError:  # a loop that is cut short is of use up to there, as its reader says
        return False


def last_frame(image: Image) -> Pixels:
    """Of a loop, the one in which the sweep has drawn the most."""
    return image.frame(image.frame_count - 1)


def lines_of(pixels: Pixels) -> list[Line]:
    """Kept by content, as a picture is read to sort it and again from the store's copy."""
    key = hashlib.sha256(pixels.data).digest() + repr(pixels.shape).encode()
    with _lock:
        lines = _read.get(key)
    if lines is None:
        lines = read_lines(pixels)
        with _lock:
            _read[key] = lines
            if len(_read) > _PICTURES_KEPT:
                _read.popitem(last=False)
    return lines


def _closer_look(pixels: Pixels, lines: list[Line]) -> list[Line]:
    """The lines, with the column of the lowest velocity unit read again, larger. Small figures
    that stand alone are easily missed."""
    units = [line for line in lines if UNIT_ALONE.fullmatch(line.text)]
    if not units:
        return lines
    unit = max(units, key=lambda line: line.y)
    left, right = max(unit.box[0] - 3 * unit.height, 0), unit.box[2] + 3 * unit.height
    again = lines_of(np.ascontiguousarray(pixels[:, left:right]))
    moved = (
        replace(ln, box=(ln.box[0] + left, ln.box[1], ln.box[2] + left, ln.box[3])) for ln in again
    )
    return [*(line for line in lines if not left < line.x < right), *moved]


def _still(pixels: Pixels, stated: Sort | None) -> Sort:
    """Colour flow is patches of strong red or blue. Text is too thin, a tinted grey map too pale,
    and a banner too dark."""
    from scipy import ndimage

    if stated is Sort.COLOUR or pixels.ndim == 2:
        return stated or Sort.B_MODE
    brightest, dimmest = pixels.max(axis=2), pixels.min(axis=2)
    strong = (brightest > 110) & (dimmest < 0.2 * brightest) & (pixels[..., 1] <= brightest - 20)
    patches = ndimage.minimum_filter(strong, max(min(strong.shape) // 150, 3))
    in_banners = patches[patches.mean(axis=1) > 0.7].sum()
    coloured = np.count_nonzero(patches) - in_banners > _LEAST_COLOUR * patches.size
    return Sort.COLOUR if coloured else Sort.B_MODE
