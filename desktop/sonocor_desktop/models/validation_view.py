"""A model's validation on screen: headline figures, curves, tables and the card."""

from html import escape
from itertools import cycle

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHeaderView,
    QLayout,
    QScrollArea,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from sonocor.classifiers import wording
from sonocor.classifiers.card import Card
from sonocor.classifiers.performance import Validation
from sonocor_desktop import theme
from sonocor_desktop.widgets.panels import Tile, column, label, row, scrolling

_ROW_PX = 26


def validation_view(card: Card) -> QScrollArea:
    parts: list[QWidget | QLayout] = []
    if found := card.validation:
        tiles = []
        for name, value, remark in wording.headlines(card):
            tiles.append(Tile(name, remark))
            tiles[-1].show_value(value)
        parts += [
            row(*tiles),
            label(f"{found.design}. Ranges are 95% confidence intervals.", "muted", wrap=True),
            row(*map(_chart, wording.charts(found)), spacing=14),
            _table(wording.class_rows(found), "Results for each class", narrow=2),
            label("Confusion matrix", "heading"),
            _confusion(found),
        ]
    return scrolling(*parts, label("Model card", "heading"), _facts(card))


def show_card(parent: QWidget, card: Card) -> None:
    dialog = QDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Model card")
    close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    close.rejected.connect(dialog.reject)
    title = label(card.name, "title", wrap=True)
    dialog.setLayout(column(title, validation_view(card), close, margin=12))
    dialog.resize(900, 640)
    dialog.open()


def _facts(card: Card) -> QGridLayout:
    grid = QGridLayout()
    grid.setColumnStretch(1, 1)
    grid.setHorizontalSpacing(16)
    for line, (name, text) in enumerate(card.facts()):
        heading, value = label(name, "muted", wrap=True), label(text, wrap=True)
        heading.setFixedWidth(130)
        heading.setAlignment(Qt.AlignmentFlag.AlignTop)
        value.setAlignment(Qt.AlignmentFlag.AlignTop)
        value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        grid.addWidget(heading, line, 0)
        grid.addWidget(value, line, 1)
    return grid


def _chart(chart: wording.Chart) -> QLayout:
    colours = theme.colours()
    plot = pg.PlotWidget(background=colours.surface, enableMenu=False)
    plot.setFixedHeight(190)
    plot.setAccessibleName(chart.title)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.setEnabled(False)  # so that the wheel scrolls the page
    plot.hideButtons()
    plot.setRange(xRange=(0, chart.x_max), yRange=(0, 1), padding=0.06)
    for side, name in (("bottom", chart.x_label), ("left", chart.y_label)):
        axis = plot.getAxis(side)
        axis.setPen(colours.border)
        axis.setTextPen(colours.muted)
        axis.enableAutoSIPrefix(False)
        axis.setStyle(maxTickLevel=0)
        axis.setLabel(name, color=colours.muted)
        if side == "left" or chart.x_max == 1:
            axis.setTicks([[(value, f"{value:g}") for value in (0, 0.25, 0.5, 0.75, 1)]])
    legend = plot.addLegend(
        (-1, -1), labelTextColor=colours.text, verSpacing=-8, labelTextSize="8pt"
    )
    legend.setBrush(f"{colours.surface}c0")
    guide = pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine)
    plot.plot(np.array(chart.guide), pen=guide, antialias=True)
    for index, ((name, curve), colour) in enumerate(zip(chart.curves, cycle(theme.SERIES))):
        dots = {} if name else {"symbolPen": None, "symbolSize": 6, "symbolBrush": colour}
        key = escape(name) if name and index < len(theme.SERIES) else None
        points = np.clip(curve, 0, (chart.x_max, 1))
        plot.plot(points, pen=pg.mkPen(colour, width=2), antialias=True, name=key, **dots)
    caption = label(chart.caption, "muted")
    return column(label(chart.title, "heading"), plot, caption, spacing=2)


def _table(rows: wording.Rows, name: str, narrow: int = 1) -> QTableWidget:
    header, *body = rows
    table = QTableWidget(len(body), len(header))
    table.setShowGrid(False)
    table.setAccessibleName(name)
    table.setHorizontalHeaderLabels(header)
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
    table.setTabKeyNavigation(False)
    table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(_ROW_PX)
    for line, cells in enumerate(body):
        for place, text in enumerate(cells):
            table.setItem(line, place, item := QTableWidgetItem(text))
            item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
    columns = table.horizontalHeader()
    columns.setFixedHeight(_ROW_PX)
    columns.setMinimumSectionSize(90)
    columns.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    for place in range(narrow):
        columns.setSectionResizeMode(place, QHeaderView.ResizeMode.ResizeToContents)
    table.setFixedHeight(_ROW_PX * len(rows) + (4 if len(header) < 9 else 20))
    return table


def _confusion(found: Validation) -> QTableWidget:
    """Each cell is shaded by its share of its row."""
    table = _table(wording.confusion_rows(found), "Confusion matrix")
    for true, counts in enumerate(found.confusion):
        for called, count in enumerate(counts):
            shade = QColor(theme.colours().accent if true == called else theme.colours().alarm)
            shade.setAlphaF(0.35 * count / max(sum(counts), 1))
            if item := table.item(true, called + 1):
                item.setBackground(shade)
    return table
