"""An image on black, to zoom, pan and draw over."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPolygonF,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

_FORMATS = {
    (): QImage.Format.Format_Grayscale8,
    (3,): QImage.Format.Format_RGB888,
    (4,): QImage.Format.Format_RGBA8888,
}
_MOST_ZOOM = 64.0
_CRISP_FROM = 6.0
"""The zoom from which pixels are shown as squares."""
_FULL_WINDOW = (127.5, 255.0)
ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


def to_qimage(pixels: NDArray[np.uint8]) -> QImage:
    """A copy of grey, RGB or RGBA pixels."""
    pixels = np.ascontiguousarray(pixels)
    rows, columns = pixels.shape[:2]
    return QImage(pixels.data, columns, rows, pixels.strides[0], _FORMATS[pixels.shape[2:]]).copy()


class ImageView(QWidget):
    """The wheel or a pinch zooms about the pointer. Dragging pans, and with the right button sets
    the window and level, which change only what is shown.

    Image points are (x, y), with (0, 0) the centre of the top left pixel. To draw over the image,
    override `paint_over`. To take the left button, override the mouse events and pass on those
    for which `wants` is true.
    """

    view_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.pixels: NDArray[np.uint8] = np.zeros((1, 1), np.uint8)
        self.pixel_aspect = 1.0
        self.zoom = 1.0
        self.level_and_width = _FULL_WINDOW
        self._shown = QImage()
        self._centre = np.zeros(2)
        self._fitted = True
        self._space = False
        self._drag: tuple[Qt.MouseButton, QPointF] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 120)
        self.setAccessibleName("Image")

    def show_pixels(self, pixels: NDArray[np.uint8], pixel_aspect: float = 1.0) -> None:
        """`pixel_aspect` is a pixel's height over its width. The view stays if the size does."""
        same = (pixels.shape[:2], pixel_aspect) == (self.pixels.shape[:2], self.pixel_aspect)
        self.pixels, self.pixel_aspect = pixels, pixel_aspect
        self.set_window(*self.level_and_width)
        if not same:
            self.fit()

    def set_window(self, level: float = _FULL_WINDOW[0], width: float = _FULL_WINDOW[1]) -> None:
        level, width = float(np.clip(level, 0, 255)), float(np.clip(width, 8, 510))
        self.level_and_width = level, width
        table = np.clip((np.arange(256) - level) * 255 / width + 128, 0, 255).astype(np.uint8)
        self._shown = to_qimage(table[self.pixels] if self.windowed else self.pixels)
        self._changed()

    @property
    def windowed(self) -> bool:
        return self.level_and_width != _FULL_WINDOW

    def to_view(self, points: ArrayLike) -> np.ndarray:
        """Image points as positions in the widget."""
        return (np.asarray(points, float) - self._centre) * self._step + self._middle

    def to_image(self, position: QPointF) -> tuple[float, float]:
        x, y = ((position.x(), position.y()) - self._middle) / self._step + self._centre
        return float(x), float(y)

    def polygon(self, points: ArrayLike) -> QPolygonF:
        """Image points, ready to be drawn in the widget."""
        return QPolygonF([QPointF(x, y) for x, y in self.to_view(points).tolist()])

    def fit(self) -> None:
        self.zoom_to((-0.5, -0.5), self._size - 0.5)
        self._fitted = True

    def zoom_to(self, corner: ArrayLike, opposite: ArrayLike) -> None:
        """Fill the view with a box of the image."""
        extent = np.maximum(np.abs(np.subtract(opposite, corner)), 1) * (1, self.pixel_aspect)
        self.zoom = min(float((2 * self._middle / extent).min()), _MOST_ZOOM)
        self._look_at(np.add(corner, opposite) / 2)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """The image point at `about`, or at the middle, stays where it is."""
        least = float((self._middle / self._size / (1, self.pixel_aspect)).min())
        held = self._centre if about is None else np.array(self.to_image(about))
        before, self.zoom = self.zoom, min(max(self.zoom * factor, least), _MOST_ZOOM)
        self._look_at(held + (self._centre - held) * before / self.zoom)

    def pan_by(self, right: float, down: float) -> None:
        """Move the image by a distance on the screen."""
        self._look_at(self._centre - (right, down) / self._step)

    def draw_image(self, painter: QPainter, image: QImage, corner: ArrayLike = (0, 0)) -> None:
        """Draw pixels of the image's own size, the first of them over the one at `corner`."""
        (x, y), (across, down) = self.to_view(np.subtract(corner, 0.5)), self._step
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < _CRISP_FROM)
        painter.setTransform(QTransform(across, 0, 0, down, x, y), combine=True)
        painter.drawImage(QRectF(image.rect()), image)
        painter.restore()

    def paint_over(self, painter: QPainter) -> None:
        """Draw in the widget's coordinates, after the image."""

    def wants(self, event: QMouseEvent) -> bool:
        """Whether this event belongs to panning or windowing."""
        other = event.button() not in (Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton)
        return other or self._space or self._drag is not None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            self.draw_image(painter, self._shown)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_over(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitted:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def event(self, event: QEvent) -> bool:
        pinch = Qt.NativeGestureType.ZoomNativeGesture
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == pinch:
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._drag = event.button(), event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag is None:
            return
        button, last = self._drag
        self._drag = button, event.position()
        moved = event.position() - last
        if button == Qt.MouseButton.RightButton:
            level, width = self.level_and_width
            self.set_window(level + moved.y() / 2, width + moved.x())
        else:
            self.pan_by(moved.x(), moved.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._space = True
        elif arrow := ARROWS.get(Qt.Key(event.key())):
            self.pan_by(-40 * arrow[0], -40 * arrow[1])
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._space = False

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space, self._drag = False, None

    @property
    def _size(self) -> np.ndarray:
        return np.array(self.pixels.shape[1::-1])

    @property
    def _middle(self) -> np.ndarray:
        return np.array([self.width(), self.height()]) / 2

    @property
    def _step(self) -> np.ndarray:
        return self.zoom * np.array([1, self.pixel_aspect])

    def _look_at(self, centre: np.ndarray) -> None:
        """Some of the image always stays in view."""
        slack = np.maximum(self._middle - 40, 0) / self._step
        self._centre = np.clip(centre, -slack, self._size + slack)
        self._fitted = False
        self._changed()

    def _changed(self) -> None:
        self.update()
        self.view_changed.emit()
