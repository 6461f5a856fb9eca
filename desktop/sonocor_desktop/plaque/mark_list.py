"""The list of marks, and the name, side, vessel and view of the selected one."""

from collections.abc import Callable
from dataclasses import replace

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

from sonocor.core.anatomy import View
from sonocor.formats.roi import SIDES
from sonocor.plaque import edits, wording
from sonocor.plaque.state import VESSELS, Calliper, Mark, Plaque, PlaqueState
from sonocor_desktop.plaque.sketch import Sketch
from sonocor_desktop.widgets.panels import button, column, row

_MOST_ROWS = 4
Label = Callable[[Mark, str], Mark]


def _in_view(mark: Mark, text: str) -> Mark:
    return replace(mark, view=View(text)) if isinstance(mark, Plaque) else mark


class _Choice(QComboBox):
    """Typing a letter chooses an item, where it would otherwise choose a tool."""

    def event(self, event: QEvent) -> bool:
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent) and event.text().isalpha():
            event.accept()
            return True
        return super().event(event)


class MarkList(QWidget):
    def __init__(
        self, sketch: Sketch, select: Callable[[str], object], compare: Callable[[], object]
    ) -> None:
        super().__init__()
        self._sketch, self._select = sketch, select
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
        self.side = self._choice("Side", SIDES, lambda mark, text: edits.relabel(mark, side=text))
        self.vessel = self._choice(
            "Vessel", VESSELS, lambda mark, text: edits.relabel(mark, vessel=text)
        )
        self.view = self._choice("View", tuple(View), _in_view)
        self.compare = button("Compare…", compare)
        self.compare.setToolTip("Pair this plaque with one in an earlier study")
        site = row(self.name, self.side, self.vessel)
        self.setLayout(column(self.list, site, row(self.view, self.compare)))
        sketch.changed.connect(self._follow)
        self._follow()

    def _choice(self, name: str, values: tuple[str, ...], label: Label) -> QComboBox:
        box = _Choice(placeholderText=f"{name}?")
        box.setAccessibleName(name)
        box.addItems(values)
        box.textActivated.connect(lambda text: self._relabel(name.lower(), text, label))
        return box

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self._select(item.data(0, Qt.ItemDataRole.UserRole))

    def _rename(self) -> None:
        if self.name.isModified():
            self.name.setModified(False)
            self._listed = None
            text = " ".join(self.name.text().split())
            self._relabel("name", text, lambda mark, name: edits.relabel(mark, name=name))

    def _relabel(self, what: str, text: str, label: Label) -> None:
        mark = self._sketch.saved
        if mark and (changed := label(mark, text)) != mark:
            self._sketch.change(changed, f"Set the {what} of {mark.name} to {text}")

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
        plaque = mark if isinstance(mark, Plaque) and not mark.proposed else None
        self.view.setCurrentIndex(self.view.findText((plaque and plaque.view) or ""))
        self.compare.setText("Compared…" if plaque and plaque.pairing else "Compare…")
        for widget in (self.view, self.compare):
            widget.setVisible(plaque is not None)

    def _item(self, mark: Mark) -> QTreeWidgetItem:
        where = f" · frame {mark.frame + 1}" if self._sketch.image.frame_count > 1 else ""
        item = QTreeWidgetItem([wording.title(mark) + where, wording.headline(mark)])
        item.setData(0, Qt.ItemDataRole.UserRole, mark.name)
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return item
