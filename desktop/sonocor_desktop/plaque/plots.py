"""The small pictures of the findings panel. Each is repainted as a vertex is dragged."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from sonocor.formats.image.model import to_bytes
from sonocor.plaque import pictures, wording
from sonocor.plaque.measures import TISSUES, Reading
from sonocor_desktop import theme
from sonocor_desktop.widgets.image_view import to_qimage

_LINE = 18
_LEFT, _CENTRE, _RIGHT = (
    Qt.AlignmentFlag.AlignVCenter | side
    for side in (
        Qt.AlignmentFlag.AlignLeft,
        Qt.AlignmentFlag.AlignHCenter,
        Qt.AlignmentFlag.AlignRight,
    )
)


class Plot(QWidget):
    def __init__(self, name: str, height: int) -> None:
        super().__init__()
        self.reading: Reading | None = None
        self.setAccessibleName(name)
        self.setFixedHeight(height)

    def show_reading(self, reading: Reading | None) -> None:
        if reading is not self.reading:
            self.reading = reading
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.reading:
            with QPainter(self) as painter:
                font = painter.font()
                font.setPixelSize(11)
                painter.setFont(font)
                painter.setPen(QColor(theme.colours().muted))
                self.draw(painter, self.reading)

    def draw(self, painter: QPainter, reading: Reading) -> None:
        raise NotImplementedError


class Histogram(Plot):
    """The greys with their median, over the bands of the tissue map once they are normalised."""

    def __init__(self) -> None:
        super().__init__("Histogram", 76)

    def draw(self, painter: QPainter, reading: Reading) -> None:
        colours, measures = theme.colours(), reading.measures
        normalised = measures.gsm is not None
        floor, per_grey = self.height() - _LINE, self.width() / 256
        axis = QRectF(0, floor, self.width(), _LINE)
        name = "Normalised grey" if normalised else "Raw grey, not normalised"
        for align, text in ((_LEFT, "0"), (_CENTRE, name), (_RIGHT, "255")):
            painter.drawText(axis, align, text)
        painter.fillRect(QRectF(0, 0, self.width(), floor), QColor(colours.window))
        for tissue, (low, high) in TISSUES.items() if normalised else ():
            band = QRectF(low * per_grey, 0, (high - low + 1) * per_grey, floor)
            painter.fillRect(band, QColor(*pictures.rgba(pictures.TISSUE_COLOURS[tissue], 70)))
        heights = pictures.histogram(reading)
        xs = np.repeat((pictures.BIN_EDGES + 0.5) * per_grey, 2)
        ys = floor - np.r_[0, np.repeat(heights, 2), 0] / max(heights.max(), 1) * (floor - 3)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.muted))
        painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in zip(xs, ys, strict=True)]))
        median = measures.gsm if normalised else measures.raw_median
        if median is not None:
            painter.setPen(QPen(QColor(colours.text), 1.5))
            x = (median + 0.5) * per_grey
            painter.drawLine(QPointF(x, 0), QPointF(x, floor))


class TissueLegend(Plot):
    def __init__(self) -> None:
        super().__init__("Tissue shares", 3 * _LINE)

    def draw(self, painter: QPainter, reading: Reading) -> None:
        width = self.width() / 2 + 8
        painter.setPen(QColor(theme.colours().text))
        for index, (name, colour, share) in enumerate(pictures.tissue_legend(reading.measures)):
            x, y = index // 3 * width, index % 3 * _LINE
            painter.fillRect(QRectF(x, y + 4, 10, 10), QColor(colour))
            for align, text in ((_LEFT, name), (_RIGHT, wording.share(share))):
                painter.drawText(QRectF(x + 16, y, width - 32, _LINE), align, text)


class SubBands(Plot):
    """Only the coefficients that the features use. The three details share one grey scale."""

    def __init__(self) -> None:
        super().__init__("Wavelet sub-bands", 170)

    def draw(self, painter: QPainter, reading: Reading) -> None:
        bands = reading.bands
        if bands is None:
            painter.drawText(self.rect(), _CENTRE, "The outline is too small or too large.")
            return
        reach = 3 * max(reading.measures.wavelet[key] for key in ("rms_dh", "rms_dv")) + 1e-6
        shown = (
            ("A1, approximation", bands.approximation, 0, 510),
            ("Dh1, horizontal", bands.horizontal, -reach, reach),
            ("Dv1, vertical", bands.vertical, -reach, reach),
            ("Dd1, diagonal", bands.diagonal, -reach, reach),
        )
        width, height = self.width() / 2 - 2, self.height() / 2 - _LINE
        rows, columns = bands.inside.shape
        zoom = min(width / columns, height / rows)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for index, (name, band, low, high) in enumerate(shown):
            cell = QRectF(index % 2 * (width + 4), index // 2 * (height + _LINE), width, height)
            picture = QRectF(0, 0, columns * zoom, rows * zoom)
            picture.moveCenter(cell.center())
            painter.fillRect(cell, Qt.GlobalColor.black)
            painter.drawImage(picture, to_qimage(to_bytes(band, low, high) * bands.inside))
            painter.drawText(QRectF(cell.left(), cell.bottom(), width, _LINE), _LEFT, name)
