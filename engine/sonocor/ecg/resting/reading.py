"""A resting ECG read: measurements, statements, and what could not be assessed.

Screen, report and JSON all format this.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from sonocor.core.finding import CLINICIAN, RECORDER
from sonocor.core.modality import History
from sonocor.ecg.findings import as_seen, findings
from sonocor.ecg.resting.codes import NEVER_SOUGHT, TECHNICAL, Code
from sonocor.ecg.resting.criteria import conduction, repolarisation, voltages
from sonocor.ecg.resting.criteria.rhythm import PREVAILING, rhythm
from sonocor.ecg.resting.evidence import Evidence, Statement, Subject, say
from sonocor.ecg.resting.gaps import Gap, gaps
from sonocor.ecg.resting.measurements import Measurements, measure
from sonocor.ecg.resting.shape import CLASS_NAMES, CLASSES
from sonocor.ecg.resting.state import Fault, Review
from sonocor.ecg.state import EcgState

STRIP_S = 15
"""A recording longer than this is reported with its counts of beats and episodes as well."""

_LEAST_READABLE_PCT = 80
_UNLIKE_NORMAL = 0.2
_DISCORDANT_QRS_MS = 140
_PLACES = {code: place for place, code in enumerate(Code)}
_HARMLESS = {
    Code.SINUS, Code.SINUS_BRADYCARDIA, Code.SINUS_TACHYCARDIA, Code.SINUS_ARRHYTHMIA,
    Code.V_ECTOPY, Code.S_ECTOPY, Code.AF, Code.FLUTTER,
}  # fmt: skip
"""These do not explain why the shape network finds a median beat abnormal."""


@dataclass(frozen=True, eq=False)
class Reading:
    """`statements` stand, and `removed` are those that the clinician took out.

    `probabilities` are those of PTB-XL's five classes, or empty where they are withheld. `gaps`
    are what could not be assessed.
    """

    subject: Subject
    measured: Measurements
    statements: tuple[Statement, ...]
    removed: tuple[Statement, ...]
    probabilities: dict[str, float]
    gaps: tuple[Gap, ...]

    @property
    def waiting(self) -> list[Statement]:
        """The urgent statements that the clinician has neither accepted nor removed."""
        return [each for each in self.statements if each.urgent and not each.accepted]

    def could_show(self, statement: Statement) -> bool:
        """Whether this ECG was searched for what a statement on another ECG says."""
        undetermined = any(each.code is Code.UNDETERMINED_RHYTHM for each in self.statements)
        if statement.code in NEVER_SOUGHT or (undetermined and statement.code in PREVAILING):
            return False
        return not any(
            statement.code in topic.codes
            for gap in self.gaps
            if not gap.leads or not statement.leads or set(gap.leads) & set(statement.leads)
            for topic in gap.topics
        )


def read(state: EcgState, history: History) -> Reading:
    """The state must have been measured."""
    assert state.resting is not None
    return _read(state, Subject.of(state.resting.recorder, history))


@lru_cache(maxsize=8)
def _read(state: EcgState, subject: Subject) -> Reading:
    assert state.resting is not None
    seen, review = Evidence(state, state.resting, measure(state), subject), state.resting.review
    said: dict[Code, Statement] = {}
    for statement in _proposed(seen):
        first = said.setdefault(statement.code, statement)
        said[statement.code] = replace(first, urgent=first.urgent or statement.urgent)
    removed = [each for each in said.values() if _is_removed(each, state, review)]
    standing = {code: each for code, each in said.items() if each not in removed}
    for code in review.added:
        standing.setdefault(code, say(code, "", by=CLINICIAN))
    ordered = sorted(
        (replace(each, accepted=_is_accepted(each, state, review)) for each in standing.values()),
        key=lambda each: (each.code not in TECHNICAL, not each.urgent, _PLACES[each.code]),
    )
    return Reading(
        subject,
        seen.measured,
        tuple(ordered),
        tuple(each for each in removed if each.code not in standing),
        {name: seen.probabilities[name] for name in CLASSES if seen.probabilities},
        gaps(seen, standing.keys()),
    )


def _is_removed(statement: Statement, state: EcgState, review: Review) -> bool:
    """An urgent episode that has come since brings the statement back."""
    urgent = {as_seen(episode) for episode in statement.episodes if episode.urgent}
    return statement.key in review.removed and urgent <= set(state.seen)


def _is_accepted(statement: Statement, state: EcgState, review: Review) -> bool:
    """One that stands for urgent episodes is accepted when each of them has been seen."""
    if urgent := {as_seen(episode) for episode in statement.episodes if episode.urgent}:
        return urgent <= set(state.seen)
    return statement.code in review.added or statement.key in review.accepted


def _proposed(seen: Evidence) -> list[Statement]:
    said = [*_technical(seen), *rhythm(seen)]
    if critical := seen.resting.recorder.critical_statements:
        said.append(say(Code.RECORDER_CRITICAL, "; ".join(critical), by=RECORDER))
    said += repolarisation.qt(seen)
    if not seen.subject.is_child and seen.leads:
        said += _of_shape(seen)
    chances = seen.probabilities
    if chances and chances["NORM"] < _UNLIKE_NORMAL and {s.code for s in said} <= _HARMLESS:
        likeliest = max(CLASSES[1:], key=chances.__getitem__)
        reason = f"{CLASS_NAMES[likeliest]}: probability {chances[likeliest]:.2f}"
        said.append(say(Code.ABNORMAL_SHAPE, reason, by=seen.resting.model))
    return said


def _technical(seen: Evidence) -> Iterator[Statement]:
    if seen.measured.swapped:
        reason = f"{seen.measured.swapped}. Check the electrodes and record again"
        yield say(Code.LIMB_LEAD_REVERSAL, reason, ("I", "aVR", "aVL"))
    faults = dict(zip(seen.resting.leads, seen.resting.faults, strict=True))
    groups = {fault: [n for n in faults if faults[n] is fault] for fault in Fault if fault}
    problems = [
        f"{'Every lead' if len(leads) == len(faults) > 1 else ', '.join(leads)} {fault}"
        for fault, leads in groups.items()
        if leads
    ]
    if (readable_pct := findings(seen.state).readable_pct) < _LEAST_READABLE_PCT:
        problems.append(f"{100 - readable_pct:.0f}% of the time unreadable")
    if problems:
        yield say(Code.POOR_QUALITY, "; ".join(problems), (n for n in faults if faults[n]))


def _of_shape(seen: Evidence) -> list[Statement]:
    """A criterion is applied only where the conduction, as the clinician has it, allows."""
    review, ventricular = seen.resting.review, seen.is_ventricular
    said = [] if ventricular else [*conduction.av_conduction(seen)]
    if not ventricular and Code.PREEXCITATION not in {each.code for each in said}:
        said += conduction.bundles(seen)
    codes = {*(each.code for each in said if each.key not in review.removed), *review.added}
    altered = ventricular or bool(codes & {Code.LBBB, Code.PREEXCITATION})
    if not ventricular:
        said += conduction.axis(seen, with_lbbb=altered)
    if seen.measured.calibrated:
        very_wide = Code.WIDE_QRS in codes and seen.qrs_ms >= _DISCORDANT_QRS_MS
        said += repolarisation.st_elevation(seen, discordant=altered or very_wide)
        if not altered:
            said += repolarisation.st_depression_and_t(seen, with_rbbb=Code.RBBB in codes)
            said += [*voltages.chambers(seen), *voltages.infarcts(seen)]
    return said


def telling_start_s(state: EcgState) -> float:
    """Where the ten seconds shown in all leads begin: at the gravest episode, or else at the first
    beats that went into the median."""
    wanted_s = 0.0
    if urgent := findings(state).urgent:
        wanted_s = urgent[0].start_s - 1
    elif state.resting and len(state.resting.centres_s):
        wanted_s = state.resting.centres_s[0] - 2
    return float(max(min(wanted_s, state.duration_s - 10) // 1, 0))
