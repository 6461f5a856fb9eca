"""What every dialog owes its user."""

from pathlib import Path

import pytest
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QLabel, QLineEdit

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


@pytest.mark.parametrize("name", ["Ada", "Longname " * 20])
def test_a_suggested_file_name_keeps_its_date(qapp, monkeypatch, tmp_path, name):
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *a: (str(tmp_path / Path(a[2]).name), "")
    )
    path = ask_save_path(None, "Save", f"{name} ECG 2026-05-06 draft.pdf", "PDF")
    assert path.name.endswith(" ECG 2026-05-06 draft.pdf")
    assert len(path.stem) <= 80
