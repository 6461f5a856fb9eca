"""One method on one table of features, in folds by patient."""

import inspect
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from sonocor.classifiers.calibration import Calibration, calibrate, class_scores
from sonocor.classifiers.examples import (
    FOLDS,
    FeatureTable,
    check_enough,
    check_folds,
    deal,
)
from sonocor.classifiers.method import Case, Method
from sonocor.classifiers.model import Classifier
from sonocor.classifiers.novelty import survey
from sonocor.classifiers.performance import AreaBaseline, Curve, Redrawn, Validation, measure, share
from sonocor.core.progress import Progress, part, silent

LEARNING_SHARES = (0.125, 0.25, 0.5)
_LEAST_LEARNING_PATIENTS = 3


class Trial:
    """Sets of rows are boolean masks. Each of `strata` must be in every set that is trained on."""

    def __init__(self, method: Method[Case], table: FeatureTable) -> None:
        check_enough(table.labels.tolist(), table.patients.tolist(), method)
        self.method, self.table = method, table
        present = np.unique(table.labels).tolist()
        self.classes = tuple(name for name in method.classes or present if name in present)
        self.truth = (table.labels[:, None] == np.array(self.classes)).argmax(axis=1)
        self.strata = np.full(len(self.truth), "") if method.classes else table.labels
        self.folds = deal(self.truth, table.patients) if table.folds is None else table.folds
        check_folds(self.strata, table.patients, self.folds)
        self._fitted: dict[bytes, Any] = {}

    def fit(self, rows: np.ndarray) -> Any:
        from sklearn.exceptions import ConvergenceWarning

        estimator = self.method.estimator()
        name, last = estimator.steps[-1] if hasattr(estimator, "steps") else ("", estimator)
        copies = {row: features for row, features in self.table.varied.items() if rows[row]}
        features = np.vstack([self.table.features[rows], *copies.values()])
        sources = np.array([*np.flatnonzero(rows), *copies])
        offered = {"groups": self.table.patients[sources], "originals": rows.cumsum()[sources] - 1}
        extra = {
            f"{name}__{key}" if name else key: value
            for key, value in offered.items()
            if key in inspect.signature(last.fit).parameters
        }
        # A network that stops at its epoch limit is judged like any other: by the validation.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return estimator.fit(features, self.truth[sources], **extra)

    def classifier(self, rows: np.ndarray, progress: Progress = silent) -> Classifier[Any]:
        """Fitted, calibrated and bounded on `rows` alone."""
        calibration = self.calibration(rows, progress)
        territory = survey(
            self.table.signatures[rows], self.inner_folds(rows), self.method.familiar_share
        )
        return Classifier(self.method, self.fitted(rows), calibration, territory)

    def scores(self, estimator: Any, rows: np.ndarray) -> np.ndarray:
        return class_scores(estimator, self.table.features[rows], len(self.classes))

    def fitted(self, rows: np.ndarray) -> Any:
        """As `fit`, but remembered: the inner folds of two outer folds leave out the same pair."""
        key = rows.tobytes()
        if key not in self._fitted:
            self._fitted[key] = self.fit(rows)
        return self._fitted[key]

    def inner_folds(self, rows: np.ndarray) -> np.ndarray:
        """Folds within `rows`. The outer ones serve if they can, as two folds then share a fit."""
        folds, strata = self.folds[rows], self.strata[rows]
        if 3 <= len(np.unique(folds)) <= FOLDS and all(
            len(np.unique(folds[strata == stratum])) > 1 for stratum in np.unique(self.strata)
        ):
            return folds
        return deal(self.truth[rows], self.table.patients[rows])

    def calibration(self, rows: np.ndarray, progress: Progress = silent) -> Calibration:
        scores = np.empty((len(rows), len(self.classes)))
        folds = self.inner_folds(rows)
        names = np.unique(folds)
        for done, fold in enumerate(names):
            progress(done / len(names), "Validating by patient")
            held_out = np.zeros_like(rows)
            held_out[rows] = folds == fold
            scores[held_out] = self.scores(self.fitted(rows & ~held_out), held_out)
        return calibrate(scores[rows], self.truth[rows])

    def validate(self, progress: Progress) -> Validation:
        table, names = self.table, np.unique(self.folds)
        probabilities = np.empty((len(self.truth), len(self.classes)))
        labels, abstained = np.empty(len(self.truth), int), np.empty(len(self.truth), bool)
        tests = []
        for done, fold in enumerate(names):
            test = self.folds == fold
            step = part(progress, done / len(names), (done + 1) / len(names))
            classifier = self.classifier(~test, step)
            found = classifier.judge(table.features[test], table.signatures[test])
            probabilities[test], labels[test] = found.probabilities, found.labels
            abstained[test] = found.abstains
            tests.append((classifier, test))
        return replace(
            measure(self.classes, self.truth, labels, probabilities, table.patients, len(names)),
            abstained_share=float(abstained.mean()),
            area_alone=None if table.areas is None else self._area_alone(table.areas),
            redrawn=self._redrawn(tests) if table.redrawn else None,
        )

    def learning_curve(self, validation: Validation, progress: Progress) -> Curve:
        """Held-out accuracy when each fold is trained on only some of its patients."""
        patients, names, points = self.table.patients, np.unique(self.folds), []
        for done, portion in enumerate(LEARNING_SHARES):
            subsets = []
            for fold in names:
                rows = self.folds != fold
                rows[rows] = deal(self.truth[rows], patients[rows], round(1 / portion)) == 0
                subsets.append(rows)
            if any(
                len(np.unique(patients[rows & (self.strata == stratum)])) < _LEAST_LEARNING_PATIENTS
                for rows in subsets
                for stratum in np.unique(self.strata)
            ):
                continue
            right = 0
            for fold, rows in zip(names, subsets, strict=True):
                progress(done / len(LEARNING_SHARES), "Drawing the learning curve")
                test = self.folds == fold
                scores = self.scores(self.fit(rows), test)
                right += int(np.sum(scores.argmax(axis=1) == self.truth[test]))
            size = np.mean([len(np.unique(patients[rows])) for rows in subsets])
            points.append((float(size), right / len(self.truth)))
        return (*points, (validation.patients * (1 - 1 / len(names)), validation.accuracy.value))

    def _redrawn(self, tests: list[tuple[Classifier[Any], np.ndarray]]) -> Redrawn:
        """Each fold's classifier on its held-out cases, as they were drawn and as redrawn."""
        table = self.table
        changed, right = np.zeros((2, len(self.truth)), bool)
        for classifier, test in tests:
            if rows := [row for row in table.redrawn if test[row]]:
                features, signatures = zip(*(table.redrawn[row] for row in rows), strict=True)
                before = classifier.judge(table.features[rows], table.signatures[rows])
                after = classifier.judge(np.vstack(features), np.vstack(signatures))
                changed[rows] = after.verdicts != before.verdicts
                right[rows] = after.labels == self.truth[rows]
        rows = list(table.redrawn)
        return Redrawn(*(share(hits[rows], table.patients[rows]) for hits in (changed, right)))

    def _area_alone(self, areas: np.ndarray) -> AreaBaseline:
        from sklearn.linear_model import LogisticRegression

        size = np.log(areas)[:, None]
        alone = FeatureTable(size, size, self.table.labels, self.table.patients, self.folds)
        found = Trial(replace(self.method, estimator=LogisticRegression), alone).validate(silent)
        return AreaBaseline(found.accuracy, found.auc)
