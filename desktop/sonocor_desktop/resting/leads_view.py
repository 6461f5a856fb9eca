"""The leads as on a cart's paper, with the previous ECG's under them if asked for."""

from collections.abc import Collection, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QScrollArea

from sonocor.ecg import display
from sonocor.ecg.resting import sheet
from sonocor.ecg.resting.sheet import Cell, Row
from sonocor.ecg.state import LETTERS, EcgState
from sonocor_desktop import theme
from sonocor_desktop.ecg import ink
from sonocor_desktop.resting.paper import Paper, earlier_colour

_PICK_S = 0.15


class LeadsView(Paper):
    """`selected` is the sample of the beat that the clinician picked, if any."""

    picked = Signal()

    def __init__(self) -> None:
        super().__init__("The leads")
        self.rows: Sequence[Row] = ()
        self.earlier: Collection[Row] = ()
        self.lit: Collection[str] = ()
        self.state: EcgState | None = None
        self.selected: int | None = None
        self.baselines_mm = np.empty(0)

    @property
    def px_per_mm(self) -> float:
        return self.width() / sheet.WIDTH_MM

    @property
    def selected_index(self) -> int | None:
        if self.state is None or self.selected is None:
            return None
        return next(iter(self.state.beats.find(np.array([self.selected])).tolist()), None)

    def fit(self, width_px: int, least_height_px: int) -> None:
        px_per_mm = width_px / sheet.WIDTH_MM
        height_mm = max(least_height_px / px_per_mm, sheet.height_needed_mm(self.rows))
        self.baselines_mm = sheet.baselines_mm(self.rows, height_mm) if self.rows else np.empty(0)
        self.resize(width_px, round(height_mm * px_per_mm))
        self.update()

    def select(self, sample: int | None) -> None:
        self.selected = sample
        self.update()
        self.picked.emit()

    def step(self, beats: int) -> None:
        """Select the next beat or the one before."""
        if self.state and len(samples := self.state.beats.samples):
            index = 0 if self.selected_index is None else self.selected_index + beats
            self.select(int(samples[np.clip(index, 0, len(samples) - 1)]))

    def place_of(self, time_s: float) -> QPointF | None:
        """Where a time lies on the rhythm rows."""
        for row, y_mm in zip(self.rows, self.baselines_mm, strict=True):
            cell = row.cells[0]
            if row.lettered and row not in self.earlier and cell.start_s <= time_s < cell.end_s:
                return QPointF(cell.x_of(time_s), y_mm) * self.px_per_mm
        return None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not (self.state and len(self.state.beats) and self.rows):
            return
        place_mm = event.position() / self.px_per_mm
        row = self.rows[int(np.abs(self.baselines_mm - place_mm.y()).argmin())]
        cell = next((each for each in row.cells if place_mm.x() < each.right_mm), row.cells[-1])
        time_s = cell.start_s + (place_mm.x() - cell.left_mm) / sheet.MM_PER_S
        index = self.state.beats.nearest(time_s * self.state.fs_hz)
        near = abs(self.state.time_s(index) - time_s) < _PICK_S and row not in self.earlier
        self.select(int(self.state.beats.samples[index]) if near else None)

    def draw(self, painter: QPainter, shown: QRectF) -> None:
        scale = self.px_per_mm
        for row, y_mm in zip(self.rows, self.baselines_mm, strict=True):
            above, below = (scale * profile.max() for profile in row.reach)
            if shown.top() - below <= y_mm * scale <= shown.bottom() + above:
                self._row(painter, row, y_mm * scale)

    def _row(self, painter: QPainter, row: Row, y: float) -> None:
        scale, colours, own = self.px_per_mm, theme.colours(), row not in self.earlier
        plain = colours.text if own else earlier_colour()
        if row.calibrated:
            ink.curve(
                painter,
                sheet.PULSE_MM[0] * scale,
                y - sheet.PULSE_MM[1] * scale,
                colours.muted,
                False,
            )
        for cell in row.cells:
            lit = own and cell.lead in self.lit
            left, width = cell.left_mm * scale, (cell.right_mm - cell.left_mm) * scale
            if lit:
                painter.fillRect(
                    QRectF(left, y - 9 * scale, width, 15 * scale), ink.tint(ink.HIGHLIGHT, 0.16)
                )
            if own:
                self._beats(painter, cell, y, row.lettered)
            places, (y_mm,) = display.thinned(cell.y_mm[None], round(2 * width))
            colour = colours.accent if lit else plain
            if len(places):
                x_mm = np.interp(places, np.arange(len(cell.x_mm)), cell.x_mm)
                ink.curve(painter, x_mm * scale, y - y_mm * scale, colour)
            ink.text(
                painter, left + 3, y - row.name_mm(cell) * scale, row.name(cell), colour, bold=True
            )
            if cell is not row.cells[0]:
                ink.curve(painter, np.full(2, left), y + np.array([-3, 3]) * scale, colours.muted)

    def _beats(self, painter: QPainter, cell: Cell, y: float, lettered: bool) -> None:
        if self.state is None:
            return
        scale, beats = self.px_per_mm, self.state.beats
        for index in self.state.between(cell.start_s, cell.end_s):
            time_s, label = self.state.time_s(index), beats.labels[index]
            if beats.samples[index] == self.selected:
                box = QRectF(
                    (cell.x_of(time_s) - 2.5) * scale, y - 12 * scale, 5 * scale, 20 * scale
                )
                painter.fillRect(box, ink.tint(ink.HIGHLIGHT, 0.3))
            if lettered:
                x_mm, above_mm = cell.letter_place(time_s)
                colour = ink.label_colours()[label]
                ink.text(
                    painter,
                    x_mm * scale,
                    y - above_mm * scale,
                    LETTERS[label],
                    colour,
                    0.4,
                    10,
                    label > 0,
                )


class LeadsArea(QScrollArea):
    """Keeps the paper `zoom` times as wide as itself."""

    def __init__(self) -> None:
        super().__init__()
        self.view, self.zoom = LeadsView(), 1.0
        self.setWidget(self.view)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setFocusProxy(self.view)
        self.view.picked.connect(self._follow)

    def refit(self) -> None:
        room = self.viewport().size()
        self.view.fit(round(max(room.width(), 200) * self.zoom), room.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.refit()

    def show_time(self, time_s: float) -> None:
        if place := self.view.place_of(time_s):
            self.ensureVisible(round(place.x()), round(place.y()), 80, 50)

    def _follow(self) -> None:
        state, index = self.view.state, self.view.selected_index
        if state and index is not None and not self.view.underMouse():
            self.show_time(state.time_s(index))
