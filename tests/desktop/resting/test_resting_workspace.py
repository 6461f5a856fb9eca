from dataclasses import replace
from datetime import date

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sonocor.core.errors import SonocorError
from sonocor.ecg import modality
from sonocor.ecg.resting.reading import read
from sonocor.report.compose import report_pdf
from sonocor_desktop.resting.stage import View
from support import clinic
from support.pdf_text import page_texts
from support.resting import codes, phantom, raised, saved

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def infarct(tmp_path):
    return saved(raised(phantom(qt_ms=400), ["II"], 0.25), tmp_path / "infarct.csv")


@pytest.fixture
def page(open_study, tmp_path):
    return open_study(saved(phantom(), tmp_path / "normal.csv"))


@pytest.fixture
def keys(window, settle):
    def press(*names):
        for name in names:
            QTest.keySequence(QApplication.focusWidget(), QKeySequence(name))
            settle(window)

    return press


def listed(page):
    return [each.code.value for each in page.side.statements.statements]


def test_an_infarct_is_lit_and_cannot_be_signed_until_it_is_accepted(window, settle, infarct, keys):
    window.show_study(clinic.stored(window.store, infarct).study.id)
    settle(window)
    page = window.page
    assert page.side.statements.current.text == "ST elevation, inferior"
    assert set(page.stage.leads.view.lit) == {"II", "III", "aVF"}
    keys("A")
    with pytest.raises(SonocorError, match="ST elevation"):
        clinic.sign(window.store, window.editor.study)
    keys("Space")
    clinic.sign(window.store, window.editor.study)
    assert window.store.load(window.editor.study.id).state.resting.review.accepted


def test_dragging_a_mark_changes_the_numbers_at_once_and_is_one_step_of_undo(window, page, keys):
    keys("F6")
    view, before = page.stage.beat, page.state
    usual, end_ms = dict(page.side.numbers.values), view.marks.t_offset
    QTest.mousePress(view, LEFT, pos=QPoint(round(view.x_of(end_ms)), 100))
    for further_ms in 60, 130:
        QTest.mouseMove(view, place := QPoint(round(view.x_of(end_ms + further_ms)), 100))
    assert page.state is before
    assert int(page.side.numbers.values["QT"][:3]) == pytest.approx(
        int(usual["QT"][:3]) + 130, abs=3
    )
    assert "long_qt" in listed(page)
    QTest.mouseRelease(view, LEFT, pos=place)
    assert page.state.resting.marks.t_offset == pytest.approx(end_ms + 130, abs=2)
    keys("Ctrl+Z")
    assert (page.state, page.side.numbers.values) == (before, usual)
    keys("Left")
    assert page.state.resting.marks.t_offset == pytest.approx(end_ms - 2)


def test_a_beat_is_relabelled_on_the_paper_or_in_the_rhythm_tab(page, keys):
    view, averaged = page.stage.leads.view, len(page.state.resting.centres_s)
    QTest.mouseClick(view, LEFT, pos=view.place_of(page.state.time_s(4)).toPoint())
    keys("V")
    assert listed(page) == ["sinus", "v_ectopy"]
    assert len(page.state.resting.centres_s) == averaged - 1
    keys("F8")
    page.rhythm.desk.show_beats(page.state.between(0, 10)[7:8], 7)
    keys("S")
    assert listed(page) == ["sinus", "v_ectopy", "s_ectopy"]


def test_a_statement_is_found_added_and_removed(page, keys):
    page.side.search.setFocus()
    QTest.keyClicks(page.side.search, "brug")
    page.side.search.returnPressed.emit()
    assert listed(page) == ["sinus", "brugada"]
    assert page.stage.leads.view.hasFocus()
    page.side.statements.setCurrentRow(0)
    keys("Backspace")
    assert codes(read(page.state, page.history)) == ["brugada"]
    assert listed(page) == ["brugada", "sinus"]


def test_the_previous_ecg_is_overlaid_stacked_and_compared(window, settle, infarct, tmp_path, keys):
    clinic.stored(window.store, saved(phantom(), tmp_path / "old.csv"), day=date(2025, 1, 2))
    window.show_study(clinic.stored(window.store, infarct).study.id)
    settle(window)
    page = window.page
    assert "02 Jan 2025. New: ST elevation, inferior." in page.stage.changes.text()
    assert "risen in II 0.2" in page.stage.changes.text()
    assert all(panel.earlier_mm is not None for panel in page.stage.overlay.panels.panels)
    keys("B")
    view = page.stage.leads.view
    assert [row in view.earlier for row in view.rows] == [False, True] * 4
    assert page.stage.legend.text() == "In orange: 02 Jan 2025"
    assert "Change" in page_texts(report_pdf([window.editor.study]))[0]


def test_a_stacked_ecg_has_its_own_scale_and_goes_when_it_is_no_longer_the_previous(
    window, settle, infarct, tmp_path, keys
):
    old = saved(phantom(), tmp_path / "old.csv")
    old.write_text(old.read_text().replace(" (mV)", ""))
    clinic.stored(window.store, old, day=date(2025, 1, 2))
    window.show_study(clinic.stored(window.store, infarct).study.id)
    settle(window)
    keys("B")
    page = window.page
    assert [row.calibrated for row in page.stage.leads.view.rows] == [True, False] * 4
    page.amend("Date the exam", day=date(2024, 1, 2))
    settle(window)
    assert not page.stage.leads.view.earlier


def test_a_study_stored_without_measurements_opens_as_it_was_and_can_be_measured(
    open_study, tmp_path, monkeypatch
):
    monkeypatch.setattr(modality, "measured", lambda _, state: replace(state, resting=None))
    page = open_study(saved(phantom(), tmp_path / "old.csv"))
    assert page.tabs.currentIndex() == View.RHYTHM
    assert page.rhythm.desk.state is page.state
    page.measure.click()
    assert page.tabs.currentIndex() == View.LEADS
    assert listed(page) == ["sinus"]
    assert page.measure.isHidden()
