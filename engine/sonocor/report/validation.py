"""A model's card and its validation by patient, as a PDF."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np

from sonocor.classifiers import wording
from sonocor.classifiers.card import Card
from sonocor.classifiers.shelf import ADOPTABLE_KINDS
from sonocor.report.blocks import (
    PAGE_WIDTH_MM,
    Block,
    Columns,
    Figure,
    Heading,
    Notice,
    PageBreak,
    Paragraph,
    Section,
    Table,
    Tiles,
)
from sonocor.report.pdf import Document, render, save_pdf
from sonocor.report.plot import Axes
from sonocor.report.svg import ACCENT, MUTED, Canvas

_COLOURS = (ACCENT, "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_WIDEST_MATRIX = 7
_READING = (
    "Every figure comes from patients whom the model had not been trained on. Scaling, tuning and "
    "calibration were repeated inside each fold. Each case counts with the class that it got, "
    "even where the model would have abstained. Brackets hold 95% confidence intervals, widened "
    "where a patient has several cases. PPV, NPV and the probabilities hold only where the classes "
    "are as common as they were here."
)


def write_validation(card: Card, path: Path) -> None:
    save_pdf(validation_pdf(card), path)


def validation_pdf(card: Card) -> bytes:
    blocks: list[Block] = [Notice(wording.DEMONSTRATION)] if card.simulated else []
    blocks += _figures(card)
    if card.validation:
        blocks.append(Heading("Model card"))
    blocks.append(Table(("Item", "Detail"), card.facts(), text_columns=2))
    if card.kind in ADOPTABLE_KINDS:
        blocks.append(Notice(wording.adoption(card)))
    if card.fallback:
        blocks += [PageBreak(), Heading("When no region is drawn"), *_figures(card.fallback)]
    section = Section("Validation by patient" if card.validation else "Model card", tuple(blocks))
    return render(Document("Model validation", (section,), card.name, f"Version {card.version}"))


def _figures(card: Card) -> Iterator[Block]:
    found = card.validation
    if found is None:
        return
    yield Tiles(tuple(wording.headlines(card)))
    yield Paragraph(f"{found.design}. {_READING}", small=True)
    yield Columns(tuple((_chart(chart),) for chart in wording.charts(found)))
    header, *rows = wording.class_rows(found)
    yield Table(header, tuple(rows))
    yield Heading("Confusion matrix")
    matrix = wording.confusion_rows(found)
    for start in range(1, len(matrix), _WIDEST_MATRIX):
        header, *rows = ((row[0], *row[start : start + _WIDEST_MATRIX]) for row in matrix)
        yield Table(header, tuple(rows))


def _chart(chart: wording.Chart) -> Figure:
    canvas = Canvas((PAGE_WIDTH_MM - 12) / 3, 50)
    axes = Axes.filling(canvas, (0, chart.x_max), (0, 1))
    axes.frame(chart.x_label, chart.y_label)
    x, y = np.transpose(chart.guide)
    axes.line(x, y, MUTED, 0.2, dash=0.8)
    key = min(len(chart.curves), len(_COLOURS))
    for index, ((name, curve), colour) in enumerate(zip(chart.curves, cycle(_COLOURS))):
        x, y = np.clip(curve, 0, (chart.x_max, 1)).T
        axes.line(x, y, colour, 0.4)
        if not name:
            canvas.dots(axes.x(x), axes.y(y), 0.6, colour)
        elif index < key:
            bottom = axes.top + axes.height + 1 - 3 * (key - index)
            canvas.text(axes.left + axes.width, bottom, name, 2.4, colour, "end", bold=True)
    return canvas.figure(chart.title, chart.caption)
