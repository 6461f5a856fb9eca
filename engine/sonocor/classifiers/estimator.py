"""What Sonocor's own scikit-learn classifiers share."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets


class Estimator(ClassifierMixin, BaseEstimator):
    """A subclass has `fit`, and `predict_proba` or `decision_function`."""

    def predict(self, X: ArrayLike) -> np.ndarray:
        scores = (getattr(self, "decision_function", None) or self.predict_proba)(X)
        best = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
        return np.asarray(self.classes_[best])

    def _learn_classes(self, y: ArrayLike) -> np.ndarray:
        """Set `classes_`, and return the index of each row's."""
        check_classification_targets(y)
        self.classes_, index = np.unique(y, return_inverse=True)
        return np.asarray(index)


def as_decisions(scores: np.ndarray) -> np.ndarray:
    """scikit-learn wants one number a row where there are two classes."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
