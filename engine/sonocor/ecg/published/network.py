"""The published beat classifier as one estimator: PCA to three components, then the PNN."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.metrics import f1_score

from sonocor.classifiers.estimator import Estimator
from sonocor.classifiers.examples import deal
from sonocor.classifiers.pnn import PNN

COMPONENTS = 3
SPREADS = (0.001, 0.002, 0.005, 0.01)
PUBLISHED_SPREAD = 0.005
FOREIGN = 0.1
"""How far outside the training beats' range of 0 to 1 a beat may lie and still be classified."""
_TUNING_FOLDS = 4
_TUNING_BEATS = 8000

Rows = NDArray[np.floating]


class BeatNetwork(Estimator):
    """The last `timing_features` columns are intervals, and the others describe the beat's shape.

    The paper does not say how it joins the two. Here they get the same total variance before PCA,
    as three intervals would otherwise be lost among dozens of coefficients. Each component is then
    scaled to 0..1.
    """

    def __init__(self, timing_features: int = 0) -> None:
        self.timing_features = timing_features

    def fit(self, X: Rows, y: np.ndarray, groups: np.ndarray) -> Self:
        """`groups` holds each beat's patient."""
        self._memorise(X, y)
        self.spread_ = self._best_spread(X, self.pattern_classes_, groups)
        return self

    def transform(self, X: Rows) -> NDArray[np.float32]:
        """The PNN's inputs."""
        return (X @ self.matrix_ - self.offset_).astype(np.float32)

    def predict_proba(self, X: Rows) -> NDArray[np.float64]:
        return self._network(self.spread_).predict_proba(self.transform(X))

    def undecided(self, X: Rows) -> NDArray[np.bool_]:
        """Where a beat is unlike all those that it was trained on."""
        return np.asarray((np.abs(self.transform(X) - 0.5) > 0.5 + FOREIGN).any(axis=1))

    def _memorise(self, X: Rows, y: np.ndarray) -> Self:
        variance = X.var(axis=0, dtype=float)
        blocks = np.split(variance, [len(variance) - self.timing_features])
        weights = np.concatenate([np.full(len(b), (b.sum() or 1) ** -0.5) for b in blocks])
        pca = PCA(COMPONENTS, svd_solver="covariance_eigh").fit(X * weights)
        matrix = (pca.components_ * weights).T
        components = X @ matrix
        span = np.maximum(np.ptp(components, axis=0), 1e-6)
        self.n_features_in_ = X.shape[1]
        self.matrix_, self.offset_ = matrix / span, components.min(axis=0) / span
        self.patterns_ = self.transform(X)
        self.pattern_classes_ = self._learn_classes(y).astype(np.uint8)
        return self

    def _network(self, spread: float) -> PNN:
        """A model file could hold numbers that would make the PNN's search take for ever."""
        if not (min(SPREADS) <= spread <= max(SPREADS) and np.abs(self.patterns_).max() < 2):
            raise ValueError("not what training makes")
        return PNN(spread).fit(self.patterns_, self.pattern_classes_.astype(np.uint8))

    def _best_spread(self, X: Rows, truth: np.ndarray, patients: np.ndarray) -> float:
        """The one with the best mean F1 over classes, in folds by patient.

        Accuracy would choose whichever calls most beats normal.
        """
        folds = deal(truth, patients, _TUNING_FOLDS)
        if not folds.any():
            return PUBLISHED_SPREAD
        stride = -(-len(folds) // _TUNING_BEATS)
        asked, answers = [], []
        for fold in np.unique(folds):
            asked.append(np.flatnonzero(folds == fold)[::stride])
            known = folds != fold
            trial = BeatNetwork(self.timing_features)._memorise(X[known], truth[known])
            inputs = trial.transform(X[asked[-1]])
            answers.append(
                [trial.classes_[trial._network(s).predict(inputs).astype(int)] for s in SPREADS]
            )
        expected = truth[np.concatenate(asked)]
        merit = [f1_score(expected, each, average=None).sum() for each in np.hstack(answers)]
        return SPREADS[int(np.argmax(merit))]
