"""The later pages of a carotid exam's report: key pictures, and research measures."""

from collections.abc import Iterator
from itertools import zip_longest

from sonocor.core.anatomy import Side
from sonocor.core.errors import SonocorError
from sonocor.doppler.analysis import sonogram
from sonocor.doppler.duplex import wording
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.key_pictures import key_pictures
from sonocor.doppler.duplex.pictures import Picture
from sonocor.doppler.findings import ACCELERATION, BROADENING, PI, RI, SD, TAMAX
from sonocor.formats.image import Image
from sonocor.report import plaque, plaque_figures
from sonocor.report.blocks import (
    Block,
    Columns,
    Conclusion,
    Figure,
    Heading,
    PageBreak,
    Paragraph,
    Table,
)
from sonocor.report.doppler import HALF_WIDTH_MM, METHOD, original_figure, sonogram_figure

_PICTURE_MM = (HALF_WIDTH_MM, 62.0)
_INDICES = (TAMAX, RI, PI, SD, ACCELERATION, BROADENING)


def key_page(exam: DuplexExam) -> Iterator[Block]:
    """The right side's pictures on the left, as in the diagram."""
    chosen = key_pictures(exam)
    if not chosen:
        return
    yield PageBreak()
    yield Heading("Key pictures")
    left = [picture for picture in chosen if picture.side is Side.LEFT]
    others = [picture for picture in chosen if picture.side is not Side.LEFT]
    for pair in zip_longest(others, left):
        yield Columns(tuple((_shown(exam, picture),) if picture else () for picture in pair))


def appendix(exam: DuplexExam) -> Iterator[Block]:
    if not exam.sheet.appendix:
        return
    yield PageBreak()
    yield Heading("Appendix: research measures")
    if rows := [_indices(picture) for picture in exam.pictures if picture.measures_flow]:
        yield Table(("Sonocor's trace", *(each.short_name for each in _INDICES)), tuple(rows))
        yield Paragraph(METHOD, small=True)
    for picture in exam.pictures:
        study = picture.study
        if picture.kind == "plaque" and not picture.label.left_out and study.state.accepted:
            yield Heading(_title(picture))
            blocks = plaque.section(study.source(), study.state, exam.history).blocks
            yield from (block for block in blocks if block not in (Conclusion(), plaque.CRITERIA))
    if exam.outlined:
        yield plaque.CRITERIA


def _indices(picture: Picture) -> tuple[str, ...]:
    state = picture.study.state
    medians = picture.findings.medians
    cells = (
        f"{q.text(medians.get(q), state)} {q.unit_in(state) * (q in medians)}" for q in _INDICES
    )
    return _title(picture), *(cell.strip() for cell in cells)


def _title(picture: Picture) -> str:
    return f"{picture.number}. {wording.caption(picture)}"


def _shown(exam: DuplexExam, picture: Picture) -> Block:
    state, title = picture.study.state, _title(picture)
    caption = ""
    if reading := exam.reading_in(picture):
        measured = f"{wording.velocities(exam, reading)} cm/s, {wording.SOURCES[reading.source]}"
        caption = "; ".join(filter(None, (measured, *reading.warnings, reading.remark))) + "."
    try:
        source = picture.study.source()
    except SonocorError:
        return Paragraph(f"{title}: its file could not be read.", small=True)
    if not isinstance(source, Image):
        spectra = sonogram(source, state.tracing)
        return sonogram_figure(spectra, state, (HALF_WIDTH_MM, 40), 4.0, title, caption)
    if plaques := [each.plaque for each in exam.outlined if each.picture is picture]:
        frame = plaques[0].frame
        drawn = [each for each in plaques if each.frame == frame]
        outlined = plaque_figures.overview(source, state.calibration, frame, drawn)
        return Figure(outlined.svg, outlined.width_mm, title, caption)
    return original_figure(source, _PICTURE_MM, title, caption)
