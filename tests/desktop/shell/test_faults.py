import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from PySide6.QtWidgets import QMessageBox

from sonocor.core.errors import InputError
from sonocor.report.pdf import save_pdf
from sonocor.study.database import Database, StoreError
from sonocor.study.kinds import modality
from sonocor.study.store import Store
from sonocor_desktop.shell.instance import Instance
from support import clinic

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and Linux's limits")


@linux_only
def test_killing_the_app_loses_no_saved_edit(tmp_path):
    script = Path(clinic.__file__).with_name("kill_the_app.py")
    run = subprocess.run([sys.executable, script, "6", tmp_path], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert int(run.stdout.split()[2]) > 0


def test_an_edit_on_a_full_disk_is_kept_and_saved_later(
    window, workspace, monkeypatch, answer, press
):
    connect = Database.connect

    def full(self):
        db = connect(self)
        db.execute("PRAGMA max_page_count = 1")  # SQLite then fails as it does on a full disk
        return db

    study_id = window.editor.study.id
    with monkeypatch.context() as patch:
        patch.setattr(Database, "connect", full)
        workspace.change(lambda editor: editor.conclude("x" * 100_000))
        assert "disk is full" in window.messages.messages[0]
        assert window.saved.text() == "NOT SAVED"
        assert window.store.load(study_id).conclusion is None
        window.go_home()
        assert window.saved.text() == "NOT SAVED"
        answer(QMessageBox, press("Cancel"))
        assert not window.close()
    assert window.close()
    assert window.store.load(study_id).conclusion == "x" * 100_000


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
