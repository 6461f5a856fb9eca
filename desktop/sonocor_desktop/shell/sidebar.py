"""The list of patients and their exams, with its search."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from sonocor.study.patients import Patient
from sonocor.study.worklist import DRAFT, READY, SIGNED, STATUS_NAMES, UNREVIEWED, Exam
from sonocor_desktop import theme
from sonocor_desktop.widgets.panels import ENTER, button, column, label
from sonocor_desktop.widgets.table import Keys

if TYPE_CHECKING:
    from sonocor.study.store import Store

PAGE_SIZE = 200
_DETAIL, _STATUS, _URGENT, _TARGET, _OPENS = (Qt.ItemDataRole.UserRole + n for n in range(5))


class _Rows(QStyledItemDelegate):
    """Two lines for each patient and each exam, the exams indented."""

    def sizeHint(self, _: QStyleOptionViewItem, __: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(100, 42)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        c, status = theme.colours(), index.data(_STATUS)
        box = option.rect
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(c.selection))
        elif option.state & QStyle.StateFlag.State_MouseOver:
            painter.fillRect(box, QColor(c.raised))
        elif not status:
            painter.fillRect(box, QColor(c.window))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.fillRect(box.x(), box.y(), 3, box.height(), QColor(c.accent))
        top = QRect(box.x() + (22 if status else 12), box.y() + 4, 0, 18)
        top.setRight(box.right() - 8)
        bottom = top.translated(0, 16)

        def write(
            place: QRect, text: str, colour: str, size: int, right: bool = False, bold: bool = False
        ) -> int:
            font = QFont(option.font)
            font.setPixelSize(size)
            font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            text = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, place.width()
            )
            side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
            side |= Qt.AlignmentFlag.AlignAbsolute | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(place, side, text)
            return painter.fontMetrics().horizontalAdvance(text)

        painter.save()
        if index.data(_URGENT):
            top.adjust(0, 0, -write(top, "URGENT", c.alarm, 10, right=True, bold=True) - 4, 0)
        write(top, index.data(), c.text, 13, bold=not status)
        if status:
            colour = {UNREVIEWED: c.accent, READY: c.accent, DRAFT: c.warning, SIGNED: c.good}.get(
                status, c.muted
            )
            taken = write(bottom, STATUS_NAMES[status], colour, 11, right=True)
            bottom.adjust(0, 0, -taken - 4, 0)
        write(bottom, index.data(_DETAIL), c.muted, 11)
        painter.restore()


def _file_names(exams: list[Exam]) -> str:
    """All that tells one patient with no details from the next."""
    titles = ", ".join(exam.title for exam in exams if exam.title != exam.name)
    return f"From {titles}" if titles else "No details"


class Sidebar(QFrame):
    study_chosen = Signal(str)
    patient_chosen = Signal(int)
    inbox_chosen = Signal()
    left = Signal()
    """The keys are to go back to the screen."""

    def __init__(self) -> None:
        super().__init__()
        self._store: Store | None = None
        self._limit = PAGE_SIZE
        self._listed: object = None
        self._current: str | int | None = None
        self.search = QLineEdit(placeholderText="Name, ID or date", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a patient")
        self.filter = QComboBox()
        self.filter.setAccessibleName("Worklist")
        self.filter.addItem("All exams")
        for status, name in STATUS_NAMES.items():
            self.filter.addItem(name, status)
        self.filter.addItem("Bin", "bin")
        self.list = QListWidget()
        self.list.setAccessibleName("Patients and exams")
        self.list.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.list.setUniformItemSizes(True)
        self.list.setProperty("role", "panel")
        self.list.setItemDelegate(_Rows(self.list))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._empty = label(role="muted", wrap=True)
        self._more = button("Show more", self._show_more, "link")
        self.inbox = button("", self.inbox_chosen.emit, "primary")
        head = column(self.search, self.filter, self.inbox, self._empty, margin=10)
        self.setLayout(column(head, self.list, self._more, spacing=0))
        self.setProperty("role", "panel")
        self.setFixedWidth(240)

        self._typing = QTimer(self, singleShot=True, interval=120)
        self._typing.timeout.connect(self._new_search)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.filter.currentIndexChanged.connect(self._new_search)
        self.list.itemClicked.connect(self._choose)
        Keys(self.list, ENTER, lambda: self._choose(self.list.currentItem()))
        Keys(self.search, (*ENTER, Qt.Key.Key_Down), self._go_to_list)
        for each in (self.search, self.list):
            Keys(each, [Qt.Key.Key_Escape], self._leave)
        self.refresh()

    def show_store(self, store: Store | None) -> None:
        self._store = store
        self.refresh()

    def focus_search(self) -> None:
        self.show()
        self.search.setFocus()
        self.search.selectAll()

    def shown(self) -> list[str]:
        """The id of the study that each exam in the list opens with."""
        opens = (self.list.item(i).data(_OPENS) for i in range(self.list.count()))
        return list(filter(None, opens))

    def refresh(self) -> None:
        choice, text = self.filter.currentData(), self.search.text()
        patients = self._found(text, choice)
        waiting = len(self._store.inbox.all()) if self._store else 0
        listed = (list(patients.items()), waiting, text, choice, self._store)
        if listed == self._listed:
            self.select(self._current)
            return
        self._listed, cursor = listed, self._cursor()
        position = self.list.verticalScrollBar().value()
        self.list.clear()
        for patient, exams in patients.items():
            identity = patient.identity
            details = {_DETAIL: identity.details or _file_names(exams), _TARGET: patient.key}
            self._add(identity.display_name, details)
            for exam in sorted(exams, key=lambda each: each.day, reverse=True):
                opens = exam.opens_in_bin if choice == "bin" else exam.opens
                about = {_DETAIL: f"{exam.day:%d %b %Y}", _STATUS: exam.status}
                self._add(
                    exam.name, about | {_URGENT: exam.urgent, _TARGET: exam.id, _OPENS: opens}
                )
        self.list.doItemsLayout()
        self.list.verticalScrollBar().setValue(position)
        self._mark(self._current if cursor is None else cursor)
        self._more.setVisible(sum(map(len, patients.values())) == self._limit)
        self._empty.setVisible(not patients and self._store is not None)
        if text:
            self._empty.setText("No exam matches.")
        elif choice:
            self._empty.setText("The bin is empty." if choice == "bin" else "There are none.")
        else:
            self._empty.setText("Exams that you open are kept here.")
        self.inbox.setText(f"Inbox: {waiting} to answer")
        self.inbox.setVisible(bool(waiting))

    def _found(self, text: str, choice: str | None) -> dict[Patient, list[Exam]]:
        patients: dict[Patient, list[Exam]] = {}
        if self._store is None:
            return patients
        status = choice if choice in STATUS_NAMES else None
        for exam in self._store.worklist.exams(text, status, choice == "bin", self._limit):
            patients.setdefault(exam.patient, []).append(exam)
        # A patient who has just been entered has no exam to be found by.
        for patient in self._store.patients.search(text) if text.strip() and not choice else ():
            patients.setdefault(patient, [])
        return patients

    def select(self, target: str | int | None) -> None:
        """Highlight an exam by its id, or a patient by their key."""
        moved, self._current = target != self._current, target
        if moved or self._cursor() is None:
            self._mark(target)

    def _cursor(self) -> str | int | None:
        """The row that the arrow keys are on, which no arrival may take from under Enter."""
        item = self.list.currentItem()
        return item.data(_TARGET) if item and self.list.hasFocus() else None

    def _mark(self, target: str | int | None) -> None:
        items = (self.list.item(i) for i in range(self.list.count()))
        self.list.setAutoScroll(False)
        self.list.setCurrentRow(
            next((i for i, item in enumerate(items) if item.data(_TARGET) == target), -1)
        )
        self.list.setAutoScroll(True)

    def _add(self, text: str, data: Mapping[int, object]) -> None:
        item = QListWidgetItem(text)
        for role, value in data.items():
            item.setData(role, value)
        self.list.addItem(item)

    def _choose(self, item: QListWidgetItem | None) -> None:
        if item is None:
            return
        self.left.emit()
        if study_id := item.data(_OPENS):
            self.study_chosen.emit(study_id)
        else:
            self.patient_chosen.emit(item.data(_TARGET))

    def _go_to_list(self) -> None:
        self._new_search()
        self.list.setCurrentRow(0)
        self.list.setFocus()

    def _leave(self) -> None:
        self.search.clear()
        self.left.emit()

    def _new_search(self) -> None:
        self._typing.stop()
        self._limit = PAGE_SIZE
        self.refresh()
        self.list.scrollToTop()

    def _show_more(self) -> None:
        self._limit += PAGE_SIZE
        self.refresh()
