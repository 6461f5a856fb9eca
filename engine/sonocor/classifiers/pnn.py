"""Specht's probabilistic neural network."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree
from sklearn.utils.validation import check_is_fitted, validate_data

from sonocor.classifiers.estimator import Estimator

_HALVINGS = 24
"""A pattern is left out where it would count 2**24 times less than the nearest one."""
_BATCH = 64
_BLOCK = 1024
"""A batch of inputs by a block of patterns fits in the processor's cache."""


class PNN(Estimator):
    """A Gaussian on each training pattern, summed by class.

    As in MATLAB's `newpnn`, a pattern at a distance of `spread` counts a half. Sums are taken
    relative to the nearest pattern, so they never underflow: far from all patterns, the nearest
    decides. Neighbouring inputs are batched, and meet only the patterns within their reach.
    """

    def __init__(self, spread: float = 0.1) -> None:
        self.spread = spread

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.patterns_, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        self.pattern_classes_ = self._learn_classes(y)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        inputs = validate_data(self, X, reset=False, dtype=np.float64) / self.spread
        patterns = self.patterns_.astype(np.float64) / self.spread
        tree = KDTree(patterns)
        nearest = tree.query(inputs)[0] ** 2
        by_axis = np.ascontiguousarray(patterns.T)
        votes = np.eye(len(self.classes_))[self.pattern_classes_]
        sums = np.empty((len(inputs), len(self.classes_)))
        order = KDTree(inputs, leafsize=_BATCH).indices
        for batch in np.split(order, range(_BATCH, len(order), _BATCH)):
            points = inputs[batch]
            reach = np.sqrt(nearest[batch, None] + _HALVINGS)
            low, high = (points - reach).min(axis=0), (points + reach).max(axis=0)
            near = np.flatnonzero(((low <= by_axis.T) & (high >= by_axis.T)).all(axis=1))
            sums[batch] = _votes(points, nearest[batch], by_axis.take(near, 1), votes.take(near, 0))
        return sums / sums.sum(axis=1, keepdims=True)


def _votes(
    inputs: NDArray[np.float64],
    nearest: NDArray[np.float64],
    by_axis: NDArray[np.float64],
    votes: NDArray[np.float64],
) -> NDArray[np.float64]:
    """The sum of the votes, each times 2 ** (`nearest` - its pattern's squared distance)."""
    centre = inputs.mean(axis=0)
    inputs, by_axis = inputs - centre, by_axis - centre[:, None]
    left = np.column_stack(
        [2 * inputs, nearest - np.square(inputs).sum(axis=1), np.ones(len(inputs))]
    )
    right = np.vstack([by_axis, np.ones(len(votes)), -np.square(by_axis).sum(axis=0)])
    sums = np.zeros((len(inputs), votes.shape[1]))
    for start in range(0, len(votes), _BLOCK):
        weights = left @ right[:, start : start + _BLOCK]
        np.exp2(weights.clip(-100, 0, out=weights), out=weights)
        sums += weights @ votes[start : start + _BLOCK]
    return sums
