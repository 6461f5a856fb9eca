"""The measurements of a study, beat by beat and as medians. Every output only formats these."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median, quantiles

import numpy as np

from sonocor.core.anatomy import Vessel
from sonocor.doppler.state import Beat, Calliper, DopplerState

STEEPEST_ANGLE_DEG = 60.0
SEVERE_CM_S = 230
"""Above this PSV, all the published criteria call a native internal carotid 70% or more."""
TO_THE_BRAIN = (Vessel.CCA, Vessel.BULB, Vessel.ICA)
UNKNOWN = "–"
_FAR_FASTER = 1.3
_SURELY_TWO_BEATS_S = 3.0


@dataclass(frozen=True, eq=False)
class Quantity:
    """`unit` is None for a velocity, which is in cm/s, or in kHz until calibrated."""

    key: str
    name: str
    short_name: str
    unit: str | None
    decimals: int

    def unit_in(self, state: DopplerState) -> str:
        return state.scale[1] if self.unit is None else self.unit

    def text(self, value: float | None, state: DopplerState) -> str:
        decimals = 2 if self.unit_in(state) == "kHz" else self.decimals
        return UNKNOWN if value is None else f"{value:z.{decimals}f}"


PSV = Quantity("psv_cm_s", "Peak systolic velocity", "PSV", None, 0)
EDV = Quantity("edv_cm_s", "End-diastolic velocity", "EDV", None, 0)
TAMAX = Quantity("tamax_cm_s", "Time-averaged maximum", "TAMAX", None, 0)
RI = Quantity("ri", "Resistive index", "RI", "", 2)
PI = Quantity("pi", "Pulsatility index", "PI", "", 2)
SD = Quantity("s_d_ratio", "Systolic/diastolic ratio", "S/D", "", 1)
ACCELERATION = Quantity("acceleration_time_ms", "Acceleration time", "AT", "ms", 0)
BROADENING = Quantity("spectral_broadening", "Spectral broadening", "SB", "", 2)
HEART_RATE = Quantity("heart_rate_bpm", "Heart rate", "HR", "/min", 0)
QUANTITIES = (PSV, EDV, TAMAX, RI, PI, SD, ACCELERATION, BROADENING, HEART_RATE)

Values = dict[Quantity, float]


@dataclass(frozen=True)
class Findings:
    """Medians of the beats in use, with their quartiles. What is unknown or withheld is absent.

    `status` is "ok", "no flow signal", "no whole beat", "no beat in use" or "not marked".
    `withheld` is "aliased", "clipped" or "unclear" if that has cost the peak and all that
    depends on it.
    `faster_psv` is that of a run of beats far above the median, as when the probe crosses a
    stenosis, and `faster_in_use` says that they are good beats.
    """

    status: str
    medians: Values
    quartiles: dict[Quantity, tuple[float, float]]
    beats_used: int
    withheld: str = ""
    faster_psv: float | None = None
    faster_in_use: bool = False


def beat_values(beat: Beat, state: DopplerState) -> Values:
    """One beat's measurements, less those that clipping or aliasing has spoiled. A marker that
    the clinician has placed is trusted."""
    return _values(beat, state.scale[0], state.timed)


def _values(beat: Beat, factor: float, timed: bool) -> Values:
    peak_marker, end_marker = beat.markers
    peak, end = peak_marker.value, end_marker.value
    values = {HEART_RATE: 60 / beat.interval_s} if timed else {}
    if beat.placed_end_diastole or not beat.spoiled_end:
        values[EDV] = end * factor
    if beat.placed_peak or not beat.spoiled:
        values[PSV] = peak * factor
    if PSV in values and EDV in values and peak > 0:
        values[RI] = (peak - end) / peak
        if end > 0:
            values[SD] = peak / end
    if not (beat.spoiled or beat.spoiled_end) and beat.peak.value > 0:
        values[TAMAX] = beat.time_average * factor
        if timed:
            values[ACCELERATION] = 1000 * beat.acceleration_s
        values[BROADENING] = 1 - beat.mean_at_peak / beat.peak.value
        if beat.time_average > 0:
            # The end of diastole is often the cycle's minimum, which then moves with its marker.
            lowest = beat.minimum > beat.end_diastole.value - 0.03 * beat.peak.value
            minimum = end if lowest and beat.placed_end_diastole else min(beat.minimum, end)
            values[PI] = (peak - minimum) / beat.time_average
    return values


def findings(state: DopplerState) -> Findings:
    """A quantity is given only if two thirds of the beats in use have it: those that clip or
    alias are the fastest, so the median of a few others would be too low."""
    used = [beat for beat in state.beats if beat.used]
    factor, timed = state.scale[0], state.timed
    rows = [_values(beat, factor, timed) for beat in used]
    medians, quartiles = {}, {}
    for quantity in QUANTITIES:
        values = [row[quantity] for row in rows if quantity in row]
        if values and 3 * len(values) >= 2 * len(rows):
            low, medians[quantity], high = _quartiles(values)
            quartiles[quantity] = low, high
    faults = Counter(beat.spoiled for beat in used if beat.spoiled)
    withheld = faults.most_common(1)[0][0] if faults and PSV not in medians else ""
    if not state.beats and state.trace.aliased:
        withheld = "aliased"
    found = Findings(_status(state, len(used)), medians, quartiles, len(used), withheld)
    for beats in (used, [beat for beat in state.beats if beat.chosen is not False]):
        if (psv := _fastest_run(beats) * factor) > _FAR_FASTER * medians.get(PSV, np.inf):
            return replace(found, faster_psv=psv, faster_in_use=beats is used)
    return found


def _quartiles(values: list[float]) -> list[float]:
    return quantiles(values, method="inclusive") if len(values) > 1 else values * 3


def _fastest_run(beats: Sequence[Beat]) -> float:
    """The highest PSV that three beats in a row reach. One or two may be ectopic, or a knock."""
    peaks = [
        0.0 if beat.spoiled in ("clipped", "unclear") else beat.markers[0].value for beat in beats
    ]
    return max(map(min, peaks, peaks[1:], peaks[2:]), default=0.0)


def _status(state: DopplerState, used: int) -> str:
    if state.beats:
        return "ok" if used else "no beat in use"
    if not state.trace.duration_s:
        return "not marked"
    start_s, end_s = state.tracing.stretch_s or (0, np.inf)
    traced_s = min(end_s, state.trace.duration_s) - start_s
    flowing_s = np.count_nonzero(state.trace.maximum[0]) * state.trace.dt_s
    brief = traced_s < _SURELY_TWO_BEATS_S and flowing_s > 0.1 * traced_s
    return "no whole beat" if brief else "no flow signal"


def velocity_cm_s(state: DopplerState, found: Findings, quantity: Quantity) -> float | None:
    """A velocity's median, or None if it is unknown or only known in kHz."""
    return None if state.cm_s_per_unit is None else found.medians.get(quantity)


def highest_cm_s(state: DopplerState, found: Findings) -> float:
    """The highest PSV that the study shows, or 0: printed, traced, or passed by an aliased peak."""
    printed = state.screen.printed
    aliased = [beat.peak.value for beat in state.beats if beat.used and beat.spoiled == "aliased"]
    traced = (
        found.medians.get(PSV, 0),
        (found.faster_psv or 0) * found.faster_in_use,
        median(aliased) * state.scale[0] if aliased and found.withheld == "aliased" else 0,
    )
    calibrated = traced if state.cm_s_per_unit else ()
    return max((printed.psv_cm_s or 0, *printed.unnamed_cm_s, *calibrated))


def is_urgent(state: DopplerState, found: Findings) -> bool:
    """Whether the flow is that of a severe stenosis, in what is or may be a carotid that feeds
    the brain."""
    vessel = state.site.vessel if state.site else state.screen.annotation.vessel
    return vessel in (*TO_THE_BRAIN, None) and highest_cm_s(state, found) > SEVERE_CM_S


def calliper_text(calliper: Calliper, state: DopplerState) -> str:
    """Both values, the time between them, and the RI if they can be a PSV and an EDV."""
    factor, unit = state.scale
    first, second = calliper.start.value * factor, calliper.end.value * factor
    gap_ms = 1000 * abs(calliper.end.time_s - calliper.start.time_s)
    text = f"{PSV.text(first, state)} to {PSV.text(second, state)} {unit}"
    text += f", {gap_ms:.0f} ms" * state.timed
    return f"{text}, RI {1 - second / first:.2f}" if first > max(second, 0) else text
