"""The vessel diagram."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from sonocor.doppler.duplex.diagram import Label, Shape
from sonocor_desktop import theme

_WIDEST = 1.35
"""Its width over its height."""


class DiagramView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shapes: list[Shape] = []
        self.labels: list[Label] = []
        self.setAccessibleName("Vessel diagram")
        self.setMinimumSize(290, 190)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_diagram(self, shapes: list[Shape], labels: list[Label]) -> None:
        self.shapes, self.labels = shapes, labels
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        across = min(self.width(), _WIDEST * self.height()) / 100
        down = min(self.height() / 100, 1.5 * across)
        left = self.width() / 2 - 50 * across
        colours = theme.colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for shape in self.shapes:
                painter.setBrush(QColor(shape.colour))
                points = shape.points * (across, down) + (left, 0)
                painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in points.tolist()]))
            font = painter.font()
            font.setPixelSize(max(round(3 * across), 11))
            for each in self.labels:
                font.setWeight(QFont.Weight.DemiBold if each.strong else QFont.Weight.Normal)
                painter.setFont(font)
                painter.setPen(QColor(colours.text if each.strong else colours.muted))
                half = painter.fontMetrics().horizontalAdvance(each.text) / 2
                painter.drawText(QPointF(left + each.x * across - half, each.y * down), each.text)
