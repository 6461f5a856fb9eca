"""The numbers: rates, intervals and axes beside the recorder's, and each lead's amplitudes."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QGridLayout,
    QHeaderView,
    QLabel,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from sonocor.ecg.resting import wording
from sonocor.ecg.resting.wording import Number
from sonocor_desktop.widgets.panels import label

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_HEADINGS = ("", "", "Recorder", "Before", "Change")
_ROW_PX = 19
_FEW_LEADS = 6


class NumbersTable(QWidget):
    """Cheap to update while a mark is dragged. `values` has each number's text by its name."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, str] = {}
        self._cells: dict[tuple[int, int], QLabel] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(1)
        self._grid.setHorizontalSpacing(8)
        self._grid.setColumnStretch(0, 1)

    def show_numbers(self, numbers: Sequence[Number], before: Sequence[Number] | None) -> None:
        self.values = {each.name: each.with_unit for each in numbers}
        by_recorder = any(each.recorders is not None for each in numbers)
        shown = (True, True, by_recorder, bool(before), bool(before))
        rows = [_HEADINGS] + [
            (
                now.name,
                now.with_unit,
                "" if now.recorders is None else wording.whole(now.recorders),
                then.text,
                wording.change(now, then),
            )
            for now, then in zip(numbers, before or numbers, strict=True)
        ]
        for row, texts in enumerate(rows):
            for column, text in enumerate(texts):
                cell = self._cell(row, column)
                cell.setText(text)
                cell.setVisible(shown[column] and (row > 0 or any(shown[2:])))

    def _cell(self, row: int, column: int) -> QLabel:
        if (row, column) not in self._cells:
            cell = self._cells[row, column] = label(role="" if column == 1 else "muted")
            if column:
                cell.setAlignment(_RIGHT)
            if column == 1:
                cell.setStyleSheet("font-weight: 600;")
            self._grid.addWidget(cell, row, column)
        return self._cells[row, column]


class AmplitudesTable(QTableWidget):
    """A column a lead, in mV."""

    def __init__(self) -> None:
        super().__init__(len(wording.LEAD_COLUMNS) - 1, 0)
        self.leads: list[str] = []
        self.setAccessibleName("Each lead's amplitudes, in millivolts")
        self.setVerticalHeaderLabels(wording.LEAD_COLUMNS[1:])
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectColumns)
        self.setShowGrid(False)
        self.setStyleSheet("QHeaderView::section, QTableView::item { padding: 0px 4px; }")
        self.horizontalHeader().setDefaultAlignment(_RIGHT)
        self.horizontalHeader().setFixedHeight(_ROW_PX + 3)
        self.verticalHeader().setMinimumSectionSize(_ROW_PX)
        self.verticalHeader().setDefaultSectionSize(_ROW_PX)
        self.setFixedHeight(_ROW_PX * len(wording.LEAD_COLUMNS) + 7)

    @property
    def chosen(self) -> list[str]:
        return [self.leads[index.column()] for index in self.selectionModel().selectedColumns()]

    def show_leads(self, rows: Sequence[Sequence[str]]) -> None:
        self.leads = [row[0] for row in rows]
        self.setColumnCount(len(rows))
        self.setHorizontalHeaderLabels(self.leads)
        modes = QHeaderView.ResizeMode
        self.horizontalHeader().setSectionResizeMode(
            modes.Stretch if len(rows) > _FEW_LEADS else modes.Fixed
        )
        self.setHidden(not rows)
        for column, texts in enumerate(rows):
            for row, text in enumerate(texts[1:]):
                item = QTableWidgetItem(text)
                item.setTextAlignment(_RIGHT)
                self.setItem(row, column, item)
