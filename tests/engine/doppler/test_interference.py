"""Sound that is not blood must never become a velocity, and must not hide the pulse."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, fftconvolve, sosfilt

from sonocor.core.errors import SonocorError
from sonocor.doppler import display, edits, wording
from sonocor.doppler.analysis import sonogram
from sonocor.doppler.findings import EDV, HEART_RATE, PSV, findings
from sonocor.doppler.modality import analyse
from sonocor.formats.sound import Sound, read_sound
from support.doppler_nuisances import spoiled
from support.doppler_phantom import echo, phantom, waveform

FS = 22_050
TIME = np.arange(6 * FS) / FS


def calibrated(sound, f0_mhz=4.004):
    return edits.set_probe(f0_mhz, 60).apply(analyse(sound))


def rescued(sound, state, **settings):
    return edits.retrace(sound, "", replace(state.tracing, **settings)).apply(state)


@pytest.fixture(scope="module")
def flow():
    return phantom(100, 30, 70, exponent=4).real


HARD = {"faint tip": 50353, "steep diastole": 50229, "hiss on some ends": 71119, "hiss": 70327}


@pytest.mark.parametrize("seed", [*range(8), *HARD.values()])
def test_a_spoiled_recording_gives_its_rate_and_right_velocities_or_none(seed):
    case = spoiled(seed)
    medians = findings(calibrated(Sound.from_array(case.sound, case.fs))).medians
    assert medians[HEART_RATE] == pytest.approx(case.bpm, rel=0.05)
    assert medians.get(PSV, case.psv) == pytest.approx(case.psv, rel=0.08)
    assert medians.get(EDV, case.edv) == pytest.approx(case.edv, rel=0.1, abs=5)


@pytest.mark.parametrize(("name", "psv"), [("mirror", 60), ("phone-1", 40), ("phone-2", 40)])
def test_a_mirror_whistles_and_clicks_are_left_out(data, name, psv):
    inputs = data.parent / "inputs"
    expected = json.loads((inputs / "expected.json").read_text())[f"{name}.flac"]
    medians = findings(calibrated(read_sound(inputs / f"{name}.flac"), 8)).medians
    assert medians[HEART_RATE] == pytest.approx(expected["heart_rate_bpm"], abs=1)
    assert medians[PSV] == pytest.approx(psv, rel=0.02)
    assert medians[EDV] == pytest.approx(expected.get("edv_cm_s", 0), abs=1.5)


def test_a_whistle_between_diastole_and_the_peak_is_not_the_edv(flow):
    whistle = 0.05 * np.sin(2 * np.pi * 1700 * TIME) * (TIME % 1.3 < 0.9)
    medians = findings(calibrated(Sound.from_array(flow + whistle, FS))).medians
    assert (medians[PSV], medians[EDV]) == pytest.approx((100, 30), abs=2.5)


@pytest.mark.parametrize("low_hz", [2000, 3000])
def test_a_hiss_that_sounds_between_the_beats_is_not_systole(low_hz):
    rng, phase = np.random.default_rng(0), TIME % 1
    velocity = 75 * np.exp(-(((phase - 0.15) / 0.055) ** 2))
    beats = echo(26 * velocity, FS, rng, in_beam=25).real * np.clip(velocity / 10, 0, 1)
    band = butter(4, (low_hz, low_hz + 400), "band", fs=FS, output="sos")
    hiss = sosfilt(band, rng.standard_normal(len(TIME))) * (phase > 0.45)
    sound = Sound.from_array(beats + hiss + rng.normal(0, 0.01, len(TIME)), FS)
    medians = findings(calibrated(sound)).medians
    assert (medians.get(PSV, 75), medians[HEART_RATE]) == pytest.approx((75, 60), rel=0.06)


def test_a_stretch_of_less_than_a_beat_is_too_short_and_not_without_flow(flow):
    sound = Sound.from_array(flow, FS)
    assert findings(rescued(sound, analyse(sound), stretch_s=(1, 1.6))).status == "no whole beat"


def test_a_pure_tone_that_sweeps_like_flow_is_not_taken_for_a_whistle():
    tone = np.sin(2 * np.pi * np.cumsum(26 * waveform("pulses", 100, 30, 50, TIME)) / FS)
    medians = findings(calibrated(Sound.from_array(tone, FS))).medians
    assert (medians[PSV], medians[EDV]) == pytest.approx((100, 30), abs=2.5)


@pytest.mark.parametrize(("leg", "bpm"), [(1, 93), (2, 88), (3, 80), (4, 67), (5, 74), (6, 65)])
def test_real_clips_keep_their_rate_in_an_echoing_noisy_room(data, leg, bpm):
    clip, rng = read_sound(data / "doppler" / f"leg-{leg}.flac"), np.random.default_rng(leg)
    room = rng.standard_normal(12_000) * np.exp(-np.arange(12_000) / 2500)
    heard = fftconvolve(clip.mono(), room)[: clip.n_samples]
    heard += rng.normal(0, 2 * heard.std(), len(heard))
    found = findings(analyse(Sound.from_array(heard, clip.fs_hz)))
    assert found.medians[HEART_RATE] == pytest.approx(bpm, abs=5)


@pytest.mark.parametrize("seed", range(6))
def test_a_probe_that_rubs_has_no_pulse(seed):
    rng = np.random.default_rng(seed)
    knots = np.cumsum(rng.exponential(0.15, 120))
    pitch, level = (np.interp(TIME, knots, rng.random(120) ** 2) for _ in range(2))
    rubbing = echo(200 + 2000 * pitch, FS, rng, in_beam=20).real * level
    found = findings(analyse(Sound.from_array(rubbing + rng.normal(0, 0.01, len(TIME)), FS)))
    assert found.medians == {}


@pytest.mark.parametrize("leg", range(1, 7))
def test_a_hand_held_clip_opens_neither_whited_out_nor_on_the_whole_scale(data, leg):
    sound = read_sound(data / "doppler" / f"leg-{leg}.flac")
    traced = analyse(sound)
    for state in (traced, replace(traced, beats=())):
        spectra = sonogram(sound, state.tracing)
        top = display.value_range(spectra, state)[1]
        assert 0.9 * np.median([beat.peak.value for beat in traced.beats]) < top < 3500
        white = display.white_level(spectra, state)
        levels = display.pixels(spectra.power(spectra.frames()), spectra, state, white)
        assert 0 < np.mean(levels == 255) < 0.05 * np.mean(levels > 0)


def test_a_stretch_keeps_the_beats_of_one_place(flow):
    faster = phantom(160, 50, 70, exponent=4, seconds=4, seed=1).real
    sound = Sound.from_array(np.r_[flow, faster], FS)
    state = rescued(sound, calibrated(sound), stretch_s=(6.1, 10))
    assert findings(state).medians[PSV] == pytest.approx(160, rel=0.03)
    assert all(beat.start_s > 6.1 for beat in state.beats)
    assert wording.adjustments(state) == ["traced from 6.1 to 10.0 s"]


def test_a_cap_leaves_out_what_is_above_the_flow_and_never_makes_a_psv(flow):
    sound = Sound.from_array(flow, FS)
    state = calibrated(sound)
    assert findings(rescued(sound, state, cap=3200)).medians[PSV] == pytest.approx(100, rel=0.03)
    capped = rescued(sound, state, cap=2000)
    assert PSV not in findings(capped).medians
    assert "Raise the cap" in wording.warnings(capped, findings(capped))[0]


def test_a_lower_threshold_finds_a_faint_jet(flow):
    jet = phantom(200, 30, 70, exponent=2, snr_db=40, seed=1).real
    sound = Sound.from_array(phantom(100, 30, 70, exponent=4, snr_db=60).real + jet / 8, FS)
    state = calibrated(sound)
    assert findings(state).withheld == "unclear"
    lowered = rescued(sound, state, threshold_db=-10)
    assert findings(lowered).medians[PSV] == pytest.approx(200, rel=0.05)


def test_marked_beats_are_measured_where_none_was_found():
    velocity = 30.0 + sum(
        height * np.exp(-(((TIME - at) / width) ** 2))
        for at, height, width in ((2.0, 70, 0.05), (2.8, 70, 0.12), (3.5, 70, 0.05))
    )
    sound = Sound.from_array(echo(26 * velocity, FS, np.random.default_rng(0), 4).real, FS)
    state = calibrated(sound)
    assert PSV not in findings(state).medians
    tracing = state.tracing
    for time_s in (2.02, 2.77, 5.0, 3.5, 5.05):
        tracing = edits.with_systole(tracing, time_s)
    state = edits.retrace(sound, "", tracing).apply(state)
    medians = findings(state).medians
    assert (medians[PSV], medians[HEART_RATE]) == pytest.approx((100, 80), rel=0.04)
    assert PSV not in findings(edits.retrace(sound, "", tracing.unadjusted()).apply(state)).medians


@pytest.mark.parametrize(
    "settings",
    [{"stretch_s": (2, 2.1)}, {"stretch_s": (9, 12)}, {"cap": 10}, {"threshold_db": np.nan}],
    ids=str,
)
def test_senseless_adjustments_are_refused(flow, settings):
    sound = Sound.from_array(flow, FS)
    with pytest.raises(SonocorError):
        rescued(sound, calibrated(sound), **settings)
