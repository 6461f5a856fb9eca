import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest
from PySide6.QtWidgets import QDialog
from sqlalchemy import event

from sonocor.core.errors import InputError, StoreError
from sonocor.report.pdf import save_pdf
from sonocor.study.editor import Editor
from sonocor.study.kinds import modality
from sonocor.study.store import Store
from sonocor.study.store.backup import back_up
from sonocor_desktop.desk import loading
from sonocor_desktop.shell import backups
from sonocor_desktop.shell.instance import Instance
from sonocor_desktop.shell.window import MainWindow
from sonocor_desktop.widgets.question import Question
from support import clinic

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and Linux's limits")


@linux_only
def test_killing_the_app_loses_no_saved_edit(tmp_path):
    script = Path(clinic.__file__).with_name("kill_the_app.py")
    run = subprocess.run([sys.executable, script, "6", tmp_path], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert int(run.stdout.split()[2]) > 0


def test_an_edit_on_a_full_disk_is_kept_and_saved_later(window, workspace, settle, answer, press):
    def full(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # SQLite then fails as on a full disk

    study_id, engine = window.editor.study.id, window.store.database.engine
    event.listen(engine, "checkout", full)
    workspace.change(lambda editor: editor.conclude("x" * 100_000))
    settle(window)
    assert "disk is full" in window.messages.messages[0]
    assert window.saved.text() == "NOT SAVED"
    assert window.store.load(study_id).conclusion is None
    window.go_home()
    assert window.saved.text() == "NOT SAVED"
    answer(Question, press("Cancel"))
    assert not window.close()
    event.remove(engine, "checkout", full)
    engine.dispose()
    assert window.close()
    assert window.store.load(study_id).conclusion == "x" * 100_000


def test_a_slow_save_does_not_hold_the_window(window, workspace, settle):
    gate = threading.Event()
    window.store.saves.start("slow disk", lambda: gate.wait(60))
    workspace.edit(clinic.scale(workspace.source))
    assert (window.saved.text(), gate.is_set()) == ("Saving…", False)
    gate.set()
    settle(window)
    assert window.saved.text() == "Saved"


def test_edits_that_clash_with_another_desks_are_both_kept(
    window, workspace, home, settle, answer, press
):
    with Store(home) as other:
        theirs = Editor(other, other.load(window.editor.study.id))
        theirs.conclude("Theirs.")
    answer(Question, press("Keep mine"))
    workspace.change(lambda editor: editor.conclude("Mine."))
    settle(window)
    settle(window)
    assert (window.editor.study.conclusion, window.saved.text()) == ("Mine.", "Saved")
    assert window.store.load(theirs.study.id).conclusion == "Theirs."


def test_a_clash_behind_a_dialog_is_put_when_that_closes(
    window, workspace, home, settle, answer, press, qtbot
):
    with Store(home) as other:
        Editor(other, other.load(window.editor.study.id)).conclude("Theirs.")
    dialog = QDialog(window)
    dialog.open()
    workspace.change(lambda editor: editor.conclude("Mine."))
    settle(window)
    answer(Question, press("Discard mine"))
    dialog.reject()
    qtbot.waitUntil(lambda: bool(window.editor and window.editor.saved), timeout=60_000)
    assert window.editor.study.conclusion == "Theirs."


def test_a_signed_report_is_read_though_its_original_is_damaged(window, workspace, settle):
    study = window.editor.study
    clinic.sign(window.store, study)
    window.close_studies()
    clinic.damage(window.store, study.id)
    window.show_study(study.id)
    settle(window)
    assert "scan.png is missing or has changed" in window.page.problem.text()
    assert window.page.view.images
    assert window.banner.name.text() == clinic.PATIENT.name


def test_a_damaged_store_is_named_at_the_start_and_restored_from_there(
    home, tmp_path, qtbot, settle, monkeypatch
):
    with Store(home) as store:
        study = clinic.stored(store, clinic.picture(tmp_path / "a.png")).study
        back_up(store, tmp_path / "backup.zip")
    (home / "store.sqlite").write_bytes(b"")
    monkeypatch.setattr(backups, "ask_open_path", lambda *_: tmp_path / "backup.zip")
    monkeypatch.setattr(backups, "choose", lambda *_: 0)
    window = MainWindow()
    qtbot.addWidget(window)
    window.start([])
    qtbot.waitUntil(lambda: window.page is not window.welcome, timeout=60_000)
    assert "store.sqlite is empty" in window.page.problem.text()
    settle(window)
    window.page.buttons[0].click()
    qtbot.waitUntil(lambda: window.sidebar.shown() == [study.id], timeout=60_000)


def test_a_restore_waits_for_the_windows_own_quiet_work(window, tmp_path, qtbot, monkeypatch):
    def tidy(progress):
        while True:
            with store.database.reading():
                time.sleep(0.3)
            progress(0, "")

    back_up(store := window.store, tmp_path / "backup.zip")
    monkeypatch.setattr(backups, "ask_open_path", lambda *_: tmp_path / "backup.zip")
    monkeypatch.setattr(backups, "choose", lambda *_: 0)
    window.jobs.start("", tidy)
    window.menus.restore.trigger()
    qtbot.waitUntil(lambda: window.has_store and window.store is not store, timeout=60_000)
    assert window.messages.messages == []
    assert "Restored" in window.remark.text()


def test_a_study_is_shown_while_another_job_is_importing(window, workspace):
    def import_slowly(_):
        with loading.IMPORTING:
            importing.set()
            waited_for.append(not shown.wait(5))

    importing, shown, waited_for = threading.Event(), threading.Event(), []
    window.jobs.start("", import_slowly)
    importing.wait()
    window.show_source("plaque", workspace.source, clinic.PATIENT)
    shown.set()
    with loading.IMPORTING:
        assert waited_for == [False]


def test_on_closing_one_study_that_cannot_be_saved_does_not_cost_another_its_changes(
    window, workspace, open_study, settle, answer, press, tmp_path, monkeypatch
):
    def save(stored, *rest):
        if stored.id in refused:
            raise StoreError("No room.")
        return saving(stored, *rest)

    first, saving = window.editor, window.store.save
    second = open_study(clinic.picture(tmp_path / "b.png", 1)).editor
    refused = {first.study.id, second.study.id}
    monkeypatch.setattr(window.store, "save", save)
    for editor in (first, second):
        editor.conclude("Typed.")
    settle(window)
    refused.remove(second.study.id)
    answer(Question, press("Discard"))
    assert window.close_studies()
    assert window.store.load(second.study.id).conclusion == "Typed."


def test_the_window_is_built_before_any_database_library_is_loaded():
    script = (
        "import sys; from sonocor_desktop.main import *; app = application(); w = MainWindow();"
        "sys.exit(any(name in sys.modules for name in ('sqlalchemy', 'alembic', 'scipy')))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@linux_only
def test_the_window_writes_dates_as_the_command_line_does_in_any_language():
    script = (
        "import locale, sys; from sonocor_desktop.main import application; app = application();"
        "sys.exit(locale.setlocale(locale.LC_TIME) != 'C')"
    )
    run = subprocess.run([sys.executable, "-c", script], env=os.environ | {"LC_ALL": "C.UTF-8"})
    assert run.returncode == 0


@linux_only
def test_an_export_that_runs_out_of_room_keeps_the_old_file(tmp_path):
    import resource

    report = tmp_path / "report.pdf"
    report.write_bytes(b"the old report")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"report\.pdf: could not be written"):
            save_pdf(bytes(6_000_000), report)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"the old report"]


@linux_only
def test_a_read_only_folder_gets_a_message():
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o555)
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            with pytest.raises(InputError, match="Permission denied"):
                save_pdf(b"%PDF", Path(name, "report.pdf"))
            with pytest.raises(StoreError, match="can be written to"):
                Store(Path(name, "Sonocor"))
        finally:
            os.seteuid(user)


def test_a_crashed_worker_gets_a_message_and_its_words_stay_out_of_the_log(
    window, workspace, settle, monkeypatch, tmp_path, caplog
):
    monkeypatch.setattr(type(modality("plaque")), "analyse", lambda *_: int(clinic.OTHER.name))
    study = window.editor.study
    with caplog.at_level(logging.ERROR):
        window.open_files([clinic.picture(tmp_path / "b.png", 1)])
        settle(window)
    assert window.messages.messages[0].startswith("b.png: Something went wrong")
    assert "ValueError" in caplog.text
    assert clinic.OTHER.name not in caplog.text
    assert window.sidebar.shown() == [study.id]
    assert window.store.load(study.id).state == study.state


def test_a_second_launch_hands_its_file_to_the_running_window(window, home, qtbot, tmp_path):
    instance = Instance(home)
    assert instance.claim()
    instance.files_arrived.connect(window.come_forward)
    clinic.picture(tmp_path / "écho 1.png")
    with subprocess.Popen(
        [sys.executable, "-m", "sonocor_desktop", "écho 1.png"], cwd=tmp_path
    ) as second:
        try:
            qtbot.waitUntil(
                lambda: second.poll() is not None and bool(window.editor), timeout=60_000
            )
        finally:
            second.kill()
            instance.release()
    assert second.returncode == 0
    assert window.editor.study.title == "écho 1"


def test_a_newer_job_cancels_the_older_one_with_its_key(window, settle):
    results = []
    for value, delay in (("old", 0.05), ("new", 0)):
        window.jobs.start(
            "", lambda _, v=value, d=delay: time.sleep(d) or v, results.append, key="k"
        )
    settle(window)
    assert results == ["new"]
