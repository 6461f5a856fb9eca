"""Guards against regressions on real signals. The accuracy figures come from the benchmark."""

import msgspec
import numpy as np
import pytest

from sonocor.classifiers.card import Card
from sonocor.ecg.analysers import get_analyser
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.network.conditioning import condition
from sonocor.ecg.network.files import CARD
from sonocor.ecg.result import BeatClass
from sonocor.ecg.spans import contains, total_s, union
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import Recording
from sonocor.training.ecg_network import databases, evaluation, scoring
from sonocor_resources import MODELS

UNLEARNT_VF = ("f450s", "f543l", "f697l")
"""True alarms. No network learnt VF from them."""


@pytest.fixture(scope="module")
def analyser():
    return get_analyser()


@pytest.mark.parametrize(
    ("name", "label"), [("119", BeatClass.V), ("118", BeatClass.S), ("107", BeatClass.Q)]
)
def test_patients_that_training_left_out(data, analyser, name, label):
    found = evaluation.outcome(analyser, data / "mitdb" / name)
    assert found.score.missed + found.score.extra <= 2
    assert found.score.percentages(label)[2] > 85
    assert not len(found.rows[EpisodeKind.AF])
    assert not len(found.rows[EpisodeKind.POSSIBLE_VF])
    assert total_s(found.rows[EpisodeKind.UNREADABLE]) < 5


def test_ventricular_beats_stand_out_from_paced_ones(data, analyser):
    found = evaluation.outcome(analyser, data / "mitdb" / "107")
    assert found.score.percentages(BeatClass.V)[2] > 85


def test_real_pauses_are_readable(data, analyser):
    found = evaluation.outcome(analyser, data / "mitdb" / "232")
    assert np.diff(found.truth.times_s).max() > 5
    assert found.score.missed + found.score.extra <= 3
    assert not len(found.rows[EpisodeKind.UNREADABLE])


@pytest.mark.parametrize("name", UNLEARNT_VF)
def test_fibrillation_is_neither_noise_nor_a_pause(data, analyser, name):
    found = evaluation.analysed(analyser, read_ecg(data / "alarms" / name))
    vf = found.episodes[EpisodeKind.POSSIBLE_VF].overlapping(50, 60)
    assert vf.total_s >= 4
    assert not len(found.episodes[EpisodeKind.PAUSE])
    assert not contains(vf.rows, found.state.beats.samples / 250).any()


@pytest.mark.parametrize("shock", [5, 10, 100])
def test_a_shock_artefact_does_not_shrink_fibrillation_into_a_pause(data, analyser, shock):
    signal = databases.cudb_recording(data, "cu04").read(380 * 250, 440 * 250).copy()
    signal[0, 7000:7010] = shock * np.ptp(signal)
    assert total_s(union(analyser.analyse(Recording.from_array(signal, 250)).possible_vf)) > 50


def test_recorded_muscle_noise_is_unreadable(data, analyser):
    found = analyser.analyse(
        Recording.from_array(read_ecg(data / "nstdb/ma").read(0, 108_000), 360)
    )
    assert total_s(union(found.unreadable)) > 295
    assert not found.possible_vf


def test_the_card_names_the_shipped_model(analyser):
    card = msgspec.json.decode((MODELS / CARD).read_bytes(), type=Card)
    assert card.title == analyser.analyse(Recording.from_array(np.zeros(1280), 128)).model


@pytest.mark.parametrize(("hz", "gain"), [(0.05, 0), (2, 1), (10, 1), (25, 1), (50, 0), (140, 0)])
def test_conditioning_keeps_the_ecg_band_without_delay(hz, gain):
    def sine(fs):
        return np.sin(2 * np.pi * hz * np.arange(30 * fs) / fs).astype(np.float32)

    middle = slice(256, -256)
    signal = condition(sine(500)[None], 500).signal[0]
    assert signal[middle] == pytest.approx(gain * sine(128)[middle], abs=0.03)


def test_the_scorer_agrees_with_wfdb(data):
    from wfdb.processing import compare_annotations

    truth = databases.reference(data / "mitdb" / "119")
    rng = np.random.default_rng(0)
    kept = truth.times_s[rng.random(len(truth.times_s)) > 0.05]
    times_s = np.sort(np.r_[kept + rng.normal(0, 0.05, len(kept)), rng.uniform(0, 1800, 60)])
    ours = scoring.score(truth, times_s, np.zeros(len(times_s), np.uint8))
    microseconds = (np.round(1e6 * times).astype(int) for times in (truth.times_s, times_s))
    theirs = compare_annotations(*microseconds, 150_000)
    assert (ours.missed, ours.extra) == (theirs.fn, theirs.fp)


def test_motion_amid_noise_is_no_paced_rhythm(data, analyser):
    found = evaluation.analysed(analyser, read_ecg(data / "nstdb" / "em"))
    assert not len(found.episodes[EpisodeKind.PACED].rows)
