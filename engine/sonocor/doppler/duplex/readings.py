"""Each site's velocities: typed, or else from the scanner's report, its pictures or their trace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from sonocor.core.anatomy import PROTOCOL, SITES, Segment, Site, Vessel
from sonocor.doppler.agreement import differences, differs
from sonocor.doppler.duplex.pictures import Picture, overlap, same_values
from sonocor.doppler.duplex.worksheet import Entry, Worksheet
from sonocor.doppler.findings import STEEPEST_ANGLE_DEG, highest_cm_s
from sonocor.formats.structured_report import Measurement

_STEEP = "the angle is over 60°"
_CCA_FOR_THE_RATIO = (Segment.DISTAL, None, Segment.MID, Segment.PROXIMAL)


class Source(StrEnum):
    TYPED = "typed"
    REPORT = "report"
    PRINTED = "printed"
    TRACED = "traced"


@dataclass(frozen=True)
class Reading:
    """Velocities in cm/s: the scanner's as it gives them, and traced ones in whole numbers.

    `doubt` says why the PSV cannot be used to grade. `flags` are what disagrees with the values,
    and `unsure` is printed text that the clinician must look at. `remark` is anything else.
    `faster` is an earlier reading of the same row of the common carotid, with a higher PSV.
    """

    site: Site | None = None
    source: Source = Source.TYPED
    psv_cm_s: float | None = None
    edv_cm_s: float | None = None
    angle_deg: float | None = None
    picture: Picture | None = None
    doubt: str = ""
    flags: tuple[str, ...] = ()
    unsure: str = ""
    remark: str = ""
    faster: "Reading | None" = None

    @property
    def trusted_psv_cm_s(self) -> float | None:
        return None if self.doubt else self.psv_cm_s

    @property
    def at_least_cm_s(self) -> float:
        """The PSV, or where that is in doubt, the most that its picture shows."""
        if self.picture and self.source is Source.TRACED and self.doubt:
            return highest_cm_s(self.picture.study.state, self.picture.findings)
        return self.psv_cm_s or 0

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.doubt, self.unsure, *self.flags)))


Readings = dict[Site, Reading]


def row_of(site: Site) -> Site:
    """The worksheet keeps the segments of the common and the internal carotid apart."""
    return site if site in PROTOCOL else site.whole


def candidates(pictures: Sequence[Picture], reported: Sequence[Measurement]) -> list[Reading]:
    """Each measurement of the scanner's report, checked against its pictures, and then each
    spectrum that is not one of those."""
    spectra = [picture for picture in pictures if picture.measures_flow]
    reported = [each for each in reported if not _relabelled(each, spectra)]
    shows = {picture.number: _measurement_shown(picture, reported) for picture in spectra}
    of_report = [
        _of_report(each, [picture for picture in spectra if shows[picture.number] is each])
        for each in reported
    ]
    return of_report + [reading_of(picture) for picture in spectra if shows[picture.number] is None]


def readings(sheet: Worksheet, pictures: Sequence[Picture], found: Sequence[Reading]) -> Readings:
    """The one reading that stands in each row that has any, in the protocol's order."""
    rows = {}
    for site in sorted({*SITES, *PROTOCOL}, key=in_order):
        here = [each for each in found if each.site and row_of(each.site) == site]
        if entry := sheet.entry(site):
            here = _of_entry(entry, pictures)
        if here:
            rows[site] = _among(here, latest=site.vessel is Vessel.CCA)
    return rows


def of_vessel(rows: Readings, site: Site) -> Reading:
    """What stands for a whole vessel: its highest PSV."""
    found = [reading for row, reading in rows.items() if row.whole == site]
    return _highest(found) if found else Reading(site)


def for_the_ratio(rows: Readings, cca: Site) -> Reading:
    """The common carotid as near to its distal end as it was measured."""
    found = (rows.get(replace(cca, segment=segment)) for segment in _CCA_FOR_THE_RATIO)
    return next((reading for reading in found if reading and reading.psv_cm_s), Reading(cca))


def reading_of(picture: Picture, traced: bool = False) -> Reading:
    """What the scanner printed, or else Sonocor's trace."""
    state, printed = picture.study.state, picture.screen.printed
    trace = _traced(picture)
    if traced:
        return trace
    psv, edv = printed.psv_cm_s, printed.edv_cm_s
    if psv is None and not trace.doubt:
        psv = _borne_out(printed.unnamed_cm_s, trace.psv_cm_s)
        edv = edv if edv is not None else _borne_out(printed.unnamed_cm_s, trace.edv_cm_s)
    if psv is None:
        highest = max(printed.unnamed_cm_s, default=0)
        higher = trace.psv_cm_s and highest > trace.psv_cm_s and differs(trace.psv_cm_s, highest)
        above = (f"a velocity of {highest:.0f} cm/s is printed",) if higher else ()
        return replace(trace, flags=(*trace.flags, *above), unsure=printed.doubt)
    reading = _measured(picture.site, Source.PRINTED, psv, edv, state.angle_deg)
    flags, remark = _checked(picture, psv, edv), "no trace to check it by" * (not trace.psv_cm_s)
    return replace(reading, picture=picture, flags=flags, unsure=printed.doubt, remark=remark)


def in_order(site: Site) -> tuple[int, int]:
    return SITES.index(site.whole), (None, *Segment).index(site.segment)


def _measured(
    site: Site | None, source: Source, psv: float | None, edv: float | None, angle: float | None
) -> Reading:
    return Reading(
        site, source, psv, edv, angle, doubt=_STEEP * ((angle or 0) > STEEPEST_ANGLE_DEG)
    )


def _borne_out(callipers_cm_s: Sequence[float], traced: float | None) -> float | None:
    """The one plain calliper that lies where the trace has this velocity."""
    near = {each for each in callipers_cm_s if traced is not None and not differs(traced, each)}
    return near.pop() if len(near) == 1 else None


def _traced(picture: Picture) -> Reading:
    state, found = picture.study.state, picture.findings
    psv, edv = (None if value is None else round(value) for value in picture.traced_cm_s)
    reading = _measured(picture.site, Source.TRACED, psv, edv, state.angle_deg)
    reading = replace(reading, picture=picture, flags=tuple(filter(None, [picture.contradiction])))
    if found.withheld:
        return replace(reading, doubt=f"the peak is {found.withheld}")
    if found.status == "not marked":
        return replace(reading, doubt="its scale could not be read")
    if found.status != "ok":
        return replace(reading, doubt=found.status)
    if psv is None:
        return replace(reading, doubt="no probe frequency or angle")
    if not found.faster_psv:
        return reading
    faster = f"a run of beats peaks at {found.faster_psv:.0f} cm/s"
    if found.faster_in_use:
        return replace(reading, doubt=f"{faster}, so keep only the beats of one place")
    return replace(reading, remark=f"{faster} but is left out")


def _checked(picture: Picture, psv: float | None, edv: float | None) -> tuple[str, ...]:
    """What the picture's own spectrum says against the scanner's values."""
    aliased = "the peak runs off the scale" * (picture.findings.withheld == "aliased")
    flags = (*differences(picture.traced_cm_s, (psv, edv)), aliased, picture.contradiction)
    return tuple(filter(None, flags))


def _relabelled(measured: Measurement, spectra: Sequence[Picture]) -> bool:
    """A measurement made under the wrong name is wrong in the report too. It goes with its picture
    to the site that the clinician gives that, where the printed values stand for it."""
    showing = [
        picture
        for picture in spectra
        if picture.screen.printed.edv_cm_s is not None
        and same_values(picture.screen.printed, measured)
        and (picture.own_site is None or overlap(picture.own_site, measured.site))
    ]
    return bool(showing) and all(
        each.label.site and each.site and not overlap(each.site, measured.site) for each in showing
    )


def _measurement_shown(picture: Picture, reported: Sequence[Measurement]) -> Measurement | None:
    """The report's measurement at the picture's site: that with its values, or else the nearest."""
    there = [each for each in reported if picture.site and overlap(picture.site, each.site)]
    psv = there and reading_of(picture).psv_cm_s
    return min(
        there,
        key=lambda each: (
            not same_values(picture.screen.printed, each),
            each.site != picture.site,
            abs((each.psv_cm_s or 0) - (psv or 0)),
        ),
        default=None,
    )


def _of_report(measured: Measurement, pictures: Sequence[Picture]) -> Reading:
    """Its picture is the one nearest in PSV. Another that shows much more must not be lost."""
    psv, edv = measured.psv_cm_s, measured.edv_cm_s
    own = sorted(map(reading_of, pictures), key=lambda r: abs((r.psv_cm_s or 0) - (psv or 0)))
    nearest = own[0].picture if own else None
    angles = (measured.angle_deg, own[0].angle_deg if own else None)
    angle = max((each for each in angles if each is not None), default=None)
    flags = _checked(nearest, psv, edv) if nearest else ()
    for other in own:
        shown, picture = other.psv_cm_s, other.picture
        if not (shown and picture) or (picture is nearest and other.source is Source.TRACED):
            continue
        if psv is None or (differs(shown, psv) and (shown > psv or picture is nearest)):
            flags += (f"picture {picture.number} shows a PSV of {shown:.0f} cm/s",)
    reading = _measured(measured.site, Source.REPORT, psv, edv, angle)
    return replace(reading, picture=nearest, flags=flags)


def _of_entry(entry: Entry, pictures: Sequence[Picture]) -> list[Reading]:
    site = entry.site
    if not entry.study_id:
        typed = _measured(site, Source.TYPED, entry.psv_cm_s, entry.edv_cm_s, entry.angle_deg)
        return [] if (entry.psv_cm_s, entry.edv_cm_s) == (None, None) else [typed]
    picture = next((p for p in pictures if p.study.id == entry.study_id and p.measures_flow), None)
    if picture is None:
        return [Reading(site, doubt="its recording is no longer part of this exam")]
    reading = replace(reading_of(picture, entry.traced), site=site, unsure="")
    own = picture.own_site
    if own and not picture.label.site and not overlap(own, site):
        return [replace(reading, doubt=f"the recording says {own}")]
    return [reading]


def _among(found: Sequence[Reading], latest: bool) -> Reading:
    """Of several in one row, the highest; but of the common carotid the latest, which is the most
    distal."""
    if len(found) == 1:
        return found[0]
    best = found[-1] if latest else _highest(found)
    remark = f"{'latest' if latest else 'highest'} of {len(found)}"
    fastest = max(found, key=lambda each: each.psv_cm_s or 0)
    faster = fastest if latest and (fastest.psv_cm_s or 0) > (best.psv_cm_s or 0) else None
    return replace(best, remark="; ".join(filter(None, (best.remark, remark))), faster=faster)


def _highest(found: Sequence[Reading]) -> Reading:
    """While a doubtful one may be higher, the highest is not known."""
    best = max(found, key=lambda each: (each.trusted_psv_cm_s or 0, each.psv_cm_s or 0))
    for other in found:
        lower = other.doubt == _STEEP and (other.psv_cm_s or 0) <= (best.psv_cm_s or 0)
        if other.doubt and not (best.doubt or lower):
            which = f"picture {other.picture.number}" if other.picture else str(other.site)
            return replace(best, doubt=f"{which} may be higher, but {other.doubt}")
    return best
