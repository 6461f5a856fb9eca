"""Choose images from a folder or a DICOMDIR by their thumbnails."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageOps
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QDialog, QListView, QListWidget, QListWidgetItem, QWidget

from sonocor.core.errors import InputError
from sonocor.formats.image import read_image
from sonocor.formats.image.folder import find_images
from sonocor_desktop.jobs import JobRunner, explain
from sonocor_desktop.widgets.image_view import to_qimage
from sonocor_desktop.widgets.panels import STRETCH, button, column, label, row

_SIZE = (192, 144)


@dataclass(frozen=True)
class _Thumbnail:
    picture: QImage
    lines: tuple[str, ...]
    patient: str


class ThumbnailDialog(QDialog):
    """The pictures fill in one by one. One that cannot be read says why, and is disabled."""

    def __init__(self, path: Path, jobs: JobRunner, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Images in {(path if path.is_dir() else path.parent).name}")
        self.resize(920, 620)
        self._jobs = jobs
        self._paths: list[Path] = []
        self._patients: set[str] = set()
        self.list = QListWidget()
        self.list.setAccessibleName("Images")
        self.list.setViewMode(QListView.ViewMode.IconMode)
        self.list.setMovement(QListView.Movement.Static)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.list.setIconSize(QSize(*_SIZE))
        self.list.setGridSize(QSize(_SIZE[0] + 22, _SIZE[1] + 70))
        self.list.itemSelectionChanged.connect(self._count)
        self.list.itemDoubleClicked.connect(self.accept)
        self.status = label("Looking for images…", "muted", wrap=True)
        self.go = button("Open", self.accept, "primary")
        self.go.setDefault(True)
        self.go.setEnabled(False)
        foot = row(self.status, STRETCH, button("Cancel", self.reject), self.go)
        foot.setStretch(0, 10)
        self.setLayout(column(self.list, foot, margin=14, spacing=10))
        self.finished.connect(lambda: jobs.cancel_all(self))
        jobs.start("", partial(find_images, path), self._list, failed=self._failed, owner=self)

    def chosen(self) -> list[Path]:
        return [self._paths[row] for row in sorted(map(self.list.row, self.list.selectedItems()))]

    def _failed(self, error: Exception) -> None:
        self.status.setText(explain(error))

    def _list(self, paths: list[Path]) -> None:
        self._paths = paths
        blank = QPixmap(*_SIZE)
        blank.fill(Qt.GlobalColor.black)
        for path in paths:
            item = QListWidgetItem(QIcon(blank), path.name, self.list)
            item.setSizeHint(self.list.gridSize() - QSize(6, 6))
        self._count()
        self._load(0)

    def _load(self, index: int) -> None:
        if index < len(self._paths):
            path = self._paths[index]
            done, failed = partial(self._show, index), partial(self._refuse, index)
            self._jobs.start("", lambda _: _thumbnail(path), done, failed=failed, owner=self)

    def _show(self, index: int, thumbnail: _Thumbnail) -> None:
        item, icon = self.list.item(index), QIcon()
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
            icon.addPixmap(QPixmap.fromImage(thumbnail.picture), mode)
        item.setIcon(icon)
        item.setText("\n".join(filter(None, (item.text(), *thumbnail.lines))))
        self._patients |= {thumbnail.patient} - {""}
        self._count()
        self._load(index + 1)

    def _refuse(self, index: int, error: Exception) -> None:
        item = self.list.item(index)
        cause = error.cause if isinstance(error, InputError) else explain(error)
        item.setText(f"{item.text()}\n{cause}")
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        self._count()
        self._load(index + 1)

    def _count(self) -> None:
        chosen, found = len(self.list.selectedItems()), len(self._paths)
        self.go.setEnabled(chosen > 0)
        self.go.setText(f"Open {chosen} images" if chosen > 1 else "Open")
        mixed = f", of {len(self._patients)} different patients" if len(self._patients) > 1 else ""
        listed = f"{found} image{'s' * (found > 1)}{mixed}. Choose one or several."
        self.status.setText(listed if found else "There are no images here.")


def _thumbnail(path: Path) -> _Thumbnail:
    image = read_image(path)
    picture = PIL.Image.fromarray(image.frame())
    shape = np.array([image.width, image.height * image.pixel_aspect])
    width, height = np.maximum(shape * (_SIZE / shape).min(), 1).astype(int)
    picture = ImageOps.pad(picture.resize((width, height), reducing_gap=2), _SIZE)
    identity, when = image.origin.identity, image.origin.acquired_at
    about = (
        f"{when:%d %b %Y %H:%M}" if when else "",
        f"{image.frame_count} frames" if image.frame_count > 1 else "",
        "Doppler" if any(region.spectral for region in image.regions) else "",
    )
    lines = identity.name or identity.patient_id, " · ".join(filter(None, about))
    return _Thumbnail(to_qimage(np.asarray(picture)), lines, identity.patient_id or identity.name)
