import csv
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from sonocor.core.errors import SonocorError
from sonocor.core.modality import History
from sonocor.ecg import display, edits, export, marks, report_edits, review, small_print
from sonocor.ecg.claims import topics, verdicts
from sonocor.ecg.findings import findings, intervals_ms
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.modality import MODALITY
from sonocor.ecg.result import BeatClass, Span
from sonocor.ecg.state import ARTEFACT, LETTERS, ChosenStrip, Criteria, EcgState
from sonocor.ecg.templates import templates
from sonocor.formats.recording import EventMark, Recording
from sonocor.study.codec import decode, encode
from support.known_ecg import FS, analysis_of, known, state_of, unseen

N, S, V, F, Q = BeatClass


def do(state, make, *arguments, **options):
    return make(state, *arguments, **options).apply(state)


def accepted(state):
    for topic in topics.topics(state):
        state = verdicts.accept(topic, topic.claims).apply(state)
    return state


def letters(state):
    return "".join(LETTERS[label] for label in state.beats.labels)


@pytest.fixture
def missed():
    """Every tenth beat has another shape, and was called N without much confidence."""
    odd = np.arange(300) % 10 == 5
    shape = np.random.default_rng(0).normal(0, 0.1, (300, 4)) + 2 * odd[:, None]
    return state_of("N" * 300, shape=shape, sure=np.where(odd, 0.6, 0.99)), np.flatnonzero(odd)


def test_the_queue_finds_a_missed_family_and_one_answer_corrects_it(missed):
    state, odd = missed
    first, usual = sorted(review.queue(state), key=lambda check: len(check.members))
    assert (first.members.tolist(), len(usual.members)) == (odd.tolist(), 270)
    edit = edits.relabel(state, np.array([first.index]), V, reach=1)
    corrected = edit.apply(state)
    assert np.flatnonzero(corrected.beats.labels == V).tolist() == odd.tolist()
    assert "29 similar beats" in edit.description
    assert first.index not in [check.index for check in review.queue(corrected)]
    assert letters(state) == "N" * 300


def test_spreading_never_overrides_the_clinician(missed):
    state, odd = missed
    state = do(state, edits.relabel, odd[:1], N, reach=0)
    for index in odd[1:6]:
        state = do(state, edits.relabel, np.array([index]), V, reach=1)
    assert state.beats.labels[odd].tolist() == [N] + [V] * 29


def test_a_picked_beat_corrects_a_few_others_but_never_the_prevailing_rhythm():
    odd = np.arange(300) % 50 == 5
    shape = np.random.default_rng(0).normal(0, 0.1, (300, 4)) + 2 * odd[:, None]
    state = state_of("N" * 300, shape=shape, sure=0.6)
    assert letters(do(state, edits.relabel, np.array([5]), V)).count("V") == 6
    assert letters(do(state, edits.relabel, np.array([6]), V)).count("V") == 1


def test_a_changed_mind_takes_the_followers_back(missed):
    state, odd = missed
    state = do(do(state, edits.relabel, odd[:1], V, reach=1), edits.relabel, odd[:1], N)
    assert letters(state) == "N" * 300


def test_templates_split_relabel_and_merge(missed):
    state, odd = missed
    state = do(state, edits.split, *templates(state.beats))
    _, small = templates(state.beats)
    assert small.members.tolist() == odd.tolist()
    state = do(state, edits.relabel, small.members, ARTEFACT)
    assert findings(state).total_beats == 270
    state = do(state, edits.merge, templates(state.beats))
    assert [(t.label, len(t)) for t in templates(state.beats)] == [(N, 300)]


def test_deleting_makes_a_pause_and_inserting_ends_it():
    state = do(
        state_of("NNNNNN", [1, 1, 1, 1, 2.4, 1]),
        edits.relabel,
        np.array([1]),
        ARTEFACT,
        reach=0,
    )
    assert len(findings(state).episodes[EpisodeKind.PAUSE]) == 2
    state = do(do(state, edits.insert, 5.2, V), edits.insert, 2.05, N)
    assert (letters(state), len(findings(state).episodes[EpisodeKind.PAUSE])) == ("NNNNVNN", 0)
    assert letters(do(state, edits.relabel, np.array([4]), S))[4] == "S"
    assert 4 not in [check.index for check in review.queue(state)]
    with pytest.raises(SonocorError, match="already a beat"):
        edits.insert(state, 5.25, N)


def test_a_beat_can_be_added_to_a_recording_with_none():
    state = do(state_of("", tail_s=10), edits.insert, 5.0, N)
    assert (letters(do(state, edits.relabel, np.array([0]), V)), review.queue(state)) == ("V", [])


def test_stretches_are_set_and_cleared():
    state = do(state_of("NS" * 100, 1.0), marks.mark, EpisodeKind.AF, Span(0.5, 100.5))
    assert findings(state).counts[S] == 50
    state = do(state, marks.clear, Span(50.5, 300))
    assert findings(state).counts[S] == 75
    with pytest.raises(SonocorError, match="Nothing"):
        marks.clear(state, Span(60, 70))


def test_urgent_items_hold_back_the_report_until_seen_and_again_when_changed():
    state = state_of("NVVVNNN", [1, 0.4, 0.4, 0.4, 0.4, 4, 1])
    assert len(MODALITY.unfinished(state, History())) == 2
    state = accepted(state)
    assert MODALITY.unfinished(state, History()) == []
    state = do(state, edits.relabel, np.array([4]), V, reach=0)
    assert [episode.beats for episode in unseen(state)] == [4]


def test_qtc_uses_the_interval_before_the_measured_beat():
    state = marks.record_interval("QT", Span(2.6, 3.0)).apply(state_of("NNNN", [1, 1, 0.64, 1]))
    assert intervals_ms(state) == pytest.approx({"QT": 400, "QTcB": 500, "QTcF": 464.16}, abs=0.01)
    assert "PR, QRS (not measured)" in small_print.not_assessed(state)
    with pytest.raises(SonocorError, match="cannot be a QRS"):
        marks.record_interval("QRS", Span(1, 2))


def test_another_analyser_keeps_the_clinicians_work():
    recording, state = known("N" * 100, 1.0, af=[(0, 40)])
    state = do(do(state, edits.relabel, np.array([2]), V, reach=0), edits.insert, 4.5, F)
    state = do(do(state, marks.clear, Span(0, 5)), marks.mark, EpisodeKind.UNREADABLE, Span(90, 95))
    other = analysis_of(np.arange(1, 101) * FS + 5, [Q] * 100, af=[(0, 60)])
    state = edits.reanalyse(recording, other).apply(state)
    assert letters(state) == "QQVQF" + "Q" * 96
    assert state.stretches(EpisodeKind.AF, EpisodeKind.UNREADABLE).tolist() == [[5, 60], [90, 95]]


def test_an_edited_state_is_stored_whole():
    recording, state = known("NNVVVNSN" * 9, 0.5, started_at=datetime(2026, 3, 1, 9))
    state = accepted(do(state, edits.relabel, np.array([1]), S))
    state = do(
        do(state, report_edits.write_diary, EventMark(3.0, "Dizzy")),
        report_edits.add_strip,
        ChosenStrip(4.0, "A"),
    )
    state = marks.set_criteria(Criteria(pause_s=2.5)).apply(state)
    state = marks.record_interval("PR", Span(0.8, 0.96)).apply(state)
    packed = encode(state)
    again = decode(packed.document, EcgState, packed.arrays.__getitem__)
    assert MODALITY.summary(recording, again) == MODALITY.summary(recording, state)
    assert (again.strips, unseen(again)) == (state.strips, unseen(state))


def test_exports_hold_the_edited_beats(tmp_path):
    import wfdb

    recording, state = known(
        "NNVNNN", 1.0, started_at=datetime(2026, 3, 1, 9), unreadable=[(4.5, 5.5)]
    )
    state = do(do(state, edits.relabel, np.array([1]), ARTEFACT, reach=0), edits.insert, 3.5, S)
    marks = wfdb.read_annotations(
        export.write_wfdb(tmp_path, recording, state).with_suffix(""), annotator="sono"
    )
    assert "".join(marks.symbol) == "NVSN~N~N"
    export.write_csv(tmp_path / "beats.csv", recording, state)
    rows = list(csv.DictReader((tmp_path / "beats.csv").read_text("utf-8-sig").splitlines()))
    assert [row["label"] + row["counted"] for row in rows] == ["N1", "V1", "S1", "N1", "N0", "N1"]
    assert [float(row["rr_ms"] or 0) for row in rows] == [0, 2000, 500, 500, 0, 0]
    assert (rows[2]["clock_time"], rows[2]["set_by"]) == ("2026-03-01T09:00:03.500", "clinician")


def test_display_filters_are_seamless_and_keep_gaps():
    t = np.arange(round(200 * FS)) / FS
    wave = np.sin(2 * np.pi * 10 * t)
    signal = wave + 5 + np.sin(2 * np.pi * 0.05 * t) + np.sin(2 * np.pi * 50 * t)
    signal[round(195 * FS)] = np.nan
    viewer = display.Viewer(
        Recording.from_array(signal, FS), replace(display.BASELINE, mains_hz=50)
    )
    shown = viewer.read(0, 200)[1][0]
    assert np.flatnonzero(np.isnan(shown)).tolist() == [195 * FS]
    assert np.abs(shown - wave)[1000:-2500].max() < 0.01


def test_thinning_keeps_a_spike_of_one_sample():
    samples = np.zeros((1, 100_000), np.float32)
    samples[0, [12_345, 67_890]] = 3, -2
    places, values = display.thinned(samples, 500)
    assert (values.max(), values.min(), values.size) == (3, -2, 1000)
    assert places[values.argmax()] == pytest.approx(12_345, abs=200)
