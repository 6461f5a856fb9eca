"""Where a screenshot's spectrum lies, found from its velocity axis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sonocor.formats.image.model import Pixels
from sonocor.screen import sweep
from sonocor.screen.axis import (
    LIT,
    UNIT_ALONE,
    Axis,
    axes_in,
    ink_of,
    labels_in,
    tick_near,
)
from sonocor.screen.model import FULL_SCALE, Printed, SpectrumBox
from sonocor.screen.ocr import Line
from sonocor.transforms.runs import runs

Ink = NDArray[np.int16]

_PSV_SHARE = (0.06, 2.0)
"""Of the scale. A printed PSV outside this shows that one of the two is out tenfold."""
_FEWEST_PX = 40
_SWEEP_S = (0.5, 30)
_NARROWEST = 0.2
"""Of the picture's width."""
_ERASE_BAR = 0.05
"""The widest gap in a baseline, as a share of the picture's width."""
_SURE_PULSE, _PLAIN_PULSE = 0.55, 0.7
_ANOTHER_PANE = 0.12
"""The rise in a row's lit share that shows the spectrum has ended and something else begun."""


def find_spectrum(pixels: Pixels, lines: Sequence[Line], printed: Printed) -> SpectrumBox | None:
    """The box and its scales, if three or more labels agree with their ticks. Two axes that
    disagree, as those of two spectra do, give none."""
    ink = ink_of(pixels, lines)
    axes = [axis for found in axes_in(ink, lines) if (axis := _with_unit(found, printed)).unit]
    boxes = [box for axis in axes if (box := _box_beside(ink, axis, axes, lines, printed))]
    if not boxes or any(_contradicts(boxes[0], other) for other in boxes[1:]):
        return None
    return boxes[0]


def pulsates(pixels: Pixels, lines: Sequence[Line]) -> bool:
    """Whether there is a spectrum, even if its scale cannot be read: something that repeats beside
    a velocity's unit, or very plainly and often in the lower half. Tissue does not."""
    ink = ink_of(pixels, lines)
    reach = len(ink) // 4
    for unit in (line for line in lines if UNIT_ALONE.fullmatch(line.text)):
        y, (left, _, right, _) = round(unit.y), unit.box
        beside = ink[:, right:] if unit.x < ink.shape[1] / 2 else ink[:, :left]
        for rows in (beside[max(y - reach, 0) : y], beside[y : y + 2 * reach]):
            if rows.size and sweep.beat_width_px(rows, _SURE_PULSE):
                return True
    beat_px = sweep.beat_width_px(ink[len(ink) // 2 :], _PLAIN_PULSE)
    return beat_px is not None and 3 <= ink.shape[1] / beat_px <= 20


def _contradicts(one: SpectrumBox, other: SpectrumBox) -> bool:
    apart = abs(one.baseline_y - other.baseline_y) > 3
    return one.unit == other.unit and (apart or abs(one.per_pixel / other.per_pixel - 1) > 0.03)


def _with_unit(axis: Axis, printed: Printed) -> Axis:
    """An axis with no unit is in cm/s if its figures are too large for any other unit, or for a
    depth, and the printed PSV falls on it."""
    largest = max(label.value for label in axis.labels)
    on_it = printed.psv_cm_s and largest >= 40 and 0.2 < printed.psv_cm_s / largest < 1.5
    return replace(axis, unit="cm/s") if on_it and not axis.unit else axis


def _box_beside(
    ink: Ink, axis: Axis, axes: Sequence[Axis], lines: Sequence[Line], printed: Printed
) -> SpectrumBox | None:
    """A depth ruler beside a colour bar has figures and a unit too, but no baseline or pulse."""
    if not 0 <= axis.zero_y < len(ink):
        return None
    spans = [_columns(ink, axis, axes, lines, way) for way in (-1, 1)]
    ruled, (left, right) = max(spans, key=lambda span: (span[0], span[1][1] - span[1][0]))
    if right - left < _NARROWEST * ink.shape[1]:
        return None
    top, bottom = _rows(ink, axis, left, right)
    low, high = FULL_SCALE[axis.unit]
    psv, span = printed.psv_cm_s, (bottom - top) * axis.per_pixel
    if bottom - top < _FEWEST_PX or not low <= span <= high:
        return None
    if psv and axis.unit == "cm/s" and not _PSV_SHARE[0] < psv / span < _PSV_SHARE[1]:
        return None
    if not ruled and sweep.beat_width_px(ink[top:bottom, left:right]) is None:
        return None
    box = left, top, right, bottom
    zero_y = _on_the_line(ink[:, left:right], axis)
    others = [label for label in labels_in(lines) if left - axis.text_px < label.line.x < right + 5]
    seconds, timed = sweep.seconds_per_pixel(ink, box, axis.text_px, others, printed.heart_rate_bpm)
    plausible = float(np.clip(seconds, *np.divide(_SWEEP_S, right - left)))
    timed &= plausible == seconds
    return SpectrumBox(*box, zero_y, axis.per_pixel, plausible, axis.unit, timed=timed)


def _on_the_line(spectrum: Ink, axis: Axis) -> float:
    """Zero by the ticks, unless the drawn baseline lies just beside it: they may be minus signs."""
    usual = np.repeat(np.median(spectrum, axis=1)[:, None], 2, axis=1)
    drawn = tick_near(usual.astype(np.int16), 0, axis.zero_y, 0.6 * axis.text_px)
    return drawn[0] if len(drawn) == 1 and abs(drawn[0] - axis.zero_y) > 1 else axis.zero_y


def _columns(
    ink: Ink, axis: Axis, axes: Sequence[Axis], lines: Sequence[Line], way: int
) -> tuple[bool, tuple[int, int]]:
    """Whether a baseline runs this way from the axis, and the columns that it covers. Without
    one they reach to the far axis, to text in the baseline's row, or to the screen's edge."""
    start = _inner_edge(ink, axis, way)
    ends = [ink.shape[1] - 1 if way > 0 else 0]
    beside = ink[round(min(axis.ticks_y)) : round(max(axis.ticks_y)) + 1]
    framed = (beside.min(axis=0) > LIT) & (np.ptp(beside, axis=0) < LIT / 3)  # a window's border
    ends += [int(x) - way for x in np.flatnonzero(framed[:-2] & framed[2:])]
    level = (other for other in axes if abs(other.zero_y - axis.zero_y) < 3)
    ends += [_inner_edge(ink, other, -way) for other in level if other is not axis]
    ends += [
        line.box[0] - 1 if way > 0 else line.box[2]
        for line in lines
        if line.box[1] <= axis.zero_y < line.box[3] and line.least_sure() > 0.9 and line.text[1:]
    ]
    room = min(
        (end - start) * way
        for end in (ends[0], *(e for e in ends if (e - start) * way > _FEWEST_PX))
    )
    if room < 1:
        return False, (0, 0)
    columns = start + way * np.arange(room)
    length = _baseline_length(ink, round(axis.zero_y), columns)
    ruled = length >= _NARROWEST * ink.shape[1]
    last = int(columns[length - 1 if ruled else -1])
    return ruled, (min(start, last), max(start, last) + 1)


def _inner_edge(ink: Ink, axis: Axis, way: int) -> int:
    """The first column that is clear of the axis's labels, ticks and line."""
    rows = np.round(axis.ticks_y).astype(int).clip(1, len(ink) - 2)
    drawn = np.max([ink[rows + shift] for shift in (-1, 0, 1)], axis=0) > LIT
    x = axis.tick_x
    for _ in range(round(1.5 * axis.text_px)):
        if not 0 < x < ink.shape[1] - 1 or drawn[:, x].mean() < 0.9:
            break
        x += way
    edges = [label.line.box[2] if way > 0 else label.line.box[0] - 1 for label in axis.labels]
    return int(way * max(way * x + 2, way * np.median(edges)))


def _baseline_length(ink: Ink, y: int, columns: NDArray[np.intp]) -> int:
    """How far a line runs along these columns. Bright flow may hide some of it."""
    line = ink[max(y - 1, 0) : y + 2, columns].max(axis=0)
    above, below = (ink[np.clip(y + shift, 0, len(ink) - 1), columns] for shift in (-4, 4))
    pieces = runs(line > LIT)
    if not len(pieces):
        return 0
    gaps = pieces[:, 0] - np.r_[0, pieces[:-1, 1]]
    unbroken = pieces[np.logical_and.accumulate(gaps < _ERASE_BAR * ink.shape[1])]
    length = int(unbroken[-1, 1]) if len(unbroken) else 0
    stands_out = (line - np.maximum(above, below))[:length] > LIT / 3
    return length if length and stands_out.mean() > 0.3 else 0


def _rows(ink: Ink, axis: Axis, left: int, right: int) -> tuple[int, int]:
    """A scale runs on past its last tick by up to one step, unless another pane begins."""
    lit = ink[:, left:right] > LIT + np.quantile(ink[round(min(axis.ticks_y)) :, left:right], 0.1)
    share = lit.mean(axis=1)
    margins = []
    for way in (-1, 1):
        rows = _margin(ink, axis, way, left if axis.tick_x < left else right)
        settled = np.minimum.accumulate(share[rows])
        risen = (share[rows] > settled + _ANOTHER_PANE) & (np.abs(rows - axis.zero_y) > 12)
        margins.append(rows[: max(int(risen.argmax()) - 1, 1)] if risen.any() else rows)
    upper, lower = margins
    for cut, returning in ((upper, lower), (lower, upper)):
        if wrapped := _wrapped(lit, cut, returning, axis.zero_y):
            return min(wrapped), max(wrapped) + 1
    return int(upper[-1]), int(lower[-1]) + 1


def _margin(ink: Ink, axis: Axis, way: int, edge_x: int) -> NDArray[np.intp]:
    """The rows from the last tick outwards, as far as the axis's finer marks go and one more."""
    first = np.clip(round(_last_tick(ink, axis, way)), 0, len(ink) - 1)
    rows = first + way * np.arange(round(axis.step_px))
    rows = rows[(rows >= 0) & (rows < len(ink))]
    inner = sorted((edge_x, edge_x + 6 * (1 if axis.tick_x > edge_x else -1)))
    marked = ink[:, max(inner[0], 0) : inner[1]].max(axis=1, initial=0) > LIT
    blanks = runs(~marked[round(min(axis.ticks_y)) : round(max(axis.ticks_y))])
    widest = max((stop - start for start, stop in blanks.tolist()), default=0) + 2
    ended = [start for start, stop in runs(~marked[rows]) if stop - start > widest]
    return rows[: ended[0] + widest] if ended else rows


def _last_tick(ink: Ink, axis: Axis, way: int) -> float:
    """The outermost tick in step with the labelled ones, as its own label may have been missed."""
    y = way * max(way * row for row in (*axis.ticks_y, axis.zero_y))
    while any(
        abs(tick - (y + way * axis.step_px)) < 2
        for tick in tick_near(ink, axis.tick_x, y + way * axis.step_px, axis.text_px)
    ):
        y += way * axis.step_px
    return y


def _wrapped(
    lit: NDArray[np.bool_], cut: NDArray[np.intp], returning: NDArray[np.intp], zero_y: float
) -> tuple[int, int] | None:
    """The two rows at which aliased peaks leave the scale and come back, among those of its two
    margins. The box must end just there, or a peak that is cut off would pass for a whole one."""
    broad = lit[:, :-4] & lit[:, 2:-2] & lit[:, 4:]
    leaving = cut[np.logical_and.accumulate(broad[cut].mean(axis=1) > 0.01)]
    if not len(leaving) or broad[leaving[-1]].mean() > 0.7 or abs(leaving[-1] - zero_y) < 20:
        return None
    peaks = broad[leaving[-1]]
    back = [
        y
        for y in returning
        if abs(y - zero_y) > 3 and broad[y, peaks].mean() > 0.5 and broad[y, ~peaks].mean() < 0.1
    ]
    return (int(leaving[-1]), int(back[-1])) if back else None
