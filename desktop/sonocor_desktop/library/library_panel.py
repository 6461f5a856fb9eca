"""The left of the Image library page: choosing, importing and browsing a library."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from sonocor.clinic.folders import list_folder
from sonocor.clinic.kinds import LIBRARY
from sonocor.clinic.labels import Listed
from sonocor.core.progress import Progress, part
from sonocor.library import collection
from sonocor.library.collection import Library
from sonocor_desktop.library.gallery import Gallery
from sonocor_desktop.widgets.file_choice import ask_folder
from sonocor_desktop.widgets.narrow_choice import NarrowChoice
from sonocor_desktop.widgets.panels import column, label, row
from sonocor_desktop.widgets.question import choose
from sonocor_desktop.workspace import Host

T = TypeVar("T")
_EMPTY = (
    "Import a folder of labelled images. It needs a labels.csv with the columns file, label and "
    "patient, or a subfolder for each class that holds a subfolder for each patient."
)
_WHOSE = (
    "{count} of these images do not say whose they are. If one patient has several, validation "
    "would test the model on patients that it has seen, and flatter it.\n\nIn that case cancel, "
    "and put each patient's images in a folder of their own inside the class's folder."
)


class LibraryPanel(QWidget):
    changed = Signal()

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self.library: Library | None = None
        self.names, self.classes = NarrowChoice("Library"), NarrowChoice("Class shown")
        self.summary = label(role="muted", wrap=True)
        self.gallery = Gallery("Library images")
        layout = column(row(self.names, self.classes), self.summary, self.gallery)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.names.activated.connect(self._load)
        self.classes.activated.connect(self._filter)
        self._show(None)
        self._load()

    def import_folder(self, into: Library | None = None) -> None:
        if folder := ask_folder(self, "Choose a folder of labelled images"):
            self.take_folder(folder, into)

    def take_folder(self, folder: Path, into: Library | None = None) -> None:
        self._start(
            "Looking for images",
            lambda progress: list_folder(folder, progress),
            lambda listed: self._take_in(into or Library(folder.name), folder, listed),
        )

    def delete(self) -> None:
        question = (
            f"Sonocor's copy of {self.names.currentText()} will be deleted for good. The folder "
            "that it came from, and the models trained on it, are kept."
        )
        if choose(self, "Delete this library?", question, "Delete") is not None:
            collection.delete_library(self.names.currentData())
            self._show(None)
            self._load()

    def _take_in(self, library: Library, folder: Path, listed: list[Listed]) -> None:
        if unknown := sum(not item.patient for item in listed):
            question, answer = _WHOSE.format(count=unknown), "Each image is of a different patient"
            if choose(self, "Whose images are these?", question, answer) is None:
                return
            listed = [replace(i, patient=i.patient or f"{folder.name}/{i.name}") for i in listed]

        def take_in(progress: Progress) -> Library:
            examples = LIBRARY.examples(listed, part(progress, 0, 0.3))
            grown = library.adding(examples, part(progress, 0.3, 1))
            collection.save_library(grown)
            return grown

        self._start("Importing images", take_in, self._show)

    def _load(self) -> None:
        if library_id := self.names.currentData():
            self._start(
                "Opening the library", lambda _: collection.load_library(library_id), self._show
            )

    def _start(
        self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]
    ) -> None:
        self._host.jobs.start(title, work, done, owner=self, key=title)

    def _show(self, library: Library | None) -> None:
        self.library = library
        self.names.clear()
        for library_id, name in collection.library_names().items():
            self.names.addItem(name, library_id)
        self.names.setCurrentIndex(self.names.findData(library.id) if library else 0)
        pictures = library.pictures if library else ()
        self.classes.clear()
        self.classes.addItem("All classes")
        for name, count in sorted(Counter(picture.label for picture in pictures).items()):
            self.classes.addItem(f"{name} ({count:,})", name)
        for choice in (self.names, self.classes):
            choice.setHidden(not self.names.count())
        patients = len({picture.patient for picture in pictures})
        described = f"{len(pictures):,} images of {patients:,} patients" if library else ""
        self.summary.setText(described if self.names.count() else _EMPTY)
        self._filter()
        self.changed.emit()

    def _filter(self) -> None:
        wanted, pictures = self.classes.currentData(), self.library.pictures if self.library else ()
        self.gallery.show_pictures([p for p in pictures if wanted in (None, p.label)])
