"""The report of one Doppler recording."""

from collections.abc import Iterator

import numpy as np
import PIL.Image

from sonocor.core.modality import History
from sonocor.doppler import display, wording
from sonocor.doppler.analysis import Source, sonogram
from sonocor.doppler.findings import calliper_text, findings
from sonocor.doppler.sonogram import Sonogram, welch_spectrum
from sonocor.doppler.state import DopplerState
from sonocor.formats.image import Image
from sonocor.formats.sound import Sound
from sonocor.report.blocks import (
    PAGE_WIDTH_MM,
    Block,
    Columns,
    Conclusion,
    Facts,
    Figure,
    Heading,
    Notice,
    Paragraph,
    Section,
    Table,
    Tiles,
)
from sonocor.report.plot import Axes
from sonocor.report.svg import Canvas
from sonocor.screen.reading import last_frame

HALF_WIDTH_MM = (PAGE_WIDTH_MM - 6) / 2
METHOD = (
    "Velocity is the Doppler shift × 1540 m/s ÷ (2 × probe frequency × cosine of the angle); a "
    "scanner's picture in cm/s keeps its own correction. In sound the envelope follows the fastest "
    "blood, with transit-time broadening taken off; in a picture it follows the visible edge."
)
_INDICES = (
    "Values are medians of the beats in use, with the range of their middle half in brackets. "
    "RI = (PSV − EDV) ÷ PSV. PI = (PSV − minimum) ÷ time-averaged maximum. Spectral broadening = "
    "1 − mean ÷ maximum at peak systole. One recording gives no stenosis grade."
)
_ORIGINAL_MM, _PIXELS_PER_MM = (PAGE_WIDTH_MM, 110.0), 10
_SHOWN_S = 8.0
_LISTED_BEATS = 12


def section(source: Source, state: DopplerState, history: History) -> Section:
    title = f"Doppler: {state.site}" if state.site else "Doppler"
    return Section(title, tuple(_blocks(source, state)))


def _blocks(source: Source, state: DopplerState) -> Iterator[Block]:
    found = findings(state)
    yield Tiles(
        tuple(
            (
                wording.name(q, state, short=True),
                q.text(found.medians.get(q), state),
                q.unit_in(state),
            )
            for q in wording.HEADLINES
        )
    )
    if warnings := [*wording.warnings(state, found), *source.origin.notes]:
        yield Notice(" ".join(warnings))
    if isinstance(source, Image) and not state.trace.duration_s:
        printed = wording.printed(state)
        yield original_figure(source, _ORIGINAL_MM, "", printed and f"Scanner printed: {printed}.")
        return
    kind = f"{source.layout} sound" if isinstance(source, Sound) else "picture"
    kind = f"{state.trace.duration_s:.1f} s of {kind}" if state.timed else "A picture"
    caption = (
        f"{kind}; {wording.calibration(state)}. Blue: maximum "
        "envelope. Green: mean. Yellow: PSV and EDV of the beats in use."
    )
    spectra = sonogram(source, state.tracing)
    yield sonogram_figure(spectra, state, (PAGE_WIDTH_MM, 56), _SHOWN_S, caption=caption)
    facts = wording.measured(state, found)
    facts += [(f"Callipers {k}", calliper_text(c, state)) for k, c in enumerate(state.callipers, 1)]
    title = "Welch spectrum" if isinstance(source, Sound) else "Mean spectrum"
    spectrum = _spectrum_figure(spectra, state, title)
    yield Columns(((Facts(tuple(facts), "Measurements"),), (spectrum,)))
    answer = state.classification
    if answer and not answer.simulated:
        yield Paragraph(f"Classifier: {answer}")
    yield Conclusion()
    if state.beats:
        start_s, _ = display.best_stretch(state, _SHOWN_S)
        first = sum(beat.start_s < start_s for beat in state.beats)
        first = max(min(first, len(state.beats) - _LISTED_BEATS), 0)
        listed = range(len(state.beats))[first : first + _LISTED_BEATS]
        part = f" {first + 1} to {listed.stop} of {len(state.beats)}"
        yield Heading("Beats" + part * (len(listed) < len(state.beats)))
        yield Table(wording.BEAT_HEADER, tuple(wording.beat_row(k, state) for k in listed), 0)
        yield Paragraph(wording.beat_units(state), small=True)
    yield Paragraph(f"{METHOD} {_INDICES}", small=True)


def sonogram_figure(
    spectra: Sonogram,
    state: DopplerState,
    size_mm: tuple[float, float],
    length_s: float,
    title: str = "",
    caption: str = "",
) -> Figure:
    """The best stretch of the sonogram, with its envelopes, markers and callipers."""
    start_s, end_s = display.best_stretch(state, length_s)
    frames = spectra.frames(start_s, end_s)
    levels = display.pixels(
        spectra.power(frames), spectra, state, display.white_level(spectra, state)
    )
    factor, unit = state.scale
    low, high = display.value_range(spectra, state)
    rows = slice(
        max(int(low / spectra.step) + spectra.zero_row - 1, 0),
        min(int(high / spectra.step) + spectra.zero_row + 2, spectra.n_rows),
    )
    canvas = Canvas(*size_mm)
    axes = Axes.filling(canvas, (start_s, end_s), (low * factor, high * factor))
    upright = f"{unit}, inverted" if state.tracing.inverted else unit
    axes.frame("s" * state.timed, upright, None if state.timed else [])
    left, right = axes.x((np.array([frames.start, frames.stop]) - 0.5) * spectra.dt_s)
    edges = (np.array([rows.start, rows.stop]) - spectra.zero_row - 0.5) * spectra.step
    bottom, top = axes.y(edges * factor)
    picture = display.colour_table(state.display.colours)[levels[rows][::-1]]
    with canvas.clipped(*axes.box):
        canvas.rect(*axes.box, "#000000")
        canvas.image(left, top, right - left, bottom - top, picture)
    axes.line((start_s, end_s), (0, 0), "#c8c8c8", 0.15)
    for time, values, colour in display.envelopes(state, frames):
        axes.line(time, values * factor, colour, 0.25)
    points = [p for beat in state.beats if beat.used for p in beat.markers]
    for calliper in state.callipers:
        ends = calliper.start, calliper.end
        axes.line([p.time_s for p in ends], [p.value * factor for p in ends], "#ffffff", dash=0.8)
    with canvas.clipped(*axes.box):
        for point in (p for p in points if start_s <= p.time_s <= end_s):
            x, y = axes.x(point.time_s), axes.y(point.value * factor)
            canvas.dots(x, y, 0.6, display.MARKER_COLOUR)
    return canvas.figure(title, caption)


def original_figure(image: Image, room_mm: tuple[float, float], title: str, caption: str) -> Figure:
    """The scanner's whole picture, on black."""
    canvas = Canvas(*room_mm)
    canvas.rect(0, 0, *room_mm, "#000000")
    shape = np.array([image.width, image.height * image.pixel_aspect])
    size = shape * (np.array(room_mm) / shape).min()
    pixels = PIL.Image.fromarray(last_frame(image))
    pixels.thumbnail(tuple(size * _PIXELS_PER_MM + 1), PIL.Image.Resampling.LANCZOS)
    (x, y), (width, height) = (room_mm - size) / 2, size
    canvas.image(x, y, width, height, np.asarray(pixels))
    return canvas.figure(title, caption)


def _spectrum_figure(spectra: Sonogram, state: DopplerState, title: str) -> Figure:
    shifts, level_db = welch_spectrum(
        spectra, spectra.frames(*display.best_stretch(state, _SHOWN_S))
    )
    factor, unit = state.scale
    low, high = display.value_range(spectra, state)
    canvas = Canvas(HALF_WIDTH_MM, 46)
    axes = Axes.filling(canvas, (low * factor, high * factor), (-50, 2))
    axes.frame(unit, "dB")
    axes.line(shifts * factor, level_db)
    return canvas.figure(title)
