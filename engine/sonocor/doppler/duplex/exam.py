"""A carotid exam as it stands: its worksheet, read together with its other studies."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sonocor.core.anatomy import Side, Site, Vessel
from sonocor.core.modality import History, Related
from sonocor.core.once import once
from sonocor.doppler.agreement import differs
from sonocor.doppler.duplex import scanner_report
from sonocor.doppler.duplex.criteria import RAISED_CM_S, Grade
from sonocor.doppler.duplex.grading import Assessment, assess, rules_for
from sonocor.doppler.duplex.pictures import Picture, overlap, placed
from sonocor.doppler.duplex.readings import (
    Reading,
    Readings,
    candidates,
    for_the_ratio,
    of_vessel,
    reading_of,
    readings,
)
from sonocor.doppler.duplex.worksheet import Observations, Seen, Worksheet
from sonocor.doppler.findings import TO_THE_BRAIN, is_urgent
from sonocor.formats.structured_report import Measurement

if TYPE_CHECKING:
    from sonocor.plaque.state import Plaque

_WHERE_THE_GRADE_LOOKS = (Vessel.BULB, Vessel.ICA, None)


@dataclass(frozen=True)
class Outlined:
    """A plaque that a clinician has outlined or accepted, placed by its label or its picture's."""

    picture: Picture
    plaque: "Plaque"
    side: Side | None
    vessel: Vessel | None

    @property
    def place(self) -> str:
        return " ".join(filter(None, (self.side, self.vessel))) or "No side given"

    @property
    def thickness(self) -> str:
        """As in "a plaque of 3.1 mm", or empty if the picture has no scale."""
        thickness_mm = self.plaque.measures.thickness_mm
        return f" of {thickness_mm:.1f} mm" if thickness_mm else ""


class Together(History):
    """Studies, by their kind, that are read as one exam though no store holds them as one."""

    def __init__(self, studies: Mapping[str, Sequence[Related]]) -> None:
        self._studies = studies

    def same_exam(self, kind: str) -> Sequence[Related]:
        return self._studies.get(kind, ())


class DuplexExam:
    """What the screen, the report and the command line all show. It changes nothing, and works
    each thing out once, when it is first asked for."""

    def __init__(self, stored: Worksheet, history: History) -> None:
        self.stored = stored
        self.history = history

    @once
    def _studies(self) -> list[tuple[str, Related]]:
        """Each with its kind, in order. Those that wait are listed first, so that one whose
        analysis ends meanwhile is not missed."""
        found = {each.id: ("", each) for each in self.history.waiting()}
        for kind in ("doppler", "plaque", scanner_report.KIND):
            found |= {each.id: (kind, each) for each in self.history.same_exam(kind)}
        return sorted(found.values(), key=lambda pair: pair[1].order)

    @once
    def reports(self) -> list[Related]:
        return [study for kind, study in self._studies if kind == scanner_report.KIND]

    @once
    def reported(self) -> list[Measurement]:
        """A scanner sends its report again when it is corrected, so the latest value stands."""
        every = (each for report in self.reports for each in report.state.measurements)
        return list({each.site: each for each in every}.values())

    @once
    def pictures(self) -> list[Picture]:
        """In the order in which they were taken."""
        shown = (pair for pair in self._studies if pair[0] != scanner_report.KIND)
        return [
            placed(number, study, kind, self.stored, self.reported)
            for number, (kind, study) in enumerate(shown, 1)
        ]

    @once
    def candidates(self) -> list[Reading]:
        return candidates(self.pictures, self.reported)

    @once
    def rows(self) -> Readings:
        return readings(self.stored, self.pictures, self.candidates)

    @once
    def outlined(self) -> list[Outlined]:
        return [
            Outlined(
                picture,
                plaque,
                Side(plaque.roi.side) if plaque.roi.side in tuple(Side) else picture.side,
                Vessel.named(plaque.roi.vessel) or (picture.site.vessel if picture.site else None),
            )
            for picture in self.pictures
            if picture.kind == "plaque" and not picture.label.left_out
            for plaque in picture.study.state.plaques
        ]

    @once
    def sheet(self) -> Worksheet:
        """As it is graded and printed: "No plaque" yields to a plaque that is there."""
        right, left = (
            replace(self.stored.of(side), seen=Seen.PLAQUE)
            if self.denied(side)
            else self.stored.of(side)
            for side in Side
        )
        return replace(self.stored, right=right, left=left)

    @once
    def results(self) -> dict[Side, Assessment]:
        return {side: assess(self.sheet, self.rows, side, self._unplaced(side)) for side in Side}

    def examined(self, side: Side) -> bool:
        measured = any(site.side is side for site in self.rows)
        outlined = any(
            each.side is side and each.vessel is not Vessel.FEMORAL for each in self.outlined
        )
        said = replace(self.stored.of(side), arm_mmhg=None)
        return measured or outlined or said != Observations()

    def shown_for(self, vessel: Site) -> Reading:
        """A whole vessel's one reading: the common carotid's distal end, or another's highest."""
        return (for_the_ratio if vessel.vessel is Vessel.CCA else of_vessel)(self.rows, vessel)

    def reading_in(self, picture: Picture) -> Reading | None:
        """The values that this picture stands for."""
        every = (*self.rows.values(), *self.candidates)
        return next((reading for reading in every if reading.picture is picture), None)

    def raised(self, side: Side) -> dict[Vessel, Reading]:
        """The fastest reading of each ungraded vessel in which it suggests a stenosis."""
        limits, rules = RAISED_CM_S.copy(), rules_for(self.sheet, side)
        if self.results[side].grade not in (Grade.NORMAL, *rules.grades):
            limits[Vessel.BULB] = rules.psv.low  # a grade would remark on it
        raised = [
            (site.vessel, reading)
            for site, standing in self.rows.items()
            for reading in (standing.faster or standing,)
            if site.side is side and (reading.psv_cm_s or 0) >= limits.get(site.vessel, math.inf)
        ]
        fastest = dict(sorted(raised, key=lambda pair: pair[1].psv_cm_s or 0))
        return {vessel: fastest[vessel] for vessel in Vessel if vessel in fastest}

    def jets(self, side: Side) -> dict[str, float]:
        """Each place that is or may be on this side's way to the brain, and has the PSV of a severe
        stenosis, though the grade may not rest on it."""
        shown = {
            str(site): reading.faster or reading
            for site, reading in self.rows.items()
            if site.side is side and site.vessel in TO_THE_BRAIN
        }
        shown |= {
            f"Picture {each.picture.number}": each
            for each in self._unplaced(side)
            if each.picture and is_urgent(each.picture.study.state, each.picture.findings)
        }
        psvs = {place: each.at_least_cm_s for place, each in shown.items()}
        if rival := self._rival(side):
            psvs[f"Picture {rival[1].number}"] = rival[0]
        severe = rules_for(self.sheet, side).psv.high
        return {place: psv for place, psv in psvs.items() if psv > severe}

    def denied(self, side: Side) -> str:
        """What stands against "No plaque", if that is said of this side."""
        said = self.stored.of(side)
        if said.seen is not Seen.NO_PLAQUE:
            return ""
        for each in self.outlined:
            if each.side is side and each.vessel in _WHERE_THE_GRADE_LOOKS:
                return f"a plaque{each.thickness} is outlined in picture {each.picture.number}"
        return "a plaque is described" * bool(
            said.texture or said.surface or said.reduction_percent
        )

    @once
    def questions(self) -> list[str]:
        """What the clinician must answer before signing."""
        if waiting := [p.number for p in self.pictures if not (p.kind or p.label.left_out)]:
            more = f" and {len(waiting) - 1} more" * (len(waiting) > 1)
            return [f"Not yet read: picture {waiting[0]}{more}."]
        asked = [
            f"Label picture {picture.number}, or leave it out: {picture.question}."
            for picture in self.pictures
            if picture.question
        ]
        asked += [
            f"Check {site} against picture {reading.picture.number}: {reading.unsure}."
            for site, reading in self.rows.items()
            if reading.unsure and reading.picture
        ]
        asked += [
            f"Label picture {each.picture.number}: its plaque has no side."
            for each in self.outlined
            if each.side is None
        ]
        asked += [question for side in Side for question in self._about(side)]
        if not asked and not any(map(self.examined, Side)):
            return ["Add the exam's pictures, or type its velocities."]
        return list(dict.fromkeys(asked))

    def _about(self, side: Side) -> Iterator[str]:
        said, name = self.stored.of(side), side.lower()
        if self.examined(side) and said.seen is None:
            yield f"Say what the image shows on the {name}."
        if denial := self.denied(side):
            yield f"“No plaque” is chosen on the {name}, but {denial}."
        if rival := self._rival(side):
            yield (
                f"Picture {rival[1].number} shows {rival[0]:.0f} cm/s, a higher grade of the "
                f"{name} ICA. Choose its values or its trace, type the PSV, or leave it out."
            )
        if self.results[side].poor_flow and said.distal is None:
            yield f"Is the {name} ICA nearly or distally occluded? Say so, or state the distal ICA."

    def _rival(self, side: Side) -> tuple[float, Picture] | None:
        """A print or a trace that would raise the grade, at a site that is not settled."""
        ica, bounds = Site(side, Vessel.ICA), rules_for(self.sheet, side).psv
        graded = self.shown_for(ica).trusted_psv_cm_s
        settled = [entry.site for entry in self.stored.entries]
        for picture in self.pictures:
            site = picture.site
            if not (graded and site and site.whole == ica and picture.measures_flow):
                continue
            if not any(overlap(site, each) for each in settled):
                psv = max(
                    reading_of(picture, traced).trusted_psv_cm_s or 0 for traced in (False, True)
                )
                if differs(psv, graded) and bounds.band(psv) > bounds.band(graded):
                    return psv, picture
        return None

    def _unplaced(self, side: Side) -> list[Reading]:
        return [
            each
            for each in self.candidates
            if each.site is None and each.picture and each.picture.side is not side.other
        ]
