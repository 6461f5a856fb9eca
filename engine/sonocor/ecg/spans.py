"""Arithmetic on stretches of time, held as rows of (start, end), sorted and not overlapping."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonocor.ecg.result import Span
from sonocor.transforms.runs import runs

Rows = NDArray[np.float64]


def union(*groups: Iterable[Span]) -> Rows:
    """The time that any of the spans covers."""
    pairs = [(span.start_s, span.end_s) for group in groups for span in group]
    return merged(np.array(pairs, np.float64)) if pairs else np.empty((0, 2))


def merged(*groups: Rows, gap_s: float = 0.0) -> Rows:
    """The time that any row covers, and the gaps of up to `gap_s`. The rows may overlap."""
    if not any(map(len, groups)):
        return np.empty((0, 2))
    rows = np.concatenate(groups, dtype=np.float64)
    starts, ends = rows[np.argsort(rows[:, 0])].T
    ends = np.maximum.accumulate(ends)
    apart = starts[1:] > ends[:-1] + gap_s
    return np.column_stack([starts[np.r_[True, apart]], ends[np.r_[apart, True]]])


def lasting(rows: Rows, shortest_s: float) -> Rows:
    return rows[rows[:, 1] - rows[:, 0] >= shortest_s]


def as_spans(rows: Rows) -> tuple[Span, ...]:
    return tuple(Span(start, end) for start, end in rows.tolist())


def subtract(rows: Rows, removed: Rows) -> Rows:
    """The parts of `rows` that lie outside `removed`."""
    if not len(rows) or not len(removed):
        return rows
    edges = np.unique(np.r_[rows.ravel(), removed.ravel()])
    middles = (edges[:-1] + edges[1:]) / 2
    kept = contains(rows, middles) & ~contains(removed, middles)
    return np.column_stack([edges[:-1][kept], edges[1:][kept]])


def intersect(rows: Rows, others: Rows) -> Rows:
    """The parts of `rows` that lie inside `others`."""
    return subtract(rows, subtract(rows, others))


def contains(rows: Rows, times_s: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which of the sorted times lie in a stretch, its start included and its end not."""
    if not len(rows):
        return np.zeros(len(times_s), bool)
    lengths = np.diff(np.r_[0, np.searchsorted(times_s, rows.ravel()), len(times_s)])
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)


def covered_s(rows: Rows, edges_s: ArrayLike) -> NDArray[np.float64]:
    """How many seconds the stretches cover between each edge and the next."""
    edges = np.asarray(edges_s, np.float64)
    if not len(rows):
        return np.zeros(len(edges) - 1)
    so_far = np.r_[0, np.cumsum(rows[:, 1] - rows[:, 0])]
    return np.diff(np.interp(edges, rows.ravel(), np.repeat(so_far, 2)[1:-1]))


def overlap_s(rows: Rows, others: Rows) -> NDArray[np.float64]:
    """How many seconds of each row the others cover."""
    return covered_s(others, rows.ravel())[::2] if len(rows) else np.empty(0)


def total_s(rows: Rows) -> float:
    return float(np.sum(rows[:, 1] - rows[:, 0]))


def runs_of(flags: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each run of true values starts, and where it stops (one past its last)."""
    starts, stops = runs(flags).T
    return starts, stops
