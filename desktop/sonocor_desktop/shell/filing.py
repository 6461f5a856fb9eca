"""The commands that say whose a study is, and where it is kept."""

from datetime import date

from sonocor.core.errors import SonocorError
from sonocor.core.origin import Identity
from sonocor.core.progress import Progress
from sonocor.study.editor import Editor
from sonocor.study.kinds import CAROTID_EXAM, WORKSHEET
from sonocor.study.patients import differences, objection
from sonocor.study.worklist import Entry
from sonocor_desktop.desk import loading
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.shell.patient_dialog import PatientDialog
from sonocor_desktop.widgets.form_dialog import ChoiceDialog, FormDialog
from sonocor_desktop.widgets.question import choose

_MOVE = "Move to another patient"


def new_patient(desk: Desk) -> None:
    patients = desk.store.patients
    dialog = PatientDialog(desk, "New patient", Identity(), patients)
    dialog.run(lambda: desk.show_patient((dialog.chosen() or patients.add(dialog.identity())).key))


def edit_patient(desk: Desk) -> None:
    """Correct the patient's details. An unidentified one may turn out to be someone on file."""
    if (patient := desk.patient) is None:
        return
    store = desk.store
    note = (
        "This corrects the details on all of this patient's exams. If one belongs to "
        "someone else, use File > Move to another patient."
    )
    if patient.identity.known:
        dialog = PatientDialog(desk, "Patient", patient.identity, note=note)
    else:
        dialog = PatientDialog(desk, "Who is this patient?", patient.identity, store.patients)

    def commit() -> None:
        chosen = dialog.chosen()
        identity = chosen.identity if chosen else dialog.identity()
        entries = store.worklist.of_patient(patient.key, binned_too=True)
        # A file that was knowingly filed against what it names is not queried again.
        for named in {store.original(each.id).identity for each in entries}:
            if not differences(named, patient.identity):
                _confirm_identity(dialog, named, identity)
        if chosen is None:
            store.patients.update(patient.key, identity)
            return
        for study_id in {each.exam.id: each.id for each in entries}.values():
            store.filing.move(study_id, chosen, whole_exam=True)
        if desk.entry is None:
            desk.go_home()
            desk.show_patient(chosen.key)

    dialog.run(commit)
    desk.reload()


def delete_patient(desk: Desk) -> None:
    patient = desk.patient
    if patient and choose(desk, "Delete this patient?", str(patient.identity), "Delete") == 0:
        desk.store.patients.delete(patient.key)
        desk.go_home()
        desk.reload()


def move_study(desk: Desk) -> None:
    entry, store = desk.entry, desk.store
    if entry is None or (whole := _whole_exam(desk, entry, _MOVE, "Move")) is None:
        return
    what = entry.exam.name if whole else entry.title
    note = f"“{what}” is filed under {entry.patient.identity.display_name}. Whose is it?"
    dialog = PatientDialog(desk, _MOVE, Identity(), store.patients, note)

    def commit() -> None:
        chosen = dialog.chosen()
        identity = chosen.identity if chosen else dialog.identity()
        moving = store.worklist.of_exam(entry.exam.id, binned_too=True) if whole else [entry]
        for named in {store.original(each.id).identity for each in moving}:
            _confirm_identity(dialog, named, identity)
        store.filing.move(entry.id, chosen or store.patients.add(identity), whole)

    dialog.run(commit)
    desk.reload()


def regroup_study(desk: Desk) -> None:
    if (entry := desk.entry) is None:
        return
    exams = desk.store.worklist.exams_of(entry.patient.key)
    others = [each for each in exams if each.kind == CAROTID_EXAM and each.id != entry.exam.id]
    choices = [(each.name, f"{each.day:%d %b %Y}, {each.status}.") for each in others]
    choices.append(("An exam of its own", "It keeps its date, which you can then change."))
    note = f"Which of this patient's exams is “{entry.title}” part of?"
    if (
        choice := ChoiceDialog(desk, "Move to another exam", "Move", choices, note).ask()
    ) is not None:
        desk.store.filing.regroup(entry.id, others[choice] if choice < len(others) else None)
        desk.reload()


def toggle_bin(desk: Desk) -> None:
    if (entry := desk.entry) is None:
        return
    verb, title = (
        ("Take out", "Take out of the bin") if entry.binned else ("Bin", "Move to the bin")
    )
    if (whole := _whole_exam(desk, entry, title, verb)) is None:
        return
    desk.store.filing.set_binned(entry.id, not entry.binned, whole)
    if not entry.binned:
        desk.go_home()
        what = entry.exam.name if whole else entry.title
        desk.tell(f"“{what}” is in the bin. Choose Bin above the list to get it back.")
    desk.reload()


def erase_study(desk: Desk) -> None:
    if (entry := desk.entry) is None:
        return
    whole = entry.exam.opens is None
    question = (
        f"Delete “{entry.exam.name if whole else entry.title}” of "
        f"{entry.patient.identity.display_name}, and the stored copies of its files? "
        "This cannot be undone. Backups that were made before now still hold it."
    )
    if choose(desk, "Delete for ever", question, "Delete") != 0:
        return
    # Other exams' unsaved changes are kept: this may be what makes room for them.
    desk.go_home()
    for editor in desk.studies.unsaved:
        if editor.study.id == entry.id or (whole and editor.study.exam_id == entry.exam.id):
            desk.studies.forget(editor)
    erase = desk.store.filing.erase
    desk.jobs.start(
        "Deleting",
        lambda _: erase(entry.id, whole),
        lambda _: desk.saving.retry(),
        ended=desk.reload,
    )


def show_duplex(desk: Desk) -> None:
    """Go to the exam's duplex worksheet, which is started if there is none."""
    patient, entry, store = desk.patient, desk.entry, desk.store
    if patient is None:
        return

    def find_or_start(_: Progress) -> str:
        with loading.IMPORTING:
            exam = entry.exam if entry else None
            if exam and exam.kind == CAROTID_EXAM:
                return store.worksheet_of(exam.id)
            return store.worksheet_on(patient, exam.day if exam else date.today())

    desk.jobs.start("Opening the worksheet", find_or_start, desk.show_study)


def settle_conflict(desk: Desk, editor: Editor, problem: str) -> None:
    """Two people changed one study. Neither's work is overwritten."""
    if editor.saved or editor not in desk.studies.unsaved or desk.screens.held:
        return
    question = f"{problem} Their changes are saved, and yours are not."
    answers = ("Keep mine as a separate exam", "Discard mine, and show theirs")
    if (answer := choose(desk, "Changed by someone else", question, *answers)) is None:
        return

    def work(_: Progress) -> str:
        with loading.IMPORTING:
            from sonocor.exchange.apart import keep_apart
        return editor.study.id if answer else keep_apart(desk.store, editor.study)

    def show(study_id: str) -> None:
        desk.studies.forget(editor)
        desk.go_home()
        desk.show_study(study_id)

    desk.jobs.start("Saving", work, show)


def _whole_exam(desk: Desk, entry: Entry, title: str, verb: str) -> bool | None:
    """Whether a command is meant for the exam or for the one source on screen. None to cancel."""
    members = desk.store.worklist.of_exam(entry.exam.id, binned_too=True)
    if len(members) == 1 or entry.kind == WORKSHEET:
        return True
    question = f"“{entry.title}” is part of “{entry.exam.name}”."
    answer = choose(desk, title, question, f"{verb} the whole exam", f"{verb} only this")
    return None if answer is None else answer == 0


def _confirm_identity(dialog: FormDialog, named: Identity, identity: Identity) -> None:
    if reason := objection(named, identity):
        stated = str(named) if named.known else named.details or "Nothing about the patient"
        query = f"The file says:\n{stated}\n\nThe patient is:\n{identity}\n\n{reason}"
        if choose(dialog, "Is it the same person?", query, "It is the same person") is None:
            raise SonocorError("Nothing has been changed.")
