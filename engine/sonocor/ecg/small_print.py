"""What a report says of its own limits: what was not assessed, the criteria, and the review."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sonocor.core.text import listed
from sonocor.ecg import facts
from sonocor.ecg.clock import length
from sonocor.ecg.findings import EcgFindings, findings
from sonocor.ecg.kinds import EpisodeKind, Trait, kinds_with
from sonocor.ecg.result import BeatClass
from sonocor.ecg.rules.ectopy import beat_class
from sonocor.ecg.state import LABEL_NAMES, EcgState, SetBy
from sonocor.ecg.visibility import IN_AF
from sonocor.ecg.wording import count

_FEW_LEADS = 3
_DEGREES = {
    EpisodeKind.AV_BLOCK_1: "first-",
    EpisodeKind.AV_BLOCK_2: "second-",
    EpisodeKind.AV_BLOCK_3: "third-",
}


def unassessed(found: EcgFindings) -> dict[str, list[str]]:
    """By reason, what must not be denied."""
    kinds, hides = defaultdict(list), found.visibility
    for kind, reason in found.unassessed.items():
        kinds[reason].append(kind)
    kinds.pop(IN_AF, None)
    nouns = {reason: nouns_of(found, own) for reason, own in kinds.items()}
    if len(found.episodes[EpisodeKind.AF]) and (reason := hides.hides(EpisodeKind.AF)):
        nouns.setdefault(reason, []).append(f"further {EpisodeKind.AF.noun}")
    if hides.hides_everything in nouns:
        nouns[hides.hides_everything] = ["any arrhythmia that is not reported"]
    return {reason: own for reason, own in nouns.items() if own}


def nouns_of(found: EcgFindings, kinds: Sequence[EpisodeKind]) -> list[str]:
    """The patterns of one kind of ectopy go by one name, and so do the degrees of block."""
    degrees = [kind for kind in _DEGREES if kind in kinds]

    def noun(kind: EpisodeKind) -> str:
        if label := beat_class(kind):
            return f"{'further ' * bool(found.counts[label])}{LABEL_NAMES[label].lower()} ectopy"
        if kind not in degrees:
            return kind.noun
        if len(degrees) == len(_DEGREES):
            return "AV block"
        return listed([_DEGREES[each] for each in degrees], "or") + "degree AV block"

    return list(dict.fromkeys(noun(kind) for kind in kinds if kind is not EpisodeKind.POSSIBLE_AF))


def not_assessed(state: EcgState) -> str:
    """So that the report never reads as an all-clear on these."""
    found = findings(state)
    topics = [f"{', '.join(nouns)} ({reason})" for reason, nouns in unassessed(found).items()]
    trend = None if EpisodeKind.ST_SHIFT in found.unassessed else found.wave_trend
    if trend and len(trend.leads) <= _FEW_LEADS:
        topics.append(f"ST changes that {count(len(trend.leads), 'lead')} cannot show")
    topics.append("the shape of T waves")
    measured = facts.usual_intervals_ms(state)
    if unmeasured := [name for name in ("PR", "QRS", "QT") if name not in measured]:
        topics.append(f"{', '.join(unmeasured)} (not measured)")
    if hiding := [kind.noun for kind in kinds_with(Trait.NO_S_BEATS) if len(found.episodes[kind])]:
        topics.append(f"supraventricular beats and HRV during {listed(hiding)}")
    if (unclassified := found.counts[BeatClass.Q]) and not found.too_few_beats:
        topics.append(count(unclassified, "unclassified beat"))
    if unreadable_s := found.episodes[EpisodeKind.UNREADABLE].total_s:
        topics.append(f"{length(unreadable_s)} of unreadable signal")
    return f"Not assessed: {'; '.join(topics)}."


def criteria_text(state: EcgState) -> str:
    criteria, intervals = state.criteria, findings(state).rhythm.rate_intervals
    averaged = f"averaged over {intervals} RR intervals" if intervals > 1 else "from beat to beat"
    return (
        f"Pause: {criteria.pause_s:g} s or more without a QRS in readable signal, urgent from "
        f"{criteria.long_pause_s:g} s. Bradycardia: under {criteria.bradycardia_bpm:g}/min, and "
        f"tachycardia: over {criteria.tachycardia_bpm:g}/min, for {criteria.rate_episode_s:g} s; "
        f"urgent under {criteria.extreme_bradycardia_bpm:g}/min for "
        f"{criteria.extreme_bradycardia_s:g} s, or over {criteria.extreme_tachycardia_bpm:g}/min "
        f"for {criteria.extreme_tachycardia_s:g} s. "
        f"Run: 3 or more in a row, VT or SVT if three pass {criteria.run_tachycardia_bpm:g}/min, "
        f"sustained from {criteria.sustained_s:g} s. Bigeminy and trigeminy: three cycles. "
        f"AF: {criteria.af_s:g} s or more; burden is the share of readable time. "
        f"An episode of rate or AF may be shorter in a brief recording. "
        f"ST shift: {criteria.st_shift_mv:g} mV from the patient's own level. "
        f"Minimum and maximum rate: {averaged}. "
        "Sinus rates and HRV: normal-to-normal intervals outside other rhythms."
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
