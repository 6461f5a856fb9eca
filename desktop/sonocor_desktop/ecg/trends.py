"""Plots through the recording: the overview bar, the rate trend, and ST and QT."""

from itertools import zip_longest

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QWheelEvent

from sonocor.ecg import display, spans
from sonocor.ecg.findings import EcgFindings, findings
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.result import BeatClass, Span
from sonocor.ecg.state import EcgState
from sonocor.ecg.trend import Trend, WavePanel, round_step_s, time_ticks, trend, wave_panels
from sonocor_desktop import theme
from sonocor_desktop.ecg import ink
from sonocor_desktop.ecg.desk import Desk, Pane
from sonocor_desktop.ecg.plots import Plot, fill
from sonocor_desktop.widgets.panels import column, label

_ZOOM_A_NOTCH = 1.5


class TimePlot(Plot):
    """Drag to select. The wheel zooms, and with Shift it moves along the recording."""

    below = 0
    """How far lanes reach under the plot."""

    def __init__(self, desk: Desk, name: str) -> None:
        super().__init__(desk, name)
        self.x_range = (0.0, desk.clock.duration_s)
        desk.moved.connect(self.update)
        desk.selected.connect(self.update)
        desk.zoomed.connect(self._follow_zoom)

    def _follow_zoom(self) -> None:
        self.x_range = self.desk.trend_span.start_s, self.desk.trend_span.end_s
        self.redraw()

    def time_ticks(self) -> list[tuple[float, str]]:
        each_px = 16 + 6 * len(self.desk.clock.time(0))
        return time_ticks(self.desk.clock, *self.x_range, int(self.area.width() / each_px))

    def shade(self, painter: QPainter, found: EcgFindings, *kinds: EpisodeKind) -> None:
        area = self.area
        for kind in kinds:
            rows = found.episodes[kind].overlapping(*self.x_range).rows
            colour = ink.tint(ink.kind_colour(kind), 0.24)
            for left, right in spans.merged(self.x_of(rows) + np.array([0, 0.5])).tolist():
                painter.fillRect(QRectF(left, area.top(), right - left, area.height()), colour)

    def draw_over(self, painter: QPainter) -> None:
        desk, area, accent = self.desk, self.area, theme.colours().accent
        tall = area.height() + self.below
        if span := desk.selection.span:
            left, right = self.x_of(np.array([span.start_s, span.end_s]))
            painter.fillRect(QRectF(left, area.top(), right - left, tall), ink.tint(accent, 0.2))
        if self._band is not None:
            band = self._band.normalized()
            painter.fillRect(
                QRectF(band.left(), area.top(), band.width(), tall), ink.tint(accent, 0.2)
            )
        if desk.end_s >= self.x_range[0] and desk.start_s <= self.x_range[1]:
            left, right = self.x_of(np.array([desk.start_s, desk.end_s]))
            painter.setPen(QColor(theme.colours().text))
            painter.setBrush(ink.tint(accent, 0.12))
            painter.drawRect(QRectF(left - 1, area.top(), right - left + 2, tall))

    def chosen(self, band: QRectF) -> None:
        start_s, end_s = (self.values_at(corner)[0] for corner in (band.topLeft(), band.topRight()))
        if band.width() < 4:
            self.desk.show_time(start_s)
        else:
            self.desk.select_span(start_s, end_s)
            self.desk.scroll_to(start_s)

    def wheelEvent(self, event: QWheelEvent) -> None:
        (start_s, end_s), turn = self.x_range, event.angleDelta()
        length_s = end_s - start_s
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier or abs(turn.x()) > abs(turn.y()):
            self.desk.zoom_trends(start_s - (turn.x() + turn.y()) / 120 * length_s / 8, length_s)
        else:
            self.desk.zoom_trends_at(
                self.values_at(event.position())[0], _ZOOM_A_NOTCH ** (-turn.y() / 120)
            )


class RateTrend(TimePlot):
    """Rate through the recording, over a lane for V beats and one for S."""

    margins = (34, 24, 10, 58)
    below = 38

    def __init__(self, desk: Desk, name: str = "Heart rate /min") -> None:
        super().__init__(desk, name)

    def rate_ticks(self) -> list[tuple[float, str]]:
        low, high = map(int, self.y_range)
        step = 20 * int(np.ceil((high - low) / max(self.area.height(), 1)))
        return [(bpm, str(bpm)) for bpm in range(low, high + 1, step)]

    def draw(self, painter: QPainter, found: EcgFindings | None) -> None:
        if found is None:
            self.frame(painter, self.time_ticks(), [])
            return
        bins, accent = self._bins(found), theme.colours().accent
        self.y_range = bins.range_bpm
        self.frame(painter, self.time_ticks(), self.rate_ticks())
        self.shade(painter, found, *ink.LASTING)
        x = self.x_of(bins.centres_s)
        for first, stop in zip(*spans.runs_of(np.isfinite(bins.min_bpm)), strict=True):
            there, back = slice(first, stop), np.arange(first, stop)[::-1]
            outline = self.y_of(np.r_[bins.max_bpm[there], bins.min_bpm[back]])
            fill(painter, np.r_[x[there], x[back]], outline, ink.tint(accent, 0.22))
        ink.curve(painter, x, self.y_of(bins.mean_bpm), accent, bold=False)
        self._lanes(painter, bins)
        self._flags(painter, found)

    def _bins(self, found: EcgFindings) -> Trend:
        shown = Span(*self.x_range)
        if shown == Span(0, found.state.duration_s):
            return found.trend
        step_s = round_step_s(max((shown.end_s - shown.start_s) / self.area.width(), 2))
        return trend(found.rhythm, step_s, self.desk.clock.offset_s, shown)

    def _lanes(self, painter: QPainter, bins: Trend) -> None:
        lane, lanes = self.below / 2, ((BeatClass.V, bins.v_beats), (BeatClass.S, bins.s_beats))
        for place, (beat, counts) in enumerate(lanes, 1):
            floor, colour = self.area.bottom() + place * lane, ink.label_colours()[beat]
            heights = np.ceil((lane - 1) * counts / max(counts.max(), 1))
            self.bars(painter, self.x_of(bins.edges_s), floor - heights, floor, colour)
            ink.text(painter, self.area.left() - 5, floor, beat.name, colour, 1, 9, True)

    def _flags(self, painter: QPainter, found: EcgFindings) -> None:
        assert self.desk.state
        colours, (start_s, end_s) = theme.colours(), self.x_range
        flag = ink.polygon([-4, 4, 0], np.array([-3, -3, 3]) + self.area.top())
        for times_s, colour in (
            (np.array([episode.start_s for episode in found.urgent]), colours.alarm),
            (np.array([entry.time_s for entry in self.desk.state.diary]), colours.warning),
        ):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            shown_s = times_s[(times_s >= start_s) & (times_s <= end_s)]
            for x in np.unique(self.x_of(shown_s).round()).tolist():
                painter.drawPolygon(flag.translated(x, 0))


class Overview(RateTrend):
    """The whole recording under the trace. Dragging on it moves the trace, and a zoomed trend."""

    margins = (34, 6, 10, 34)
    below = 18

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Overview of the recording")
        self.setFixedHeight(72)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def _follow_zoom(self) -> None:
        self.update()

    def rate_ticks(self) -> list[tuple[float, str]]:
        return [(self.y_range[1], f"{self.y_range[1]:.0f}")]

    def draw_over(self, painter: QPainter) -> None:
        super().draw_over(painter)
        zoomed = self.desk.trend_span
        if (zoomed.start_s, zoomed.end_s) != self.x_range:
            left, right = self.x_of(np.array([zoomed.start_s, zoomed.end_s]))
            painter.fillRect(QRectF(left, 0, max(right - left, 2), 3), theme.colours().accent)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        desk, time_s = self.desk, self.values_at(event.position())[0]
        length_s = desk.trend_span.end_s - desk.trend_span.start_s
        desk.centre_on(time_s)
        if length_s < desk.clock.duration_s:
            desk.zoom_trends(time_s - length_s / 2, length_s)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class WavePlot(TimePlot):
    """One panel of the ST and QT trends."""

    margins = (40, 24, 10, 20)

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "")
        self.panel: WavePanel | None = None

    def draw(self, painter: QPainter, found: EcgFindings | None) -> None:
        if not (found and (panel := self.panel)):
            return
        low, high = self.y_range = panel.limits
        values = [(value, f"{value:g}") for value in (low, (low + high) / 2, high)]
        self.frame(painter, self.time_ticks(), values)
        self.shade(painter, found, EpisodeKind.ST_SHIFT, EpisodeKind.UNREADABLE)
        shown = slice(*np.searchsorted(panel.times_s, self.x_range))
        times_s, right = panel.times_s[shown], self.area.right()
        colours = (ink.label_colours()[each] for each in (BeatClass.S, BeatClass.V, BeatClass.Q))
        for (name, series), colour in zip(panel.series.items(), colours, strict=False):
            if len(times_s):
                places, thin = display.thinned(series[None, shown], self.width())
                x = self.x_of(np.interp(places, np.arange(len(times_s)), times_s))
                ink.curve(painter, x, self.y_of(thin[0]), colour)
            ink.text(painter, right, 16, name, colour, 1, bold=True)
            right -= ink.width_of(name, bold=True) + 10


class WaveTrends(Pane):
    """ST over QTcF, or why there is neither."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.plots = WavePlot(desk), WavePlot(desk)
        self.why_not = label(role="muted", wrap=True)
        self.why_not.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(*self.plots, self.why_not, spacing=0))

    def fill(self, state: EcgState) -> None:
        found = findings(state)
        panels = wave_panels(found.wave_trend, self.desk.recording.leads)
        for plot, panel in zip_longest(self.plots, panels):
            plot.panel = panel
            plot.setAccessibleName(panel.name if panel else "")
            plot.setVisible(panel is not None)
            plot.redraw()
        reason = found.unassessed.get(EpisodeKind.ST_SHIFT, "too few clear normal beats")
        self.why_not.setText(f"ST and QT cannot be assessed: {reason}.")
        self.why_not.setVisible(not panels)
