import numpy as np
import pytest
from scipy.signal import welch

from sonocor.formats.sound import Layout
from sonocor.training.doppler_simulator import Instrument, Subject, random_subject, simulate


def steady_spectrum(exponent, transit_ms):
    """Of 77 cm/s, which at 4 MHz and 60 degrees is a shift of 2 kHz."""
    quiet = {"snr_db": 80, "thump_db": -80, "hum_db": -80}
    probe = Instrument(fs_hz=8000, layout=Layout.IQ, transit_ms=transit_ms, **quiet)
    i, q = simulate(Subject(77, 77, profile_exponent=exponent), probe, 20).sound.read()
    hz, power = welch(i + 1j * q, 8000, nperseg=4096, return_onesided=False)
    return hz, power / power.sum()


def test_parabolic_flow_has_a_flat_spectrum_up_to_the_doppler_shift():
    hz, power = steady_spectrum(2, 40)
    shares = np.histogram(hz, (0, 500, 1000, 1500, 2000), weights=power)[0]
    assert shares == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("transit_ms", [10, 40])
def test_a_plug_is_a_line_as_wide_as_its_transit_makes_it(transit_ms):
    hz, power = steady_spectrum(1e9, transit_ms)
    assert hz @ power == pytest.approx(2000, abs=5)
    hann_width_hz = 1000 / transit_ms / np.sqrt(3)
    assert np.sqrt((hz - 2000) ** 2 @ power) == pytest.approx(hann_width_hz, rel=0.1)


def test_healthy_and_diseased_subjects_differ_but_overlap():
    rng = np.random.default_rng(0)
    healthy, diseased = (
        np.array([random_subject(rng, ill).psv_cm_s for _ in range(300)]) for ill in (False, True)
    )
    assert 0.75 < np.mean(diseased[:, None] > healthy) < 0.95
