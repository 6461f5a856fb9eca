"""Blacking out the text that a scanner has burned into its pictures."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from sonocor.core.errors import explain
from sonocor.formats.image import Image
from sonocor.screen.masks import suggested_masks
from sonocor.screen.ocr import Box
from sonocor_desktop.jobs import JobRunner
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.image_view import ImageView
from sonocor_desktop.widgets.panels import STRETCH, button, label, row

_EDGE = QColor("#ffb000")
_STEP_SHARE = 0.02
_EDGES = {"top": 3, "bottom": 1, "left": 2, "right": 0}
"""For a band along each edge, which of its box's four numbers moves as it widens."""


class MaskView(ImageView):
    """Dragging adds a black box."""

    masks_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.masks: list[Box] = []
        self._from: tuple[float, float] | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)

    def set_masks(self, masks: Sequence[Box]) -> None:
        self.masks = list(masks)
        self.update()
        self.masks_changed.emit()

    def paint_over(self, painter: QPainter) -> None:
        painter.setPen(QPen(_EDGE, 1, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.GlobalColor.black)
        for box in self.masks:
            corners = self.to_view(np.reshape(box, (2, 2)) - 0.5)
            painter.drawRect(QRectF(QPointF(*corners[0]), QPointF(*corners[1])))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.wants(event):
            super().mousePressEvent(event)
        else:
            self._from = self.to_image(event.position())
            self.set_masks([*self.masks, self._box(event)])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._from:
            self.set_masks([*self.masks[:-1], self._box(event)])
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._from and event.button() == Qt.MouseButton.LeftButton:
            left, top, right, bottom = box = self._box(event)
            self._from = None
            self.set_masks(self.masks[:-1] + [box] * (right - left > 1 and bottom - top > 1))
        super().mouseReleaseEvent(event)

    def _box(self, event: QMouseEvent) -> Box:
        """Every pixel that the drag touches."""
        corners = np.round([self._from, self.to_image(event.position())])
        box = np.clip([corners.min(axis=0), corners.max(axis=0) + 1], 0, self.pixels.shape[1::-1])
        left, top, right, bottom = box.astype(int).ravel().tolist()
        return left, top, right, bottom


class MaskDialog(FormDialog):
    """The boxes are in `view.masks`, and apply to every frame."""

    def __init__(self, parent: QWidget, jobs: JobRunner, image: Image, title: str) -> None:
        note = (
            "Sonocor has covered the text that it found, but for the vessel, values and scale. "
            "Drag a box over any name, number, date or place that is left. "
            "The wheel zooms. The stored study is not changed."
        )
        super().__init__(parent, f"Hide burned-in text: {title}", "No identity is visible", note)
        self._jobs, self._image = jobs, image
        self.view = MaskView()
        self.view.show_pixels(image.frame(0), image.pixel_aspect)
        self.undo_button = button("&Remove the last box", self._remove)
        self.view.masks_changed.connect(self._update_buttons)
        self._update_buttons()
        self.frames = QSlider(Qt.Orientation.Horizontal)
        self.frames.setMaximum(image.frame_count - 1)
        self.frames.setAccessibleName("Frame")
        self.frames.setMinimumWidth(240)
        self.frames.valueChanged.connect(self._show_frame)
        loop = [label("Frame"), self.frames] if image.frame_count > 1 else []
        self.edge = QComboBox()
        self.edge.addItems(list(_EDGES))
        self.edge.setAccessibleName("Edge")
        self.cover_button = button("&Cover more of the", self._cover_edge)
        self.body.insertWidget(0, self.view, stretch=1)
        self.setMinimumWidth(720)
        self.resize(QSize(960, 760).boundedTo(parent.size() - QSize(30, 30)))
        self.form.addRow(row(self.cover_button, self.edge, self.undo_button, STRETCH, *loop))
        self.go.setDefault(False)
        self.go.setAutoDefault(False)
        self.go.setEnabled(False)  # until the boxes are there to be checked
        jobs.start(
            "",
            partial(suggested_masks, image),
            lambda found: self.view.set_masks([*found, *self.view.masks]),
            failed=lambda error: self.complain(f"No text could be looked for. {explain(error)}"),
            ended=lambda: self.go.setEnabled(True),
            owner=self,
        )

    def _remove(self) -> None:
        self.view.set_masks(self.view.masks[:-1])

    def _update_buttons(self) -> None:
        self.undo_button.setEnabled(bool(self.view.masks))

    def _cover_edge(self) -> None:
        whole = [0, 0, self._image.width, self._image.height]
        moving = _EDGES[self.edge.currentText()]
        extent = whole[2 + moving % 2]

        def band(depth: int) -> Box:
            box = whole.copy()
            box[moving] = min(depth, extent) if moving > 1 else max(extent - depth, 0)
            return cast(Box, tuple(box))

        depths = {b: b[2 + moving % 2] - b[moving % 2] for b in self.view.masks}
        bands = {box: depth for box, depth in depths.items() if box == band(depth)}
        wider = band(max(bands.values(), default=0) + round(_STEP_SHARE * extent + 1))
        self.view.set_masks([*(box for box in self.view.masks if box not in bands), wider])

    def _show_frame(self, index: int) -> None:
        image = self._image
        self._jobs.start(
            "",
            lambda _: image.frame(index),
            lambda pixels: self.view.show_pixels(pixels, image.pixel_aspect),
            owner=self,
            key="frame",
        )
