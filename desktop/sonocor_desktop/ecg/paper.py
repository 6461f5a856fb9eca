"""The trace as it is drawn: leads on ECG paper, with beats, episodes and the selection."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from sonocor.ecg import display, spans
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind, Trait, kinds_with
from sonocor.ecg.result import BeatClass, Span
from sonocor.ecg.state import LETTERS, EcgState, SetBy
from sonocor.ecg.trend import time_ticks
from sonocor.ecg.wording import beat_line, episode_title
from sonocor_desktop import theme
from sonocor_desktop.ecg import ink
from sonocor_desktop.ecg.desk import Desk
from sonocor_desktop.ecg.wave_marks import wave_marks

TOP = 32
"""The height of the rows of letters and of P waves."""
BOTTOM = 18
"""The height of the time axis."""

_PULSE_MM = 8
_CAPTION_PX = 18
_PX_FOR_A_CAPTION = 140
_WHOLE_S = 11.0
_SHADED = (*kinds_with(Trait.HIDES_BEATS), EpisodeKind.PAUSE)


class Paper(QWidget):
    """With `twelve_lead`, every lead is shown, in columns of three over a rhythm lead."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.twelve_lead = False
        self.px_per_mm = 4
        self.setMinimumHeight(150)
        for signal in desk.changed, desk.moved, desk.selected:
            signal.connect(self.update)
        desk.restyled.connect(self.rescale)

    @property
    def left(self) -> float:
        return _PULSE_MM * self.px_per_mm

    @property
    def px_per_s(self) -> float:
        return self.px_per_mm * self.desk.look.mm_per_s

    @property
    def px_per_mv(self) -> float:
        return self.px_per_mm * self.desk.look.mm_per_mv

    def x_of(self, time_s: float) -> float:
        return self.left + (time_s - self.desk.start_s) * self.px_per_s

    def time_at(self, x: float) -> float:
        return self.desk.start_s + (x - self.left) / self.px_per_s

    def rescale(self) -> None:
        """A millimetre is four pixels, or three where height or a resting ECG needs the room."""
        resting = self.twelve_lead or self.desk.clock.duration_s <= _WHOLE_S
        narrow = resting and self.width() < 4 * (250 + _PULSE_MM)
        self.px_per_mm = 3 if narrow or self.height() < 150 * len(self.desk.look.leads) else 4
        self.desk.set_window(max(self.width() - self.left, 1) / self.px_per_s)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.rescale()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw(painter)

    def draw(self, painter: QPainter) -> None:
        desk, colours = self.desk, theme.colours()
        self._grid(painter)
        painter.setClipRect(QRectF(self.left, 0, self.width(), self.height()))
        if desk.state:
            self._shades(painter, desk.state)
        painter.setClipRect(0, TOP, self.width(), self.height() - TOP - BOTTOM)
        self._leads(painter)
        painter.setClipping(False)
        if desk.state:
            self._letters(painter, desk.state)
            self._captions(painter, desk.state)
            if desk.look.mm_per_s >= 12.5:
                area = QRectF(self.left, TOP, self.width() - self.left, 0)
                wave_marks(painter, findings(desk.state), Span(desk.start_s, desk.end_s), area)
        end_s = min(desk.end_s, desk.clock.duration_s)
        most = round((end_s - desk.start_s) * self.px_per_s / 130)
        for time_s, words in time_ticks(desk.clock, desk.start_s, end_s, most):
            x = self.x_of(time_s)
            painter.fillRect(QRectF(x, self.height() - BOTTOM, 1, 8), colours.muted)
            if x + 7 * len(words) < self.width():
                ink.text(painter, x + 4, self.height() - 5, words, colours.muted)
        if desk.state and (number := len(desk.selection.indices)):
            first = desk.selection.indices[0]
            words = f"{number:,} beats selected" if number > 1 else beat_line(desk.state, first)
            corner = self.width() - 8, self.height() - BOTTOM - 7
            ink.text(painter, *corner, words, colours.text, 1, fill=colours.selection)
        if desk.problem:
            middle = self.width() / 2, self.height() / 2
            ink.text(
                painter, *middle, desk.problem, colours.alarm, 0.5, 13, fill=colours.alarm_fill
            )

    def _cells(self) -> Iterator[tuple[int, float, float, float]]:
        """Each lead, the shares of the width at which it starts and ends, and its baseline."""
        look, count = self.desk.look, len(self.desk.recording.leads)
        tall, mm = self.height() - TOP - BOTTOM, self.px_per_mm
        cells = [(lead, 0.0, 1.0) for lead in look.leads]
        heights = self.desk.baselines(look.leads, tall, self.px_per_mv / self.desk.per_mv)
        if self.twelve_lead:
            share = min(self.desk.clock.duration_s / self.desk.window_s, 1) / math.ceil(count / 3)
            cells = [(n, n // 3 * share, (n // 3 + 1) * share) for n in range(count)] + cells[:1]
            heights = (np.r_[np.arange(count) % 3, 3] + 0.55) * tall / 4
        for cell, height in zip(cells, heights, strict=True):
            yield *cell, TOP + round(height / mm) * mm + 0.5

    def _grid(self, painter: QPainter) -> None:
        """The large squares stay on round times as the paper moves."""
        width, tall, square = self.width(), self.height() - TOP - BOTTOM, 5 * self.px_per_mm
        for top, height in (0, TOP), (TOP + tall, BOTTOM):
            painter.fillRect(0, top, width, height, theme.colours().surface)
        origin = round(self.x_of(-(self.desk.clock.offset_s % 1)))
        ratio = self.devicePixelRatioF()
        sheet = _sheet(width + square, tall, self.px_per_mm, ratio, ink.paper_colours())
        painter.drawImage(origin % square - square, TOP, sheet)

    def _leads(self, painter: QPainter) -> None:
        desk, colours = self.desk, theme.colours()
        first_s, samples = desk.read(desk.start_s, desk.end_s)
        width, cells = self.width() - self.left, list(self._cells())
        leads = sorted({lead for lead, *_ in cells})
        places, values = display.thinned(samples[leads], round(width * self.devicePixelRatioF()))
        x = self.x_of(first_s) + places * (self.px_per_s / desk.recording.fs_hz)
        lowest = self.height() - BOTTOM - 2
        for lead, start, end, baseline in cells:
            left = self.left + start * width
            part = slice(*np.searchsorted(x, [left - (not start), self.left + end * width + 1]))
            y = baseline - values[leads.index(lead), part] * (self.px_per_mv / desk.per_mv)
            ink.curve(painter, x[part], y, colours.text, bold=desk.look.mm_per_s >= 12.5)
            if start:
                painter.fillRect(QRectF(left, baseline - 9, 1.5, 18), colours.accent)
            elif desk.recording.calibrated:
                pulse_x = self.px_per_mm * np.array([0.2, 1.5, 1.5, 6.5, 6.5, 7.7]) + 0.5
                pulse_y = baseline - self.px_per_mv * np.array([0, 0, 1, 1, 0, 0])
                ink.curve(painter, pulse_x, pulse_y, colours.muted, bold=False)
            name = desk.recording.leads[lead][:16]
            name_x, name_y = (left + 6, baseline - 26) if start else (2, min(baseline + 16, lowest))
            ink.text(painter, name_x, name_y, name, colours.accent, bold=True)

    def _band(self, start_s: float, end_s: float, top: float, height: float) -> QRectF:
        left, right = max(self.x_of(start_s), self.left), min(self.x_of(end_s), self.width())
        return QRectF(left, top, max(right - left, 0), height)

    def _shades(self, painter: QPainter, state: EcgState) -> None:
        desk, accent, tall = self.desk, theme.colours().accent, self.height() - TOP - BOTTOM
        start_s, end_s = desk.start_s, desk.end_s
        shaded = []
        for kind in _SHADED:
            for episode in findings(state).episodes[kind].overlapping(start_s, end_s):
                band = self._band(episode.start_s, episode.end_s, TOP, tall)
                painter.fillRect(band, ink.tint(ink.kind_colour(kind), 0.09))
                shaded.append(band)
        chosen = desk.selection
        if chosen.span:
            band = self._band(chosen.span.start_s, chosen.span.end_s, TOP, tall)
            if band not in shaded:
                painter.fillRect(band, ink.tint(ink.HIGHLIGHT, 0.12))
        else:
            for index in self._selected(state.between(start_s, end_s)):
                time_s = state.time_s(index)
                band = self._band(time_s - 0.12, time_s + 0.12, TOP, tall)
                painter.fillRect(band, ink.tint(ink.HIGHLIGHT, 0.22))
        if chosen.cursor_s is not None:
            painter.fillRect(QRectF(self.x_of(chosen.cursor_s), TOP, 1, tall), accent)

    def _selected(self, visible: np.ndarray) -> list[int]:
        indices = self.desk.selection.indices
        if not len(visible):
            return []
        return indices[slice(*np.searchsorted(indices, [visible[0], visible[-1] + 1]))].tolist()

    def _letters(self, painter: QPainter, state: EcgState) -> None:
        """Each beat's letter, dotted if the clinician set it, and RR in ms where there is room."""
        desk, colours, palette = self.desk, theme.colours(), ink.label_colours()
        start_s, end_s, rhythm = desk.start_s, desk.end_s, findings(state).rhythm
        visible = state.between(start_s, end_s)
        times_s = state.beats.samples[visible] / state.fs_hz
        chosen, crowded = set(self._selected(visible)), len(visible) * 13 > self.width()
        left_out = spans.contains(rhythm.excluded, times_s)
        for index, time_s, uncounted in zip(
            visible.tolist(), times_s.tolist(), left_out, strict=True
        ):
            label, x = int(state.beats.labels[index]), self.x_of(time_s)
            colour = colours.border if uncounted else palette[label]
            if index in chosen and not (crowded and len(chosen) > 1):
                ink.text(
                    painter, x, 16, LETTERS[label], colours.surface, 0.5, 12, True, palette[label]
                )
            elif not crowded:
                ink.text(painter, x, 16, LETTERS[label], colour, 0.5, 12, label != BeatClass.N)
            elif label != BeatClass.N:
                ink.text(painter, x, 16, LETTERS[label], colour, 0.5, 9)
            if state.beats.set_by[index] == SetBy.CLINICIAN and not crowded:
                painter.fillRect(QRectF(x - 1.5, 21, 3, 3), colours.accent)
        first, stop = np.searchsorted(rhythm.times_s, [start_s, end_s])
        within = np.arange(first, max(stop - 1, first))
        for at in within[rhythm.linked[within] & (rhythm.rr_s[within] * self.px_per_s >= 38)]:
            middle = self.x_of(rhythm.times_s[at] + rhythm.rr_s[at] / 2)
            ink.text(painter, middle, 15, f"{1000 * rhythm.rr_s[at]:.0f}", colours.muted, 0.5, 9)

    def _captions(self, painter: QPainter, state: EcgState) -> None:
        """A named bar for each episode, on the first free line, and a flag for the diary.

        Where lines would hide the waves, the selected and the gravest episodes have them.
        """
        desk, colours = self.desk, theme.colours()
        start_s, end_s = desk.start_s, desk.end_s
        named = desk.look.mm_per_s >= 12.5
        lowest = TOP + _CAPTION_PX * (self.height() // _PX_FOR_A_CAPTION - 1)
        in_view = (each.overlapping(start_s, end_s) for each in findings(state).episodes.values())
        episodes = [episode for group in in_view for episode in group]
        episodes.sort(key=lambda each: Span(each.start_s, each.end_s) != desk.selection.span)
        taken: list[QRectF] = []
        for episode in episodes:
            bar, colour = (
                self._band(episode.start_s, episode.end_s, TOP, 3),
                ink.kind_colour(episode.kind),
            )
            title = episode_title(episode)
            room = QRectF(bar.left(), TOP, max(bar.width(), 6 * len(title)), _CAPTION_PX - 1)
            if named or bar.width() >= room.width():
                while any(room.intersects(other) for other in taken):
                    room.translate(0, _CAPTION_PX)
                if room.top() > max(lowest, TOP):
                    continue
                taken.append(room)
                bar.moveTop(room.top())
                behind = QRectF(bar.left(), room.top() + 3, ink.width_of(title, bold=True) + 3, 15)
                painter.fillRect(behind, ink.tint(ink.paper_colours()[0], 0.6))
                ink.text(painter, bar.left() + 1, room.top() + 15, title, colour, bold=True)
            painter.fillRect(bar, colour)
        bottom = self.height() - BOTTOM
        for entry in state.diary:
            if start_s <= entry.time_s <= end_s:
                x = self.x_of(entry.time_s)
                painter.fillRect(QRectF(x, TOP, 1, bottom - TOP), colours.warning)
                words = " ".join(entry.text.split())[:60]
                ink.text(
                    painter, x + 6, bottom - 8, words, colours.warning, fill=colours.warning_fill
                )


@lru_cache(maxsize=1)
def _sheet(width: int, height: int, mm: int, ratio: float, colours: tuple[str, str, str]) -> QImage:
    paper, fine, bold = colours
    sheet = QImage(math.ceil(width * ratio), math.ceil(height * ratio), QImage.Format.Format_RGB32)
    sheet.setDevicePixelRatio(ratio)
    sheet.fill(paper)
    with QPainter(sheet) as painter:
        for step, colour in (mm, fine), (5 * mm, bold):
            painter.setPen(QPen(QColor(colour), 0))
            painter.drawLines([QLineF(x, 0, x, height) for x in range(0, width, step)])
            painter.drawLines([QLineF(0, y, width, y) for y in range(0, height, step)])
    return sheet
