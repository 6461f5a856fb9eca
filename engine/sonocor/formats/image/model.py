"""An image or cine loop as every reader returns it, and the limits that they all keep."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import Origin

MAX_PIXELS = 25_000_000
MAX_SIDE = 16_384
MAX_FRAMES = 10_000

Pixels = NDArray[np.uint8]


class RegionFormat(IntEnum):
    """DICOM's Region Spatial Format."""

    NONE = 0
    TWO_D = 1
    M_MODE = 2
    SPECTRAL = 3
    WAVEFORM = 4
    GRAPHICS = 5


class RegionType(IntEnum):
    """The values of DICOM's Region Data Type that Sonocor acts on."""

    TISSUE = 1
    COLOUR_FLOW = 2
    PW_DOPPLER = 3
    CW_DOPPLER = 4


class Unit(IntEnum):
    """The values of DICOM's Physical Units that Sonocor acts on."""

    CM = 3
    SECONDS = 4
    HERTZ = 5
    CM_PER_S = 7


@dataclass(frozen=True)
class Region:
    """One item of DICOM's Sequence of Ultrasound Regions, as the file states it.

    The corners are inclusive. Each pair is (x, y). `delta` is units per pixel, with its sign.
    `reference_pixel` is relative to (x0, y0), and either part of it may be missing.
    """

    spatial_format: int
    data_type: int
    x0: int
    y0: int
    x1: int
    y1: int
    units: tuple[int, int]
    delta: tuple[float, float]
    reference_pixel: tuple[int | None, int | None] = (None, None)
    reference_value: tuple[float, float] = (0.0, 0.0)
    flags: int = 0
    transducer_khz: float | None = None
    prf_hz: float | None = None
    doppler_angle_deg: float | None = None

    @property
    def spectral(self) -> bool:
        """Whether it holds a PW or CW Doppler sonogram."""
        doppler = self.data_type in (RegionType.PW_DOPPLER, RegionType.CW_DOPPLER)
        return self.spatial_format == RegionFormat.SPECTRAL and doppler

    @property
    def mm_per_px(self) -> tuple[float, float] | None:
        """The width and height of a pixel, if both axes are distances."""
        if self.units != (Unit.CM, Unit.CM) or not all(1e-5 < abs(d) < 10 for d in self.delta):
            return None
        return abs(self.delta[0]) * 10, abs(self.delta[1]) * 10


@dataclass(frozen=True, eq=False)
class Image:
    """A picture, or a loop of them. A frame is decoded when it is asked for, on any thread.

    `frame_times_s` is when each frame starts, and is empty when the file does not say.
    `spacing_mm` is a pixel's width and height where the file gives one for the whole picture.
    `pixel_aspect` is a pixel's height over its width. `side` is "Left", "Right" or empty.
    `quarter_turns` is how far a video's frames have been turned anticlockwise to stand upright.
    """

    origin: Origin
    width: int
    height: int
    frame_count: int
    decode: Callable[[int], Pixels] = field(repr=False)
    frame_times_s: tuple[float, ...] = ()
    regions: tuple[Region, ...] = ()
    spacing_mm: tuple[float, float] | None = None
    pixel_aspect: float = 1.0
    side: str = ""
    quarter_turns: int = 0

    def frame(self, index: int = 0) -> Pixels:
        """Grey (rows, columns) or RGB (rows, columns, 3), with any palette applied. Read-only."""
        if not 0 <= index < self.frame_count:
            frames = f"its frames are numbered 0 to {self.frame_count - 1}"
            raise InputError(self.origin.path, f"has no frame {index}; {frames}")
        return self.decode(index)

    def grey(self, index: int = 0) -> Pixels:
        """A frame's brightness."""
        return to_grey(self.frame(index))

    def unturned(self) -> "Image":
        """The frames as the file codes them."""

        @lru_cache(1)
        def decode(index: int) -> Pixels:
            return np.ascontiguousarray(np.rot90(self.decode(index), -self.quarter_turns))

        height, width = decode(0).shape[:2]
        aspect = 1 / self.pixel_aspect if self.quarter_turns % 2 else self.pixel_aspect
        return replace(
            self, width=width, height=height, decode=decode, pixel_aspect=aspect, quarter_turns=0
        )

    def overruns(self, region: Region) -> bool:
        """Whether a region reaches past the picture, as it does once a picture is resized.

        Some scanners count the far corner one too high, which is harmless.
        """
        return region.x1 > self.width or region.y1 > self.height


def to_grey(pixels: Pixels) -> Pixels:
    """The luma of RGB pixels. Grey pixels keep their value."""
    if pixels.ndim == 2:
        return pixels
    return (pixels @ np.array([0.299, 0.587, 0.114], np.float32) + 0.5).astype(np.uint8)


def to_bytes(values: np.ndarray, low: float, high: float) -> Pixels:
    """`low` to `high` mapped linearly to 0 to 255."""
    scaled = (np.nan_to_num(values.astype(np.float32)) - low) * (255 / (high - low))
    return np.clip(scaled + 0.5, 0, 255).astype(np.uint8)


def value_range(values: np.ndarray) -> tuple[float, float]:
    """Black and white for samples whose depth is not stated: the fewest bits that hold them."""
    finite = np.nan_to_num(values)
    low, high = min(float(finite.min()), 0.0), float(finite.max())
    if values.dtype.kind == "f" and high - low <= 1:
        return low, low + 1
    if values.dtype.kind == "u" and high and not (values % np.uint16(257)).any():
        return 0, 2**16 - 1  # eight bits widened to sixteen, however dark the picture
    return low, low + 2 ** max(int(high - low).bit_length(), 8) - 1


def check_size(path: Path, width: int, height: int, frames: int) -> None:
    """Refuse a header that claims no picture, or more than the limits."""
    if min(width, height, frames) < 1:
        raise InputError(path, "holds no picture")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        limit = f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} a side"
        raise InputError(path, f"is {width} x {height} pixels; the limit is {limit}")
    if frames > MAX_FRAMES:
        raise InputError(path, f"has more than the limit of {MAX_FRAMES:,} frames")
