"""The measurements that a scanner printed on its picture."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sonocor.screen.model import PSV_RANGE_CM_S, Printed
from sonocor.screen.ocr import Line, rows_of

SURE = 0.9
"""The lowest probability at which a digit is taken."""

CM_S_PER_UNIT = {"cm": 1.0, "mm": 0.1, "m": 100.0}
VELOCITY_UNIT = r"(?P<unit>cm|mm|m) ?[/lI|v'1]? ?s(?:ec)?(?![a-z])"
"""In small type the stroke of "cm/s" is read as one of several things."""

_NUMBER = r"(?P<number>-? ?\d+(?: ?[.,] ?\d+)?|-?[.,]\d+)(?![\d.,]*\d)"
_UNIT = rf"(?:{VELOCITY_UNIT}|(?P<other>k?Hz|[cm]m))?"
_VESSEL_BEFORE = r"(?:(?<![a-z])|(?<=[ICE]CA)|(?<=bulb)|(?<=vert)|(?-i:(?<=[a-z])(?=[A-Z]{2})))"
_LABELS = {
    "psv": r"PSV?|VPS|Vs|V ?sys\w*|Peak ?Sys\w*(?: Vel\w*)?|Vmax|Max ?V(?:el)?|Peak(?: ?V(?:el)?)?",
    "edv": r"EDV?|VED|Vd|V ?dia\w*|End ?Dia\w*(?: Vel\w*)?",
    "tamax": r"TA ?max|TAPV|TAMx",
    "unnamed": r"Vel(?:ocity)?(?: ?[AB12](?= ))?|V[12]?(?=[ :=])",
    "ri": r"R[Il1](?=[ :=]|0)",
    "pi": r"P[Il]",
    "s_d": r"S ?/ ?D",
    "rate": r"HR|Heart ?Rate",
    "angle": r"(?:SV ?|Dop\w* ?|Corr\w* ?)?Ang(?:le)?(?: ?Corr\w*)?|AC|θ|∠",
}
_VELOCITIES = ("psv", "edv", "tamax", "unnamed")
_PATTERNS = {
    name: re.compile(
        rf"{_VESSEL_BEFORE}(?:{label}) *[:=]? *{_NUMBER} *{_UNIT}",
        re.IGNORECASE,
    )
    for name, label in _LABELS.items()
}
_DEGREES = re.compile(r"(?<![\w.,])(?P<number>[-+]?\d\d?) ?(?:°|deg)(?! ?[CF]\b)")
_OTHER_ANGLE = re.compile(r"steer|sector|fov|width|scan|tilt|temp|pat\b|tee\b|2D|\bB\b", re.I)
_SHORT_WORDS = re.compile(
    r"(?:[\d+x×] )?(?:(?:[RL]t?|Right|Left|Prox|Mid|Dist|[ICE]CA|Bulb|Vert|Subclav|Ut)[ -]*)*", re.I
)
_LIMITS = {"ri": (0, 2), "pi": (0, 30), "s_d": (0, 100), "rate": (20, 300), "angle": (0, 89)}
_LABEL_TO_VALUE = 9.0
_RI_SLACK, _RATIO_SLACK = 0.03, 0.05


@dataclass(frozen=True)
class _Value:
    """`scale` turns a velocity into cm/s, and is None if no unit follows it."""

    number: float
    scale: float | None
    sure: bool


def printed_in(lines: Sequence[Line]) -> Printed:
    """The values that stand after their labels."""
    rows = rows_of(lines, _LABEL_TO_VALUE)
    found: defaultdict[str, list[_Value]] = defaultdict(list)
    for row in rows:
        for name, value in _values(row):
            found[name].append(value)
    psv, psv_doubt = _velocity(found["psv"], "PSV")
    edv, edv_doubt = _velocity(found["edv"], "EDV")
    if edv is not None:
        edv = edv * math.copysign(1, psv or edv) + 0.0  # never -0.0
    psv = psv and abs(psv)
    ri, s_d, tamax = _only(found, "ri"), _only(found, "s_d"), _velocity(found["tamax"], "")[0]
    doubt = psv_doubt or _implausible(psv, edv, ri, s_d)
    unnamed = found["unnamed"] + (found["psv"] + found["edv"] if doubt else [])
    angle, angle_doubt = _angle(found["angle"], lines)
    return Printed(
        psv_cm_s=None if doubt else psv,
        edv_cm_s=None if doubt else edv,
        tamax_cm_s=tamax and abs(tamax),
        ri=ri,
        pi=_only(found, "pi"),
        s_d_ratio=s_d,
        heart_rate_bpm=_only(found, "rate"),
        angle_deg=angle,
        unnamed_cm_s=tuple(round(abs(v.number) * (v.scale or 1), 2) for v in unnamed if v.sure),
        doubt=" and ".join(filter(None, (doubt or edv_doubt, angle_doubt))),
    )


def is_measurement(line: Line) -> bool:
    """Whether the line is one labelled value, after no more than a few short words of a site."""
    matches = (pattern.search(line.text) for pattern in _PATTERNS.values())
    return any(
        match
        and len(match["number"]) <= len("-100.00")
        and _SHORT_WORDS.fullmatch(line.text[: match.start()])
        and line.text[match.end() :].strip() in ("", "bpm", "°")
        for match in matches
    )


def _values(row: Line) -> Iterator[tuple[str, _Value]]:
    for name, pattern in _PATTERNS.items():
        for match in pattern.finditer(row.text):
            unit = (match["unit"] or "").lower()
            if match["other"] or (name == "unnamed" and not unit):
                continue
            if name == "angle" and _OTHER_ANGLE.search(row.text[: match.start()][-8:]):
                continue
            number = float(match["number"].replace(" ", "").replace(",", "."))
            sure = row.least_sure(*match.span("number")) >= SURE
            broken = re.match(r" ?[A-Za-z]?\d", row.text[match.end() :]) and not unit
            sure &= not (broken and name in _VELOCITIES)
            yield name, _Value(number, CM_S_PER_UNIT.get(unit), sure)


def _velocity(values: Sequence[_Value], name: str) -> tuple[float | None, str]:
    if not values:
        return None, ""
    if not all(value.sure for value in values):
        return None, f"the printed {name} is hard to read"
    if any(value.scale is None for value in values):
        return None, f"the printed {name} has no unit"
    known = {round(value.number * (value.scale or 1), 2) for value in values}
    return (known.pop(), "") if len(known) == 1 else (None, f"more than one {name} is printed")


def _only(found: dict[str, list[_Value]], name: str) -> float | None:
    numbers = {abs(value.number) for value in found[name]}
    if len(numbers) != 1 or not all(value.sure for value in found[name]):
        return None
    low, high = _LIMITS[name]
    return number if low <= (number := numbers.pop()) <= high else None


def _implausible(psv: float | None, edv: float | None, ri: float | None, s_d: float | None) -> str:
    """A lost point or a wrong digit shows when the values are set against each other. Some
    scanners take the RI from the lowest velocity, which can only make it higher."""
    if psv is None:
        return ""
    if not PSV_RANGE_CM_S[0] <= psv <= PSV_RANGE_CM_S[1] or abs(edv or 0) > psv:
        return "the printed velocities are not possible"
    if edv is None or edv <= 0:
        return ""
    by_ri = ri is not None and abs(1 - edv / psv - ri) <= _RI_SLACK
    by_ratio = s_d is not None and abs(psv / edv - s_d) <= _RATIO_SLACK * s_d + 0.05
    if (ri is None and s_d is None) or by_ri or by_ratio:
        return ""
    return "the printed velocities disagree with the printed indices"


def _angle(labelled: Sequence[_Value], lines: Sequence[Line]) -> tuple[float | None, str]:
    """The labelled angle, or else the one figure in degrees that is not said to be another."""
    values = [value for value in labelled if abs(value.number) <= _LIMITS["angle"][1]] or [
        _Value(float(match["number"]), None, row.least_sure(*match.span("number")) >= SURE)
        for row in rows_of(lines, 1.5)
        for match in _DEGREES.finditer(row.text)
        if not _OTHER_ANGLE.search(row.text[: match.start()])
    ]
    angle = _only({"angle": values}, "angle")
    return angle, "the printed angle is unclear" * (bool(values) and angle is None)
