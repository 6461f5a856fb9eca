import threading
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit, QPushButton

from sonocor.core.origin import Identity
from sonocor.study.kinds import modality
from sonocor_desktop.shell.inbox import InboxDialog
from sonocor_desktop.shell.patient_dialog import PatientDialog
from sonocor_desktop.widgets.form_dialog import ChoiceDialog, FormDialog
from sonocor_desktop.widgets.panels import TextBox
from sonocor_desktop.widgets.question import Question
from support import clinic


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(600, 300), Qt.DropAction.CopyAction, data, *buttons))


def pick(choice):
    """An answer to a choice of which none is made beforehand. None puts it off."""

    def pick(dialog):
        assert not dialog.go.isEnabled()
        if choice is None:
            dialog.reject()
        else:
            dialog.choices[choice].click()
            dialog.go.click()

    return pick


@pytest.fixture
def names(monkeypatch):
    """Make pictures name a patient, as a DICOM file would."""
    plaque = type(modality("plaque"))
    read = plaque.read

    def names(identity, **more):
        def read_named(self, path, options):
            image = read(self, path, options)
            return replace(image, origin=replace(image.origin, identity=identity, **more))

        monkeypatch.setattr(plaque, "read", read_named)

    return names


def test_the_empty_window_offers_only_what_can_be_done(window):
    menus = window.menus
    assert window.page is window.welcome
    assert not window.banner.isVisible()
    assert not any(a.isEnabled() for a in (menus.report, menus.undo, menus.patient, menus.bin))


def test_the_open_dialog_opens_a_file(window, settle, tmp_path, monkeypatch, qtbot):
    path = str(clinic.picture(tmp_path / "a.png"))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([path], ""))
    qtbot.keyClick(window, Qt.Key.Key_O, Qt.KeyboardModifier.ControlModifier)
    settle(window)
    assert window.editor.study.kind == "plaque"
    assert window.banner.name.text() == "Unidentified patient"


@pytest.mark.parametrize("kind", ["ecg", "plaque"])
def test_a_demo_is_one_click_away_and_says_that_it_is_synthetic(window, settle, kind):
    window.welcome.demo_buttons[kind].click()
    settle(window)
    assert window.messages.messages == []
    assert window.editor.study.kind == kind
    assert window.banner.badge.text() == "Synthetic data"


def test_a_file_dropped_on_a_study_is_not_given_to_its_patient(window, workspace, settle, tmp_path):
    key = window.patient.key
    drop(window, clinic.picture(tmp_path / "b.png", 1))
    settle(window)
    assert window.editor.study.patient == Identity()
    window.show_patient(key)
    settle(window)
    drop(window, clinic.picture(tmp_path / "c.png", 2))
    settle(window)
    assert window.editor.study.patient == clinic.PATIENT


def test_bad_files_get_messages_and_other_work_is_untouched(window, workspace, settle, tmp_path):
    (tmp_path / "&lt;b&gt;notes.png").write_text("not a picture")
    (tmp_path / "empty.wav").touch()
    drop(window, tmp_path / "&lt;b&gt;notes.png", tmp_path / "empty.wav", tmp_path / "gone.bmp")
    settle(window)
    named = [message.split(":")[0] for message in window.messages.messages]
    assert named == ["&lt;b&gt;notes.png", "empty.wav", "gone.bmp"]
    assert window.page is workspace
    assert len(window.sidebar.shown()) == 1


def test_each_of_many_messages_can_be_read(window, answer, settle, tmp_path):
    def read(dialog):
        assert dialog.findChild(TextBox).toPlainText().count("gone") == 9
        dialog.accept()

    drop(window, *(tmp_path / f"gone{number}.edf" for number in range(9)))
    settle(window)
    answer(FormDialog, read)
    next(b for b in window.messages.findChildren(QPushButton) if b.text() == "Show all 9").click()
    assert window.messages.isHidden()


def test_the_same_file_again_opens_its_study_and_mends_the_stored_copy(
    window, workspace, open_study, tmp_path
):
    study = window.editor.study
    window.close_studies()
    clinic.damage(window.store, study.id)
    again = open_study((tmp_path / "scan.png").rename(tmp_path / "renamed.png"))
    assert again.state == study.state
    assert window.sidebar.shown() == [study.id]
    assert len(window.store.vault.names("originals")) == 1


@pytest.mark.parametrize(
    ("choice", "owners"),
    [(None, []), (1, [clinic.OTHER]), (0, [clinic.PATIENT])],
)
def test_a_file_that_names_someone_else_is_queried(
    window, workspace, names, answer, press, settle, tmp_path, choice, owners
):
    names(clinic.OTHER)
    answer(ChoiceDialog, pick(choice))
    window.add_files([clinic.picture(tmp_path / "b.png", 1)])
    settle(window)
    assert [entry.patient.identity for entry in window.store.worklist.search()[:-1]] == owners
    assert window.sidebar.inbox.isVisible() == (not owners)


def test_keys_that_were_meant_for_the_screen_file_nothing(
    window, workspace, names, answer, settle, tmp_path, qtbot
):
    def go_on_typing(dialog):
        for key in (Qt.Key.Key_Space, Qt.Key.Key_Return):
            qtbot.keyClick(dialog.focusWidget(), key)

    names(clinic.OTHER)
    answer(ChoiceDialog, go_on_typing)
    window.add_files([clinic.picture(tmp_path / "b.png", 1)])
    settle(window)
    assert len(window.store.inbox.all()) == 1


def test_a_question_that_was_put_off_is_answered_from_the_inbox(
    window, workspace, names, answer, settle, tmp_path
):
    names(replace(clinic.OTHER, patient_id=clinic.PATIENT.patient_id))
    answer(ChoiceDialog, pick(None))
    drop(window, clinic.picture(tmp_path / "b.png", 1))
    settle(window)
    answer(InboxDialog, InboxDialog.accept)
    answer(ChoiceDialog, pick(1))
    window.sidebar.inbox.click()
    settle(window)
    assert window.banner.name.text() == clinic.OTHER.name
    assert not window.sidebar.inbox.isVisible()


def test_nameless_pictures_among_many_files_are_asked_about(
    window, answer, press, settle, tmp_path
):
    pictures = [clinic.picture(tmp_path / f"{seed}.png", seed) for seed in range(3)]
    answer(Question, press("Separate"))
    drop(window, *pictures, clinic.scan(tmp_path / "a.dcm", 9, PatientID="55"))
    settle(window)
    assert len({exam.patient for exam in window.store.worklist.exams()}) == 4


def test_a_dropped_folder_is_one_row_and_opens_on_its_worksheet(window, settle, tmp_path):
    (tmp_path / "export").mkdir()
    for seed in range(3):
        clinic.scan(tmp_path / f"export/IM{seed}", seed, PatientID="55", StudyInstanceUID="1.2")
    drop(window, tmp_path / "export")
    settle(window)
    assert window.editor.study.kind == "duplex"
    assert window.sidebar.list.item(1).text() == "Carotid duplex"
    assert len(window.editor.study.history.same_exam("plaque")) == 3
    assert window.remark.text() == "“Carotid duplex” is ready, under 55."
    drop(window, tmp_path / "export")
    settle(window)
    assert window.remark.text().startswith("3 files are already stored")


def test_a_named_file_does_not_slip_into_an_unidentified_visit(
    window, names, answer, press, open_study, settle, tmp_path
):
    open_study(clinic.picture(tmp_path / "a.png"))
    names(clinic.OTHER)
    answer(ChoiceDialog, pick(1))
    window.add_files([clinic.picture(tmp_path / "b.png", 1)])
    settle(window)
    assert window.editor.study.patient == clinic.OTHER


def test_typed_details_are_checked_against_what_the_files_name(
    window, names, answer, press, open_study, tmp_path
):
    def overtype(dialog):
        dialog.name.setText(clinic.PATIENT.name)
        dialog.accept()
        dialog.reject()

    names(clinic.OTHER)
    open_study(clinic.picture(tmp_path / "a.png"))
    answer(PatientDialog, overtype)
    answer(Question, press("Cancel"))
    window.menus.patient.trigger()
    assert window.patient.identity == clinic.OTHER


def test_an_old_recording_does_not_join_todays_exam(window, workspace, names, settle, tmp_path):
    names(Identity(), acquired_at=datetime(2020, 2, 3))
    window.add_files([clinic.picture(tmp_path / "b.png", 1)])
    settle(window)
    assert "exam of its own" in window.messages.messages[0]
    assert window.editor.study.day == date(2020, 2, 3)


def test_a_known_id_joins_its_patient_unless_the_name_differs(
    window, workspace, names, answer, press, open_study, tmp_path
):
    key = window.patient.key
    names(Identity("TEST PATIENT A", "A-1"))
    assert open_study(clinic.picture(tmp_path / "b.png", 1)).editor.study.patient_key == key
    names(Identity("Test Patient C", "A-1"))
    answer(ChoiceDialog, pick(1))
    assert open_study(clinic.picture(tmp_path / "c.png", 2)).editor.study.patient_key != key


def test_a_missing_sampling_rate_is_asked_for_and_remembered(window, answer, open_study, tmp_path):
    beats = np.exp(-(((np.arange(3000) % 250 - 100) / 4.0) ** 2))
    np.savetxt(tmp_path / "ecg.csv", beats, header="ECG (mV)", comments="", fmt="%.4f")

    def give_rate(dialog):
        assert window.job_status.isHidden()
        for typed in ("inf", "250 Hz"):
            dialog.findChild(QLineEdit).setText(typed)
            dialog.accept()

    answer(FormDialog, give_rate)
    study = open_study(tmp_path / "ecg.csv").editor.study
    assert window.store.load(study.id).source.duration_s == 12


def test_the_source_shows_during_analysis_and_cancelling_leaves_nothing(
    window, settle, tmp_path, monkeypatch, qtbot, answer, press
):
    def endless(self, source, progress):
        while True:
            progress(0.5, "Thinking")
            threading.Event().wait(0.01)

    monkeypatch.setattr(type(modality("plaque")), "analyse", endless)
    window.open_files([clinic.picture(tmp_path / "a.png")])
    qtbot.waitUntil(lambda: window.page is not window.welcome, timeout=60_000)
    assert window.page.source.width == 120
    assert window.job_status.isVisible()
    answer(Question, press("Cancel"))
    qtbot.keyClick(window, Qt.Key.Key_Q, Qt.KeyboardModifier.ControlModifier)
    assert window.isVisible()
    window.job_status.cancel()
    settle(window)
    assert window.page is window.welcome
    assert window.sidebar.shown() == window.store.vault.names("originals") == []
