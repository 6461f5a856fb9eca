"""A linear output layer, solved in one step, that chooses its own penalty by patient."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.utils.validation import check_is_fitted, validate_data

from sonocor.classifiers.estimator import Estimator, as_decisions


class PatientRidge(Estimator):
    """Ridge regression on the classes' indicators.

    The penalty is the one with the least squared error when each patient in turn is left out,
    which has a closed form. scikit-learn's own leaves out one row, and a patient's other slices
    then make the weakest penalty look best. `blocks` gives the sizes of the kinds of feature, each
    of which is scaled as a whole to carry the same variance.
    """

    def __init__(
        self, blocks: tuple[int, ...] | None = None, penalties: tuple[float, ...] = (0.1, 0.5, 2.5)
    ) -> None:
        self.blocks = blocks
        self.penalties = penalties

    def fit(self, X: np.ndarray, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        index = self._learn_classes(y)
        targets = np.eye(len(self.classes_), dtype=X.dtype)[index]
        patient = np.unique(range(len(X)) if groups is None else groups, return_inverse=True)[1]
        patients = np.split(np.argsort(patient), np.cumsum(np.bincount(patient))[:-1])

        blocks = self.blocks or (X.shape[1],)
        variances = np.add.reduceat(X.var(axis=0), np.cumsum([0, *blocks[:-1]]))
        scale = np.repeat(1 / np.sqrt(len(blocks) * variances + 1e-12), blocks).astype(X.dtype)
        centre, shares = X.mean(axis=0), targets.mean(axis=0)
        scaled = (X - centre) * scale
        solve = _by_cases if len(X) < 1.5 * X.shape[1] else _by_features
        gram = scaled @ scaled.T if solve is _by_cases else scaled.T @ scaled
        fits = [solve(scaled, gram, targets - shares, p, patients) for p in self.penalties]
        best = int(np.argmin([error for error, _ in fits]))
        self.penalty_ = self.penalties[best]
        self.coef_ = fits[best][1].T * scale
        self.intercept_ = shares - self.coef_ @ centre
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_
        return as_decisions(scores)


def _factor(gram: np.ndarray, penalty: float) -> np.ndarray:
    penalised = gram + np.diag(np.full(len(gram), penalty, gram.dtype))
    return linalg.cholesky(penalised, lower=True, overwrite_a=True, check_finite=False)


def _by_cases(
    X: np.ndarray, gram: np.ndarray, Y: np.ndarray, penalty: float, patients: list[np.ndarray]
) -> tuple[float, np.ndarray]:
    """The left-out error and the weights, from a matrix with a row for each case.

    The constant added to it stands for the intercept, which is refitted without each patient.
    """
    factor = _factor(gram + 1, penalty)
    root = linalg.get_lapack_funcs("trtri", (factor,))(factor, lower=True)[0]
    dual = root.T @ (root @ Y)
    error = sum(
        np.sum(np.linalg.solve(root[:, rows].T @ root[:, rows], dual[rows]) ** 2)
        for rows in patients
    )
    return float(error), X.T @ dual


def _by_features(
    X: np.ndarray, gram: np.ndarray, Y: np.ndarray, penalty: float, patients: list[np.ndarray]
) -> tuple[float, np.ndarray]:
    """The same from a matrix with a row for each feature, which is smaller when cases are many."""
    factor = _factor(gram, penalty)
    weights = linalg.cho_solve((factor, True), X.T @ Y)
    whitened, residual = linalg.solve_triangular(factor, X.T, lower=True).T, Y - X @ weights
    error = 0.0
    for rows in patients:
        leverage = whitened[rows] @ whitened[rows].T + 1 / (len(X) + penalty)
        error += np.sum(np.linalg.solve(np.eye(len(rows)) - leverage, residual[rows]) ** 2)
    return float(error), weights
