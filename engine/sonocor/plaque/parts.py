"""Every kind of mark as a list of lines, so that drawing and dragging are written once."""

from dataclasses import dataclass, replace
from typing import Any

from sonocor.formats.roi import Polygon
from sonocor.plaque import pictures
from sonocor.plaque.state import Calliper, Mark, Plaque

REFERENCES = ("blood_sample", "adventitia_sample", "lumen")

# Name, colour, and the fewest vertices.
_KINDS = {
    "outline": ("outline", pictures.OUTLINE, 3),
    "shadows": ("shadow", pictures.SHADOW, 3),
    "blood_sample": ("blood sample", pictures.BLOOD, 3),
    "adventitia_sample": ("adventitia sample", pictures.ADVENTITIA, 3),
    "lumen": ("lumen point", pictures.LUMEN, 1),
    "intima": ("intima line", pictures.WALL, 2),
    "adventitia": ("adventitia line", pictures.WALL, 2),
    "ends": ("callipers", pictures.CALLIPER, 2),
}


@dataclass(frozen=True)
class Part:
    """One line of a mark. `index` tells a plaque's shadows apart."""

    key: str
    points: Polygon = ()
    index: int = 0

    @property
    def name(self) -> str:
        return _KINDS[self.key][0]

    @property
    def colour(self) -> str:
        return _KINDS[self.key][1]

    @property
    def fewest(self) -> int:
        return _KINDS[self.key][2]

    @property
    def closed(self) -> bool:
        return self.fewest == 3

    @property
    def place(self) -> tuple[str, int]:
        """Which part it is, wherever its points lie."""
        return self.key, self.index


def parts_of(mark: Mark) -> list[Part]:
    """The main part comes first."""
    if isinstance(mark, Calliper):
        return [Part("ends", (mark.start, mark.end))]
    if not isinstance(mark, Plaque):
        return [Part("intima", mark.intima), Part("adventitia", mark.adventitia)]
    roi = mark.roi
    parts = [
        Part("outline", roi.outline),
        *(Part("shadows", shadow, index) for index, shadow in enumerate(roi.shadows)),
        Part("blood_sample", roi.blood_sample),
        Part("adventitia_sample", roi.adventitia_sample),
        Part("lumen", (roi.lumen,) if roi.lumen else ()),
    ]
    return [part for part in parts if part.points]


def with_part(mark: Mark, part: Part) -> Mark:
    """The mark with one part added or moved, or removed if it has no points. Not yet measured."""
    if isinstance(mark, Calliper):
        return replace(mark, start=part.points[0], end=part.points[1])
    changes: dict[str, Any] = {part.key: part.points}
    if not isinstance(mark, Plaque):
        return replace(mark, **changes)
    if part.key == "lumen":
        changes["lumen"] = part.points[0] if part.points else None
    elif part.key == "shadows":
        before, after = mark.roi.shadows[: part.index], mark.roi.shadows[part.index + 1 :]
        changes["shadows"] = tuple(filter(None, (*before, part.points, *after)))
    return replace(mark, roi=replace(mark.roi, **changes))
