from dataclasses import replace
from pathlib import Path

import pydicom
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton

from sonocor.core.origin import Identity
from sonocor.exchange.pacs import Pacs
from sonocor_desktop.exchange import dicom
from sonocor_desktop.exchange.batch_dialog import BatchDialog
from sonocor_desktop.exchange.masks import MaskDialog
from sonocor_desktop.shell import late
from sonocor_desktop.widgets.form_dialog import ChoiceDialog, FormDialog
from sonocor_desktop.widgets.lock_dialog import UNLOCKED, LockDialog
from support import clinic
from support.exchange_pacs import storescp


@pytest.fixture
def study(window, open_study, tmp_path):
    patient = window.store.patients.add(clinic.PATIENT)
    workspace = open_study(clinic.picture(tmp_path / "scan.png"), patient=patient)
    workspace.edit(clinic.outline(workspace.source))
    workspace.edit(clinic.scale(workspace.source))
    return window.editor.study


@pytest.fixture
def fill(monkeypatch, tmp_path):
    """What the user does in each class of form before accepting it. Files are saved as offered."""
    hands = {}

    def run(dialog):
        dialog.show()
        hands[type(dialog)](dialog)
        dialog.go.click()
        return dialog.result()

    monkeypatch.setattr(FormDialog, "exec", run)
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *a: (str(tmp_path / Path(a[2]).name), "")
    )
    return hands


def test_a_study_goes_out_and_is_known_when_it_comes_back(window, study, fill, settle, tmp_path):
    fill[LockDialog] = lambda dialog: dialog.choices[UNLOCKED].click()
    late.export_study(window)
    settle(window)
    window.go_home()
    window.open_files(list(tmp_path.glob("Test Patient A*.sonocor")))
    settle(window)
    assert window.editor.study.id == study.id
    assert not window.messages.messages


def test_a_dragged_mask_is_black_in_the_deidentified_file(
    window, study, fill, settle, open_study, qtbot, tmp_path
):
    def drag(dialog):
        qtbot.waitUntil(dialog.go.isEnabled, timeout=60_000)
        view = dialog.view
        view.set_masks([])
        start, end = (QPoint(*map(round, view.to_view(p))) for p in ((100, 80), (60, 70)))
        qtbot.mousePress(view, Qt.MouseButton.LeftButton, pos=start)
        qtbot.mouseRelease(view, Qt.MouseButton.LeftButton, pos=end)
        qtbot.mouseClick(view, Qt.MouseButton.LeftButton, pos=end)
        for edge in ("top", "right", "top", "right", "bottom", "left"):
            dialog.edge.setCurrentText(edge)
            dialog.cover_button.click()

    fill.update({LockDialog: lambda dialog: dialog.choices[-1].click(), MaskDialog: drag})
    late.export_study(window)
    settle(window)
    (path,) = tmp_path.glob("ANON-*.sonocor")
    expected = study.source.frame(0).copy()
    expected[70:81, 60:101] = expected[:6] = expected[-3:] = 0
    expected[:, :3] = expected[:, -6:] = 0
    assert (open_study(path).source.frame(0) == expected).all()
    assert window.editor.study.patient.patient_id == path.stem


@pytest.mark.parametrize(("choice", "patients"), [(0, 1), (1, 1), (2, 2)])
def test_measurements(choice, patients, window, study, fill, settle, tmp_path):
    other = clinic.stored(window.store, clinic.picture(tmp_path / "b.png", 1), clinic.OTHER)
    other.apply(clinic.outline(other.study.source))
    other.apply(clinic.scale(other.study.source))
    fill[ChoiceDialog] = lambda dialog: dialog.choices[choice].click()
    late.export_measurements(window)
    settle(window)
    (path,) = tmp_path.glob("*measurements.csv")
    assert path.read_text("utf-8").count("area_mm2") == patients


def test_the_first_send_asks_for_the_pacs_and_about_a_draft(
    window, study, fill, settle, monkeypatch, tmp_path
):
    def set_up(dialog):
        dialog.test_button.click()
        assert "Enter the name or address" in dialog.problem.text()
        dialog.host.setText(f" {archive.host} ")
        dialog.port.setText(str(archive.port))
        dialog.title.setText(archive.title)
        dialog.test_button.click()
        settle(window)
        assert dialog.problem.text() == "The PACS answered."

    answers = [None, 0]
    monkeypatch.setattr(dicom, "choose", lambda *_: answers.pop(0))
    fill[dicom.PacsDialog] = set_up
    with storescp(tmp_path / "pacs") as archive:
        for received in (0, 1):
            dicom.send_to_pacs(window, [study], b"%PDF", None)
            settle(window)
            assert len(list((tmp_path / "pacs").iterdir())) == received
    assert window.store.settings.get(Pacs) == archive
    assert window.store.worklist.trail(study.id)[-1].action.startswith("Report (Draft) sent to ARC")


def test_a_patient_without_an_id_of_their_own_is_not_sent(window, study):
    dicom.send_to_pacs(window, [replace(study, patient=Identity("Anonymous", "0000"))], b"", None)
    assert "Enter their own ID first" in window.messages.messages[0]
    assert not window.jobs.titled


def test_the_report_dialog_saves_dicom_and_says_so(window, study, fill, settle, qtbot, tmp_path):
    window.menus.report.trigger()
    settle(window)
    report = QApplication.activeModalWidget()
    qtbot.waitUntil(lambda: report.preview is not None, timeout=60_000)
    report.outputs.save_dicom.click()
    settle(window)
    (path,) = tmp_path.glob("*report.dcm")
    saved = pydicom.dcmread(path)
    assert saved.PatientID == clinic.PATIENT.patient_id
    assert saved.EncapsulatedDocument.startswith(report.preview.pdf)
    assert report.news.text() == f"Report (Draft) saved as DICOM to {path.name}."
    report.reject()


def test_a_batch_lists_its_results_and_opens_one(window, settle, monkeypatch, tmp_path):
    (tmp_path / "in").mkdir()
    clinic.picture(tmp_path / "in/scan.png")
    (tmp_path / "in/&lt;b&gt;bad.edf").write_bytes(b"0")
    late.batch(window)
    settle(window)
    dialog = window.findChild(BatchDialog)
    dialog.go.click()
    assert dialog.problem.text() == "Choose both folders."

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "in"))
    next(b for b in dialog.findChildren(QPushButton) if b.text() == "Choose…").click()
    dialog.cores.setValue(1)
    dialog.go.click()
    dialog.go.click()
    settle(window)
    assert dialog.problem.text().startswith("Stopped")
    dialog.go.click()
    settle(window)
    assert dialog.problem.text().startswith("1 analysed, 1 failed")
    assert (tmp_path / "in/Reports/scan.png.pdf").is_file()
    (done,) = dialog.rows.findItems("Done", Qt.MatchFlag.MatchExactly, 1)
    dialog.rows.setCurrentItem(done)
    dialog.rows.doubleClicked.emit(dialog.rows.currentIndex())
    settle(window)
    assert window.editor.study.title == "scan"
