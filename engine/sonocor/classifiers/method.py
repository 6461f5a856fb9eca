"""A way of classifying: how a case becomes features, and the estimator that learns from them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from sonocor.core.errors import SonocorError

Case = TypeVar("Case")
Seen = Mapping[str, tuple[float | None, ...]]


class Unsuitable(SonocorError):
    """A case has no features: too short, silent, too small. The message says why, as a sentence."""


@dataclass(frozen=True)
class Condition:
    """An acquisition setting that features depend on: a field of the case, None if unknown.

    A model abstains on a value further than `tolerance` from every value in its training. With
    no tolerance the features allow for the value, which need only be known, and be of any type.
    """

    field: str
    name: str
    unit: str = ""
    tolerance: float | None = None

    def seen_in(self, cases: Sequence[Any]) -> tuple[float | None, ...]:
        """What a card records: the values that must be matched, and None if a case had none."""
        values = [getattr(case, self.field) for case in cases]
        known = [value for value in values if value is not None]
        numbers = sorted({float(f"{value:.3g}") for value in known}) if self.tolerance else []
        return (*numbers, None) if len(known) < len(values) else tuple(numbers)

    def objection(self, value: float | None, seen: tuple[float | None, ...]) -> str:
        """Why a model that saw these values cannot take this one, or nothing."""
        known = [number for number in seen if number is not None]
        if value is None:
            return "" if None in seen else f"The model needs the {self.name}."
        if (
            not (known and self.tolerance)
            or np.abs(np.subtract(known, value)).min() <= self.tolerance
        ):
            return ""
        return f"The {self.name} is {value:g} {self.unit}; the model knows {self.span(known)}."

    def span(self, known: Sequence[float]) -> str:
        if len(known) > 4:
            return f"{min(known):g} to {max(known):g} {self.unit}"
        return f"{', '.join(f'{number:g}' for number in known)} {self.unit}"


@dataclass(frozen=True)
class Method(Generic[Case]):
    """`features` gives a vector of fixed length, or raises `Unsuitable`. For a case with many
    parts that are each labelled, such as a stretch of beats, it gives a row for each part.

    `estimator` makes an unfitted scikit-learn classifier, with all scaling, PCA and tuning inside
    it, so that validation repeats them in each fold. It is fitted on class indices. If its last
    step's `fit` takes `groups`, it is given the patients, to tune by; if `originals`, the row that
    each row is a copy of. If that step has `undecided(X)`, the model abstains where that is true.
    See `fitted_state` for what is saved. Modules that hold methods import scikit-learn only when
    `estimator` is called.

    Modules that hold methods import scikit-learn only when `estimator` is called.

    `signature` is the vector by which foreign input is recognised: up to a few hundred roughly
    normal numbers, by default the features. Training finds the distance that holds
    `familiar_share` of the cases, and the model answers within `reach` times that.

    `vary` makes a case look as other equipment or another hand might have given it. Such a copy of
    one case in `vary_every` is trained on beside its original, and never tested on. `redraw` gives
    a case another outline, which is only tested on. `area` measures the outline, for the baseline.
    `doubts` gives other features that the same case could have had, and the model abstains unless
    all get one answer.

    `classes` is for a method whose classes are not the user's to choose. Some of them will be
    rare, so no number of patients is asked of each, and the label is the estimator's own: the
    calibrated probabilities would never favour a rare class.

    A method that needs a region drawn on the image says by `applies` whether a case has one. Its
    `fallback` is trained beside it, and answers for the cases that have none.

    When a method's features change, its former self becomes its `earlier`, which goes on serving
    the models that were trained with it. `limits` are sentences for the card of each model.
    """

    kind: str
    key: str
    title: str
    description: str
    features: Callable[[Case], np.ndarray]
    estimator: Callable[[], Any]
    conditions: tuple[Condition, ...] = ()
    signature: Callable[[Case], np.ndarray] | None = None
    area: Callable[[Case], float] | None = None
    vary: Callable[[Case, np.random.Generator], Case] | None = None
    vary_every: int = 1
    applies: Callable[[Case], bool] = lambda case: True
    fallback: "Method[Case] | None" = None
    familiar_share: float = 0.99
    reach: float = 1.0
    redraw: Callable[[Case, np.random.Generator], Case] | None = None
    doubts: Callable[[Case, np.ndarray], Sequence[np.ndarray]] = lambda case, features: ()
    classes: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    earlier: "Method[Case] | None" = None

    @property
    def edition(self) -> int:
        return self.earlier.edition + 1 if self.earlier else 1

    def editions(self) -> list["Method[Case]"]:
        return [self, *self.earlier.editions()] if self.earlier else [self]

    def labels(self, scores: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """The index of the class that each row is given."""
        return np.asarray((scores if self.classes else probabilities).argmax(axis=1))

    def suited_to(self, cases: Iterable[Case]) -> "Method[Case]":
        """This method, or its fallback if some of the cases lack what it needs."""
        return self.fallback if self.fallback and not all(map(self.applies, cases)) else self

    def as_trained(self, case: Any, seen: Seen) -> Case:
        """The case without the settings that some training case lacked, so that all are alike."""
        unknown = {c.field: None for c in self.conditions if None in seen[c.field]}
        return replace(case, **unknown) if unknown else case

    def describe(self, case: Case) -> tuple[np.ndarray, np.ndarray]:
        """The features and the signature of a case, as one row each or a row for each part."""
        features = np.atleast_2d(self.features(case))
        signature = np.atleast_2d(self.signature(case)) if self.signature else features
        if np.iscomplexobj(signature):
            signature = np.hstack([signature.real, signature.imag])
        if not (np.isfinite(features).all() and np.isfinite(signature).all()):
            raise Unsuitable("Its features could not be measured.")
        return features, signature


def find_method(methods: Sequence[Method[Case]], key: str) -> Method[Case]:
    for method in methods:
        if method.key == key.casefold():
            return method
    choices = ", ".join(method.key for method in methods)
    raise SonocorError(f"There is no {methods[0].kind} method {key!r}. The methods are {choices}.")
