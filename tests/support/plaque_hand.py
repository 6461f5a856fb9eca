"""A hand on the mouse, which aims at image points through whatever zoom and pan the view has."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

LEFT, RIGHT, MIDDLE = (
    Qt.MouseButton.LeftButton,
    Qt.MouseButton.RightButton,
    Qt.MouseButton.MiddleButton,
)
PLAIN = Qt.KeyboardModifier.NoModifier


class Hand:
    def __init__(self, view):
        self.view = view

    def at(self, point):
        position = QPointF(*self.view.to_view(point)).toPoint()
        assert self.view.rect().contains(position), f"{point} is out of view"
        return position

    def move(self, point):
        QTest.mouseMove(self.view, self.at(point))

    def press(self, point, button=LEFT, keys=PLAIN):
        QTest.mousePress(self.view, button, keys, self.at(point))

    def release(self, point, button=LEFT, keys=PLAIN):
        QTest.mouseRelease(self.view, button, keys, self.at(point))

    def click(self, *points, button=LEFT, keys=PLAIN):
        for point in points:
            QTest.mouseClick(self.view, button, keys, self.at(point))

    def double_click(self, point):
        self.click(point)
        QTest.mouseDClick(self.view, LEFT, PLAIN, self.at(point))

    def drag(self, *points, button=LEFT, keys=PLAIN):
        """The points are aimed at before the drag starts, since it may pan the view."""
        first, *rest = (self.at(point) for point in points)
        QTest.mousePress(self.view, button, keys, first)
        for position in rest:
            QTest.mouseMove(self.view, position)
        QTest.mouseRelease(self.view, button, keys, rest[-1])

    def wheel(self, point, notches):
        position, turn = QPointF(self.at(point)), QPoint(0, 120 * notches)
        buttons, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(position, position, QPoint(), turn, buttons, PLAIN, phase, False)
        QApplication.sendEvent(self.view, event)

    def key(self, key, keys=PLAIN):
        QTest.keyClick(self.view, key, keys)

    def seen(self, position):
        """The RGB that the view shows at a position on screen."""
        return np.array(self.view.grab().toImage().pixelColor(position).getRgb()[:3])
