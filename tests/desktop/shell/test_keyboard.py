from collections import Counter

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractButton, QLabel, QLineEdit

from sonocor_desktop.shell import filing
from sonocor_desktop.shell.patient_dialog import PatientDialog
from support import clinic


def repeated(keys):
    return [
        key for key, count in Counter(key.toString() for key in keys).items() if key and count > 1
    ]


def clashes(window):
    bar = window.menuBar()
    menus = [action.menu() for action in bar.actions()]
    for menu in menus:
        menus += [action.menu() for action in menu.actions() if action.menu()]
    actions = {a for menu in menus for a in menu.actions()}
    actions |= set(window.page.findChildren(QAction))
    keys = [key for action in actions if action.isVisible() for key in action.shortcuts()]
    keys += [shortcut.key() for shortcut in window.findChildren(QShortcut)]
    marked = [*bar.actions(), *(b for b in window.findChildren(QAbstractButton) if b.isVisible())]
    marked += [each for each in window.findChildren(QLabel) if each.buddy() and each.isVisible()]
    found = repeated(keys + [QKeySequence.mnemonic(each.text()) for each in marked])
    for menu in menus:
        letters = repeated(QKeySequence.mnemonic(action.text()) for action in menu.actions())
        found += [f"{menu.title()}: {letter}" for letter in letters]
    return found


@pytest.mark.parametrize("screen", ["ecg", "doppler", "plaque", "duplex", "models", "library"])
def test_no_key_has_two_meanings(window, workspace, settle, screen):
    if screen in ("ecg", "doppler"):
        window.open_demo(screen)
    elif screen == "duplex":
        filing.show_duplex(window)
    elif screen != "plaque":
        window.show_page(screen)
    settle(window)
    window.warn("A message, with its button.")
    window.job_status.show()
    assert clashes(window) == []


def test_a_patient_is_entered_and_found_again(window, answer, settle, qtbot):
    def fill(dialog):
        qtbot.keyClicks(dialog.focusWidget(), "Test Patient")
        qtbot.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)

    answer(PatientDialog, fill)
    filing.new_patient(window)
    settle(window)
    window.go_home()
    qtbot.keyClicks(window.sidebar.search, "patient\r")
    qtbot.keyClick(window.sidebar.list, Qt.Key.Key_Return)
    settle(window)
    assert window.patient.identity.name == "Test Patient"


def test_text_still_in_a_field_is_saved_on_closing(window, workspace, qtbot):
    field = QLineEdit(workspace)
    field.editingFinished.connect(lambda: workspace.amend("Rename", title=field.text()))
    field.show()
    field.setFocus()
    qtbot.keyClicks(field, "Half typed")
    study_id = window.editor.study.id
    window.close()
    assert window.store.entry(study_id).title == "Half typed"


def test_the_keys_stay_on_the_screen_when_the_focused_button_goes(window, workspace, qtbot):
    window.warn("A message, with its button.")
    dismiss = next(b for b in window.messages.findChildren(QAbstractButton) if b.isVisible())
    dismiss.setFocus(Qt.FocusReason.TabFocusReason)
    qtbot.keyClick(dismiss, Qt.Key.Key_Return)
    assert window.messages.isHidden()
    assert workspace.isAncestorOf(window.focusWidget())


def test_an_arrival_leaves_the_cursor_on_its_exam(window, settle, qtbot, tmp_path):
    first = clinic.stored(window.store, clinic.picture(tmp_path / "a.png")).study
    window.sidebar.focus_search()
    for _ in range(2):
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Down)
    clinic.stored(window.store, clinic.picture(tmp_path / "b.png", 1), clinic.OTHER)
    window.catch_up.now()
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Return)
    settle(window)
    assert window.entry.id == first.id
