"""A plaque study: what the clinician marked, each with what it measures."""

from dataclasses import dataclass, field
from zlib import crc32

from sonocor.core.anatomy import Vessel, View
from sonocor.core.classification import Classification
from sonocor.formats.roi import Point, Polygon, Roi
from sonocor.plaque.calibration import Calibration
from sonocor.plaque.imt import Thickness
from sonocor.plaque.measures import Measures
from sonocor.screen.model import Screen

VESSELS = tuple(vessel.heading for vessel in Vessel)


@dataclass(frozen=True)
class Pairing:
    """The outline in an earlier study that a clinician has taken for the same plaque.
    It has the outline's `key`, or if it was stored without one, only its `name`."""

    study_id: str
    name: str = ""
    key: int = 0

    def is_with(self, study_id: str, plaque: "Plaque") -> bool:
        return (self.study_id, self.key or key_of(self.name)) == (study_id, plaque.known_as)


def key_of(text: str) -> int:
    return crc32(text.encode())


@dataclass(frozen=True)
class Plaque:
    """`proposed` says that Sonocor drew it, and that no clinician has accepted it yet. `key` is
    what a later study's pairing knows it by, whatever it is called by then."""

    roi: Roi
    measures: Measures = field(default_factory=lambda: Measures(0))
    classification: Classification | None = None
    proposed: bool = False
    view: View | None = None
    pairing: Pairing | None = None
    key: int = 0

    @property
    def known_as(self) -> int:
        """An outline that was stored without a key is known by its name."""
        return self.key or key_of(self.name)

    @property
    def frame(self) -> int:
        return self.roi.frame

    @property
    def name(self) -> str:
        return self.roi.name

    @property
    def site(self) -> str:
        return f"{self.roi.side} {self.roi.vessel}".strip()


@dataclass(frozen=True)
class Wall:
    """A stretch of far wall: its lumen-intima edge, and its media-adventitia edge."""

    intima: Polygon
    adventitia: Polygon
    frame: int = 0
    name: str = ""
    side: str = ""
    vessel: str = "CCA"
    thickness: Thickness | None = None
    proposed: bool = False

    @property
    def site(self) -> str:
        return f"{self.side} {self.vessel}".strip()


@dataclass(frozen=True)
class Calliper:
    start: Point
    end: Point
    frame: int = 0
    name: str = ""
    length_mm: float | None = None

    @property
    def proposed(self) -> bool:
        return False


Mark = Plaque | Wall | Calliper


@dataclass(frozen=True)
class Moment:
    """The wall in one frame."""

    frame: int
    imt_mm: float
    diameter_mm: float


@dataclass(frozen=True)
class FarWall:
    """All of the far wall that Sonocor could trace, plaques included, from left to right.
    `moments` has each frame in which it could be measured."""

    frame: int
    intima: Polygon
    adventitia: Polygon
    moments: tuple[Moment, ...] = ()


@dataclass(frozen=True)
class PlaqueState:
    """No two marks share a name. `plaques` and `walls` hold only what a clinician has drawn or
    accepted. `remark` says why no IMT was proposed."""

    OWN_TEXT = ("remark",)

    calibration: Calibration = field(default_factory=Calibration)
    plaques: tuple[Plaque, ...] = ()
    walls: tuple[Wall, ...] = ()
    callipers: tuple[Calliper, ...] = ()
    screen: Screen = field(default_factory=Screen)
    proposed_walls: tuple[Wall, ...] = ()
    proposed_plaques: tuple[Plaque, ...] = ()
    far_wall: FarWall | None = None
    remark: str = ""

    @property
    def accepted(self) -> tuple[Mark, ...]:
        return *self.plaques, *self.walls, *self.callipers

    @property
    def proposals(self) -> tuple[Plaque | Wall, ...]:
        return *self.proposed_walls, *self.proposed_plaques

    @property
    def marks(self) -> tuple[Mark, ...]:
        return *self.accepted, *self.proposals

    def named(self, name: str) -> Mark | None:
        return next((mark for mark in self.marks if mark.name == name), None)
