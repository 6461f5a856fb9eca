"""The plot of the Method panel."""

import html
from itertools import cycle

import pyqtgraph as pg
from PySide6.QtCore import Qt

from sonocor_desktop import theme
from sonocor_desktop.doppler.method_figures import Figure

_LONG = 5000
"""A curve of more points is a signal: it is decimated for drawing, and can be zoomed."""


class MethodPlot(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(200)
        self.hideButtons()
        self._legend = self.addLegend(offset=(24, 1), labelTextSize="8pt", colCount=2)
        self.getPlotItem().setContentsMargins(0, 8, 6, 0)
        self.getAxis("left").setWidth(58)
        self.getAxis("bottom").setHeight(38)

    def draw(self, figure: Figure) -> None:
        colours, plot = theme.colours(), self.getPlotItem()
        self.setBackground(colours.surface)
        self._legend.setLabelTextColor(colours.text)
        plot.clear()
        plot.setOpacity(1 if figure.curves else 0)
        for side, text, ticks in (
            ("bottom", figure.x_label, figure.x_ticks),
            ("left", figure.y_label, figure.y_ticks),
        ):
            axis = plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            axis.setLabel(text, color=colours.muted)
            axis.resizeEvent()  # centres the new label
            axis.setTicks([list(ticks)] if ticks else None)
        signal = any(len(curve.x) > _LONG for curve in figure.curves)
        for curve, colour in zip(figure.curves, cycle(theme.SERIES)):
            item = plot.plot(
                curve.x,
                curve.y,
                name=html.escape(curve.name) or None,
                pen=pg.mkPen(colour, width=1 if signal else 1.6),
                antialias=not signal,
                symbol="o" if curve.dots else None,
                symbolSize=12 if figure.quadrants else 5,
                symbolBrush=colour,
                symbolPen=None,
            )
            item.setDownsampling(auto=signal, method="peak")
        plot.setMouseEnabled(x=signal, y=False)
        left, right = figure.curves[0].x[[0, -1]] if signal else (None, None)
        plot.setLimits(xMin=left, xMax=right)
        plot.autoRange()
        if self._legend.items:
            low, high = plot.viewRange()[1]
            plot.setYRange(low, high + 0.12 * (high - low), padding=0)
        if figure.quadrants:
            self._draw_quadrants((*figure.quadrants, "undecided", "undecided"))

    def _draw_quadrants(self, names: tuple[str, ...]) -> None:
        muted = theme.colours().muted
        for angle in (0, 90):
            pen = pg.mkPen(muted, style=Qt.PenStyle.DashLine)
            self.addItem(pg.InfiniteLine((0.5, 0.5), angle, pen))
        places = (0.24, 0.72), (0.77, 0.72), (0.24, 0.25), (0.77, 0.25)
        for name, place in zip(names, places, strict=True):
            text = pg.TextItem(name.replace(" ", "\n", 1), muted, anchor=(0.5, 0.5))
            text.setPos(*place)
            self.addItem(text)
        self.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.05)
