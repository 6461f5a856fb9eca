"""The list of patients and studies, with its search."""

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

from sonocor.study.kinds import KINDS
from sonocor.study.patients import Patient
from sonocor.study.store import Store
from sonocor.study.worklist import STATUSES, Entry
from sonocor_desktop import theme
from sonocor_desktop.widgets.panels import button, column, label

PAGE_SIZE = 200
_DETAIL, _STATUS, _TARGET = (Qt.ItemDataRole.UserRole + n for n in range(3))


class _Rows(QStyledItemDelegate):
    """Two lines for each patient and each study, the studies indented."""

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
        elif not status:
            painter.fillRect(box, QColor(c.window))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.fillRect(box.x(), box.y(), 3, box.height(), QColor(c.accent))
        top = QRect(box.x() + (22 if status else 12), box.y() + 4, 0, 18)
        top.setRight(box.right() - 8)
        bottom = top.translated(0, 16)

        def write(place: QRect, text: str, colour: str, size: int, right: bool = False) -> int:
            font = QFont(option.font)
            font.setPixelSize(size)
            font.setBold(not status and size > 11)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            text = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, place.width()
            )
            side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
            painter.drawText(place, side | Qt.AlignmentFlag.AlignVCenter, text)
            return painter.fontMetrics().horizontalAdvance(text)

        painter.save()
        write(top, index.data(), c.text, 13)
        if status:
            colour = {"unreviewed": c.accent, "draft": c.warning, "signed": c.good}[status]
            taken = write(bottom, status.capitalize(), colour, 11, right=True)
            bottom.adjust(0, 0, -taken - 4, 0)
        write(bottom, index.data(_DETAIL), c.muted, 11)
        painter.restore()


class Sidebar(QFrame):
    study_chosen = Signal(str)
    patient_chosen = Signal(int)

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._limit = PAGE_SIZE
        self._current: str | int | None = None
        self.search = QLineEdit(placeholderText="Name, ID or date", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a patient")
        self.filter = QComboBox()
        self.filter.setAccessibleName("Worklist")
        self.filter.addItem("All studies")
        for status in STATUSES:
            self.filter.addItem(status.capitalize(), status)
        self.filter.addItem("Bin", "bin")
        self.list = QListWidget()
        self.list.setAccessibleName("Patients and studies")
        self.list.setUniformItemSizes(True)
        self.list.setProperty("role", "panel")
        self.list.setItemDelegate(_Rows(self.list))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._empty = label(role="muted", wrap=True)
        self._more = button("Show more", self._show_more, "link")
        head = column(self.search, self.filter, self._empty, margin=10)
        self.setLayout(column(head, self.list, self._more, spacing=0))
        self.setProperty("role", "panel")
        self.setFixedWidth(240)

        self._typing = QTimer(self, singleShot=True, interval=120)
        self._typing.timeout.connect(self._new_search)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self._go_to_list)
        self.filter.currentIndexChanged.connect(self._new_search)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        self.refresh()

    def shown(self) -> list[str]:
        """The ids of the studies in the list."""
        targets = (self.list.item(i).data(_TARGET) for i in range(self.list.count()))
        return [target for target in targets if isinstance(target, str)]

    def refresh(self) -> None:
        choice, text = self.filter.currentData(), self.search.text()
        status = choice if choice in STATUSES else None
        entries = self._store.worklist.search(text, status, choice == "bin", self._limit)
        patients: dict[Patient, list[Entry]] = {}
        for entry in entries:
            patients.setdefault(entry.patient, []).append(entry)
        # A patient who has just been entered has no study to be found by.
        matching = self._store.patients.search(text) if text.strip() and not choice else []
        for patient in matching:
            patients.setdefault(patient, [])
        position = self.list.verticalScrollBar().value()
        self.list.clear()
        for patient, studies in patients.items():
            identity = patient.identity
            self._add(identity.display_name, identity.details or "No details", "", patient.key)
            for entry in sorted(studies, key=lambda each: each.day, reverse=True):
                detail = f"{KINDS[entry.kind].name.split()[-1]} · {entry.day:%d %b %Y}"
                self._add(entry.title, detail[0].upper() + detail[1:], entry.status, entry.id)
        self.list.doItemsLayout()
        self.list.verticalScrollBar().setValue(position)
        self.select(self._current)
        self._more.setVisible(len(entries) == self._limit)
        self._empty.setVisible(not patients)
        self._empty.setText(
            "No study matches." if text or choice else "Studies that you open are kept here."
        )

    def select(self, target: str | int | None) -> None:
        """Highlight a study by its id, or a patient by their key."""
        self._current = target
        items = (self.list.item(i) for i in range(self.list.count()))
        self.list.setAutoScroll(False)
        self.list.setCurrentRow(
            next((i for i, item in enumerate(items) if item.data(_TARGET) == target), -1)
        )
        self.list.setAutoScroll(True)

    def _add(self, text: str, detail: str, status: str, target: str | int) -> None:
        item = QListWidgetItem(text)
        for role, value in ((_DETAIL, detail), (_STATUS, status), (_TARGET, target)):
            item.setData(role, value)
        self.list.addItem(item)

    def _choose(self, item: QListWidgetItem) -> None:
        target = item.data(_TARGET)
        (self.study_chosen if isinstance(target, str) else self.patient_chosen).emit(target)

    def _go_to_list(self) -> None:
        self._new_search()
        self.list.setCurrentRow(0)
        self.list.setFocus()

    def _new_search(self) -> None:
        self._typing.stop()
        self._limit = PAGE_SIZE
        self.refresh()
        self.list.scrollToTop()

    def _show_more(self) -> None:
        self._limit += PAGE_SIZE
        self.refresh()
