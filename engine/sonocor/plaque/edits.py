"""The clinician's changes to a plaque study. Each one measures again what it touches."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from sonocor.core.classification import Classification
from sonocor.core.edit import Edit
from sonocor.core.errors import SonocorError
from sonocor.formats.image import Image
from sonocor.formats.roi import read_rois
from sonocor.plaque import imt
from sonocor.plaque.calibration import Calibration, distance_mm
from sonocor.plaque.classify import classify
from sonocor.plaque.measures import measure
from sonocor.plaque.state import VESSELS, Calliper, Mark, Plaque, PlaqueState, Wall

_NOUNS = {Plaque: "Plaque", Wall: "IMT", Calliper: "Distance"}


def add(image: Image, *marks: Mark, model: str | Path | None = None) -> Edit[PlaqueState]:
    """A mark with no name, or one that is taken, is numbered."""

    def apply(state: PlaqueState) -> PlaqueState:
        for mark in marks:
            stem = mark.name or _NOUNS[type(mark)]
            names = (f"{stem} {n}" if n > 1 or not mark.name else stem for n in count(1))
            named = relabel(mark, name=next(name for name in names if not state.named(name)))
            state = _holding(state, (*state.marks, _judged(image, state.calibration, named, model)))
        return state

    what = {Plaque: "outline", Wall: "intima-media trace", Calliper: "distance"}[type(marks[0])]
    return Edit(f"Add {what}" if len(marks) == 1 else f"Add {len(marks)} {what}s", apply)


def change(image: Image, name: str, mark: Mark, description: str) -> Edit[PlaqueState]:
    """Put `mark` in the place of the one called `name`."""

    def apply(state: PlaqueState) -> PlaqueState:
        if not mark.name or (mark.name != name and state.named(mark.name)):
            raise SonocorError("Each mark needs a name of its own.")
        new = _judged(image, state.calibration, mark)
        return _holding(state, (new if old.name == name else old for old in state.marks))

    return Edit(description, apply)


def remove(name: str) -> Edit[PlaqueState]:
    return Edit(f"Delete {name}", lambda s: _holding(s, (m for m in s.marks if m.name != name)))


def calibrate(image: Image, calibration: Calibration, description: str) -> Edit[PlaqueState]:
    def apply(state: PlaqueState) -> PlaqueState:
        calibration.check()
        marks = (_judged(image, calibration, mark) for mark in state.marks)
        return _holding(replace(state, calibration=calibration), marks)

    return Edit(description, apply)


def record(name: str, classification: Classification | None) -> Edit[PlaqueState]:
    """Keep a model's new answer about an outline that has not changed."""

    def apply(state: PlaqueState) -> PlaqueState:
        plaques = (
            replace(plaque, classification=classification) if plaque.name == name else plaque
            for plaque in state.plaques
        )
        return replace(state, plaques=tuple(plaques))

    return Edit(f"Classify {name}", apply)


def read_plaques(image: Image, path: Path) -> list[Plaque]:
    """The outlines in a file, not yet measured. One with no side takes the image's."""
    rois = read_rois(path, (image.height, image.width))
    vessels = {vessel.lower(): vessel for vessel in VESSELS}
    return [
        Plaque(
            replace(
                roi, side=roi.side or image.side, vessel=vessels.get(roi.vessel.lower(), roi.vessel)
            )
        )
        for roi in rois
    ]


def relabel(mark: Mark, **labels: Any) -> Mark:
    """The mark with another `name`, `side` or `vessel`."""
    if isinstance(mark, Plaque):
        return replace(mark, roi=replace(mark.roi, **labels))
    return replace(mark, **labels)


def measured(image: Image, calibration: Calibration, mark: Mark) -> Mark:
    """The mark with its numbers up to date, and without any earlier classification."""
    if isinstance(mark, Plaque):
        return Plaque(mark.roi, measure(image, mark.roi, calibration).measures)
    if isinstance(mark, Wall):
        thickness = imt.thickness(image, calibration, mark.intima, mark.adventitia)
        return replace(mark, thickness=thickness)
    return replace(mark, length_mm=distance_mm(image, calibration, mark.start, mark.end))


def _judged(
    image: Image, calibration: Calibration, mark: Mark, model: str | Path | None = None
) -> Mark:
    mark = measured(image, calibration, mark)
    if not isinstance(mark, Plaque):
        return mark
    if not mark.measures.pixels:
        raise SonocorError("That outline holds no pixel of the image.")
    return replace(mark, classification=classify(image, mark.roi, calibration, model))


def _holding(state: PlaqueState, marks: Iterable[Mark]) -> PlaqueState:
    every = tuple(marks)
    return replace(
        state,
        plaques=tuple(mark for mark in every if isinstance(mark, Plaque)),
        walls=tuple(mark for mark in every if isinstance(mark, Wall)),
        callipers=tuple(mark for mark in every if isinstance(mark, Calliper)),
    )
