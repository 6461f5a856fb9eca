"""Doppler studies, as the store, the window, reports and batches see them."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sonocor.classifiers.model_file import load_model
from sonocor.classifiers.verdict import default_model, named_model, verdict
from sonocor.core.classification import Classification
from sonocor.core.finding import Finding, Place
from sonocor.core.modality import History, Modality
from sonocor.core.origin import ReadOptions
from sonocor.core.progress import Progress, silent
from sonocor.doppler import picture, wording
from sonocor.doppler.analysis import Source, first_tracing, measure
from sonocor.doppler.edits import ANGLE_DEG, F0_MHZ
from sonocor.doppler.findings import (
    EDV,
    PSV,
    QUANTITIES,
    SEVERE_CM_S,
    Quantity,
    Values,
    beat_values,
    findings,
    is_urgent,
)
from sonocor.doppler.published.clip import Clip, cleanest_window, cut
from sonocor.doppler.published.methods import METHODS
from sonocor.doppler.state import DopplerState, Trace
from sonocor.formats.image import Image, looks_like_image, read_image
from sonocor.formats.sound import Sound, looks_like_doppler, read_sound
from sonocor.screen import read_screen

_NO_CLASS = {
    "no flow signal": "No pulse was found in the recording.",
    "no beat in use": "No beat is in use.",
}


def analyse(source: Source, progress: Progress = silent) -> DopplerState:
    """Trace and measure a recording, or a picture that states its scales. No classifier is run."""
    if isinstance(source, Image):
        return _analyse_picture(source, progress)
    tracing = first_tracing(source)
    trace, beats = measure(source, tracing, progress)
    window = cleanest_window(source, ((b.start_s, b.end_s, b.quality) for b in beats))
    return DopplerState(tracing, trace, beats, source.f0_mhz, window=window)


def _analyse_picture(image: Image, progress: Progress) -> DopplerState:
    progress(0.0, "Reading the picture")
    screen = read_screen(image)
    state = DopplerState(
        trace=Trace("cm/s"),
        angle_deg=screen.printed.angle_deg,
        site=screen.annotation.site,
        screen=screen,
    )
    if region := picture.spectral_region(image):
        f0_mhz = (region.transducer_khz or 0) / 1000
        state = replace(state, f0_mhz=f0_mhz if F0_MHZ[0] <= f0_mhz <= F0_MHZ[1] else None)
        if region.doppler_angle_deg is not None:
            state = replace(state, angle_deg=abs((region.doppler_angle_deg + 90) % 180 - 90))
    strip = picture.agreed_strip(image, screen.box)
    if strip is None:
        return state
    if strip.unit == "Hz" and not (state.angle_deg or 0) <= ANGLE_DEG[1]:
        state = replace(state, angle_deg=None)
    tracing = first_tracing(image, strip)
    trace, beats = measure(image, tracing, progress)
    return replace(state, tracing=tracing, trace=trace, beats=beats)


def classifier_case(source: Source, state: DopplerState) -> Clip | None:
    """What a classifier is given. A picture has no sound, and noise alone is not classified."""
    return clip_of(source, state) if isinstance(source, Sound) and state.beats else None


def classifier_inputs(state: DopplerState) -> object:
    """Equal for two states whose case is the same."""
    return state.window, state.f0_mhz, state.angle_deg, state.tracing, state.beats


def clip_of(sound: Sound, state: DopplerState) -> Clip:
    clip = cut(sound, state.window, state.f0_mhz, state.angle_deg)
    return replace(clip, fault=classifier_fault(state))


def classifier_fault(state: DopplerState) -> str:
    """Why the sound must not be classified, if it must not. Noise would pass for a quiet, healthy
    artery, and distortion for a stenosis. A marker placed by hand does not mend the sound."""
    unmarked = [replace(b, placed_peak=None, placed_end_diastole=None) for b in state.beats]
    found = findings(replace(state, beats=tuple(unmarked)))
    if found.withheld:
        return f"The recording is {found.withheld}, which changes its spectrum."
    return _NO_CLASS.get(found.status, "")


def has_classifier(source: Source) -> bool:
    """Whether a model runs on this source without being asked for."""
    synthetic = source.origin.identity.synthetic
    return isinstance(source, Sound) and default_model("doppler", synthetic) is not None


def classify(
    source: Source, state: DopplerState, model: str | None = None
) -> Classification | None:
    """The answer of the named model, or else of the default one if there is one."""
    if model is None and not has_classifier(source):
        return None
    case = classifier_case(source, state)
    synthetic = source.origin.identity.synthetic
    if case is not None:
        return verdict(METHODS, case, synthetic=synthetic, model=model)
    if model is None:
        return None
    card = load_model(named_model(model, "doppler"), METHODS).card
    return Classification(card.title, None, {}, card.simulated, "It needs the sound of a pulse.")


def _known(values: Values, state: DopplerState) -> dict[Quantity, float]:
    """Without the velocities, until they are velocities."""
    calibrated = state.cm_s_per_unit is not None
    return {
        q: round(v, q.decimals + 1) + 0.0  # never -0.0
        for q, v in values.items()
        if calibrated or q.unit is not None
    }


def _by_key(values: Values, state: DopplerState) -> dict[str, float | None]:
    known = _known(values, state)
    return {quantity.key: known.get(quantity) for quantity in QUANTITIES}


class Doppler(Modality[Source, DopplerState]):
    state_type = DopplerState

    def read(self, path: Path, options: ReadOptions) -> Source:
        if not looks_like_doppler(path) and looks_like_image(path):
            return read_image(path)
        return read_sound(path, options)

    def analyse(self, source: Source, progress: Progress) -> DopplerState:
        state = analyse(source, progress)
        return replace(state, classification=classify(source, state))

    def summary(self, source: Source, state: DopplerState) -> dict[str, Any]:
        found = findings(state)
        to_hz = 1 / state.scale[0] if state.trace.unit == "Hz" else None
        peak_hz, end_hz = (
            round(found.medians[q] * to_hz) if to_hz and q in found.medians else None
            for q in (PSV, EDV)
        )
        low, high = (_known({q: v[k] for q, v in found.quartiles.items()}, state) for k in (0, 1))
        return {
            "file": str(source.origin.path),
            "status": found.status,
            "withheld": found.withheld or None,
            "site": str(state.site) if state.site else None,
            "duration_s": round(state.trace.duration_s, 2) if state.timed else None,
            "f0_mhz": state.f0_mhz,
            "angle_deg": state.angle_deg,
            **_by_key(found.medians, state),
            "peak_systolic_hz": peak_hz,
            "end_diastolic_hz": end_hz,
            "printed": asdict(state.screen.printed) if isinstance(source, Image) else None,
            "adjustments": wording.adjustments(state),
            "quartiles": {q.key: [low[q], high[q]] for q in low},
            "classification": asdict(state.classification) if state.classification else None,
            "warnings": [*wording.warnings(state, found), *source.origin.notes],
            "beats": [
                {
                    "start_s": round(b.start_s, 3) if state.timed else None,
                    "used": b.used,
                    "quality": b.quality,
                }
                | _by_key(beat_values(b, state), state)
                for b in state.beats
            ],
        }

    def findings(self, state: DopplerState, history: History) -> Sequence[Finding]:
        place = Place()
        if site := state.site:
            place = Place(side=site.side, vessel=site.vessel, part=site.segment or "")
        found = findings(state)
        known = _known(found.medians, state)
        measures = [Finding(q.key, q.name, v, q.unit_in(state), place) for q, v in known.items()]
        if not is_urgent(state, found):
            return measures
        name = f"{state.site or 'Doppler'}: flow over {SEVERE_CM_S} cm/s"
        # It is all that the study shows, so whoever signs has seen it.
        return [*measures, Finding("high_velocity", name, place=place, urgent=True, seen=True)]

    def title(self, source: Source, state: DopplerState) -> str:
        return f"{state.site or 'Doppler'} {'sound' if isinstance(source, Sound) else 'spectrum'}"

    def models(self, state: DopplerState) -> Sequence[str]:
        return (state.classification.model,) if state.classification else ()

    def draft_conclusion(self, state: DopplerState, history: History) -> str:
        return wording.conclusion(state, findings(state))

    def unfinished(self, state: DopplerState, history: History) -> Sequence[str]:
        return () if state.trace.duration_s else ("Mark the spectrum and its scales.",)


MODALITY = Doppler()
