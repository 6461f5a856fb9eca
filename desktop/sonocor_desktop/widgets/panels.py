"""The small parts that panels and dialogs are built from. Text in them is never read as markup."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QCoreApplication, QEvent, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QFocusEvent,
    QIcon,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from sonocor_resources import ICONS

STRETCH = None
"""In a row or column, the gap that takes up spare room."""

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_TABBING = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)


def set_role(widget: QWidget, role: str) -> None:
    """Give a widget one of the theme's roles."""
    if (widget.property("role") or "") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        QCoreApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))  # for its padding


def literal(text: str) -> str:
    """A user's text as a menu or a button shows it: an ampersand there would mark a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def picture(name: str, size: QSize) -> QLabel:
    """One of the shipped icons."""
    widget = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
    widget.setPixmap(QIcon(str(ICONS / f"{name}.svg")).pixmap(size))
    return widget


class Notice(QLabel):
    """How something went, in the colour of its role. It takes no room while it says nothing."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.hide()

    def say(self, text: str, role: str = "muted") -> None:
        self.setText(text)
        set_role(self, role)
        self.setVisible(bool(text))


class ElidedLabel(QLabel):
    """One line from the left, in any script, that ends in an ellipsis if it does not fit."""

    def __init__(self, role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, box.width())
        left = Qt.AlignmentFlag.AlignAbsolute | Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.drawText(box, left, text)


class TextBox(QPlainTextEdit):
    """Several lines of text, which Tab leaves."""

    def __init__(self, text: str) -> None:
        super().__init__(text, tabChangesFocus=True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The Alt key of a button that is disabled just now does not type its letter."""
        letter = event.text().isascii() and event.text().isalpha()
        if not (letter and event.modifiers() == Qt.KeyboardModifier.AltModifier):
            super().keyPressEvent(event)


class _Button(QPushButton):
    """Enter presses it if it was reached with Tab. After a click, Enter keeps its usual job."""

    _tabbed_to = False

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() != Qt.FocusReason.ActiveWindowFocusReason:
            self._tabbed_to = event.reason() in _TABBING
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._tabbed_to and event.key() in ENTER:
            self.click()
        else:
            super().keyPressEvent(event)


def button(text: str, slot: Callable[[], object], role: str = "") -> QPushButton:
    widget = _Button(text, autoDefault=False)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: slot())
    return widget


def add_action(
    menu: QMenu,
    text: str,
    slot: Callable[[], object],
    shortcut: str | Sequence[str] = (),
    *,
    checkable: bool = False,
) -> QAction:
    action = menu.addAction(text)
    keys = [shortcut] if isinstance(shortcut, str) else shortcut
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.setCheckable(checkable)
    action.setMenuRole(QAction.MenuRole.NoRole)  # macOS would move some entries by their wording
    action.triggered.connect(lambda: slot())
    return action


def row(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def _filled(
    layout: QBoxLayout, items: Sequence[QWidget | QLayout | None], margin: int, spacing: int
) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def frame(layout: QLayout, role: str = "panel") -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def scrolling(*items: QWidget | QLayout | None) -> QScrollArea:
    """A side panel: the items from the top down, scrolling if they do not fit."""
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(frame(column(*items, STRETCH, margin=12, spacing=8)))
    return area


class Tile(QFrame):
    """A headline figure, with its name above and its unit beside it."""

    def __init__(self, name: str, unit: str = "") -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.value = label("–", "figure")
        self.unit = label(unit, "muted")
        figure = row(self.value, self.unit, STRETCH, spacing=4)
        figure.setAlignment(self.unit, Qt.AlignmentFlag.AlignBottom)
        self.unit.setContentsMargins(0, 0, 0, 2)
        self.setLayout(column(label(name, "muted"), figure, margin=8, spacing=1))

    def show_value(self, value: str, unit: str | None = None) -> None:
        self.value.setText(value)
        if unit is not None:
            self.unit.setText(unit)


class FactList(QWidget):
    """Names on the left and values on the right. Cheap to update while dragging."""

    def __init__(self) -> None:
        super().__init__()
        self.facts: dict[str, str] = {}
        self._rows: list[tuple[QLabel, QLabel]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)

    def show_facts(self, facts: Sequence[tuple[str, str]]) -> None:
        self.facts = dict(facts)
        while len(self._rows) < len(facts):
            name, value = label(role="muted"), label(wrap=True)
            value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            self._grid.addWidget(name, len(self._rows), 0)
            self._grid.addWidget(value, len(self._rows), 1)
            self._rows.append((name, value))
        for index, labels in enumerate(self._rows):
            for side, widget in enumerate(labels):
                widget.setVisible(index < len(facts))
                if index < len(facts):
                    widget.setText(facts[index][side])
