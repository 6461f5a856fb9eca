"""What the cart or recorder itself measured and said, kept to stand beside Sonocor's reading."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from sonocor.core.text import printable

MAX_STATEMENTS = 60
_STATEMENT_CHARACTERS = 300
_MAX_AGE_YEARS = 130

_POSSIBLE = {
    "heart_rate_bpm": (1, 400),
    "pr_ms": (1, 1000),
    "qrs_ms": (1, 500),
    "qt_ms": (1, 1500),
    "qtc_ms": (1, 1500),
    "p_axis_deg": (-360, 360),
    "qrs_axis_deg": (-360, 360),
    "t_axis_deg": (-360, 360),
}
"""Carts write 0, 999, 29999 or -32768 for what they could not measure."""

_ACUTE = r"(?<![a-z])(?:a[ck]ut|aigu|agud)"
_INFARCT = r"(?:\b(?:mi|ima|iam|idm)\b|infar[ckt]|isch?[aäeéq])"
_CRITICAL = re.compile(
    rf"\bcritical\b|\bkritisch|\bstemi\b|{_ACUTE}.*?{_INFARCT}|{_INFARCT}.*?{_ACUTE}"
    r"|injury pattern|complete (?:heart|a-?v) block|(?:third|3rd)[ -]degree"
    r"|a-?v block,? (?:complete|iii)|very high heart rate|extreme (?:tachy|brady)"
    r"|(?<![a-z])(?<!supra[ -])ventricular (?:tachycardia|fibrillation|flutter)|asystol",
    re.I,
)
_DENIED = re.compile(
    r"has replaced[^.;]*$|\b(?:no|not(?! (?:rule|exclude))|without|kein\w*)\b[^,.;]*$", re.I
)
_ENDED = re.compile(r"[^,.;]*no longer", re.I)
_SIGN_OFF = re.compile(r"\W*(?:(?:re)?confirmed|reviewed|electronically signed) (?:by|on)\b", re.I)


@dataclass(frozen=True)
class Recorder:
    """A cart's own measurements and statements. What the file does not give is None or empty.

    `qtc_ms` is by the formula that the cart is set to, most often Bazett's. Axes lie from -180 to
    180. `age_years` is the age that the file states, which matters where it gives no birth date.
    `pacemaker` is whether the file says that the patient has one.
    """

    heart_rate_bpm: float | None = None
    pr_ms: float | None = None
    qrs_ms: float | None = None
    qt_ms: float | None = None
    qtc_ms: float | None = None
    p_axis_deg: float | None = None
    qrs_axis_deg: float | None = None
    t_axis_deg: float | None = None
    statements: tuple[str, ...] = ()
    age_years: float | None = None
    pacemaker: bool = False

    @property
    def reported(self) -> bool:
        """Whether there is any measurement or statement to show."""
        return bool(self.statements) or any(getattr(self, name) is not None for name in _POSSIBLE)

    @property
    def critical_statements(self) -> tuple[str, ...]:
        """Those that a cart flags as critical: an acute infarct, complete block, VT and so on."""
        return tuple(filter(_is_critical, self.statements))

    @property
    def critical(self) -> bool:
        return bool(self.critical_statements)

    @classmethod
    def stated(
        cls,
        statements: Iterable[str] = (),
        age_years: float | None = None,
        pacemaker: bool = False,
        **measured: str | float | None,
    ) -> "Recorder":
        """From a file's own words and numbers, without those that stand for "not measured"."""
        lines = (" ".join(printable(text[:_STATEMENT_CHARACTERS]).split()) for text in statements)
        said = [line for line in lines if re.search(r"\w", line) and not _SIGN_OFF.match(line)]
        possible_age = age_years is not None and 0 <= age_years <= _MAX_AGE_YEARS
        return cls(
            **{name: _measurement(name, value) for name, value in measured.items()},
            statements=tuple(dict.fromkeys(said))[:MAX_STATEMENTS],
            age_years=age_years if possible_age else None,
            pacemaker=pacemaker,
        )


def _is_critical(statement: str) -> bool:
    """Not "no acute infarct", nor "acute MI is no longer present". Each clause counts alone."""
    found = filter(None, (_CRITICAL.match(statement, at) for at in range(len(statement))))
    return any(
        not _DENIED.search(statement[: each.start()]) and not _ENDED.match(statement, each.end())
        for each in found
    )


def _measurement(name: str, stated: str | float | None) -> float | None:
    try:
        value = math.nan if stated is None else float(stated)
    except ValueError:
        return None
    lowest, highest = _POSSIBLE[name]
    if not lowest <= value <= highest:
        return None
    return value - math.copysign(360, value) if "axis" in name and abs(value) > 180 else value
