from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtWidgets import QApplication

from sonocor.core.anatomy import SITES
from sonocor.core.edit import Edit
from sonocor.doppler.findings import EDV, PSV, RI
from sonocor.doppler.state import Point
from sonocor.formats.sound import Sound, write_sound
from sonocor_desktop.doppler import player
from support.doppler_phantom import phantom
from support.doppler_pictures import STRIP, screen

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton


@pytest.fixture(scope="module")
def iq():
    return phantom(exponent=4, seconds=9)


@pytest.fixture
def page(open_study, tmp_path, iq):
    write_sound(tmp_path / "a.wav", Sound.from_array(iq.real, 22_050))
    page = open_study(tmp_path / "a.wav")
    page.view.setFocus()
    return page


def tile(page, quantity):
    shown = page.findings.tiles[quantity]
    return shown.value.text(), shown.unit.text()


def type_into(qtbot, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Key.Key_Return)


def drag(qtbot, widget, start, end):
    qtbot.mousePress(widget, LEFT, pos=start)
    qtbot.mouseMove(widget, (start + end) / 2)
    qtbot.mouseMove(widget, end)
    qtbot.mouseRelease(widget, LEFT, pos=end)


def test_khz_until_probe_and_angle_are_given_and_then_cm_s_at_once(qtbot, window, page):
    assert tile(page, PSV)[1] == "kHz"
    assert float(tile(page, RI)[0]) == pytest.approx(0.7, abs=0.02)
    page.commands.presets.actions()[0].trigger()
    assert tile(page, PSV)[1] == "kHz"
    type_into(qtbot, page.findings.angle, "60,0")
    assert (float(tile(page, PSV)[0]), tile(page, PSV)[1]) == (pytest.approx(100, abs=2), "cm/s")
    type_into(qtbot, page.findings.angle, "0")
    assert float(page.table.model().index(0, 2).data()) == pytest.approx(50, abs=2)
    type_into(qtbot, page.findings.angle, "95")
    assert "beam angle" in str(window.messages.messages)
    assert page.findings.angle.text() == "0"
    page.findings.site.pick(SITES[2])
    assert str(page.state.site) == "Right ICA"


def test_beats_are_chosen_excluded_and_corrected_from_the_keyboard(qtbot, window, page):
    page.set_probe(4, 60)
    for key in (Key.Key_Right, Key.Key_Right, Key.Key_X):
        qtbot.keyClick(page.view, key)
    assert [beat.used for beat in page.state.beats[:3]] == [True, False, True]
    assert page.findings.facts.facts["Beats in use"] == "8 of 9"
    window.menus.undo.trigger()
    qtbot.keyClick(page.view, Key.Key_Up, Qt.KeyboardModifier.ShiftModifier)
    beat = page.state.beats[1]
    assert (beat.placed_peak.value - beat.peak.value) * page.state.cm_s_per_unit == pytest.approx(1)
    qtbot.keyClick(page.view, Key.Key_R)
    assert page.state.beats[1].placed_peak is None


def test_a_dragged_marker_and_callipers_are_one_step_of_undo_each(qtbot, window, page):
    view, peak = page.view, page.state.beats[2].peak
    drag(qtbot, view, *(view.to_view(p).toPoint() for p in (peak, Point(peak.time_s, 3000))))
    assert page.state.beats[2].placed_peak.value == pytest.approx(3000, abs=15)
    page.commands.callipers.trigger()
    drag(qtbot, view, QPoint(100, 80), QPoint(200, 200))
    assert len(page.state.callipers) == 1
    view.grab()
    window.menus.undo.trigger()
    window.menus.undo.trigger()
    assert (page.state.callipers, page.state.beats[2].placed_peak) == ((), None)


def test_gain_and_colours_change_the_picture_and_no_number(qtbot, page):
    def brightness():
        image = (
            page.view.grab().toImage().scaled(1, 1, mode=Qt.TransformationMode.SmoothTransformation)
        )
        return image.pixelColor(0, 0)

    before, beats = brightness(), page.state.beats
    page.controls.gain.setValue(12)
    assert brightness().value() > before.value() + 5
    page.controls.colours.pick("Amber")
    assert brightness().red() > brightness().blue() + 5
    assert page.state.beats is beats


def test_baseline_shift_wraps_and_unwraps_and_invert_follows_the_other_flow(
    open_study, window, settle, tmp_path, iq
):
    write_sound(tmp_path / "iq.wav", Sound.from_array(iq[::6], 3675))
    page = open_study(tmp_path / "iq.wav")
    unwrapped = tile(page, PSV)
    for _ in range(3):
        page.commands.higher.trigger()
        settle(window)
    assert tile(page, PSV)[0] == "–"
    assert "aliasing" in page.findings.warning.text()
    assert float(tile(page, EDV)[0]) == pytest.approx(0.78, abs=0.05)
    for _ in range(3):
        page.commands.lower.trigger()
        settle(window)
    assert tile(page, PSV) == unwrapped
    page.commands.invert.trigger()
    settle(window)
    assert "No flow signal" in page.findings.warning.text()


def test_without_a_loudspeaker_the_cursor_still_moves(qtbot, page, monkeypatch):
    monkeypatch.setattr(player, "open_device", lambda sound: None)
    qtbot.keyClick(page.view, Key.Key_Space)
    qtbot.waitUntil(lambda: (page.view.playing_s or 0) > 0.05)
    qtbot.keyClick(page.view, Key.Key_Space)
    assert page.view.playing_s is None


def test_the_loudspeaker_is_given_the_recording_in_stereo(iq):
    sound = Sound.from_array(iq.real, 22_050)
    stream = player.samples(sound, 1.0)
    next(stream)
    frames = np.frombuffer(stream.send(100) + stream.send(50), np.float32).reshape(-1, 2)
    np.testing.assert_array_equal(frames.T, np.tile(sound.read(22_050, 22_200), (2, 1)))
    if device := player.open_device(sound):
        device.close()


def test_a_screenshot_is_marked_and_measured(qtbot, open_study, window, settle, tmp_path):
    Image.fromarray(screen()).save(tmp_path / "shot.png")
    page = open_study(tmp_path / "shot.png", kind="doppler")
    assert page.original.isVisible()
    assert "Mark the spectrum" in page.findings.warning.text()

    def mark():
        dialog = QApplication.activeModalWidget()
        guides = dialog.guides
        dialog.accept()
        refused.append(dialog.problem.text())
        qtbot.wait(1)
        start, end = guides.to_view([(770, guides.at["Baseline"]), (770, STRIP.baseline_y)])
        drag(qtbot, guides, QPointF(*start).toPoint(), QPointF(*end).toPoint())
        guides.at |= {"left": 40, "top": 250, "right": 719, "bottom": 559}
        dialog.accept()
        refused.append(dialog.problem.text())
        for name, place, key in (
            ("Scale", 365, Qt.Key.Key_Down),
            ("Time 1", 110, Qt.Key.Key_Left),
            ("Time 2", 490, Qt.Key.Key_Right),
        ):
            guides.at[name] = place
            qtbot.keyClick(guides, Qt.Key.Key_PageDown)
            qtbot.keyClick(guides, key, Qt.KeyboardModifier.ShiftModifier)
        dialog.unit.pick("m/s")
        qtbot.keyClicks(dialog.value, "1.0")
        qtbot.keyClicks(dialog.seconds, "3")
        dialog.accept()
        if dialog.isVisible():
            dialog.reject()

    refused = []
    QTimer.singleShot(0, mark)
    page.findings.mark.setFocus()
    page.findings.mark.click()
    settle(window)
    assert window.focusWidget() is page.view
    assert "baseline" in refused[0]
    assert "green line" in refused[1]
    assert page.view.isVisible()
    assert (float(tile(page, PSV)[0]), tile(page, PSV)[1]) == (pytest.approx(150, abs=4), "cm/s")
    page.controls.gain.setFocus()
    window.menus.undo.trigger()
    assert (page.original.isVisible(), window.focusWidget()) == (True, page.original)


def test_a_demo_is_classified_again_when_its_angle_changes(window, settle):
    window.open_demo("doppler")
    settle(window)
    page = window.page
    assert page.classifier.answer.answer.label
    page.set_probe(4, 30)
    settle(window)
    assert "angle" in page.classifier.answer.answer.reason
    window.menus.undo.trigger()
    assert (page.state.angle_deg, bool(page.state.classification.label)) == (60, True)


def test_the_real_carotid_clip_opens(open_study, data):
    page = open_study(data / "doppler" / "carotid.wav")
    assert float(page.findings.facts.facts["Heart rate"].split()[0]) == pytest.approx(60, abs=2)
    assert page.state.classification is None


def test_the_classifier_is_told_when_the_beats_in_use_become_spoiled(window, page, settle):
    def clip_all(state):
        return replace(state, beats=tuple(replace(b, spoiled="clipped") for b in state.beats))

    page.edit(Edit("Clip", clip_all))
    settle(window)
    assert "clipped" in page.classifier._case.fault
    window.menus.undo.trigger()
    settle(window)
    assert page.classifier._case.fault == ""


def test_a_trace_is_rescued_with_the_pointer_and_each_step_can_be_undone(
    qtbot, window, page, settle
):
    view, rescue = page.view, page.commands.rescue

    def at(time_s, hz):
        return view.to_view(Point(time_s, hz)).toPoint()

    assert not rescue.isVisible()
    qtbot.keyClick(view, Key.Key_S)
    assert rescue.isVisible()
    drag(qtbot, view, at(1, 1000), at(5, 1000))
    settle(window)
    assert page.findings.facts.facts["Beats in use"] == "4 of 4"
    qtbot.keyClick(view, Key.Key_F)
    qtbot.mouseClick(view, LEFT, pos=at(3, 2000))
    settle(window)
    assert (tile(page, PSV)[0], "Raise the cap" in page.findings.warning.text()) == ("–", True)
    window.menus.undo.trigger()
    settle(window)
    qtbot.keyClick(view, Key.Key_B)
    for beat in page.state.beats[:3]:
        qtbot.mouseClick(view, LEFT, pos=at(beat.peak.time_s, 1000))
    settle(window)
    qtbot.keyClick(view, Key.Key_H)
    settle(window)
    assert page.findings.facts.facts["Beats in use"] == "2 of 2"
    assert "threshold +2 dB, beats marked by hand" in page.findings.facts.facts["Adjusted"]
    view.grab()
    rescue.reset.trigger()
    settle(window)
    assert page.findings.facts.facts["Beats in use"] == "9 of 9"


def test_the_keys_come_back_to_the_sonogram_once_the_angle_is_typed(qtbot, page):
    page.findings.f0.setFocus()
    for key in (Key.Key_4, Key.Key_Return, Key.Key_6, Key.Key_0, Key.Key_Return, Key.Key_Right):
        qtbot.keyClick(QApplication.focusWidget(), key)
    assert (page.state.f0_mhz, page.state.angle_deg, page.view.selected) == (4, 60, 0)
