"""What was read from a scanner's picture. A study keeps it, so the picture is read once."""

from dataclasses import dataclass
from enum import StrEnum

from sonocor.core.anatomy import Segment, Side, Site, Vessel, View

PSV_RANGE_CM_S = (5.0, 900.0)
"""Outside this, a PSV was misread or mistyped."""
FULL_SCALE = {"cm/s": (10, 3000), "Hz": (300, 100_000)}
"""The least and the most that a spectrum spans from top to bottom."""


class Sort(StrEnum):
    SPECTRUM = "spectrum"
    B_MODE = "B-mode"
    COLOUR = "colour"
    LOOP = "loop"


@dataclass(frozen=True)
class Annotation:
    """Where the sonographer's words say the picture was taken. What is unsure is None.

    `text` is those words as they were read, and `doubt` why some of them were not taken.
    """

    OWN_TEXT = ("doubt",)

    side: Side | None = None
    vessel: Vessel | None = None
    segment: Segment | None = None
    view: View | None = None
    text: str = ""
    doubt: str = ""

    @property
    def site(self) -> Site | None:
        return Site(self.side, self.vessel, self.segment) if self.side and self.vessel else None


@dataclass(frozen=True)
class Printed:
    """The scanner's own measurements. What is absent or unsure is None, and `doubt` says why.

    The PSV is positive whichever way the flow runs, so a negative EDV is reversed flow.
    `unnamed_cm_s` holds velocities that are not said to be the PSV or the EDV, such as a plain
    calliper's.
    """

    OWN_TEXT = ("doubt",)

    psv_cm_s: float | None = None
    edv_cm_s: float | None = None
    tamax_cm_s: float | None = None
    ri: float | None = None
    pi: float | None = None
    s_d_ratio: float | None = None
    heart_rate_bpm: float | None = None
    angle_deg: float | None = None
    unnamed_cm_s: tuple[float, ...] = ()
    doubt: str = ""


@dataclass(frozen=True)
class SpectrumBox:
    """Where the spectrum lies in a picture, and its scales.

    It covers the pixels from `left` and `top` to before `right` and `bottom`. `per_pixel` is the
    height of a pixel in `unit`. On a display that sweeps, `seam_x` is the column at which the
    oldest part of the spectrum follows the newest, if the file says so.

    Unless it is `timed`, the picture gives no time scale: `seconds_per_pixel` then only serves to
    find the beats, and no time or rate may be reported from it.
    """

    OWN_TEXT = ("unit",)

    left: int
    top: int
    right: int
    bottom: int
    baseline_y: float
    per_pixel: float
    seconds_per_pixel: float
    unit: str = "cm/s"
    seam_x: int | None = None
    timed: bool = True


@dataclass(frozen=True)
class Screen:
    """`sort` is None for a sound, and for a picture that has not been read. `box` is the
    spectrum as the picture's own labels and ticks give it. `quarter_turns` are those of the image
    that the study's marks lie on. It is `upright` unless its words had to be turned to be read."""

    sort: Sort | None = None
    annotation: Annotation = Annotation()
    printed: Printed = Printed()
    box: SpectrumBox | None = None
    quarter_turns: int = 0
    upright: bool = True
