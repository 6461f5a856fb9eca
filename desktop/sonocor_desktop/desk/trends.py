"""How a patient's measurements have moved: the latest in figures, and all of them in a plot."""

from dataclasses import dataclass
from datetime import date
from itertools import cycle

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPixmap, QWheelEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from sonocor.study.store.worklist import Worklist
from sonocor_desktop import theme
from sonocor_desktop.widgets.panels import column, label, row

Lines = dict[str, dict[date, float]]

_PLOT_HEIGHT, _DAYS_IN_FIGURES, _FIGURE_WIDTH = 170, 4, 84
_BLUE, _ORANGE = theme.SERIES[:2]
_COLOURS = {"Supraventricular": _BLUE, "Ventricular": _ORANGE}
"""As their beats have on the trace."""


@dataclass(frozen=True)
class Chart:
    """`codes` are those of findings, each with its line's name, or "" for a line for each site.

    Where some of its `main_sites` have been measured, only they are shown.
    """

    title: str
    codes: dict[str, str]
    decimals: int = 0
    lowest: bool = False
    main_sites: tuple[str, ...] = ()

    def lines(self, worklist: Worklist, patient_key: int) -> Lines:
        lines = {
            name or site or "Site not given": values
            for code, name in self.codes.items()
            for site, values in worklist.trend(patient_key, code, self.lowest).items()
        }
        main = {name: lines[name] for name in lines if set(name.split()) & set(self.main_sites)}
        return main or lines

    def figure(self, value: float | None) -> str:
        """What is there, however little, is never shown as zero."""
        if value is None:
            return "–"
        least = 10.0**-self.decimals
        return f"<{least:g}" if 0 < value <= least / 2 else f"{value:.{self.decimals}f}"


_BURDENS = {"s_burden_pct": "Supraventricular", "v_burden_pct": "Ventricular"}
CHARTS = (
    Chart("Peak systolic velocity, cm/s", {"psv_cm_s": ""}, main_sites=("ICA", "CCA")),
    Chart("Intima-media thickness, mm", {"imt_mm": ""}, decimals=2),
    Chart("Plaque area, mm²", {"area_mm2": ""}, decimals=1),
    Chart("Grey-scale median", {"gsm": ""}, lowest=True),
    Chart("Ectopic burden, % of beats", _BURDENS, decimals=1),
    Chart("AF burden, % of time", {"af_burden_pct": "AF"}, decimals=1),
    Chart("Intervals, ms", {"pr_ms": "PR", "qrs_ms": "QRS", "qtcf_ms": "QTcF"}),
)


@dataclass(frozen=True)
class _Line:
    name: str
    values: dict[date, float]
    colour: str
    mark: str


class Trend(QWidget):
    """One chart. It has a plot once something has been measured on two days."""

    def __init__(self, chart: Chart, lines: Lines) -> None:
        super().__init__()
        looks = zip(lines.items(), cycle(theme.SERIES), cycle("ostd+"))
        drawn = [
            _Line(name, v, _COLOURS.get(name, usual), mark) for (name, v), usual, mark in looks
        ]
        days = sorted({day for values in lines.values() for day in values})
        plotted = any(len(values) > 1 for values in lines.values())
        table = QGridLayout()
        table.setSpacing(5)
        table.setColumnStretch(0, 1)
        table.addWidget(label(chart.title, "heading"), 0, 0)
        for index, line in enumerate(drawn, 1):
            key = [self._key(line)] if plotted else []
            table.addLayout(name := row(*key, label(line.name)), index, 0)
            name.setStretch(len(key), 1)
        for place, day in enumerate(days[-_DAYS_IN_FIGURES:], 1):
            figures = (label(chart.figure(line.values.get(day))) for line in drawn)
            table.setColumnMinimumWidth(place, _FIGURE_WIDTH)
            for index, cell in enumerate((label(f"{day:%d %b %Y}", "muted"), *figures)):
                table.addWidget(cell, index, place, Qt.AlignmentFlag.AlignRight)
        self.setLayout(column(table, *([_Plot(drawn, days)] if plotted else []), spacing=8))

    def _key(self, line: _Line) -> QLabel:
        ratio, key = self.devicePixelRatioF(), QLabel()
        picture = QPixmap(round(12 * ratio), round(12 * ratio))
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(6, 6)
            painter.scale(10, 10)
            painter.fillPath(
                pg.graphicsItems.ScatterPlotItem.Symbols[line.mark], QColor(line.colour)
            )
        key.setPixmap(picture)
        return key


class _Plot(pg.PlotWidget):
    def __init__(self, lines: list[_Line], days: list[date]) -> None:
        c = theme.colours()
        super().__init__(background=c.surface, enableMenu=False)
        self.setFixedHeight(_PLOT_HEIGHT)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setStyleSheet("border: none")
        self.setMouseEnabled(False, False)
        self.hideButtons()
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(c.border)
            self.getAxis(side).setTextPen(c.muted)
        self.getAxis("left").setWidth(36)
        self.getAxis("left").setStyle(maxTickLevel=0)
        self.getAxis("left").setGrid(150)
        for line in lines:
            marks = {"symbol": line.mark, "symbolBrush": line.colour, "symbolPen": None}
            x, y = [day.toordinal() for day in line.values], list(line.values.values())
            self.plot(
                x, y, pen=pg.mkPen(line.colour, width=2), antialias=True, symbolSize=9, **marks
            )
        first, last = days[0].toordinal(), days[-1].toordinal()
        ticks = [(day.toordinal(), f"{day:%d %b %Y}") for day in (days[0], days[-1])]
        self.getAxis("bottom").setTicks([ticks])
        room = (last - first) / 8
        highest = max(max(line.values.values()) for line in lines)
        self.setRange(
            xRange=(first - room, last + room), yRange=(0, 1.15 * highest or 1), padding=0.02
        )

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # so that the page scrolls
