"""A trained classifier, with its card."""

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from sonocor.classifiers.calibration import Calibration, class_scores
from sonocor.classifiers.card import Card
from sonocor.classifiers.method import Case, Method, Unsuitable
from sonocor.classifiers.novelty import Territory
from sonocor.core.classification import Classification


@dataclass(frozen=True)
class Model(Generic[Case]):
    card: Card
    method: Method[Case]
    estimator: Any
    calibration: Calibration
    territory: Territory
    fallback: "Model[Case] | None" = None

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """Calibrated, with a row for each row of features and a column for each class."""
        return self.calibration(class_scores(self.estimator, features))

    def classify(self, case: Case) -> Classification:
        """The most probable class, or an abstention, which has no probabilities."""
        if self.fallback and not self.method.applies(case):
            return self.fallback.classify(case)
        seen = self.card.conditions
        for condition in self.method.conditions:
            if why := condition.objection(getattr(case, condition.field), seen[condition.field]):
                return self._abstain(why)
        try:
            features, signature = self.method.describe(self.method.as_trained(case, seen))
        except Unsuitable as reason:
            return self._abstain(str(reason))
        if (len(features), len(signature)) != (self.inputs, len(self.territory.centre)):
            return self._abstain("The model was made for other features. Train it again.")
        if self.territory.excludes(signature[None])[0]:
            return self._abstain("This is unlike the cases that the model was trained on.")
        probabilities = self.probabilities(features[None])[0]
        if undecided(self.estimator, features[None])[0] or not np.isfinite(probabilities).all():
            return self._abstain("The model is undecided.")
        return Classification(
            model=self.card.title,
            label=self.card.classes[int(probabilities.argmax())],
            probabilities=dict(zip(self.card.classes, probabilities.tolist(), strict=True)),
            simulated=self.card.simulated,
        )

    @property
    def inputs(self) -> int:
        return int(self.estimator.n_features_in_)

    def _abstain(self, reason: str) -> Classification:
        return Classification(self.card.title, None, {}, self.card.simulated, reason)


def undecided(estimator: Any, features: np.ndarray) -> np.ndarray:
    """Where the estimator's last step, if it has such a notion, declines to answer."""
    last = estimator[-1] if hasattr(estimator, "steps") else estimator
    if not hasattr(last, "undecided"):
        return np.zeros(len(features), bool)
    if last is not estimator and len(estimator) > 1:
        features = estimator[:-1].transform(features)
    return np.asarray(last.undecided(features))
