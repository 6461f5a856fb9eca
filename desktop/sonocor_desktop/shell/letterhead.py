"""The dialog for what heads each report."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QSize, Qt
from PySide6.QtGui import QIcon, QImageReader, QPixmap
from PySide6.QtWidgets import QComboBox, QLabel, QWidget

from sonocor.study.settings import Letterhead
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.widgets.file_choice import ask_open_path
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.panels import STRETCH, TextBox, button, row

_LARGEST_LOGO = QSize(900, 200)  # 450 dots an inch at its printed size


class LetterheadDialog(FormDialog):
    def __init__(self, parent: QWidget, letterhead: Letterhead) -> None:
        super().__init__(parent, "Letterhead and paper", note="These head each new report.")
        self.clinic = self.add_text("&Clinic", letterhead.clinic)
        self.address = TextBox(letterhead.address)
        self.address.setFixedHeight(64)
        self.form.addRow("&Address", self.address)
        self._logo = QLabel()
        self._remove = button("&Remove", lambda: self._show_logo(b""))
        self.form.addRow(
            "Logo", row(self._logo, STRETCH, button("Ch&oose…", self._pick), self._remove)
        )
        self.paper = QComboBox()
        self.paper.addItems(["A4", "Letter"])
        self.paper.setCurrentText(letterhead.paper)
        self.form.addRow("&Paper", self.paper)
        self._show_logo(letterhead.logo_png)

    def letterhead(self) -> Letterhead:
        address = self.address.toPlainText().strip()
        letter = self.paper.currentText() == "Letter"
        return Letterhead(self.clinic.text(), address, self._png, "Letter" if letter else "A4")

    def load_logo(self, path: Path) -> None:
        reader = QImageReader(str(path))
        reader.setAutoTransform(True)
        fitted = reader.size().scaled(_LARGEST_LOGO, Qt.AspectRatioMode.KeepAspectRatio)
        reader.setScaledSize(fitted)
        image = reader.read()
        if image.isNull():
            self.complain(f"{path.name} could not be read as a picture.")
            return
        png = QBuffer()
        png.open(QIODevice.OpenModeFlag.WriteOnly)
        QPixmap.fromImage(image).save(png, "PNG")
        self._show_logo(bytes(png.data().data()))

    def _pick(self) -> None:
        if path := ask_open_path(self, "Choose a logo", "Pictures (*.png *.jpg *.jpeg *.svg)"):
            self.load_logo(path)

    def _show_logo(self, png: bytes) -> None:
        self._png = png
        self._remove.setEnabled(bool(png))
        self._logo.setText("None")
        picture = QPixmap()
        if picture.loadFromData(png):
            self._logo.setPixmap(QIcon(picture).pixmap(QSize(160, 36), self.devicePixelRatioF()))


def edit_letterhead(desk: Desk) -> None:
    settings = desk.store.settings
    dialog = LetterheadDialog(desk, settings.get(Letterhead))
    dialog.run(lambda: settings.put(dialog.letterhead()))
