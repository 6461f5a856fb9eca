"""DICOM images: who and when, the scale of each region, and the timing of a cine loop."""

import math
from itertools import accumulate
from pathlib import Path

from pydicom import Dataset
from pydicom.multival import MultiValue

from sonocor.core.errors import InputError
from sonocor.formats.dicom_origin import dicom_origin
from sonocor.formats.image.dicom_file import Header, read_header
from sonocor.formats.image.dicom_pixels import frame_decoder
from sonocor.formats.image.model import Image, Region, check_size

MAX_REGIONS = 100
MAX_ELEMENT_BYTES = 300_000
_STAND_IN_SPACINGS_MM = (1.0, 25.4 / 72, 25.4 / 96)
"""What converters write when they know no size: one, or a screen's dots per inch."""


def read_dicom(path: Path) -> Image:
    header = image_header(path)
    dataset = header.dataset
    if "Rows" not in dataset:
        raise InputError(path, "is a DICOM file that holds no picture")
    width, height = int(dataset.Columns), int(dataset.Rows)
    count = int(dataset.get("NumberOfFrames") or 1)
    check_size(path, width, height, count)
    regions = regions_of(dataset)
    spacing = _spacing_mm(dataset)
    shapes = [region.mm_per_px for region in regions]
    shapes += [spacing, _width_and_height(dataset, "PixelAspectRatio")]
    aspects = [shape[1] / shape[0] for shape in shapes if shape]
    laterality = dataset.get("ImageLaterality") or dataset.get("Laterality")
    return Image(
        dicom_origin(path, dataset, "DICOM"),
        width,
        height,
        count,
        frame_decoder(header),
        frame_times_s=_frame_times_s(dataset, count),
        regions=regions,
        spacing_mm=spacing,
        pixel_aspect=next((aspect for aspect in aspects if 0.05 < aspect < 20), 1.0),
        side={"L": "Left", "R": "Right"}.get(str(laterality), ""),
    )


def image_header(path: Path) -> Header:
    """The header without its bulky elements, which say nothing about the picture.

    pydicom parses an element on first use, so one that was huge could take minutes.
    """
    header = read_header(path)
    for element in list(header.dataset.values()):
        if getattr(element, "length", 0) > MAX_ELEMENT_BYTES:
            del header.dataset[element.tag]
    return header


def regions_of(dataset: Dataset) -> tuple[Region, ...]:
    """The ultrasound regions that say where they lie."""
    regions = []
    for item in list(dataset.get("SequenceOfUltrasoundRegions") or ())[:MAX_REGIONS]:
        corners = [_whole(item, f"RegionLocation{c}") for c in ("MinX0", "MinY0", "MaxX1", "MaxY1")]
        x0, y0, x1, y1 = corners
        if x0 is None or y0 is None or x1 is None or y1 is None:
            continue
        x_unit, y_unit = _pair(item, "PhysicalUnits{}Direction")
        regions.append(
            Region(
                _whole(item, "RegionSpatialFormat") or 0,
                _whole(item, "RegionDataType") or 0,
                x0,
                y0,
                x1,
                y1,
                units=(int(x_unit), int(y_unit)),
                delta=_pair(item, "PhysicalDelta{}"),
                reference_pixel=(
                    _whole(item, "ReferencePixelX0"),
                    _whole(item, "ReferencePixelY0"),
                ),
                reference_value=_pair(item, "ReferencePixelPhysicalValue{}"),
                flags=_whole(item, "RegionFlags") or 0,
                transducer_khz=_number(item, "TransducerFrequency"),
                prf_hz=_number(item, "PulseRepetitionFrequency"),
                doppler_angle_deg=_number(item, "DopplerCorrectionAngle"),
            )
        )
    return tuple(regions)


def _frame_times_s(dataset: Dataset, count: int) -> tuple[float, ...]:
    steps_ms = _numbers(dataset, "FrameTimeVector")[1:]
    if len(steps_ms) != count - 1:
        rate = _number(dataset, "CineRate") or _number(dataset, "RecommendedDisplayFrameRate")
        steps_ms = [_number(dataset, "FrameTime") or (1000 / rate if rate else 0)] * (count - 1)
    if not any(steps_ms) or not all(0 <= step < 60_000 for step in steps_ms):
        return ()
    return tuple(time / 1000 for time in accumulate(steps_ms, initial=0.0))


def _spacing_mm(dataset: Dataset) -> tuple[float, float] | None:
    spacing = _width_and_height(dataset, "PixelSpacing")
    if spacing and dataset.get("Modality") not in ("MR", "CT"):
        for stand_in in _STAND_IN_SPACINGS_MM:
            if all(math.isclose(size, stand_in, abs_tol=5e-4) for size in spacing):
                return None
    return spacing


def _width_and_height(dataset: Dataset, keyword: str) -> tuple[float, float] | None:
    """DICOM gives the vertical size first."""
    sizes = _numbers(dataset, keyword)
    return (sizes[1], sizes[0]) if len(sizes) == 2 and min(sizes) > 1e-4 else None


def _numbers(dataset: Dataset, keyword: str) -> list[float]:
    """An optional element's values; none if it is missing, empty or not numbers."""
    try:
        value = dataset.get(keyword)
        values = list(value) if isinstance(value, MultiValue | list) else [value]
        numbers = [float(number) for number in values]
        return numbers if all(map(math.isfinite, numbers)) else []
    except (TypeError, ValueError):
        return []


def _number(dataset: Dataset, keyword: str) -> float | None:
    return next(iter(_numbers(dataset, keyword)), None)


def _whole(dataset: Dataset, keyword: str) -> int | None:
    return next(map(int, _numbers(dataset, keyword)), None)


def _pair(item: Dataset, keyword: str) -> tuple[float, float]:
    x, y = (_number(item, keyword.format(axis)) or 0.0 for axis in "XY")
    return x, y
