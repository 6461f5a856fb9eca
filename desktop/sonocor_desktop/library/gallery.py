"""Thumbnails of library images."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QListView

from sonocor.library.collection import Picture
from sonocor_desktop.library.region_view import REGION_COLOUR
from sonocor_desktop.widgets.image_view import to_qimage

SIDE_PX = 80
CELL = QSize(SIDE_PX + 10, SIDE_PX + 26)
Index = QModelIndex | QPersistentModelIndex


class _Pictures(QAbstractListModel):
    """Thumbnails are drawn only as they come into view."""

    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.pictures: Sequence[Picture] = ()
        self._icon = lru_cache(500)(_icon)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.pictures)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        picture = self.pictures[index.row()]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return picture.label
            case Qt.ItemDataRole.DecorationRole:
                return self._icon(picture)
            case Qt.ItemDataRole.ToolTipRole:
                return f"<p>{escape(picture.name)}<br>Patient {escape(picture.patient)}</p>"
        return None


class Gallery(QListView):
    """`chosen` carries the picture that was clicked, or reached with the arrow keys."""

    chosen = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setIconSize(QSize(SIDE_PX, SIDE_PX))
        self.setGridSize(CELL)
        self.setStyleSheet("QListView { border: none; } QListView::item { padding: 1px; }")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._model = _Pictures(self)
        self.setModel(self._model)
        self.selectionModel().selectionChanged.connect(self._tell)

    @property
    def pictures(self) -> Sequence[Picture]:
        return self._model.pictures

    def show_pictures(self, pictures: Sequence[Picture]) -> None:
        self._model.beginResetModel()
        self._model.pictures = pictures
        self._model.endResetModel()

    def _tell(self) -> None:
        for index in self.selectedIndexes():
            self.chosen.emit(self.pictures[index.row()])


def _icon(picture: Picture) -> QIcon:
    side, grey = 2 * SIDE_PX, picture.case.grey  # twice the size, for high-DPI screens
    scale = side / max(grey.shape)
    pixmap = QPixmap(side, side)
    pixmap.fill(Qt.GlobalColor.black)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.translate((side - scale * grey.shape[1]) / 2, (side - scale * grey.shape[0]) / 2)
        painter.scale(scale, scale)
        painter.drawImage(0, 0, to_qimage(grey))
        if picture.box:
            left, top, right, bottom = picture.box.edges(grey.shape)
            painter.setPen(QPen(REGION_COLOUR, 2 / scale))
            painter.drawRect(QRectF(left, top, right - left, bottom - top))
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
