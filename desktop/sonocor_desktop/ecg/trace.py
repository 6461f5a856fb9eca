"""The trace under the mouse: selecting, scrolling, zooming and the callipers."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QWheelEvent

from sonocor.ecg.result import Span
from sonocor_desktop import theme
from sonocor_desktop.ecg import ink
from sonocor_desktop.ecg.desk import Desk, Selection
from sonocor_desktop.ecg.paper import BOTTOM, TOP, Paper

_REACH_PX = 14


@dataclass(frozen=True)
class Leg:
    """One point of the callipers: its time, and its height above the middle of the paper."""

    time_s: float
    mv: float = 0.0


class Trace(Paper):
    """`legs` are the two points of the callipers while they are out."""

    zoomed = Signal(int)

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.legs: tuple[Leg, Leg] | None = None
        self._pressed_s: float | None = None
        self._pressed_at = QPointF()
        self._dragging = False
        self._turned = 0.0
        self._anchor = self._reached = 0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("ECG trace")

    @property
    def measured(self) -> Span | None:
        return Span(*sorted(leg.time_s for leg in self.legs)) if self.legs else None

    @property
    def reading(self) -> str:
        """What the callipers span, in ms, as a rate, and in mV."""
        assert self.legs
        one, other = self.legs
        seconds, mv = abs(other.time_s - one.time_s), abs(other.mv - one.mv)
        parts = [f"{1000 * seconds:,.0f} ms"]
        if seconds >= 0.2:
            parts.append(f"{60 / seconds:.0f}/min")
        if mv and self.desk.recording.calibrated:
            parts.append(f"{mv:.2f} mV")
        return " · ".join(parts)

    def show_callipers(self, shown: bool) -> None:
        place_s = self.desk.place_s
        self.legs = (Leg(place_s - 0.04), Leg(place_s + 0.36)) if shown else None
        self.setCursor(Qt.CursorShape.CrossCursor if shown else Qt.CursorShape.ArrowCursor)
        self.update()

    def step(self, direction: int, extend: bool = False) -> None:
        """Select the next or previous beat, or move the first or second leg of the callipers."""
        desk, state = self.desk, self.desk.state
        if self.legs:
            legs = list(self.legs)
            legs[extend] = replace(legs[extend], time_s=legs[extend].time_s + direction * 0.004)
            self.legs = legs[0], legs[1]
            self.update()
        elif state and len(state.beats):
            visible = state.between(desk.start_s, desk.end_s)
            if self._reached in visible and self._reached in desk.selection.indices:
                index = int(np.clip(self._reached + direction, 0, len(state.beats) - 1))
            else:
                index = self._anchor = state.beats.nearest(desk.place_s * state.fs_hz)
                if desk.selection.indices.tolist() == [index] and not extend:
                    index = int(np.clip(index + direction, 0, len(state.beats) - 1))
            self._choose(index, extend)
            if not 0.1 < (state.time_s(index) - desk.start_s) / desk.window_s < 0.9:
                desk.centre_on(state.time_s(index))

    def _choose(self, index: int, extend: bool) -> None:
        state = self.desk.state
        assert state
        self._reached = index
        if extend and self._anchor in self.desk.selection.indices:
            self.desk.select_span(state.time_s(self._anchor), state.time_s(index))
        else:
            self._anchor = index
            self.desk.select(Selection(np.array([index])))

    def _click(self, x: float, extend: bool) -> None:
        state, time_s = self.desk.state, self.time_at(x)
        if state and len(state.beats):
            index = state.beats.nearest(time_s * state.fs_hz)
            if abs(self.x_of(state.time_s(index)) - x) <= _REACH_PX:
                self._choose(index, extend)
                return
        self.desk.select(Selection(cursor_s=min(max(time_s, 0), self.desk.clock.duration_s)))

    def _leg_at(self, point: QPointF) -> Leg:
        return Leg(self.time_at(point.x()), (self.height() / 2 - point.y()) / self.px_per_mv)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = self._pressed_at = event.position()
        self._pressed_s, self._dragging = self.time_at(point.x()), False
        if event.button() is Qt.MouseButton.RightButton:
            span = self.desk.selection.span
            if not (span and span.start_s <= self._pressed_s <= span.end_s):
                self._click(point.x(), False)
            self._pressed_s = None
        elif self.legs:
            far, near = sorted(self.legs, key=lambda leg: -abs(self.x_of(leg.time_s) - point.x()))
            grabbed = abs(self.x_of(near.time_s) - point.x()) <= 5
            self.legs = far if grabbed else self._leg_at(point), self._leg_at(point)
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Dragging selects, but on the time axis or with the middle button it moves the paper."""
        if self._pressed_s is None:
            return
        point, desk = event.position(), self.desk
        self._dragging |= abs(point.x() - self._pressed_at.x()) > 4
        on_axis = self._pressed_at.y() > self.height() - BOTTOM
        if on_axis or event.buttons() & Qt.MouseButton.MiddleButton:
            desk.scroll_to(desk.start_s + self._pressed_s - self.time_at(point.x()))
        elif self.legs:
            self.legs = self.legs[0], self._leg_at(point)
            self.update()
        elif self._dragging:
            desk.select_span(self._pressed_s, self.time_at(point.x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed_s is not None and not self._dragging and not self.legs:
            extend = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._click(event.position().x(), extend)
        self._pressed_s = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = (event.angleDelta().y() + event.angleDelta().x()) / 120
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.desk.scroll_to(self.desk.start_s - notches * self.desk.window_s / 8)
            return
        self._turned += notches  # a touchpad sends a notch in many small parts
        if abs(self._turned) >= 1:
            self.zoomed.emit(1 if self._turned > 0 else -1)
            self._turned = 0.0

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        if not self.legs:
            return
        colours = theme.colours()
        xs = [self.x_of(leg.time_s) for leg in self.legs]
        ys = [self.height() / 2 - leg.mv * self.px_per_mv for leg in self.legs]
        painter.setPen(QColor(colours.accent))
        painter.drawLines([QLineF(x, TOP, x, self.height() - BOTTOM) for x in xs])
        painter.setPen(QPen(QColor(colours.accent), 1, Qt.PenStyle.DashLine))
        painter.drawLines([QLineF(min(xs) - 8, y, max(xs) + 8, y) for y in set(ys)])
        x, y = np.clip(np.mean(xs), 110, self.width() - 110), TOP + 20
        ink.text(painter, x, y, self.reading, colours.on_accent, 0.5, 13, True, colours.accent)
