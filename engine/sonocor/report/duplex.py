"""The carotid exam's report: one page for the surgeon, then key pictures and any appendix."""

from collections.abc import Iterator

from sonocor.core.anatomy import PROTOCOL, Side, Site, Vessel
from sonocor.core.modality import History
from sonocor.doppler.duplex import wording
from sonocor.doppler.duplex.change import changes
from sonocor.doppler.duplex.criteria import Criteria
from sonocor.doppler.duplex.diagram import diagram
from sonocor.doppler.duplex.exam import DuplexExam, Outlined
from sonocor.doppler.duplex.grading import st_marys_ratio
from sonocor.doppler.duplex.readings import Source, in_order
from sonocor.doppler.duplex.worksheet import Worksheet
from sonocor.doppler.findings import UNKNOWN
from sonocor.plaque.follow_up import paired
from sonocor.report.blocks import (
    Block,
    Columns,
    Conclusion,
    Figure,
    Notice,
    Paragraph,
    Section,
    Table,
    Tiles,
)
from sonocor.report.duplex_pictures import appendix, key_page
from sonocor.report.svg import INK, MUTED, Canvas

_DIAGRAM_MM = (86.0, 70.0)
_MOST_QUESTIONS = 3
_MARKS = {Source.REPORT: "", Source.PRINTED: "", Source.TRACED: "†", Source.TYPED: "‡"}


def section(source: None, state: Worksheet, history: History) -> Section:
    exam = DuplexExam(state, history)
    return Section("Carotid duplex", (*_first_page(exam), *key_page(exam), *appendix(exam)))


def _first_page(exam: DuplexExam) -> Iterator[Block]:
    yield Tiles(
        tuple((f"{side} ICA", wording.headline(exam, side), _under(exam, side)) for side in Side)
    )
    if exam.questions:
        yield Notice(f"Before signing: {wording.questions(exam, _MOST_QUESTIONS)}")
    yield Columns(((diagram_figure(exam),), (_velocities(exam),)))
    yield _observations(exam)
    if exam.outlined:
        yield _plaques(exam)
    yield Conclusion()
    for picture in exam.pictures:
        if picture.study.conclusion and not picture.label.left_out:
            about = f"Picture {picture.number} ({wording.caption(picture)})"
            yield Paragraph(f"{about}: {picture.study.conclusion}")
    if warnings := wording.warnings(exam):
        yield Notice(" ".join(warnings))
    yield Paragraph(f"{_sources(exam)} {wording.rules(exam)}", small=True)


def _under(exam: DuplexExam, side: Side) -> str:
    ica = exam.shown_for(Site(side, Vessel.ICA))
    measured = f"{wording.velocities(exam, ica)} cm/s" if ica.psv_cm_s else ""
    ratio = f"ICA/CCA {wording.ratio(exam, side)}" if exam.results[side].ratio else ""
    return ", ".join(filter(None, (measured, ratio, wording.basis(exam, side))))


def _velocities(exam: DuplexExam) -> Table:
    """A row for each place that was measured on either side."""
    places = {Site(Side.RIGHT, site.vessel, site.segment) for site in exam.rows}
    rows = [
        (
            wording.place(place),
            *(_cell(exam, Site(side, place.vessel, place.segment)) for side in Side),
        )
        for place in sorted(places or {PROTOCOL[0].whole}, key=in_order)
    ]
    rows.append(("ICA/CCA ratio", *(wording.ratio(exam, side) for side in Side)))
    if exam.sheet.criteria is Criteria.UK:
        ratios = (st_marys_ratio(exam.rows, side) for side in Side)
        rows.append(("St Mary's ratio", *(f"{each:g}" if each else UNKNOWN for each in ratios)))
    return Table(("PSV/EDV, cm/s", *Side), tuple(rows))


def _cell(exam: DuplexExam, site: Site) -> str:
    if (reading := exam.rows.get(site)) is None:
        return UNKNOWN
    marks = _MARKS[reading.source] + "*" * bool(reading.warnings)
    return f"{marks} {wording.velocities(exam, reading)}".strip()


def _sources(exam: DuplexExam) -> str:
    used = {reading.source for reading in exam.rows.values()}
    own = " or ".join(wording.SOURCES[each] for each in Source if each in used and not _MARKS[each])
    notes = [f"Unmarked velocities are {own}."] * bool(own)
    notes += [
        f"{_MARKS[each]} {wording.SOURCES[each]}."
        for each in Source
        if each in used and _MARKS[each]
    ]
    notes += ["* See the note above."] * any(reading.warnings for reading in exam.rows.values())
    return " ".join((*notes, "The diagram sketches the grade, not the plaque's shape or place."))


def _observations(exam: DuplexExam) -> Table:
    """What was not stated for either side is left out, but for the two that a surgeon looks for."""
    sides, since = [exam.sheet.of(side) for side in Side], changes(exam)
    rows = [
        ("Bulb and ICA", *map(wording.image, sides)),
        ("Vertebral flow", *(said.vertebral or "Not stated" for said in sides)),
    ]
    for name, values in (
        ("Diameter reduction", [_figure(said.reduction_percent, "%") for said in sides]),
        ("Distal ICA", [said.distal or "" for said in sides]),
        ("Arm pressure, systolic", [_figure(said.arm_mmhg, " mmHg") for said in sides]),
        ("ICA last time", [since[side].in_brief if side in since else "" for side in Side]),
        ("Intima-media thickness", [_imt(exam, side) for side in Side]),
    ):
        if any(values):
            rows.append((name, *(value or UNKNOWN for value in values)))
    return Table(("", *Side), tuple(rows))


def _figure(value: float | None, unit: str) -> str:
    return "" if value is None else f"{value:g}{unit}"


def _imt(exam: DuplexExam, side: Side) -> str:
    """Each mean that a clinician has traced or accepted in the common carotid."""
    means = [
        f"{wall.thickness.mean_mm:.2f}"
        for picture in exam.pictures
        if picture.kind == "plaque" and not picture.label.left_out
        for wall in picture.study.state.walls
        if wall.thickness and Vessel.named(wall.vessel) is Vessel.CCA
        if (wall.side or picture.side) == side
    ]
    return f"{', '.join(means)} mm" if means else ""


def _plaques(exam: DuplexExam) -> Table:
    rows = []
    for each in sorted(exam.outlined, key=lambda each: each.side is not Side.RIGHT):
        measures = each.plaque.measures
        sizes = (measures.thickness_mm, measures.length_mm, measures.area_mm2)
        rows.append(
            (
                f"{each.place}, picture {each.picture.number}",
                _growth(each, exam.history),
                *(UNKNOWN if size is None else f"{size:.1f}" for size in sizes),
                UNKNOWN if measures.gsm is None else f"{measures.gsm:.0f}",
            )
        )
    since = "Before" * any(row[1] for row in rows)
    header = ("Plaque", since, "Thickness, mm", "Length, mm", "Area, mm²", "GSM")
    return Table(header, tuple(rows), text_columns=2)


def _growth(outlined: Outlined, history: History) -> str:
    """The plaque that the clinician paired it with."""
    before = paired(outlined.plaque, history)
    if before is None:
        return ""
    study, then = before.study, before.plaque
    sizes = ((then.measures.thickness_mm, "mm"), (then.measures.area_mm2, "mm²"))
    known = ", ".join(f"{size:.1f} {unit}" for size, unit in sizes if size is not None)
    return f"{known or 'Seen'} on {study.day:%d %b %Y}"


def diagram_figure(exam: DuplexExam) -> Figure:
    canvas, (across, down) = Canvas(*_DIAGRAM_MM), (side / 100 for side in _DIAGRAM_MM)
    shapes, labels = diagram(exam)
    for shape in shapes:
        x, y = shape.points.T
        canvas.path(x * across, y * down, None, fill=shape.colour, closed=True)
    for label in labels:
        colour = INK if label.strong else MUTED
        x, y = label.x * across, label.y * down
        canvas.text(x, y, label.text, 2.6, colour, "middle", bold=label.strong)
    return canvas.figure()
