"""The complex-valued network of Ceylan et al. 2008, and its real-valued rival.

Both have one hidden layer and learn one pattern at a time, in a new random order each epoch.
Nitta's complex back-propagation is the real rule with two changes: the logistic function and its
slope act on the real and imaginary parts separately, and inputs and weights are conjugated on the
way back. So one routine trains both.
"""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg.blas import get_blas_funcs
from scipy.special import expit
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from sonocor.classifiers.estimator import Estimator

Numbers = NDArray[Any]
"""Real or complex, as the network is."""

_FIRST_WEIGHTS = 0.1


class _Network(Estimator):
    """Training stops once the root of the summed squared error is `goal`, or at `max_epochs`.

    Each weight matrix has a row an output, and its last column holds the biases.
    """

    _number: ClassVar[type]

    def __init__(
        self,
        hidden: int = 12,
        learning_rate: float = 0.7,
        goal: float = 0.1,
        max_epochs: int = 150,
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.goal = goal
        self.max_epochs = max_epochs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, y = validate_data(self, X, y, dtype=np.float64)
        index = self._learn_classes(y)
        inputs = _with_bias(self._inputs(rows))
        targets = self._targets(np.eye(len(self.classes_))[index])
        random = check_random_state(self.random_state)
        self.hidden_weights_ = self._random(random, self.hidden, inputs.shape[1])
        self.output_weights_ = self._random(random, targets.shape[1], self.hidden + 1)
        self.epochs_ = 0
        # NumPy and SciPy each bring a pool of BLAS threads. Called in turn on one pattern at a
        # time, they wait on each other's cores, which is hundreds of times slower than one thread.
        with threadpool_limits(1, "blas"):
            while self.epochs_ < self.max_epochs:
                order = random.permutation(len(inputs))
                self._epoch(inputs[order], targets[order])
                self.epochs_ += 1
                if np.linalg.norm(targets - self._forward(inputs)) <= self.goal:
                    break
        return self

    def outputs(self, X: ArrayLike) -> Numbers:
        """What the output layer gives for each row."""
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64)
        return self._forward(_with_bias(self._inputs(rows)))

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """The outputs as shares of their sum, which is not a calibration."""
        scores = self.outputs(X).real
        if scores.shape[1] < len(self.classes_):
            scores = np.hstack([1 - scores, scores])
        scores = scores + np.finfo(float).tiny
        return scores / scores.sum(axis=1, keepdims=True)

    def _inputs(self, X: Numbers) -> Numbers:
        return X

    def _targets(self, one_hot: Numbers) -> Numbers:
        return one_hot

    def _random(self, random: np.random.RandomState, rows: int, columns: int) -> Numbers:
        weights: Numbers = np.empty((rows, columns), self._number)
        parts = weights.view(float)
        parts[:] = random.uniform(-_FIRST_WEIGHTS, _FIRST_WEIGHTS, parts.shape)
        return weights

    def _forward(self, inputs: Numbers) -> Numbers:
        hidden = _with_bias(_logistic(inputs @ self.hidden_weights_.T))
        return _logistic(hidden @ self.output_weights_.T)

    def _epoch(self, inputs: Numbers, targets: Numbers) -> None:
        """Step down the gradient of half the squared error of each pattern in turn."""
        number, rate = self._number, self.learning_rate
        first, second = self.hidden_weights_, self.output_weights_
        # In place on a transposed matrix: weights += rate * outer(delta, conj(inputs)).
        add_outer = get_blas_funcs("geru" if number is complex else "ger", (first,))
        hidden: Numbers = np.ones(self.hidden + 1, number)
        hidden_parts = hidden[:-1].view(float)
        for pattern, conjugate, target in zip(
            inputs, inputs.conj(), targets.view(float), strict=True
        ):
            expit(first.dot(pattern).view(float), out=hidden_parts)
            output = expit(second.dot(hidden).view(float))
            output_delta = ((target - output) * output * (1 - output)).view(number)
            blame = output_delta.dot(second.conj())[:-1].view(float)
            hidden_delta = (blame * hidden_parts * (1 - hidden_parts)).view(number)
            add_outer(rate, hidden.conj(), output_delta, a=second.T, overwrite_a=True)
            add_outer(rate, conjugate, hidden_delta, a=first.T, overwrite_a=True)


class RVANN(_Network):
    """A real-valued network with an output a class."""

    _number = float


class CVANN(_Network):
    """A complex-valued network.

    scikit-learn passes only real arrays, so each pair of columns is the real and the imaginary part
    of one input. The target is i for the first class and 1 + i for the second. With more classes,
    each has an output of its own whose target is 1 + i.
    """

    _number = complex

    def undecided(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Which rows give an output in the lower half of the unit square, where no class lies."""
        return self.outputs(X).imag.min(axis=1) < 0.5

    def _inputs(self, X: Numbers) -> Numbers:
        paired = np.pad(X, ((0, 0), (0, X.shape[1] % 2)))
        return paired[:, 0::2] + 1j * paired[:, 1::2]

    def _targets(self, one_hot: Numbers) -> Numbers:
        return (one_hot[:, 1:] if one_hot.shape[1] == 2 else one_hot) + 1j


def _logistic(activity: Numbers) -> Numbers:
    return expit(activity.view(float)).view(activity.dtype)


def _with_bias(rows: Numbers) -> Numbers:
    return np.column_stack([rows, np.ones(len(rows))])
