"""Logistic regression that learns from copies of its cases what not to rely on."""

from typing import Self

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

STEADINESS = 1.0
"""The weight of a squared change in log-odds between a case and its copy, against a case's loss."""


class SteadyLogistic(LogisticRegression):
    """Besides the usual penalty on standardised weights, it pays for each difference between its
    answers to a case and to a copy (logit pairing). Features that a copy changes are then used only
    as far as they tell more than they waver.

    Both penalties are quadratic, so they are one plain penalty on suitably turned features.
    """

    def fit(self, X: np.ndarray, y: np.ndarray, originals: np.ndarray) -> Self:
        """`originals` gives for each row the one that it is a copy of, or its own index."""
        scaler = StandardScaler().fit(X)
        scaled = scaler.transform(X)
        changes = scaled - scaled[originals]
        penalties, axes = np.linalg.eigh(
            np.eye(X.shape[1]) + STEADINESS * self.C * changes.T @ changes
        )
        turn = axes / np.sqrt(penalties)
        super().fit(scaled @ turn, y, sample_weight=1 / np.bincount(originals)[originals])
        self.coef_: np.ndarray = self.coef_ @ turn.T / scaler.scale_
        self.intercept_ -= self.coef_ @ scaler.mean_
        return self
