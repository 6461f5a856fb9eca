"""Exporting and importing study files, and exporting measurements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QRadioButton

from sonocor.core.errors import Cancelled
from sonocor.core.origin import Identity
from sonocor.core.progress import Progress
from sonocor.exchange import measurements, study_file
from sonocor.exchange.study_file import SUFFIX, Box, Imported
from sonocor.formats.image import Image
from sonocor.study.study import Study
from sonocor_desktop.exchange.masks import MaskDialog
from sonocor_desktop.shell.opening import settle_patient
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.panels import ask_save_path, column, label

if TYPE_CHECKING:
    from sonocor_desktop.shell.window import MainWindow

_EVERY = -1  # SQLite's limit for no limit


class ChoiceDialog(FormDialog):
    """One of a few choices, each a name and what it means."""

    def __init__(self, window: MainWindow, title: str, *choices: tuple[str, str]) -> None:
        super().__init__(window, title, "Export…")
        self.choices = [QRadioButton(name) for name, _ in choices]
        for choice, (_, meaning) in zip(self.choices, choices, strict=True):
            explanation = label(meaning, "muted", wrap=True)
            explanation.setContentsMargins(24, 0, 0, 4)
            self.form.addRow(column(choice, explanation, spacing=2))
        self.choices[0].setChecked(True)

    def ask(self) -> int | None:
        return [choice.isChecked() for choice in self.choices].index(True) if self.run() else None


def export_study(window: MainWindow, study: Study) -> None:
    if not _saved(window):
        return
    also = " The visit's Doppler and plaque studies go with it." * (study.source is None)
    choice = ChoiceDialog(
        window,
        "Export the study",
        (
            "&Whole, for another Sonocor",
            f"The patient's details, the original, the edits, the trail and signed reports.{also}",
        ),
        (
            "&De-identified",
            "The signal or image and its findings, under a random code. Names, dates, typed text, "
            "the trail and reports are left out. Speech in a sound recording is not.",
        ),
    ).ask()
    if choice == 0:
        name = f"{study.patient.display_name} {study.day} {study.title}"
        _export(
            window, name, lambda path, p: study_file.export_study(window.store, study.id, path, p)
        )
    elif choice == 1:
        window.jobs.start(
            "Opening the study",
            lambda _: study_file.travelling_with(window.store, study.id),
            lambda studies: _export_deidentified(window, studies),
        )


def _export_deidentified(window: MainWindow, studies: Sequence[Study]) -> None:
    masks: dict[str, Sequence[Box]] = {}
    for study in studies:
        if isinstance(study.source, Image):
            dialog = MaskDialog(window, window.jobs, study.source, study.title)
            if not dialog.run():
                return
            masks[study.id] = dialog.view.masks
    code = study_file.new_code()

    def write(path: Path, progress: Progress) -> None:
        study_file.export_deidentified(window.store, studies[-1].id, path, code, masks, progress)

    _export(window, code, write)


def export_measurements(window: MainWindow, study: Study) -> None:
    if not _saved(window):
        return
    worklist, whose = window.store.worklist, study.patient.display_name
    choice = ChoiceDialog(
        window,
        "Export measurements",
        ("This &study", f"{study.title}, {study.day:%d %b %Y}."),
        ("This &patient", f"Every study of {whose}."),
        ("&Every patient", "Every study outside the bin, with each patient's name and ID."),
    ).ask()
    if choice is None:
        return

    def write(path: Path, progress: Progress) -> None:
        if choice == 0:
            entries = [window.store.entry(study.id)]
        elif choice == 1:
            entries = worklist.of_patient(study.patient_key)
        else:
            entries = worklist.search(limit=_EVERY)[::-1]
        measurements.export_measurements(window.store, entries, path, progress)

    name = (f"{whose} {study.day}", whose, "All")[choice]
    _export(window, f"{name} measurements", write, ".csv", "Spreadsheet")


def _saved(window: MainWindow) -> bool:
    """Exports come from the store, so it must hold what the screen shows."""
    if window.editor and not window.editor.saved:
        window.reload()
    if window.editor and not window.editor.saved:
        window.warn("The study has changes that could not be saved, so it is not exported.")
        return False
    return True


def _export(
    window: MainWindow,
    name: str,
    write: Callable[[Path, Progress], None],
    suffix: str = SUFFIX,
    description: str = "Sonocor study",
) -> None:
    if path := ask_save_path(window, "Export", name + suffix, description):
        window.jobs.start(
            f"Exporting {path.name}",
            lambda progress: write(path, progress),
            lambda _: window.tell(f"Exported to {path}"),
        )


def import_study(window: MainWindow, path: Path) -> None:
    def ask(named: Identity) -> None:
        try:
            patient = settle_patient(window, path.name, named)
        except Cancelled:
            return
        window.jobs.start(
            f"Importing {path.name}",
            lambda progress: study_file.import_study(window.store, path, patient, progress),
            show,
        )

    def show(imported: Imported) -> None:
        window.tell(
            f"{path.name} {'is already stored' if imported.already_here else 'is imported'}."
        )
        window.show_study(imported.id)

    window.jobs.start(f"Opening {path.name}", lambda _: study_file.patient_in(path), ask)
