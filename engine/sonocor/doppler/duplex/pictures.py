"""An exam's pictures and sounds, each with the site that it shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from sonocor.core.anatomy import NECK_VESSELS, Side, Site
from sonocor.core.modality import Related
from sonocor.core.once import once
from sonocor.doppler.agreement import Velocities, traced_cm_s
from sonocor.doppler.duplex.worksheet import Label, Worksheet
from sonocor.doppler.findings import Findings, findings
from sonocor.formats.structured_report import Measurement
from sonocor.screen.model import Printed, Screen

_ROUNDING_CM_S = 0.55
"""A value printed in m/s to two places is within this of the one in the structured report."""


@dataclass(frozen=True, eq=False)
class Picture:
    """One of the exam's studies, counted from 1. A Doppler sound is one too.

    `kind` is "doppler" or "plaque", or empty while it waits for its analysis. `own_site` is what
    the study itself says, and `site` what counts. `question` is why a spectrum has none.
    """

    number: int
    study: Related
    kind: str
    label: Label
    own_site: Site | None = None
    site: Site | None = None
    question: str = ""

    @property
    def screen(self) -> Screen:
        return self.study.state.screen if self.kind else Screen()

    @property
    def side(self) -> Side | None:
        """It may be known when the vessel is not."""
        return self.site.side if self.site else self.screen.annotation.side

    @property
    def measures_flow(self) -> bool:
        return self.kind == "doppler" and not self.label.left_out

    @once
    def findings(self) -> Findings:
        """Of a spectrum or a sound."""
        return findings(self.study.state)

    @property
    def traced_cm_s(self) -> Velocities:
        return traced_cm_s(self.study.state, self.findings)

    @property
    def contradiction(self) -> str:
        """Whoever sees the picture sees its words, so a label that goes against them is flagged."""
        written = self.screen.annotation.site
        if written and self.site and written.whole != self.site.whole:
            return f"picture {self.number} is annotated {written}"
        return ""


def same_values(printed: Printed, measured: Measurement) -> bool:
    """Whether the picture shows this very measurement of the structured report."""
    if printed.psv_cm_s is None or measured.psv_cm_s is None:
        return False
    both = printed.edv_cm_s is not None and measured.edv_cm_s is not None
    ends_apart = abs((printed.edv_cm_s or 0) - (measured.edv_cm_s or 0)) if both else 0
    return max(abs(printed.psv_cm_s - measured.psv_cm_s), ends_apart) <= _ROUNDING_CM_S


def overlap(one: Site, other: Site) -> bool:
    """Whether they can be one place: a whole vessel overlaps each of its segments."""
    return one.whole == other.whole and (one == other or None in (one.segment, other.segment))


def placed(
    number: int, study: Related, kind: str, sheet: Worksheet, reported: Sequence[Measurement]
) -> Picture:
    """A study as a picture of its exam."""
    label = sheet.label(study.id)
    if kind != "doppler":
        own = study.state.screen.annotation.site if kind else None
        return Picture(number, study, kind, label, own, label.site or own)
    chosen_for = next((entry.site for entry in sheet.entries if entry.study_id == study.id), None)
    site, question = _site_of_spectrum(study, label, chosen_for, reported)
    return Picture(
        number, study, kind, label, study.state.site, site, question * (not label.left_out)
    )


def _site_of_spectrum(
    study: Related, label: Label, chosen_for: Site | None, reported: Sequence[Measurement]
) -> tuple[Site | None, str]:
    """The clinician's word, then the study's own, then the structured report's for its values."""
    own, screen = study.state.site, study.state.screen
    if label.site:
        if own not in (None, label.replaces) and not overlap(own, label.site):
            return None, f"it was labelled {label.site}, but its own study says {own}"
        return label.site, ""
    if chosen_for:
        return chosen_for, ""
    matches = [each for each in reported if same_values(screen.printed, each)]
    surely = [each.site for each in matches if None not in (each.edv_cm_s, screen.printed.edv_cm_s)]
    if own:
        if own.vessel not in NECK_VESSELS:
            return None, f"it says {own}, which is no vessel of the neck"
        elsewhere = surely and all(each.site.whole != own.whole for each in matches)
        if elsewhere and not any(overlap(own, each.site) for each in reported):
            return None, f"it says {own}, but the scanner's report has its values at {surely[0]}"
        return own, ""
    said = screen.annotation
    only = surely[0] if len(surely) == 1 else None
    if only and said.side in (None, only.side) and said.vessel in (None, only.vessel):
        return only, ""
    missing = "side" if said.vessel else "vessel" if said.side else "side or vessel"
    return None, said.doubt or f"it names no {missing}"
