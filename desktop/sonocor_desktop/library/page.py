"""The Image library page: browse labelled images, train on them, and classify a new one."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QDragEnterEvent, QDropEvent

from sonocor.classifiers import shelf
from sonocor.classifiers.method import Unsuitable
from sonocor.classifiers.model_file import load_model, read_card
from sonocor.clinic.kinds import LIBRARY
from sonocor.clinic.training import train_library
from sonocor.core.classification import Classification
from sonocor.core.errors import explain
from sonocor.core.progress import Progress
from sonocor.formats.image import read_image
from sonocor.library.case import LibraryCase
from sonocor.library.collection import Picture
from sonocor.library.methods import METHODS, classify_image
from sonocor_desktop.library.gallery import CELL, Gallery
from sonocor_desktop.library.library_panel import LibraryPanel
from sonocor_desktop.library.region_view import RegionView
from sonocor_desktop.models.answer import AnswerView
from sonocor_desktop.models.command import Command
from sonocor_desktop.models.training import MethodDialog, TrainingBar
from sonocor_desktop.models.validation_view import show_card
from sonocor_desktop.widgets.file_choice import ask_open_path
from sonocor_desktop.widgets.narrow_choice import NarrowChoice
from sonocor_desktop.widgets.panels import STRETCH, column, frame, label, row
from sonocor_desktop.workspace import Host, Page

SIMILAR = 6
_PANEL_PX = 3 * CELL.width() + 44
_PICTURES = "Images (*.png *.jpg *.jpeg *.tif *.tiff *.bmp *.dcm)"
_IN_LIBRARY = "A library image, labelled {label}. The model may have been trained on it."
_DRAW = "Drag a tight box around a lesion to classify that region."


class LibraryPage(Page):
    def __init__(self, host: Host) -> None:
        super().__init__(host, "&Library")
        self._grey: np.ndarray | None = None
        self._patient = ""
        self.libraries = LibraryPanel(host)
        self.training = TrainingBar(host)
        self.view = RegionView(
            "Drop an image here to classify it,\nor choose one from the library."
        )
        self.caption, self.hint = label(wrap=True), label(role="muted", wrap=True)
        self.models = NarrowChoice("Model")
        self.answer = AnswerView()
        self.similar = Gallery("Most similar library images")
        self.similar_note = label(role="muted", wrap=True)
        self.import_command = Command(self, "&Import a folder…", self.libraries.import_folder)
        self.add_to_library = self.add_action("&Add a folder to this library…", self._add_folder)
        self.delete_library = self.add_action("&Delete this library…", self.libraries.delete)
        self.train_command = Command(self, "&Train…", self.train, "Ctrl+T")
        self.open_command = Command(
            self, "&Classify an image…", self._ask_image, "Ctrl+K", "primary"
        )
        self.clear_command = Command(self, "Clear the &region", self.view.clear_region, "Esc")
        self.card_command = Command(
            self, "&Model card and validation", self._open_card, role="link"
        )
        self._lay_out()
        self.setAcceptDrops(True)
        self.libraries.gallery.chosen.connect(self.show_picture)
        self.libraries.changed.connect(self._classify)
        self.view.region_changed.connect(self._classify)
        self.models.activated.connect(self._classify)
        self.training.trained.connect(self.refresh)
        self.training.changed.connect(self._enable)

    def refresh(self, choose: Path | None = None) -> None:
        chosen = str(choose or self.models.currentData())
        self.models.clear()
        for model in shelf.models("library"):
            self.models.addItem(model.card.name, str(model.path))
        self.models.setCurrentIndex(max(self.models.findData(chosen), 0))
        self._classify()

    def open_image(self, path: Path) -> None:
        def read(_: Progress) -> tuple[np.ndarray, float]:
            image = read_image(path)
            return image.grey(0), image.pixel_aspect

        def show(found: tuple[np.ndarray, float]) -> None:
            self._grey, aspect = found
            self._patient = ""
            self.libraries.gallery.clearSelection()
            self.view.show_image(self._grey, None, aspect)
            self._introduce(path.name, _DRAW)

        self.host.jobs.start("Opening the image", read, show, owner=self, key="open")

    def show_picture(self, picture: Picture) -> None:
        self._grey, self._patient = picture.case.grey, picture.patient
        self.view.show_image(self._grey, picture.box)
        self._introduce(picture.name, _IN_LIBRARY.format(label=picture.label))

    def train(self) -> None:
        if library := self.libraries.library:
            dialog = MethodDialog(self, LIBRARY, library.name, self.libraries.summary.text())
            if dialog.run():
                self.training.start(partial(train_library, library, dialog.recipe()))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()[:1]):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = Path(event.mimeData().urls()[0].toLocalFile())
        if path.is_dir():
            self.libraries.take_folder(path)
        else:
            self.open_image(path)

    def _lay_out(self) -> None:
        left = column(
            label("Image library", "title"),
            row(self.import_command.button, self.train_command.button),
            self.training,
            self.libraries,
            margin=12,
            spacing=8,
        )
        right = column(
            label("Model", "heading"),
            self.models,
            row(self.card_command.button, STRETCH),
            label("Answer", "heading"),
            self.answer,
            label("Most similar library images", "heading"),
            self.similar_note,
            self.similar,
            margin=12,
        )
        right.setStretchFactor(self.similar, 1)
        sides = frame(left), frame(right)
        for side in sides:
            side.setFixedWidth(_PANEL_PX)
        above = frame(row(self.open_command.button, STRETCH, self.clear_command.button, margin=10))
        below = frame(column(self.caption, self.hint, margin=10, spacing=2))
        middle = column(above, self.view, below, spacing=0)
        self.setLayout(row(sides[0], middle, sides[1], spacing=1))

    def _introduce(self, name: str, hint: str) -> None:
        self.caption.setText(name)
        self.hint.setText(hint)
        self._classify()

    def _classify(self) -> None:
        self._enable()
        library, model = self.libraries.library, self.models.currentData()
        self.answer.show_answer(None, "No image yet." if self._grey is None else "Classifying…")
        self.similar.show_pictures(())
        self.similar_note.setText(
            "One for each patient." if library else "Import a library to see them."
        )
        if self._grey is None or not model:
            return
        grey, box, patient = self._grey, self.view.box, self._patient

        def work(_: Progress) -> tuple[Classification, list[Picture]]:
            case, similar = LibraryCase.of(grey, box), []
            answer = classify_image(load_model(Path(model), METHODS), case)
            with suppress(Unsuitable):  # the answer gives the reason
                similar = library.most_similar(case, SIMILAR, patient) if library else []
            return answer, similar

        def show(result: tuple[Classification, list[Picture]]) -> None:
            self.answer.show_answer(result[0])
            self.similar.show_pictures(result[1])

        def failed(error: Exception) -> None:
            self.answer.show_answer(None, explain(error))

        self.host.jobs.start("", work, show, failed=failed, owner=self, key="classify")

    def _enable(self) -> None:
        held = self.libraries.library is not None
        self.add_to_library.setEnabled(held)
        self.delete_library.setEnabled(self.libraries.names.count() > 0)
        self.train_command.enable(held and self.training.job is None)
        self.clear_command.enable(self.view.box is not None)

    def _add_folder(self) -> None:
        self.libraries.import_folder(self.libraries.library)

    def _ask_image(self) -> None:
        if path := ask_open_path(self, "Classify an image", _PICTURES):
            self.open_image(path)

    def _open_card(self) -> None:
        show_card(self, read_card(Path(self.models.currentData())))
