"""Beats grouped by shape, so that one look and one key settle thousands."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg.state import LETTERS, Beats, EcgState

_SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Template:
    """Beats of one shape and one label. `key` stays the same from one edit to the next."""

    key: int
    label: int
    members: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.members)


def templates(beats: Beats) -> list[Template]:
    """Every template, largest first."""
    keys = beats.template * len(LETTERS) + beats.labels
    counts = np.bincount(keys)
    order = np.argsort(keys.astype(np.min_scalar_type(len(counts))), kind="stable")
    stops = np.cumsum(counts)
    found = [
        Template(key, key % len(LETTERS), order[stops[key] - counts[key] : stops[key]])
        for key in np.flatnonzero(counts).tolist()
    ]
    return sorted(found, key=len, reverse=True)


def evenly(indices: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """Up to `most` of the indices, spread from first to last."""
    if len(indices) <= most:
        return indices
    return indices[np.linspace(0, len(indices) - 1, most).astype(np.intp)]


def oddest_first(state: EcgState, indices: NDArray[np.intp]) -> NDArray[np.intp]:
    """The beats by their distance from the group's usual shape. Inserted beats come first."""
    known, rows = state.analysed(indices)
    if not len(known):
        return indices
    usual = np.median(state.analysis.shape[evenly(rows, _SAMPLE)].astype(np.float32), axis=0)
    distance = np.square(state.analysis.shape[rows] - usual).sum(axis=1)
    return np.r_[np.setdiff1d(indices, known, assume_unique=True), known[np.argsort(-distance)]]


def typical(state: EcgState, indices: NDArray[np.intp]) -> int:
    """A beat that stands for the group."""
    return int(oddest_first(state, evenly(indices, _SAMPLE))[-1])


def minority(state: EcgState, indices: NDArray[np.intp]) -> NDArray[np.intp]:
    """The smaller part, when the beats are split into the two most different shapes (2-means)."""
    known, rows = state.analysed(indices)
    if len(known) < 2:
        return known[:0]
    shapes = state.analysis.shape[rows].astype(np.float32)
    shapes -= shapes.mean(axis=0)
    side = shapes @ np.linalg.eigh(shapes.T @ shapes)[1][:, -1] > 0
    for _ in range(8):
        if side.all() or not side.any():
            return known[:0]
        one, other = (part @ shapes / part.sum() for part in (side, ~side))
        side = shapes @ (one - other) > (one @ one - other @ other) / 2
    return known[side if 2 * side.sum() <= len(side) else ~side]
