"""References, scale, IMT, cine loops, files and reopening, through the real window."""

import json
import threading
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from sonocor.formats.roi import read_rois
from sonocor.plaque import edits
from sonocor.plaque.calibration import GreyReferences
from sonocor.plaque.measures import measure
from sonocor.plaque.state import Plaque
from sonocor.report.compose import report_pdf
from sonocor_desktop.plaque import dialogs, overlay
from sonocor_desktop.widgets.form_dialog import FormDialog
from support.pdf_text import page_texts
from support.plaque_files import region, write_dicom
from support.plaque_hand import Hand

Key = Qt.Key


def draw_plaque(page):
    hand = Hand(page.canvas)
    hand.key(Key.Key_R)
    hand.drag((232, 122), (378, 184))
    return hand


def test_gsm_waits_until_the_proposed_references_are_confirmed(page, window):
    hand, tiles = draw_plaque(page), page.findings.tiles
    assert page.state.plaques[0].measures.gsm is None
    assert tiles["Raw median"].isVisible()
    assert not page.commands.named["Tissue map"].isEnabled()
    assert "grey 10" in page.guidance.text.text()

    blood = np.mean(page.sketch.proposal.roi.blood_sample, axis=0)
    hand.drag(blood, (100, 195))
    assert "brighter than blood" in page.guidance.text.text()
    hand.drag((100, 195), (100, 60))
    assert page.state.plaques[0].roi.blood_sample == ()
    page.guidance.confirm.click()
    plaque = page.state.plaques[0]
    assert np.mean(plaque.roi.blood_sample, axis=0) == pytest.approx((100, 60), abs=1.5)
    assert plaque.measures.references == GreyReferences(10, 105)
    assert (tiles["GSM"].value.text(), tiles["JBA"].value.text()) == ("80", "0.0")
    window.menus.undo.trigger()
    assert page.state.plaques[0].measures.gsm is None


def test_references_can_be_drawn_by_hand_and_the_tissue_map_shown(page):
    hand = draw_plaque(page)
    page.guidance.skip.click()
    for tool, top in (("Blood sample", 40), ("Adventitia sample", 190)):
        page.commands.tools[tool].trigger()
        hand.drag((20, top), (90, top), (90, top + 10), (20, top + 10))
    assert page.state.plaques[0].measures.jba_mm2 is None
    page.commands.tools["Lumen point"].trigger()
    hand.click((300, 80))
    hand.drag((300, 150), (300, 120))
    assert page.state.plaques[0].measures.jba_mm2 == pytest.approx(146 * 28 / 400, rel=0.05)
    for key in (Key.Key_T, Key.Key_J):
        hand.key(key)
        red, _, blue = hand.seen(hand.at((260, 105)))
        assert red > blue + 40


def test_the_ruler_sets_the_scale_and_callipers_use_it(open_study, tmp_path, artery, monkeypatch):
    PIL.Image.fromarray(artery).save(tmp_path / "a.png")
    page = open_study(tmp_path / "a.png")
    hand = Hand(page.canvas)
    hand.key(Key.Key_D)
    hand.drag((100, 40), (160, 120))
    assert page.findings.facts.facts == {"Distance": "no scale"}
    hand.key(Key.Key_I)
    hand.drag((10, 175), (210, 175))
    assert "needs a scale" in page.guidance.text.text()
    monkeypatch.setattr(FormDialog, "exec", lambda dialog: dialog.accept() or dialog.result())
    page.findings.set_scale.click()
    hand.click((400, 30), (403, 230), keys=Qt.KeyboardModifier.ShiftModifier)
    assert page.findings.facts.facts == {"Distance": "5.0 mm"}
    hand.drag((160, 120), (100, 240))
    assert page.state.callipers[0].length_mm == pytest.approx(10, abs=0.06)


def test_a_doubtful_scale_is_used_only_once_accepted(open_study, tmp_path, artery, monkeypatch):
    stale = [region((0, 0, 839, 519), 0.005)]
    page = open_study(write_dicom(tmp_path / "a.dcm", artery, SequenceOfUltrasoundRegions=stale))
    draw_plaque(page)
    assert page.state.plaques[0].measures.area_mm2 is None
    monkeypatch.setattr(dialogs, "choose", lambda *_: 0)
    page.findings.confirm_scale.click()
    assert page.state.plaques[0].measures.area_mm2 == pytest.approx(22.6, abs=0.3)


def test_imt_is_traced_and_corrected(page):
    hand = Hand(page.canvas)
    hand.key(Key.Key_I)
    hand.drag((10, 165), (210, 180))
    (wall,) = page.state.walls
    assert wall.thickness.mean_mm == pytest.approx(0.8, abs=0.02)
    hand.drag(wall.intima[5], np.subtract(wall.intima[5], (0, 8)))
    assert page.state.walls[0].thickness.max_mm == pytest.approx(1.2, abs=0.05)


def test_name_side_and_vessel_reach_the_report_and_survive_reopening(page, window, settle):
    hand = draw_plaque(page)
    hand.key(Key.Key_Return)
    hand.key(Key.Key_F2)
    QTest.keyClicks(page.marks.name, "<b>Proximal")
    QTest.keyClick(page.marks.name, Key.Key_Return)
    QTest.keyClick(page.marks.side, Key.Key_L)
    QTest.keyClick(page.marks.vessel, Key.Key_I)
    page.commands.named["Calcified with shadow (type 5)"].trigger()
    study = window.editor.study
    assert window.close_studies()
    window.show_study(study.id)
    settle(window)
    assert window.page.state == study.state
    assert window.page.findings.facts.facts["Type"].startswith("5")
    assert "<b>Proximal, Left ICA" in page_texts(report_pdf([window.editor.study]))[0]


@pytest.mark.parametrize("kind", dialogs.EXPORTS)
def test_outlines_are_exported(page, kind, tmp_path, monkeypatch, settle):
    draw_plaque(page)
    monkeypatch.setattr(dialogs, "ask_save_path", lambda parent, title, name, _: tmp_path / name)
    page.commands.named[kind].trigger()
    settle(page.host)
    (roi,) = read_rois(tmp_path / f"artery{dialogs.EXPORTS[kind]}", (260, 420))
    assert np.ptp(roi.outline, axis=0) == pytest.approx((146, 62), abs=1.2)


def test_a_loop_plays_and_each_mark_keeps_to_its_frame(open_study, tmp_path, artery, qtbot, settle):
    frames = np.stack([artery + n for n in range(0, 50, 10)])
    page = open_study(write_dicom(tmp_path / "loop.dcm", frames, FrameTime=20))
    hand = Hand(page.canvas)
    hand.key(Key.Key_K)
    qtbot.waitUntil(lambda: page.sketch.frame > 0)
    hand.key(Key.Key_K)
    page.cine.slider.setValue(2)
    hand.key(Key.Key_Period)
    settle(page.host)
    assert page.cine.position.text() == "Frame 4 of 5 · 0.06 s"
    draw_plaque(page)
    assert (page.state.plaques[0].frame, page.state.plaques[0].measures.raw_median) == (3, 80)
    hand.key(Key.Key_Comma)
    settle(page.host)
    assert page.sketch.parts() == []
    hand.key(Key.Key_M)
    assert page.sketch.frame == 2  # until the mark's frame is decoded, off the window's thread
    settle(page.host)
    assert (page.cine.slider.value(), page.canvas.pixels[0, 0]) == (3, 40)


def test_a_loop_that_is_cut_short_says_so_and_stays_usable(open_study, tmp_path, artery, settle):
    page = open_study(write_dicom(tmp_path / "loop.dcm", np.stack([artery] * 2), NumberOfFrames=3))
    page.cine.slider.setValue(2)
    settle(page.host)
    assert "cut short" in page.host.messages.messages[0]
    assert page.cine.slider.value() == page.sketch.frame == 0


def test_no_two_actions_share_a_shortcut(page, window):
    actions = window.findChildren(type(page.commands.tools["Edit"]))
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert [key for key in keys if keys.count(key) > 1] == []


def test_the_real_plaque_and_the_scanner_s_callipers(open_study, data, monkeypatch, settle):
    page = open_study(data / "carotid-images/plaque.bmp")
    monkeypatch.setattr(
        dialogs, "ask_open_path", lambda *_: data / "carotid-images/plaque.roi.json"
    )
    page.commands.named["Import outlines"].trigger()
    settle(page.host)
    assert page.findings.tiles["Raw median"].value.text() == "8"
    assert "Raw median" in page_texts(report_pdf([page.editor.study]))[0]

    page = open_study(data / "ultrasound-dicom/OBXXXX1A.dcm")
    hand = Hand(page.canvas)
    hand.wheel((478, 295), 10)
    hand.key(Key.Key_D)
    hand.drag((459, 290), (498, 301))
    assert page.findings.facts.facts == {"Distance": "10.6 mm"}


def test_imported_outlines_are_measured_off_the_window_s_thread(
    page, tmp_path, monkeypatch, settle
):
    outline = [[232, 122], [378, 122], [378, 184]]
    path, threads = tmp_path / "three.json", []
    path.write_text(json.dumps([{"outline": outline, "side": "LT", "vessel": "ica"}] * 3))
    monkeypatch.setattr(dialogs, "ask_open_path", lambda *_: path)
    monkeypatch.setattr(
        edits, "measure", lambda *a: threads.append(threading.current_thread()) or measure(*a)
    )
    page.commands.named["Import outlines"].trigger()
    settle(page.host)
    assert [plaque.site for plaque in page.state.plaques] == ["Left ICA"] * 3
    assert len(threads) == 3
    assert threading.main_thread() not in threads


def test_the_captions_of_the_proposed_references_do_not_overlap(page, monkeypatch):
    places = {}
    draw_plaque(page)
    roi = page.sketch.proposal.roi
    beside = np.add(np.min(roi.blood_sample, axis=0), (8, 0))
    page.sketch.proposal = Plaque(replace(roi, lumen=tuple(beside)))
    monkeypatch.setattr(overlay, "caption", lambda _, at, text, colour: places.update({text: at}))
    page.canvas.grab()
    assert abs(places["Lumen"].y() - places["Blood"].y()) >= 18
