import numpy as np
import pytest

from sonocor.ecg import edits, facts, marks, report_edits, small_print, summary
from sonocor.ecg.claims import strips, topics, verdicts
from sonocor.ecg.claims.underlying import sinus_rates, underlying
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind, Subtype, Trait
from sonocor.ecg.result import BeatClass, Span
from sonocor.ecg.state import ChosenStrip, EcgState
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import EventMark
from support import long_ecg
from support.known_ecg import state_of, unseen

PATTERN = "N" * 200 + "VVVVV" + "N" * 100 + "VVV" + "N" * 50 + "SSSS" + "N" * 60 + "V" + "N" * 600
RR_S = np.array([{"N": 1.0, "V": 0.4, "S": 0.45}[letter] for letter in PATTERN])
RR_S[120:150], RR_S[460:490], RR_S[305:308], RR_S[700:800] = 1.2, 0.75, 0.3, 0.5


@pytest.fixture
def state():
    return state_of(PATTERN, RR_S, af=[(690, 750)])


def topic(state, name):
    return next(each for each in topics.topics(state) if each.name == name)


def accepted(state):
    for each in topics.topics(state):
        state = verdicts.accept(each, each.claims).apply(state)
    return state


def ruled(state, episodes, words):
    options = verdicts.on_episodes(state, list(episodes))
    return next(each for each in options if each.words.startswith(words)).edit().apply(state)


def titles(state):
    return [strip.title for strip in strips.printed(state)]


def test_every_time_that_the_figures_quote_is_on_a_strip_of_the_queue(data, tmp_path):
    records = ["205", "209", "223", "231", "202", "201", "232"]
    recording = read_ecg(long_ecg.joined(data, tmp_path, records))
    state = EcgState.new(recording, long_ecg.annotated(data, records))
    claims = [claim for each in topics.topics(state) for claim in each.claims]
    shown = [strips.strip_of(state, claim) for claim in claims]
    quoted = [fact for own in facts.facts(state).values() for fact in own if fact.extreme]
    assert len(quoted) >= 9
    for fact in quoted:
        assert any(each.start_s <= fact.time_s <= each.end_s for each in shown), fact
    assert {strip.key for strip in strips.printed(state)} <= {claim.key for claim in claims}
    present = {kind for kind, episodes in findings(state).episodes.items() if len(episodes)}
    assert {claim.episode.kind for claim in claims if claim.episode} == present


def test_nothing_is_signed_until_each_claim_was_on_screen(state):
    assert topics.unfinished(state)[0] == "Look at “VT” under Review (2 episodes)."
    assert "Atrial fibrillation, SVT, Rhythm and rate" in topics.unfinished(state)[1]
    vt = topic(state, "VT")
    half = verdicts.accept(vt, vt.claims[:1]).apply(state)
    assert len(unseen(half)) == 2
    assert not unseen(verdicts.accept(vt, vt.claims[1:]).apply(half))
    assert topics.unfinished(accepted(state)) == []


def test_an_episode_that_becomes_the_worst_must_be_seen_though_its_group_was_accepted():
    pattern = "".join("N" * 40 + "V" * beats for beats in range(3, 13)) + "NNN"
    state = accepted(state_of(pattern, [0.4 if letter == "V" else 1 for letter in pattern]))
    state = ruled(state, [findings(state).episodes[EpisodeKind.V_RUN].longest()], "Normal")
    assert not unseen(state)
    (new,) = (c for c in topic(state, "VT").claims if c.seen not in state.seen)
    assert new.episode.beats == 9
    assert topics.unfinished(state)


def test_af_is_shown_and_printed_at_its_onset_and_its_end(state):
    claims = topic(state, "Atrial fibrillation").claims
    assert [(claim.title.split()[0], claim.centre_s) for claim in claims] == [
        ("Onset", 690),
        ("End", 750),
    ]
    assert all(claim.title in titles(state) for claim in claims)
    throughout = state_of("N" * 400, 1.0, af=[(0, 400.5)])
    assert not any(title.startswith(("Onset", "End")) for title in titles(throughout))


def test_the_sinus_extremes_leave_out_every_arrhythmia(state):
    sinus = sinus_rates(findings(state))
    assert (sinus.slowest.bpm, sinus.fastest.bpm) == pytest.approx((50, 80), abs=0.1)
    rates = {fact.name: fact.value for fact in facts.facts(state)["Heart rate"]}
    assert rates["Maximum in atrial fibrillation"] == "120/min"


def test_like_events_are_rejected_together_in_one_step(state):
    vt, af = topic(state, "VT").episodes, topic(state, "Atrial fibrillation").episodes
    assert verdicts.on_episodes(state, list(vt))[1].words == "Supraventricular: label 8 beats S"
    assert findings(ruled(state, vt, "Supraventricular")).counts[BeatClass.V] == 1
    noise = findings(ruled(state, vt, "Noise"))
    assert (noise.counts[BeatClass.V], noise.urgent) == (1, ())
    assert findings(ruled(state, af, "Not atrial")).af_burden_pct == 0
    flutter = findings(ruled(state, af, "Atrial flutter"))
    assert (flutter.af_burden_pct, flutter.episodes[EpisodeKind.FLUTTER].total_s) == (0, 60)


def test_many_runs_are_grouped_by_shape_so_that_noise_is_judged_apart():
    pattern = ("N" * 10 + "VVV") * 40 + "N"
    labels, run = np.array(list(pattern)), np.arange(len(pattern)) // 13
    shape = np.random.default_rng(0).normal(0, 0.2, (len(pattern), 4))
    shape[labels == "V", (run % 4 == 0)[labels == "V"].astype(int)] += 3
    state = state_of(pattern, np.where(labels == "V", 0.4, 1.0), shape=shape)
    urgent = [(each.name, len(each.episodes)) for each in topics.topics(state) if each.urgent]
    assert urgent == [("VT, shape 1", 30), ("VT, shape 2", 10)]
    assert not unseen(accepted(state))


def test_an_answer_says_what_it_will_move_and_leaves_accepted_vt_alone():
    pattern = ("N" * 30 + "V") * 12 + "NVVVVN"
    state = state_of(pattern, [0.4 if letter == "V" else 1 for letter in pattern], sure=0.6)
    before, after = (
        verdicts.with_followers(each, np.array([30]), BeatClass.F, reach=1)
        for each in (state, accepted(state))
    )
    moved = findings(before.edit().apply(state)).counts[BeatClass.F] - 1
    assert (before.words, moved > 11) == (f"{moved} V to F", True)
    assert after.words == "11 V to F"


@pytest.mark.parametrize("kind", [k for k in marks.MARKABLE if Trait.HIDES_BEATS not in k.traits])
def test_a_marked_rhythm_is_reviewed_and_never_denied_or_unassessed(kind):
    plain = state_of("N" * 1000, 1.0)
    state = marks.mark(plain, kind, Span(100, 900)).apply(plain)
    draft = summary.draft(state).lower()
    assert kind.noun.lower() in draft
    assert f"no {kind.noun.lower()}" not in draft
    assert kind.noun not in small_print.not_assessed(state).split(" during ")[0]
    assert any(c.episode and c.episode.kind is kind for t in topics.topics(state) for c in t.claims)
    assert (underlying(findings(state)).kind is kind) == (Trait.NO_HRV in kind.traits)


def test_block_comes_before_brief_vt_and_a_marked_type_sets_its_urgency(state):
    def main(subtype):
        edit = marks.mark(state, EpisodeKind.AV_BLOCK_2, Span(20, 60), subtype)
        return summary.main_finding(edit.apply(state))

    assert main(Subtype.MOBITZ_2)[0].startswith(
        "Second-degree AV block, Mobitz II: 4.1% of the time"
    )
    assert main(Subtype.MOBITZ_1)[0].startswith("VT: 2 episodes")
    assert summary.main_finding(state_of("", tail_s=2)) == (
        "Cannot be assessed: too few beats.",
        False,
    )


def test_with_no_episode_the_main_finding_is_ectopy_or_rate_and_never_a_bare_all_clear():
    def main(*arguments, **details):
        return summary.main_finding(state_of(*arguments, **details))[0]

    assert main("NNNNNNNNNV" * 50) == "50 ventricular ectopic beats (10%)."
    assert main("N" * 400, 1.5).startswith("Bradycardia for 9 min")
    assert main("N" * 1000, 1.0, unreadable=[(0, 500.25)]).endswith(
        "in the 50% that could be read."
    )
    assert main("Q" * 500).startswith("Cannot be assessed")


def test_strips_are_removed_replaced_ordered_and_titled(state):
    def do(edit, *arguments):
        return edit(state, *arguments).apply(state)

    first, second, third, *rest = titles(state)
    state = do(report_edits.remove_strips, strips.printed(state)[:1])
    assert titles(state) == [second, third, *rest]
    state = do(report_edits.move_strip, strips.printed(state)[0], 1)
    state = do(report_edits.title_strip, strips.printed(state)[0], "Mine")
    state = do(report_edits.add_strip, ChosenStrip(50, "Instead"), strips.printed(state)[1])
    assert titles(state) == ["Mine", "Instead", *rest]
    state = do(report_edits.title_strip, strips.printed(state)[0], "")
    assert set(titles(report_edits.restore_strips().apply(state))) == {
        first,
        second,
        third,
        "Instead",
        *rest,
    }


def test_a_title_stays_with_its_episode_and_goes_when_that_does(state):
    state = report_edits.title_strip(state, strips.printed(state)[0], "Worst VT").apply(state)
    state = edits.relabel(state, np.arange(200, 205), BeatClass.N, reach=0).apply(state)
    assert "Worst VT" not in titles(state)
    assert titles(state)[0].startswith("VT, 3 beats")


def test_false_sinus_rhythm_between_episodes_of_af_is_put_right_in_one_step():
    state = state_of("N" * 1000, 1.0, af=[(0, 400), (500, 1000)])
    claim = next(each for each in topic(state, "Rhythm and rate").claims if "sinus" in each.title)
    (verdict,) = (
        each
        for each in verdicts.on_moments(state, [claim])
        if each.words == "Atrial fibrillation throughout the recording"
    )
    state = verdict.edit().apply(state)
    assert summary.rhythm_text(state).startswith("Atrial fibrillation throughout.")
    assert "inus" not in " ".join(titles(state)) + summary.draft(state)


def test_a_lesser_pause_is_never_called_the_longest():
    rr_s = np.ones(400)
    rr_s[[100, 200, 300]] = 2.2, 4, 2.4
    state = state_of("N" * 400, rr_s)
    assert "Shorter pause: 2 episodes, longest 2.4 s" in summary.draft(state)
    assert "Pause, 2.4 s (the longest of the rest)" in titles(state)


def test_the_main_finding_prints_first_though_a_diary_entry_shows_it(state):
    state = report_edits.add_entries(state, [EventMark(210, "Faint")]).apply(state)
    assert titles(state)[0].startswith("“Faint” at 00:03:30: VT (5 beats")


def test_af_that_ends_in_a_pause_has_its_beats_on_the_strip():
    state = state_of("N" * 400, np.r_[np.ones(200), 4, np.ones(199)], af=[(50, 204.6)])
    strip = strips.strip_of(state, topic(state, "Atrial fibrillation").claims[1])
    assert strip.start_s < 199 < 204.6 < strip.end_s


def test_a_wide_tachycardia_is_called_vt_in_one_step():
    state = state_of("N" * 1000, 0.4, wide_tachycardia=[(100, 160)])
    wide = findings(state).episodes[EpisodeKind.WIDE_TACHYCARDIA]
    assert [each.name for each in findings(ruled(state, wide, "Ventricular")).urgent] == [
        "Sustained VT"
    ]
