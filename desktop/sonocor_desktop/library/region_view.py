"""An image on which a rectangle can be drawn."""

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from sonocor.library.case import Box
from sonocor_desktop.widgets.image_view import ImageView

REGION_COLOUR = QColor("#ffd54f")
_LEAST_DRAG_PX = 4


class RegionView(ImageView):
    """Dragging draws the region, and a click clears it. `invitation` shows until an image does."""

    region_changed = Signal()

    def __init__(self, invitation: str) -> None:
        super().__init__()
        self.box: Box | None = None
        self._invitation = invitation
        self._anchor: QPointF | None = None

    def show_image(self, pixels: np.ndarray, box: Box | None, pixel_aspect: float = 1.0) -> None:
        self.box, self._invitation = box, ""
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.show_pixels(pixels, pixel_aspect)

    def clear_region(self) -> None:
        self.box = None
        self.update()
        self.region_changed.emit()

    def paint_over(self, painter: QPainter) -> None:
        painter.setPen(QColor("#c5ced8"))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.rect().adjusted(30, 0, -30, 0), flags, self._invitation)
        if self.box:
            corners = np.reshape(self.box.edges(self.pixels.shape), (2, 2)) - 0.5
            painter.setPen(QPen(REGION_COLOUR, 1.5))
            painter.drawRect(self.polygon(corners).boundingRect())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.wants(event):
            super().mousePressEvent(event)
        elif not self._invitation:
            self._anchor = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._anchor is None:
            super().mouseMoveEvent(event)
        else:
            self._stretch(self._anchor, event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._anchor is not None:
            self._stretch(self._anchor, event.position())
            self._anchor = None
            self.region_changed.emit()

    def _stretch(self, start: QPointF, end: QPointF) -> None:
        corners = np.array([self.to_image(start), self.to_image(end)])
        dragged = (end - start).manhattanLength() > _LEAST_DRAG_PX
        self.box = Box.around(corners, self.pixels.shape) if dragged else None
        self.update()
