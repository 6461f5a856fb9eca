"""A reading in a clinician's words, for the window, the report and the terminal alike."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from sonocor.core.finding import CLINICIAN
from sonocor.core.origin import SEXES
from sonocor.ecg.resting.amplitudes import ST_AFTER_J_MS
from sonocor.ecg.resting.codes import NEVER_SOUGHT, Code
from sonocor.ecg.resting.comparison import Comparison
from sonocor.ecg.resting.criteria import conduction, repolarisation, rhythm, voltages
from sonocor.ecg.resting.evidence import WIDE_QRS_MS, Statement, Subject, signed
from sonocor.ecg.resting.reading import Reading
from sonocor.ecg.resting.shape import CLASS_NAMES
from sonocor.ecg.resting.state import Resting
from sonocor.ecg.wording import UNKNOWN, count, unconfirmed
from sonocor.formats.recorder import Recorder

LEAD_COLUMNS = ("Lead", "P", "Q", "Q ms", "R", "S", "R′", "J", f"J+{ST_AFTER_J_MS}", "T")

_SINUS = {Code.SINUS, Code.SINUS_BRADYCARDIA, Code.SINUS_ARRHYTHMIA}


@dataclass(frozen=True)
class Number:
    """`code` is its name in a patient's trends, and `recorders` the cart's own value."""

    code: str
    name: str
    value: float | None
    unit: str
    recorders: float | None = None

    @property
    def text(self) -> str:
        return whole(self.value)

    @property
    def with_unit(self) -> str:
        unit = " ms" if self.unit == "ms" else self.unit
        return self.text if self.value is None else self.text + unit


def whole(value: float | None) -> str:
    return UNKNOWN if value is None else signed(value)


def numbers(reading: Reading, cart: Recorder) -> list[Number]:
    """Rates, intervals and axes. Carts most often correct QT as Bazett did."""
    measured = reading.measured
    intervals = {"PR": cart.pr_ms, "QRS": cart.qrs_ms, "QT": cart.qt_ms, "QTcB": cart.qtc_ms}
    axes = {"P": cart.p_axis_deg, "QRS": cart.qrs_axis_deg, "T": cart.t_axis_deg}
    return [
        Number("heart_rate_mean_bpm", "Heart rate", measured.rate_bpm, "/min", cart.heart_rate_bpm),
        Number("atrial_rate_bpm", "Atrial rate", measured.atrial_bpm, "/min"),
        *(
            Number(f"{name.lower()}_ms", name, ms, "ms", intervals.get(name))
            for name, ms in measured.intervals_ms.items()
        ),
        *(
            Number(f"{name.lower()}_axis_deg", f"{name} axis", degrees, "°", axes[name])
            for name, degrees in measured.axes_deg.items()
        ),
    ]


def change(now: Number, before: Number) -> str:
    """Such as "+24". An axis turns the shorter way."""
    if now.value is None or before.value is None:
        return UNKNOWN
    difference = round(now.value) - round(before.value)
    if now.unit == "°":
        difference = (difference + 180) % 360 - 180
    return f"+{difference}" if difference > 0 else signed(difference)


def lead_rows(reading: Reading) -> list[tuple[str, ...]]:
    """Under `LEAD_COLUMNS`, in mV. Without a calibration there are none."""

    def mv(value: float, wave: bool = True) -> str:
        return UNKNOWN if math.isnan(value) else "" if wave and not value else signed(value, 2)

    leads = reading.measured.leads if reading.measured.calibrated else {}
    return [
        (name, mv(a.p), mv(a.q), f"{a.q_ms:.0f}" if a.q else "", mv(a.r), mv(a.s), mv(a.r2),
         mv(a.j, wave=False), mv(a.st, wave=False), mv(a.t))
        for name, a in leads.items()
    ]  # fmt: skip


def reason(statement: Statement) -> str:
    return "Added by the clinician" if statement.by == CLINICIAN else statement.reason


def urgent_text(reading: Reading) -> str:
    urgent = [f"{each.text}." for each in reading.statements if each.urgent]
    return " ".join(["Urgent:", *urgent]) if urgent else ""


def not_assessed(reading: Reading) -> str:
    return f"Not assessed: {'; '.join(map(str, reading.gaps))}." if reading.gaps else ""


def draft(reading: Reading, comparison: Comparison | None) -> str:
    """A conclusion for the clinician to edit."""
    said = [
        f"The recorder says: {each.reason}."
        if each.code is Code.RECORDER_CRITICAL
        else f"{each.text}."
        for each in reading.statements
    ]
    if said and {each.code for each in reading.statements} <= _SINUS and not reading.gaps:
        said.append("No other abnormality was found.")
    measured = ", ".join(
        f"{each.name} {each.with_unit}"
        for each in numbers(reading, Recorder())
        if each.value is not None and each.name in ("Heart rate", "PR", "QRS", "QTcF", "QRS axis")
    )
    since = f"Since {comparison.day}: {changes(comparison)}" if comparison else ""
    paragraphs = " ".join(said), measured and f"{measured}.", since, not_assessed(reading)
    return "\n".join(filter(None, paragraphs))


def changes(comparison: Comparison) -> str:
    found = " ".join(_changes(comparison)) or "The statements are the same."
    return f"{found} {unconfirmed(comparison.study)}".rstrip()


def _changes(comparison: Comparison) -> Iterator[str]:
    for now, then in comparison.changed:
        urgency = "" if now.urgent == then.urgent else "urgent" if then.urgent else "not urgent"
        yield f"Changed: {now.text} (was {urgency if now.text == then.text else then.text})."
    for heading, statements in (
        ("New", comparison.new),
        ("No longer found", comparison.gone),
        ("Found now, and not assessed then", comparison.unseen_then),
        ("Found then, and not assessed now", comparison.unseen_now),
    ):
        if statements:
            yield f"{heading}: {'; '.join(each.text for each in statements)}."
    for word, sign in ("risen", 1), ("fallen", -1):
        moved = [
            f"{n} {abs(mv):.2f}" for n, mv in comparison.st_changes_mv.items() if sign * mv > 0
        ]
        if moved:
            yield f"The J point has {word} in {', '.join(moved)} mV."
    if comparison.newly_inverted_t:
        yield f"T is newly inverted in {', '.join(comparison.newly_inverted_t)}."


def probabilities_text(reading: Reading) -> str:
    """Not beside an urgent statement, which the shape network does not know and may belie."""
    if not reading.probabilities or urgent_text(reading):
        return ""
    chances = (f"{CLASS_NAMES[name]} {p:.2f}" for name, p in reading.probabilities.items())
    return f"Probabilities, by the beat's shape alone: {', '.join(chances)}."


def method_text(resting: Resting) -> str:
    if resting.median is None:
        return ""
    moved = " The clinician has moved the marks." if resting.marks != resting.found else ""
    beats = count(len(resting.centres_s), "like beat")
    return f"Measured by {resting.model} on the median of {beats}, over all leads at once.{moved}"


def criteria_text(subject: Subject) -> str:
    """The limits that were in force for this patient."""
    if subject.is_child:
        slowest, fastest = rhythm.extreme_bpm(subject)
        return (
            f"The patient is a child, so only rhythm is judged. Urgent: a rate under {slowest} or "
            f"over {fastest}/min, and QTcF from {repolarisation.URGENT_QTC_MS} ms."
        )
    age = (
        "age unknown, taken as adult"
        if subject.age_years is None
        else f"age {int(subject.age_years)}"
    )
    (slowest, fastest), (left, right) = rhythm.EXTREME_BPM, conduction.NORMAL_AXIS_DEG
    return (
        f"Criteria for: {SEXES.get(subject.sex, 'sex unknown').lower()}, {age}. "
        f"Rate {rhythm.BRADYCARDIA_BPM} to {rhythm.TACHYCARDIA_BPM}/min, urgent under {slowest} "
        f"or over {fastest}. PR up to {conduction.LONG_PR_MS} ms. QRS under {WIDE_QRS_MS} ms. "
        f"QTcF under {repolarisation.LONG_QTC_MS[subject.sex]} ms, urgent from "
        f"{repolarisation.URGENT_QTC_MS}. Axis {signed(left)}° to {right}°. ST elevation from "
        f"{repolarisation.ELEVATION_MV} mV in two contiguous leads, or "
        f"{repolarisation.elevation_limit_mv('V2', subject)} mV in V2 and V3. LVH from "
        f"{voltages.SOKOLOW_MV} mV (Sokolow-Lyon) or "
        f"{voltages.CORNELL_MV[subject.sex]} mV (Cornell). Sonocor does not look for: "
        f"{'; '.join(code.text for code in NEVER_SOUGHT)}."
    )
