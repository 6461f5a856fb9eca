"""From sound or a picture of a spectrum to a trace and its beats."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from sonocor.core.errors import SonocorError
from sonocor.core.progress import Progress, silent
from sonocor.doppler import beats, interference, picture, pulse
from sonocor.doppler.envelope import Envelopes, Limits
from sonocor.doppler.landmarks import Faults
from sonocor.doppler.orientation import orient
from sonocor.doppler.overload import near_limit
from sonocor.doppler.picture_trace import trace_picture
from sonocor.doppler.sonogram import Power, Sonogram, sonogram_of
from sonocor.doppler.sound_trace import trace_sound
from sonocor.doppler.state import Beat, Trace, Tracing
from sonocor.formats.image import Image
from sonocor.formats.sound import Sound
from sonocor.screen.model import SpectrumBox

Source = Sound | Image
_PIECE_S = 40.0
"""Noise and broadening are judged afresh about this often."""
_WALL_HZ, _WALL_PIXELS = 100.0, 3
_FEWEST_ALIASED_FRAMES = 4
_WELL_COVERED = 0.5
_SAME_RATE = 0.15


def sonogram(source: Source, tracing: Tracing, *, cleaned: bool = False) -> Sonogram:
    """The sonogram with the artery above the baseline. A picture must have its strip, and is
    `cleaned` of the scanner's writing for measuring but not for showing."""
    if isinstance(source, Sound):
        spectra = sonogram_of(source)
    else:
        assert tracing.strip is not None
        spectra = picture.sonogram_of(source, tracing.strip, cleaned=cleaned)
    return (spectra.inverted() if tracing.inverted else spectra).shifted(tracing.baseline_shift)


def first_tracing(source: Source, strip: SpectrumBox | None = None) -> Tracing:
    """Settings that put the pulsating flow on top, and unwrap it if there is room."""
    wall_filter = _WALL_PIXELS * strip.per_pixel if strip else _WALL_HZ
    spectra = sonogram(source, Tracing(wall_filter, strip=strip), cleaned=True)
    inverted, shift = orient(spectra, wall_filter) if spectra.two_sided else (False, 0.0)
    return Tracing(wall_filter, inverted, shift, strip)


def measure(
    source: Source, tracing: Tracing, progress: Progress = silent
) -> tuple[Trace, tuple[Beat, ...]]:
    """Trace with these settings, and find the beats."""
    spectra = sonogram(source, tracing, cleaned=True)
    limits = Limits(
        wall=max(round(tracing.wall_filter / spectra.step), 1),
        ceiling=None if tracing.cap is None else round(tracing.cap / spectra.step) + 1,
        threshold_db=tracing.threshold_db,
    )
    start_s, end_s = tracing.stretch_s or (0.0, np.inf)
    chosen = spectra.frames(start_s, end_s, most=spectra.n_frames)
    if start_s >= spectra.duration_s:
        raise SonocorError(f"The stretch starts after the end, at {spectra.duration_s:.1f} s.")
    maximum, mean = np.zeros((2, 2, spectra.n_frames), np.float32)
    faults = Faults.none(spectra.n_frames)
    faults.missing[: chosen.start] = faults.missing[chosen.stop :] = True
    for frames in _pieces(chosen, _PIECE_S / spectra.dt_s):
        progress((frames.start - chosen.start) / len(chosen), "Tracing the spectrum")
        sides = _trace_piece(source, spectra, frames, limits)
        here = slice(frames.start, frames.stop)
        for k, side in enumerate(sides):
            maximum[k, here], mean[k, here] = side.maximum, side.mean
        flow = sides[0]
        faults.aliased[here], faults.clipped[here] = flow.at_limit, flow.clipped
        faults.unclear[here], faults.missing[here] = flow.unclear, flow.missing
    step, aliased = np.float32(spectra.step), faults.aliased.sum() >= _FEWEST_ALIASED_FRAMES
    pictured = isinstance(source, Image)
    trace = Trace(spectra.unit, spectra.dt_s, maximum * step, mean * step, bool(aliased), pictured)
    if tracing.marked:
        return trace, beats.marked_beats(trace, faults, tracing.systoles_s)
    found = beats.find_beats(trace, faults, chosen)
    covered_s = sum(beat.end_s - beat.start_s for beat in found if _is_clear(beat))
    if covered_s < _WELL_COVERED * len(chosen) * spectra.dt_s:
        heard = _pulse_beats(spectra, trace, faults, chosen, limits, progress)
        if heard and not _same_rate(found, heard):
            return trace, heard
    return trace, found


def _pieces(frames: range, length: float) -> Iterator[range]:
    """Even pieces of about this many frames."""
    cuts = np.linspace(frames.start, frames.stop, max(round(len(frames) / length), 1) + 1)
    return (range(start, stop) for start, stop in pairwise(cuts.astype(int).tolist()))


def _sides(spectra: Sonogram, frames: range) -> list[Power]:
    """From the baseline outwards: the artery's direction, then the other if there is one."""
    power, zero = spectra.power(frames), spectra.zero_row
    return [power[zero:], power[zero::-1]][: 1 + spectra.two_sided]


def _trace_piece(
    source: Source, spectra: Sonogram, frames: range, limits: Limits
) -> list[Envelopes]:
    if isinstance(source, Sound):
        return trace_sound(
            _sides(spectra, frames), limits, near_limit(source, frames, spectra.dt_s)
        )
    return trace_picture(_sides(spectra, frames), limits)


def _pulse_beats(
    spectra: Sonogram,
    trace: Trace,
    faults: Faults,
    chosen: range,
    limits: Limits,
    progress: Progress,
) -> tuple[Beat, ...]:
    """Beats that give a heart rate and nothing else."""
    heard: list[Beat] = []
    for frames in _pieces(chosen, pulse.WINDOW_S / spectra.dt_s):
        progress((frames.start - chosen.start) / len(chosen), "Listening for a pulse")
        power = _sides(spectra, frames)[0][: limits.ceiling].copy()
        interference.remove_clicks(power)
        interference.remove_tones(power, limits.wall)
        peaks, period = pulse.systoles(power, limits.wall, spectra.dt_s)
        heard += beats.timed_beats(trace, faults, [frames.start + each for each in peaks], period)
    return tuple(heard)


def _is_clear(beat: Beat) -> bool:
    return beat.used and beat.spoiled != "unclear"


def _same_rate(found: tuple[Beat, ...], heard: tuple[Beat, ...]) -> bool:
    """Whether the envelope gave beats enough to trust, at the rate of the pulse."""
    used = [beat.interval_s for beat in found if beat.used]
    if len(used) < min(3, len(heard) // 2 + 1):
        return False
    return bool(abs(np.median(used) / np.median([b.interval_s for b in heard]) - 1) < _SAME_RATE)
