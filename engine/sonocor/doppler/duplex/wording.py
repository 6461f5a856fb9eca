"""A carotid exam in words, for the screen, the report and the terminal."""

from collections.abc import Iterator, Mapping

from sonocor.core.anatomy import NECK_VESSELS, Side, Site, Vessel
from sonocor.core.text import sentence
from sonocor.doppler.duplex import criteria
from sonocor.doppler.duplex.change import Change
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.grading import rules_for
from sonocor.doppler.duplex.pictures import Picture
from sonocor.doppler.duplex.readings import Reading, Source
from sonocor.doppler.duplex.worksheet import Direction, Observations, Seen, Surface
from sonocor.doppler.findings import UNKNOWN

ARMS_APART_MMHG = 15
SOURCES = {
    Source.REPORT: "from the scanner's report",
    Source.PRINTED: "printed on the picture",
    Source.TRACED: "traced by Sonocor",
    Source.TYPED: "typed",
}
_STENOSES = (*criteria.NATIVE_BANDS, *criteria.STENT_BANDS)
_STEAL = {
    Direction.RETROGRADE: ", which suggests subclavian steal",
    Direction.BIDIRECTIONAL: ", which suggests partial subclavian steal",
}


def headline(exam: DuplexExam, side: Side) -> str:
    return exam.results[side].headline if exam.examined(side) else "Not examined"


def basis(exam: DuplexExam, side: Side) -> str:
    """What qualifies the headline, in a few words."""
    result = exam.results[side]
    if result.overridden or result.provisional:
        return "set by the clinician" if result.overridden else "by velocity alone"
    return "in a stent" * (exam.sheet.of(side).seen is Seen.STENT)


def velocities(exam: DuplexExam, reading: Reading) -> str:
    """PSV/EDV in whole numbers, unless rounding would carry one onto a threshold."""
    site = reading.site
    graded = site and site.vessel is Vessel.ICA
    rules = rules_for(exam.sheet, site.side) if site and graded else None
    pairs = ((reading.psv_cm_s, rules and rules.psv), (reading.edv_cm_s, rules and rules.edv))
    return "/".join(
        UNKNOWN if value is None else bounds.shown(value, 0) if bounds else f"{value:z.0f}"
        for value, bounds in pairs
    )


def ratio(exam: DuplexExam, side: Side) -> str:
    value = exam.results[side].ratio
    return UNKNOWN if value is None else rules_for(exam.sheet, side).ratio.shown(value, 1)


def image(said: Observations) -> str:
    """What is seen, with the plaque's description."""
    parts = [
        said.seen or "Not stated",
        said.texture and said.texture.lower(),
        said.surface and f"surface {said.surface.lower()}",
    ]
    return ", ".join(filter(None, parts))


def place(site: Site) -> str:
    """A site without its side, as a row of the worksheet is named."""
    return " ".join(filter(None, (site.vessel.heading, site.segment)))


def sort(picture: Picture) -> str:
    unsorted = {"doppler": "recording", "plaque": "picture"}.get(picture.kind, "being read")
    return picture.screen.sort or unsorted


def caption(picture: Picture) -> str:
    """What a picture is, and of where."""
    what, where = sort(picture), picture.site or picture.side
    return f"{where}, {what}" if where else what[0].upper() + what[1:]


def warnings(exam: DuplexExam) -> list[str]:
    """The exam's limits, all that is doubtful about its values, and what was not used."""
    limits = exam.sheet.limits.rstrip(",. ")
    lines = [f"Technical limits: {limits}."] if limits else []
    lines += [f"{site}: {'; '.join(r.warnings)}." for site, r in exam.rows.items() if r.warnings]
    lines += [note for report in exam.reports for note in report.state.notes]
    if left_out := [str(each.number) for each in exam.pictures if each.label.left_out]:
        lines.append(f"Left out by the clinician: picture {', '.join(left_out)}.")
    return lines


def questions(exam: DuplexExam, most: int) -> str:
    """The first few of those that hold back the signature."""
    more = len(exam.questions) - most
    return " ".join(exam.questions[:most]) + f" ({more} more)" * (more > 0)


def overlooked(exam: DuplexExam) -> list[str]:
    """The plaques that are proposed where the clinician saw none. They bar no signature."""
    return [
        f"Picture {picture.number} may show a plaque, though “No plaque” is chosen for its side."
        for picture in exam.pictures
        if picture.kind == "plaque" and not picture.label.left_out and (site := picture.site)
        if site.vessel in (Vessel.BULB, Vessel.ICA) and picture.study.state.proposed_plaques
        if exam.sheet.of(site.side).seen is Seen.NO_PLAQUE
    ]


def rules(exam: DuplexExam) -> str:
    """The criteria in force, and any convention that the conclusion rests on."""
    sheet = exam.sheet
    stent = any(sheet.of(side).seen is Seen.STENT for side in Side)
    text = criteria.describe(sheet.criteria, sheet.thresholds, stent)
    raised = [v for v in criteria.RAISED_CM_S if any(v in exam.raised(side) for side in Side)]
    if listed := ", ".join(f"{vessel} from {criteria.RAISED_CM_S[vessel]:g}" for vessel in raised):
        text += f" Raised, by Sonocor's convention: {listed} cm/s."
    return text


def conclusion(exam: DuplexExam, changes: Mapping[Side, Change]) -> str:
    lines = [
        " ".join(_of_side(exam, side, changes.get(side)))
        if exam.examined(side)
        else f"{side}: not examined."
        for side in Side
    ]
    return "\n".join(filter(None, (*lines, _arms(exam))))


def _of_side(exam: DuplexExam, side: Side, change: Change | None) -> Iterator[str]:
    said, result = exam.sheet.of(side), exam.results[side]
    verdict = result.headline.lower()
    if result.grade in _STENOSES:
        verdict += " by velocity" if result.provisional else " stenosis"
    yield f"{side} ICA: {verdict}" + "." * (not verdict.endswith("?"))
    yield result.reason
    yield from result.cautions
    surface = said.surface if said.surface is not Surface.NOT_SEEN else None
    if described := " and ".join(filter(None, (said.texture, surface))):
        yield f"The plaque is {described.lower()}."
    yield from map(sentence, exam.shown_for(Site(side, Vessel.ICA)).flags)
    if change:
        yield str(change)
    for vessel in NECK_VESSELS:
        plaques = [each for each in exam.outlined if (each.side, each.vessel) == (side, vessel)]
        if plaques and vessel not in (Vessel.ICA, Vessel.BULB):
            thickest = max(plaques, key=lambda each: each.plaque.measures.thickness_mm or 0)
            yield f"{Site(side, vessel)}: a plaque{thickest.thickness}."
    for raised, reading in exam.raised(side).items():
        yield f"{Site(side, raised)}: a PSV of {reading.psv_cm_s:.0f} cm/s suggests a stenosis."
    if said.vertebral:
        steal = _STEAL.get(said.vertebral, "")
        yield f"{Site(side, Vessel.VERTEBRAL)}: {said.vertebral.lower()}{steal}."


def _arms(exam: DuplexExam) -> str:
    right, left = (exam.sheet.of(side).arm_mmhg for side in Side)
    if not (right and left) or abs(right - left) < ARMS_APART_MMHG:
        return ""
    lower = Side.RIGHT if right < left else Side.LEFT
    return (
        f"The {lower.lower()} arm's pressure is {abs(right - left):g} mmHg lower, which suggests "
        "a subclavian stenosis on that side."
    )
