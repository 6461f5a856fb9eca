"""Several desks on one PostgreSQL store."""

import keyring
import pytest
from keyring.backend import KeyringBackend
from PySide6.QtCore import Qt

from sonocor.core.errors import Unreachable
from sonocor.storage.address import server_address
from sonocor.study.editor import Editor
from sonocor.study.store import Store
from sonocor.study.store.backup import back_up
from sonocor.study.store.restoring import restore
from sonocor_desktop.shell.report_dialog import ReportDialog
from sonocor_desktop.shell.server_dialog import ServerDialog
from sonocor_desktop.shell.window import MainWindow
from support import clinic

PATIENCE = {"timeout": 60_000}


@pytest.fixture
def address(postgres, tmp_path):
    address = postgres.new_database()
    with Store(tmp_path / "set-up", address) as store:
        store.operators.add("Test Physiologist", "their own words", signs=False)
    return address


@pytest.fixture
def elsewhere(address, tmp_path):
    """The store as another workstation has it."""
    with Store(tmp_path / "elsewhere", address) as store:
        store.operator = "Test Doctor"
        yield store


@pytest.fixture
def window(qtbot, home, address, settle):
    window = MainWindow(Store(home, address))
    window.show()
    log_in(window, settle, "their own words")
    yield window
    window.close()
    window.deleteLater()
    qtbot.wait(1)


@pytest.fixture
def theirs(elsewhere, tmp_path):
    editor = clinic.stored(elsewhere, clinic.scan(tmp_path / "scan.dcm"))
    editor.apply(clinic.outline(editor.study.source))
    return editor


def log_in(window, settle, password):
    settle(window)
    window.login.password.setText(password)
    window.login.go.click()
    settle(window)


def test_the_idle_screen_hides_the_patient_until_a_password_is_given(window, theirs, settle, qtbot):
    window.show_study(theirs.study.id)
    settle(window)
    window.idle.timer.start(1)
    qtbot.waitUntil(lambda: window.locked)
    window.idle.timer.setInterval(600_000)
    assert not any(each.isVisible() for each in (window.banner, window.sidebar, window.page))
    log_in(window, settle, "a wrong guess")
    assert (window.locked, "not the password" in window.login.problem.text()) == (True, True)
    log_in(window, settle, "their own words")
    assert (window.store.operator, window.banner.isVisible()) == ("Test Physiologist", True)


def test_the_list_and_the_ready_step_reach_the_other_desk(
    window, elsewhere, tmp_path, settle, qtbot
):
    window.sharing.look()
    settle(window)
    editor = clinic.stored(elsewhere, clinic.scan(tmp_path / "scan.dcm"))
    editor.apply(clinic.outline(editor.study.source))
    qtbot.waitUntil(lambda: window.sidebar.shown() == [editor.study.id], **PATIENCE)
    window.show_study(editor.study.id, then=window.open_report)
    qtbot.waitUntil(lambda: any(d.preview for d in window.findChildren(ReportDialog)), **PATIENCE)
    dialog = window.findChild(ReportDialog)
    dialog.ready.click()
    dialog.reject()
    (exam,) = elsewhere.worklist.exams(status="ready")
    assert exam.ready_by == "Test Physiologist"
    clinic.sign(elsewhere, elsewhere.load(exam.opens))
    qtbot.waitUntil(lambda: "Signed" in window.banner.details.text(), **PATIENCE)


def test_an_exam_that_is_open_elsewhere_is_followed_read_only_until_taken_over(
    window, elsewhere, theirs, settle, qtbot
):
    elsewhere.holds.hold(theirs.study.exam_id)
    window.show_study(theirs.study.id)
    qtbot.waitUntil(
        lambda: "Test Doctor has this exam open" in window.sharing.text.text(), **PATIENCE
    )
    window.page.edit(clinic.outline(window.page.source, 10))
    assert len(window.page.state.plaques) == 1
    assert not window.menus.bin.isEnabled()
    theirs.apply(clinic.outline(theirs.study.source, 30))
    qtbot.waitUntil(lambda: len(window.page.state.plaques) == 2, **PATIENCE)
    qtbot.mouseClick(window.sharing.take_over, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(window.sharing.isHidden, **PATIENCE)
    window.page.edit(clinic.outline(window.page.source, 10))
    settle(window)
    assert len(elsewhere.load(theirs.study.id).state.plaques) == 3
    assert elsewhere.holds.hold(theirs.study.exam_id).operator == "Test Physiologist"


def test_an_open_report_takes_up_the_other_desks_words(window, theirs, qtbot):
    window.show_study(theirs.study.id, then=window.open_report)
    qtbot.waitUntil(lambda: any(d.preview for d in window.findChildren(ReportDialog)), **PATIENCE)
    dialog = window.findChild(ReportDialog)
    theirs.conclude("Refer today.")
    theirs.amend("Write the indication", indication="TIA")
    qtbot.waitUntil(lambda: dialog.indication.text() == "TIA", **PATIENCE)
    qtbot.waitUntil(lambda: dialog.conclusion.toPlainText() == "Refer today.", **PATIENCE)
    qtbot.keyClicks(dialog.conclusion, "!")
    dialog.reject()
    saved = window.store.load(theirs.study.id)
    assert (saved.conclusion, saved.exam.indication) == ("Refer today.!", "TIA")


def test_a_restore_at_another_desk_reaches_the_screen(
    window, elsewhere, theirs, tmp_path, settle, qtbot, monkeypatch
):
    back_up(elsewhere, tmp_path / "backup.zip")
    window.show_study(theirs.study.id)
    settle(window)
    window.page.edit(clinic.outline(window.page.source, 10))
    settle(window)
    monkeypatch.setenv("SONOCOR_DATABASE", elsewhere.address)
    restore(tmp_path / "backup.zip", elsewhere.folder)
    qtbot.waitUntil(lambda: len(window.page.state.plaques) == 1, **PATIENCE)


def test_edits_made_while_the_server_is_away_are_saved_when_it_is_back(
    window, elsewhere, theirs, postgres, settle, qtbot
):
    window.show_study(theirs.study.id)
    settle(window)
    postgres.stop()
    try:
        for size in (10, 30):
            window.page.edit(clinic.outline(window.page.source, size))
            qtbot.waitUntil(lambda: window.saved.text() == "NOT SAVED", **PATIENCE)
        qtbot.waitUntil(lambda: "cannot be reached" in window.sharing.text.text(), **PATIENCE)
        window.show_patient(window.patient.key)
        qtbot.waitUntil(lambda: bool(window.messages.messages), **PATIENCE)
    finally:
        postgres.start()
    qtbot.waitUntil(lambda: window.saved.text() == "Saved", **PATIENCE)
    assert len(elsewhere.load(theirs.study.id).state.plaques) == 3
    assert window.messages.messages == []


def test_a_save_whose_answer_was_lost_is_made_once(elsewhere, theirs, monkeypatch):
    def lost(_):
        monkeypatch.undo()
        raise Unreachable("The link went after the commit.")

    editor = Editor(elsewhere, theirs.study)
    monkeypatch.setattr(elsewhere, "refreshed", lost)
    with pytest.raises(Unreachable):
        editor.conclude("Once.")
    editor.amend("Write the indication", indication="Bruit")
    actions = [line.action for line in elsewhere.worklist.trail(editor.study.id)]
    assert actions[-3:] == ["Add outline", "Edit the conclusion", "Write the indication"]


class Keys(KeyringBackend):
    priority = 0

    def __init__(self):
        self.kept = {}

    def get_password(self, service, username):
        return self.kept.get(username)

    def set_password(self, service, username, password):
        self.kept[username] = password


def test_the_dialog_moves_the_store_and_keeps_the_password_out_of_its_files(
    home, postgres, tmp_path, answer, settle, qtbot, monkeypatch
):
    def fill(dialog):
        dialog.address.setText(address)
        dialog.password.setText("s3cret word")
        dialog.move_there.setChecked(True)
        dialog.go.click()

    monkeypatch.setattr(keyring.core, "_keyring_backend", keys := Keys())
    address, own = postgres.new_database(), Store(home)
    study = clinic.stored(own, clinic.scan(tmp_path / "scan.dcm")).study
    window = MainWindow(own)
    qtbot.addWidget(window)
    answer(ServerDialog, fill)
    window.menus.server.trigger()
    qtbot.waitUntil(lambda: window.locked, **PATIENCE)
    settle(window)
    assert window.store.load(study.id).state == study.state
    assert keys.kept == {address: "s3cret word"}
    assert "s3cret" in server_address()
    assert not any(b"s3cret" in path.read_bytes() for path in home.rglob("*") if path.is_file())
