"""The list of marks, and the name, side and vessel of the selected one."""

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from sonocor.formats.roi import SIDES
from sonocor.plaque import edits, wording
from sonocor.plaque.state import VESSELS, Calliper, Mark, Plaque, PlaqueState
from sonocor_desktop.plaque.sketch import Sketch
from sonocor_desktop.widgets.panels import column, row

_MOST_ROWS = 4


class _Choice(QComboBox):
    """Typing a letter chooses an item, where it would otherwise choose a tool."""

    def event(self, event: QEvent) -> bool:
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent) and event.text().isalpha():
            event.accept()
            return True
        return super().event(event)


class MarkList(QWidget):
    def __init__(self, sketch: Sketch) -> None:
        super().__init__()
        self._sketch = sketch
        self._listed: tuple[PlaqueState, str] | None = None
        self.list = QTreeWidget(columnCount=2)
        self.list.setRootIsDecorated(False)
        self.list.setHeaderHidden(True)
        self.list.setAccessibleName("Marks")
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.list.currentItemChanged.connect(self._choose)
        self.list.itemClicked.connect(self._choose)
        self.name = QLineEdit(maxLength=60)
        self.name.setAccessibleName("Name")
        self.name.editingFinished.connect(self._rename)
        self.side, self.vessel = self._choice("side", SIDES), self._choice("vessel", VESSELS)
        self.setLayout(column(self.list, row(self.name, self.side, self.vessel)))
        sketch.changed.connect(self._follow)
        self._follow()

    def _choice(self, field: str, values: tuple[str, ...]) -> QComboBox:
        box = _Choice(placeholderText=f"{field.capitalize()}?")
        box.setAccessibleName(field.capitalize())
        box.addItems(values)
        box.textActivated.connect(lambda text: self._relabel(field, text))
        return box

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self._sketch.select(item.data(0, Qt.ItemDataRole.UserRole))

    def _rename(self) -> None:
        if self.name.isModified():
            self.name.setModified(False)
            self._listed = None
            self._relabel("name", " ".join(self.name.text().split()))

    def _relabel(self, field: str, text: str) -> None:
        mark = self._sketch.saved
        if mark and (changed := edits.relabel(mark, **{field: text})) != mark:
            self._sketch.change(changed, f"Set the {field} of {mark.name} to {text}")

    def _follow(self) -> None:
        state, mark = self._sketch.state, self._sketch.saved
        if self._listed and self._listed[0] is state and self._listed[1] == self._sketch.selected:
            return
        with QSignalBlocker(self.list):
            if not self._listed or self._listed[0] is not state:
                self.list.clear()
                self.list.addTopLevelItems([self._item(each) for each in state.marks])
                rows = min(len(state.marks), _MOST_ROWS)
                self.list.setFixedHeight(rows * max(self.list.sizeHintForRow(0), 0) + 4)
            if mark and (item := self.list.topLevelItem(state.marks.index(mark))):
                self.list.setCurrentItem(item)
        self._listed = state, self._sketch.selected
        self.list.setVisible(len(state.marks) > 1 or (mark is None and bool(state.marks)))
        self.name.setVisible(mark is not None)
        self.name.setText(mark.name if mark else "")
        sited = (
            None if isinstance(mark, Calliper) else mark.roi if isinstance(mark, Plaque) else mark
        )
        for box, text in ((self.side, sited and sited.side), (self.vessel, sited and sited.vessel)):
            box.setVisible(sited is not None)
            if text and box.findText(text) < 0:
                box.addItem(text)
            box.setCurrentIndex(box.findText(text or ""))

    def _item(self, mark: Mark) -> QTreeWidgetItem:
        where = f" · frame {mark.frame + 1}" if self._sketch.image.frame_count > 1 else ""
        item = QTreeWidgetItem([wording.title(mark) + where, wording.headline(mark)])
        item.setData(0, Qt.ItemDataRole.UserRole, mark.name)
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return item
