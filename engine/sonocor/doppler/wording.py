"""What the window, the report and the command line say about a Doppler study."""

from dataclasses import asdict

from sonocor.doppler.agreement import disagreements
from sonocor.doppler.findings import (
    EDV,
    HEART_RATE,
    PI,
    PSV,
    QUANTITIES,
    RI,
    SEVERE_CM_S,
    STEEPEST_ANGLE_DEG,
    UNKNOWN,
    Findings,
    Quantity,
    beat_values,
    highest_cm_s,
    is_urgent,
)
from sonocor.doppler.state import Beat, DopplerState

HEADLINES = (PSV, EDV, RI, PI, HEART_RATE)
BEAT_HEADER = ("Beat", "Time", *(q.short_name for q in QUANTITIES), "Quality", "Remark")

_STATUS = {
    "no flow signal": "No flow signal: no repeating pulse was found, so nothing was measured. "
    "This does not show that the vessel is occluded.",
    "no whole beat": "What was traced is too short to hold a whole beat, so nothing was measured.",
    "no beat in use": "No beat is in use, so nothing was measured.",
    "not marked": "The picture's scales could not be read. Mark the spectrum to measure it.",
}
_WITHHELD = {
    "aliased": "The signal passes the end of the scale (aliasing), so the values that depend on "
    "the systolic peak are withheld. Record with a higher scale or sampling rate.",
    "clipped": "The sound is overloaded (clipping), so the values that depend on the systolic "
    "peak are withheld. Record again at a lower volume.",
    "unclear": "A pulse repeats, but the edge of the flow cannot be told from other sound, so the "
    "values that depend on the systolic peak are withheld. Choose a cleaner stretch, cap the "
    "frequency or move the threshold.",
}
_ALL_ALIASED = (
    "The signal fills the whole scale (aliasing), so nothing was measured. The flow may be very "
    "fast: record with a higher scale or sampling rate."
)
_NOT_UPRIGHT = "The picture is on its side or upside down. Save it upright to have it traced."
_CAPPED = (
    "The flow reaches the cap, so the values that depend on the systolic peak are withheld. Raise "
    "the cap."
)
_NO_END = "The end of diastole cannot be told from other sound, so EDV and the ratios are withheld."
_UNTIMED = "The picture gives no time scale, so there is no heart rate or acceleration time."
_TOO_WIDE = " Check, too, that the marked box holds only the spectrum."
_FREQUENCIES = {PSV: "Peak systolic shift", EDV: "End-diastolic shift"}


def warnings(state: DopplerState, found: Findings) -> list[str]:
    """What cannot wait, and then what limits the measurements, the gravest first."""
    if not is_urgent(state, found):
        return _limits(state, found)
    where = "" if state.site else "in a carotid artery "
    urgent = (
        f"Urgent: the flow reaches {highest_cm_s(state, found):.0f} cm/s, and over {SEVERE_CM_S} "
        f"{where}suggests a severe stenosis. Grade it on a carotid worksheet."
    )
    return [urgent, *_limits(state, found)]


def _limits(state: DopplerState, found: Findings) -> list[str]:
    said = [text for text in (_STATUS.get(found.status), _WITHHELD.get(found.withheld)) if text]
    if found.withheld == "aliased" and state.tracing.cap is not None:
        said = [_CAPPED]
    elif (found.status, found.withheld) == ("no flow signal", "aliased"):
        return [_ALL_ALIASED + _TOO_WIDE * bool(state.tracing.strip)]
    if found.status == "not marked" and not state.screen.upright:
        said = [_NOT_UPRIGHT]
    said += disagreements(state, found)
    if found.status != "ok":
        return said
    if PSV in found.medians and EDV not in found.medians:
        said.append(_NO_END)
    if found.faster_psv:
        said.append(
            f"A run of beats peaks at {PSV.text(found.faster_psv, state)} {PSV.unit_in(state)}, "
            "far above the median. If the probe moved, keep only the beats of one place."
        )
    if state.cm_s_per_unit is None:
        said.append("Velocities need the probe's frequency and the beam angle. Shifts are in kHz.")
    if (state.angle_deg or 0) > STEEPEST_ANGLE_DEG:
        said.append("The angle is over 60°: velocities are unreliable, and give no stenosis grade.")
    if found.beats_used < 3:
        said.append(f"Only {found.beats_used} whole beat{'s' * (found.beats_used > 1)} measured.")
    return said + [_UNTIMED] * (not state.timed)


def adjustments(state: DopplerState) -> list[str]:
    """What the clinician did to rescue the trace."""
    tracing, said = state.tracing, []
    if tracing.stretch_s:
        said.append("traced from {:.1f} to {:.1f} s".format(*tracing.stretch_s))
    if tracing.cap is not None:
        factor, unit = state.scale
        said.append(f"capped at {PSV.text(tracing.cap * factor, state)} {unit}")
    if tracing.threshold_db:
        said.append(f"threshold {tracing.threshold_db:+g} dB")
    return said + ["beats marked by hand"] * tracing.marked


def printed(state: DopplerState) -> str:
    """What the scanner wrote on its picture, if anything."""
    values = asdict(state.screen.printed)
    return ", ".join(
        f"{q.short_name}\N{NO-BREAK SPACE}{values[q.key]:g}"
        for q in QUANTITIES
        if values.get(q.key) is not None
    )


def name(quantity: Quantity, state: DopplerState, *, short: bool = False) -> str:
    """A shift in kHz is not called a velocity."""
    if state.cm_s_per_unit is None and quantity in _FREQUENCIES:
        return _FREQUENCIES[quantity].removesuffix(" shift" if short else "")
    return quantity.short_name if short else quantity.name


def with_unit(quantity: Quantity, state: DopplerState, found: Findings) -> str:
    value = found.medians.get(quantity)
    unit = "" if value is None else quantity.unit_in(state)
    return f"{quantity.text(value, state)} {unit}".strip()


def spread(quantity: Quantity, state: DopplerState, found: Findings) -> str:
    """The range of the middle half of the beats."""
    if found.beats_used < 2 or quantity not in found.quartiles:
        return ""
    low, high = (quantity.text(value, state) for value in found.quartiles[quantity])
    return "" if low == high else f"{low} to {high}"


def measured(state: DopplerState, found: Findings) -> list[tuple[str, str]]:
    """Each median with its unit and, in brackets, its spread."""
    facts = []
    for quantity in QUANTITIES if state.trace.duration_s else ():
        text, between = with_unit(quantity, state, found), spread(quantity, state, found)
        facts.append((name(quantity, state), f"{text} ({between})" if between else text))
    extras = (
        ("Beats in use", f"{found.beats_used} of {len(state.beats)}" * bool(facts)),
        ("Adjusted", ", ".join(adjustments(state))),
        ("Scanner printed", printed(state)),
    )
    return facts + [(title, text) for title, text in extras if text]


def calibration(state: DopplerState) -> str:
    angle = "angle not given" if state.angle_deg is None else f"{state.angle_deg:g}°"
    if state.trace.unit == "cm/s":
        return f"the scanner's own scale, {angle}"
    return f"{'probe not given' if state.f0_mhz is None else f'{state.f0_mhz:g} MHz'}, {angle}"


def beat_row(index: int, state: DopplerState) -> tuple[str, ...]:
    """One beat under `BEAT_HEADER`."""
    beat = state.beats[index]
    values = beat_values(beat, state)
    cells = (quantity.text(values.get(quantity), state) for quantity in QUANTITIES)
    start = f"{beat.start_s:.2f}" if state.timed else UNKNOWN
    return str(index + 1), start, *cells, f"{beat.quality:.0%}", remark(beat)


def beat_units(state: DopplerState) -> str:
    return (
        f"Time in s; PSV, EDV and time-averaged maximum (TAMAX) in {state.scale[1]}; acceleration "
        "time (AT) in ms; SB is spectral broadening; quality is likeness to the median beat."
    )


def remark(beat: Beat) -> str:
    choice = {True: "included", False: "excluded", None: "" if beat.used else "poor"}[beat.chosen]
    moved = "marker moved" if beat.placed_peak or beat.placed_end_diastole else ""
    return ", ".join(filter(None, (choice, beat.spoiled, moved)))


def conclusion(state: DopplerState, found: Findings) -> str:
    known = [quantity for quantity in HEADLINES if quantity in found.medians]
    values = ", ".join(f"{name(q, state, short=True)} {with_unit(q, state, found)}" for q in known)
    stated = PSV not in known and printed(state)
    scanner = [f"The scanner printed, with velocities in cm/s: {stated}."] if stated else []
    limits = [text.split(". ")[0].removesuffix(".") + "." for text in warnings(state, found)]
    said = " ".join([f"{values}."] * bool(values) + scanner + limits)
    return f"{state.site}: {said}" if state.site else said
