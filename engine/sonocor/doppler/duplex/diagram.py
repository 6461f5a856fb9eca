"""The vessel diagram as shapes in a box of 100 by 100, for the window and the report to draw.

It is a sketch from the front, with the patient's right on the left. The narrowing shows the grade,
not the plaque's true shape or place. An internal carotid with no grade is grey, never open.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonocor.core.anatomy import Side, Site, Vessel
from sonocor.doppler.duplex import wording
from sonocor.doppler.duplex.criteria import Grade
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.worksheet import Direction, Seen

BLOOD, PLAQUE, SOLID, UNGRADED = "#dc7f7a", "#e9c46a", "#5f6b7a", "#b9c0c9"
Points = NDArray[np.float64]

# The right side's vessels, as (y, x, half width) from the bottom up, and where their labels stand.
_COURSES = {
    Vessel.CCA: ((97, 32, 2.7), (60, 32, 2.7), (52, 31.7, 3.6)),
    Vessel.ICA: ((60, 32, 2.7), (52, 30.6, 3.4), (44, 27.6, 3.1), (33, 25.4, 2), (14, 25, 1.9)),
    Vessel.ECA: ((58, 32.6, 2), (50, 33.6, 1.8), (40, 36, 1.5), (26, 37, 1.3), (14, 37, 1.1)),
    Vessel.VERTEBRAL: ((97, 7, 1.1), (80, 5.5, 1.1), (14, 5.5, 1.1)),
}
_LABELS = {
    Vessel.ICA: (16, 24),
    Vessel.BULB: (18, 50),
    Vessel.CCA: (22, 72),
    Vessel.ECA: (43.4, 37),
    Vessel.VERTEBRAL: (16.5, 90),
}
_NARROWING = {
    Grade.UNDER_50: 0.3,
    Grade.FROM_50: 0.6,
    Grade.STENT_FROM_50: 0.65,
    Grade.FROM_70: 0.8,
    Grade.STENT_FROM_80: 0.85,
    Grade.NEAR_OCCLUSION: 0.94,
}
_RAISED_AT = {Vessel.CCA: (82, 68), Vessel.ECA: (47, 36)}
"""Where a narrowing is drawn when the vessel's velocity suggests one."""
_ARROWS = {Direction.ANTEGRADE: (-1,), Direction.RETROGRADE: (1,), Direction.BIDIRECTIONAL: (-1, 1)}


@dataclass(frozen=True)
class Shape:
    points: Points
    colour: str


@dataclass(frozen=True)
class Label:
    """Text centred on `x`, with its baseline at `y`."""

    x: float
    y: float
    text: str
    strong: bool = False


def diagram(exam: DuplexExam) -> tuple[list[Shape], list[Label]]:
    shapes, labels = [], []
    for side in Side:
        origin, sign = (0, 1) if side is Side.RIGHT else (100, -1)
        for shape in _shapes(exam, side):
            shapes.append(Shape(shape.points * (sign, 1) + (origin, 0), shape.colour))
        labels.append(Label(origin + sign * 25, 4.5, side))
        labels.append(Label(origin + sign * 25, 10, wording.headline(exam, side), strong=True))
        for vessel, (x, y) in _LABELS.items():
            labels.append(Label(origin + sign * x, y, vessel.heading))
            reading = exam.shown_for(Site(side, vessel))
            if reading.psv_cm_s:
                text = wording.velocities(exam, reading)
                labels.append(Label(origin + sign * x, y + 4.6, text, strong=True))
    return shapes, labels


def _shapes(exam: DuplexExam, side: Side) -> list[Shape]:
    said, grade = exam.sheet.of(side), exam.results[side].grade
    shapes = []
    for vessel, course in _COURSES.items():
        y, x, half = _course(vessel, course[0][0], course[-1][0])
        still = vessel is Vessel.VERTEBRAL and said.vertebral is Direction.ABSENT
        shapes.append(Shape(_between(y, x - half, x + half), SOLID if still else BLOOD))
    if grade in (None, Grade.OCCLUSION):
        y, x, half = _course(Vessel.ICA, 45, 14)
        shapes.append(Shape(_between(y, x - half, x + half), SOLID if grade else UNGRADED))
    elif grade in _NARROWING and (said.seen or grade is not Grade.UNDER_50):
        shapes += _narrowing(Vessel.ICA, 47, 30, _NARROWING[grade])
    for vessel in (each for each in exam.raised(side) if each in _RAISED_AT):
        shapes += _narrowing(vessel, *_RAISED_AT[vessel], _NARROWING[Grade.FROM_50])
    if said.seen is Seen.STENT:
        for top in range(32, 48, 2):
            y, x, half = _course(Vessel.ICA, top + 0.5, top)
            shapes.append(Shape(_between(y, x - half, x + half), SOLID))
    for way in _ARROWS.get(said.vertebral, ()) if said.vertebral else ():
        head = np.array([(3, 66 + way), (8, 66 + way), (5.5, 66 + 6 * way)], float)
        shapes.append(Shape(head, SOLID))
    return shapes


def _narrowing(vessel: Vessel, bottom: float, top: float, share: float) -> list[Shape]:
    y, x, half = _course(vessel, bottom, top)
    depth = share * half * np.sin(np.linspace(0, np.pi, len(y))).clip(0) ** 1.5
    return [
        Shape(_between(y, x - half, x - half + 1.2 * depth), PLAQUE),
        Shape(_between(y, x + half - 0.8 * depth, x + half), PLAQUE),
    ]


def _course(vessel: Vessel, bottom: float, top: float) -> tuple[Points, Points, Points]:
    """Heights from `bottom` to `top`, with the vessel's centre and half width at each."""
    knots = np.array(_COURSES[vessel][::-1], float).T
    y = np.linspace(bottom, top, 40)
    blurred = y[:, None] + np.linspace(-3, 3, 9)
    x, half = (np.interp(blurred, knots[0], values).mean(axis=1) for values in knots[1:])
    return y, x, half


def _between(y: Points, left: Points, right: Points) -> Points:
    return np.column_stack([np.r_[left, right[::-1]], np.r_[y, y[::-1]]])
