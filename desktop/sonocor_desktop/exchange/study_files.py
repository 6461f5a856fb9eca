"""Exporting study files and measurements."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sonocor.core.errors import StoreError
from sonocor.core.progress import Progress
from sonocor.exchange import measurements, study_file
from sonocor.exchange.study_file import SUFFIX, Box
from sonocor.formats.image import Image
from sonocor.study.study import Study
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.exchange.masks import MaskDialog
from sonocor_desktop.widgets.file_choice import ask_save_path
from sonocor_desktop.widgets.form_dialog import ChoiceDialog
from sonocor_desktop.widgets.lock_dialog import LOCKED, UNLOCKED, LockDialog

_DEIDENTIFIED = (
    "De-identified",
    "Only the signal or image and its findings, under a random code. Names, dates, typed text, "
    "the trail and reports are left out. Speech in a sound recording is not.",
)


def export_study(window: Desk) -> None:
    if (study := _saved_study(window)) is None:
        return
    holds = "The file holds the patient's details, the original, the edits, the trail and signed "
    holds += "reports." + " All of the exam's sources go with it." * (study.source is None)
    dialog = LockDialog(window, "Export the study", holds, [_DEIDENTIFIED])
    choice = dialog.ask()
    if choice in (LOCKED, UNLOCKED):
        # A locked file's name must not give away whose it is.
        whose = "Study" if choice == LOCKED else f"{study.patient.display_name} {study.title}"

        def write(path: Path, progress: Progress) -> None:
            study_file.export_study(window.store, study.id, path, progress, dialog.passphrase)

        _export(window, f"{whose} {study.day}", write)
    elif choice is not None:
        window.jobs.start(
            "Opening the study",
            lambda _: study_file.travelling_with(window.store, study.id),
            lambda studies: _export_deidentified(window, studies),
        )


def _export_deidentified(window: Desk, studies: Sequence[Study]) -> None:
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


def export_measurements(window: Desk) -> None:
    if (study := _saved_study(window)) is None:
        return
    worklist, whose = window.store.worklist, study.patient.display_name
    choices = (
        ("This exam", f"That of {study.day:%d %b %Y}."),
        ("This patient", f"Every exam of {whose}."),
        ("Every patient", "Every exam outside the bin, with each patient's name and ID."),
    )
    choice = ChoiceDialog(window, "Export measurements", "Export…", choices).ask()
    if choice is None:
        return

    def write(path: Path, progress: Progress) -> None:
        if choice == 0:
            entries = worklist.of_exam(study.exam_id)
        elif choice == 1:
            entries = worklist.of_patient(study.patient_key)
        else:
            entries = worklist.search(limit=None)[::-1]
        measurements.export_measurements(window.store, entries, path, progress)

    name = (f"{whose} {study.day}", whose, "All")[choice]
    _export(window, f"{name} measurements", write, ".csv", "Spreadsheet")


def _saved_study(window: Desk) -> Study | None:
    """Exports come from the store, so it must hold what the screen shows."""
    if window.editor is None:
        return None
    try:
        window.editor.save()
    except StoreError:
        window.warn("The study has changes that could not be saved, so it is not exported.")
        return None
    return window.editor.study


def _export(
    window: Desk,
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
