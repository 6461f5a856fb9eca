"""The statements, each with its reason, and the box that adds another."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QCompleter,
    QLineEdit,
    QListView,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from sonocor.ecg.resting import wording
from sonocor.ecg.resting.codes import TECHNICAL, Code
from sonocor.ecg.resting.evidence import Statement
from sonocor_desktop import theme

_Index = QModelIndex | QPersistentModelIndex
_WRAPPED = int(Qt.TextFlag.TextWordWrap)
_LEFT_PX, _PAD_PX = 24, 5


class StatementList(QListWidget):
    """Those that stand, and after them those that were removed."""

    def __init__(self) -> None:
        super().__init__()
        self.statements: list[Statement] = []
        self.removed: Sequence[Statement] = ()
        self.setAccessibleName("Statements")
        self.setItemDelegate(_Painter(self))
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def current(self) -> Statement | None:
        return self.statements[self.currentRow()] if self.selectedItems() else None

    def show_statements(self, standing: Sequence[Statement], removed: Sequence[Statement]) -> None:
        chosen, scrolled = self.current, self.verticalScrollBar().value()
        self.blockSignals(True)
        self.clear()
        self.statements, self.removed = [*standing, *removed], removed
        self.addItems([f"{each.text}. {each.reason}" for each in self.statements])
        if chosen:
            self.choose(chosen.code)
        self.verticalScrollBar().setValue(scrolled)
        self.blockSignals(False)

    def choose(self, code: Code) -> None:
        codes = [each.code for each in self.statements]
        self.setCurrentRow(codes.index(code) if code in codes else -1)


class _Painter(QStyledItemDelegate):
    def __init__(self, owner: StatementList) -> None:
        super().__init__(owner)
        self._owner = owner

    def _lines(self, index: _Index) -> list[tuple[str, QFont, int]]:
        """The statement and its reason, each with its font and height."""
        statement = self._owner.statements[index.row()]
        bold, small = QFont(self._owner.font()), QFont(self._owner.font())
        bold.setWeight(QFont.Weight.DemiBold)
        bold.setStrikeOut(statement in self._owner.removed)
        small.setPixelSize(12)
        room = QRect(0, 0, self._owner.viewport().width() - _LEFT_PX - _PAD_PX, 0)
        return [
            (text, font, QFontMetrics(font).boundingRect(room, _WRAPPED, text).height())
            for text, font in ((statement.key, bold), (wording.reason(statement), small))
        ]

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(0, sum(height for _, _, height in self._lines(index)) + 2 * _PAD_PX)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        statement, colours, box = self._owner.statements[index.row()], theme.colours(), option.rect
        removed = statement in self._owner.removed
        colour, fill = colours.text, ""
        if removed:
            colour = colours.muted
        elif statement.urgent:
            colour, fill = colours.alarm, colours.alarm_fill
        elif statement.code in TECHNICAL:
            colour, fill = colours.warning, colours.warning_fill
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(fill or colours.selection))
            painter.fillRect(QRect(box.left(), box.top(), 3, box.height()), QColor(colours.accent))
        elif fill and not statement.accepted:
            painter.fillRect(box, QColor(fill))
        painter.setPen(QColor(colours.good if statement.accepted else colour))
        sign = "✓" if statement.accepted else "" if removed else "•"
        painter.drawText(box.adjusted(8, _PAD_PX, 0, 0), sign)
        box = box.adjusted(_LEFT_PX, _PAD_PX, -_PAD_PX, 0)
        for (text, font, height), pen in zip(
            self._lines(index), (colour, colours.muted), strict=True
        ):
            painter.setFont(font)
            painter.setPen(QColor(pen))
            painter.drawText(box, _WRAPPED, text)
            box.setTop(box.top() + height)
        painter.restore()


class StatementSearch(QLineEdit):
    """Finds a statement by any part of its name or code, such as "bundle" or "lbbb"."""

    chosen = Signal(Code)

    def __init__(self) -> None:
        super().__init__(placeholderText="Add a statement: type to search")
        self.setAccessibleName("Add a statement")
        addable = (code for code in Code if code is not Code.RECORDER_CRITICAL)
        self._codes = {f"{code.text} ({code.value.replace('_', ' ')})": code for code in addable}
        self._finder = QCompleter(sorted(self._codes), self)
        self._finder.setFilterMode(Qt.MatchFlag.MatchContains)
        self._finder.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._finder.setMaxVisibleItems(12)
        self._finder.setWidget(self)
        self._finder.activated.connect(self._take)
        self.textEdited.connect(self.offer)
        self.returnPressed.connect(self._take_the_only_one)

    def offer(self) -> None:
        self.setFocus()
        self._finder.setCompletionPrefix(self.text().strip())
        self._finder.complete()

    def _take_the_only_one(self) -> None:
        typed = self.text().strip().lower()
        exact = [
            name for name, code in self._codes.items() if typed in (code.value, code.text.lower())
        ]
        found = exact or [name for name in self._codes if typed in name.lower()]
        if len(found) == 1:
            self._take(found[0])

    def _take(self, name: str) -> None:
        self.clear()
        self.chosen.emit(self._codes[name])
