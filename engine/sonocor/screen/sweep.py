"""A spectrum's time scale. Few scanners label it, and no velocity depends on it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sonocor.screen.axis import LABELS_NEEDED, LIT, Label
from sonocor.screen.ocr import Box
from sonocor.transforms.runs import runs

_TICK_INTERVALS_S = (0.1, 0.2, 0.25, 0.5, 1.0)
_RATE_SLACK = 0.07
_USUAL_BEAT_S, _USUAL_SWEEP_S = 0.85, 4.0

Marks = NDArray[np.float64]


def beat_width_px(spectrum: NDArray[np.int16], least_likeness: float = 0.3) -> float | None:
    """The shortest shift at which the flow's outline repeats, if it does."""
    heights = (spectrum > LIT).sum(axis=0).astype(float)
    drawn = np.flatnonzero(heights > 0.1 * np.quantile(heights, 0.9) + 3)
    if len(drawn) < 40:
        return None
    heights = heights[drawn[0] : drawn[-1] + 1]
    heights = np.convolve(heights - heights.mean(), np.hanning(len(heights) // 80 * 2 + 3), "same")
    count = len(heights)
    sums = np.correlate(heights, heights, "full")[count - 1 :][: count * 2 // 3]
    if not sums[0]:
        return None
    likeness = sums / sums[0] * np.sqrt(count / (count - np.arange(len(sums))))
    past_the_first_dip = np.logical_or.accumulate(likeness < 0)[1:-1]
    crests = (likeness[1:-1] >= likeness[:-2]) & (likeness[1:-1] > likeness[2:])
    shifts = np.flatnonzero(crests & past_the_first_dip) + 1
    if not len(shifts) or likeness[shifts].max() < least_likeness:
        return None
    return float(shifts[likeness[shifts] >= 0.7 * likeness[shifts].max()][0])


def seconds_per_pixel(
    ink: NDArray[np.int16],
    box: Box,
    text_px: float,
    labels: Sequence[Label],
    printed_rate_bpm: float | None,
) -> tuple[float, bool]:
    """The scale, and whether it is known. It is when labels agree with the time ticks, or when
    the printed heart rate makes the ticks a round interval. If not, a beat is given a usual length.
    """
    left, top, right, bottom = box
    beat_px = beat_width_px(ink[top:bottom, left:right])
    reach = round(2 * text_px)
    rows = range(max(top - reach, 0), min(bottom + reach, len(ink)))
    rulers = [marks + left for marks in _rulers(ink[rows.start : rows.stop, left:right], text_px)]
    near = [label for label in labels if rows.start - reach < label.line.y < rows.stop + reach]
    for marks in rulers:
        if labelled := _by_labels(marks, near, text_px):
            return labelled, True
    if beat_px is None or printed_rate_bpm is None:
        return usual_seconds_per_pixel(ink[top:bottom, left:right]), False
    by_rate = 60 / printed_rate_bpm / beat_px
    scales = [each / float(np.diff(marks).mean()) for marks in rulers for each in _TICK_INTERVALS_S]
    nearest = min(scales, key=lambda scale: abs(scale / by_rate - 1), default=np.inf)
    return (nearest, True) if abs(nearest / by_rate - 1) < _RATE_SLACK else (by_rate, False)


def usual_seconds_per_pixel(spectrum: NDArray[np.int16]) -> float:
    """No time scale, but near enough to one to find the beats by."""
    beat_px = beat_width_px(spectrum)
    return _USUAL_BEAT_S / beat_px if beat_px else _USUAL_SWEEP_S / max(spectrum.shape[1], 1)


def _rulers(ink: NDArray[np.int16], text_px: float) -> Iterator[Marks]:
    """The middles of each row's marks, if they are narrow, evenly spaced and span half of it."""
    lit, widest = ink > np.maximum(LIT, ink.max(axis=1, keepdims=True) / 2), max(5, text_px / 2)
    counts = lit[:, 0] + np.count_nonzero(lit[:, 1:] > lit[:, :-1], axis=1)
    for row in lit[(counts >= 3) & (lit.sum(axis=1) <= counts * widest)]:
        marks = runs(row)
        middles = marks.mean(axis=1) - 0.5
        gaps = np.diff(middles)
        even = gaps.min() > 8 and np.ptp(gaps) <= 2.5 and np.ptp(middles) > len(row) / 2
        if even and np.diff(marks).max() <= widest:
            yield middles


def _by_labels(marks: Marks, labels: Sequence[Label], text_px: float) -> float | None:
    """From three or more figures in one row, each at a mark and all on one scale."""
    at_marks = [label for label in labels if np.abs(marks - label.line.x).min() < 0.7 * text_px]
    for seed in at_marks:
        row = [label for label in at_marks if abs(label.line.y - seed.line.y) < text_px / 2]
        columns = [marks[np.abs(marks - label.line.x).argmin()] for label in row]
        seconds = [label.value for label in row]
        if min(len(set(seconds)), len(set(columns))) >= LABELS_NEEDED:
            slope, start = np.polyfit(seconds, columns, 1)
            if np.abs(np.polyval((slope, start), seconds) - columns).max() <= 2:
                return 1 / abs(float(slope))
    return None
