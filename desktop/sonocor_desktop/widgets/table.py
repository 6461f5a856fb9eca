"""Rows of text to read or to choose from."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from sonocor_desktop import theme
from sonocor_desktop.widgets.panels import ENTER

_WIDEST_COLUMN = 300


class Keys(QObject):
    """Calls `slot` for these keys while `widget` has the focus, ahead of any shortcut.

    A list needs it for Enter, which opens nothing in Qt's own lists on macOS.
    """

    def __init__(self, widget: QWidget, keys: Sequence[Qt.Key], slot: Callable[[], object]) -> None:
        super().__init__(widget)
        self._keys, self._slot = keys, slot
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.key() not in self._keys:
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self._slot()
        return True


class Table(QTreeWidget):
    """Each column is as wide as it needs, up to a limit, and the last takes the rest."""

    def __init__(self, name: str, *headings: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setProperty("role", "table")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHeaderLabels(headings)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setResizeContentsPrecision(50)
        self.header().setMaximumSectionSize(_WIDEST_COLUMN)
        self.header().setSectionsMovable(False)
        self.ensurePolished()  # before a row's height is measured

    @property
    def current(self) -> int | None:
        """The index of the selected row."""
        return next((index.row() for index in self.selectedIndexes()), None)

    def select(self, index: int) -> None:
        self.setCurrentIndex(self.model().index(index, 0))

    def add(self, cells: Sequence[str], alarming: int | None = None) -> None:
        """Add a row, with the cell in the `alarming` column in red."""
        item = QTreeWidgetItem(self, list(cells))
        if alarming is not None:
            item.setForeground(alarming, QColor(theme.colours().alarm))

    def show_rows(self, rows: Iterable[Sequence[str]]) -> None:
        self.clear()
        self.addTopLevelItems([QTreeWidgetItem(list(cells)) for cells in rows])

    def read_in_full(self) -> None:
        """Scroll sideways where the last column does not fit, and cut nothing off."""
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.header().setStretchLastSection(False)
        self.header().setMaximumSectionSize(-1)

    def on_choice(self, slot: Callable[[int], object]) -> None:
        """Call `slot` with the index of a row that is double-clicked, or chosen with Enter."""

        def chosen() -> None:
            if self.current is not None:
                slot(self.current)

        self.doubleClicked.connect(chosen)
        Keys(self, ENTER, chosen)
