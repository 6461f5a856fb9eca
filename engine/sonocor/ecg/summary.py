"""The drafted summary, and the statements of what was assessed and how."""

from collections import defaultdict

import numpy as np

from sonocor.ecg.clock import length
from sonocor.ecg.episodes import Kind
from sonocor.ecg.findings import Findings, findings, intervals_ms
from sonocor.ecg.result import BeatClass
from sonocor.ecg.state import EcgState, SetBy
from sonocor.ecg.wording import count, diary_line, episode_size, percent, urgent_name, whole

_DIARY_ENTRIES_TOLD = 5


def draft(state: EcgState) -> str:
    """A summary for the clinician to edit. The gravest findings come first."""
    found = findings(state)
    overall = [f"{length(state.duration_s)} of ECG, {percent(found.readable_pct)} readable."]
    overall += _possible_vf(found)
    if found.rhythm.mean_bpm is None:
        beats = {0: "No beats were", 1: "Only one beat was"}.get(
            found.total_beats, f"Only {found.total_beats} isolated beats were"
        )
        overall.append(f"{beats} found, so no heart rate or rhythm can be given.")
        paragraphs = [overall + _pauses(found, deny=False)]
    elif found.af_burden_pct is None:
        rate = whole(found.rhythm.mean_bpm, "/min")
        overall.append(
            f"Only {found.total_beats} beats were found, at {rate}: too few to judge the rhythm."
        )
        paragraphs = [overall + _pauses(found, deny=False)]
    else:
        paragraphs = [
            overall + _rate(found),
            _af(found) + _pauses(found),
            _ectopy(found, BeatClass.V) + _ectopy(found, BeatClass.S) + _paced(found),
        ]
    paragraphs += [_intervals(state) + _diary(state), [not_assessed(state)]]
    return "\n".join(" ".join(sentences) for sentences in paragraphs if sentences)


def urgent_text(state: EcgState) -> str:
    """The urgent items in one line, or nothing if there are none."""
    groups, parts = defaultdict(list), []
    for episode in findings(state).urgent:
        groups[urgent_name(episode, state.criteria)].append(episode)
    for name, (worst, *others) in groups.items():
        where = f"{episode_size(worst)} at {state.clock.time(worst.start_s)}"
        parts.append(
            f"{name} × {len(others) + 1:,}, longest {where}." if others else f"{name}, {where}."
        )
    return " ".join(["Urgent:", *parts]) if parts else ""


def not_assessed(state: EcgState) -> str:
    """So that the report never reads as an all-clear on these."""
    found = findings(state)
    topics = ["ST segment and T wave", "conduction block", "atrial flutter", "pacemaker function"]
    if unmeasured := [name for name in ("PR", "QRS", "QT") if name not in state.intervals]:
        topics.append(f"{', '.join(unmeasured)} (not measured)")
    if len(found.episodes[Kind.AF]):
        topics.append("supraventricular beats and HRV during AF")
    if unreadable_s := found.episodes[Kind.UNREADABLE].total_s:
        topics.append(f"{length(unreadable_s)} of unreadable signal")
    return f"Not assessed: {'; '.join(topics)}."


def criteria_text(state: EcgState) -> str:
    criteria, intervals = state.criteria, findings(state).rhythm.rate_intervals
    averaged = f"averaged over {intervals} RR intervals" if intervals > 1 else "from beat to beat"
    return (
        f"Pause: {criteria.pause_s:g} s or more without a QRS in readable signal, urgent from "
        f"{criteria.long_pause_s:g} s. Bradycardia: under {criteria.bradycardia_bpm:g}/min, and "
        f"tachycardia: over {criteria.tachycardia_bpm:g}/min, for {criteria.rate_episode_s:g} s. "
        f"Run: 3 or more in a row, VT or SVT above {criteria.run_tachycardia_bpm:g}/min, "
        f"sustained from {criteria.sustained_s:g} s. Bigeminy and trigeminy: three cycles. "
        f"AF: {criteria.af_s:g} s or more; burden is the share of readable time. "
        f"An episode of rate or AF may be shorter in a brief recording. "
        f"Minimum and maximum rate: {averaged}. "
        "HRV: normal-to-normal intervals outside AF."
    )


def review_text(state: EcgState) -> str:
    """Which analyser labelled the beats, and how much of its work the clinician changed."""
    own, followed = (
        int(np.count_nonzero(state.beats.set_by == who.value))
        for who in (SetBy.CLINICIAN, SetBy.SPREAD)
    )
    text = f"Beats were labelled by {state.analysis.model}. "
    if not own:
        return text + "No label has been set or confirmed by the clinician."
    text += f"The clinician set or confirmed {count(own, 'label')}"
    return text + (f", and {followed:,} more followed by similarity." if followed else ".")


def _possible_vf(found: Findings) -> list[str]:
    episodes = found.episodes[Kind.POSSIBLE_VF]
    if not len(episodes):
        return []
    return [
        f"Possible ventricular flutter or fibrillation: {count(len(episodes), 'episode')}, "
        f"{length(episodes.total_s)} in all, from {found.state.clock.time(episodes[0].start_s)}."
    ]


def _rate(found: Findings) -> list[str]:
    rhythm = found.rhythm
    assert rhythm.slowest
    assert rhythm.fastest
    sentences = [
        f"{count(found.total_beats, 'beat')} at a mean of {whole(rhythm.mean_bpm, '/min')} "
        f"({rhythm.slowest.bpm:.0f} to {rhythm.fastest.bpm:.0f})."
    ]
    for kind in Kind.BRADYCARDIA, Kind.TACHYCARDIA:
        if len(episodes := found.episodes[kind]):
            sentences.append(f"{kind.capitalize()} for {length(episodes.total_s)}.")
    return sentences


def _af(found: Findings) -> list[str]:
    episodes = found.episodes[Kind.AF]
    if not len(episodes):
        return ["No atrial fibrillation was found."]
    if found.all_af:
        return ["Atrial fibrillation throughout."]
    return [
        f"Atrial fibrillation for {percent(found.af_burden_pct)} of the readable time, in "
        f"{count(len(episodes), 'episode')} (longest {episode_size(episodes.longest())})."
    ]


def _pauses(found: Findings, deny: bool = True) -> list[str]:
    episodes, limit = found.episodes[Kind.PAUSE], f"of {found.state.criteria.pause_s:g} s or more"
    if not len(episodes):
        return [f"No pause {limit}."] if deny else []
    longest = episodes.longest()
    return [
        f"{count(len(episodes), 'pause')} {limit} (longest {length(longest.duration_s)}, at "
        f"{found.state.clock.time(longest.start_s)})."
    ]


def _ectopy(found: Findings, label: BeatClass) -> list[str]:
    origin, fast_name = (
        ("ventricular", "VT") if label is BeatClass.V else ("supraventricular", "SVT")
    )
    if found.burden_pct(label) is None:
        return []
    if not found.counts[label]:
        where = " outside AF" if label is BeatClass.S and len(found.episodes[Kind.AF]) else ""
        return [f"No {origin} ectopic beats were found{where}."]
    run = Kind[f"{label.name}_RUN"]
    couplets, runs = found.episodes[Kind[f"{label.name}_COUPLET"]], found.episodes[run]
    groups = [
        count(len(group), noun)
        for group, noun in ((couplets, "couplet"), (runs, "run"))
        if len(group)
    ]
    sentences = [
        f"{count(found.counts[label], f'{origin} ectopic beat')} "
        f"({percent(found.burden_pct(label))})"
        + (f", with {' and '.join(groups)}." if groups else ".")
    ]
    if len(fast := found.tachycardias(run)):
        sustained = np.count_nonzero(fast.duration_s >= found.state.criteria.sustained_s)
        sentences.append(
            f"{count(len(fast), 'episode')} of {fast_name}, {sustained or 'none'} sustained "
            f"(longest {episode_size(fast.longest())})."
        )
    return sentences


def _paced(found: Findings) -> list[str]:
    share = found.burden_pct(BeatClass.Q) or 0
    return [f"{percent(share)} of the beats were paced or unclassified."] if share >= 1 else []


def _intervals(state: EcgState) -> list[str]:
    measured = [f"{name} {ms:.0f} ms" for name, ms in intervals_ms(state).items()]
    return [f"{', '.join(measured)}."] if measured else []


def _diary(state: EcgState) -> list[str]:
    if len(state.diary) > _DIARY_ENTRIES_TOLD:
        return [f"The diary has {len(state.diary)} entries, listed with their rhythm."]
    return [f"Diary, {diary_line(state, entry)}." for entry in state.diary]
