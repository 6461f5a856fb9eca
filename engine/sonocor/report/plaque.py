"""The plaque study's part of a report."""

from collections.abc import Iterator, Sequence

from sonocor.core.errors import SonocorError
from sonocor.core.modality import History
from sonocor.formats.image import Image
from sonocor.plaque import wording
from sonocor.plaque.areas import BLACK_BELOW, LEAST_WHITE_MM2, WHITE_ABOVE
from sonocor.plaque.calibration import ADVENTITIA_GREY, scale_at
from sonocor.plaque.edge_search import PLAQUE_ABOVE_MM
from sonocor.plaque.follow_up import Earlier, paired
from sonocor.plaque.measures import TISSUES, measure
from sonocor.plaque.state import Mark, Plaque, PlaqueState, Wall
from sonocor.plaque.thickening import RISE_MM, RISE_SHARE
from sonocor.report import plaque_figures as figures
from sonocor.report.blocks import (
    Block,
    Columns,
    Conclusion,
    Facts,
    Heading,
    Notice,
    Paragraph,
    Section,
    Table,
    Tiles,
)

_COMPARED = (
    ("area_mm2", "Area, mm²", 1),
    ("length_mm", "Length, mm", 1),
    ("thickness_mm", "Thickness, mm", 1),
    ("gsm", "GSM", 0),
    ("jba_mm2", "JBA, mm²", 1),
    ("plaque_type", "Type", 0),
)
CRITERIA = Paragraph(
    f"Greys are scaled linearly so that blood is 0 and adventitia {ADVENTITIA_GREY}. The "
    "grey-scale median (GSM) leaves out shadow, colour and marks. The juxtaluminal black area "
    f"(JBA) is the largest area below grey {BLACK_BELOW} that reaches the lumen; it may be lipid "
    "or thrombus, and does not diagnose a clot. Tissue map (Lal 2002): "
    + ", ".join(f"{name} {low}–{high}" for name, (low, high) in TISSUES.items())
    + f". Sonocor's conventions: types 1 to 4 change at 15%, 50% and 85% of pixels above grey "
    f"{BLACK_BELOW}; a discrete white area is above grey {WHITE_ABOVE} and at least "
    f"{LEAST_WHITE_MM2:g} mm². Texture is the horizontal (Dh1) and vertical (Dv1) detail of a "
    "bior3.1 wavelet, and has no reference range. Sonocor does not assess stenosis, ulceration or "
    "stroke risk from the image.",
    small=True,
)
WALL_METHOD = Paragraph(
    "Intima-media thickness (IMT) runs from the leading edge of the intima to that of the "
    "adventitia, on the far wall, and is a mean over a stretch free of plaque. Plaque is proposed "
    f"on the far wall only, where it is over {PLAQUE_ABOVE_MM:g} mm thick, or {RISE_MM:g} mm or "
    f"{RISE_SHARE:.0%} above the wall around it (Mannheim). That none is proposed does not show "
    "that there is none.",
    small=True,
)


def section(source: Image, state: PlaqueState, history: History) -> Section:
    blocks: list[Block] = [Notice(note) for note in wording.image_notes(source, state)]
    for plaque in state.plaques:
        blocks += _plaque(source, state, plaque)
        if earlier := paired(plaque, history):
            blocks += _comparison(source, state, plaque, earlier)
        elif plaque.pairing:
            blocks.append(Notice(wording.UNPAIRED))
    blocks += _other_marks(source, state)
    blocks += _proposals(source, state)
    blocks.append(Conclusion())
    if source.origin.identity.synthetic:
        blocks += _demonstrations(state)
    if state.plaques:
        blocks.append(CRITERIA)
    if state.walls or state.proposals:
        blocks.append(WALL_METHOD)
    return Section("Plaque" if state.plaques else "Arterial wall", tuple(blocks))


def _plaque(image: Image, state: PlaqueState, plaque: Plaque) -> Iterator[Block]:
    measures, reading = plaque.measures, measure(image, plaque.roi, state.calibration)
    yield Heading(", ".join(filter(None, (wording.title(plaque), plaque.view))))
    yield Tiles(wording.tiles(measures))
    if measures.notes:
        yield Notice(" ".join(measures.notes))
    title = "Close-up" if measures.gsm is None else "Tissue map"
    whole = figures.overview(image, state.calibration, plaque.frame, [plaque])
    yield Columns(((whole,), (figures.close_up(image, plaque, reading, title),)))
    facts = wording.details(measures)
    if measures.mm_per_px:
        scale = scale_at(image, state.calibration, plaque.roi.outline)
        note = scale.note if scale.mm_per_px else "as it was when measured"
        facts += (("Scale", f"{wording.pixel_size(measures.mm_per_px)}, {note}"),)
    if (answer := plaque.classification) and not answer.simulated:
        facts += (("Classifier", str(answer)),)
    facts += wording.published_features(measures)
    yield Columns(((figures.histogram(plaque, reading),), (Facts(facts),)))


def _comparison(
    source: Image, state: PlaqueState, now: Plaque, earlier: Earlier
) -> Iterator[Block]:
    study, then = earlier.study, earlier.plaque
    day, rows = f"{study.day:%d %b %Y}", []
    for key, name, decimals in _COMPARED:
        old, new = getattr(then.measures, key), getattr(now.measures, key)
        change = wording.UNKNOWN
        if old is not None and new is not None:
            difference = round(new, decimals) - round(old, decimals)
            change = f"{difference:+.{decimals}f}" if difference else "none"
        rows.append((name, wording.number(old, decimals), wording.number(new, decimals), change))
    picture: Block
    try:
        image = study.source()
        reading = measure(image, then.roi, study.state.calibration)
        picture = figures.close_up(image, then, reading, f"{then.name}, {day}")
    except SonocorError:
        picture = Paragraph("The earlier image could not be read.", small=True)
    today = figures.close_up(
        source, now, measure(source, now.roi, state.calibration), f"{now.name}, now"
    )
    yield Heading(f"{now.site or now.name}, {now.view}: beside the study of {day}")
    yield Table(("Paired by the clinician", day, "Now", "Change"), tuple(rows))
    yield Columns(((picture,), (today,)))


def _other_marks(image: Image, state: PlaqueState) -> Iterator[Block]:
    if not state.marks:
        yield Paragraph(f"Nothing has been marked on this image. {state.remark}".strip())
        yield figures.overview(image, state.calibration, 0, ())
    others: tuple[Mark, ...] = (*state.walls, *state.callipers)
    if others:
        yield Heading("Intima-media thickness" if not state.callipers else "Other measurements")
        yield from _pictured(image, state, others)


def _proposals(image: Image, state: PlaqueState) -> Iterator[Block]:
    if state.proposals:
        yield Heading("Proposed by Sonocor")
        yield Notice(f"No clinician has accepted these marks. {state.remark}".strip())
        yield from _pictured(image, state, state.proposals)


def _pictured(image: Image, state: PlaqueState, marks: Sequence[Mark]) -> Iterator[Block]:
    for frame in sorted({mark.frame for mark in marks}):
        here = [mark for mark in marks if mark.frame == frame]
        left: list[Block] = [figures.overview(image, state.calibration, frame, here)]
        right: list[Block] = []
        walls = [mark for mark in here if isinstance(mark, Wall)]
        for mark in here:
            side = left if walls and mark not in walls else right
            if isinstance(mark, Wall):
                side.append(figures.wall_close_up(image, state.calibration, mark))
            facts = wording.mark_facts(mark) + wording.loop_facts(state, mark)
            side.append(Facts(facts, wording.title(mark)))
            side += [Paragraph(note, small=True) for note in wording.notes(mark)]
        yield Columns((tuple(left), tuple(right)))


def _demonstrations(state: PlaqueState) -> Iterator[Block]:
    """A simulated model's answer is no finding. It is printed for synthetic studies alone."""
    for plaque in state.plaques:
        if (answer := plaque.classification) and answer.simulated:
            text = f"Demonstration only, from a model trained on simulations. {plaque.name}"
            yield Paragraph(f"{text}: {answer}", small=True)
