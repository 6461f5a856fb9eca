"""What every dialog owes its user."""

import hashlib
import threading
from pathlib import Path

import pytest
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QLabel, QLineEdit

from sonocor.study.operators import Credentials
from sonocor_desktop.shell.operators import add_operator
from sonocor_desktop.widgets.file_choice import ask_save_path
from sonocor_desktop.widgets.form_dialog import FormDialog
from support import clinic

ENTRIES = (
    *("New patient…", "Patient…", "Exam details and audit trail…", "Move to another patient…"),
    *("Study as a file…", "Operators…", "Letterhead and paper…", "PACS…", "Receiving…"),
    *("Not sent to the PACS…", "Back up…", "About Sonocor", "Shared store…"),
)
LAPTOP = (1280, 640)
"""What 1920 x 1080 leaves a dialog at 150% scaling."""


def test_each_form_fits_a_laptop_with_its_complaint_and_has_no_key_twice(
    window, workspace, answer, settle, qtbot
):
    def inspect(dialog):
        title = dialog.windowTitle()
        dialog.complain("A reason that is long enough to need a second line in any dialog. " * 2)
        qtbot.wait(20)
        assert dialog.width() <= LAPTOP[0], title
        assert dialog.height() <= LAPTOP[1], title
        for field in filter(QLineEdit.accessibleName, dialog.findChildren(QLineEdit)):
            assert field.height() >= field.minimumSizeHint().height(), title
        marked = dialog.findChildren(QAbstractButton)
        marked += [each for each in dialog.findChildren(QLabel) if each.buddy()]
        keys = [QKeySequence.mnemonic(each.text()).toString() for each in marked]
        assert sorted(filter(None, keys)) == sorted(set(keys) - {""}), title
        dialog.reject()

    window.store.operators.add(clinic.SIGNER.name)
    actions = {each.text().replace("&", ""): each for each in window.findChildren(QAction)}
    for entry in ENTRIES:
        answer(FormDialog, inspect)
        actions[entry].trigger()
        settle(window)


def test_a_new_password_is_hashed_off_the_windows_thread(window, answer, monkeypatch):
    threads, scrypt, signer = [], hashlib.scrypt, Credentials("First", "a long password")

    def noted(*given, **how):
        threads.append(threading.current_thread())
        return scrypt(*given, **how)

    def fill(dialog):
        typed = (signer.name, signer.password, signer.password)
        for field, text in zip(dialog.findChildren(QLineEdit), typed, strict=True):
            field.setText(text)
        dialog.accept()

    monkeypatch.setattr(hashlib, "scrypt", noted)
    answer(FormDialog, fill)
    assert add_operator(window, window.jobs, window.store)
    assert threads
    assert threading.main_thread() not in threads
    window.store.operators.check(signer)


@pytest.mark.parametrize("name", ["Ada", "Longname " * 20])
def test_a_suggested_file_name_keeps_its_date(qapp, monkeypatch, tmp_path, name):
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *a: (str(tmp_path / Path(a[2]).name), "")
    )
    path = ask_save_path(None, "Save", f"{name} ECG 2026-05-06 draft.pdf", "PDF")
    assert path.name.endswith(" ECG 2026-05-06 draft.pdf")
    assert len(path.stem) <= 80
