"""The grades of an internal carotid stenosis, and the thresholds that lead to them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sonocor.core.anatomy import Vessel
from sonocor.core.errors import SonocorError


class Criteria(StrEnum):
    IAC = "IAC 2021"
    SRU = "SRU 2003"
    UK = "UK 2009"
    OWN = "The laboratory's own"


class Grade(StrEnum):
    NORMAL = "Normal"
    UNDER_50 = "Under 50%"
    FROM_50 = "50–69%"
    FROM_70 = "70% or more"
    STENT_FROM_50 = "50–79%"
    STENT_FROM_80 = "80% or more"
    NEAR_OCCLUSION = "Near occlusion"
    OCCLUSION = "Occlusion"


NATIVE_BANDS = (Grade.UNDER_50, Grade.FROM_50, Grade.FROM_70)
STENT_BANDS = (Grade.UNDER_50, Grade.STENT_FROM_50, Grade.STENT_FROM_80)
SEVERE = (Grade.FROM_70, Grade.STENT_FROM_80, Grade.NEAR_OCCLUSION)
RAISED_CM_S: dict[Vessel, float] = {
    Vessel.CCA: 180,
    Vessel.ECA: 200,
    Vessel.VERTEBRAL: 140,
    Vessel.SUBCLAVIAN: 240,
}
"""Sonocor's convention for the vessels that have no agreed criteria."""


class Bounds(NamedTuple):
    """Two thresholds, and whether a value on each belongs to the band above it."""

    low: float
    high: float
    from_low: bool = True
    from_high: bool = False

    def band(self, value: float) -> int:
        over_low = value >= self.low if self.from_low else value > self.low
        return over_low + (value >= self.high if self.from_high else value > self.high)

    def span(self, band: int) -> str:
        """A band in words."""
        low, high = f"{self.low:g}", f"{self.high:g}"
        return (
            f"under {low}" if self.from_low else f"{low} or less",
            f"{'from' if self.from_low else 'over'} {low} to {'under ' * self.from_high}{high}",
            f"{high} or more" if self.from_high else f"over {high}",
        )[band]

    def shown(self, value: float, decimals: int) -> str:
        """The value, with as many more decimals as keep it from rounding onto a threshold."""
        while decimals < 4 and round(value, decimals) != value:
            if round(value, decimals) not in (self.low, self.high):
                break
            decimals += 1
        return f"{value:z.{decimals}f}"


@dataclass(frozen=True)
class Thresholds:
    """Where 50% begins, and above what a stenosis is 70% or more. Velocities are in cm/s."""

    psv_50_cm_s: float = 125
    psv_70_cm_s: float = 230
    ratio_50: float = 2
    ratio_70: float = 4
    edv_50_cm_s: float = 40
    edv_70_cm_s: float = 100

    def check(self) -> None:
        for name, low, high, (least, most) in (
            ("PSV", self.psv_50_cm_s, self.psv_70_cm_s, (80, 500)),
            ("ICA/CCA ratio", self.ratio_50, self.ratio_70, (1, 8)),
            ("EDV", self.edv_50_cm_s, self.edv_70_cm_s, (20, 200)),
        ):
            if not least <= low < high <= most:
                raise SonocorError(
                    f"The thresholds of the {name} must be {least} to {most}, "
                    "and that for 70% must be the higher."
                )


@dataclass(frozen=True)
class Rules:
    """The PSV decides among `grades`, and the ratio and the EDV support it."""

    psv: Bounds
    ratio: Bounds
    edv: Bounds | None = None
    grades: tuple[Grade, Grade, Grade] = NATIVE_BANDS


STENT = Rules(Bounds(220, 340, True, True), Bounds(2.7, 4.15, True, True), None, STENT_BANDS)
IAC_BORDERLINE_CM_S = 125
ST_MARYS_DECILES = (
    (30, "90% or more"),
    (22, "80–89%"),
    (14, "70–79%"),
    (11, "60–69%"),
    (8, "50–59%"),
)
_NASCET = " (NASCET percentages)"
_PUBLISHED = {
    Criteria.IAC: Rules(Bounds(180, 230), Bounds(2, 4), Bounds(40, 100)),
    Criteria.SRU: Rules(Bounds(125, 230), Bounds(2, 4), Bounds(40, 100)),
    Criteria.UK: Rules(Bounds(125, 230, False), Bounds(2, 4, False)),
}


def rules_of(criteria: Criteria, own: Thresholds) -> Rules:
    return _PUBLISHED.get(criteria) or Rules(
        Bounds(own.psv_50_cm_s, own.psv_70_cm_s),
        Bounds(own.ratio_50, own.ratio_70),
        Bounds(own.edv_50_cm_s, own.edv_70_cm_s),
    )


def describe(criteria: Criteria, own: Thresholds, stent: bool = False) -> str:
    """The criteria in force, for the report."""
    name = criteria.lower() if criteria is Criteria.OWN else criteria
    text = f"Criteria: {name}{_NASCET * (criteria is not Criteria.OWN)}, at 60° or less."
    text += f" {_bands(rules_of(criteria, own))}"
    if criteria is Criteria.IAC:
        text += (
            f" From {IAC_BORDERLINE_CM_S} cm/s, significant plaque with a ratio of 2 or more is"
            " also 50–69%."
        )
    if criteria is Criteria.UK:
        steps = ", ".join(str(ratio) for ratio, _ in reversed(ST_MARYS_DECILES))
        text += (
            f" St Mary's ratio (ICA PSV over CCA EDV) suggests 50 to 90% from {steps}:"
            " Sonocor's convention, after Oates 2009."
        )
    if stent:
        text += f" In a stent, by Sonocor's convention after Lal 2008: {_bands(STENT)}"
    return f"{text} Near occlusion and occlusion are judged from the image."


def _bands(rules: Rules) -> str:
    by_psv = "; ".join(f"{rules.psv.span(band)}, {rules.grades[band].lower()}" for band in range(3))
    supports = [("ICA/CCA ratio", rules.ratio), *([("EDV", rules.edv)] if rules.edv else [])]
    named = " and the ".join(f"{name} ({by.low:g}, {by.high:g})" for name, by in supports)
    return f"PSV in cm/s: {by_psv}; supported by the {named}."
