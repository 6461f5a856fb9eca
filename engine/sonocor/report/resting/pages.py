"""The leads on sideways pages, at 25 mm/s and 10 mm/mV."""

import math
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from sonocor.ecg import display
from sonocor.ecg.findings import findings
from sonocor.ecg.resting import sheet, wording
from sonocor.ecg.resting.reading import Reading, telling_start_s
from sonocor.ecg.resting.sheet import Cell, Row, Sheet
from sonocor.ecg.resting.state import Resting
from sonocor.ecg.state import LETTERS, EcgState
from sonocor.formats.recording import Recording
from sonocor.report.blocks import LANDSCAPE_MM, Landscape
from sonocor.report.ecg.strips import LABEL_COLOURS
from sonocor.report.svg import ALARM, INK, MUTED, Canvas, ecg_grid

_HEAD_MM, _GRID_MM = 11.0, 160.0
_LINE_LETTERS = 165
_POINTS_A_MM = 6


def pages(
    source: Recording, state: EcgState, resting: Resting, reading: Reading
) -> Iterator[Landscape]:
    """Rows that do not fit go on to another page: the scale never shrinks."""
    paper = Sheet(source, state)
    rows = paper.rows(resting.review.layout, telling_start_s(state))
    for on_page in _paged(rows):
        canvas = Canvas(*LANDSCAPE_MM)
        _head(canvas, resting, reading)
        height_mm = min(
            _GRID_MM, 5 * math.ceil(sheet.height_needed_mm(on_page) / 5 + 2 * len(on_page))
        )
        height_mm = _GRID_MM if len(on_page) > 3 else height_mm
        ecg_grid(canvas, 0, _HEAD_MM, sheet.WIDTH_MM, height_mm)
        for row, y in zip(on_page, _HEAD_MM + sheet.baselines_mm(on_page, height_mm), strict=True):
            _row(canvas, row, y, state)
        canvas.text(0, _HEAD_MM + height_mm + 3.2, _caption(source, state, paper), 2.5, MUTED)
        yield Landscape(canvas.figure())


def _paged(rows: Sequence[Row]) -> list[list[Row]]:
    """On as few pages as will do, filled evenly."""

    def filled(most: int) -> list[list[Row]]:
        found: list[list[Row]] = [[]]
        for row in rows:
            if len(found[-1]) == most or (
                found[-1] and sheet.height_needed_mm([*found[-1], row]) > _GRID_MM
            ):
                found.append([])
            found[-1].append(row)
        return found

    fullest = filled(len(rows))
    return min(filled(math.ceil(len(rows) / len(fullest))), fullest, key=len)


def _head(canvas: Canvas, resting: Resting, reading: Reading) -> None:
    numbers = wording.numbers(reading, resting.recorder)
    for place, each in enumerate(numbers):
        x = place * sheet.WIDTH_MM / len(numbers)
        canvas.text(x, 1.9, each.name, 2.3, MUTED)
        canvas.text(x, 5.2, each.with_unit, 3.2, bold=True)
    said = [*(f"{each.text}." for each in reading.statements), wording.not_assessed(reading)]
    words = textwrap.shorten(" ".join(said), _LINE_LETTERS, placeholder=" … (see the first page)")
    urgent = any(each.urgent for each in reading.statements)
    canvas.text(0, 9.5, words, 2.9, ALARM if urgent else INK, bold=urgent)


def _row(canvas: Canvas, row: Row, y: float, state: EcgState) -> None:
    if row.calibrated:
        canvas.path(sheet.PULSE_MM[0], y - sheet.PULSE_MM[1], INK, 0.22)
    for cell in row.cells:
        columns = round((cell.right_mm - cell.left_mm) * _POINTS_A_MM)
        places, (y_mm,) = display.thinned(cell.y_mm[None], columns)
        if len(places):
            canvas.path(
                np.interp(places, np.arange(len(cell.x_mm)), cell.x_mm), y - y_mm, INK, 0.22
            )
        canvas.text(cell.left_mm + 0.8, y - row.name_mm(cell), row.name(cell), 3, bold=True)
        if cell is not row.cells[0]:
            canvas.lines(
                cell.left_mm, [y - 3.5, y + 1.5], cell.left_mm, [y - 1.5, y + 3.5], INK, 0.3
            )
    if row.lettered:
        _letters(canvas, row.cells[0], y, state)


def _letters(canvas: Canvas, cell: Cell, y: float, state: EcgState) -> None:
    """Of all but the normal beats."""
    rhythm = findings(state).rhythm
    for beat in range(*np.searchsorted(rhythm.times_s, [cell.start_s, cell.end_s])):
        if label := rhythm.labels[beat]:
            x, above_mm = cell.letter_place(rhythm.times_s[beat])
            canvas.text(
                x, y - above_mm, LETTERS[label], 2.8, LABEL_COLOURS[label], "middle", bold=True
            )


def _caption(source: Recording, state: EcgState, paper: Sheet) -> str:
    derived = [name for name in paper.leads if name not in source.leads]
    parts = (
        f"{sheet.MM_PER_S:g} mm/s",
        f"{sheet.MM_PER_MV:g} mm/mV" if source.calibrated else "amplitude not calibrated",
        "baseline drawn through the PR segments; no other filter",
        f"pacing spikes cut to {sheet.SPIKE_MM:g} mm" if paper.spikes_cut else "",
        f"{source.fs_hz:g} Hz",
        f"{', '.join(derived)} derived from I and II" if derived else "",
        f"recorded {state.started_at:%d %b %Y %H:%M:%S}" if state.started_at else "",
    )
    return " · ".join(filter(None, parts))
