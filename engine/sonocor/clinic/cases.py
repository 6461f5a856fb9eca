"""From a file, or a stored study, to the case that a kind's methods take."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sonocor.classifiers.method import Unsuitable
from sonocor.core.errors import InputError
from sonocor.core.origin import ReadOptions
from sonocor.doppler import modality as doppler
from sonocor.formats.image import Image, read_image
from sonocor.formats.roi import Roi, as_polygon, read_rois
from sonocor.formats.sound import Sound
from sonocor.library.case import Box, LibraryCase
from sonocor.plaque.calibration import Calibration
from sonocor.plaque.patch import patch_of
from sonocor.plaque.state import PlaqueState

_COMPARED_S = 10


@dataclass(frozen=True)
class Details:
    """What the user says about a file. `roi` is a mask or an outline file."""

    roi: Path | None = None
    box: Box | None = None
    mm_per_px: float | None = None
    blood: float | None = None
    adventitia: float | None = None
    f0_mhz: float | None = None
    angle_deg: float | None = None
    iq: bool = False


@dataclass(frozen=True)
class Found:
    """`content` is the same for two files that hold one image or sound, however it was saved."""

    case: Any
    content: str
    synthetic: bool


def read_library_image(path: Path, details: Details) -> Found:
    image = read_image(path)
    roi = _roi(image, details)
    shape = (image.height, image.width)
    box = Box.around(np.array(roi.outline), shape) if roi and details.roi else details.box
    grey = image.grey(roi.frame if roi else 0)
    return _found(LibraryCase.of(grey, box), grey, image)


def read_plaque(path: Path, details: Details) -> Found:
    image = read_image(path)
    roi = _roi(image, details)
    if roi is None:
        raise InputError(path, "has no outline; a plaque needs a mask or a ROI file")
    calibration = Calibration.given(details.mm_per_px, details.blood, details.adventitia)
    return _plaque(image, roi, calibration)


def doppler_study(source: Any, state: Any) -> Found:
    clip = doppler.classifier_case(source, state)
    if not clip:
        raise Unsuitable("It has no sound of heartbeats.")
    return _found(clip, source.mono(0, _COMPARED_S), source)


def plaque_study(source: Image, state: PlaqueState) -> Found:
    """Of several plaques, the largest is taken."""
    if not state.plaques:
        raise Unsuitable("It has no outline.")
    largest = max(state.plaques, key=lambda plaque: plaque.measures.pixels)
    return _plaque(source, largest.roi, state.calibration)


def read_doppler(path: Path, details: Details) -> Found:
    sound = doppler.MODALITY.read(path, ReadOptions(iq=details.iq))
    if not isinstance(sound, Sound):
        raise InputError(path, "is a picture, and the Doppler classifiers need sound")
    state = doppler.analyse(sound)
    f0_mhz = state.f0_mhz if details.f0_mhz is None else details.f0_mhz
    clip = doppler.clip_of(sound, replace(state, f0_mhz=f0_mhz, angle_deg=details.angle_deg))
    return _found(clip, sound.mono(0, _COMPARED_S), sound)


def _plaque(image: Image, roi: Roi, calibration: Calibration) -> Found:
    return _found(patch_of(image, roi, calibration), image.grey(roi.frame), image)


def _roi(image: Image, details: Details) -> Roi | None:
    shape = (image.height, image.width)
    if details.roi:
        roi = read_rois(details.roi, shape)[0]
        if not 0 <= roi.frame < image.frame_count:
            raise InputError(details.roi, "is drawn on a frame that the image does not have")
        return roi
    if details.box:
        left, top, right, bottom = np.subtract(details.box.edges(shape), 0.5)
        return Roi(as_polygon([(left, top), (right, top), (right, bottom), (left, bottom)]))
    return None


def _found(case: Any, samples: np.ndarray, source: Image | Sound) -> Found:
    content = hashlib.sha256(samples.tobytes()).hexdigest()
    return Found(case, content, source.origin.identity.synthetic)
