from dataclasses import replace
from datetime import date

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QTreeWidget

from sonocor.study.settings import Letterhead
from sonocor.study.store import Store
from sonocor_desktop import theme
from sonocor_desktop.shell import backups, details, filing, letterhead, operators
from sonocor_desktop.shell.manual import PAGES, Guide
from sonocor_desktop.shell.patient_dialog import PatientDialog
from sonocor_desktop.shell.window import MainWindow
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.lock_dialog import LockDialog
from sonocor_desktop.widgets.question import Question
from support import clinic


def test_details_are_entered_and_all_is_there_after_a_restart(
    window, open_study, answer, settle, qtbot, tmp_path, home
):
    def fill(dialog):
        dialog.name.setText("<b>Test</b>  Patient")
        dialog.day.setText("31")
        dialog.month.setCurrentIndex(2)
        dialog.year.setText("1950")
        dialog.accept()
        assert "real day" in dialog.problem.text()
        dialog.day.setText("3")
        dialog.accept()

    workspace = open_study(clinic.picture(tmp_path / "a.png"))
    workspace.edit(clinic.outline(workspace.source))
    state = workspace.state
    answer(PatientDialog, fill)
    window.menus.patient.trigger()
    window.set_dark(True)
    window.close()
    theme.apply(dark=False)
    with Store(home) as store:
        again = MainWindow(store)
        qtbot.addWidget(again)
        again.show()
        rows = again.sidebar.list
        place = rows.visualItemRect(rows.item(1)).center()
        qtbot.mouseClick(rows.viewport(), Qt.MouseButton.LeftButton, pos=place)
        settle(again)
        assert again.page.state == state
        assert again.banner.name.text() == "<b>Test</b> Patient"
        assert again.banner.name.textFormat() == Qt.TextFormat.PlainText
        assert again.patient.identity.birth_date == date(1950, 2, 3)
        assert theme.colours().dark
        again.close()


def test_undo_from_the_keyboard_lasts_while_another_screen_is_shown(
    window, workspace, settle, qtbot
):
    study_id = window.editor.study.id
    window.go_home()
    window.show_study(study_id)
    settle(window)
    assert window.menus.undo.text() == "&Undo: Add outline"
    qtbot.keyClick(window, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert window.page.state.plaques == window.store.load(study_id).state.plaques == ()


def test_a_study_moves_to_a_patient_picked_from_the_list(window, workspace, answer):
    def pick(dialog):
        dialog.name.setText("patient b")
        assert "new patient" in dialog.go.text()
        dialog.matches.select(0)
        assert dialog.go.text() == "Use this patient"
        dialog.accept()

    window.store.patients.add(clinic.OTHER)
    answer(PatientDialog, pick)
    filing.move_study(window)
    assert window.banner.name.text() == clinic.OTHER.name
    assert window.editor.study.patient == clinic.OTHER


def test_an_unidentified_patients_page_goes_with_their_studies(
    window, open_study, answer, settle, tmp_path
):
    known = window.store.patients.add(clinic.OTHER)
    binned = open_study(clinic.picture(tmp_path / "a.png")).editor.study
    open_study(clinic.picture(tmp_path / "b.png", 1), patient=window.patient)
    window.store.filing.set_binned(binned.id, True)
    window.menus.history.trigger()
    settle(window)
    answer(PatientDialog, lambda dialog: (dialog.matches.select(0), dialog.accept()))
    window.menus.patient.trigger()
    settle(window)
    assert window.patient == window.store.entry(binned.id).patient == known
    assert window.page.exams.topLevelItemCount() == 1


def test_the_bin_search_and_worklist(window, workspace, settle, qtbot):
    study_id, sidebar = window.editor.study.id, window.sidebar
    window.menus.bin.trigger()
    assert sidebar.shown() == []
    sidebar.filter.setCurrentText("Bin")
    window.show_study(*sidebar.shown())
    settle(window)
    window.menus.bin.trigger()
    sidebar.filter.setCurrentText("Draft")
    assert sidebar.shown() == [study_id]
    qtbot.keyClicks(sidebar.search, "nobody")
    qtbot.waitUntil(lambda: sidebar.shown() == [])


def test_the_history_plots_each_visit(window, workspace, open_study, settle, tmp_path, qtbot):
    workspace.edit(clinic.scale(workspace.source))
    path = clinic.picture(tmp_path / "b.png", 1)
    earlier = open_study(path, patient=window.patient, day=date(2024, 1, 1))
    earlier.edit(clinic.scale(earlier.source))
    earlier.edit(clinic.outline(earlier.source, 10))
    window.menus.history.trigger()
    settle(window)
    assert window.page.exams.topLevelItemCount() == 2
    qtbot.waitUntil(lambda: bool(window.page.trends))
    (trend,) = window.page.trends
    (line,) = trend.findChild(pg.PlotWidget).listDataItems()
    assert line.yData.round(3).tolist() == [1, 4]
    assert {"01 Jan 2024", "1.0", "4.0"} <= {each.text() for each in trend.findChildren(QLabel)}


def test_a_screen_is_redrawn_with_the_history_of_its_new_date(window, workspace, settle, tmp_path):
    path, seen = clinic.picture(tmp_path / "b.png", 1), []
    other = clinic.stored(window.store, path, clinic.OTHER, date(2024, 1, 1)).study
    window.store.filing.move(other.id, window.patient)
    workspace.refresh = lambda: seen.append(len(workspace.history.earlier("plaque")))
    window.reload()
    workspace.amend("Date the exam", day=date(2020, 1, 1))
    settle(window)
    assert (seen[0], seen[-1]) == (1, 0)


def test_an_exam_has_one_duplex_worksheet(window, workspace, settle, qtbot):
    for _ in range(2):
        window.menus.additions[1].trigger()
    settle(window)
    assert window.editor.study.kind == "duplex"
    assert window.sidebar.shown() == [window.editor.study.id]
    assert window.banner.sources.count() == 2
    assert not window.menus.worksheet.isVisible()
    window.show_study(window.banner.sources.itemData(1))
    settle(window)
    qtbot.keyClick(window, Qt.Key.Key_Left, Qt.KeyboardModifier.AltModifier)
    settle(window)
    assert window.editor.study.kind == "duplex"


def test_exam_details_are_typed_beside_the_trail(window, workspace, answer, qtbot):
    def read(dialog):
        assert dialog.findChild(QTreeWidget).topLevelItem(0).text(2) == "Add outline"
        (referrer,) = (
            f for f in dialog.findChildren(QLineEdit) if f.accessibleName() == "Referrer"
        )
        qtbot.keyClicks(referrer, "Ward 3")
        dialog.accept()

    answer(FormDialog, read)
    details.show_details(window)
    assert window.store.load(window.editor.study.id).exam.referrer == "Ward 3"


def test_the_letterhead_takes_a_logo(window, answer, tmp_path):
    def fill(dialog):
        dialog.clinic.setText("Test Clinic")
        dialog.load_logo(clinic.picture(tmp_path / "logo.jpg"))
        dialog.paper.setCurrentText("Letter")
        dialog.accept()

    answer(FormDialog, fill)
    letterhead.edit_letterhead(window)
    saved = window.store.settings.get(Letterhead)
    assert saved.logo_png.startswith(b"\x89PNG")
    assert replace(saved, logo_png=b"") == Letterhead("Test Clinic", paper="Letter")


def test_a_backup_is_locked_unless_asked_otherwise_and_restores_from_the_menu(
    window, workspace, settle, answer, monkeypatch, qtbot, tmp_path
):
    def lock(dialog):
        dialog.accept()
        assert "at least 12" in dialog.problem.text()
        for field in dialog.secret.fields:
            field.setText("four plain words")
        dialog.accept()

    for question in ("ask_save_path", "ask_open_path"):
        monkeypatch.setattr(backups, question, lambda *_: tmp_path / "backup.zip")
    monkeypatch.setattr(backups, "choose", lambda *_: 0)
    study = window.editor.study
    answer(LockDialog, lock)
    window.menus.back_up.trigger()
    settle(window)
    assert b"Test Patient" not in (tmp_path / "backup.zip").read_bytes()
    window.menus.undo.trigger()
    answer(FormDialog, lambda d: (d.findChild(QLineEdit).setText("four plain words"), d.accept()))
    window.menus.restore.trigger()
    qtbot.waitUntil(lambda: "Restored" in window.remark.text() and window.has_store, timeout=60_000)
    window.show_study(study.id)
    settle(window)
    assert window.page.state == study.state


def test_a_patient_with_no_studies_is_deleted(window, settle, answer, press):
    window.show_patient(window.store.patients.add(clinic.OTHER).key)
    settle(window)
    answer(Question, press("Delete"))
    window.menus.forget.trigger()
    assert window.store.patients.search("") == []


def test_a_removed_operator_is_no_longer_at_work(window, answer):
    for name in ("First", "Second", "Third"):
        window.store.operators.add(name)
    window.work_as("First")
    answer(
        operators.OperatorsDialog, lambda d: (window.store.operators.remove("First"), d.reject())
    )
    assert operators.manage(window, window.jobs, window.store) != "First"


def test_the_guide_has_each_page(window):
    guide = Guide(window, "start")
    for index in range(len(PAGES)):
        guide.contents.setCurrentRow(index)
        assert len(guide.text.toPlainText()) > 500
