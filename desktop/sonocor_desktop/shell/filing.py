"""The commands that say whose a study is, and where it is kept."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING

from PySide6.QtCore import QDate
from PySide6.QtWidgets import QDateEdit, QHeaderView, QTreeWidget, QTreeWidgetItem

from sonocor.core.errors import SonocorError
from sonocor.core.origin import Identity
from sonocor.core.progress import Progress
from sonocor.study.kinds import KINDS, modality
from sonocor.study.patients import Patient, differences
from sonocor.study.study import Study
from sonocor_desktop.shell import loading
from sonocor_desktop.shell.opening import identity_query
from sonocor_desktop.shell.patient_dialog import PatientDialog
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.panels import choose, label
from sonocor_desktop.workspace import Workspace

if TYPE_CHECKING:
    from sonocor_desktop.shell.window import MainWindow


def new_patient(window: MainWindow) -> None:
    patients = window.store.patients
    dialog = PatientDialog(window, "New patient", Identity(), patients)
    dialog.run(
        lambda: window.show_patient((dialog.chosen() or patients.add(dialog.identity())).key)
    )


def edit_patient(window: MainWindow) -> None:
    """Correct the patient's details. An unidentified one may turn out to be someone on file."""
    if (patient := window.patient) is None:
        return
    store = window.store
    note = (
        "This corrects the details on all of this patient's studies. If a study belongs to "
        "someone else, use File > Move to another patient."
    )
    if patient.identity.known:
        dialog = PatientDialog(window, "Patient", patient.identity, note=note)
    else:
        dialog = PatientDialog(window, "Who is this patient?", patient.identity, store.patients)

    def commit() -> None:
        chosen = dialog.chosen()
        identity = chosen.identity if chosen else dialog.identity()
        studies = [entry.id for entry in store.worklist.of_patient(patient.key, binned_too=True)]
        # A file that was knowingly filed against what it names is not queried again.
        named = {store.original(study_id).identity for study_id in studies}
        for each in named:
            if not differences(each, patient.identity):
                _confirm_identity(dialog, each, identity)
        if chosen is None:
            store.patients.update(patient.key, identity)
            return
        for study_id in studies:
            store.filing.move(study_id, chosen)
        if window.editor is None:
            window.show_patient(chosen.key)

    dialog.run(commit)
    window.reload()


def move_study(window: MainWindow) -> None:
    if window.editor is None:
        return
    study, store = window.editor.study, window.store
    note = f"“{study.title}” is filed under {study.patient.display_name}. Whose is it?"
    dialog = PatientDialog(window, "Move to another patient", Identity(), store.patients, note)

    def commit() -> None:
        chosen: Patient | None = dialog.chosen()
        identity = chosen.identity if chosen else dialog.identity()
        _confirm_identity(dialog, store.original(study.id).identity, identity)
        store.filing.move(study.id, chosen or store.patients.add(identity))

    dialog.run(commit)
    window.reload()


def _confirm_identity(dialog: FormDialog, named: Identity, identity: Identity) -> None:
    query = identity_query(named, identity)
    if query and choose(dialog, "Is it the same person?", query, "It is the same person") is None:
        raise SonocorError("Nothing has been changed.")


def toggle_bin(window: MainWindow) -> None:
    if window.editor is None:
        return
    entry = window.store.entry(window.editor.study.id)
    window.store.filing.set_binned(entry.id, not entry.binned)
    if not entry.binned:
        window.go_home()
        window.tell(f"“{entry.title}” is in the bin. Choose Bin above the list to get it back.")
    window.reload()


def erase_study(window: MainWindow) -> None:
    if window.editor is None:
        return
    study = window.editor.study
    question = (
        f"Delete “{study.title}” of {study.patient.display_name}, and the stored copy of its file? "
        "This cannot be undone. Backups that were made before now still hold it."
    )
    if choose(window, "Delete for ever", question, "Delete") == 0 and window.close_studies():
        window.store.filing.erase(study.id)
        window.reload()


def show_duplex(window: MainWindow) -> None:
    """Go to the visit's duplex worksheet, which is started if there is none."""
    if (patient := window.patient) is None:
        return
    store = window.store
    day = window.editor.study.day if window.editor else date.today()

    def find_or_start(progress: Progress) -> str:
        with loading.IMPORTING:  # also keeps a second request from starting a second worksheet
            for entry in store.worklist.of_patient(patient.key):
                if (entry.kind, entry.day) == ("duplex", day):
                    return entry.id
            state = modality("duplex").analyse(None, progress)
            study = Study("duplex", None, state, KINDS["duplex"].name, day=day)
            return store.add(study, patient=patient).id

    window.jobs.start("Opening the worksheet", find_or_start, window.show_study)


def show_details(window: MainWindow) -> None:
    """The study's name and visit date, what made its result, and its audit trail."""
    page, store = window.page, window.store
    if not isinstance(page, Workspace) or page.editor is None:
        return
    study = page.editor.study
    dialog = FormDialog(window, "Study details")
    dialog.setMinimumWidth(720)
    title = dialog.add_text("&Name", study.title)
    day = QDateEdit(QDate.fromString(str(study.day), "yyyy-MM-dd"))
    day.setCalendarPopup(True)
    day.setDisplayFormat("d MMM yyyy")
    dialog.form.addRow("&Visit date", day)
    original = store.original(study.id)
    made_by, models = store.made_by(study.id)
    files = "\n".join(f"{n}  SHA-256 {h}" for n, h in list(original.sha256.items())[:4])
    for name, text in (
        ("Analysed by", "; ".join(filter(None, (made_by, models)))),
        ("Original", files),
        ("It names", str(original.identity) if original.identity.known else ""),
    ):
        if text:
            dialog.form.addRow(name, label(text, "muted", wrap=True))
    trail = QTreeWidget()
    trail.setRootIsDecorated(False)
    trail.setUniformRowHeights(True)
    trail.setHeaderLabels(["When", "Who", "What"])
    for line in reversed(store.worklist.trail(study.id)):
        QTreeWidgetItem(trail, [f"{line.at:%d %b %Y %H:%M:%S}", line.operator, line.action])
    trail.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    dialog.form.addRow(label("Audit trail", "heading"))
    dialog.form.addRow(trail)

    def commit() -> None:
        name, visit = title.text().strip() or study.title, day.date().toPython()
        page.amend(f"Name the study “{name}”, dated {visit}", title=name, day=visit)

    dialog.run(commit)
