"""What only a person can say about a file: whose it is, its sampling rate, its passphrase."""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QGridLayout

from sonocor.core.errors import SonocorError
from sonocor.exchange.arrivals import Request
from sonocor.study.patients import Patient
from sonocor.study.worklist import Question, Waiting
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.widgets.form_dialog import ChoiceDialog, FormDialog
from sonocor_desktop.widgets.panels import frame, label, literal, scrolling
from sonocor_desktop.widgets.patient_card import PatientCard
from sonocor_desktop.widgets.question import choose

Answer = Callable[[Request], Request]

_NAMELESS_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"),
    *(".mp4", ".avi", ".mov", ".wav", ".flac", ".mp3", ".mat"),
)
_MANY = 4
_LATER = "Decide later"
_CHANNELS_ACROSS, _CHANNELS_IN_VIEW = 4, 40


def ask_about(desk: Desk, item: Waiting) -> Answer | None:
    """The change to make to a waiting file's request. None leaves it in the inbox."""
    ask = {
        Question.PATIENT: _ask_patient,
        Question.SAMPLING_RATE: _ask_rate,
        Question.CHANNELS: _ask_channels,
        Question.PASSPHRASE: _ask_passphrase,
    }
    return ask[item.asks](desk, item)


def ask_if_together(desk: Desk, requests: Sequence[Request]) -> bool | None:
    """Whether files that were chosen at once are one exam. None if the user backs out.

    It matters only for pictures and sounds that name no one, and go to no chosen patient.
    """
    nameless = sum(each.path.suffix.lower() in _NAMELESS_SUFFIXES for each in requests)
    if len(requests) < _MANY or nameless < 2 or requests[0].patient:
        return len(requests) >= _MANY
    question = f"These {nameless} pictures or sounds name no patient. Are they all of one exam?"
    answer = choose(desk, "One exam, or several?", question, "One exam", "Separate patients")
    return None if answer is None else answer == 0


def typed_rate_hz(text: str) -> float:
    with suppress(ValueError):
        if 0 < (rate := float(text.lower().replace("hz", "").replace(",", "."))) < math.inf:
            return rate
    raise SonocorError(f"“{text}” is not a sampling rate.")


def _ask_patient(desk: Desk, item: Waiting) -> Answer | None:
    candidates: list[Patient] = []
    for key in item.candidates:
        with suppress(SonocorError):
            candidates.append(desk.store.patients.get(key))
    dialog = ChoiceDialog(
        desk,
        f"Whose is {item.original.entry}?",
        "File it",
        [
            *((each.identity.display_name, each.identity.details) for each in candidates),
            ("Someone else", "A new patient, with the details that the file gives."),
        ],
        preselect=False,
    )
    dialog.form.insertRow(0, PatientCard(item.original.identity, "The file says"))
    dialog.form.insertRow(1, label(item.reason, "warning", wrap=True))
    dialog.cancel.setText(_LATER)
    if (choice := dialog.ask()) is None:
        return None
    patient = candidates[choice] if choice < len(candidates) else None
    return lambda request: replace(request, patient=patient, confirmed=True)


def _ask_rate(desk: Desk, item: Waiting) -> Answer | None:
    note = f"{item.original.entry} does not state its sampling rate."
    dialog = FormDialog(desk, "What is the sampling rate?", "Open", note)
    dialog.cancel.setText(_LATER)
    field = dialog.add_text("&Samples a second (Hz)")
    if not dialog.run(lambda: typed_rate_hz(field.text())):
        return None
    options = replace(item.original.options, fs_hz=typed_rate_hz(field.text()))
    return lambda request: replace(request, options=options)


def _ask_channels(desk: Desk, item: Waiting) -> Answer | None:
    note = f"{item.original.entry}: {item.reason}. Tick the channels that are ECG leads."
    if (ticked := ask_channels(desk, "Which channels?", note, item.channels, ())) is None:
        return None
    options = replace(item.original.options, channels=ticked)
    return lambda request: replace(request, options=options)


def ask_channels(
    desk: Desk, title: str, note: str, channels: Sequence[str], ticked: Collection[str]
) -> tuple[str, ...] | None:
    dialog = FormDialog(desk, title, "Analyse", note)
    boxes = {name: QCheckBox(literal(name)) for name in channels}
    grid = QGridLayout()
    grid.setHorizontalSpacing(16)
    grid.setContentsMargins(0, 0, 0, 0)
    for index, (name, box) in enumerate(boxes.items()):
        box.setChecked(name in ticked)
        grid.addWidget(box, *divmod(index, _CHANNELS_ACROSS))
    if boxes:
        dialog.form.addRow(scrolling(grid) if len(boxes) > _CHANNELS_IN_VIEW else frame(grid, ""))

    def chosen() -> tuple[str, ...]:
        names = tuple(name for name, box in boxes.items() if box.isChecked())
        if boxes and not names:
            raise SonocorError("Tick at least one channel.")
        return names

    return chosen() if dialog.run(chosen) else None


def _ask_passphrase(desk: Desk, item: Waiting) -> Answer | None:
    passphrase = ask_passphrase(desk, item.original.entry, item.reason)
    return None if passphrase is None else lambda request: replace(request, passphrase=passphrase)


def ask_passphrase(desk: Desk, file_name: str, reason: str) -> str | None:
    dialog = FormDialog(desk, "Locked file", "Unlock", f"{file_name}: {reason}.")
    field = dialog.add_text("&Passphrase", secret=True)
    return field.text() if dialog.run() else None
