"""A grid of small ECG pictures that can be selected like files. Only those in view are drawn."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from sonocor.core.progress import Progress
from sonocor.ecg import display
from sonocor_desktop import theme
from sonocor_desktop.ecg import ink
from sonocor_desktop.ecg.desk import Desk

_KEPT_PICTURES = 4000
_GAP = 6


@dataclass(frozen=True)
class Tile:
    """The signal around each of `samples`, superimposed, under a badge and two short texts."""

    samples: Sequence[int]
    badge: str
    colour: str
    title: str
    remark: str = ""


class Tiles(QAbstractScrollArea):
    """`chosen` says which tiles are selected, and `current` which has the keyboard."""

    picked = Signal()
    activated = Signal()

    def __init__(
        self,
        desk: Desk,
        tile_at: Callable[[int], Tile],
        size: tuple[int, int],
        window_s: tuple[float, float] = display.BEAT_WINDOW_S,
    ) -> None:
        super().__init__()
        self.desk, self._tile_at, self._size, self._window_s = desk, tile_at, size, window_s
        self.chosen = np.zeros(0, bool)
        self.current = self._anchor = 0
        self.pictures: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._loading = False
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        desk.restyled.connect(self.viewport().update)

    @property
    def columns(self) -> int:
        return max(self.viewport().width() // self._size[0], 1)

    @property
    def rows(self) -> int:
        return max(round(self.viewport().height() / self._size[1]), 1)

    @property
    def in_view(self) -> range:
        first = self.verticalScrollBar().value() * self.columns
        return range(first, min(first + self.rows * self.columns, len(self.chosen)))

    def show_tiles(self, chosen: np.ndarray) -> None:
        """Show as many tiles as `chosen` has values, with those that are true selected."""
        self.chosen = chosen
        if not (self.current < len(chosen) and chosen[self.current]):
            self.current = self._anchor = int(chosen.argmax()) if len(chosen) else 0
        self._lay_out()
        if chosen.any():
            self._reveal()

    def unselect(self) -> None:
        self.chosen = np.zeros_like(self.chosen)
        self.viewport().update()

    def pick(self, at: int, keys: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier) -> None:
        if not len(self.chosen):
            return
        self.current = at = min(max(at, 0), len(self.chosen) - 1)
        if not keys & Qt.KeyboardModifier.ControlModifier:
            self.chosen = np.zeros_like(self.chosen)
        if keys & Qt.KeyboardModifier.ShiftModifier:
            self.chosen[min(at, self._anchor) : max(at, self._anchor) + 1] = True
        else:
            self.chosen[at], self._anchor = not self.chosen[at], at
        self._reveal()
        self.picked.emit()

    def rect_of(self, at: int) -> QRectF:
        row, column = divmod(at - self.in_view.start, self.columns)
        width = (self.viewport().width() - _GAP) / self.columns
        height = (self.viewport().height() - _GAP) / self.rows
        return QRectF(_GAP + column * width, _GAP + row * height, width - _GAP, height - _GAP)

    def _lay_out(self) -> None:
        bar = self.verticalScrollBar()
        bar.setRange(0, max(math.ceil(len(self.chosen) / self.columns) - self.rows, 0))
        bar.setPageStep(self.rows)
        self.viewport().update()

    def _reveal(self) -> None:
        bar, row = self.verticalScrollBar(), self.current // self.columns
        bar.setValue(min(max(bar.value(), row - self.rows + 1), row))
        self.viewport().update()

    def resizeEvent(self, event: QEvent) -> None:
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for at in self.in_view:
            keep = event.button() is Qt.MouseButton.RightButton and self.chosen[at]
            if self.rect_of(at).contains(event.position()) and not keep:
                self.pick(at, event.modifiers())
                return

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.activated.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, page, count = Qt.Key, self.rows * self.columns, len(self.chosen)
        moves = {
            (key.Key_Left, key.Key_Right): 1,
            (key.Key_Up, key.Key_Down): self.columns,
            (key.Key_PageUp, key.Key_PageDown): page,
            (key.Key_Home, key.Key_End): count,
        }
        steps: dict[int, int] = {back: -by for (back, _), by in moves.items()}
        steps |= {on: by for (_, on), by in moves.items()}
        if event.key() in steps:
            step = steps[event.key()] if self.chosen.any() else 0
            self.pick(self.current + step, event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        elif event.matches(QKeySequence.StandardKey.SelectAll) and count:
            self.chosen = np.ones_like(self.chosen)
            self.viewport().update()
            self.picked.emit()
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        tiles = {at: self._tile_at(at) for at in self.in_view}
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), theme.colours().window)
            for at, tile in tiles.items():
                self._draw(painter, self.rect_of(at), tile, self.chosen[at])
        wanted = [sample for tile in tiles.values() for sample in tile.samples]
        self._load([sample for sample in wanted if sample not in self.pictures])

    def _draw(self, painter: QPainter, rect: QRectF, tile: Tile, chosen: bool) -> None:
        colours, look = theme.colours(), self.desk.look
        edge = colours.accent if chosen else colours.border
        ink.box(painter, rect, colours.selection if chosen else colours.surface, edge, 1 + chosen)
        plot, leads = rect.adjusted(3, 22, -3, -3), look.leads[:2]
        lane = plot.height() / len(leads)
        scale = 0.07 * lane * look.mm_per_mv / self.desk.amplitude
        baselines = plot.top() + self.desk.baselines(leads, plot.height(), scale)
        several = len(tile.samples) > 1
        colour = ink.tint(colours.text, 0.38 if several else 1)
        painter.setClipRect(rect.adjusted(2, 2, -2, -2))
        for along, values in filter(None, map(self.pictures.get, tile.samples)):
            x = plot.left() + along * plot.width()
            for lead, baseline in zip(leads, baselines, strict=True):
                ink.curve(painter, x, baseline - values[lead] * scale, colour, bold=False)
        painter.setClipping(False)
        left, y = rect.left() + 9, rect.top() + 17
        ink.text(painter, left, y, tile.badge, colours.surface, bold=True, fill=tile.colour)
        ink.text(painter, left + 7 * len(tile.badge) + 9, y, tile.title, colours.text, bold=several)
        ink.text(painter, rect.right() - 6, y, tile.remark, colours.muted, 1, 10)

    def _load(self, samples: list[int]) -> None:
        """Read the missing pictures in a job, one batch at a time."""
        if self._loading or not samples:
            return
        recording, window_s, columns = self.desk.recording, self._window_s, self._size[0]

        def read(progress: Progress) -> dict[int, tuple[np.ndarray, np.ndarray]]:
            pictures = {}
            for sample in samples:
                progress(0, "")
                whole = display.picture(recording, sample, window_s)
                places, values = display.thinned(whole, columns // 2)
                pictures[sample] = places / whole.shape[1], values
            return pictures

        def arrived(pictures: dict[int, tuple[np.ndarray, np.ndarray]]) -> None:
            self._loading = False
            if len(self.pictures) > _KEPT_PICTURES:
                self.pictures.clear()
            self.pictures |= pictures
            self.viewport().update()

        self._loading = True
        self.desk.jobs.start("", read, arrived, owner=self)
