"""What Sonocor draws for the clinician, and pairing with an earlier study."""

import PIL.Image
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from sonocor.core.anatomy import View
from sonocor.plaque import edits, follow_up
from sonocor.plaque.calibration import Calibration
from sonocor.training import plaque_simulator as simulator
from support.plaque_files import write_dicom
from support.plaque_hand import Hand

Key = Qt.Key


@pytest.fixture(scope="module")
def made():
    return simulator.simulate(simulator.CALCIFIED, simulator.Scan(mm_per_px=0.07, depth_mm=20))


@pytest.fixture
def page(open_study, tmp_path, made):
    return open_study(write_dicom(tmp_path / "a.dcm", made.pixels, 0.07, StudyDate="20260301"))


def names(page):
    return [mark.name for mark in page.state.marks]


def test_three_keys_accept_the_wall_the_plaque_and_its_references(window, page):
    hand = Hand(page.canvas)
    assert (page.sketch.selected, page.guidance.confirm.text()) == ("Proposed IMT", "Accept")
    page.canvas.grab()
    hand.key(Key.Key_Return)
    hand.key(Key.Key_Return)
    assert names(page) == ["Plaque 1", "IMT 1"]
    assert "shadow" in page.guidance.text.text()
    hand.key(Key.Key_Return)
    (plaque,) = page.state.plaques
    assert plaque.measures.shadow_share > 0.1
    assert plaque.measures.gsm == pytest.approx(90, abs=15)
    for _ in range(3):
        window.menus.undo.trigger()
    assert names(page) == ["Proposed IMT", "Proposed plaque"]


def test_a_dismissed_plaque_comes_back_with_one_click(window, page, settle):
    page.guidance.skip.click()
    page.guidance.skip.click()
    assert names(page) == []
    hand = Hand(page.canvas)
    hand.key(Key.Key_O)
    hand.click((300, 175))
    settle(window)
    assert names(page) == ["Proposed plaque"]
    assert page.state.proposed_plaques[0].measures.thickness_mm == pytest.approx(3.8, abs=0.2)


def test_setting_the_scale_measures_the_wall_in_one_step(
    open_study, window, tmp_path, made, settle
):
    PIL.Image.fromarray(made.pixels).save(tmp_path / "a.png")
    page = open_study(tmp_path / "a.png")
    assert "no scale" in page.findings.notes.text()
    page.assistant.rescale(edits.calibrate(page.source, Calibration(0.07), "Set the scale"))
    settle(window)
    assert page.state.proposed_walls[0].thickness.mean_mm == pytest.approx(0.8, abs=0.05)
    assert len(page.state.proposed_plaques) == 1
    window.menus.undo.trigger()
    assert page.state.calibration.mm_per_px is None


def test_a_plaque_is_paired_side_by_side(open_study, window, page, tmp_path, made, settle):
    page.edit(edits.accept(page.source, "Proposed plaque"))
    later = open_study(
        write_dicom(tmp_path / "b.dcm", made.pixels[:, ::-1].copy(), 0.07, StudyDate="20260901")
    )
    later.edit(edits.accept(later.source, "Proposed plaque"))

    def pair():
        dialog = QApplication.activeModalWidget()
        offered.append((dialog.earlier.currentText(), dialog.view.currentText()))
        dialog.accept()

    offered = []
    QTimer.singleShot(0, pair)
    later.marks.compare.click()
    settle(window)
    assert offered == [("01 Mar 2026 · Plaque 1 · long axis", View.LONG)]
    assert follow_up.paired(later.state.plaques[0], later.history).study.day.month == 3


def test_a_search_that_finds_no_wall_says_so(open_study, window, tmp_path, made, settle):
    page = open_study(write_dicom(tmp_path / "a.dcm", made.pixels[:100], 0.07))
    Hand(page.canvas).key(Key.Key_L)
    settle(window)
    assert page.guidance.text.text().startswith("No artery")
