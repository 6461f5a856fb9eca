from datetime import datetime

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QDateTimeEdit, QPlainTextEdit

from sonocor.ecg.claims import strips, topics
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.result import BeatClass
from sonocor.ecg.review import Check
from sonocor.report.compose import report_pdf
from sonocor_desktop.widgets.form_dialog import FormDialog
from support.known_ecg import unseen
from support.pdf_text import page_texts

PATTERN = "".join("N" * 30 + "V" * beats for beats in (3, 4, 5, 6, 1, 1, 1, 1)) + "N" * 160
RR_S = np.where(np.array(list(PATTERN)) == "V", 0.4, 0.9)
RR_S[300] = 3.6


@pytest.fixture
def page(open_study, saved):
    return open_study(saved(PATTERN, RR_S, sure=0.7))


@pytest.fixture
def answer(monkeypatch):
    """Have the next dialogs filled in by these functions, and accepted."""

    def answer(*fillers):
        left = list(fillers)

        def run(dialog):
            left.pop(0)(dialog)
            dialog.accept()
            assert dialog.result(), dialog.problem.text()
            return dialog.result()

        monkeypatch.setattr(FormDialog, "exec", run)

    return answer


def v_beats(page):
    return findings(page.state).counts[BeatClass.V]


def test_space_leads_through_urgent_topics_beats_and_the_rest_to_the_strips(page, keys):
    asked = []
    while page.flow.waiting:
        keys("Space")
        asked.append(page.side.review.question.text())
        assert len(asked) < 12
    assert asked[:2] == ["Long pause: 1 episode", "VT: 4 episodes"]
    assert [each.startswith("Is this beat") for each in asked[2:6]] == [True, True, True, False]
    assert (page.stage.page, topics.unfinished(page.state)) == (page.stage.strips, [])
    keys("Ctrl+Z")
    assert len(page.flow.waiting) == 1


def test_only_strips_that_were_drawn_are_accepted(window, page, keys):
    keys("Space", "Space")
    page.stage.topic.tiles.setFixedSize(400, 110)
    page.flow.show_topic(page.flow.step)
    page.flow.accept()
    assert len(unseen(page.state)) == 4
    for left in 4, 4, 4, 0:
        window.repaint()
        keys("Space")
        assert len(unseen(page.state)) == left


def test_one_strip_or_its_whole_group_is_rejected_from_the_keyboard(page, keys):
    keys("Space", "Space", "R")
    assert page.side.review.verdicts.actions()[1].text() == "1  Normal: label 6 beats N"
    keys("1")
    assert (v_beats(page), page.side.review.question.text()) == (16, "VT: 3 episodes")
    keys("Shift+R", "3")
    assert (v_beats(page), findings(page.state).tachycardias(EpisodeKind.V_RUN).total_s) == (4, 0)
    assert isinstance(page.flow.step, Check)


def test_an_answer_moves_other_beats_only_after_saying_so(page, keys):
    page.flow.check_beats()
    page.flow.beats.queue = [
        Check(
            int(np.flatnonzero(np.array(list(PATTERN)) == "V")[-1]), np.arange(1), BeatClass.V, None
        )
    ]
    page.flow.check_beats()
    keys("F")
    said = page.side.review.detail.text()
    assert (page.side.review.question.text(), v_beats(page)) == ("Label it fusion?", 22)
    keys("Space")
    assert v_beats(page) < 21
    assert said == f"Yes (Space) also moves {21 - v_beats(page)} V to F."


def test_similar_beats_are_offered_and_follow_only_when_told(page, keys):
    last = len(PATTERN) - 161
    page.desk.show_beats(np.array([last]), last)
    keys("F")
    assert (v_beats(page), page.stage.offer.isVisible()) == (21, True)
    offered = page.stage.offer.words.text()
    keys("Y")
    assert offered == f"Similar beats can follow: {21 - v_beats(page)} V to F."
    assert not page.stage.offer.isVisible()


def test_strips_are_arranged_on_screen_and_print_so(page, keys, fill_in):
    first, second, third, *_ = (strip.title for strip in strips.printed(page.state))
    keys("Ctrl+5", "Right", "Backspace", "Alt+Right", "Alt+Right", "Alt+Left")
    fill_in("Mine <b>")
    keys("F2", "Left")
    page.desk.centre_on(200)
    fill_in("Instead")
    keys("Shift+P")
    page.controls.actions["Muscle 0.5–40 Hz"].trigger()
    text = " ".join(page_texts(report_pdf([page.editor.study])))
    text = text[text.index("Strips") :]
    assert text.index("Instead") < text.index("Mine <b>")
    assert not any(title in text for title in (first, second, third))
    assert "Muscle 0.5–40 Hz" in text
    keys("Ctrl+Z")
    assert page.desk.look.filter.name.startswith("Baseline")


def test_the_start_is_set_and_the_diary_typed_by_the_clock(page, keys, answer):
    start = datetime(2026, 12, 23, 23, 58)
    answer(lambda dialog: [each.setDateTime(start) for each in dialog.findChildren(QDateTimeEdit)])
    page.controls.actions["Set the start time…"].trigger()
    assert page.history.day == start.date()
    typed = "24/12/2026 00:02 Faint <b>\n23:59 Tired"
    answer(lambda dialog: dialog.findChild(QPlainTextEdit).setPlainText(typed))
    keys("D", "Alt+4")
    tired, faint = page.side.diary.entries.lines
    assert (tired.right, faint.left, faint.right) == ("23:59", "Faint <b>", "00:02")
    assert faint.below.startswith("Long pause (3.6 s), 19 s after")
    assert "Diary" in [topic.name for topic in page.flow.waiting]
    page.side.diary.entries.mark(0)
    page.side.diary.remove_entry()
    assert len(page.state.diary) == 1


def test_a_type_of_block_is_marked_and_becomes_the_main_finding(page):
    page.desk.select_span(300, 340)
    page.controls.actions["Second-degree AV block, Mobitz II"].trigger()
    assert (
        "Second-degree AV block, Mobitz II: 10.8% of the time"
        in page.editor.study.drafted_conclusion
    )
    assert page.flow.waiting[1].name == "Second-degree AV block, Mobitz II"


def test_the_wheel_zooms_the_trend_about_the_pointer(window, page, keys):
    keys("Ctrl+3")
    trend = page.stage.trend
    at = QPointF(float(trend.x_of(100.0)), 60)

    def turn(notches):
        buttons, held = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
        turned, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(
            trend, QWheelEvent(at, at, QPoint(), turned, buttons, held, phase, False)
        )
        window.repaint()

    turn(2)
    assert np.ptp(trend.x_range) == pytest.approx(page.state.duration_s / 2.25)
    assert trend.values_at(at)[0] == pytest.approx(100)
    turn(-5)
    assert trend.x_range == (0, page.state.duration_s)


def test_a_touchpad_zooms_the_trace_by_its_many_small_steps(page):
    at, buttons, held = (
        QPointF(200, 60),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.ControlModifier,
    )
    for _ in range(9):
        turn = QPoint(), QPoint(0, 15), buttons, held, Qt.ScrollPhase.ScrollUpdate, False
        QApplication.sendEvent(page.stage.trace, QWheelEvent(at, at, *turn))
    assert page.desk.look.mm_per_s == 50


def test_full_disclosure_draws_each_lead_on_show(page, keys):
    def baselines():
        image = page.stage.disclosure.viewport().grab().toImage()
        inked = [
            np.mean([image.pixelColor(x, y).lightness() < 225 for x in range(300, 400)]) > 0.5
            for y in range(image.height())
        ]
        minutes = min(page.stage.disclosure.verticalScrollBar().pageStep(), 7)
        return round(np.count_nonzero(np.diff(np.r_[0, inked]) > 0) / minutes)

    keys("Ctrl+4")
    assert baselines() == 2
    page.controls.actions["V1"].trigger()
    assert baselines() == 1


def test_correcting_a_beat_under_a_topic_leaves_the_trace_where_it_is(page, keys):
    keys("Space", "Space")
    first_v = PATTERN.index("V")
    page.desk.show_beats(np.array([first_v - 1]), first_v - 1)
    place_s = page.desk.start_s
    keys("V")
    assert (page.desk.start_s, page.side.review.question.text()) == (place_s, "VT: 4 episodes")
    assert min(episode.beats for episode in page.flow.step.episodes) == 4


def test_a_new_episode_in_an_accepted_group_is_the_one_that_is_shown(open_study, saved, keys):
    pattern = "".join("N" * 30 + "V" * beats for beats in range(14, 3, -1)) + "N" * 60
    page = open_study(saved(pattern, np.where(np.array(list(pattern)) == "V", 0.4, 0.9)))
    keys("Space", "Space")
    assert not unseen(page.state)
    last_v = pattern.rindex("V")
    page.desk.show_beats(np.array([last_v]), last_v)
    keys("N", "Space")
    assert [claim.episode.beats for claim in page.stage.topic.chosen] == [3]
