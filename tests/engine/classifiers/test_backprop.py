import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from sonocor.classifiers.backprop import CVANN, RVANN

XOR = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]], float), [0, 1, 1, 0]


@pytest.mark.parametrize("network", [CVANN, RVANN])
def test_is_a_scikit_learn_estimator(network):
    check_estimator(network(max_epochs=8), on_skip=None)


@pytest.mark.parametrize(("kind", "target"), [(CVANN, [1 + 1j]), (RVANN, [0.0, 1.0])])
def test_a_training_step_is_the_numerical_gradient(kind, target):
    X = np.random.default_rng(0).normal(size=(4, 6))
    network = kind(hidden=3, max_epochs=5).fit(X, [0, 1, 0, 1])
    layers = [network.hidden_weights_.view(float), network.output_weights_.view(float)]

    def error(parts, index, nudge):
        kept = parts[index]
        parts[index] += nudge
        value = np.sum(np.abs(target - network.outputs(X[:1])) ** 2) / 2
        parts[index] = kept
        return value

    expected = []
    for parts in layers:
        slopes = [(error(parts, i, 1e-6) - error(parts, i, -1e-6)) for i in np.ndindex(parts.shape)]
        expected.append(parts - network.learning_rate * np.reshape(slopes, parts.shape) / 2e-6)
        assert np.abs(expected[-1] - parts).max() > 1e-4
    network._epoch(np.append(network._inputs(X[:1]), [[1]], axis=1), np.array([target]))
    for parts, stepped in zip(layers, expected, strict=True):
        np.testing.assert_allclose(parts, stepped, rtol=0, atol=1e-9)


def test_learns_exclusive_or_and_stops_at_the_goal():
    network = CVANN(hidden=6, learning_rate=2, max_epochs=5000).fit(*XOR)
    assert network.epochs_ < 5000
    assert np.linalg.norm(network.outputs(XOR[0]).ravel() - [1j, 1 + 1j, 1 + 1j, 1j]) <= 0.1
    assert not network.undecided(XOR[0]).any()


def test_an_output_in_the_lower_quadrants_is_undecided():
    network = CVANN(max_epochs=1).fit(*XOR)
    network.output_weights_[0, -1] -= 50j
    assert network.undecided(XOR[0]).all()
