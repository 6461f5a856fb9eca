"""Marking the spectrum and its scales on a screenshot."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QWidget

from sonocor.core.errors import SonocorError
from sonocor.doppler import picture
from sonocor.doppler.edits import check_probe
from sonocor.doppler.state import DopplerState
from sonocor.formats.image import Image, Unit
from sonocor.screen.model import SpectrumBox
from sonocor.screen.reading import last_frame
from sonocor_desktop.doppler.fields import Choice, NumberField
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.image_view import ImageView
from sonocor_desktop.widgets.panels import STRETCH, label, row

_BOX, _TIME = "#3fd6e8", "#ff9de2"
# Each guide's axis (0 if it is at some x, 1 if at some y), colour, and first place in the picture.
_GUIDES = {
    "Baseline": (1, "#ffd23f", 0.8),
    "Scale": (1, "#7be08a", 0.6),
    "Time 1": (0, _TIME, 0.3),
    "Time 2": (0, _TIME, 0.6),
    "left": (0, _BOX, 0.08),
    "top": (1, _BOX, 0.48),
    "right": (0, _BOX, 0.88),
    "bottom": (1, _BOX, 0.93),
}
_EDGES = ("left", "top", "right", "bottom")
_TIMES = ("Time 1", "Time 2")
_TO_PLACE = {
    "Baseline": "Drag the yellow line on to the baseline.",
    "Scale": "Drag the green line on to a mark of the velocity scale.",
    **dict.fromkeys(_TIMES, "Drag both pink lines on to marks of the time scale."),
}
_UNITS = {"cm/s": (1, "cm/s"), "m/s": (100, "cm/s"), "kHz": (1000, "Hz")}
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_PAGES = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}
_NOTE = (
    "Drag the blue box round the spectrum, leaving out its scales. Put the yellow line on the "
    "baseline, the green line on a mark of the velocity scale, and the pink lines on two marks of "
    "any time scale. The wheel zooms. Page Up and Page Down choose a line, and the arrows move it."
)


class Guides(ImageView):
    """A picture with lines to drag. `at` holds each one's place in pixels."""

    def __init__(self, image: Image) -> None:
        super().__init__()
        self._limits = image.width - 1, image.height - 1
        self.at = {name: share * self._limits[axis] for name, (axis, _, share) in _GUIDES.items()}
        self.placed: set[str] = set()
        self.chosen = "Baseline"
        self._held: str | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Lines on the picture")
        self.show_pixels(last_frame(image), image.pixel_aspect)

    def ends(self, name: str) -> list[tuple[float, float]]:
        """The box's edges end at its corners, and the other lines cross the whole picture."""
        axis = _GUIDES[name][0]
        along = (
            [self.at[e] for e in _EDGES[1 - axis :: 2]]
            if name in _EDGES
            else (0, self._limits[1 - axis])
        )
        return [(place, self.at[name]) if axis else (self.at[name], place) for place in along]

    def paint_over(self, painter: QPainter) -> None:
        chosen = self.chosen if self.hasFocus() else None
        for name, (axis, colour, _) in _GUIDES.items():
            line = self.polygon(self.ends(name))
            style = Qt.PenStyle.SolidLine if name in _EDGES else Qt.PenStyle.DashLine
            painter.setPen(QPen(QColor(colour), 2.6 if chosen == name else 1.2, style))
            painter.drawPolyline(line)
            if name not in _EDGES:
                painter.drawText(line.first() + QPointF(4, -4 if axis else 14), name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, names = Qt.Key(event.key()), list(_GUIDES)
        if key in _PAGES:
            self.chosen = names[(names.index(self.chosen) + _PAGES[key]) % len(names)]
            self.update()
        elif key not in _ARROWS:
            super().keyPressEvent(event)
        elif way := _ARROWS[key][_GUIDES[self.chosen][0]]:
            far = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._place(self.chosen, round(self.at[self.chosen]) + way * (10 if far else 1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = None if self.wants(event) else self._guide_at(event.position())
        if self._held is None:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        name = self._held or self._guide_at(event.position())
        arrows = Qt.CursorShape.SplitHCursor, Qt.CursorShape.SplitVCursor
        self.setCursor(arrows[_GUIDES[name][0]] if name else Qt.CursorShape.ArrowCursor)
        if self._held is None:
            super().mouseMoveEvent(event)
            return
        self._place(self._held, self.to_image(event.position())[_GUIDES[self._held][0]])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None
        super().mouseReleaseEvent(event)

    def _place(self, name: str, place: float) -> None:
        self.at[name] = min(max(place, 0), self._limits[_GUIDES[name][0]])
        self.chosen = name
        self.placed.add(name)
        self.update()

    def _guide_at(self, position: QPointF) -> str | None:
        here = np.array(position.toTuple())

        def distance(name: str) -> float:
            ends = self.to_view(self.ends(name))
            return float(np.abs(here - np.clip(here, ends.min(axis=0), ends.max(axis=0))).sum())

        nearest = min(_GUIDES, key=distance)
        return nearest if distance(nearest) <= 8 else None


class StripDialog(FormDialog):
    """Once accepted, `strip` and `angle_deg` hold what was marked. The box and the baseline
    of a `similar` picture are offered as a start, but not its scales."""

    def __init__(
        self, parent: QWidget, image: Image, state: DopplerState, similar: SpectrumBox | None = None
    ) -> None:
        super().__init__(parent, "Mark the spectrum", "Measure", _NOTE)
        self._image = image
        self.strip = state.tracing.strip
        self.angle_deg = state.angle_deg
        self.guides = Guides(image)
        self.value = NumberField("Value at the green line", 64)
        self.unit = Choice("Unit", [(unit, unit) for unit in _UNITS], lambda _: None)
        self.seconds = NumberField("Seconds between the pink lines")
        self.angle = NumberField("Angle that the picture shows")
        self.angle.show_value(state.angle_deg)
        self.form.addRow(self.guides)
        self.form.addRow(
            row(
                *(label("Green line at"), self.value, self.unit, STRETCH),
                *(label("Between the pink lines, if known"), self.seconds, label("s"), STRETCH),
                *(label("Angle, if shown"), self.angle, label("°")),
            )
        )
        if similar and not self.strip:
            self._place_box(similar)
        self._start_from(self.strip)
        self.resize(980, 630)

    def ask(self) -> bool:
        return self.run(self.read_marks)

    def read_marks(self) -> None:
        at, value, seconds = self.guides.at, self.value.value, self.seconds.value
        for name, request in _TO_PLACE.items():
            if name not in self.guides.placed and (seconds or name not in _TIMES):
                raise SonocorError(request)
        if not value:
            raise SonocorError("Type the value at the green line.")
        factor, unit = _UNITS[self.unit.currentText()]
        (left, right), (top, bottom) = (sorted(round(at[e]) for e in _EDGES[k::2]) for k in (0, 1))
        box = left, top, right + 1, bottom + 1
        times = (at["Time 1"], at["Time 2"], seconds) if seconds else None
        strip = picture.marked_strip(
            self._image, box, at["Baseline"], (at["Scale"], value * factor), times, unit
        )
        picture.check_strip(self._image, strip)
        check_probe(None, self.angle.value)
        if (before := self.strip) and (before.left, before.right) == (strip.left, strip.right):
            strip = replace(strip, seam_x=before.seam_x)
        self.strip, self.angle_deg = strip, self.angle.value

    def _place_box(self, strip: SpectrumBox) -> None:
        edges = strip.left, strip.top, strip.right - 1, strip.bottom - 1
        self.guides.at.update(zip(_EDGES, edges, strict=True), Baseline=strip.baseline_y)
        self.guides.placed.add("Baseline")

    def _start_from(self, strip: SpectrumBox | None) -> None:
        """From the earlier marks, or else from the box that the file states."""
        at, region = self.guides.at, picture.spectral_region(self._image)
        if strip:
            self._place_box(strip)
            room = max(strip.baseline_y - strip.top, strip.baseline_y - strip.bottom, key=abs)
            value = float(f"{0.6 * abs(room) * strip.per_pixel:.1g}")
            seconds = float(f"{0.4 * (strip.right - strip.left) * strip.seconds_per_pixel:.1g}")
            at["Scale"] = strip.baseline_y - np.sign(room) * value / strip.per_pixel
            at["Time 1"] = 0.8 * strip.left + 0.2 * strip.right
            at["Time 2"] = at["Time 1"] + seconds / strip.seconds_per_pixel
            self.guides.placed.update(_TO_PLACE)
            self.unit.show_value("kHz" if strip.unit == "Hz" else "cm/s")
            self.value.show_value(value / 1000 if strip.unit == "Hz" else value)
            self.seconds.show_value(seconds if strip.timed else None)
        elif region and not self._image.overruns(region):
            corner = min(region.x1, self._image.width - 1), min(region.y1, self._image.height - 1)
            at.update(zip(_EDGES, (region.x0, region.y0, *corner), strict=True))
            self.unit.show_value("kHz" if region.units[1] == Unit.HERTZ else "cm/s")
