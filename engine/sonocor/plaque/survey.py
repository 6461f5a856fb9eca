"""What Sonocor proposes for a picture or a loop with no drawing: the far wall, IMT and plaques."""

from dataclasses import dataclass, replace

import numpy as np

from sonocor.core.anatomy import View
from sonocor.core.errors import InputError
from sonocor.core.progress import Progress, silent
from sonocor.formats.image import Image
from sonocor.formats.roi import Roi
from sonocor.plaque import imt
from sonocor.plaque.artery import NoArtery, Sighting, find_artery
from sonocor.plaque.calibration import Calibration
from sonocor.plaque.state import FarWall, Moment, Plaque, Wall
from sonocor.plaque.thickening import thickenings
from sonocor.screen.model import Screen, Sort

_MOST_FRAMES = 20
_MISSES_ALLOWED = 5
_NEARLY_AS_CLEAR = 0.75
_NO_INTIMA = "The artery was found, but no stretch of its far wall shows the intima clearly."
_NOT_UPRIGHT = "The picture is on its side or upside down, so its far wall is not looked for."
_NO_SCALE = "The picture has no scale, so the wall is traced but not measured."


@dataclass(frozen=True)
class Survey:
    """The marks are not yet named or measured. `remark` says why there is no IMT, if so."""

    far_wall: FarWall | None = None
    marks: tuple[Plaque | Wall, ...] = ()
    remark: str = ""


def survey(
    image: Image,
    calibration: Calibration,
    screen: Screen,
    progress: Progress = silent,
    frame: int | None = None,
) -> Survey:
    """Look at one frame, or along a loop for the clearest end of diastole."""
    if screen.sort is Sort.SPECTRUM:
        return Survey(remark="This is a Doppler spectrum, and not a view of the wall.")
    if not screen.upright:
        return Survey(remark=_NOT_UPRIGHT)
    if screen.annotation.view is View.TRANSVERSE:
        return Survey(remark="The picture is labelled as a transverse view.")
    try:
        sightings = _sightings(image, calibration, progress, frame)
    except NoArtery as refusal:
        return Survey(remark=str(refusal))
    walls = {each: _standard_wall(image, calibration, each) for each in sightings}
    best = _end_diastolic([each for each in sightings if walls[each]] or sightings)
    moments = tuple(
        Moment(each.frame, wall.thickness.mean_mm, each.diameter_mm)
        for each, wall in walls.items()
        if wall and wall.thickness
    )
    intima, adventitia = best.edges()
    far_wall = FarWall(best.frame, intima if best.clear.any() else (), adventitia, moments)
    plaques = [
        Plaque(Roi(best.layers.outline(columns), frame=best.frame), view=View.LONG)
        for columns in (thickenings(best) if best.scaled else ())
    ]
    if wall := walls[best]:
        return Survey(far_wall, (wall, *plaques), "" if wall.thickness else _NO_SCALE)
    return Survey(far_wall, tuple(plaques), _NO_INTIMA)


def _sightings(
    image: Image, calibration: Calibration, progress: Progress, frame: int | None
) -> list[Sighting]:
    """The artery in frames spread over the loop. A few of them are tried first, so that a loop
    of something else is soon given up."""
    spread = np.linspace(0, image.frame_count - 1, min(image.frame_count, _MOST_FRAMES))
    frames = np.rint(spread).astype(int).tolist() if frame is None else [frame]
    stride = max(len(frames) // _MISSES_ALLOWED, 1)
    found, refusals = [], []
    for done, index in enumerate(sorted(range(len(frames)), key=lambda k: k % stride)):
        progress(done / len(frames), "Finding the far wall")
        try:
            found.append(find_artery(image, frames[index], calibration))
        except (NoArtery, InputError) as refusal:  # a loop may be cut short
            refusals.append(refusal)
        if not found and len(refusals) >= min(_MISSES_ALLOWED, len(frames)):
            raise refusals[0]
    return sorted(found, key=lambda each: each.frame)


def _standard_wall(image: Image, calibration: Calibration, sighting: Sighting) -> Wall | None:
    columns = imt.standard_stretch(sighting, thickenings(sighting))
    if columns is None:
        return None
    wall = Wall(*sighting.layers.bridged(sighting.clear).edges(columns), sighting.frame)
    return replace(wall, thickness=imt.thickness(image, calibration, wall.intima, wall.adventitia))


def _end_diastolic(sightings: list[Sighting]) -> Sighting:
    """Of the frames that show the wall well, the one in which the artery is narrowest."""
    clearest = max(each.clear_mm for each in sightings)
    clear = (each for each in sightings if each.clear_mm >= _NEARLY_AS_CLEAR * clearest)
    return min(clear, key=lambda each: each.diameter_mm)
