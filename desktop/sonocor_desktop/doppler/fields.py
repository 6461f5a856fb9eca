"""Fields that may be left empty, for what a clinician has not said yet."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QRegularExpression, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPaintEvent, QRegularExpressionValidator, QWheelEvent
from PySide6.QtWidgets import QLineEdit, QStyle, QStyleOptionComboBox, QStylePainter

from sonocor_desktop.widgets.narrow_choice import NarrowChoice

_STEPS = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}


class NumberField(QLineEdit):
    """A number with a decimal point or comma. `entered` follows Enter or Tab, and Escape takes the
    typing back. The arrow keys change only a field that has a `step`."""

    entered = Signal()

    def __init__(self, name: str, width: int = 56, step: float = 0.0) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignRight, placeholderText="–")
        self._step, self._stored = step, ""
        self.setAccessibleName(name)
        self.setFixedWidth(width)
        pattern = QRegularExpression(r"-?[0-9]{0,5}([.,][0-9]{0,2})?")
        self.setValidator(QRegularExpressionValidator(pattern, self))
        self.editingFinished.connect(self._finish)

    @property
    def value(self) -> float | None:
        text = self.text().replace(",", ".")
        return float(text) if text.strip("-.") else None

    def show_value(self, value: float | None) -> None:
        """Show the stored value, unless the user is in the middle of typing another."""
        self._stored = "" if value is None else f"{round(value, 2):g}"
        if not self.isModified() and self.text() != self._stored:
            self.setText(self._stored)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        way = _STEPS.get(Qt.Key(event.key()))
        if event.key() == Qt.Key.Key_Escape:
            self.setText(self._stored)
        if way and self._step and self.value is not None:
            self.setText(f"{round(self.value + way * self._step, 2):g}")
            self.entered.emit()
        else:
            super().keyPressEvent(event)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.entered.emit()


class Choice(NarrowChoice):
    """One of some values. The wheel does not change it, so scrolling past it is harmless."""

    def __init__(
        self, name: str, options: Iterable[tuple[str, Any]], chosen: Callable[[Any], object]
    ) -> None:
        super().__init__(name, 4)
        self._values: list[Any] = []
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.offer(options)
        self.activated.connect(lambda index: chosen(self._values[index]))

    def offer(self, options: Iterable[tuple[str, Any]]) -> None:
        pairs = list(options)
        self._values = [value for _, value in pairs]
        self.clear()
        self.addItems([text for text, _ in pairs])
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def pick(self, value: Any) -> None:
        """Choose a value as the user would."""
        self.show_value(value)
        self.activated.emit(self.currentIndex())

    def paintEvent(self, event: QPaintEvent) -> None:
        """A long choice ends in an ellipsis, and not in half a letter."""
        painter, option = QStylePainter(self), QStyleOptionComboBox()
        self.initStyleOption(option)
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width()
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, room
        )
        painter.drawComplexControl(box, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def optional(values: Iterable[Any], nothing: str = "Not stated") -> list[tuple[str, Any]]:
    """Options for a `Choice` that may be None."""
    return [(nothing, None), *((str(value), value) for value in values)]
