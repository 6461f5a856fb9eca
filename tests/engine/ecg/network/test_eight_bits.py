"""The first look that long recordings get, against the exact networks."""

import numpy as np
import pytest

from sonocor.classifiers.network import Network
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.network.analyser import NetworkAnalyser
from sonocor.ecg.network.conditioning import TICK
from sonocor.ecg.network.files import IN_BYTES, IN_FLOATS
from sonocor.ecg.network.logits import Reader
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import MAX_ARRAY_LEADS
from sonocor.training.ecg_network.corpus import conditioned_pair
from sonocor.training.ecg_network.eight_bit import write_in_bytes
from sonocor.training.ecg_network.evaluation import analysed
from sonocor.training.ecg_simulator import Rhythm, simulate
from sonocor_resources import MODELS


def reader(names, folder=MODELS, **more):
    return Reader(*(Network(folder / name) for name in names), **more)


@pytest.fixture(scope="module")
def signal():
    rhythm = Rhythm(72).sinus(20).beats("VNNNS").sinus(70)
    return conditioned_pair(simulate(rhythm, 360, ("II", "V1")).recording.read(), 360)


def assert_alike(got, wanted):
    for name in "beat", "p_wave":
        ours, exact = getattr(got, name), getattr(wanted, name)
        assert (exact > 2).any()
        assert np.array_equal((ours > 0)[abs(exact) > 2], (exact > 0)[abs(exact) > 2])


@pytest.mark.parametrize("leads", [1, 2, 3, 12, MAX_ARRAY_LEADS])
def test_any_number_of_leads_gives_the_exact_networks_waves(signal, leads):
    many = signal[np.arange(leads) % 2, : 37 * TICK]
    assert_alike(reader(IN_BYTES)(many), reader(IN_FLOATS)(many))


def test_the_networks_can_be_rewritten_for_other_signals(signal, tmp_path):
    windows = signal[:, : 144 * TICK].reshape(2, 3, -1).swapaxes(0, 1)
    sources, targets = [MODELS / n for n in IN_FLOATS], [tmp_path / n for n in IN_BYTES]
    write_in_bytes(sources, windows, targets)
    assert_alike(reader(IN_BYTES, tmp_path)(signal), reader(IN_FLOATS)(signal))


def test_a_pause_is_read_again_exactly_and_the_rest_is_not(signal):
    signal = signal.copy()
    signal[:, 100 * TICK : 110 * TICK] = np.random.default_rng(0).normal(0, 0.01, 10 * TICK)
    exact = reader(IN_FLOATS)
    both, wanted = reader(IN_BYTES, exact=exact)(signal), exact(signal)
    np.testing.assert_allclose(both.rhythm[1, 100:110], wanted.rhythm[1, 100:110], atol=0.1)
    assert np.array_equal(both.rhythm[:, 130:150], reader(IN_BYTES)(signal).rhythm[:, 130:150])


@pytest.mark.parametrize("name", ["a449l", "a776s"])
def test_rounding_costs_no_true_asystole(data, name):
    found = analysed(NetworkAnalyser(long_s=0), read_ecg(data / "alarms" / name))
    assert any(each.kind is EpisodeKind.PAUSE and each.end_s > 55 for each in found.urgent)


@pytest.mark.parametrize("name", ["106", "209"])
def test_real_beats_keep_their_places_and_labels(data, name):
    recording = read_ecg(data / "mitdb" / name)
    quick, exact = (NetworkAnalyser(long_s=s).analyse(recording) for s in (0, np.inf))
    assert np.abs(quick.samples - exact.samples).max() < 0.03 * recording.fs_hz
    assert np.mean(quick.labels != exact.labels) < 0.003
