"""Menu entries that know when they can be used, and the buttons that repeat them."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QComboBox, QMenu, QToolButton, QWidget

from sonocor_desktop.widgets.panels import add_action

Condition = Callable[[], object]


class Actions:
    """Keys work only with the focus inside `owner`, so typing elsewhere never relabels a beat."""

    def __init__(self, owner: QWidget) -> None:
        self._owner = owner
        self._by_text: dict[str, QAction] = {}
        self._needs: dict[QAction, Condition] = {}
        self._checks: dict[QAction, Condition] = {}

    def __getitem__(self, text: str) -> QAction:
        return self._by_text[text]

    def add(
        self,
        menu: QMenu,
        text: str,
        slot: Callable[[], object],
        keys: str | Sequence[str] = (),
        need: Condition | None = None,
        *,
        checked: Condition | None = None,
        within: QWidget | None = None,
    ) -> QAction:
        action = add_action(menu, text, slot, keys, checkable=bool(checked))
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        (within or self._owner).addAction(action)
        if key := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
            action.setToolTip(f"{action.toolTip()} ({key})")
        self._by_text[text] = action
        if need:
            self._needs[action] = need
        if checked:
            self._checks[action] = checked
        return action

    def add_menu(self, parent: QMenu, title: str, need: Condition) -> QMenu:
        menu = parent.addMenu(title)
        self._needs[menu.menuAction()] = need
        return menu

    def update(self) -> None:
        for action, need in self._needs.items():
            action.setEnabled(bool(need()))
        for action, check in self._checks.items():
            action.setChecked(bool(check()))


def tool_button(target: QAction | QMenu, text: str = "") -> QToolButton:
    widget = QToolButton()
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    if isinstance(target, QMenu):
        widget.setMenu(target)
        widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        widget.setStyleSheet("QToolButton::menu-indicator { image: none; }")
        widget.setText(f"{text} ▾")
    else:
        target.setIconText(text)
        widget.setDefaultAction(target)
    return widget


def combo(name: str, items: Sequence[str] = ()) -> QComboBox:
    """A drop-down list, with the name that a screen reader gives it."""
    widget = QComboBox(maxVisibleItems=20)
    widget.setAccessibleName(name)
    widget.addItems(items)
    return widget
