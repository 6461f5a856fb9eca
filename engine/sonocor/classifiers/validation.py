"""Training a method, and validating it by patient with everything inside the folds."""

import hashlib
import inspect
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Generic

import numpy as np

from sonocor.classifiers.calibration import Calibration, calibrate, class_scores
from sonocor.classifiers.card import Card
from sonocor.classifiers.examples import (
    FOLDS,
    Example,
    FeatureTable,
    check_enough,
    check_folds,
    deal,
    tabulate,
)
from sonocor.classifiers.fitted_state import fitted_state
from sonocor.classifiers.method import Case, Method
from sonocor.classifiers.model import Model, undecided
from sonocor.classifiers.novelty import survey
from sonocor.classifiers.performance import AreaBaseline, Curve, Validation, measure
from sonocor.core.progress import Progress, part, silent

LEARNING_SHARES = (0.125, 0.25, 0.5)


@dataclass(frozen=True)
class Provenance:
    """The parts of a card that only the person who trains the model knows."""

    name: str
    data: str
    labelled_by: str
    limits: tuple[str, ...] = ()
    simulated: bool = False


@dataclass(frozen=True)
class Trained(Generic[Case]):
    """`left_out` holds the name of each case that could not be used, and why."""

    model: Model[Case]
    left_out: tuple[tuple[str, str], ...]


def learn(
    method: Method[Case],
    examples: Sequence[Example[Case]],
    provenance: Provenance,
    progress: Progress = silent,
) -> Trained[Case]:
    """Train on cases: measure their features, and train the method and any fallback."""
    method = method.suited_to(example.case for example in examples)
    own = part(progress, 0, 0.6) if method.fallback else progress
    table = tabulate(method, examples, part(own, 0, 0.4))
    model = train(method, table, provenance, part(own, 0.4, 1))
    if method.fallback:
        spare = learn(method.fallback, examples, provenance, part(progress, 0.6, 1)).model
        spare = replace(spare, card=replace(spare.card, version=model.card.version))
        model = replace(model, card=replace(model.card, fallback=spare.card), fallback=spare)
    return Trained(model, table.left_out)


def train(
    method: Method[Case], table: FeatureTable, provenance: Provenance, progress: Progress = silent
) -> Model[Case]:
    """Validate the method on the table, then fit it to all of the table."""
    trial = _Trial(method, table)
    validation = trial.validate(part(progress, 0, 0.75))
    validation = replace(
        validation, learning_curve=trial.learning_curve(validation, part(progress, 0.75, 0.92))
    )
    progress(0.92, "Training on all the cases")
    everyone = np.ones(len(trial.truth), bool)
    estimator = trial.fit(everyone)
    learned = b"".join(array.tobytes() for array in fitted_state(estimator).values())
    card = Card(
        name=provenance.name,
        version=f"{date.today()}-{hashlib.sha256(learned).hexdigest()[:6]}",
        kind=method.kind,
        method=method.key,
        description=f"{method.title}. {method.description}",
        classes=trial.classes,
        data=provenance.data,
        labelled_by=provenance.labelled_by,
        limits=(*provenance.limits, *_limits(method, table)),
        simulated=provenance.simulated or table.synthetic,
        validation=validation,
        conditions=table.conditions,
    )
    territory = survey(table.signatures, trial.inner_folds(everyone))
    return Model(card, method, estimator, trial.calibration(everyone), territory)


def validate(method: Method[Case], table: FeatureTable, progress: Progress = silent) -> Validation:
    """The validation alone, without its learning curve."""
    return _Trial(method, table).validate(progress)


class _Trial:
    """One method on one table. Sets of rows are boolean masks."""

    def __init__(self, method: Method[Case], table: FeatureTable) -> None:
        check_enough(table.labels.tolist(), table.patients.tolist())
        self.method, self.table = method, table
        classes, self.truth = np.unique(table.labels, return_inverse=True)
        self.classes = tuple(classes.tolist())
        self.folds = deal(self.truth, table.patients) if table.folds is None else table.folds
        check_folds(table.labels, table.patients, self.folds)
        self._answers: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}

    def fit(self, rows: np.ndarray) -> Any:
        from sklearn.exceptions import ConvergenceWarning

        estimator = self.method.estimator()
        name, last = estimator.steps[-1] if hasattr(estimator, "steps") else ("", estimator)
        copies = {row: features for row, features in self.table.varied.items() if rows[row]}
        features = np.vstack([self.table.features[rows], *copies.values()])
        sources = [*np.flatnonzero(rows), *copies]
        extra = {}
        if "groups" in inspect.signature(last.fit).parameters:
            extra[f"{name}__groups" if name else "groups"] = self.table.patients[sources]
        # A network that stops at its epoch limit is judged like any other: by the validation.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return estimator.fit(features, self.truth[sources], **extra)

    def answers(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scores, and where it is undecided, of the estimator fitted to `rows`, on the others."""
        key = rows.tobytes()
        if key not in self._answers:
            estimator, others = self.fit(rows), self.table.features[~rows]
            scores = np.full((len(rows), len(self.classes)), np.nan)
            declined = np.zeros(len(rows), bool)
            scores[~rows] = class_scores(estimator, others)
            declined[~rows] = undecided(estimator, others)
            self._answers[key] = scores, declined
        return self._answers[key]

    def inner_folds(self, rows: np.ndarray) -> np.ndarray:
        """Folds within `rows`. The outer ones serve if they can, as two folds then share a fit."""
        folds, truth = self.folds[rows], self.truth[rows]
        if 3 <= len(np.unique(folds)) <= FOLDS and all(
            len(np.unique(folds[truth == index])) > 1 for index in range(len(self.classes))
        ):
            return folds
        return deal(truth, self.table.patients[rows])

    def calibration(self, rows: np.ndarray, progress: Progress = silent) -> Calibration:
        scores = np.empty((len(rows), len(self.classes)))
        folds = self.inner_folds(rows)
        names = np.unique(folds)
        for done, fold in enumerate(names):
            progress(done / len(names), "Validating by patient")
            held_out = np.zeros_like(rows)
            held_out[rows] = folds == fold
            scores[held_out] = self.answers(rows & ~held_out)[0][held_out]
        return calibrate(scores[rows], self.truth[rows])

    def validate(self, progress: Progress) -> Validation:
        table, names = self.table, np.unique(self.folds)
        probabilities = np.empty((len(self.truth), len(self.classes)))
        abstained = np.empty(len(self.truth), bool)
        for done, fold in enumerate(names):
            test = self.folds == fold
            step = part(progress, done / len(names), (done + 1) / len(names))
            calibration = self.calibration(~test, step)
            scores, declined = self.answers(~test)
            probabilities[test] = calibration(scores[test])
            territory = survey(table.signatures[~test], self.inner_folds(~test))
            abstained[test] = declined[test] | territory.excludes(table.signatures[test])
        return replace(
            measure(self.classes, self.truth, probabilities, table.patients, len(names)),
            abstained_share=float(abstained.mean()),
            area_alone=None if table.areas is None else self._area_alone(table.areas),
        )

    def learning_curve(self, validation: Validation, progress: Progress) -> Curve:
        """Held-out accuracy when each fold is trained on only some of its patients."""
        patients, names, points = self.table.patients, np.unique(self.folds), []
        for done, share in enumerate(LEARNING_SHARES):
            subsets = []
            for fold in names:
                rows = self.folds != fold
                rows[rows] = deal(self.truth[rows], patients[rows], round(1 / share)) == 0
                subsets.append(rows)
            if any(
                len(np.unique(patients[rows & (self.truth == index)])) < 3
                for rows in subsets
                for index in range(len(self.classes))
            ):
                continue
            right = 0
            for fold, rows in zip(names, subsets, strict=True):
                progress(done / len(LEARNING_SHARES), "Drawing the learning curve")
                test = self.folds == fold
                scores = class_scores(self.fit(rows), self.table.features[test])
                right += int(np.sum(scores.argmax(axis=1) == self.truth[test]))
            size = np.mean([len(np.unique(patients[rows])) for rows in subsets])
            points.append((float(size), right / len(self.truth)))
        return (*points, (validation.patients * (1 - 1 / len(names)), validation.accuracy.value))

    def _area_alone(self, areas: np.ndarray) -> AreaBaseline:
        from sklearn.linear_model import LogisticRegression

        size = np.log(areas)[:, None]
        alone = FeatureTable(size, size, self.table.labels, self.table.patients, self.folds)
        found = validate(replace(self.method, estimator=LogisticRegression), alone)
        return AreaBaseline(found.accuracy, found.auc)


def _limits(method: Method[Case], table: FeatureTable) -> list[str]:
    limits = ["It abstains on input unlike its training cases."]
    for condition in method.conditions:
        seen = table.conditions[condition.field]
        known = [value for value in seen if value is not None]
        if known:
            limits.append(
                f"Its {condition.name} is {condition.span(known)}; it abstains on others."
            )
        elif None in seen:
            limits.append(f"It ignores the {condition.name}, which not all training cases had.")
        else:
            limits.append(f"It needs the {condition.name}.")
    if table.left_out:
        limits.append(f"Cases left out as unusable: {len(table.left_out)}.")
    return limits
