import subprocess
import sys

import numpy as np
import pytest
import pywt
from scipy.linalg import hankel

from sonocor.transforms.dwt import denoise, sub_bands
from sonocor.transforms.emd import intrinsic_modes
from sonocor.transforms.ssa import ssa_eigenvalues
from sonocor.transforms.stockwell import stockwell
from sonocor.transforms.welch import welch_db

TIME = np.arange(8192) / 8192
NOISE = np.random.default_rng(0).normal(size=len(TIME))


def tone(hz):
    return np.sin(2 * np.pi * hz * TIME)


def test_welch_finds_a_tone_and_its_power():
    hz, db = welch_db(3 * tone(1024), 8192)
    assert len(hz) == 129
    assert hz[db.argmax()] == 1024
    assert np.sum(10 ** (db / 10)) * hz[1] == pytest.approx(4.5, rel=1e-3)


def test_welch_of_silence_is_finite():
    assert np.isfinite(welch_db(np.zeros(1000), 8192)[1]).all()


@pytest.mark.parametrize(("level", "length"), [(1, 66), (2, 34), (3, 18)])
def test_sub_bands_have_the_lengths_in_the_doppler_paper(level, length):
    bands = sub_bands(NOISE[:129], "db2", level)
    assert len(bands[0]) == length
    np.testing.assert_allclose(bands, pywt.wavedec(NOISE[:129], "db2", level=level)[:2])


def test_denoising_brings_a_signal_nearer_the_truth():
    truth = np.exp(-(((TIME * 8) % 1 - 0.5) ** 2) / 2e-3)
    assert np.std(denoise(truth + 0.05 * NOISE, "db8", 9) - truth) < 0.035


@pytest.mark.parametrize("length", [1, 2, 37, 1001])
def test_denoising_keeps_a_short_constant_signal(length):
    np.testing.assert_allclose(denoise(np.ones(length), "db8", 9), np.ones(length))


def test_stockwell_equals_its_definition_in_time():
    signal, n = NOISE[:200], 200
    t = np.arange(n)
    lag = (t[:, None] - t + n // 2) % n - n // 2
    transform = stockwell(np.stack([signal, -signal]), 30)
    for voice in (15, 30):
        f = voice / n
        window = f / np.sqrt(2 * np.pi) * np.exp(-((lag * f) ** 2) / 2)
        expected = window @ (signal * np.exp(-2j * np.pi * f * t))
        np.testing.assert_allclose(transform[:, voice - 1], [expected, -expected], atol=1e-9)


def test_emd_separates_two_tones_and_loses_nothing():
    signal = tone(400) + tone(30)
    modes = intrinsic_modes(signal, 5)
    np.testing.assert_allclose(modes.sum(axis=0), signal, atol=1e-12)
    assert np.corrcoef(modes[0], tone(400))[0, 1] > 0.99
    assert np.corrcoef(modes[1], tone(30))[0, 1] > 0.95


@pytest.mark.parametrize("signal", [TIME, 0 * TIME])
def test_emd_of_a_signal_that_does_not_oscillate_is_all_residue(signal):
    modes = intrinsic_modes(signal, 5)
    assert not modes[:5].any()
    np.testing.assert_array_equal(modes[5], signal)


def test_emd_leaves_the_application_log_working():
    script = """
import logging, numpy
from sonocor.transforms.emd import intrinsic_modes
log = logging.getLogger("application")
intrinsic_modes(numpy.zeros(9), 1)
log.error("still here")
"""
    assert (
        b"still here" in subprocess.run([sys.executable, "-c", script], capture_output=True).stderr
    )


def test_ssa_equals_the_singular_values_of_the_hankel_matrix():
    series = NOISE[:300] - NOISE[:300].mean()
    singular = np.linalg.svd(hankel(series[:281], series[280:]), compute_uv=False)
    np.testing.assert_allclose(ssa_eigenvalues(series + 7, 20), singular**2 / 281)
