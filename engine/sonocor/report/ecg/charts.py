"""The trends of rate, ST and QT, the RR histogram and the Lorenz plot."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sonocor.core.text import listed
from sonocor.ecg import distribution, spans
from sonocor.ecg.clock import Clock, length
from sonocor.ecg.display import thinned
from sonocor.ecg.findings import EcgFindings
from sonocor.ecg.result import BeatClass
from sonocor.ecg.state import COUNTED, PACED
from sonocor.ecg.trend import Trend, time_ticks, wave_panels
from sonocor.ecg.wording import count
from sonocor.formats.recording import EventMark
from sonocor.report.blocks import PAGE_WIDTH_MM, Figure
from sonocor.report.ecg.days import layers
from sonocor.report.ecg.strips import LABEL_COLOURS
from sonocor.report.plot import Axes
from sonocor.report.svg import ACCENT, INK, MUTED, RULE, Canvas

_SMALL_MM = 56.0, 38.0
_SERIES = (ACCENT, "#b36b00", INK)


def rate_trend(found: EcgFindings, diary: Sequence[EventMark]) -> Figure:
    """Mean rate inside its range, over a lane for each kind of event that the recording has."""
    bins, clock = found.trend, found.state.clock
    counts = {BeatClass.V: bins.v_beats, BeatClass.S: bins.s_beats}
    counts = {label: own for label, own in counts.items() if own.any()}
    lanes: list[tuple[str, NDArray, str, float]] = [
        (f"{label.name} beats", own, LABEL_COLOURS[label], 3.6) for label, own in counts.items()
    ]
    lanes += [
        (layer.name, _touched(bins, layer.rows), layer.colour, 1.9)
        for layer in layers(found, diary)
    ]
    canvas = Canvas(PAGE_WIDTH_MM, 30 + sum(lane[3] + 0.8 for lane in lanes))
    axes = _over_time(canvas, clock, 1, 24, bins.range_bpm)
    axes.frame("", "Rate /min", [])
    for first, stop in zip(*spans.runs_of(np.isfinite(bins.min_bpm)), strict=True):
        x = np.repeat(axes.x(bins.edges_s[first : stop + 1]), 2)[1:-1]
        high, low = (np.repeat(axes.y(bpm[first:stop]), 2) for bpm in (bins.max_bpm, bins.min_bpm))
        outline = np.r_[x, x[::-1]], np.r_[high, low[::-1]]
        canvas.path(*outline, None, fill=ACCENT, opacity=0.22, closed=True)
    axes.line(bins.centres_s, bins.mean_bpm, ACCENT, 0.22)
    top = 26.0
    for name, values, colour, height in lanes:
        lane = _over_time(canvas, clock, top, height, (0, max(values.max(), 1)))
        canvas.lines(lane.left, top + height, lane.left + lane.width, top + height, RULE, 0.15)
        canvas.text(lane.left - 1.6, top + height - 0.2, name, 2.2, MUTED, "end")
        lane.bars(bins.edges_s, values, colour)
        top += height + 0.8
    _time_axis(axes, clock, top - 0.8)
    step = length(float(np.diff(bins.edges_s).max())).replace(".0", "")
    caption = f"Mean rate and its range, in steps of {step}."
    if tallest := [count(int(own.max()), f"{label.name} beat") for label, own in counts.items()]:
        caption += f" The tallest bar{'s are' if tallest[1:] else ' is'} {listed(tallest)}."
    return canvas.figure("", caption)


def wave_trends(found: EcgFindings, leads: Sequence[str]) -> Iterator[Figure]:
    """The ST level and QTcF through the recording, if they were measured."""
    clock = found.state.clock
    if not (panels := wave_panels(found.wave_trend, leads)):
        return
    canvas = Canvas(PAGE_WIDTH_MM, 15 * len(panels) + 3)
    for place, panel in enumerate(panels):
        axes = _over_time(canvas, clock, 1.5 + 15 * place, 12, panel.limits)
        axes.frame("", panel.name, [], [(v, f"{v:g}") for v in np.linspace(*panel.limits, 3)])
        for number, (name, values) in enumerate(panel.series.items()):
            colour = _SERIES[number % len(_SERIES)]
            places, thin = thinned(values[None], 700)
            axes.line(
                np.interp(places, np.arange(len(values)), panel.times_s), thin[0], colour, 0.2
            )
            canvas.text(axes.left + 1 + 14 * number, axes.top + 2, name[:9], 2.2, colour, bold=True)
    _time_axis(axes, clock, axes.top + axes.height)
    yield canvas.figure()


def _over_time(
    canvas: Canvas, clock: Clock, top: float, height: float, y_range: tuple[float, float]
) -> Axes:
    return Axes(canvas, 16, top, PAGE_WIDTH_MM - 20, height, (0, clock.duration_s), y_range)


def _time_axis(axes: Axes, clock: Clock, y: float) -> None:
    for time_s, text in time_ticks(clock, 0, clock.duration_s, 9):
        at = float(axes.x(time_s))
        axes.canvas.lines(at, y, at, y + 1, MUTED, 0.15)
        axes.canvas.text(at, y + 3.5, text, 2.3, MUTED, "middle")


def _touched(bins: Trend, rows: spans.Rows) -> NDArray[np.bool_]:
    return (spans.covered_s(rows, bins.edges_s) > 0) | (bins.count(rows[:, 0]) > 0)


def rr_histogram(found: EcgFindings) -> Figure:
    edges_s, counts = distribution.histogram(found.rhythm)
    total = counts.sum(axis=0)
    canvas = Canvas(*_SMALL_MM)
    axes = Axes.filling(
        canvas, (0, edges_s[-1]), (0, max(100 * total.max() / max(total.sum(), 1), 1))
    )
    axes.frame("RR (s)", "% of intervals")
    stacked = 100 * np.cumsum(counts[::-1], axis=0)[::-1] / max(total.sum(), 1)
    for label in COUNTED:
        axes.bars(edges_s, stacked[label], LABEL_COLOURS[label])
    paced = " Purple: paced." * bool(found.counts[PACED])
    return canvas.figure("RR intervals", f"Grey: ending in N. Blue: in S. Orange: in V.{paced}")


def lorenz(found: EcgFindings) -> Figure:
    limit_s = distribution.limit_s(found.rhythm)
    canvas = Canvas(*_SMALL_MM)
    axes = Axes.filling(canvas, (0, limit_s), (0, limit_s))
    axes.frame("RR before (s)", "RR after (s)")
    canvas.image(*axes.box, distribution.lorenz(found.rhythm, LABEL_COLOURS, 120))
    return canvas.figure("Lorenz plot", "A dot for each beat, in the same colours.")
