"""The measuring code, against a model of Doppler sound that it was not built from."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, resample_poly, sosfilt

from sonocor.doppler import edits, wording
from sonocor.doppler.findings import (
    ACCELERATION,
    BROADENING,
    EDV,
    HEART_RATE,
    PI,
    PSV,
    RI,
    SD,
    TAMAX,
    findings,
)
from sonocor.doppler.modality import analyse
from sonocor.formats.sound import Sound, read_sound
from sonocor.training.doppler_simulator import Instrument, Subject, simulate
from support.doppler_phantom import echo, noise, phantom, waveform

FS = 22_050
TIME = np.arange(6 * FS) / FS


def measured(signal, fs=FS):
    state = edits.set_probe(4.004, 60).apply(analyse(Sound.from_array(signal, fs)))
    return state, findings(state)


@pytest.fixture(scope="module")
def iq():
    return phantom(100, 30, 70, exponent=4)


@pytest.mark.parametrize(
    ("psv", "edv", "bpm", "exponent", "transit_ms", "snr_db", "colour"),
    [
        (42, 14, 45, 2, 10, 10, "white"),
        (60, 15, 138, 1000, 12, 30, "red"),
        (110, 40, 90, 1000, 50, 10, "band-pass"),
        (230, 70, 60, 2, 25, 10, "low-pass"),
        (380, 150, 110, 6, 35, 15, "red"),
    ],
)
def test_velocities_are_those_of_the_fastest_scatterer(
    psv, edv, bpm, exponent, transit_ms, snr_db, colour
):
    how = {"exponent": exponent, "transit_ms": transit_ms, "snr_db": snr_db, "colour": colour}
    _, found = measured(phantom(psv, edv, bpm, seed=7, **how).real)
    assert found.medians[PSV] == pytest.approx(psv, rel=0.04)
    assert found.medians[EDV] == pytest.approx(edv, rel=0.05, abs=3)
    assert found.medians[RI] == pytest.approx(1 - edv / psv, abs=0.035)
    assert found.medians[HEART_RATE] == pytest.approx(bpm, rel=0.02)


@pytest.mark.parametrize(("psv", "edv"), [(90, 30), (200, 80)])
def test_diastole_is_traced_when_a_small_gate_leaves_a_window_under_the_flow(psv, edv):
    rng = np.random.default_rng(0)
    shift_hz = 26 * waveform("pulses", psv, edv, 70, TIME)
    layers = [echo(share * shift_hz, FS, rng, 1000, in_beam=6) for share in np.linspace(0.3, 1, 15)]
    _, found = measured(0.02 * (sum(layers) + 0.2 * noise("white", len(TIME), FS, rng)).real)
    assert found.medians[EDV] == pytest.approx(edv, rel=0.05, abs=3)


@pytest.mark.parametrize("intervals_s", [(0.5, 1.1), (0.8, 0.5, 1.1)], ids=["bi", "trigeminy"])
def test_weak_ectopic_beats_count_towards_the_heart_rate_and_not_the_psv(intervals_s):
    rng, time, lengths = np.random.default_rng(0), np.arange(10 * FS) / FS, intervals_s * 7
    velocity = np.full(len(time), 30.0)
    for start, length in zip(np.cumsum((0.3, *lengths)), lengths, strict=False):
        velocity += (45 if length > 1 else 90) * np.exp(-(((time - start) / 0.07) ** 2))
    _, found = measured(
        (echo(26 * velocity, FS, rng) + noise("white", len(time), FS, rng) / 20).real
    )
    assert found.medians[HEART_RATE] == pytest.approx(75, abs=2)
    assert found.medians[PSV] == pytest.approx(120, rel=0.04)


def test_flow_that_fills_the_scale_is_not_called_absent():
    state, found = measured(phantom(300, 130, 70, exponent=4)[::6], FS / 6)
    assert "aliasing" in wording.conclusion(state, found)
    assert "No flow" not in wording.conclusion(state, found)


def test_the_other_indices_follow_their_definitions(iq):
    truth = waveform("pulses", 100, 30, 70, np.arange(0, 60 / 70, 1e-4))
    medians = measured(iq.real)[1].medians
    assert medians[TAMAX] == pytest.approx(truth.mean(), rel=0.03)
    assert medians[PI] == pytest.approx(70 / truth.mean(), rel=0.05)
    assert medians[SD] == pytest.approx(100 / 30, rel=0.05)
    assert medians[ACCELERATION] == pytest.approx(85, abs=15)
    assert medians[BROADENING] == pytest.approx(1 - 4 / (4 + 2), abs=0.07)


def test_the_simulator_and_the_phantom_sound_alike(iq):
    subject = Subject(100, 30, 70, profile_exponent=4)
    sound = simulate(subject, Instrument(fs_hz=FS), 6).sound
    ours, theirs = measured(sound.mono())[1].medians, measured(iq.real)[1].medians
    for quantity in (PSV, EDV, HEART_RATE):
        assert ours[quantity] == pytest.approx(theirs[quantity], rel=0.04)
    assert ours[BROADENING] == pytest.approx(theirs[BROADENING], abs=0.06)


@pytest.mark.parametrize(("gain", "fs"), [(1e-3, FS), (3, 8_000), (1, 96_000)])
def test_gain_offset_and_sampling_rate_change_nothing(iq, gain, fs):
    signal = gain * (resample_poly(iq.real, fs, FS) + 0.2)
    assert measured(signal, fs)[1].medians[PSV] == pytest.approx(100, rel=0.025)


def test_flow_away_from_the_probe_is_inverted_despite_the_wall_and_a_vein(iq):
    rng = np.random.default_rng(0)
    vein = 0.2 * echo(np.full(len(TIME), 600.0), FS, rng)
    state, found = measured(iq.conj() + vein + 10 * np.exp(2j * np.sin(7 * TIME)))
    assert state.tracing.inverted
    assert found.medians[PSV] == pytest.approx(100, rel=0.025)
    assert found.medians[EDV] == pytest.approx(30, abs=3)


def test_reverse_flow_enters_the_pulsatility_index():
    phase = TIME % 1
    pulse = 90 * np.exp(-(((phase - 0.3) / 0.07) ** 2)) - 30 * np.exp(
        -(((phase - 0.52) / 0.07) ** 2)
    )
    truth = pulse + 14 * np.clip((np.abs(phase - 0.45) - 0.17) * 20, 0, 1)
    rng = np.random.default_rng(0)
    state, found = measured(
        echo(26 * truth, FS, rng, 6) + 0.05 * noise("white", len(TIME), FS, rng)
    )
    assert state.trace.maximum[1].max() * state.cm_s_per_unit == pytest.approx(30, abs=4)
    assert found.medians[PI] == pytest.approx(np.ptp(truth) / truth.mean(), rel=0.12)


def test_a_long_recording_follows_a_change_of_flow():
    parts = [phantom(psv, 25, 60, seconds=5, fs=8000, seed=psv).real for psv in (70, 120)]
    state, _ = measured(np.concatenate([np.tile(part, 9) for part in parts]), 8000)
    peaks = np.array([beat.peak.value for beat in state.beats]) / 26
    assert len(peaks) == 89
    assert np.median(peaks[:40]) == pytest.approx(70, rel=0.04)
    assert np.median(peaks[-40:]) == pytest.approx(120, rel=0.04)


@pytest.mark.parametrize("level", [0, 1])
def test_a_dead_or_saturated_stretch_costs_only_itself(iq, level):
    signal = np.where(TIME < 2, level, iq.real)
    assert measured(signal)[1].medians[PSV] == pytest.approx(100, rel=0.03)


def test_a_knock_on_the_probe_costs_one_beat(iq):
    signal = iq.real.copy()
    knock = (TIME > 2.55) & (TIME < 2.65)
    signal[knock] += np.random.default_rng(0).normal(0, 0.3, knock.sum())
    state, found = measured(signal)
    assert not any(beat.used for beat in state.beats if beat.start_s < 2.6 < beat.end_s)
    assert found.beats_used >= 4
    assert found.medians[PSV] == pytest.approx(100, rel=0.025)


def _no_flow():
    rng = np.random.default_rng(0)
    tone, pulse = np.sin(2 * np.pi * 1500 * TIME), TIME % 0.8 < 0.25
    hiss = rng.standard_normal(len(TIME))
    yield "silence", 0 * TIME
    yield "offset", 0 * TIME + 0.3
    yield "tone", tone
    yield "tone in noise", tone + 0.1 * hiss
    yield "hum", sum(np.sin(2 * np.pi * 50 * k * TIME) / k for k in range(1, 30))
    yield "beeps", tone * pulse + 0.01 * hiss
    yield "bursts of hiss", hiss * (0.05 + pulse)
    yield "clicks", (TIME % 0.8 < 1e-4) + 1e-4 * hiss
    yield "steady flow", echo(np.full(len(TIME), 900.0), FS, rng).real + 0.02 * hiss
    yield "I/Q noise", noise("red", len(TIME), FS, rng)
    for colour in ("white", "red", "low-pass", "band-pass"):
        yield colour, noise(colour, len(TIME), FS, rng).real


@pytest.mark.parametrize("signal", [pytest.param(s, id=name) for name, s in _no_flow()])
def test_what_is_not_a_pulse_gives_no_numbers(signal):
    _, found = measured(signal)
    assert (found.status, found.medians) == ("no flow signal", {})


@pytest.mark.parametrize("limiter", [lambda x: np.clip(x, -0.09, 0.09), lambda x: np.tanh(10 * x)])
def test_clipping_at_any_level_withholds_the_peak(iq, limiter):
    _, found = measured(limiter(iq.real))
    assert found.withheld == "clipped"
    assert not {PSV, RI, PI, BROADENING} & set(found.medians)
    assert found.medians[HEART_RATE] == pytest.approx(70, rel=0.03)


def test_a_few_clipped_samples_spoil_nothing(iq):
    limit = np.quantile(np.abs(iq.real), 0.999)
    assert measured(np.clip(iq.real, -limit, limit))[1].medians[PSV] == pytest.approx(100, rel=0.03)


def test_a_swept_tone_of_even_height_is_not_taken_for_clipping():
    tone = np.sin(2 * np.pi * np.cumsum(26 * waveform("pulses", 100, 30, 70, TIME)) / FS)
    assert measured(tone)[1].medians[PSV] == pytest.approx(100, rel=0.02)


def test_noise_that_swells_and_a_loud_whistle_change_nothing(iq):
    signal = iq.real * np.linspace(0.1, 1, len(TIME)) + 0.2 * np.sin(2 * np.pi * 5000 * TIME)
    assert measured(signal)[1].medians[PSV] == pytest.approx(100, rel=0.03)


@pytest.mark.parametrize(
    ("knots_s", "levels", "acceleration_ms"),
    [
        ((0, 0.25, 0.45, 1), (20, 50, 38, 20), 230),  # beyond a tight stenosis
        ((0, 0.06, 0.13, 0.23, 0.4, 1), (20, 75, 50, 90, 35, 20), 60),  # a stiff, old artery
    ],
)
def test_slow_and_double_upstrokes(knots_s, levels, acceleration_ms):
    velocity = np.interp((TIME + 0.5) % 1, knots_s, levels)
    medians = measured(echo(26 * velocity, FS, np.random.default_rng(0), 6).real)[1].medians
    assert (medians[PSV], medians[EDV]) == pytest.approx((max(levels), 20), abs=2.5)
    assert medians[ACCELERATION] == pytest.approx(acceleration_ms, abs=25)


def test_aliased_iq_is_unwrapped_and_withheld_if_the_baseline_is_put_back(iq):
    sound = Sound.from_array(iq[::6], FS / 6)
    state, found = measured(iq[::6], FS / 6)
    assert state.tracing.baseline_shift > 0.2
    assert found.medians[PSV] == pytest.approx(100, rel=0.03)
    wrapped = edits.retrace(sound, "", replace(state.tracing, baseline_shift=0)).apply(state)
    assert findings(wrapped).withheld == "aliased"
    assert findings(wrapped).medians[EDV] == pytest.approx(30, abs=3)


@pytest.mark.parametrize("kind", ["I/Q", "mono", "filtered", "resampled"])
def test_a_peak_beyond_the_band_is_never_reported(iq, kind):
    signal, fs = {
        "I/Q": (iq[::10], FS / 10),
        "mono": (iq.real[::5], FS / 5),
        "filtered": (sosfilt(butter(40, 2100, fs=FS, output="sos"), iq.real), FS),
        "resampled": (resample_poly(resample_poly(iq.real, 1, 6), 6, 1), FS),
    }[kind]
    _, found = measured(signal, fs)
    assert found.withheld == "aliased"
    assert PSV not in found.medians


def test_the_carotid_clip_is_traced_through_its_coloured_noise(data):
    state = analyse(read_sound(data / "doppler" / "carotid.wav"))
    medians = findings(state).medians
    assert medians[HEART_RATE] == pytest.approx(60, abs=2)
    assert 4.0 < medians[PSV] < 5.0
    assert 0.65 < medians[RI] < 0.8
    for beat in state.beats:  # the noise is strongest from 2.8 to 4.2 kHz
        diastole = state.trace.maximum[
            0, round(beat.start_s / 0.005) + 50 : round(beat.end_s / 0.005)
        ]
        assert diastole.max() < 2800


@pytest.mark.parametrize(
    ("leg", "bpm", "withheld"),
    [
        (1, 93, ""),
        (2, 88, "clipped"),
        (3, 80, ""),
        (4, 67, "clipped"),
        (5, 74, "clipped"),
        (6, 65, ""),
    ],
)
def test_the_leg_clips_are_traced_under_their_streaks(data, leg, bpm, withheld):
    state = analyse(read_sound(data / "doppler" / f"leg-{leg}.flac"))
    found = findings(state)
    assert found.medians[HEART_RATE] == pytest.approx(bpm, abs=4)
    assert found.withheld == withheld
    assert state.trace.maximum.max() < 2000  # the streaks pass 8 kHz


def test_the_aliased_iq_clip_gives_no_numbers(data):
    state = analyse(read_sound(data / "doppler" / "dopplersignal1.mat"))
    found = findings(state)
    assert (state.f0_mhz, state.tracing.inverted) == (2.5, True)
    assert (found.status, found.withheld, found.medians) == ("no whole beat", "aliased", {})
