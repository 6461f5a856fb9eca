"""Block, standstill, pacing and extreme rates, from the waves of patients left out of training."""

import numpy as np
import pytest

from sonocor.ecg.analysers import get_analyser
from sonocor.ecg.kinds import EpisodeKind, Subtype
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import Recording
from support.pasted_ecg import Donor, analysed, cases, train


@pytest.mark.parametrize("patient", ["mitdb/119", "qtdb/sel14046"])
def test_each_pasted_rhythm_is_named(data, patient):
    made = cases(Donor.of(data / patient))
    assert [name for name, recording, right in made if not right(analysed(recording))] == []


def test_spikes_with_no_qrs_amid_real_pacing_are_lost_capture(data):
    signal = read_ecg(data / "mitdb/102").read(144_000, 165_600).copy()
    quiet = np.random.default_rng(0).normal(0, 0.01, (2, 3600))
    signal[:, 7300:10_900] = np.linspace(signal[:, 7300], signal[:, 10_900], 3600).T + quiet
    signal[:, 7500:10_800:308] += 1
    found = analysed(Recording.from_array(signal, 360))
    (lost,) = found.episodes[EpisodeKind.NO_CAPTURE]
    assert (lost.start_s, lost.end_s) == pytest.approx((20, 30.5), abs=1.5)
    assert found.unassessed[EpisodeKind.AF] == "the rhythm is paced"
    assert found.variability is None


def test_a_known_st_shift_is_an_episode_of_that_size(data):
    donor, beats_s = Donor.of(data / "mitdb/119"), train(66, 900)
    signal = donor.recording(900, beats_s, beats_s).read().copy()
    lag_s = np.arange(round(0.4 * donor.fs)) / donor.fs
    for first in np.round(beats_s[(beats_s > 400) & (beats_s < 580)] * donor.fs).astype(int):
        signal[0, first : first + len(lag_s)] -= np.interp(
            lag_s, [0, 0.05, 0.25, 0.4], [0, 0.2, 0.2, 0]
        )
    found = analysed(Recording.from_array(signal, donor.fs))
    (shift,) = found.episodes[EpisodeKind.ST_SHIFT]
    assert (shift.start_s, shift.end_s) == pytest.approx((400, 580), abs=20)
    assert shift.subtype is Subtype.ST_DEPRESSION
    assert np.ptp(found.wave_trend.st_mv, axis=0) == pytest.approx([0.2, 0], abs=0.04)

    unitless = analysed(Recording.from_array(signal, donor.fs, calibrated=False))
    assert EpisodeKind.ST_SHIFT in unitless.unassessed


def test_the_trend_of_qt_agrees_with_the_databases_marks(data):
    import wfdb

    errors_ms = []
    for path in sorted((data / "qtdb").glob("*.q1c")):
        marks = wfdb.read_annotations(path.with_suffix(""), annotator="q1c")
        symbols, times_ms = "".join(marks.symbol), marks.sample * 4
        onsets = [at for at in range(len(symbols)) if symbols.startswith("(N)", at)]
        qt_ms = [times_ms[symbols.index("t)", at) + 1] - times_ms[at] for at in onsets[:20]]
        trend = analysed(read_ecg(path.with_suffix(""))).wave_trend
        errors_ms.append(abs(trend.qt_ms[-1] - np.median(qt_ms)))
    assert np.nanmedian(errors_ms) < 25


def test_the_published_method_gives_no_all_clear_under_pacing(data):
    recording = Recording.from_array(read_ecg(data / "mitdb/102").read(144_000, 165_600), 360)
    found = analysed(recording, get_analyser("pnn"))
    assert (found.af_burden_pct, found.hrv_withheld) == (None, EpisodeKind.PACED)
