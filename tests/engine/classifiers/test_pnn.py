import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.utils.estimator_checks import check_estimator

from sonocor.classifiers.pnn import PNN


def test_is_a_scikit_learn_estimator():
    check_estimator(PNN(), on_skip=None)


def test_a_pattern_one_spread_away_counts_a_half():
    network = PNN(spread=0.25).fit([[0.0], [0.25]], ["here", "there"])
    np.testing.assert_allclose(network.predict_proba([[0.0]]), [[2 / 3, 1 / 3]], atol=1e-6)


@pytest.mark.parametrize("spread", [0.001, 0.02, 0.5])
def test_batches_give_the_sum_over_every_pattern(spread):
    random = np.random.default_rng(0)
    patterns, classes = random.random((3000, 3)) ** 3, random.integers(0, 5, 3000)
    inputs = np.vstack([random.random((700, 3)) ** 3, [[4, -3, 9]]])
    weights = softmax(-np.log(2) * cdist(inputs, patterns, "sqeuclidean") / spread**2, axis=1)
    found = PNN(spread).fit(patterns, classes).predict_proba(inputs)
    np.testing.assert_allclose(found, weights @ np.eye(5)[classes], atol=1e-4)
