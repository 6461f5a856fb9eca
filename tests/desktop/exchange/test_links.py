"""Receiving, fetching and the send queue, driven through the window."""

import pydicom
import pytest
from PySide6.QtWidgets import QDialog

from sonocor.core.errors import InputError
from sonocor.exchange.arrivals import Analysed, Skipped
from sonocor.exchange.pacs import Link, Pacs
from sonocor.exchange.reception import service, watcher
from sonocor.exchange.reception.settings import Arrivals
from sonocor.storage.own_settings import read_own
from sonocor_desktop.exchange import dicom, pacs_lists
from sonocor_desktop.exchange.links import links_of, start_listening
from sonocor_desktop.exchange.receiving_dialog import ReceivingDialog
from support import clinic
from support.exchange_pacs import free_port, orthanc, scans, storescp, storescu

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")  # pynetdicom's broken sockets
PATIENCE_MS = 120_000


def analysed(window):
    return [
        entry.status for entry in window.store.worklist.search() if entry.kind == "plaque"
    ].count("unreviewed")


def test_nothing_listens_until_it_is_turned_on_and_then_exams_arrive(
    window, settle, qtbot, tmp_path, monkeypatch
):
    monkeypatch.setattr(watcher, "QUIET_S", 0)
    monkeypatch.setattr(service, "LOOK_EVERY_S", 0.1)
    start_listening(window)
    settle(window)
    links = links_of(window)
    assert (links.port, links.receiving_button.isVisible()) == (None, False)

    (tmp_path / "cart").mkdir()
    dialog, port = ReceivingDialog(window), free_port()
    dialog.commit = dialog.save
    dialog.listen.click()
    dialog.port.setText(str(port))
    dialog.accept()
    assert "List the AE title" in dialog.problem.text()
    dialog.senders.setText("CART, SCANNER")
    dialog.watched.setText(str(tmp_path / "cart"))
    dialog.accept()
    settle(window)
    assert read_own(Arrivals).host == "127.0.0.1"
    assert links.receiving_button.text() == f"Receiving on port {port}"

    pictures = scans(tmp_path / "scanner", 2)
    assert storescu(port, *pictures) == ["Success"] * 2
    clinic.picture(tmp_path / "cart/a.png")
    qtbot.waitUntil(lambda: analysed(window) == 3, timeout=PATIENCE_MS)
    assert not window.messages.messages
    window.let_store_go()
    assert storescu(port, *pictures) == []


def test_an_arrival_whose_exam_is_urgent_stays_in_view_and_names_no_one(window, settle, tmp_path):
    study = clinic.stored(window.store, clinic.picture(tmp_path / "a.png")).study
    links_of(window).tell(Analysed("a.png", study, urgent=("ICA stenosis",)))
    for number in range(5):
        links_of(window).tell(Skipped(InputError(f"{number}.txt", "is empty")))
    settle(window)
    assert window.messages.messages[-1].startswith("An urgent exam has arrived.")
    assert clinic.PATIENT.name not in "".join(window.messages.messages)


def test_a_report_that_cannot_go_is_shown_and_goes_later(window, settle, tmp_path, monkeypatch):
    study = clinic.stored(window.store, clinic.picture(tmp_path / "a.png")).study
    window.store.settings.put(Pacs("127.0.0.1", free_port(), "ARCHIVE"))
    monkeypatch.setattr(dicom, "choose", lambda *_: 0)
    dicom.send_to_pacs(window, [study], b"%PDF", None)
    settle(window)
    assert "will be tried again" in window.messages.messages[0]
    button = links_of(window).unsent_button
    assert (button.isVisible(), button.text()) == (True, "1 not sent to the PACS")

    dialog = pacs_lists.UnsentDialog(window)
    settle(window)
    row = dialog.rows.topLevelItem(0)
    assert row.text(0) == clinic.PATIENT.name
    assert "did not answer" in row.text(3)
    with storescp(tmp_path / "pacs") as pacs:
        window.store.settings.put(pacs)
        dialog.go.click()
        settle(window)
    assert dialog.problem.text() == "Everything has been sent."
    assert not button.isVisible()
    assert len(list((tmp_path / "pacs").iterdir())) == 1


def test_an_exam_is_found_and_fetched(window, settle, tmp_path):
    with orthanc(tmp_path / "pacs") as pacs:
        for path in scans(tmp_path / "scanner", 2):
            Link(pacs).send(pydicom.dcmread(path))
        window.store.settings.put(pacs)
        dialog = pacs_lists.FetchDialog(window)
        dialog.commit = dialog.fetch_chosen
        dialog.family_name.setText("Exam")
        dialog.find_button.click()
        settle(window)
        found = dialog.rows.topLevelItem(0)
        assert [found.text(each) for each in range(3)] == ["06 May 2026", "Ada Example", "P-17"]
        dialog.rows.setCurrentItem(found)
        dialog.go.click()
        settle(window)
    assert dialog.result() == QDialog.DialogCode.Accepted
    assert analysed(window) == 2
    assert not window.messages.messages
