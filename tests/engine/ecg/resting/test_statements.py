from dataclasses import replace

import numpy as np
import pytest

from sonocor.core.modality import History
from sonocor.ecg.edits import relabel
from sonocor.ecg.kinds import Trait, kinds_with
from sonocor.ecg.modality import MODALITY, analyse
from sonocor.ecg.resting import edits
from sonocor.ecg.resting.codes import Code
from sonocor.ecg.resting.reading import read
from sonocor.ecg.resting.wording import not_assessed
from sonocor.ecg.result import BeatClass, Span
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recorder import Recorder
from sonocor.training.resting_network.corpus import rows_of
from sonocor.training.resting_network.evaluation import (
    TERRITORIES,
    Scored,
    with_arms_swapped,
)
from support.resting import cart, changed, codes, patient, phantom, raised, reading_of, urgent


def test_a_normal_ecg_has_its_rhythm_and_nothing_else(data):
    state = analyse(cart(data))
    reading = read(state, History())
    assert (codes(reading), reading.gaps) == (["sinus_bradycardia"], ())
    assert reading.probabilities["NORM"] > 0.7
    assert not MODALITY.unfinished(state, History())


@pytest.mark.parametrize(
    ("database", "label", "least"),
    [
        ("chapman", "af", 7),
        ("chapman", "flutter", 4),
        ("ludb", "paced", 7),
        ("ptbxl", "rbbb", 6),
        ("ptbxl", "lbbb", 6),
        ("ptbxl", "av_block", 4),
        ("ptbxl", "fascicular_block", 5),
        ("cinc2011", "poor_quality", 7),
    ],
)
def test_real_ecgs_get_their_cardiologists_labels(data, database, label, least):
    folder = data / "resting" / database
    rows = rows_of(folder)

    def said(chosen):
        readings = (reading_of(read_ecg(folder / f"{row['record']}.hea")) for row in chosen[:8])
        return sum(Scored({}, reading).says(label) for reading in readings)

    assert said([row for row in rows if label in row["statements"].split(";")]) >= least
    assert said([row for row in rows if not row["statements"]]) <= 1


@pytest.mark.parametrize("territory", TERRITORIES)
def test_st_elevation_is_urgent_named_and_measured(data, territory):
    recording = raised(cart(data), TERRITORIES[territory], 0.2)
    state = analyse(recording)
    first = read(state, History()).statements[0]
    assert (first.code, first.urgent) == (Code.ST_ELEVATION, True)
    assert territory in first.text
    assert TERRITORIES[territory][-1] in first.leads
    assert "mV" in first.reason
    assert "ST elevation" in MODALITY.unfinished(state, History())[0]
    (finding,) = (each for each in MODALITY.findings(state, History()) if each.urgent)
    assert not finding.seen
    state = edits.accept([first]).apply(state)
    assert not MODALITY.unfinished(state, History())
    assert all(each.seen for each in MODALITY.findings(state, History()) if each.urgent)


def test_limits_follow_the_patient_as_the_clinic_has_them():
    state = analyse(phantom(bpm=60))
    onset = state.resting.marks.qrs_onset
    state = edits.move_mark("t_offset", onset + 455).apply(state)
    assert "long_qt" in codes(read(state, patient(60, "M")))
    assert "long_qt" not in codes(read(state, patient(60, "F")))


def test_no_adult_criterion_is_used_on_a_child():
    recording = raised(phantom(bpm=125, pr_ms=110, qrs_ms=70, qt_ms=290, gain=2), ["II"], 0.2)
    adult = reading_of(recording, patient(50))
    assert {"sinus_tachycardia", "st_elevation"} <= set(codes(adult))
    by_file = replace(recording, recorder=Recorder(age_years=4))
    for child in reading_of(recording, patient(4)), reading_of(by_file):
        assert (codes(child), child.probabilities) == (["sinus"], {})
        assert "child" in not_assessed(child)


def test_no_voltage_or_st_criterion_is_used_without_a_calibration():
    recording = raised(phantom(gain=2.5), ["II"], 0.3)
    assert {"st_elevation", "lvh"} <= set(codes(reading_of(recording)))
    unscaled = replace(recording, calibrated=False)
    found = MODALITY.summary(unscaled, analyse(unscaled))
    assert [each["code"] for each in found["statements"]] == ["sinus"]
    assert found["amplitudes_mv"] is found["probabilities"] is None
    assert "no calibration" in found["not_assessed"]


@pytest.mark.parametrize(
    ("shape", "code", "is_urgent"),
    [
        ({"bpm": 32, "qt_ms": 480}, "extreme_bradycardia", True),
        ({"bpm": 185, "pr_ms": 100, "qrs_ms": 70, "qt_ms": 230}, "extreme_tachycardia", True),
        ({"bpm": 140, "pr_ms": 110, "qrs_ms": 160, "qt_ms": 330}, "wide_tachycardia", True),
        ({"bpm": 60, "qt_ms": 540}, "long_qt", True),
        ({"pr_ms": 260}, "av_block_1", False),
        ({"gain": 0.3}, "low_voltage", False),
    ],
)
def test_phantoms_past_a_limit(shape, code, is_urgent):
    reading = reading_of(phantom(**shape))
    assert code in codes(reading)
    assert (code in urgent(reading)) is is_urgent


def test_swapped_arms_are_said_first_and_withhold_the_axes_but_not_an_inferior_infarct(data):
    reading = reading_of(with_arms_swapped(raised(cart(data), ["II"], 0.25)))
    assert codes(reading)[:2] == ["limb_lead_reversal", "st_elevation"]
    assert not any(reading.measured.axes_deg.values())
    assert not reading.probabilities
    assert not {"right_axis", "mi_lateral", "ectopic_atrial"} & set(codes(reading))


def test_the_recorders_critical_statement_is_urgent():
    said = Recorder.stated(["Inferior infarct, acute", "*** ACUTE MI ***"])
    reading = reading_of(replace(phantom(), recorder=said))
    assert urgent(reading) == ["recorder_critical"]
    assert "ACUTE MI" in reading.statements[0].reason


def test_statements_follow_marks_and_an_accepted_one_comes_back_if_it_turns_urgent():
    state = analyse(phantom(bpm=60))
    onset = state.resting.marks.qrs_onset
    state = edits.move_mark("t_offset", onset + 470).apply(state)
    state = edits.accept(read(state, History()).statements).apply(state)
    state = edits.move_mark("t_offset", onset + 520).apply(state)
    reading = read(state, History())
    assert reading.measured.intervals_ms["QT"] == 520
    assert [each.code for each in reading.waiting] == [Code.LONG_QT]
    state = edits.move_mark("qrs_offset", onset - 100).apply(state)
    assert read(state, History()).measured.intervals_ms["QRS"] == 30
    assert codes(read(edits.reset_marks().apply(state), History())) in (
        ["sinus"],
        ["sinus_bradycardia"],
    )


def test_statements_and_the_median_follow_the_beats_labels():
    recording = phantom()
    state = analyse(recording)
    edit = relabel(state, np.array([3, 4, 5]), BeatClass.V, reach=0)
    edited = edits.followed(recording, edit).apply(state)
    assert "v_ectopy" in codes(read(edited, History()))
    assert len(edited.resting.centres_s) == len(state.resting.centres_s) - 3


def test_a_ventricular_rhythm_is_named_and_its_shape_is_not_judged():
    recording = phantom(qrs_ms=150, gain=2.5)
    state = analyse(recording)
    edit = relabel(state, np.arange(len(state.beats)), BeatClass.V, reach=0)
    reading = read(edits.followed(recording, edit).apply(state), History())
    assert codes(reading) == ["idioventricular"]
    assert "Q waves" in not_assessed(reading)


@pytest.mark.parametrize("kind", kinds_with(Trait.URGENT))
def test_every_urgent_kind_of_episode_is_an_urgent_statement(kind):
    state = analyse(phantom())
    marked = replace(state, marked={kind: (Span(2, 8),)})
    waiting = read(marked, History()).waiting
    assert kind in {episode.kind for each in waiting for episode in each.episodes}
    assert not read(edits.accept(waiting).apply(marked), History()).waiting


def test_the_clinician_removes_restores_and_adds():
    state = analyse(phantom(pr_ms=260))
    block = read(state, History()).statements[1]
    state = edits.add(Code.BRUGADA).apply(edits.remove(block).apply(state))
    assert codes(read(state, History())) == ["sinus", "brugada"]
    assert "AV block" not in MODALITY.draft_conclusion(state, History())
    assert "av_block_1" in codes(read(edits.restore(block).apply(state), History()))


def test_complete_block_is_urgent_and_has_no_pr():
    ventricles = phantom(bpm=41, qt_ms=440).read()
    own_p = ventricles - phantom(bpm=41, qt_ms=440, pr_ms=1e9).read()
    atria = phantom(bpm=88).read() - phantom(bpm=88, pr_ms=1e9).read()
    reading = reading_of(changed(phantom(), ventricles - own_p + atria))
    assert "av_block_3" in urgent(reading)
    assert reading.measured.intervals_ms["PR"] is None
    assert reading.measured.atrial_bpm == pytest.approx(88, abs=3)
