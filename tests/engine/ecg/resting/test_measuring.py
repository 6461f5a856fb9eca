from dataclasses import replace

import numpy as np
import pytest

from sonocor.ecg.modality import MODALITY, analyse
from sonocor.ecg.resting.leads import completed
from sonocor.ecg.resting.wording import not_assessed
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import STANDARD_LEADS, Recording
from sonocor.report.compose import report_pdf
from sonocor.study.study import Study
from support.resting import FS, R, T, cart, changed, codes, phantom, reading_of, urgent

CARTS = ("example1.xml", "Example_aECG.xml", "3191723_ZZDEMOPTONLY_1-04_orig.xml")


@pytest.mark.parametrize("name", CARTS)
def test_intervals_and_axes_agree_with_carts_that_no_network_trained_on(data, name):
    recording = read_ecg(data / "ecg-formats" / name)
    found = MODALITY.summary(recording, analyse(recording))
    said = found["recorder"]
    assert found["intervals_ms"]["PR"] == pytest.approx(said["pr_ms"], abs=10)
    assert found["intervals_ms"]["QRS"] == pytest.approx(said["qrs_ms"], abs=10)
    assert found["intervals_ms"]["QT"] == pytest.approx(said["qt_ms"], abs=20)
    for wave, axis in found["axes_deg"].items():
        assert axis == pytest.approx(said[f"{wave.lower()}_axis_deg"], abs=10)
    assert list(found["probabilities"]) == ["NORM", "MI", "STTC", "CD", "HYP"]


@pytest.mark.parametrize(
    ("bpm", "pr", "qrs", "qt"), [(70, 160, 90, 380), (50, 320, 80, 460), (95, 130, 150, 390)]
)
def test_a_phantoms_known_edges_and_sizes_are_found(bpm, pr, qrs, qt):
    found = reading_of(phantom(bpm, pr, qrs, qt)).measured
    assert found.rate_bpm == pytest.approx(bpm, abs=0.5)
    assert found.atrial_bpm == pytest.approx(bpm, abs=2)
    assert found.intervals_ms["PR"] == pytest.approx(pr, abs=12)
    assert found.intervals_ms["QRS"] == pytest.approx(qrs, abs=10)
    assert found.intervals_ms["QT"] == pytest.approx(qt, abs=20)
    rr_s = 60 / bpm
    assert found.intervals_ms["QTcB"] == pytest.approx(found.intervals_ms["QT"] / rr_s**0.5, abs=2)
    assert tuple(found.leads) == STANDARD_LEADS
    assert found.leads["V5"].r == pytest.approx(R[6], abs=0.08)
    assert found.leads["III"].t == pytest.approx(T[1] - T[0], abs=0.02)
    assert found.axes_deg["QRS"] == pytest.approx(49, abs=4)


def test_rate_gain_order_and_wander_change_no_measurement(data):
    recording = cart(data)
    signal, usual = recording.read(), reading_of(recording).measured
    wander = 0.4 * np.sin(2 * np.pi * 0.15 * np.arange(signal.shape[1]) / FS) + 3
    for other in (
        changed(recording, (signal[:, ::2] + signal[:, 1::2]) / 2, fs_hz=FS / 2),
        changed(recording, np.repeat(signal, 2, axis=1), fs_hz=2 * FS),
        changed(recording, signal[::-1], recording.leads[::-1]),
        changed(recording, signal + wander),
        changed(recording, 1000 * signal, calibrated=False),
    ):
        found = reading_of(other).measured
        assert found.intervals_ms == pytest.approx(usual.intervals_ms, abs=8)
        assert found.axes_deg["QRS"] == pytest.approx(usual.axes_deg["QRS"], abs=3)
        if other.calibrated:
            assert found.leads["V2"].st == pytest.approx(usual.leads["V2"].st, abs=0.025)


def test_derived_limb_leads_equal_a_carts_own(data):
    recording = read_ecg(data / "resting" / "ludb" / "100.hea")
    kept = [0, 1, *range(6, 12)]
    leads, signal = completed([recording.leads[row] for row in kept], recording.read()[kept])
    assert leads == recording.leads
    difference = signal - recording.read()
    assert np.std(difference, axis=1).max() < 0.02


def test_a_file_with_a_quarter_of_each_lead_is_measured_like_the_whole(data):
    recording = cart(data)
    signal = np.full_like(recording.read(), np.nan)
    for row in range(12):
        own = slice(None) if row == 1 else slice(row // 3 * 1250, (row // 3 + 1) * 1250)
        signal[row, own] = recording.read()[row, own]
    whole, quartered = reading_of(recording), reading_of(changed(recording, signal))
    assert codes(quartered) == codes(whole)
    assert quartered.measured.intervals_ms == pytest.approx(whole.measured.intervals_ms, abs=10)
    assert quartered.measured.leads["V5"].r == pytest.approx(whole.measured.leads["V5"].r, abs=0.1)


def test_a_loose_lead_is_said_first_and_spoils_only_what_needs_it():
    recording = phantom()
    signal = recording.read().copy()
    signal[recording.leads.index("V3")] = 0
    reading = reading_of(changed(recording, signal))
    assert codes(reading)[0] == "poor_quality"
    assert reading.statements[0].leads == ("V3",)
    assert "V3" not in reading.measured.leads
    assert not reading.probabilities
    assert "V3" in not_assessed(reading)
    assert reading.measured.intervals_ms["QT"] == pytest.approx(380, abs=20)


def test_one_lead_gives_intervals_but_no_axis_and_no_all_clear():
    recording = phantom(seconds=30)
    reading = reading_of(changed(recording, recording.read()[1], ("II",)))
    assert codes(reading) == ["sinus"]
    assert reading.measured.intervals_ms["PR"] == pytest.approx(160, abs=15)
    assert reading.measured.axes_deg == {"P": None, "QRS": None, "T": None}
    assert "ST segment" in not_assessed(reading)


@pytest.mark.parametrize(
    "signal",
    [
        np.zeros((12, 5000)),
        np.full((12, 5000), np.nan),
        np.random.default_rng(0).normal(0, 0.5, (12, 5000)),
        np.random.default_rng(0).normal(0, 0.01, (12, 3)),
    ],
    ids=["flat", "missing", "noise", "three samples"],
)
def test_what_is_no_ecg_gets_no_numbers_and_still_a_report(signal):
    recording = Recording.from_array(signal, FS, STANDARD_LEADS)
    reading = reading_of(recording)
    assert not any(reading.measured.intervals_ms.values())
    assert not reading.probabilities
    assert set(codes(reading)) <= {"poor_quality", "no_qrs", "undetermined_rhythm"}
    assert report_pdf([Study.of("ecg", recording, analyse(recording))]).startswith(b"%PDF")


def test_a_single_beat_has_intervals_but_no_rate():
    recording = phantom()
    reading = reading_of(replace(recording, n_samples=550))
    assert reading.measured.intervals_ms["QRS"] == pytest.approx(90, abs=10)
    assert reading.measured.intervals_ms["QTcF"] is None
    assert (codes(reading), urgent(reading)) == (["undetermined_rhythm"], [])
