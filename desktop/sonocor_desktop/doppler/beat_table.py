"""Each beat's measurements, one row a beat."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from sonocor.doppler import wording
from sonocor.doppler.state import DopplerState
from sonocor_desktop import theme

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_REMARK = len(wording.BEAT_HEADER) - 1
_NARROW_PX, _WIDE_PX, _WIDE = 45, 58, ("Time", "TAMAX", "Quality")


class _Beats(QAbstractTableModel):
    """Rows are worded when they are shown, so that two thousand cost no more than ten."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.state = DopplerState()
        self.rows: dict[int, tuple[str, ...]] = {}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.state.beats)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(wording.BEAT_HEADER)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return wording.BEAT_HEADER[section]
        if role == Role.ToolTipRole:
            return wording.beat_units(self.state)
        return _alignment(section) if role == Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        row = index.row()
        if role == Role.DisplayRole:
            if row not in self.rows:
                self.rows[row] = wording.beat_row(row, self.state)
            return self.rows[row][index.column()]
        if role == Role.ForegroundRole and not self.state.beats[row].used:
            return QColor(theme.colours().muted)
        return _alignment(index.column()) if role == Role.TextAlignmentRole else None


def _alignment(column: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignHCenter if column == _REMARK else Qt.AlignmentFlag.AlignRight
    return side | Qt.AlignmentFlag.AlignVCenter


class BeatTable(QTableView):
    beat_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._beats = _Beats(self)
        self.setModel(self._beats)
        self.setAccessibleName("Beats")
        self.setProperty("role", "panel")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(22)
        header = self.horizontalHeader()
        for column, title in enumerate(wording.BEAT_HEADER):
            header.resizeSection(column, _WIDE_PX if title in _WIDE else _NARROW_PX)
        header.setHighlightSections(False)
        header.setSectionResizeMode(_REMARK, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().selectionChanged.connect(self._chosen)

    def show_state(self, state: DopplerState) -> None:
        same_rows = len(state.beats) == len(self._beats.state.beats)
        if not same_rows:
            self._beats.beginResetModel()
        self._beats.state, self._beats.rows = state, {}
        if not same_rows:
            self._beats.endResetModel()
        self.viewport().update()

    def _chosen(self) -> None:
        for index in self.selectionModel().selectedRows():
            self.beat_chosen.emit(index.row())
