"""What could not be assessed, so that the lack of a statement is never read as an all-clear."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from enum import Enum

from sonocor.core.text import listed
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.resting.codes import Code
from sonocor.ecg.resting.criteria.rhythm import BRADYCARDIA_BPM
from sonocor.ecg.resting.evidence import Evidence
from sonocor.ecg.resting.leads import contiguous
from sonocor.formats.recording import STANDARD_LEADS


class Topic(Enum):
    """A part of the reading: what a clinician calls it, and the statements that it can give."""

    RATE = "rate", Code.SINUS_BRADYCARDIA, Code.SINUS_TACHYCARDIA
    ATRIA = "atrial fibrillation", Code.AF, Code.POSSIBLE_AF, Code.FLUTTER
    ECTOPY = "ectopic beats", Code.V_ECTOPY, Code.S_ECTOPY, Code.VT
    PR = "PR", Code.AV_BLOCK_1, Code.PR_BORDERLINE, Code.SHORT_PR, Code.PREEXCITATION
    QRS = "QRS", Code.WIDE_QRS, Code.WIDE_TACHYCARDIA
    QT = "QT", Code.LONG_QT, Code.SHORT_QT
    BLOCK = "second- or third-degree block", Code.AV_BLOCK_2, Code.AV_BLOCK_3
    BUNDLES = "bundle branch block", Code.RBBB, Code.INCOMPLETE_RBBB, Code.LBBB
    AXIS = "axis", Code.LEFT_AXIS, Code.RIGHT_AXIS, Code.EXTREME_AXIS, Code.LAFB, Code.LPFB
    ST = "ST segment", Code.ST_ELEVATION, Code.ST_BORDERLINE, Code.ST_DEPRESSION, Code.ST_SHIFT
    T = "T wave", Code.T_ABNORMAL
    Q_WAVES = "Q waves", Code.MI_ANTERIOR, Code.MI_INFERIOR, Code.MI_LATERAL
    VOLTAGES = (
        "voltages", Code.LVH, Code.HIGH_VOLTAGE, Code.RVH, Code.RIGHT_ATRIAL, Code.LOW_VOLTAGE
    )  # fmt: skip

    def __init__(self, text: str, *codes: Code) -> None:
        self.text, self.codes = text, frozenset(codes)


@dataclass(frozen=True)
class Gap:
    """`topics` are unknown in `leads`, or altogether if there are none."""

    topics: tuple[Topic, ...]
    why: str
    leads: tuple[str, ...] = ()

    def __str__(self) -> str:
        named = listed([topic.text for topic in self.topics])
        where = f" in {', '.join(self.leads)}" if self.leads else ""
        return f"{named}{where} ({self.why})"


_BY_LEAD = Topic.ST, Topic.T, Topic.Q_WAVES, Topic.VOLTAGES
_SHAPE = Topic.BUNDLES, Topic.AXIS, *_BY_LEAD
_ANSWERED_BY_A_STATEMENT = Topic.ATRIA, Topic.BLOCK, Topic.QT, Topic.BUNDLES
_EPISODES = {
    Topic.ATRIA: EpisodeKind.AF,
    Topic.ECTOPY: EpisodeKind.V_RUN,
    Topic.BLOCK: EpisodeKind.AV_BLOCK_3,
}
_JUDGED_LEADS = tuple(name for name in STANDARD_LEADS if name != "aVR")


def gaps(seen: Evidence, codes: Set[Code]) -> tuple[Gap, ...]:
    """Each topic with the first reason that hides it. `codes` are the statements that stand."""
    settled = {topic for topic in _ANSWERED_BY_A_STATEMENT if topic.codes & codes}
    found = []
    for gap in (*_of_rhythm(seen, codes), *_of_beat(seen, codes), *_of_leads(seen)):
        if topics := tuple(topic for topic in gap.topics if topic not in settled):
            found.append(Gap(topics, gap.why, gap.leads))
            settled |= set() if gap.leads else set(topics)
    return tuple(found)


def _of_rhythm(seen: Evidence, codes: Set[Code]) -> Iterator[Gap]:
    """AF that is conducted at a usual rate or faster is in no complete block."""
    unassessed = findings(seen.state).unassessed
    conducted = Code.AF in codes and Code.PACED not in codes
    conducted &= (seen.measured.rate_bpm or 0) >= BRADYCARDIA_BPM
    reasons = {topic: unassessed[kind] for topic, kind in _EPISODES.items() if kind in unassessed}
    if conducted:
        reasons.pop(Topic.BLOCK, None)
    for why in dict.fromkeys(reasons.values()):
        yield Gap(tuple(topic for topic in reasons if reasons[topic] == why), why)


def _of_beat(seen: Evidence, codes: Set[Code]) -> Iterator[Gap]:
    measured, intervals = seen.measured, {Topic.PR: "PR", Topic.QRS: "QRS", Topic.QT: "QTcF"}
    if not seen.leads:
        yield Gap((*intervals, *_SHAPE), "no beat could be measured")
    if seen.subject.is_child:
        yield Gap((Topic.RATE, *intervals, *_SHAPE), "adult criteria do not apply to a child")
    if seen.is_ventricular:
        yield Gap((Topic.PR, *_SHAPE), "the beats are paced or ventricular")
    if Code.PREEXCITATION in codes:
        yield Gap((Topic.BUNDLES, *_BY_LEAD), "pre-excitation alters them")
    if Code.LBBB in codes:
        yield Gap(_BY_LEAD, "left bundle branch block alters them")
    if measured.swapped:
        yield Gap((Topic.AXIS,), "the arm leads are swapped")
    if not measured.calibrated:
        yield Gap(_BY_LEAD, "no calibration")
    unmeasured = [topic for topic, name in intervals.items() if measured.intervals_ms[name] is None]
    if measured.marks.t_offset is None:
        unmeasured.append(Topic.T)
    yield Gap(tuple(unmeasured), "not measurable")


def _of_leads(seen: Evidence) -> Iterator[Gap]:
    others = tuple(name for name in seen.resting.leads if name not in STANDARD_LEADS)
    lacking = [
        *([] if seen.has("V1", "I") or seen.has("V1", "V6") else [Topic.BUNDLES]),
        *([] if seen.measured.axes_deg["QRS"] is not None else [Topic.AXIS]),
        *([] if contiguous(list(seen.leads)) else _BY_LEAD),
    ]
    unnamed = len(others) > 2 and others == seen.resting.leads
    yield Gap(tuple(lacking), "the leads have no standard names" if unnamed else "too few leads")
    if missing := tuple(name for name in _JUDGED_LEADS if not seen.has(name)):
        yield Gap(_BY_LEAD, "no usable lead", missing)
    if others:
        yield Gap(_BY_LEAD, "not a standard lead", others)
