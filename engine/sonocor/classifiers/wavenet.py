"""The fuzzy wavenet of Mahmoud, Barsoum and Mahos (2005)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from sonocor.classifiers.estimator import Estimator, as_decisions
from sonocor.classifiers.fuzzy import RULES, mexican_hat

LEVELS = np.linspace(-3, 3, 64)
"""The grey levels, in standard deviations of the training pixels."""

_MEMBERSHIP_RATE = 0.01
_NARROWEST = 0.1


class FuzzyWavenet(Estimator):
    """A row of X is an image's pixels in raster order.

    Each pixel belongs to each of 3 or 7 labels by a Mexican hat with translation t and dilation
    d. The rule layer has a node for each pixel and output label: the sum of the products of
    memberships, of the previous and the present pixel, that the table maps to that label.
    Back-propagation with momentum learns the output weights, t and d, until half the summed
    squared error of an epoch is under `goal`.

    Choices where the paper is silent, or where this departs from it:

    - Pixels are rounded to 64 levels, so that the rule layer is a look-up in a small table.
    - The output nodes are linear and start at zero, and the rule nodes are centred. The paper's
      random start between -1 and 1 on 7,500 inputs would bury what is learned.
    - `learning_rate` is the share of the step that would minimise the batch's error, so one value
      serves every image size. `batch_size=1` is the paper's learning, one pattern at a time.
    """

    def __init__(
        self,
        labels: int = 3,
        learning_rate: float = 0.9,
        momentum: float = 0.1,
        batch_size: int = 1,
        goal: float = 0.1,
        max_epochs: int = 20,
        random_state: int | None = 0,
    ) -> None:
        self.labels = labels
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.batch_size = batch_size
        self.goal = goal
        self.max_epochs = max_epochs
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: ArrayLike) -> Self:
        X, y = validate_data(self, X, y, dtype=[np.float32, np.float64])
        index = self._learn_classes(y)
        targets = np.eye(len(self.classes_), dtype=np.float32)[index]
        random = check_random_state(self.random_state)
        self.mean_, self.spread_ = float(X.mean()), float(X.std()) or 1.0
        self.translations_ = np.linspace(-1.5, 1.5, self.labels)
        self.dilations_ = np.full(self.labels, 3 / (self.labels - 1))
        pairs = self._pairs(X)
        self.centre_ = self._rule_nodes(pairs[random.permutation(len(X))[:200]]).mean(axis=0)
        self.intercept_ = targets.mean(axis=0)
        self.coef_ = np.zeros((len(self.classes_), len(self.centre_)), np.float32)

        weight_step, shape_step = np.zeros_like(self.coef_), np.zeros((2, self.labels))
        self.epochs_, self.error_ = 0, np.inf
        while self.epochs_ < self.max_epochs and self.error_ >= self.goal:
            self.epochs_, self.error_ = self.epochs_ + 1, 0.0
            order = random.permutation(len(X))
            for start in range(0, len(X), self.batch_size):
                rows = order[start : start + self.batch_size]
                nodes = self._rule_nodes(pairs[rows]) - self.centre_
                miss = targets[rows] - nodes @ self.coef_.T - self.intercept_
                self.error_ += float(np.sum(miss**2)) / 2
                descent = miss.T @ nodes
                best = np.vdot(descent, descent) / (np.sum((nodes @ descent.T) ** 2) + 1e-12)
                # t and d are shared by all pixels, so one image gives a good gradient.
                shape = self._shape_descent(pairs[rows[0]], miss[0])
                weight_step = self.momentum * weight_step + self.learning_rate * best * descent
                shape_step = self.momentum * shape_step + _MEMBERSHIP_RATE * np.tanh(shape)
                self.coef_ += weight_step
                self.translations_ += shape_step[0]
                self.dilations_ = np.maximum(self.dilations_ + shape_step[1], _NARROWEST)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        pairs = self._pairs(validate_data(self, X, reset=False))
        scores = self.intercept_ + np.concatenate(
            [
                (self._rule_nodes(pairs[start : start + 64]) - self.centre_).astype(float)
                @ self.coef_.T
                for start in range(0, len(pairs), 64)
            ]
        )
        return as_decisions(scores)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # the rules see only products of neighbours
        return tags

    def _pairs(self, X: np.ndarray) -> np.ndarray:
        """For each pixel, the row of the table that its level and the previous pixel's select."""
        steps = ((X - self.mean_) / self.spread_ - float(LEVELS[0])) / float(LEVELS[1] - LEVELS[0])
        level = np.clip(np.rint(steps), 0, len(LEVELS) - 1).astype(np.uint16)
        return np.roll(level, 1, axis=1) * len(LEVELS) + level

    def _distances(self) -> np.ndarray:
        return (
            LEVELS[:, None] - self.translations_.reshape(self.labels)
        ) / self.dilations_.reshape(self.labels)

    def _rule_nodes(self, pairs: np.ndarray) -> np.ndarray:
        memberships = mexican_hat(self._distances())
        fires = np.eye(self.labels)[RULES[self.labels]]
        table = memberships @ np.tensordot(memberships, fires, 1)
        rows = table.reshape(-1, self.labels).astype(np.float32)
        return rows.take(pairs, axis=0).reshape(len(pairs), -1)

    def _shape_descent(self, pairs: np.ndarray, miss: np.ndarray) -> np.ndarray:
        """Minus the gradient of one image's error: a row for t and a row for d."""
        by_node = (miss @ self.coef_).reshape(-1, self.labels).T
        by_table = np.array([np.bincount(pairs, label, len(LEVELS) ** 2) for label in by_node])
        by_table = by_table.reshape(self.labels, len(LEVELS), len(LEVELS))
        u = self._distances()
        memberships, fires = mexican_hat(u), np.eye(self.labels)[RULES[self.labels]]
        as_previous = np.einsum("kaj,ijk->ai", by_table @ memberships, fires)
        as_present = np.einsum("kib,ijk->bj", memberships.T @ by_table, fires)
        by_t = (as_previous + as_present) * u * (3 - u * u) * np.exp(-u * u / 2) / self.dilations_
        return np.array([by_t.sum(axis=0), (by_t * u).sum(axis=0)])
