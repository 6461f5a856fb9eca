"""An exam's details and audit trail, and reading its recording again in another way."""

from dataclasses import replace

from PySide6.QtCore import QDate, Qt
from PySide6.QtWidgets import QBoxLayout, QDateEdit, QFormLayout

from sonocor.study.study import Study
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.desk.questions import ask_channels
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.panels import column, label
from sonocor_desktop.widgets.table import Table
from sonocor_desktop.workspace import Workspace

_TYPED = {
    "indication": "&Indication",
    "referrer": "&Referrer",
    "accession": "A&ccession number",
    "medication": "&Medication",
    "performer": "&Performed by",
    "device": "De&vice",
}
_FILES_SHOWN = 4


def show_details(desk: Desk) -> None:
    page, store = desk.page, desk.store
    if not isinstance(page, Workspace) or page.editor is None:
        return
    study = page.editor.study
    dialog = FormDialog(desk, "Exam details")
    dialog.resize(1040, 480)
    day = QDateEdit(QDate.fromString(str(study.day), Qt.DateFormat.ISODate))
    day.setCalendarPopup(True)
    day.setDisplayFormat("d MMM yyyy")
    fields = {
        name: dialog.add_text(text, getattr(study.exam, name)) for name, text in _TYPED.items()
    }
    dialog.form.addRow("&Date of the exam", day)
    title = dialog.add_text("&Name of this source", study.title)
    title.setMinimumWidth(260)
    trail = Table("Audit trail", "When", "Who", "What")
    trail.show_rows(
        (f"{line.at:%d %b %Y %H:%M:%S}", line.operator, line.action)
        for line in reversed(store.worklist.trail(study.id))
    )
    trail.read_in_full()
    dialog.body.setDirection(QBoxLayout.Direction.LeftToRight)
    dialog.body.setSpacing(24)
    dialog.body.addLayout(column(label("Audit trail", "heading"), trail, _origin(desk, study)), 1)

    def commit() -> None:
        typed = {name: field.text().strip() for name, field in fields.items() if field.isModified()}
        name, date = title.text().strip() or study.title, day.date().toPython()
        page.amend(f"Edit the details of “{name}”, dated {date}", title=name, day=date, **typed)

    dialog.run(commit)


def read_again(desk: Desk) -> None:
    """Analyse the stored file afresh, from the channels that the user picks, as a new exam."""
    if not (desk.editor and desk.entry):
        return
    study, entry, store = desk.editor.study, desk.entry, desk.store
    note = (
        "Sonocor will analyse the ticked channels as a new exam. This one then goes to the bin, "
        "with its edits and any signed report, and can be taken out again."
    )
    source, options = study.source, store.original(study.id).options
    used = tuple(name for name in source.channels if name not in source.left_out)
    ticked = ask_channels(desk, "Read the file again", note, source.channels, used)
    if ticked is not None:
        desk.open_files(
            [source.origin.path],
            kind=study.kind,
            options=options if ticked == used else replace(options, channels=ticked),
            patient=entry.patient,
            confirmed=True,
            day=entry.day,
            title=study.title,
            details=replace(study.exam, reporter=""),
            replaces=entry.id,
        )


def _origin(desk: Desk, study: Study) -> QFormLayout:
    original, form = desk.store.original(study.id), QFormLayout(verticalSpacing=3)
    hashes = list(original.sha256.items())[:_FILES_SHOWN]
    for name, text in (
        ("Reported by", study.exam.reporter),
        ("Study UID", study.exam.study_uid),
        ("Analysed by", "; ".join(filter(None, desk.store.made_by(study.id)))),
        ("Original", "\n".join(f"{name}, SHA-256 {digest}" for name, digest in hashes)),
        ("It names", str(original.identity) if original.identity.known else ""),
    ):
        if text:
            value = label(text, "muted", wrap=True)
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            form.addRow(label(name, "muted"), value)
    return form
