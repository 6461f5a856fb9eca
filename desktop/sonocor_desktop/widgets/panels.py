"""The small parts that panels and dialogs are built from. Text in them is never read as markup."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QSize, QStandardPaths, Qt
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
    QDialog,
    QDialogButtonBox,
    QFileDialog,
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

from sonocor.core.errors import InputError
from sonocor.core.outputs import check_chosen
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


def sentence(cause: str) -> str:
    """The cause of an error, which is worded to follow a file's name, as a sentence of its own."""
    return cause and f"{cause[0].upper()}{cause[1:].removesuffix('.')}."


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


def dialog_layout(title: str, note: str, buttons: QWidget, *body: QWidget | QLayout) -> QBoxLayout:
    """The look of every dialog. The first of `body` takes any spare room."""
    head = column(label(title, "title", wrap=True), *([label(note, wrap=True)] if note else []))
    page, foot = column(head, *body, margin=20, spacing=14), row(buttons)
    page.setStretch(1, 1)
    foot.setContentsMargins(20, 10, 20, 10)
    whole = column(frame(page), frame(foot, "foot"), spacing=0)
    whole.setStretch(0, 1)
    return whole


class Question(QDialog):
    """Its result is 0 for Cancel, the default, or else counts the answers from 1."""

    def __init__(self, parent: QWidget, title: str, text: str, answers: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.buttons = QDialogButtonBox()
        for number, answer in enumerate(answers, 1):
            choice = button(answer, partial(self.done, number))
            self.buttons.addButton(choice, QDialogButtonBox.ButtonRole.AcceptRole)
        cancel = button("Cancel", self.reject)
        self.buttons.addButton(cancel, QDialogButtonBox.ButtonRole.RejectRole)
        self.setLayout(layout := dialog_layout(title, text, self.buttons))
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(True)  # so that Enter presses the one that has the focus
        cancel.setDefault(True)
        cancel.setFocus()
        width = max(480, layout.minimumSize().width())
        self.setFixedSize(width, layout.totalHeightForWidth(width))


def choose(parent: QWidget, title: str, text: str, *answers: str) -> int | None:
    """Ask a question. Returns the index of the answer, or None for Cancel."""
    question = Question(parent, title, text, answers)
    number = question.exec()
    question.deleteLater()
    return number - 1 if number else None


_last_folders: dict[str, Path] = {}
opened_files: set[Path] = set()
"""What the user has opened since the start, which nothing may be saved over."""


def _folder(purpose: str) -> Path:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    choices = (_last_folders.get(purpose), Path(documents))
    return next((folder for folder in choices if folder and folder.is_dir()), Path.home())


def ask_save_path(parent: QWidget, title: str, name: str, description: str) -> Path | None:
    """Ask where to save a file. `name` is the suggestion, and may hold a user's text.

    A long one loses its middle, and keeps its date. The answer always has the suggestion's suffix.
    """
    safe = Path(re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).lstrip(". "))
    stem = safe.stem if len(safe.stem) <= 80 else f"{safe.stem[:44]}…{safe.stem[-35:]}"
    suggestion = _folder("save") / (stem + safe.suffix)
    pattern = f"{description} (*{safe.suffix})"
    chosen, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion), pattern)
    if not chosen:
        return None
    path = Path(chosen)
    _last_folders["save"] = path.parent
    if path.suffix.lower() != safe.suffix:
        path = path.with_name(path.name + safe.suffix)
        if path.exists() and choose(parent, title, f"{path.name} exists.", "Replace it") != 0:
            return None
    try:
        check_chosen(path, opened_files)
    except InputError as error:
        again = choose(parent, title, f"{error}.", "Choose another name") == 0
        return ask_save_path(parent, title, name, description) if again else None
    return path


def ask_open_path(parent: QWidget, title: str, pattern: str) -> Path | None:
    start = str(_folder("open"))
    chosen, _ = QFileDialog.getOpenFileName(parent, title, start, f"{pattern};;All files (*)")
    return _opened([chosen])[0] if chosen else None


def ask_open_paths(parent: QWidget, title: str) -> list[Path]:
    chosen, _ = QFileDialog.getOpenFileNames(parent, title, str(_folder("open")))
    return _opened(chosen) if chosen else []


def ask_folder(parent: QWidget, title: str, start: str = "") -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, start or str(_folder("open")))
    return _opened([chosen])[0] if chosen else None


def _opened(names: Sequence[str]) -> list[Path]:
    _last_folders["open"] = Path(names[0]).parent
    return [Path(name) for name in names]
