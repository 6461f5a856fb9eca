from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pytest

from sonocor.core.errors import SonocorError
from sonocor.ecg import report_edits
from sonocor.ecg.claims import diary, strips
from sonocor.ecg.clock import Clock
from sonocor.ecg.findings import findings
from sonocor.ecg.result import BeatClass
from sonocor.ecg.state import EcgState
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import EventMark
from support import long_ecg
from support.known_ecg import state_of

WEEK = Clock(datetime(2026, 12, 21, 9, 15), 6.5 * 86_400)
NINE = datetime(2026, 3, 1, 9)


def with_diary(state, text):
    return report_edits.add_entries(state, diary.read_entries(state.clock, text)).apply(state)


@pytest.mark.parametrize(
    "typed",
    [
        "23/12/2026 14:30", "23/12/26 14:30:00", "23/12 14:30", "12/23/2026 2:30 PM",
        "23.12.2026 14.30", "23.12.26 14.30", "23.12. 14:30", "23-12-2026, 14h30",
        "2026-12-23T14:30", "23 Dec 14:30", "23rd December 2026 at 2.30pm",
        "23-Dec-26 1430", "Wed 14:30", "Wednesday 23/12 14:30", "weds 2:30pm", "14:30 23/12/2026",
        "14:30 23/12", "Day 3 14:30", "d3 14:30", "2026-12-23 14:30",
        "Dec 23, 2026 2:30 p.m.",
    ],
)  # fmt: skip
def test_a_time_is_taken_as_people_type_it(typed):
    time_s = WEEK.parse(typed)
    assert WEEK.moment(time_s) == datetime(2026, 12, 23, 14, 30)
    if not typed.endswith("23/12"):
        assert diary.read_entries(WEEK, f"{typed} - Dizzy") == [EventMark(time_s, "Dizzy")]


def test_the_recording_decides_between_day_first_and_month_first():
    march, april = (Clock(datetime(2026, *day, 9), 86_400) for day in ((3, 4), (4, 3)))
    assert march.parse("03/04/2026 10:00") == april.parse("03/04/2026 10:00") == 3600
    with pytest.raises(SonocorError, match="outside"):
        april.parse("2026-03-04 10:00")
    with pytest.raises(SonocorError, match="more than once"):
        Clock(datetime(2026, 1, 2), 31 * 86_400).parse("02/01/2026 10:00")


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("14:30 sat down", "sat down"),
        ("14:30 amlodipine taken", "amlodipine taken"),
        ("14.30 2 flights of stairs", "2 flights of stairs"),
        ("14:30: 2/10 pain until 15:00", "2/10 pain until 15:00"),
        ("2:30pm\tMay have fainted", "May have fainted"),
    ],
)
def test_an_entrys_words_are_not_taken_for_its_time(typed, text):
    assert diary.read_entries(Clock(NINE, 86_400), typed) == [EventMark(5.5 * 3600, text)]


@pytest.mark.parametrize(
    ("clock", "typed", "cause"),
    [
        (WEEK, "14:30 Dizzy", "more than once. Add the date, as in 21 Dec 2026 14:30"),
        (WEEK, "30/12/2026 14:30 Dizzy", "outside the recording, from 21 Dec 2026 09:15"),
        (WEEK, "31/02/2026 14:30 Dizzy", "outside"),
        (WEEK, "23/12 25:00 Dizzy", "not a time"),
        (WEEK, "23/12 14:30 am Dizzy", "not a time"),
        (WEEK, "23/12/2026 Dizzy", "does not start with a time"),
        (WEEK, "23.12.2026 Dizzy", "does not start with a time"),
        (WEEK, "Dizzy at lunch", "does not start with a time"),
        (WEEK, "23/12 14:30", "Say what the patient felt"),
        (Clock(None, 86_400), "23/12/2026 14:30 Dizzy", "no start time"),
    ],
)
def test_a_line_that_cannot_be_placed_is_refused_with_the_cause(clock, typed, cause):
    with pytest.raises(SonocorError, match=cause):
        diary.read_entries(clock, typed)


def test_dates_follow_the_exams_day():
    assert WEEK.on(date(2027, 1, 5)).parse("06/01/2027 09:15") == 86_400


def test_a_new_start_moves_the_clock_but_not_the_typed_times():
    state = with_diary(state_of("N" * 4000, 1.0, started_at=NINE), "09:30 Dizzy")
    (typed,) = state.diary
    state = replace(state, diary=(EventMark(60, "Button"), typed))
    moved = report_edits.set_start(state, datetime(2026, 3, 5, 9, 10), [typed]).apply(state)
    assert [moved.clock.time(entry.time_s) for entry in moved.diary] == ["09:11:00", "09:30:00"]
    with pytest.raises(SonocorError, match="09:30:00 would fall outside"):
        report_edits.set_start(state, datetime(2026, 3, 1, 10), [typed])


def test_a_faint_written_to_the_minute_gets_the_vt_before_it_and_that_strip(data, tmp_path):
    records = long_ecg.GRAVE_DAY[:5]
    recording = read_ecg(long_ecg.joined(data, tmp_path, records))
    state = EcgState.new(recording, long_ecg.annotated(data, records))
    state = with_diary(state, "23/12/2026 11:21 Nearly fainted\n10:00 Tired")
    tired, faint = diary.matches(state)
    assert (faint.episode.name, diary.offset(faint.episode, faint.entry)) == ("VT", "34 s before")
    assert faint.episode.rate_bpm == pytest.approx(200, abs=1)
    assert tired.event == "No event found"
    assert diary.symptoms(state).startswith(
        "“Nearly fainted” at 11:21: VT (9 beats, 200/min), 34 s before."
    )
    (strip,) = (each for each in strips.printed(state) if "Nearly fainted" in each.title)
    shown = state.beats.labels[state.between(strip.start_s, strip.end_s)]
    assert np.count_nonzero(shown == BeatClass.V) >= faint.episode.beats


def test_the_worst_event_is_named_and_not_the_nearest():
    pattern = "N" * 500 + "SSSS" + "N" * 700
    rr_s = np.where(np.array(list(pattern)) == "S", 0.4, 1.0)
    rr_s[750] = 5
    state = state_of(pattern, rr_s)
    assert diary.rhythm_at(state, 500).startswith(
        "Long pause (5.0 s), 4 min 8 s after; also SVT (4 beats, 150/min), at the time."
    )
    assert diary.rhythm_at(state, 400).startswith("SVT (4 beats, 150/min), 1 min 40 s after")
    assert diary.rhythm_at(state, 90) == "No event found. At the time: sinus rhythm, 60/min"


def test_a_pause_at_the_entry_comes_before_af_that_ended_minutes_earlier():
    rr_s = np.ones(1000)
    rr_s[700] = 2.8
    state = state_of("N" * 1000, rr_s, af=[(300, 520)])
    assert diary.rhythm_at(state, 705).startswith(
        "Pause (2.8 s), 5 s before; also atrial fibrillation (3 min 40 s, 60/min), ending 3 min 5 s"
    )


def test_an_entry_in_long_af_shows_its_own_time_and_one_in_noise_is_no_all_clear():
    state = state_of("N" * 4000, 1.0, started_at=NINE, af=[(100, 2000)], unreadable=[(2950, 3050)])
    state = with_diary(state, "09:20 Tired\n09:50 Dizzy")
    assert not findings(state).urgent
    in_af, in_noise = diary.matches(state)
    assert (in_af.episode.name, diary.offset(in_af.episode, in_af.entry)) == (
        "Atrial fibrillation",
        "at the time",
    )
    assert in_noise.event == "Cannot be assessed: unreadable signal"
    assert "no arrhythmia" not in diary.symptoms(state)
    assert [each.centre_s for each in strips.printed(state) if "Tired" in each.title] == [1200]


def test_a_little_over_a_day_only_the_times_that_come_twice_have_their_day():
    clock = Clock(NINE, 86_400 + 600)
    times = [clock.time(time_s) for time_s in (300, 3600, 86_700)]
    assert times == ["Day 1 09:05:00", "10:00:00", "Day 2 09:05:00"]
    assert list(map(clock.parse, times)) == [300, 3600, 86_700]
