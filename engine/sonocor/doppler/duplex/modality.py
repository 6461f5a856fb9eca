"""The carotid exam's worksheet, as the store, the window and reports see it. It has no file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sonocor.core.anatomy import SITES, Side, Site, Vessel
from sonocor.core.errors import InputError
from sonocor.core.finding import CLINICIAN, RECORDER, SONOCOR, Finding, Place
from sonocor.core.modality import History, Modality
from sonocor.core.origin import ReadOptions
from sonocor.core.progress import Progress
from sonocor.doppler.duplex import wording
from sonocor.doppler.duplex.change import changes
from sonocor.doppler.duplex.criteria import SEVERE, Grade
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.grading import rules_for
from sonocor.doppler.duplex.readings import Source
from sonocor.doppler.duplex.worksheet import Worksheet
from sonocor.doppler.findings import EDV, PSV

_BY = {Source.TYPED: CLINICIAN, Source.TRACED: SONOCOR}


class Duplex(Modality[None, Worksheet]):
    state_type = Worksheet

    def read(self, path: Path, options: ReadOptions) -> None:
        raise InputError(path, "cannot be opened as a duplex worksheet, which has no file")

    def analyse(self, source: None, progress: Progress) -> Worksheet:
        return Worksheet()

    def summary(self, source: None, state: Worksheet) -> dict[str, Any]:
        """What the worksheet itself holds. The grades need the exam's other studies too."""
        from msgspec import to_builtins

        return to_builtins(state)

    def findings(self, state: Worksheet, history: History) -> Sequence[Finding]:
        """Each vessel's velocities, and each side's ratio and grade."""
        exam = DuplexExam(state, history)
        graded = [each for side in Side for each in _grade(exam, side)]
        return [*_velocities(exam), *graded, *_ungraded_jets(exam, graded)]

    def title(self, source: None, state: Worksheet) -> str:
        return "Carotid duplex"

    def draft_conclusion(self, state: Worksheet, history: History) -> str:
        exam = DuplexExam(state, history)
        return wording.conclusion(exam, changes(exam))

    def unfinished(self, state: Worksheet, history: History) -> Sequence[str]:
        return DuplexExam(state, history).questions


def _velocities(exam: DuplexExam) -> Iterator[Finding]:
    for site in SITES:
        reading, place = exam.shown_for(site), Place(side=site.side, vessel=site.vessel)
        by = _BY.get(reading.source, RECORDER)
        for quantity, value in ((PSV, reading.psv_cm_s), (EDV, reading.edv_cm_s)):
            if value is not None and not reading.doubt:
                yield Finding(quantity.key, quantity.name, value, "cm/s", place, by)


def _grade(exam: DuplexExam, side: Side) -> Iterator[Finding]:
    """A severe grade is urgent, as are a new occlusion and an ungraded artery that may have either.
    A clinician has seen it once they say what the image shows."""
    result, place = exam.results[side], Place(side=side, vessel=Vessel.ICA)
    if result.ratio:
        yield Finding("ica_cca_ratio", "ICA/CCA ratio", round(result.ratio, 3), "", place)
    psv = exam.shown_for(Site(side, Vessel.ICA)).at_least_cm_s
    suspect = result.poor_flow or psv > rules_for(exam.sheet, side).psv.high
    urgent = result.grade in SEVERE if result.grade else suspect
    if result.grade is Grade.OCCLUSION:
        change = changes(exam).get(side)
        urgent = change is None or change.before.grade is not Grade.OCCLUSION
    if result.grade or suspect:
        yield Finding(
            "grade",
            f"{place.site}: {result.headline.lower()}",
            place=place,
            by=CLINICIAN if result.overridden else SONOCOR,
            urgent=urgent,
            seen=exam.sheet.of(side).seen is not None,
        )


def _ungraded_jets(exam: DuplexExam, graded: Sequence[Finding]) -> Iterator[Finding]:
    """A severe stenosis's flow that no urgent grade stands for: in the bulb or the common carotid,
    or in a picture that is yet to be labelled or settled."""
    flagged = {each.place.side for each in graded if each.urgent}
    sides = (side for side in Side if side not in flagged and not exam.results[side].overridden)
    jets = {place: psv for side in sides for place, psv in exam.jets(side).items()}
    for place, psv in jets.items():
        yield Finding("high_velocity", f"{place}: flow of {psv:.0f} cm/s", urgent=True, seen=True)


MODALITY = Duplex()
