"""Tiles that each show a strip of the report: a few seconds, with its title and its beats."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from html import escape

import numpy as np
from PySide6.QtCore import QEvent, QRectF
from PySide6.QtGui import QHelpEvent, QPainter
from PySide6.QtWidgets import QToolTip

from sonocor.ecg import display
from sonocor.ecg.claims.strips import Strip
from sonocor.ecg.findings import findings
from sonocor.ecg.result import Span
from sonocor.ecg.state import LETTERS, EcgState
from sonocor_desktop import theme
from sonocor_desktop.ecg import ink
from sonocor_desktop.ecg.desk import Desk
from sonocor_desktop.ecg.tiles import Tiles
from sonocor_desktop.ecg.wave_marks import wave_marks

_SIZE = 360, 95
_MOST_GAIN = 0.6
"""The height of a millivolt over the width of a second. On paper it is 0.4."""


@dataclass(frozen=True)
class StripTile:
    strip: Strip
    time_s: float
    badge: str
    colour: str


class StripTiles(Tiles):
    """`drawn` holds the keys of the strips whose signal has been on screen."""

    def __init__(self, desk: Desk, tile_at: Callable[[int], StripTile]) -> None:
        super().__init__(desk, _SIZE)
        self._tile_at = tile_at
        self.drawn: set[str] = set()

    @property
    def columns(self) -> int:
        """One or two strips each take the whole width."""
        return super().columns if len(self.chosen) > 2 else 1

    @property
    def rows(self) -> int:
        """A few strips share the whole height."""
        return min(super().rows, max(math.ceil(len(self.chosen) / self.columns), 1))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            for at in self.in_view:
                if self.rect_of(at).contains(event.pos()):
                    title = escape(self._tile_at(at).strip.title)
                    QToolTip.showText(event.globalPos(), f"<qt>{title}</qt>", self)
            return True
        return super().viewportEvent(event)

    def draw(self, painter: QPainter, rect: QRectF, at: int) -> None:
        colours, tile, state = theme.colours(), self._tile_at(at), self.desk.state
        assert state
        strip, left, y = tile.strip, rect.left() + 9, rect.top() + 16
        ink.text(
            painter, left, y, tile.badge, colours.surface, size=10, bold=True, fill=tile.colour
        )
        left += ink.width_of(tile.badge, 10, True) + 9
        title = ink.fitted(strip.title, rect.right() - 6 - left, bold=True)
        ink.text(painter, left, y, title, colours.text, bold=True)
        time, right = self.desk.clock.time(tile.time_s), rect.right() - 6
        if left + ink.width_of(title, bold=True) + ink.width_of(time, 10) + 6 < right:
            ink.text(painter, right, y, time, colours.muted, 1, 10)
        plot = rect.adjusted(4, 32, -4, -3)
        painter.setClipRect(rect.adjusted(2, 22, -2, -2))
        self._leads(painter, plot, strip)
        self._beats(painter, plot, strip, state)
        painter.setClipping(False)
        if not self.desk.problem:
            self.drawn.add(strip.key)

    def _leads(self, painter: QPainter, plot: QRectF, strip: Strip) -> None:
        """As large as fits, but never so large that the noise of a flat line looks like waves."""
        desk = self.desk
        leads = list(strip.leads_in(desk.recording))
        first_s, samples = desk.read(strip.start_s, strip.end_s)
        places, values = display.thinned(samples[leads], round(plot.width()))
        x = self._x_of(plot, strip, first_s + places / desk.recording.fs_hz)
        lows, highs = display.extent(values)
        heights = np.maximum(highs - lows, 0.4 * desk.amplitude)
        scale = plot.height() / max(heights.sum(), 1.2 * desk.amplitude)
        scale = min(scale, _MOST_GAIN * plot.width() / (strip.end_s - strip.start_s) / desk.per_mv)
        middles = (np.cumsum(heights) - heights / 2) * plot.height() / heights.sum()
        for middle, lead, centre in zip(middles, values, (highs + lows) / 2, strict=True):
            y = plot.top() + middle - (lead - centre) * scale
            ink.curve(painter, x, y, theme.colours().text, bold=False)

    def _beats(self, painter: QPainter, plot: QRectF, strip: Strip, state: EcgState) -> None:
        found, shown = findings(state), Span(strip.start_s, strip.end_s)
        beats = slice(*np.searchsorted(found.rhythm.times_s, [shown.start_s, shown.end_s]))
        xs = self._x_of(plot, strip, found.rhythm.times_s[beats])
        for x, label in zip(xs, found.rhythm.labels[beats].tolist(), strict=True):
            colour = ink.label_colours()[label]
            ink.text(painter, x, plot.top() - 1, LETTERS[label], colour, 0.5, 9, label > 0)
        wave_marks(painter, found, shown, plot.translated(0, 1))

    @staticmethod
    def _x_of(plot: QRectF, strip: Strip, times_s: np.ndarray) -> np.ndarray:
        return plot.left() + (times_s - strip.start_s) * plot.width() / (
            strip.end_s - strip.start_s
        )
