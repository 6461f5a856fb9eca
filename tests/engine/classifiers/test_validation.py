from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest, norm
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from sonocor.classifiers.examples import Example, FeatureTable, deal, tabulate
from sonocor.classifiers.method import Unsuitable
from sonocor.classifiers.performance import measure, share
from sonocor.classifiers.validation import learn, validate
from sonocor.core.errors import Cancelled, SonocorError
from support.models_cases import PROVENANCE, TOY, Reading, readings, toy_model


def test_accuracy_and_probabilities_match_the_theory_of_two_normals():
    model = toy_model(1000, gap=2)
    found = model.card.validation
    assert found.accuracy.low < norm.cdf(1) < found.accuracy.high
    assert found.auc == pytest.approx(norm.cdf(2**0.5), abs=0.02)
    assert found.calibration_error < 0.05
    assert found.abstained_share < 0.01
    assert [round(size) for size, _ in found.learning_curve] == [100, 200, 400, 800]
    for x in (0, 1, 1.5):
        stated = model.classify(Reading(np.array([x, 0, 0, 0]))).probabilities["ill"]
        assert stated == pytest.approx(expit(2 * x - 2), abs=0.06)


def test_shuffled_labels_score_at_chance_though_each_patient_is_easy_to_recognise():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(80), 5)
    features = rng.normal(size=(80, 4))[patients] + rng.normal(0, 0.01, (400, 4))
    memoriser = replace(TOY, estimator=lambda: KNeighborsClassifier(1))
    results = []
    for _ in range(6):
        labels = rng.permutation(["ill", "well"] * 40)[patients]
        results.append(validate(memoriser, FeatureTable(features, features, labels, patients)))
    assert np.mean([found.accuracy.value for found in results]) == pytest.approx(0.5, abs=0.06)
    assert all(found.accuracy.low <= found.baseline_accuracy for found in results)


def test_no_patient_is_ever_scored_by_an_estimator_that_saw_them_or_their_copies():
    class Spy(LogisticRegression):
        def fit(self, X, y, groups):
            assert [f"p{int(number)}" for number in X[:, 0]] == list(groups)
            self.seen_ = set(X[:, 0])
            copies.append(len(X) - len(self.seen_))
            return super().fit(X[:, 1:], y)

        def decision_function(self, X):
            assert not self.seen_ & set(X[:, 0])
            return super().decision_function(X[:, 1:])

    copies = []
    examples = [
        replace(example, case=Reading(np.append(number, example.case.values)))
        for number, example in enumerate(readings(40))
    ]
    learn(
        replace(TOY, estimator=Spy, vary=lambda case, rng: case, vary_every=3), examples, PROVENANCE
    )
    assert len(copies) > 15
    assert max(copies) == 14


def test_figures_equal_those_of_scipy_and_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=200)
    stated = rng.dirichlet([1, 1, 1], 200) + 0.4 * np.eye(3)[truth]
    stated /= stated.sum(axis=1, keepdims=True)
    answer = stated.argmax(axis=1)
    found = measure(tuple("abc"), truth, answer, stated, np.arange(200), 5)
    wilson = binomtest(int(sum(answer == truth)), 200).proportion_ci(method="wilson")
    assert (found.accuracy.low, found.accuracy.high) == pytest.approx(wilson, abs=1e-6)
    assert np.array_equal(found.confusion, metrics.confusion_matrix(truth, answer))
    assert found.auc == pytest.approx(metrics.roc_auc_score(truth, stated, multi_class="ovr"))
    for index, result in enumerate(found.classes):
        ppv, recall, *_ = metrics.precision_recall_fscore_support(truth == index, answer == index)
        ours = (result.npv, result.ppv, result.specificity, result.sensitivity)
        assert [estimate.value for estimate in ours] == pytest.approx([*ppv, *recall])


@pytest.mark.parametrize("right", [30, 40])
def test_copies_of_a_patients_case_do_not_narrow_the_interval(right):
    hits, patients = np.arange(40) < right, np.arange(40)
    once, tenfold = share(hits, patients), share(hits.repeat(10), patients.repeat(10))
    assert (tenfold.low, tenfold.high) == pytest.approx((once.low, once.high))


def test_each_fold_gets_a_patient_of_the_rarest_class():
    truth, patients = np.array([0] * 60 + [1] * 5), np.r_[np.arange(60) // 2, 25:30]
    folds = deal(truth, patients)
    assert sorted(folds[truth == 1]) == [0, 1, 2, 3, 4]
    assert all(len(set(folds[patients == patient])) == 1 for patient in patients)


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([], "no labelled cases"),
        (readings(20)[::2], "only one class, 'well'"),
        (readings(9), "needs 5 in each class, but 'ill' has 4"),
        ([replace(e, patient="one") for e in readings(40)], "Too few patients"),
        ([replace(e, fold=e.label) for e in readings(20)], "Outside fold ill"),
        ([replace(e, fold=f) for e in readings(20) for f in "12"], "'p0' is in folds 1 and 2"),
    ],
)
def test_cases_that_cannot_be_validated_by_patient_are_refused(examples, message):
    with pytest.raises(SonocorError, match=message):
        learn(TOY, examples, PROVENANCE)


def test_given_folds_are_used():
    examples = [replace(e, fold=str(i // 2 % 2)) for i, e in enumerate(readings(20))]
    assert validate(TOY, tabulate(TOY, examples)).folds == 2


def test_an_unusable_case_is_left_out_and_named():
    def features(case):
        if case.values is None:
            raise Unsuitable("It is silent.")
        return case.values

    examples = [*readings(20), Example("quiet.wav", Reading(None), "ill", "x")]
    trained = learn(replace(TOY, features=features), examples, PROVENANCE)
    assert trained.left_out == (("quiet.wav", "It is silent."),)
    assert trained.model.card.validation.cases == 20


def test_training_can_be_cancelled():
    def progress(share, step):
        if share > 0.6:
            raise Cancelled

    with pytest.raises(Cancelled):
        learn(TOY, readings(20), PROVENANCE, progress)
