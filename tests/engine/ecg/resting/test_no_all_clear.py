"""Nothing is denied, or called gone, that the ECG could not have shown."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from sonocor.core.modality import History, Related
from sonocor.ecg.edits import relabel
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.modality import analyse
from sonocor.ecg.resting import edits, wording
from sonocor.ecg.resting.codes import Code
from sonocor.ecg.resting.comparison import compared
from sonocor.ecg.resting.reading import read
from sonocor.ecg.result import BeatClass, Span
from sonocor.formats.ecg import read_ecg
from sonocor.report.compose import report_pdf
from sonocor.study.study import Study
from support.pdf_text import page_texts
from support.resting import changed, codes, patient, phantom, raised, reading_of

ALL_CLEAR = "No other abnormality"


def only(recording, *leads):
    return changed(recording, recording.read()[[recording.leads.index(n) for n in leads]], leads)


def changes(now, earlier, signed=True):
    study = Related("earlier", "", date(2025, 1, 2), lambda: None, lambda: None, signed=signed)
    return wording.changes(compared(now, study, earlier))


def test_an_earlier_ecg_that_no_one_signed_is_not_quoted_as_a_finding():
    reading = reading_of(phantom())
    assert changes(reading, reading) == "The statements are the same."
    assert "02 Jan 2025 is unsigned" in changes(reading, reading, signed=False)


@pytest.mark.parametrize(("age", "bpm", "urgent"), [(0, 70, True), (3, 52, True), (14, 52, False)])
def test_the_younger_the_child_the_sooner_a_slow_rate_is_urgent(age, bpm, urgent):
    assert ("extreme_bradycardia" in codes(reading_of(phantom(bpm), patient(age)))) == urgent


def test_an_arm_swapped_with_a_leg_gives_no_inferior_finding(data):
    ecg = only(read_ecg(data / "resting" / "ludb" / "175.hea"), *phantom().leads)
    i, ii, *chest = ecg.read()
    reading = reading_of(changed(ecg, np.array([i - ii, -ii, *chest])))
    assert codes(reading) == ["limb_lead_reversal", "sinus"]
    assert "II, III, aVL, aVF" in wording.not_assessed(reading)


@pytest.mark.parametrize(("value", "urgent"), [(np.nan, False), (0.0, True)])
def test_lost_samples_are_no_asystole_but_a_flat_line_may_be(value, urgent):
    ecg = phantom(seconds=30)
    signal = ecg.read().copy()
    signal[:, round(10 * ecg.fs_hz) : round(18 * ecg.fs_hz)] = value
    said = codes(reading_of(changed(ecg, signal)))
    assert ("poor_quality" in said, "no_qrs" in said) == (True, urgent)


def test_beats_just_like_the_paced_ones_are_not_read_as_the_hearts_own(data):
    """Its cardiologists call it paced throughout, and only half of its spikes can be seen."""
    reading = reading_of(read_ecg(data / "resting" / "ludb" / "90.hea"))
    assert codes(reading) == ["paced"]
    assert "third-degree block" in wording.not_assessed(reading)
    assert "J point" not in changes(reading, reading_of(phantom()))


@pytest.mark.parametrize(("record", "text"), [("b840s", "Slows to 4"), ("t546s", "Speeds to 15")])
def test_a_true_rate_alarm_is_not_lost_in_the_mean_rate(data, record, text):
    reading = reading_of(read_ecg(data / "alarms" / f"{record}.hea"))
    assert text in wording.draft(reading, None)
    assert "sinus_arrhythmia" not in codes(reading)


@pytest.mark.parametrize(
    ("made", "unassessed"),
    [
        (lambda ecg: only(ecg, "V1", "V2", "V5", "V6"), "axis (too few leads)"),
        (lambda ecg: only(ecg, "I", "II"), "bundle branch block (too few leads)"),
        (lambda ecg: replace(only(ecg, "I", "II"), calibrated=False), "bundle branch block"),
        (lambda ecg: replace(ecg, leads=tuple("ABCDEFGH")), "no standard names"),
        (lambda ecg: replace(ecg, leads=(*ecg.leads[:7], "V4R")), "in V4R (not a standard lead)"),
        (lambda ecg: replace(ecg, n_samples=550), "QT"),
    ],
)
def test_each_thing_that_could_not_be_seen_is_named(made, unassessed):
    reading = reading_of(made(phantom()))
    assert unassessed in wording.not_assessed(reading)
    assert ALL_CLEAR not in wording.draft(reading, None)


def test_qt_is_not_cleared_in_a_child_nor_t_without_its_end():
    state = analyse(phantom(bpm=60, qt_ms=480))
    assert "QT" in wording.not_assessed(read(state, patient(9)))
    reading = read(edits.remove_marks("t_offset").apply(state), History())
    assert wording.not_assessed(reading) == "Not assessed: QT and T wave (not measurable)."


@pytest.mark.parametrize("record", ["ludb/74", "cinc2011/1066767"])
def test_pacing_hides_the_shape(data, record):
    reading = reading_of(read_ecg(data / "resting" / f"{record}.hea"))
    assert [each.text for each in reading.statements] == ["Paced rhythm"]
    assert "bundle branch block, axis, ST segment" in wording.not_assessed(reading)


def test_unclassified_beats_are_no_all_clear_on_ectopy():
    state = analyse(phantom())
    state = relabel(state, np.arange(2, 10, 2), BeatClass.Q, reach=0).apply(state)
    assert (
        "ectopic beats and second- or third-degree block (many beats are unclassified)"
        in wording.draft(read(state, History()), None)
    )


def test_a_passing_st_shift_is_a_statement():
    state = analyse(phantom())
    assert ALL_CLEAR in wording.draft(read(state, History()), None)
    marked = replace(state, marked={EpisodeKind.ST_SHIFT: (Span(2, 8),)})
    assert codes(read(marked, History())) == ["sinus", "st_shift"]


def test_removing_every_statement_does_not_make_an_ecg_normal():
    recording = phantom()
    state = analyse(recording)
    state = edits.remove(read(state, History()).statements[0]).apply(state)
    page = page_texts(report_pdf([Study.of("ecg", recording, state)]))[0]
    assert "The clinician removed" in page
    assert ALL_CLEAR not in page


def test_an_infarct_is_gone_or_new_only_beside_an_ecg_that_could_show_it():
    plain = phantom()
    infarct = reading_of(raised(plain, ["II"], 0.25))
    assert "No longer found: ST elevation, inferior." in changes(reading_of(plain), infarct)
    for blind in only(plain, "I"), only(plain, "V1", "V2"), replace(plain, calibrated=False):
        reading = reading_of(blind)
        assert changes(reading, infarct).startswith("Found then, and not assessed now: ST elev")
        assert changes(infarct, reading).startswith("Found now, and not assessed then: ST elev")


def test_what_only_a_clinician_says_is_never_called_gone():
    state = analyse(phantom())
    earlier = read(edits.add(Code.BRUGADA).apply(state), History())
    assert "not assessed now: Brugada" in changes(read(state, History()), earlier)


def test_another_wall_or_a_new_urgency_is_a_change():
    plain = phantom(bpm=60)
    inferior, anterior = (reading_of(raised(plain, n, 0.3)) for n in (["II"], ["V2", "V3"]))
    assert "ST elevation, anterior (was ST elevation, inferior)" in changes(anterior, inferior)
    long, longer = (reading_of(phantom(bpm=60, qt_ms=qt_ms)) for qt_ms in (480, 540))
    assert "Long QT (was not urgent)" in changes(longer, long)
