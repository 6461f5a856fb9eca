"""A spectrum's velocity axis, from a column of labels and the ticks beside them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from sonocor.formats.image.model import Pixels
from sonocor.screen.ocr import Line
from sonocor.screen.printed import CM_S_PER_UNIT, VELOCITY_UNIT
from sonocor.transforms.runs import runs

LABELS_NEEDED = 3
LIT = 45
"""How far above the background a pixel must be to count as drawn."""

_HIGHEST = {"cm/s": 800, "Hz": 50_000}
"""A higher label has lost its decimal point."""
_SPECKLE_READ = 0.5
"""Speckle is read as a figure too, but less surely than this."""
_PAPER = 160
_UNIT = rf"[\[(]?(?:{VELOCITY_UNIT}|(?P<hertz>kHz))[\])]?"
_DASHES = r"[-+_~|:' ]*"
_FIGURE = r"(?!0\d)\d{1,3}(?:[.,]\d\d?)?|[.,]\d\d?"
_LABEL = re.compile(rf"{_DASHES}({_FIGURE}) ?(?:{_UNIT})?[-_~|.:' ]*", re.IGNORECASE)
UNIT_ALONE = re.compile(rf"{_DASHES}{_UNIT}{_DASHES}", re.IGNORECASE)
_MOST_LABELS, _MOST_STEPS = 60, 16
_LABEL_SLACK, _TICK_WINDOW, _TICK_REACH = 0.4, 0.45, 3.0
"""In heights of a label's box: off its place; searched up and down, and sideways, for its tick."""
_LEVEL = 0.25
"""How far above or below their labels the ticks may lie, in the same heights."""
_TICK_SLACK_PX, _TICK_SLACK = 1.3, 0.008
"""Off their line: at most, and as a share of its length beyond half a pixel."""


@dataclass(frozen=True)
class Label:
    """A figure without its sign, which cannot be told from a tick."""

    value: float
    line: Line


@dataclass(frozen=True)
class Axis:
    """`ticks_y` are those that labels agree with, and `tick_x` a column through them all. `unit`
    is "cm/s" or "Hz", or empty if none is written: `per_pixel` is then in the labels' own."""

    zero_y: float
    per_pixel: float
    unit: str
    ticks_y: tuple[float, ...]
    tick_x: int
    labels: tuple[Label, ...]

    @property
    def step_px(self) -> float:
        """From one label to the next."""
        rows = np.sort([*self.ticks_y, self.zero_y])
        return float(min(gap for gap in np.diff(rows) if gap > 3))

    @property
    def text_px(self) -> float:
        return float(np.median([label.line.height for label in self.labels]))


def ink_of(pixels: Pixels, lines: Sequence[Line] = ()) -> NDArray[np.int16]:
    """How far each pixel stands out from the screen's black, or from a print's white. Which it is
    shows best behind the figures, as a screenshot may have a viewer's white window round it."""
    channels = np.atleast_3d(pixels)
    figures = labels_in([line for line in lines if line.least_sure() > _SPECKLE_READ])
    boxes = [label.line.box for label in figures] or [(0, 0, pixels.shape[1], len(pixels))]
    grounds = [
        np.median(channels[top:bottom:2, left:right:2]) for left, top, right, bottom in boxes
    ]
    if np.median(grounds) > _PAPER:
        channels = 255 - channels
    brightest = reduce(np.maximum, np.moveaxis(channels, 2, 0)).astype(np.int16)
    return brightest - np.int16(np.quantile(brightest[::4, ::4], 0.1))


def labels_in(lines: Sequence[Line]) -> list[Label]:
    matches = ((_LABEL.fullmatch(line.text), line) for line in lines)
    found = [Label(float(match[1].replace(",", ".")), line) for match, line in matches if match]
    return found[-_MOST_LABELS:]


def axes_in(ink: NDArray[np.int16], lines: Sequence[Line]) -> list[Axis]:
    """Each column in which three or more labels agree with their ticks, the fullest first."""
    axes = (_axis(ink, column, lines) for column in _columns(labels_in(lines)))
    return sorted(filter(None, axes), key=lambda axis: -len(axis.labels))


def tick_near(ink: NDArray[np.int16], x: int, y: float, text_px: float) -> list[float]:
    """The middle of each thin level stroke that crosses columns `x` and `x + 1` near row `y`."""
    reach = max(round(_TICK_WINDOW * text_px), 4)
    top = max(round(y) - reach, 0)
    profile = ink[top : max(round(y) + reach + 1, 0), x : x + 2].min(axis=1)
    if not profile.size or profile.max() - (ground := np.sort(profile)[len(profile) // 2]) < LIT:
        return []
    profile = profile - ground
    strokes = runs(profile > profile.max() / 2)
    if np.diff(strokes).max() > max(3, 0.25 * text_px):
        return []
    spans = (np.arange(max(start - 1, 0), min(stop + 1, len(profile))) for start, stop in strokes)
    return [top + float(np.average(rows, weights=profile[rows].clip(0))) for rows in spans]


def _columns(labels: Sequence[Label]) -> Iterator[list[Label]]:
    """Groups of labels, one above another, whose figures grow evenly away from one row."""
    left = list(labels)
    while len(left) >= LABELS_NEEDED:
        stacks = {tuple(other for other in left if _stacked(seed, other)) for seed in left}
        best = max((_in_step(stack[-_MOST_STEPS:]) for stack in sorted(stacks, key=_x_of)), key=len)
        if len(best) < LABELS_NEEDED:
            return
        yield best
        left = [label for label in left if label not in best]


def _x_of(stack: Sequence[Label]) -> list[float]:
    return [label.line.x for label in stack]


def _stacked(one: Label, other: Label) -> bool:
    (left, _, right, _), height = one.line.box, one.line.height
    overlap = min(right, other.line.box[2]) - max(left, other.line.box[0])
    return overlap > -0.5 * height and 0.5 < other.line.height / height < 2


def _in_step(stack: Sequence[Label]) -> list[Label]:
    """The most labels that one scale explains. Each pair proposes two: one with the pair on the
    same side of zero, and one with zero between them."""
    rows, values = np.array([(label.line.y, label.value) for label in stack]).T
    slack = _LABEL_SLACK * np.median([label.line.height for label in stack])
    best, best_score = np.zeros(len(stack), bool), (0, 0.0)
    for i, j in combinations(range(len(stack)), 2):
        for rise in (values[j] - values[i], -values[j] - values[i]):
            if not rise or abs(rows[j] - rows[i]) < 2 * slack:
                continue
            px_per_unit = (rows[j] - rows[i]) / rise
            zero = rows[i] - values[i] * px_per_unit
            miss = np.abs(np.abs(rows - zero) - values * abs(px_per_unit))
            agree = miss < slack
            if (score := (int(agree.sum()), -float(miss[agree].sum()))) > best_score:
                best, best_score = agree, score
    return [label for label, agrees in zip(stack, best, strict=True) if agrees]


def _signed(labels: Sequence[Label]) -> NDArray[np.float64]:
    """The labels' values, made negative below zero."""
    rows, values = np.array([(label.line.y, label.value) for label in labels]).T
    edges = (*(np.sort(rows) - 0.5), np.inf)
    choices = [np.where(rows > edge, -values, values) for edge in edges]
    return max(
        choices, key=lambda signed: -np.corrcoef(rows, signed)[0, 1] if np.ptp(signed) else 0
    )


def _axis(ink: NDArray[np.int16], labels: Sequence[Label], lines: Sequence[Line]) -> Axis | None:
    """The scale through the column that has most ticks. A minus sign can pass for one, so of
    equals that is best which lies farthest towards the picture's middle."""
    values, rows = _signed(labels), np.array([label.line.y for label in labels])
    text_px = float(np.median([label.line.height for label in labels]))
    left, _, right, _ = np.median([label.line.box for label in labels], axis=0)
    reach, inwards = _TICK_REACH * text_px, 1 if left + right < ink.shape[1] else -1
    first = max(int(left - reach), 0)
    beside = _without_figures(ink[:, first : int(right + reach)], labels, first)
    near = np.abs(np.arange(len(ink))[:, None] - rows) < _TICK_WINDOW * text_px
    marked = np.sum([(beside[each] > LIT).any(axis=0) for each in near.T], axis=0)
    best = None
    for column in np.flatnonzero(np.minimum(marked[:-1], marked[1:]) >= LABELS_NEEDED).tolist():
        strokes = [tick_near(beside, column, y, text_px) for y in rows]
        ticks = np.array([_nearest(each, y) for each, y in zip(strokes, rows, strict=True)])
        kept, x = _on_one_line(values, ticks), first + column
        if _graduated(values[kept]) and abs(np.median((ticks - rows)[kept])) < _LEVEL * text_px:
            alone = np.median([len(each) for each in strokes]) == 1
            score = (int(kept.sum()), inwards * (2 * x - left - right) > 0, alone, inwards * x)
            best = max(best, (score, x, ticks, kept)) if best else (score, x, ticks, kept)
    if best is None:
        return None
    _, x, ticks, kept = best
    px_per_unit, zero = np.polyfit(values[kept], ticks[kept], 1)
    agreed = tuple(label for label, agrees in zip(labels, kept, strict=True) if agrees)
    unit, factor = _unit_of(labels, float(zero), lines)
    if max(label.value for label in labels) * factor > _HIGHEST.get(unit, np.inf):
        return None
    per_pixel = factor / abs(float(px_per_unit))
    return Axis(float(zero), per_pixel, unit, tuple(ticks[kept].tolist()), x, agreed)


def _graduated(values: NDArray[np.float64]) -> bool:
    """Whether there are enough figures, all whole steps from zero, as a list of results is not."""
    if len(set(values)) < LABELS_NEEDED:
        return False
    steps = values / np.diff(np.unique([*values, 0])).min()
    return bool(np.abs(steps - steps.round()).max() < 0.1 and np.abs(steps).max() < _MOST_STEPS)


def _without_figures(ink: NDArray[np.int16], labels: Sequence[Label], x0: int) -> NDArray[np.int16]:
    """Columns from `x0` on, less the labels' digits: the tall marks that their boxes enclose. An
    axis line runs through a box, and stays with its ticks."""
    from scipy import ndimage

    cleared = ink.copy()
    for label in labels:
        left, top, right, bottom = label.line.box
        patch = cleared[max(top - 2, 0) : bottom + 2, max(left - x0, 0) : max(right - x0, 0)]
        marks, _ = ndimage.label(patch > patch.max(initial=0) / 2, np.ones((3, 3)))
        heights = [0, *(rows.stop - rows.start for rows, _ in ndimage.find_objects(marks))]
        digits = np.array([0.3 * len(patch) < height < len(patch) - 2 for height in heights])
        patch[ndimage.maximum_filter(digits[marks], 3)] = 0
    return cleared


def _nearest(strokes: Sequence[float], y: float) -> float:
    """A tick may have a finer one on each side, but more strokes than that are speckle."""
    return min(strokes, key=lambda each: abs(each - y)) if 0 < len(strokes) <= 3 else np.nan


def _on_one_line(values: NDArray[np.float64], ticks: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The ticks that are left when the worst is dropped until all fit."""
    kept = np.isfinite(ticks)
    while len(set(values[kept])) >= LABELS_NEEDED:
        miss = np.abs(np.polyval(np.polyfit(values[kept], ticks[kept], 1), values) - ticks)
        if miss[kept].max() <= min(_TICK_SLACK_PX, 0.5 + _TICK_SLACK * np.ptp(ticks[kept])):
            break
        kept[np.where(kept, miss, 0).argmax()] = False
    return kept


def _unit_of(labels: Sequence[Label], zero_y: float, lines: Sequence[Line]) -> tuple[str, float]:
    """The unit written on a label, or else alone and nearest to the column, with its factor."""
    boxes = np.array([label.line.box for label in labels])
    left, right, height = boxes[:, 0].min(), boxes[:, 2].max(), labels[0].line.height
    top, bottom = min(boxes[:, 1].min(), zero_y), max(boxes[:, 3].max(), zero_y)
    margin = max((bottom - top) / 2, 3 * height)

    def distance(line: Line) -> float:
        across = max(left - line.box[2], line.box[0] - right, 0)
        return across + max(top - line.y, line.y - bottom, 0)

    near = [
        line
        for line in sorted(lines, key=distance)
        if line.box[2] > left - 3 * height
        and line.box[0] < right + 3 * height
        and top - margin < line.y < bottom + margin
    ]
    written = [_LABEL.fullmatch(label.line.text) for label in labels]
    for match in (*written, *(UNIT_ALONE.fullmatch(line.text) for line in near)):
        if match and match["hertz"]:
            return "Hz", 1000.0
        if match and match["unit"]:
            return "cm/s", CM_S_PER_UNIT[match["unit"].lower()]
    return "", 1.0
