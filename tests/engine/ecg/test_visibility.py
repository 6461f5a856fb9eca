"""Nothing that could not have been seen is denied, or counted as zero, in any output."""

from dataclasses import replace

import numpy as np
import pytest

from sonocor.core.modality import History
from sonocor.ecg import comparison, export, facts, marks, small_print, summary
from sonocor.ecg.claims import diary
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind, Trait, kinds_with
from sonocor.ecg.modality import MODALITY
from sonocor.ecg.result import BeatClass, Span, WaveTrend
from sonocor.formats.recording import EventMark
from sonocor.report.ecg import charts, tables
from support.known_ecg import FS, known, state_of
from support.measured import measurements_of

PLAIN = state_of("N" * 4000, 1.0)
BLIND = {
    "unclassified": (known("Q" * 4000, 1.0), "VS"),
    "a third unclassified": (known("NNQ" * 1400, 1.0), "VS"),
    "paced": (known("P" * 4000, 1.0), "S"),
    "nearly all AF": (known("N" * 4000, 1.0, af=[(0, 3900)]), "S"),
    "unreadable": (known("N" * 4000, 1.0, unreadable=[(0, 4001)]), "VS"),
    "mostly unreadable": (known("N" * 4000, 1.0, unreadable=[(500.25, 4001)]), "VS"),
}


def analysed_as(state, **changes):
    return replace(state, analysis=replace(state.analysis, **changes))


def with_waves(state, qrs_ms=90, qtcf_ms=400, pr_ms=160):
    times_s = np.arange(10, state.duration_s, 20.0)
    columns = (np.full(len(times_s), ms, np.float32) for ms in (pr_ms, qrs_ms, 400, qtcf_ms))
    return analysed_as(
        state,
        wave_trend=WaveTrend(times_s, *columns, np.zeros((len(times_s), 1), np.float32), (0,)),
        p_waves=state.analysis.samples - round(0.16 * FS),
        looked_for=kinds_with(Trait.SOUGHT),
    )


@pytest.mark.parametrize("case", BLIND)
def test_hidden_ectopy_is_zero_nowhere(case):
    (recording, state), letters = BLIND[case]
    result, tiles = export.as_json(recording, state), {n: v for n, v, _ in facts.headlines(state)}
    recorded = {each.code for each in MODALITY.findings(state, History())}
    compared, hours = comparison.then_and_now(state, PLAIN), tables.hour_by_hour(findings(state))
    for letter in letters:
        heading = {"V": "Ventricular", "S": "Supraventricular"}[letter]
        code = letter.lower()
        assert result[f"{code}_burden_pct"] is None
        assert f"{code}_run" in result["cannot_be_assessed"]
        assert tiles[f"{letter} beats"] == "–"
        assert not any(fact.value.startswith("0") for fact in facts.facts(state)[heading])
        assert not recorded & {f"{code}_beats", f"{code}_runs", f"{code}_burden_pct"}
        assert compared[f"{letter} burden"] == ("Not assessed", "0%")
        assert hours.rows[0][hours.header.index(letter)] == "–"
        assert f"No {heading.lower()}" not in summary.draft(state)
    assert compared["VT"][0] == ("Not assessed" if "V" in letters else "0")
    assert (
        summary.main_finding(state)[0].startswith("Cannot") == ("V" in letters) or "unread" in case
    )
    assert " 0 " not in charts.rate_trend(findings(state), ()).caption


@pytest.mark.parametrize("case", ["unreadable", "mostly unreadable"])
def test_a_holter_that_is_mostly_unreadable_denies_no_rhythm(case):
    (_, state), _ = BLIND[case]
    assert {fact.value for fact in facts.facts(state)["Rhythm"]} == {"Cannot be assessed"}
    assert comparison.then_and_now(state, PLAIN)["Longest pause"] == ("Not assessed", "None")
    assert not {"pauses", "af_burden_pct"} & {
        each.code for each in measurements_of(MODALITY, state)
    }
    assert ("Pauses", "–", "not assessed") in facts.headlines(state)
    assert "No pause" not in summary.draft(state)
    assert "any arrhythmia that is not reported" in small_print.not_assessed(state)


def test_what_is_found_in_part_of_a_recording_is_told_as_such():
    state = state_of("NNNV" * 1000, 1.0, unreadable=[(1000.25, 4001)])
    assert summary.main_finding(state)[0] == "At least 250 ventricular ectopic beats (25%)."
    assert summary.rhythm_text(state).startswith("Sinus rhythm wherever it could be read")
    few = state_of("Q" * 999 + "V", 1.0)
    assert findings(few).burden_pct(BeatClass.V) is None
    assert ("V beats", "1", "or more") in facts.headlines(few)


def test_unclassified_beats_deny_no_af():
    (_, state), _ = BLIND["a third unclassified"]
    assert findings(state).af_burden_pct is None
    assert summary.rhythm_text(state).startswith("Unclassified rhythm")


def test_no_pause_is_denied_until_a_stretch_with_no_qrs_is_called_a_loose_lead():
    state = state_of("N" * 400, np.r_[np.ones(200), 20, np.ones(199)], unreadable=[(200.5, 219.5)])
    assert "No pause" not in summary.draft(state)
    state = marks.mark(state, EpisodeKind.UNREADABLE, Span(200, 220)).apply(state)
    assert "No pause of 2 s or more" in summary.draft(state)


def test_two_beats_deny_nothing():
    state = state_of("NN")
    assert [value for _, value, _ in facts.headlines(state)[1:5]] == ["–"] * 4


def test_a_class_that_the_analyser_cannot_give_is_not_denied():
    chances = PLAIN.analysis.probabilities * np.array([1, 0, 1, 0, 0], np.float16)
    found = findings(analysed_as(PLAIN, probabilities=chances))
    assert (found.burden_pct(BeatClass.V), found.burden_pct(BeatClass.S)) == (0, None)


def test_a_rhythm_that_only_a_clinician_can_mark_has_no_burden_until_then():
    marked = marks.mark(PLAIN, EpisodeKind.JUNCTIONAL, Span(0, 400.05)).apply(PLAIN)
    assert comparison.then_and_now(PLAIN, marked)["Junctional rhythm"] == ("Not assessed", "10%")


def test_no_zero_stands_alone_beside_what_it_could_be():
    flutter = state_of("N" * 400, 1.0, flutter=[(0, 400.5)])
    assert ("AF burden", "0%", "flutter 100%") in facts.headlines(flutter)
    wide = state_of("N" * 400, 1.0, wide_tachycardia=[(0, 60)])
    assert comparison.then_and_now(PLAIN, wide)["Wide-complex tachycardia"][1] == "1"


def test_sinus_rhythm_is_only_presumed_without_p_waves():
    seen = with_waves(PLAIN)
    assert summary.rhythm_text(seen).startswith("Sinus rhythm")
    unseen = analysed_as(seen, p_waves=seen.analysis.p_waves[::9])
    assert summary.rhythm_text(unseen).startswith("Presumed sinus rhythm")
    assert "ST changes that 1 lead cannot show" in small_print.not_assessed(seen)


def test_a_long_qt_or_pr_is_no_all_clear():
    def main(**waves):
        return summary.main_finding(with_waves(PLAIN, **waves))[0]

    assert (
        main()
        == main(qtcf_ms=530, qrs_ms=160)
        == "No run, pause or sustained arrhythmia was found."
    )
    assert main(qtcf_ms=530) == "Long QT: QTcF 530 ms."
    assert main(qtcf_ms=660, qrs_ms=130).endswith("660 ms, or 630 allowing for the wide QRS.")
    assert main(pr_ms=280).startswith("First-degree AV block")
    now_and_then = np.resize([280.0] * 15 + [np.nan] * 10, 200)
    assert main(pr_ms=now_and_then).startswith("First-degree AV block")


def test_a_vt_whose_mean_rate_is_slow_says_why_it_is_one():
    state = state_of("NVVVVVVN", [1, 1, 0.9, 0.9, 0.5, 0.5, 0.9, 1])
    assert "VT: 6 beats, 81/min (over 100/min only in part)" in summary.urgent_text(state)


def test_a_long_qt_is_told_whatever_the_rhythm():
    in_af = with_waves(state_of("N" * 4000, 1.0, af=[(0, 3900)]), qtcf_ms=560)
    assert "Long QT: QTcF 560 ms." in summary.draft(in_af)
    assert summary.main_finding(in_af)[0].endswith("Also long QT.")


@pytest.mark.parametrize(
    ("letters", "unreadable", "borne"),
    [
        ("N", [(at + 40.25, at + 200.25) for at in range(0, 4000, 200)], False),
        ("NNNNQQ", [], False),
        ("N", [(1000.25, 4100)], True),
    ],
    ids=["scraps", "unclassified", "a lead that fell off"],
)
def test_hrv_and_intervals_need_signal_that_can_bear_them(letters, unreadable, borne):
    recording, state = known((letters * 4000)[:4000], 1.0, unreadable=unreadable)
    state = with_waves(state)
    result = export.as_json(recording, state)
    assert (result["hrv"] is not None) == (result["wave_trend"]["QT_ms"] is not None) == borne
    assert ("median QT" in summary.draft(state)) == borne


def test_only_an_urgent_pause_is_believed_in_scraps():
    rr_s = np.ones(4000)
    rr_s[[10, 210]] = 2.2, 5
    lost = [(at + 40.25, at + 200.25) for at in range(0, 4000, 200)]
    state = state_of("N" * 4000, rr_s, unreadable=lost)
    assert findings(state).episodes[EpisodeKind.PAUSE].duration_s == pytest.approx([5])
    assert summary.rhythm_text(state).startswith("Only scraps could be read")


@pytest.mark.parametrize(
    ("qrs_ms", "shape", "wide"), [(110, 0, False), (110, 1, True), (140, 0, True)]
)
def test_a_tachycardia_of_the_patients_own_narrow_beat_is_not_wide(qrs_ms, shape, wide):
    rr_s = np.r_[np.ones(400), np.full(100, 0.44), np.ones(100)]
    state = with_waves(state_of("N" * 600, rr_s, wide_tachycardia=[(400.2, 444)]), qrs_ms)
    template = np.where(rr_s < 1, shape, 0).astype(np.int32)
    state = replace(state, beats=replace(state.beats, template=template))
    assert len(findings(state).episodes[EpisodeKind.WIDE_TACHYCARDIA]) == wide


@pytest.mark.parametrize(
    ("letter", "words"), [("Q", "in unclassified beats"), ("P", "in paced rhythm")]
)
def test_a_symptom_is_not_cleared_by_beats_that_hide_the_rhythm(letter, words):
    state = state_of("N" * 2000 + letter * 100 + "N" * 2000, 1.0)
    state = replace(state, diary=(EventMark(2050, "Dizzy"),))
    assert diary.symptoms(state) == f"1 entry {words}."
