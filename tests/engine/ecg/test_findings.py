import json
import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonocor.core.modality import History
from sonocor.ecg import distribution, spans, summary, wording
from sonocor.ecg.clock import length
from sonocor.ecg.facts import facts
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.modality import MODALITY
from sonocor.ecg.result import BeatClass, Span
from sonocor.ecg.state import Criteria, EcgState
from sonocor.formats.ecg import read_ecg
from support.known_ecg import analysis_of, known, reference_beats, state_of
from support.measured import measurements_of


def episodes(state, kind):
    return [(round(e.start_s, 3), round(e.end_s, 3)) for e in findings(state).episodes[kind]]


@given(st.lists(st.sampled_from(["N", "N", "V", "S", "F", "NV", "NS", "NNV", "NNS"]), max_size=60))
def test_patterns_agree_with_regular_expressions(pieces):
    pattern = "".join(pieces)
    state = state_of(pattern, 1.0)
    for e in "VS":
        for name, expression in {
            "COUPLET": f"(?<!{e}){e}{e}(?!{e})",
            "RUN": f"{e}{{3,}}",
            "BIGEMINY": f"(?:N{e}){{3,}}",
            "TRIGEMINY": f"(?:NN{e}){{3,}}",
        }.items():
            expected = [(m.start() + 1, m.end()) for m in re.finditer(expression, pattern)]
            assert episodes(state, EpisodeKind[f"{e}_{name}"]) == expected


def test_no_pattern_reaches_across_unreadable_signal():
    state = state_of("NVVVNVNVNVNVN", 1.0, unreadable=[(2.4, 2.6), (8.4, 8.6)])
    assert episodes(state, EpisodeKind.V_RUN) == []
    assert episodes(state, EpisodeKind.V_COUPLET) == [(3, 4)]
    assert episodes(state, EpisodeKind.V_BIGEMINY) == []


@pytest.mark.parametrize(
    ("beats", "rr_s", "name"), [(3, 0.6, "V run"), (3, 0.596, "VT"), (76, 0.4, "Sustained VT")]
)
def test_a_run_is_vt_only_above_100(beats, rr_s, name):
    state = state_of("N" + "V" * beats + "N", rr_s)
    (run,) = findings(state).episodes[EpisodeKind.V_RUN]
    assert run.name == name
    assert bool(findings(state).urgent) == (name != "V run")


def test_rate_extremes_episodes_and_trend():
    state = state_of("N" * 340, np.repeat([1.0, 1.5, 1.0, 0.4, 1.0], [60, 40, 40, 150, 50]))
    found = findings(state)
    assert found.rhythm.slowest.bpm == pytest.approx(40)
    assert 60 < found.rhythm.slowest.time_s < 120
    assert found.rhythm.fastest.bpm == pytest.approx(150)
    assert found.rhythm.mean_bpm == pytest.approx(60 * 339 / 269)
    assert episodes(state, EpisodeKind.BRADYCARDIA) == [pytest.approx((60, 120), abs=2)]
    assert episodes(state, EpisodeKind.TACHYCARDIA) == [pytest.approx((160, 220), abs=2)]
    assert np.interp([30, 90, 190], found.trend.centres_s, found.trend.mean_bpm) == pytest.approx(
        [60, 40, 150]
    )
    stricter = replace(state, criteria=Criteria(bradycardia_bpm=35))
    assert episodes(stricter, EpisodeKind.BRADYCARDIA) == []


def test_ten_fast_seconds_are_tachycardia():
    assert len(episodes(state_of("N" * 20, 0.48), EpisodeKind.TACHYCARDIA)) == 1


@pytest.mark.parametrize("gap_s", [2.0, 5.0, 600.0])
def test_a_gap_in_readable_signal_is_a_pause(gap_s):
    state = state_of("NNNNNN", [1, 1, 1, gap_s, 1, 1])
    assert episodes(state, EpisodeKind.PAUSE) == [(3, 3 + gap_s)]
    assert bool(MODALITY.unfinished(state, History())) == (gap_s >= 3)


def test_asystole_at_either_end_is_a_pause():
    assert episodes(state_of("NNN", [20, 1, 1], tail_s=30), EpisodeKind.PAUSE) == [
        (0, 20),
        (22, 52),
    ]


@pytest.mark.parametrize("before", [0, 40, 80])
@pytest.mark.parametrize("name", ["unreadable", "possible_vf"])
def test_a_lost_minute_is_urgent_but_no_pause_and_no_slow_rate(before, name):
    rr_s = np.ones(81)
    rr_s[before] += 60
    state = state_of("N" * 80, rr_s[:80], rr_s[80], **{name: [(before + 0.5, before + 60.5)]})
    found = findings(state)
    assert episodes(state, EpisodeKind.PAUSE) == []
    assert (found.rhythm.slowest.bpm, found.rhythm.mean_bpm) == pytest.approx((60, 60))
    assert [episode.kind for episode in found.urgent] == [name]


def test_beats_guessed_in_noise_are_not_counted():
    found = findings(state_of("N" * 10 + "V" * 10 + "N" * 10, 1.0, unreadable=[(10.5, 20.5)]))
    assert (found.counts[BeatClass.V], found.total_beats, found.urgent) == (0, 20, ())
    assert found.readable_pct == pytest.approx(100 * 20.5 / 30.5)


def test_af_burden_is_of_readable_time_and_hides_s_beats():
    state = state_of(
        "NS" * 500, 1.0, 0.2, af=[(100.5, 400.5), (600, 620)], unreadable=[(300.5, 500.7)]
    )
    found = findings(state)
    assert episodes(state, EpisodeKind.AF) == [(100.5, 300.5)]
    assert found.af_burden_pct == pytest.approx(25)
    assert found.counts[BeatClass.S] == 290  # nor in the 20 s of possible AF


def test_ten_seconds_of_af_withhold_s_and_hrv():
    recording, state = known("NSNNSNNNSNNN", af=[(0, 10.1)])
    result = MODALITY.summary(recording, state)
    assert (result["s_burden_pct"], result["hrv"], result["af_burden_pct"]) == (None, None, 100)
    assert "s_beats" not in {each.code for each in measurements_of(MODALITY, state)}
    assert "No supraventricular" not in summary.draft(state)


@pytest.mark.parametrize(
    ("pattern", "words"), [("", "No beats were"), ("N", "Only one beat"), ("NN", "Only 2 beats")]
)
def test_too_few_beats_are_said_to_be_so(pattern, words):
    recording, state = known(pattern, tail_s=9)
    draft = summary.draft(state)
    assert words in draft
    assert "No atrial fibrillation" not in draft
    result = json.loads(json.dumps(MODALITY.summary(recording, state), allow_nan=False))
    assert (result["heart_rate_bpm"]["mean"] is None) == (len(pattern) < 2)
    assert facts(state)


@pytest.mark.parametrize(("cycles", "burdens"), [(3, {}), (100, {"v": 25, "s": 0, "af": 0})])
def test_only_a_holter_gives_burdens_to_the_patients_history(cycles, burdens):
    measured = measurements_of(MODALITY, state_of("NNNV" * cycles))
    assert {m.code.split("_")[0]: m.value for m in measured if "burden" in m.code} == burdens


def test_hours_follow_the_clock_and_add_up():
    state = state_of("NNNV" * 2000, 1.0, started_at=datetime(2026, 3, 1, 23, 30))
    hours = findings(state).hourly
    assert [state.clock.time(t, seconds=False) for t in hours.edges_s[:-1]] == [
        "23:30",
        "00:00",
        "01:00",
    ]
    assert (hours.beats.sum(), hours.v_beats[1], hours.mean_bpm[1]) == (8000, 900, 60)


def test_plots_lead_back_to_their_beats():
    rhythm = findings(state_of("NNSNNVNN", [1, 1, 0.6, 1, 1, 0.6, 1.4, 9])).rhythm
    edges_s, counts = distribution.histogram(rhythm)
    assert counts.sum(axis=1).tolist() == [5, 1, 1, 0, 0, 0, 0]
    assert distribution.beats_within(rhythm, (0.5, 0.7)).tolist() == [2, 5]
    assert distribution.beats_within(rhythm, (0.5, 0.7), (1.2, 1.5)).tolist() == [5]
    assert distribution.beats_within(rhythm, edges_s[-2:]).tolist() == [7]


@pytest.mark.parametrize(("record", "kind"), [("223", "(VT"), ("205", "(VT"), ("106", "(B")])
def test_episodes_agree_with_the_database_rhythm_labels(data, record, kind):
    import wfdb

    path = data / "mitdb" / record
    state = EcgState.new(read_ecg(path), analysis_of(*reference_beats(path)))
    marks = wfdb.read_annotations(path, annotator="atr")
    changes = [
        (s / 360, note)
        for s, note in zip(marks.sample, marks.aux_note, strict=True)
        if note.startswith("(")
    ]
    ours = findings(state).episodes[EpisodeKind.V_RUN if kind == "(VT" else EpisodeKind.V_BIGEMINY]
    theirs = [
        (a, b)
        for (a, note), (b, _) in zip(changes, [*changes[1:], (1806, "")], strict=True)
        if note.strip("\0") == kind
    ]
    assert theirs
    assert all(len(ours.overlapping(*span)) for span in theirs)


stretches = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9)), max_size=6)


@given(stretches, stretches)
def test_span_arithmetic_agrees_with_sets(first, second):
    rows = [spans.union(Span(a, a + n) for a, n in group) for group in (first, second)]
    seconds = [{a + i for a, n in group for i in range(n)} for group in (first, second)]
    left = spans.subtract(*rows)
    assert set(np.flatnonzero(spans.contains(left, np.arange(50) + 0.5))) == seconds[0] - seconds[1]
    assert set(np.flatnonzero(spans.covered_s(left, np.arange(51)))) == seconds[0] - seconds[1]


def test_wording_of_lengths_and_small_shares():
    assert [length(s) for s in (2.44, 59.99, 725, 86_399)] == [
        "2.4 s",
        "1 min",
        "12 min 5 s",
        "24 h",
    ]
    assert [wording.percent(p) for p in (0, 0.001, 99.99, 100)] == ["0%", "<0.1%", ">99.9%", "100%"]
