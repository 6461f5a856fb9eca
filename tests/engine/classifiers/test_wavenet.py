import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import check_estimator

from sonocor.classifiers import ridge
from sonocor.classifiers.ridge import PatientRidge
from sonocor.classifiers.wavenet import LEVELS, FuzzyWavenet


@pytest.mark.parametrize(
    "estimator", [FuzzyWavenet(learning_rate=0.3, batch_size=32, max_epochs=6), PatientRidge()]
)
def test_they_are_scikit_learn_classifiers(estimator):
    check_estimator(estimator, on_skip=None)


def fitted(labels):
    X = np.random.default_rng(0).normal(size=(6, 30))
    return FuzzyWavenet(labels, max_epochs=1).fit(X, [0, 1, 2] * 2), X


@pytest.mark.parametrize(
    ("labels", "previous", "present", "output"),
    [(3, 0, 0, 2), (3, 0, 2, 0), (3, 2, 1, 1), (7, 0, 4, 1), (7, 2, 6, 1), (7, 6, 2, 0)],
)
def test_a_pair_of_pixels_fires_the_papers_rule(labels, previous, present, output):
    network, _ = fitted(labels)
    network.mean_, network.spread_ = 0, 1
    network.translations_, network.dilations_ = LEVELS[::9][:labels], np.full(labels, 0.01)
    pair = network.translations_[[[previous, present]]]
    nodes = network._rule_nodes(network._pairs(pair)).reshape(2, labels)
    assert nodes[1] == pytest.approx(np.eye(labels)[output])


@pytest.mark.parametrize("labels", [3, 7])
def test_the_gradient_of_translations_and_dilations_matches_differences(labels):
    network, X = fitted(labels)
    target = np.array([0, 0, 1])
    miss = target - network.decision_function(X[:1])[0]
    descent = network._shape_descent(network._pairs(X[:1])[0], miss)
    for row, values in enumerate((network.translations_, network.dilations_)):
        for label in range(labels):
            errors = []
            for step in (-1e-3, 2e-3, -1e-3):
                values[label] += step
                errors.append(np.sum((target - network.decision_function(X[:1])) ** 2) / 2)
            assert descent[row, label] == pytest.approx((errors[0] - errors[1]) / 2e-3, abs=1e-3)


@pytest.mark.parametrize("solve", [ridge._by_cases, ridge._by_features])
def test_the_closed_form_equals_refitting_without_each_patient(solve):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(30, 8)), rng.normal(size=(30, 3))
    X, Y, patients = X - X.mean(axis=0), Y - Y.mean(axis=0), np.split(np.arange(30), 6)
    with_intercept, expected = np.column_stack([X, np.ones(30)]), 0
    for rows in patients:
        others = (np.delete(table, rows, axis=0) for table in (with_intercept, Y))
        refitted = Ridge(2, fit_intercept=False).fit(*others)
        expected += np.sum((refitted.predict(with_intercept[rows]) - Y[rows]) ** 2)
    gram = X @ X.T if solve is ridge._by_cases else X.T @ X
    error, weights = solve(X, gram, Y, 2, patients)
    assert error == pytest.approx(expected)
    assert pytest.approx(Ridge(2).fit(X, Y).coef_) == weights.T
