"""Rhythm and rate, from the beats as they are labelled now."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sonocor.ecg.episodes import Episode
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.resting.codes import Code
from sonocor.ecg.resting.evidence import (
    ADULT_YEARS,
    FEWEST_PACED,
    Evidence,
    Statement,
    Subject,
    say,
    signed,
)
from sonocor.ecg.resting.measurements import prevails
from sonocor.ecg.result import BeatClass
from sonocor.ecg.state import PACED
from sonocor.ecg.wording import count, episode_size, episode_title

BRADYCARDIA_BPM, TACHYCARDIA_BPM = 60, 100
EXTREME_BPM = (40, 150)
WIDE_TACHYCARDIA_BPM = 120

PREVAILING = frozenset({
    Code.SINUS, Code.SINUS_BRADYCARDIA, Code.SINUS_TACHYCARDIA, Code.SINUS_ARRHYTHMIA,
    Code.ECTOPIC_ATRIAL, Code.AF, Code.POSSIBLE_AF, Code.FLUTTER, Code.SVT, Code.JUNCTIONAL,
    Code.IDIOVENTRICULAR, Code.PACED,
})  # fmt: skip
"""None of these is ruled out where the rhythm is not determined."""

_CHILD_SLOWEST_BPM, _CHILD_FASTEST_BPM = ((1, 80), (6, 60), (ADULT_YEARS, 45)), 220
"""The slowest goes by the age in years that the child is under."""
_SINUS_P_DEG = (-30, 120)
_PASSING_FAST_BPM, _PASSING_CHANGE = 130, 0.15
_REGULAR = 0.1
_ARRHYTHMIA = 0.3
_RHYTHM_LEADS = ("II", "V1")
_CODES = {
    EpisodeKind.POSSIBLE_VF: Code.POSSIBLE_VF,
    EpisodeKind.WIDE_TACHYCARDIA: Code.WIDE_TACHYCARDIA,
    EpisodeKind.V_RUN: Code.VT,
    EpisodeKind.AV_BLOCK_3: Code.AV_BLOCK_3,
    EpisodeKind.NO_CAPTURE: Code.NO_CAPTURE,
    EpisodeKind.PAUSE: Code.PAUSE,
    EpisodeKind.AV_BLOCK_2: Code.AV_BLOCK_2,
    EpisodeKind.POSSIBLE_AF: Code.POSSIBLE_AF,
    EpisodeKind.JUNCTIONAL: Code.JUNCTIONAL,
    EpisodeKind.S_RUN: Code.SVT,
    EpisodeKind.ATRIAL_TACHYCARDIA: Code.SVT,
    EpisodeKind.BRADYCARDIA: Code.EXTREME_BRADYCARDIA,
    EpisodeKind.TACHYCARDIA: Code.EXTREME_TACHYCARDIA,
    EpisodeKind.ST_SHIFT: Code.ST_SHIFT,
    EpisodeKind.UNREADABLE: Code.NO_QRS,
}
_ONLY_IF_FAST_OR_LONG = (
    EpisodeKind.V_RUN, EpisodeKind.S_RUN, EpisodeKind.BRADYCARDIA, EpisodeKind.TACHYCARDIA,
    EpisodeKind.UNREADABLE,
)  # fmt: skip
_UNEVEN = (
    EpisodeKind.AV_BLOCK_2, EpisodeKind.PAUSE, EpisodeKind.AF, EpisodeKind.POSSIBLE_AF,
    EpisodeKind.FLUTTER,
)  # fmt: skip
_NOT_SINUS = (
    EpisodeKind.AF, EpisodeKind.FLUTTER, EpisodeKind.POSSIBLE_AF, EpisodeKind.JUNCTIONAL,
    EpisodeKind.AV_BLOCK_3, EpisodeKind.PACED, EpisodeKind.WIDE_TACHYCARDIA,
)  # fmt: skip


def rhythm(seen: Evidence) -> Iterator[Statement]:
    yield from _episodes(seen)
    found, rate = findings(seen.state), seen.measured.rate_bpm
    if rate is None or found.total_beats < 3:
        beats = f"Only {count(found.total_beats, 'beat')}" if found.total_beats else "No beat"
        yield say(Code.UNDETERMINED_RHYTHM, f"{beats} in readable signal")
        return
    yield from _rate(seen, round(rate))
    yield from _passing_rates(seen, round(rate))
    yield from _prevailing(seen, round(rate))
    for label, code in (BeatClass.V, Code.V_ECTOPY), (BeatClass.S, Code.S_ECTOPY):
        if 0 < found.counts[label] < found.total_beats:
            yield say(code, f"{found.counts[label]} of {found.total_beats} beats")


def _episodes(seen: Evidence) -> Iterator[Statement]:
    """Every urgent episode, and the others that a reader of a short ECG would name."""
    groups: dict[Code, list[Episode]] = defaultdict(list)
    for kind, code in _CODES.items():
        for episode in findings(seen.state).episodes[kind]:
            if episode.subtype or kind not in _ONLY_IF_FAST_OR_LONG:
                groups[code].append(episode)
    for code, episodes in groups.items():
        worst = max(episodes, key=lambda episode: (episode.urgent, episode.duration_s))
        reason = f"{episode_size(worst)}, from {worst.start_s:.1f} s"
        if len(episodes) > 1:
            reason = f"{len(episodes)} times; the worst {reason}"
        texts = {
            Code.PAUSE: episode_title(worst),
            Code.AV_BLOCK_2: worst.name,
            Code.ST_SHIFT: f"Passing {worst.name}",
        }
        statement = say(code, reason, text=texts.get(code, ""), by=seen.state.analysis.model)
        yield replace(statement, urgent=worst.urgent, episodes=tuple(episodes))


def extreme_bpm(subject: Subject) -> tuple[int, int]:
    """The rates beyond which it is urgent."""
    for under_years, slowest in _CHILD_SLOWEST_BPM:
        if subject.age_years is not None and subject.age_years < under_years:
            return slowest, _CHILD_FASTEST_BPM
    return EXTREME_BPM


def _rate(seen: Evidence, rate: int) -> Iterator[Statement]:
    slowest, fastest = extreme_bpm(seen.subject)
    if rate < slowest:
        yield say(Code.EXTREME_BRADYCARDIA, f"{rate}/min, under {slowest}")
    if rate > fastest:
        yield say(Code.EXTREME_TACHYCARDIA, f"{rate}/min, over {fastest}")
    if rate > WIDE_TACHYCARDIA_BPM and seen.is_wide:
        yield say(Code.WIDE_TACHYCARDIA, f"{rate}/min with a QRS of {seen.qrs_ms} ms")


def _passing_rates(seen: Evidence, rate: int) -> Iterator[Statement]:
    """What the mean rate hides, in a strip that is long enough to have more than one rate."""
    beats, criteria = findings(seen.state).rhythm, seen.state.criteria
    slowest, fastest = beats.slowest, beats.fastest
    if beats.rate_intervals == 1 or slowest is None or fastest is None:
        return
    too_fast = _CHILD_FASTEST_BPM if seen.subject.is_child else _PASSING_FAST_BPM
    for code, word, extreme, beyond in (
        (Code.SLOWING, "Slows", slowest, slowest.bpm < criteria.bradycardia_bpm),
        (Code.SPEEDING, "Speeds", fastest, fastest.bpm > too_fast),
    ):
        if beyond and abs(extreme.bpm - rate) > _PASSING_CHANGE * rate:
            reason = f"Over {beats.rate_intervals} RR intervals at {extreme.time_s:.0f} s"
            text = f"{word} to {extreme.bpm:.0f}/min"
            yield say(code, f"{reason}; the mean is {rate}/min", text=text)


def _prevailing(seen: Evidence, rate: int) -> Iterator[Statement]:
    state, found = seen.state, findings(seen.state)
    leads = [name for name in _RHYTHM_LEADS if name in seen.resting.usable]
    rr_ms = 1000 * found.rhythm.rr_s[found.rhythm.linked]
    spread = f"RR from {rr_ms.min():.0f} to {rr_ms.max():.0f} ms, {rate}/min"
    if found.counts[PACED] >= FEWEST_PACED:
        alike = seen.looks_paced and 2 * found.counts[PACED] <= found.total_beats
        beats = f"{found.counts[PACED]} of {found.total_beats} beats"
        yield say(Code.PACED, f"{beats}{', and others of the same shape' * alike}, {rate}/min")
    elif prevails(state, EpisodeKind.PACED) and seen.is_wide:
        yield say(Code.PACED, f"{rate}/min, with a QRS of {seen.qrs_ms} ms, which may be paced")
    elif prevails(state, EpisodeKind.PACED):
        yield say(Code.PACED, f"A spike before each P wave, {rate}/min", text="Atrial paced rhythm")
    if len(found.episodes[EpisodeKind.AF]):
        yield say(
            Code.AF,
            f"No P waves; {spread}{_share(seen, EpisodeKind.AF)}",
            leads,
            by=seen.resting.model,
        )
    if len(found.episodes[EpisodeKind.FLUTTER]):
        waves = f" at {bpm:.0f}/min" if (bpm := seen.resting.atrial_bpm) else ""
        reason = f"Flutter waves{waves}; {spread}{_share(seen, EpisodeKind.FLUTTER)}"
        yield say(Code.FLUTTER, reason, leads, by=seen.resting.model)
    mostly_paced = seen.looks_paced or 2 * found.counts[PACED] > found.total_beats
    if mostly_paced or any(prevails(state, kind) for kind in _NOT_SINUS):
        return
    if prevails(state, EpisodeKind.V_RUN):
        if not len(found.tachycardias(EpisodeKind.V_RUN)):
            yield say(Code.IDIOVENTRICULAR, f"A run of ventricular beats at {rate}/min")
    elif seen.measured.intervals_ms["PR"] is not None:
        yield from _with_p_waves(seen, rate, leads)
    elif not seen.qrs_ms or np.ptp(np.quantile(rr_ms, [0.1, 0.9])) > _REGULAR * np.median(rr_ms):
        yield _undetermined(seen, f"No P wave found; {spread}", leads)
    elif rate > TACHYCARDIA_BPM and not seen.is_wide and not seen.subject.is_child:
        yield say(Code.SVT, f"Regular and narrow at {rate}/min, with no P wave found", leads)
    elif rate < BRADYCARDIA_BPM and not seen.is_wide and len(seen.leads) > 2:
        yield say(Code.JUNCTIONAL, f"Regular and narrow at {rate}/min, with no P wave found", leads)
    else:
        yield _undetermined(seen, f"Regular at {rate}/min, with no P wave found", leads)


def _undetermined(seen: Evidence, reason: str, leads: list[str]) -> Statement:
    """Beside pacing or a run, it is the rest that has no name."""
    found = findings(seen.state)
    runs = any(len(found.tachycardias(kind)) for kind in (EpisodeKind.V_RUN, EpisodeKind.S_RUN))
    text = "Underlying rhythm not determined" * (runs or found.counts[PACED] >= FEWEST_PACED)
    return say(Code.UNDETERMINED_RHYTHM, reason, leads, text)


def _with_p_waves(seen: Evidence, rate: int, leads: list[str]) -> Iterator[Statement]:
    axis, (lowest, highest) = seen.measured.axes_deg["P"], _SINUS_P_DEG
    reason = f"{rate}/min, with a P wave before the QRS"
    inverted = seen.where(lambda lead: lead.p < 0, ("II", "aVF"))
    if axis is not None and not lowest <= axis <= highest and len(inverted) == 2:
        yield say(Code.ECTOPIC_ATRIAL, f"{rate}/min, P axis {signed(axis)}°", inverted)
        return
    if seen.subject.is_child or BRADYCARDIA_BPM <= rate <= TACHYCARDIA_BPM:
        yield say(Code.SINUS, reason, leads)
    else:
        slow = rate < BRADYCARDIA_BPM
        yield say(Code.SINUS_BRADYCARDIA if slow else Code.SINUS_TACHYCARDIA, reason, leads)
    found = findings(seen.state)
    nn_ms = 1000 * found.rhythm.rr_s[found.nn]
    explained = any(_passing_rates(seen, rate)) or any(len(found.episodes[k]) for k in _UNEVEN)
    if len(nn_ms) > 3 and not explained and np.ptp(nn_ms) > _ARRHYTHMIA * nn_ms.mean():
        yield say(
            Code.SINUS_ARRHYTHMIA, f"RR from {nn_ms.min():.0f} to {nn_ms.max():.0f} ms", leads
        )


def _share(seen: Evidence, kind: EpisodeKind) -> str:
    share = findings(seen.state).time_pct(kind) or 0
    return "" if share > 95 else f"; {share:.0f}% of the time"
