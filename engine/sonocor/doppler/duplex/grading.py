"""The grade of one internal carotid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sonocor.core.anatomy import Segment, Side, Site, Vessel
from sonocor.doppler.duplex import criteria
from sonocor.doppler.duplex.criteria import Criteria, Grade, Rules
from sonocor.doppler.duplex.readings import Reading, Readings, for_the_ratio, of_vessel
from sonocor.doppler.duplex.worksheet import Patency, Seen, Worksheet

LOW_PSV_CM_S = 30
NO_DIASTOLIC_FLOW_CM_S = 4
HIGH_RESISTANCE_RI = 0.9
"""These three are Sonocor's convention for a flow that is too poor to be called mild."""

_FROM_IMAGE = {Seen.NEAR_OCCLUSION: Grade.NEAR_OCCLUSION, Seen.OCCLUSION: Grade.OCCLUSION}
_POOR_RUN_OFF = {Patency.NARROW: "is narrow", Patency.NO_FLOW: "has no flow"}


@dataclass(frozen=True)
class Assessment:
    """One side. `grade` is None if none can be given, and `reason` says why, or why this one.

    `cautions` are findings that disagree with it. A `provisional` grade rests on velocity alone,
    until the clinician says what the image shows. `poor_flow` asks about an occlusion.
    """

    grade: Grade | None
    reason: str
    ratio: float | None = None
    cautions: tuple[str, ...] = ()
    overridden: bool = False
    provisional: bool = False
    poor_flow: bool = False

    @property
    def headline(self) -> str:
        return self.grade or ("Near or distal occlusion?" if self.poor_flow else "Not graded")


def rules_for(sheet: Worksheet, side: Side) -> Rules:
    stented = sheet.of(side).seen is Seen.STENT
    return criteria.STENT if stented else criteria.rules_of(sheet.criteria, sheet.thresholds)


def assess(
    sheet: Worksheet, rows: Readings, side: Side, unplaced: Sequence[Reading] = ()
) -> Assessment:
    """`unplaced` are the spectra with no site yet, which may be of this artery."""
    said, rules = sheet.of(side), rules_for(sheet, side)
    ica = of_vessel(rows, Site(side, Vessel.ICA))
    cca = for_the_ratio(rows, Site(side, Vessel.CCA))
    psv = ica.trusted_psv_cm_s
    ratio = round(psv / cca.trusted_psv_cm_s, 6) if psv and cca.trusted_psv_cm_s else None
    result = replace(_by_criteria(sheet, rows, side, ratio, unplaced), ratio=ratio)
    if result.grade in (Grade.NORMAL, *rules.grades):
        band = 0 if result.grade is Grade.NORMAL else rules.grades.index(result.grade)
        cautions = (
            *_by_other_measures(sheet, rows, side, ratio, band),
            *_by_image(sheet, side, band),
        )
        result = replace(result, cautions=cautions)
    elif result.grade is Grade.OCCLUSION and ica.psv_cm_s:
        flow = f"Flow of {ica.psv_cm_s:.0f} cm/s is entered for an occluded ICA."
        result = replace(result, cautions=(flow,))
    if not (said.override and said.seen):
        return result
    why = f": {said.override_reason.rstrip('. ')}" if said.override_reason.strip() else ""
    by_criteria = (result.grade or "no grade").lower()
    reason = f"Set by the clinician{why}. By the criteria: {by_criteria}. {result.reason}"
    return Assessment(said.override, reason, ratio, result.cautions, overridden=True)


def st_marys_ratio(rows: Readings, side: Side) -> float | None:
    """The internal carotid's PSV over the common carotid's EDV, rounded down to a tenth."""
    psv = of_vessel(rows, Site(side, Vessel.ICA)).trusted_psv_cm_s
    cca = for_the_ratio(rows, Site(side, Vessel.CCA))
    usable = cca.trusted_psv_cm_s and (cca.edv_cm_s or 0) > NO_DIASTOLIC_FLOW_CM_S
    return int(10 * psv / cca.edv_cm_s + 1e-6) / 10 if psv and cca.edv_cm_s and usable else None


def _by_criteria(
    sheet: Worksheet, rows: Readings, side: Side, ratio: float | None, unplaced: Sequence[Reading]
) -> Assessment:
    seen, rules = sheet.of(side).seen, rules_for(sheet, side)
    ica = of_vessel(rows, Site(side, Vessel.ICA))
    if seen in _FROM_IMAGE:
        return Assessment(_FROM_IMAGE[seen], "Judged from the image by the clinician.")
    if (psv := ica.trusted_psv_cm_s) is None:
        return Assessment(None, f"No usable ICA PSV: {ica.doubt}." if ica.doubt else "No ICA PSV.")
    band = rules.psv.band(psv)
    if band == 0 and (sign := _sign_of_poor_flow(sheet, rows, side)):
        reason = f"{sign}, which suggests near or distal occlusion and allows no mild grade."
        return Assessment(None, reason, poor_flow=True)
    if seen is Seen.ENDARTERECTOMY:
        return Assessment(None, "The criteria do not hold after an endarterectomy.")
    if higher := _may_be_higher(rules, band, of_vessel(rows, Site(side, Vessel.BULB)), unplaced):
        return Assessment(None, higher)
    reason = f"PSV {rules.psv.shown(psv, 0)} cm/s is {rules.psv.span(band)}"
    if seen is None:
        reason += "; what the image shows has not been stated."
        return Assessment(rules.grades[band], reason, provisional=True)
    if seen is Seen.STENT:
        return Assessment(rules.grades[band], f"{reason}, in a stent.")
    if seen is Seen.NO_PLAQUE:
        if band:
            return Assessment(None, f"{reason}, but no plaque is seen: look for another cause.")
        return Assessment(Grade.NORMAL, f"{reason}, and no plaque is seen in it.")
    borderline = (
        sheet.criteria is Criteria.IAC and band == 0 and psv >= criteria.IAC_BORDERLINE_CM_S
    )
    if borderline and seen is Seen.SIGNIFICANT_PLAQUE and ratio and rules.ratio.band(ratio):
        reason += f", but with significant plaque and a ratio of {rules.ratio.shown(ratio, 1)}."
        return Assessment(Grade.FROM_50, reason)
    return Assessment(rules.grades[band], f"{reason}, with plaque.")


def _may_be_higher(rules: Rules, band: int, bulb: Reading, unplaced: Sequence[Reading]) -> str:
    """What forbids the grade of this band. A jet at the ICA's origin is often named the bulb's."""
    for other in unplaced:
        if other.picture and rules.psv.band(other.psv_cm_s or 0) > band:
            number, higher = other.picture.number, other.psv_cm_s
            return f"Picture {number} shows {higher:.0f} cm/s, and has no label."
    if band == 0 and rules.psv.band(bulb.psv_cm_s or 0) == 2:
        return "The jet in the bulb allows no mild grade."
    unknown = [other.picture for other in unplaced if other.picture and other.psv_cm_s is None]
    if band == 0 and unknown:
        return f"Picture {unknown[0].number} has no label and no PSV, and may show a stenosis."
    return ""


def _sign_of_poor_flow(sheet: Worksheet, rows: Readings, side: Side) -> str:
    if (distal := sheet.of(side).distal) in _POOR_RUN_OFF:
        return f"The distal ICA {_POOR_RUN_OFF[distal]}"
    ica = of_vessel(rows, Site(side, Vessel.ICA))
    segments = [reading for site, reading in rows.items() if site.whole == Site(side, Vessel.ICA)]
    for reading in (ica, *segments):
        edv = _end_diastole(reading)
        if reading.psv_cm_s and edv is not None and edv <= NO_DIASTOLIC_FLOW_CM_S:
            return f"The ICA's flow of {reading.psv_cm_s:.0f}/{edv:z.0f} cm/s stops in diastole"
    if (ica.psv_cm_s or 0) < LOW_PSV_CM_S:
        return f"The ICA's PSV is only {ica.psv_cm_s:.0f} cm/s"
    cca = for_the_ratio(rows, Site(side, Vessel.CCA))
    edv = _end_diastole(cca)
    if cca.psv_cm_s and edv is not None and 1 - edv / cca.psv_cm_s > HIGH_RESISTANCE_RI:
        return f"The CCA's flow of {cca.psv_cm_s:.0f}/{edv:z.0f} cm/s meets a high resistance"
    return ""


def _end_diastole(reading: Reading) -> float | None:
    """Where the scanner gave no EDV, the trace may still show that there is none."""
    if reading.edv_cm_s is None and reading.picture:
        return reading.picture.traced_cm_s[1]
    return reading.edv_cm_s


def _by_other_measures(
    sheet: Worksheet, rows: Readings, side: Side, ratio: float | None, band: int
) -> Iterator[str]:
    rules = rules_for(sheet, side)
    ica, bulb = (of_vessel(rows, Site(side, vessel)) for vessel in (Vessel.ICA, Vessel.BULB))
    for name, value, bounds, decimals in (
        ("The ICA/CCA ratio", ratio, rules.ratio, 1),
        ("The EDV", ica.edv_cm_s, rules.edv, 0),
    ):
        if value is not None and bounds and (other := bounds.band(value)) != band:
            shown = bounds.shown(value, decimals)
            yield f"{name} of {shown} suggests {rules.grades[other].lower()}."
    cca = for_the_ratio(rows, Site(side, Vessel.CCA)).site
    if ratio and cca and cca.segment is Segment.PROXIMAL:
        yield "The ratio rests on the proximal CCA, and needs the distal."
    if rules.psv.band(bulb.psv_cm_s or 0) > band:
        yield f"The bulb's PSV of {bulb.psv_cm_s:.0f} cm/s suggests a higher grade."
    if sheet.criteria is Criteria.UK and rules is not criteria.STENT:
        ratio = st_marys_ratio(rows, side)
        deciles = (name for least, name in criteria.ST_MARYS_DECILES if (ratio or 0) >= least)
        if ratio and (decile := next(deciles, "under 50%" * bool(band))):
            yield f"St Mary's ratio of {ratio:g} suggests {decile}."


def _by_image(sheet: Worksheet, side: Side, band: int) -> Iterator[str]:
    said = sheet.of(side)
    if band == 0 and said.seen is Seen.SIGNIFICANT_PLAQUE:
        yield "Significant plaque is seen, but the velocity is not raised."
    if band == 0 and (said.reduction_percent or 0) >= 50:
        yield f"The diameter is reduced by {said.reduction_percent:g}%, but the PSV is not raised."
    if band and said.distal in _POOR_RUN_OFF:
        yield "The state of the distal ICA suggests near or distal occlusion."
    if band and sheet.of(side.other).seen in _FROM_IMAGE:
        yield "The other side is occluded or nearly so, which may raise this PSV."
