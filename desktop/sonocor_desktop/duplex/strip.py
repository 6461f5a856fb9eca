"""The exam's pictures as a row of thumbnails."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import PIL.Image
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import (
    QListView,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from sonocor.core.errors import SonocorError
from sonocor.core.modality import Related
from sonocor.doppler.display import MAXIMUM_COLOUR
from sonocor.doppler.duplex import wording
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.pictures import Picture
from sonocor.doppler.state import Trace
from sonocor.formats.image import Image
from sonocor.screen.reading import last_frame
from sonocor_desktop import theme
from sonocor_desktop.jobs import JobRunner
from sonocor_desktop.widgets.image_view import to_qimage

_CELL, _THUMBNAIL = QSize(104, 94), QSize(96, 58)
_DETAIL = 2
"""Pixels of a thumbnail for each of its points, for high-DPI screens."""
_AT_A_TIME = 4
_TRACE_S = 4.0


class Thumbnails(QListWidget):
    """`thumbnails` holds each study's by its id: a null image if it is a sound or unreadable."""

    opened = Signal()
    last_opened_id = ""
    """Its strip is built anew when the user comes back from a picture, and starts on that one."""

    def __init__(self, jobs: JobRunner) -> None:
        super().__init__()
        self.pictures: Sequence[Picture] = ()
        self.flagged: set[int] = set()
        self.thumbnails: dict[str, QImage] = {}
        self._jobs, self._loading = jobs, False
        self.setAccessibleName("Pictures of the exam")
        self.setProperty("role", "panel")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(_CELL.height() + 12)
        self.setItemDelegate(_Painter(self))
        self.itemDoubleClicked.connect(self.opened)

    @property
    def chosen(self) -> Picture | None:
        row = self.currentRow()
        return self.pictures[row] if 0 <= row < len(self.pictures) else None

    def show_exam(self, exam: DuplexExam) -> None:
        """The same study stays chosen."""
        chosen = self.chosen.study.id if self.chosen else Thumbnails.last_opened_id
        self.pictures = exam.pictures
        readings = (*exam.candidates, *exam.rows.values())
        self.flagged = {each.picture.number for each in readings if each.picture and each.warnings}
        ids = [picture.study.id for picture in self.pictures]
        self.blockSignals(True)
        if self.count() != len(ids):
            self.clear()
            self.addItems([""] * len(ids))
        for row, picture in enumerate(self.pictures):
            self.item(row).setText(f"{picture.number}. {wording.caption(picture)}")
        self.setCurrentRow(ids.index(chosen) if chosen in ids else 0)
        self.blockSignals(False)
        self.viewport().update()
        self._load()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Letters and digits label pictures."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        turned, bar = event.angleDelta(), self.horizontalScrollBar()
        bar.setValue(bar.value() - (turned.x() or turned.y()))

    def _load(self) -> None:
        missing = [each.study for each in self.pictures if each.study.id not in self.thumbnails]
        if missing and not self._loading:
            self._loading = True
            self._jobs.start(
                "",
                lambda _: {study.id: _thumbnail(study) for study in missing[:_AT_A_TIME]},
                self._loaded,
                owner=self,
            )

    def _loaded(self, thumbnails: dict[str, QImage]) -> None:
        self._loading = False
        self.thumbnails |= thumbnails
        self.viewport().update()
        self._load()


def _thumbnail(study: Related) -> QImage:
    with suppress(SonocorError):
        if isinstance(image := study.source(), Image):
            shape = np.array([image.width, image.height * image.pixel_aspect])
            room = _DETAIL * np.array([_THUMBNAIL.width(), _THUMBNAIL.height()])
            width, height = np.maximum(shape * (room / shape).min(), 1).astype(int).tolist()
            small = PIL.Image.fromarray(last_frame(image)).resize((width, height), reducing_gap=2)
            return to_qimage(np.asarray(small))
    return QImage()


class _Painter(QStyledItemDelegate):
    def __init__(self, strip: Thumbnails) -> None:
        super().__init__(strip)
        self._strip = strip

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return _CELL

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        picture, colours = self._strip.pictures[index.row()], theme.colours()
        frame = QRect(option.rect.x() + 4, option.rect.y() + 4, *_THUMBNAIL.toTuple())
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selection))
            painter.setPen(QPen(QColor(colours.accent), 2))
            painter.drawRect(option.rect.adjusted(1, 1, -1, -1))
        painter.setOpacity(0.35 if picture.label.left_out else 1)
        painter.fillRect(frame, Qt.GlobalColor.black)
        if thumbnail := self._strip.thumbnails.get(picture.study.id):
            fitted = QRect(frame.topLeft(), thumbnail.size() / _DETAIL)
            fitted.moveCenter(frame.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(fitted, thumbnail)
        elif picture.kind == "doppler":
            _paint_trace(painter, frame.adjusted(4, 6, -4, -6), picture.study.state.trace)
        painter.setOpacity(1)
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        flagged = picture.number in self._strip.flagged
        lines = (
            (_place(picture), colours.warning if picture.question else colours.text),
            (
                f"{picture.number} · {wording.sort(picture)}{' !' * flagged}",
                colours.warning if flagged else colours.muted,
            ),
        )
        for line, (text, colour) in enumerate(lines):
            box = QRect(frame.x(), frame.bottom() + 2 + 14 * line, frame.width(), 14)
            painter.setPen(QColor(colour))
            text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()


def _paint_trace(painter: QPainter, box: QRect, trace: Trace) -> None:
    """A sound has no picture, so its first seconds stand for it."""
    envelope = trace.maximum[0, : round(_TRACE_S / trace.dt_s) : 4]
    xs = np.linspace(box.left(), box.right(), len(envelope))
    ys = box.bottom() - box.height() * envelope / (envelope.max(initial=0) or 1)
    painter.setPen(QColor(MAXIMUM_COLOUR))
    painter.drawPolyline([QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)])


def _place(picture: Picture) -> str:
    if picture.label.left_out or picture.question:
        return "Needs a label" if picture.question else "Left out"
    site = picture.site
    if site is None:
        return picture.side or ""
    return f"{site.whole} {(site.segment or '')[:4]}".strip()
