"""How alike two beats of one recording are, in shape, in timing and in the analyser's opinion."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg.result import BeatAnalysis, BeatClass

Matrix = NDArray[np.float32]

SHAPE_WEIGHT = 0.21
PREMATURITY_WEIGHT = 1.4
STEP_WEIGHT = 1.2
NEXT_WEIGHT = 0.8
RATE_WEIGHT = 2.2
OPINION_WEIGHT = 0.7


@dataclass(frozen=True)
class BeatSpace:
    """The beats of an analysis as points, scaled so that alike means under about 1 apart."""

    identity: int
    analysis: BeatAnalysis = field(compare=False)

    @cached_property
    def points(self) -> Matrix:
        opinion = np.sqrt(self.analysis.probabilities.astype(np.float32))
        points = np.hstack([self._shape(), self._timing(), OPINION_WEIGHT * opinion])
        return points - points[:: len(points) // 2000 + 1].mean(axis=0)

    @cached_property
    def _half_squares(self) -> Matrix:
        return np.einsum("ij,ij->i", self.points, self.points) / 2

    def likeness(self, rows: NDArray[np.intp] | slice, others: NDArray[np.intp]) -> Matrix:
        """From 0 to 1, for each of `rows` against each of `others`: a Gaussian kernel."""
        exponent = self.points[rows] @ self.points[others].T
        exponent -= self._half_squares[rows, None]
        exponent -= self._half_squares[others]
        return np.exp(exponent.clip(-30, 0, out=exponent), out=exponent)

    def _shape(self) -> Matrix:
        """In units of the scatter among this patient's normal beats, whatever the analyser."""
        shape = self.analysis.shape.astype(np.float32)
        every = len(shape) // 5000 + 1
        normal = self.analysis.labels[::every] == BeatClass.N
        usual = shape[::every][normal] if normal.sum() > 10 else shape[::every]
        scatter = np.median(np.linalg.norm(usual - np.median(usual, axis=0), axis=1))
        return shape * np.float32(SHAPE_WEIGHT / max(scatter, 1e-3))

    def _timing(self) -> Matrix:
        samples = self.analysis.samples
        if len(samples) < 2:
            return np.zeros((len(samples), 1), np.float32)
        rr = np.pad(np.log(np.maximum(np.diff(samples), 1), dtype=np.float32), (2, 1), "edge")
        earlier, before, after = rr[:-2], rr[1:-1], rr[2:]
        around = np.lib.stride_tricks.sliding_window_view(np.pad(before, 16, "symmetric"), 33)
        usual = np.repeat(np.sort(around[::8])[:, 20], 8)[: len(before)]
        return np.column_stack([
            PREMATURITY_WEIGHT * (before - usual).clip(-1, 0.5),
            STEP_WEIGHT * (before - earlier).clip(-1, 1),
            NEXT_WEIGHT * (after - before).clip(-1, 1),
            RATE_WEIGHT * before,
        ])  # fmt: skip


def beat_space(analysis: BeatAnalysis) -> BeatSpace:
    return _remembered(BeatSpace(id(analysis), analysis))


@lru_cache(maxsize=1)
def _remembered(space: BeatSpace) -> BeatSpace:
    return space
