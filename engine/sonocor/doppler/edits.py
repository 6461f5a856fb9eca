"""The changes that a clinician can make to a Doppler study."""

from bisect import bisect_right
from dataclasses import replace
from typing import Any

from sonocor.core.anatomy import Site
from sonocor.core.classification import Classification
from sonocor.core.edit import Edit
from sonocor.core.errors import SonocorError
from sonocor.core.progress import Progress, silent
from sonocor.doppler import picture
from sonocor.doppler.analysis import Source, first_tracing, measure
from sonocor.doppler.published.clip import Window
from sonocor.doppler.state import Beat, Calliper, Display, DopplerState, Point, Tracing
from sonocor.formats.image import Image
from sonocor.screen.model import SpectrumBox

F0_MHZ = (1.0, 25.0)
ANGLE_DEG = (0.0, 85.0)
SHORTEST_STRETCH_S = 0.5
THRESHOLD_DB = 12
_SAME_SYSTOLE_S = 0.13
PROBES = {
    "Hand-held 4 MHz": 4.0,
    "Hand-held 5 MHz": 5.0,
    "Hand-held 8 MHz": 8.0,
    "Hand-held 10 MHz": 10.0,
    "Transcranial 2 MHz": 2.0,
}

DopplerEdit = Edit[DopplerState]


def _setting(description: str, **fields: Any) -> DopplerEdit:
    def apply(state: DopplerState) -> DopplerState:
        same = all(getattr(state, name) == value for name, value in fields.items())
        return state if same else replace(state, **fields)

    return Edit(description, apply)


def check_probe(f0_mhz: float | None, angle_deg: float | None) -> None:
    for value, (low, high), name, unit in (
        (f0_mhz, F0_MHZ, "probe's frequency", "MHz"),
        (angle_deg, ANGLE_DEG, "beam angle", "degrees"),
    ):
        if value is not None and not low <= value <= high:
            raise SonocorError(f"The {name} must be {low:g} to {high:g} {unit}, not {value:g}.")


def set_probe(f0_mhz: float | None, angle_deg: float | None) -> DopplerEdit:
    """Calibrate a trace in Hz. One in cm/s keeps the scanner's own correction."""
    check_probe(f0_mhz, angle_deg)
    told = (
        f"{v:g}{unit}" if v is not None else "?" for v, unit in ((f0_mhz, " MHz"), (angle_deg, "°"))
    )
    edit = _setting(f"Set the probe to {' at '.join(told)}", f0_mhz=f0_mhz, angle_deg=angle_deg)
    return Edit(edit.description, lambda s: s if s.trace.unit == "cm/s" else edit.apply(s))


def set_site(site: Site | None) -> DopplerEdit:
    return _setting(f"Set the vessel to {site}" if site else "Clear the vessel", site=site)


def set_display(display: Display) -> DopplerEdit:
    return _setting("Change the sonogram's display", display=display)


def move_window(window: Window) -> DopplerEdit:
    return _setting("Move the classifier's window", window=window)


def set_classification(classification: Classification | None) -> DopplerEdit:
    return _setting("Classify again", classification=classification)


def use_beat(index: int, used: bool) -> DopplerEdit:
    return _on_beat(f"{'Include' if used else 'Exclude'} beat {index + 1}", index, chosen=used)


def place_peak(index: int, point: Point) -> DopplerEdit:
    return _on_beat(f"Move the PSV marker of beat {index + 1}", index, placed_peak=point)


def place_end_diastole(index: int, point: Point) -> DopplerEdit:
    return _on_beat(f"Move the EDV marker of beat {index + 1}", index, placed_end_diastole=point)


def reset_beat(index: int) -> DopplerEdit:
    fields = dict.fromkeys(("chosen", "placed_peak", "placed_end_diastole"))
    return _on_beat(f"Reset beat {index + 1}", index, **fields)


def _on_beat(description: str, index: int, **fields: Any) -> DopplerEdit:
    def apply(state: DopplerState) -> DopplerState:
        beat = replace(state.beats[index], **fields)
        peak, end = beat.markers
        moved = fields.get("placed_peak") or fields.get("placed_end_diastole")
        if moved and peak.value <= max(end.value, 0):
            raise SonocorError("The PSV marker must stay above the baseline and the EDV marker.")
        if beat == state.beats[index]:
            return state
        return _with_beats(state, (*state.beats[:index], beat, *state.beats[index + 1 :]))

    return Edit(description, apply)


def _with_beats(state: DopplerState, beats: tuple[Beat, ...]) -> DopplerState:
    """A verdict stands only for the beats on whose soundness it was given."""

    def soundness(some: tuple[Beat, ...]) -> list[tuple[bool, str]]:
        return [(beat.used, beat.spoiled) for beat in some]

    stands = soundness(beats) == soundness(state.beats)
    return replace(state, beats=beats, classification=state.classification if stands else None)


def add_calliper(calliper: Calliper) -> DopplerEdit:
    return Edit("Add callipers", lambda s: replace(s, callipers=(*s.callipers, calliper)))


def clear_callipers() -> DopplerEdit:
    return _setting("Remove the callipers", callipers=())


def retrace(
    source: Source, description: str, tracing: Tracing, progress: Progress = silent
) -> DopplerEdit:
    """Trace again with other settings. The slow work is done here, and not in the edit.

    A beat keeps what the clinician said of it, unless it is now another flow or on another scale.
    """
    _check_tracing(tracing)
    trace, beats = measure(source, tracing, progress)

    def apply(state: DopplerState) -> DopplerState:
        old = state.tracing
        if (old.inverted, old.strip) != (tracing.inverted, tracing.strip):
            return _with_beats(replace(state, tracing=tracing, trace=trace, callipers=()), beats)
        # Being in use comes with being marked, and goes with it.
        said = [replace(b, chosen=b.chosen and None) if old.marked else b for b in state.beats]
        kept = tuple(_with_edits_of(said, beat) for beat in beats)
        return _with_beats(replace(state, tracing=tracing, trace=trace), kept)

    return Edit(description, apply)


def with_systole(tracing: Tracing, time_s: float) -> Tracing:
    """With a systole marked at this time, or without the one that is marked there already."""
    others = [each for each in tracing.systoles_s if abs(each - time_s) > _SAME_SYSTOLE_S]
    marks = others if len(others) < len(tracing.systoles_s) else [*others, round(time_s, 3)]
    return replace(tracing, systoles_s=tuple(sorted(marks)))


def _check_tracing(tracing: Tracing) -> None:
    start_s, end_s = tracing.stretch_s or (0, SHORTEST_STRETCH_S)
    if not (start_s >= 0 and end_s - start_s >= SHORTEST_STRETCH_S):
        raise SonocorError(f"Choose a stretch of at least {SHORTEST_STRETCH_S:g} s.")
    if tracing.cap is not None and not 3 * tracing.wall_filter < tracing.cap < 1e6:
        raise SonocorError("The cap must lie well above the wall filter.")
    if not abs(tracing.threshold_db) <= THRESHOLD_DB:
        raise SonocorError(f"The threshold can be moved by up to {THRESHOLD_DB} dB.")


def mark_strip(
    image: Image, strip: SpectrumBox, angle_deg: float | None, progress: Progress = silent
) -> DopplerEdit:
    """Measure a picture on the clinician's marks. `angle_deg` is the one that the picture shows."""
    picture.check_strip(image, strip)
    check_probe(None, angle_deg)
    edit = retrace(image, "Mark the spectrum", first_tracing(image, strip), progress)
    return Edit(edit.description, lambda state: replace(edit.apply(state), angle_deg=angle_deg))


def _with_edits_of(earlier: list[Beat], beat: Beat) -> Beat:
    index = bisect_right(earlier, beat.peak.time_s, key=lambda each: each.start_s) - 1
    if index < 0 or beat.peak.time_s >= (old := earlier[index]).end_s:
        return beat
    if old.chosen is None and not (old.placed_peak or old.placed_end_diastole):
        return beat
    return replace(
        beat,
        chosen=beat.chosen if old.chosen is None else old.chosen,
        placed_peak=old.placed_peak,
        placed_end_diastole=old.placed_end_diastole,
    )
