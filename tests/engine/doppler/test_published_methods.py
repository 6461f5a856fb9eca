from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly

from sonocor.classifiers.fitted_state import fitted_state, restore
from sonocor.classifiers.model_file import load_model
from sonocor.classifiers.shelf import demonstration_model
from sonocor.doppler.published.clip import FS_HZ, Window, cleanest_window, cut
from sonocor.doppler.published.features import spectrum
from sonocor.doppler.published.methods import EMD_SVM, METHODS, NETWORKS
from sonocor.formats.sound import Sound, read_sound
from sonocor.training.doppler_simulator import Instrument, Subject, simulate
from sonocor.training.simulated_cases import simulated_subjects

TIME = np.arange(2 * FS_HZ) / FS_HZ
WHITE = np.random.default_rng(0).normal(size=len(TIME))
PUBLISHED_SHAPES = {
    "cvann": (129, 80, 1),
    "rvann": (258, 10, 2),
    "wt-cvann1": (66, 12, 1),
    "wt-cvann2": (34, 12, 1),
    "wt-cvann3": (18, 12, 1),
    "wt-rvann1": (132, 6, 2),
    "wt-rvann2": (68, 6, 2),
    "wt-rvann3": (36, 4, 2),
    "cwt-cvann1": (32, 4, 1),
    "cwt-cvann2": (16, 30, 1),
    "cwt-cvann3": (8, 6, 1),
}


def clip_of(samples, fs_hz=FS_HZ):
    return cut(Sound.from_array(samples, fs_hz), Window(), 4, 60)


def flow(stenosis=0, seed=0, duration_s=2, **instrument):
    subject = Subject.typical(60, stenosis)
    return simulate(subject, Instrument(**instrument), duration_s, seed).sound


@pytest.fixture(scope="module")
def clips():
    """Normal and severely narrowed arteries in turn."""
    return [clip_of(flow(75 * (seed % 2), seed).mono()) for seed in range(12)]


@pytest.fixture(scope="module")
def demonstration():
    return load_model(demonstration_model("doppler"), METHODS)


def learned(method, clips):
    X, y = np.array([method.features(clip) for clip in clips]), np.arange(len(clips)) % 2
    fitted = method.estimator().fit(X[2:], y[2:])
    assert restore(method.estimator(), fitted_state(fitted)).predict(X[:2]).tolist() == [0, 1]
    return fitted


@pytest.mark.parametrize("key", PUBLISHED_SHAPES)
def test_each_network_has_its_published_shape_and_learns(key, clips):
    network = learned(NETWORKS[key].method, clips)[-1]
    hidden, inputs = network.hidden_weights_.shape
    assert (inputs - 1, hidden, len(network.output_weights_)) == PUBLISHED_SHAPES[key]


def test_the_svm_learns_from_thirty_eigenvalues(clips):
    brief = [replace(clip, samples=clip.samples[:30_000]) for clip in clips[:8]]
    assert learned(EMD_SVM, brief).n_features_in_ == 30


def test_volume_and_sampling_rate_leave_the_spectrum_alone():
    samples = flow().mono()
    hz, usual = spectrum(clip_of(samples))
    other = spectrum(clip_of(resample_poly(samples, 160, 147) / 300 + 0.01, 48_000))[1]
    np.testing.assert_allclose(other[hz < 16_000], usual[hz < 16_000], atol=0.2)


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_hum_is_found_and_notched_out(mains_hz):
    sound = flow(hum_db=10, mains_hz=mains_hz)
    window = cleanest_window(sound)
    assert window.mains_hz == mains_hz
    hum = np.sin(2 * np.pi * mains_hz * TIME)
    assert abs(np.corrcoef(sound.mono(), hum)[0, 1]) > 0.9
    assert abs(np.corrcoef(cut(sound, window).samples, hum)[0, 1]) < 0.1


def test_the_cleanest_window_avoids_poor_beats_and_gaps():
    sound = Sound.from_array(np.zeros(10 * 8000), 8000)
    beats = [(0.2, 1.2, 1), (3, 4, 0.3), (4, 5, 0.9), (5, 6, 0.8), (6, 7, 0.2), (9, 10, 1)]
    assert cleanest_window(sound, beats).start_s == 4


def test_the_demonstration_model_is_as_good_as_its_card_says(demonstration):
    assert demonstration.card.simulated
    assert 0.65 < demonstration.card.validation.accuracy.value < 0.9
    right = [
        demonstration.classify(e.case).label == e.label for e in simulated_subjects(20, 20, seed=99)
    ]
    assert np.mean(right) >= 0.6


@pytest.mark.parametrize(
    "samples",
    [
        WHITE,
        np.convolve(WHITE, np.hanning(30), "same") + 0.1 * WHITE,
        WHITE * (TIME % 0.8 < 0.1) + 0.01 * WHITE,
        np.sin(2 * np.pi * 1000 * TIME),
        np.sign(np.sin(2 * np.pi * 140 * TIME)) * (1 + np.sin(2 * np.pi * 3 * TIME)),
        0 * TIME,
        WHITE[:FS_HZ],
    ],
    ids=["hiss", "steady rumble", "bursts", "tone", "buzz", "silence", "too short"],
)
def test_it_abstains_on_what_is_not_blood_flow(demonstration, samples):
    answer = demonstration.classify(clip_of(samples))
    assert answer.label is None
    assert answer.reason


@pytest.mark.parametrize(("f0_mhz", "angle_deg"), [(8, 60), (4, 45), (None, 60), (4, None)])
def test_it_abstains_on_another_probe_or_angle(demonstration, clips, f0_mhz, angle_deg):
    assert demonstration.classify(clips[0]).label == "healthy"
    other = replace(clips[0], f0_mhz=f0_mhz, angle_deg=angle_deg)
    assert demonstration.classify(other).label is None


def test_it_abstains_on_leg_arteries(demonstration, data):
    legs = [read_sound(path) for path in sorted((data / "doppler").glob("leg-*.flac"))]
    labels = [demonstration.classify(cut(leg, Window(2), 4, 60)).label for leg in legs]
    assert labels == [None] * 6


def test_rounding_errors_do_not_move_the_answer(demonstration, clips):
    features = np.array([NETWORKS["wt-cvann2"].features(clip) for clip in clips])
    answers = (demonstration.estimator.predict_proba(features + error) for error in (0, 2e-14))
    np.testing.assert_allclose(*answers, atol=1e-6)
