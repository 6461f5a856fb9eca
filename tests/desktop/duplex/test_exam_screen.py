"""A scanner's folder, from the drop to the signature."""

import shutil

import PIL.Image
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from sonocor.core.anatomy import Side
from sonocor.demo.exam import write_exam
from sonocor.doppler.duplex import edits
from sonocor.doppler.duplex.criteria import Criteria, Grade
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.worksheet import Laboratory, Seen
from sonocor.screen.layouts import Layouts
from sonocor.study.editor import Editor
from sonocor_desktop.duplex.thresholds_dialog import ThresholdsDialog
from sonocor_desktop.shell.report_dialog import ReportDialog
from support import clinic
from support.carotid import DISTAL_CCA, PROXIMAL_ICA
from support.doppler_pictures import STRIP, screen
from support.pdf_text import page_texts
from support.screenshots import shot


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    return write_exam(tmp_path_factory.mktemp("export"))


@pytest.fixture
def drop(window, settle):
    def drop(path):
        files = QMimeData()
        files.setUrls([QUrl.fromLocalFile(path)])
        how = (
            Qt.DropAction.CopyAction,
            files,
            Qt.MouseButton.NoButton,
            Qt.KeyboardModifier.NoModifier,
        )
        window.dropEvent(QDropEvent(QPointF(9, 9), *how))
        settle(window)
        return window.page

    return drop


@pytest.fixture
def press(qtbot):
    """A key, to whatever has the focus."""
    return lambda key, *held: qtbot.keyClick(QApplication.focusWidget(), key, *held)


def test_twenty_pictures_are_signed_in_eight_actions(window, export, drop, settle, qtbot):
    window.store.operators.add(clinic.SIGNER.name, clinic.SIGNER.password)

    def click(button):
        assert button.isVisible()
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def give_password():
        field = QApplication.activeModalWidget().signer.password
        qtbot.keyClicks(field, clinic.SIGNER.password)  # 7
        qtbot.keyClick(field, Qt.Key.Key_Return)  # 8

    page = drop(export)  # 1
    assert sum(not each.isNull() for each in page.strip.thumbnails.values()) == 20
    assert len(page.exam.rows) == 16
    click(page.cards[Side.RIGHT].buttons[Seen.PLAQUE])  # 2
    click(page.cards[Side.LEFT].buttons[Seen.SIGNIFICANT_PLAQUE])  # 3
    click(page.antegrade)  # 4
    window.menus.report.trigger()  # 5
    settle(window)
    dialog = window.findChild(ReportDialog)
    QTimer.singleShot(0, give_password)
    click(dialog.sign_button)  # 6
    settle(window)
    dialog.reject()

    study = window.editor.study
    assert {each.status for each in window.store.worklist.of_exam(study.exam_id)} == {"signed"}
    (report,) = window.store.reports.of_study(study.id)
    first, _ = page_texts(window.store.reports.pdf(report.key))
    assert "Left ICA: 70% or more stenosis" in first
    assert "Left vertebral: antegrade" in " ".join(first.split())
    assert not window.messages.messages


def test_one_key_labels_a_picture_and_moves_to_the_next_that_needs_it(
    window, drop, press, settle, tmp_path
):
    clinic.picture(tmp_path / "1.png")
    for name, seed, psv in (("2.png", 0, 310), ("3.png", 0, 70), ("4.png", 0, 95)):
        shot(seed, psv=psv, annotated=False).save(tmp_path / name)
    page = drop(tmp_path)
    assert (page.strip.chosen.number, page.pane.original.pixels.size > 1) == (2, True)
    assert page.next_step.text().startswith("Label picture 2")
    for key in (Qt.Key.Key_T, Qt.Key.Key_E, Qt.Key.Key_X):
        press(key)
    assert {site: each.psv_cm_s for site, each in page.exam.rows.items()} == {
        DISTAL_CCA: 70,
        PROXIMAL_ICA: 310,
    }
    assert page.cards[Side.LEFT].grade.text() == Grade.FROM_70
    assert page.exam.questions == ["Say what the image shows on the left."]

    press(Qt.Key.Key_1, Qt.KeyboardModifier.ControlModifier)
    for key in (Qt.Key.Key_8, Qt.Key.Key_5, Qt.Key.Key_Return):
        press(key)  # in a field, digits are a velocity and no label
    assert (len(page.exam.stored.labels), page.exam.stored.entries[0].psv_cm_s) == (3, 85)

    page.table.cells[PROXIMAL_ICA].source.click()
    page.pane.open_button.click()
    settle(window)
    assert window.editor.study.state.screen.printed.psv_cm_s == 310
    window.show_study(window.store.worksheet_of(window.editor.study.exam_id))
    settle(window)
    assert window.page.strip.chosen.number == 2


def test_a_laboratory_keeps_its_own_thresholds(window, settle, monkeypatch):
    def fill(dialog):
        dialog.fields[0].setText("300")
        dialog.accept()
        assert "must be the higher" in dialog.problem.text()
        dialog.fields[0].setText("140")
        dialog.accept()
        return dialog.result()

    monkeypatch.setattr(ThresholdsDialog, "exec", fill)
    window.open_demo("doppler")
    settle(window)
    window.show_study(window.store.worksheet_of(window.editor.study.exam_id))
    settle(window)
    window.page.form.criteria.pick(Criteria.OWN)
    assert "from 140 to 230" in window.page.form.rules.text()
    window.page.adopting.trigger()
    assert window.store.settings.get(Laboratory).worksheet() == window.page.state


def test_the_keys_stay_with_the_pictures_and_no_arrow_changes_a_velocity(
    window, drop, press, qtbot, export, tmp_path
):
    for name in ("IM0011", "IM0014", "IM0015"):
        shutil.copy(export / name, tmp_path)
    page = drop(tmp_path)
    for each in (page.cards[Side.LEFT].buttons[Seen.NO_PLAQUE], page.antegrade):
        qtbot.mouseClick(each, Qt.MouseButton.LeftButton)
        assert page.strip.hasFocus()
    page.cards[Side.RIGHT].buttons[Seen.NO_PLAQUE].click()
    assert "Picture 1 may show a plaque" in page.next_step.text()

    page.table.cells[DISTAL_CCA].fields[0].setFocus()
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return):
        press(key)
    assert page.table.cells[PROXIMAL_ICA].fields[1].hasFocus()
    for key in (Qt.Key.Key_9, Qt.Key.Key_Escape):
        press(key)
    assert (page.strip.hasFocus(), page.state.entries) == (True, ())


@pytest.mark.parametrize("signed", [False, True])
def test_a_remembered_scale_is_used_unless_that_would_unsign_the_exam(
    window, open_study, settle, tmp_path, signed
):
    PIL.Image.fromarray(screen()).save(tmp_path / "a.png")
    store = window.store
    study = open_study(tmp_path / "a.png", kind="doppler").editor.study
    window.close_studies()
    store.settings.put(Layouts().remembering(study.source, STRIP))
    if signed:
        store.filing.move(study.id, store.patients.add(clinic.PATIENT), whole_exam=True)
        sheet = Editor(store, store.load(store.worksheet_of(store.entry(study.id).exam.id)))
        (picture,) = DuplexExam(sheet.study.state, sheet.study.history).pictures
        for edit in (edits.leave_out(picture), edits.say_seen(Side.LEFT, Seen.OCCLUSION)):
            sheet.apply(edit)
        sheet.save()
        clinic.sign(store, store.load(sheet.study.id))
    window.show_study(study.id)
    settle(window)
    assert bool(window.page.state.beats) is not signed
    assert (store.entry(study.id).status == "signed") is signed
