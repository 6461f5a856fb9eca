"""The clinician's changes to a plaque study. Each one measures again what it touches."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from sonocor.core.anatomy import Vessel, View
from sonocor.core.classification import Classification
from sonocor.core.edit import Edit
from sonocor.core.errors import SonocorError
from sonocor.formats.image import Image
from sonocor.formats.roi import Point, Roi, rasterise, read_rois
from sonocor.plaque import imt
from sonocor.plaque.calibration import Calibration, distance_mm
from sonocor.plaque.classify import classify
from sonocor.plaque.measures import measure
from sonocor.plaque.one_click import outline_at
from sonocor.plaque.state import Calliper, Mark, Plaque, PlaqueState, Wall, key_of
from sonocor.plaque.survey import Survey

_NOUNS = {Plaque: "Plaque", Wall: "IMT", Calliper: "Distance"}
_DESCRIPTIONS = {Plaque: "outline", Wall: "intima-media trace", Calliper: "distance"}
_PROPOSED = "Proposed"


def add(image: Image, *marks: Mark, model: str | Path | None = None) -> Edit[PlaqueState]:
    """A mark with no name, or one that is taken, is numbered. It takes the place of any proposal
    for the same thing."""

    def apply(state: PlaqueState) -> PlaqueState:
        for mark in marks:
            state = _holding(state, (old for old in state.marks if not _replaces(image, mark, old)))
            named = _named(state, mark)
            state = _holding(state, (*state.marks, _judged(image, state.calibration, named, model)))
        return state

    what = _DESCRIPTIONS[type(marks[0])]
    return Edit(f"Add {what}" if len(marks) == 1 else f"Add {len(marks)} {what}s", apply)


def propose(image: Image, found: Survey) -> Edit[PlaqueState]:
    """Put a survey's marks in the place of earlier proposals, except over a clinician's own."""

    def apply(state: PlaqueState) -> PlaqueState:
        own = state.accepted
        state = _holding(replace(state, far_wall=found.far_wall, remark=found.remark), own)
        marks = [replace(sited(image, state, mark), proposed=True) for mark in found.marks]
        fresh = [mark for mark in marks if not any(_replaces(image, each, mark) for each in own)]
        return add(image, *fresh).apply(state) if fresh else state

    return Edit("Find the far wall", apply)


def propose_at(
    image: Image, frame: int, calibration: Calibration, click: Point
) -> Edit[PlaqueState]:
    """Propose the plaque that holds this point. The slow work is done here, not in the edit."""
    plaque = Plaque(Roi(outline_at(image, frame, calibration, click), frame=frame), proposed=True)

    def apply(state: PlaqueState) -> PlaqueState:
        drawn = replace(plaque, proposed=False)
        state = _holding(state, (old for old in state.marks if not _replaces(image, drawn, old)))
        return add(image, sited(image, state, plaque)).apply(state)

    return Edit("Propose an outline", apply)


def accept(image: Image, name: str) -> Edit[PlaqueState]:
    """Make a proposal the clinician's own."""

    def apply(state: PlaqueState) -> PlaqueState:
        mark = next((each for each in state.proposals if each.name == name), None)
        if mark is None:
            return state
        own = relabel(
            replace(mark, proposed=False), name="" if name.startswith(_PROPOSED) else name
        )
        others = _holding(state, (each for each in state.marks if each is not mark))
        return _holding(
            others, (*others.marks, _judged(image, state.calibration, _named(others, own)))
        )

    return Edit(f"Accept {name}", apply)


def sited(image: Image, state: PlaqueState, mark: Plaque | Wall) -> Plaque | Wall:
    """A new mark at the site of the last one, or else where the picture's own words put it."""
    words = state.screen.annotation
    places: list[Roi | Wall] = [*state.walls, *(plaque.roi for plaque in state.plaques)]
    side = next((each.side for each in reversed(places) if each.side), words.side or image.side)
    vessel = words.vessel.heading if words.vessel else ""
    if isinstance(mark, Wall):
        return replace(mark, side=str(side), vessel=vessel or mark.vessel)
    last = state.plaques[-1] if state.plaques else None
    view = mark.view or (last.view if last else None) or words.view
    roi = replace(mark.roi, side=str(side), vessel=(last.roi.vessel if last else "") or vessel)
    return replace(mark, roi=roi, view=view or (View.LONG if state.far_wall else None))


def _named(state: PlaqueState, mark: Mark) -> Mark:
    noun = _NOUNS[type(mark)]
    stem = mark.name or (
        f"{_PROPOSED} {noun if noun.isupper() else noun.lower()}" if mark.proposed else noun
    )
    bare = bool(mark.name) or mark.proposed
    names = (stem if n == 1 and bare else f"{stem} {n}" for n in count(1))
    mark = relabel(mark, name=next(name for name in names if not state.named(name)))
    if not isinstance(mark, Plaque):
        return mark
    first_drawn = repr((mark.name, mark.roi.outline, [each.key for each in state.plaques]))
    return replace(mark, key=key_of(first_drawn))


def _replaces(image: Image, mark: Mark, old: Mark) -> bool:
    """Whether `old` is a proposal for what the clinician has drawn."""
    if mark.proposed or not old.proposed or type(mark) is not type(old):
        return False
    if not (isinstance(mark, Plaque) and isinstance(old, Plaque)):
        return True
    drawn, offered = (
        rasterise(each.roi.outline, (image.height, image.width)) for each in (mark, old)
    )
    return bool((drawn & offered).any())


def change(image: Image, name: str, mark: Mark, description: str) -> Edit[PlaqueState]:
    """Put `mark` in the place of the one called `name`. A plaque that only gets another name, site
    or view keeps its verdict, whichever model is adopted by now."""

    def apply(state: PlaqueState) -> PlaqueState:
        if not mark.name or (mark.name != name and state.named(mark.name)):
            raise SonocorError("Each mark needs a name of its own.")
        was, new = state.named(name), mark
        if isinstance(mark, Plaque) and isinstance(was, Plaque) and _drawn_alike(mark.roi, was.roi):
            new = replace(mark, measures=was.measures, classification=was.classification)
        else:
            new = _judged(image, state.calibration, mark)
        if isinstance(new, Plaque) and isinstance(was, Plaque) and new.name != name:
            new = replace(new, key=was.known_as)
        return _holding(state, (new if old.name == name else old for old in state.marks))

    return Edit(description, apply)


def _drawn_alike(roi: Roi, other: Roi) -> bool:
    return replace(roi, name=other.name, side=other.side, vessel=other.vessel) == other


def remove(name: str) -> Edit[PlaqueState]:
    return Edit(f"Delete {name}", lambda s: _holding(s, (m for m in s.marks if m.name != name)))


def calibrate(image: Image, calibration: Calibration, description: str) -> Edit[PlaqueState]:
    def apply(state: PlaqueState) -> PlaqueState:
        calibration.check()
        if replace(calibration, references=None) != replace(state.calibration, references=None):
            # What the search for the wall measured and remarked held for the former scale.
            far_wall = state.far_wall and replace(state.far_wall, moments=())
            state = replace(state, far_wall=far_wall, remark="")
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
    plaques = []
    for roi in read_rois(path, (image.height, image.width)):
        vessel = known.heading if (known := Vessel.named(roi.vessel)) else roi.vessel
        plaques.append(Plaque(replace(roi, side=roi.side or image.side, vessel=vessel)))
    return plaques


def relabel(mark: Mark, **labels: Any) -> Mark:
    """The mark with another `name`, `side` or `vessel`."""
    if isinstance(mark, Plaque):
        return replace(mark, roi=replace(mark.roi, **labels))
    return replace(mark, **labels)


def measured(image: Image, calibration: Calibration, mark: Mark) -> Mark:
    """The mark with its numbers up to date, and without any earlier classification."""
    if isinstance(mark, Plaque):
        return replace(
            mark, measures=measure(image, mark.roi, calibration).measures, classification=None
        )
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
    if mark.proposed:
        return mark
    return replace(mark, classification=classify(image, mark.roi, calibration, model))


def _holding(state: PlaqueState, marks: Iterable[Mark]) -> PlaqueState:
    every = tuple(marks)
    plaques = [mark for mark in every if isinstance(mark, Plaque)]
    walls = [mark for mark in every if isinstance(mark, Wall)]
    return replace(
        state,
        plaques=tuple(each for each in plaques if not each.proposed),
        walls=tuple(each for each in walls if not each.proposed),
        callipers=tuple(mark for mark in every if isinstance(mark, Calliper)),
        proposed_plaques=tuple(each for each in plaques if each.proposed),
        proposed_walls=tuple(each for each in walls if each.proposed),
    )
