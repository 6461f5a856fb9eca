"""The plaque study, as the store, the window and the reports see it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sonocor.core.anatomy import View
from sonocor.core.errors import InputError
from sonocor.core.finding import Finding, Place
from sonocor.core.modality import History, Modality
from sonocor.core.origin import ReadOptions
from sonocor.core.progress import Progress, silent
from sonocor.formats.image import Image, read_image
from sonocor.plaque import edits, wording
from sonocor.plaque.calibration import Calibration
from sonocor.plaque.follow_up import paired
from sonocor.plaque.measures import Measures
from sonocor.plaque.state import Plaque, PlaqueState, Wall
from sonocor.plaque.survey import survey
from sonocor.screen import Screen, read_screen

_SIZES = ("area_mm2", "length_mm", "thickness_mm")
_MUCH_UNSEEN = 0.15
"""From this share, a conclusion says how much of a plaque its grey measures leave out."""
_TRENDS = (
    ("gsm", "Grey-scale median", ""),
    ("area_mm2", "Plaque area", "mm²"),
    ("thickness_mm", "Plaque thickness", "mm"),
    ("jba_mm2", "Juxtaluminal black area", "mm²"),
)


def analyse(
    image: Image,
    calibration: Calibration | None = None,
    progress: Progress = silent,
    frame: int | None = None,
) -> PlaqueState:
    """Read the picture's words, find its far wall, and propose IMT and plaques. In a loop the
    frame is chosen unless one is given."""
    calibration = calibration or Calibration()
    calibration.check()
    progress(0.0, "Reading the picture")
    image.frame(frame or 0)
    state = PlaqueState(calibration, screen=Screen(quarter_turns=image.quarter_turns))
    with suppress(InputError):  # a loop that is cut short is of use up to there
        state = replace(state, screen=read_screen(image))
    found = survey(image, calibration, state.screen, progress, frame)
    return edits.propose(image, found).apply(state)


def wall_summary(state: PlaqueState) -> dict[str, Any]:
    """The clinician's IMT if there is one, or else the proposal; and the wall that was found."""
    wall = next(iter((*state.walls, *state.proposed_walls)), None)
    thickness, far_wall = wall and wall.thickness, state.far_wall
    return {
        "imt_mm": thickness and round(thickness.mean_mm, 3),
        "imt_max_mm": thickness and round(thickness.max_mm, 3),
        "imt_length_mm": thickness and round(thickness.length_mm, 1),
        "imt_proposed": wall and wall.proposed,
        "imt_site": wall and wall.site,
        "imt_between_x": wall and [wall.intima[0][0], wall.intima[-1][0]],
        "wall_frame": far_wall and far_wall.frame,
        "lumen_intima": far_wall and _rounded(far_wall.intima),
        "media_adventitia": far_wall and _rounded(far_wall.adventitia),
        "frames": [_rounded(asdict(moment)) for moment in far_wall.moments] if far_wall else [],
        "proposed_plaques": [
            {
                "outline": _rounded(plaque.roi.outline),
                **{key: _rounded(getattr(plaque.measures, key)) for key in _SIZES},
            }
            for plaque in state.proposed_plaques
        ],
    }


class PlaqueModality(Modality[Image, PlaqueState]):
    state_type = PlaqueState

    def read(self, path: Path, options: ReadOptions) -> Image:
        return read_image(path)

    def analyse(self, source: Image, progress: Progress) -> PlaqueState:
        return analyse(source, progress=progress)

    def summary(self, source: Image, state: PlaqueState) -> dict[str, Any]:
        """The first outline's measures at the top level, and every outline's under `plaques`."""
        plaques = [_plaque_summary(plaque) for plaque in state.plaques]
        return {
            "file": str(source.origin.path),
            **(plaques[0] if plaques else dict.fromkeys(_MEASURE_KEYS)),
            "plaques": plaques,
            "imt": [
                {"name": wall.name, "site": wall.site, **asdict(wall.thickness)}
                for wall in state.walls
                if wall.thickness
            ],
            "distances": [{"name": c.name, "length_mm": c.length_mm} for c in state.callipers],
            **wall_summary(state),
        }

    def findings(self, state: PlaqueState, history: History) -> Sequence[Finding]:
        """A proposal has not been `seen`, and its name says so."""
        found = [*_of_plaques(state.plaques), *_of_walls(state.walls)]
        proposed = (*_of_plaques(state.proposed_plaques), *_of_walls(state.proposed_walls))
        return [replace(each, seen=True) for each in found] + [
            replace(each, name=f"{each.name}, proposed", proposed=True) for each in proposed
        ]

    def title(self, source: Image, state: PlaqueState) -> str:
        what = "loop" if source.frame_count > 1 else "picture"
        return f"{state.screen.annotation.site or 'Ultrasound'} {what}"

    def models(self, state: PlaqueState) -> Sequence[str]:
        return sorted({p.classification.model for p in state.plaques if p.classification})

    def draft_conclusion(self, state: PlaqueState, history: History) -> str:
        lines = []
        for plaque in state.plaques:
            lines.append(_sentence(plaque))
            if earlier := paired(plaque, history):
                lines[-1] += f" {wording.change(plaque, earlier.plaque, earlier.study.day)}"
        lines += [
            f"{wall.site}: mean intima-media thickness {wording.headline(wall)}."
            for wall in state.walls
            if wall.thickness
        ]
        lines += wording.contradictions(state)
        if state.proposals:
            lines.append(wording.unaccepted(state))
        return "\n".join(lines)

    def unfinished(self, state: PlaqueState, history: History) -> Sequence[str]:
        if not state.accepted:
            if state.proposals:
                return ("Accept what Sonocor has proposed, or draw your own marks.",)
            return ("Outline a plaque, trace the wall or measure a distance.",)
        unsided = [plaque.name for plaque in state.plaques if not plaque.roi.side]
        unsided += [wall.name for wall in state.walls if not wall.side]
        return [f"Say which side {name} is on." for name in unsided]


MODALITY = PlaqueModality()
_MEASURE_KEYS = (*asdict(Measures(0)), "classification")


def _of_plaques(plaques: Sequence[Plaque]) -> Iterator[Finding]:
    sites = [plaque.site for plaque in plaques]
    for index, plaque in enumerate(plaques):
        # A second plaque at one site, or another view of the first, must not join its trend.
        first = plaque.site and index == sites.index(plaque.site)
        parts = (
            "" if first else plaque.name,
            plaque.view if plaque.view is View.TRANSVERSE else "",
        )
        place = Place(
            side=plaque.roi.side, vessel=plaque.roi.vessel, part=" ".join(filter(None, parts))
        )
        for key, name, unit in _TRENDS:
            if (value := getattr(plaque.measures, key)) is not None:
                yield Finding(key, name, value, unit, place)


def _of_walls(walls: Sequence[Wall]) -> Iterator[Finding]:
    for wall in walls:
        if wall.thickness:
            place = Place(side=wall.side, vessel=wall.vessel)
            yield Finding("imt_mm", "Intima-media thickness", wall.thickness.mean_mm, "mm", place)


def _plaque_summary(plaque: Plaque) -> dict[str, Any]:
    measures = asdict(plaque.measures)
    return {
        "name": plaque.name,
        "site": plaque.site or None,
        "frame": plaque.frame,
        "view": plaque.view,
        **{key: None if value == {} else _rounded(value) for key, value in measures.items()},
        "classification": plaque.classification and asdict(plaque.classification),
    }


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_rounded(item) for item in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _sentence(plaque: Plaque) -> str:
    m = plaque.measures
    parts = [
        f"{name} {wording.number(value, decimals, unit)}"
        for name, value, decimals, unit in (
            ("area", m.area_mm2, 1, "mm²"),
            ("greatest thickness", m.thickness_mm, 1, "mm"),
            ("GSM", m.gsm, 0, ""),
            ("juxtaluminal black area", m.jba_mm2, 1, "mm²"),
        )
        if value is not None
    ]
    if m.plaque_type:
        parts.append(f"type {m.plaque_type} ({wording.TYPES[m.plaque_type]})")
    if (unseen := m.shadow_share + m.hidden_share) >= _MUCH_UNSEEN:
        parts.append(f"{unseen:.0%} of it hidden by shadow, colour or marks and not graded")
    if m.area_mm2 is None:
        parts.append("size not measured (no scale)")
    if m.gsm is None:
        parts.append("echogenicity not graded")
    return f"{wording.title(plaque)}: {', '.join(parts)}."
