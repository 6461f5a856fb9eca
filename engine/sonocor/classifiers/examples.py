"""Labelled cases, their features, and their division into folds by patient."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic

import numpy as np

from sonocor.classifiers.method import Case, Method, Unsuitable
from sonocor.core.errors import SonocorError
from sonocor.core.progress import Progress, silent

FOLDS = 5
MAX_CLASSES = 50


@dataclass(frozen=True)
class Example(Generic[Case]):
    """`name` is how a message refers to the case. An empty `fold` leaves the choice to Sonocor."""

    name: str
    case: Case
    label: str
    patient: str
    fold: str = ""
    synthetic: bool = False


@dataclass(frozen=True)
class FeatureTable:
    """A row for each case or part. `left_out` holds the name of each case that has none, and why.

    `varied` holds, for some rows, the features of an altered copy of the case. `redrawn` holds
    the features and the signature of the case with another outline.
    """

    features: np.ndarray
    signatures: np.ndarray
    labels: np.ndarray
    patients: np.ndarray
    folds: np.ndarray | None = None
    areas: np.ndarray | None = None
    conditions: dict[str, tuple[float | None, ...]] = field(default_factory=dict)
    left_out: tuple[tuple[str, str], ...] = ()
    synthetic: bool = False
    varied: dict[int, np.ndarray] = field(default_factory=dict)
    redrawn: dict[int, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)


def tabulate(
    method: Method[Case], examples: Sequence[Example[Case]], progress: Progress = silent
) -> FeatureTable:
    check_enough([e.label for e in examples], [e.patient for e in examples], method)
    conditions = {c.field: c.seen_in([e.case for e in examples]) for c in method.conditions}
    kept: list[Example[Case]] = []
    vectors, areas, left_out, varied, redrawn = [], [], [], {}, {}
    rng = np.random.default_rng(0)
    for done, example in enumerate(examples):
        progress(done / len(examples), "Measuring features")
        case = method.as_trained(example.case, conditions)
        try:
            vectors.append(method.describe(case))
        except Unsuitable as reason:
            left_out.append((example.name, str(reason)))
            continue
        if method.vary and done % method.vary_every == 0:
            with suppress(Unsuitable):
                varied[len(kept)] = method.features(method.vary(case, rng))
        if method.redraw:
            with suppress(Unsuitable):
                redrawn[len(kept)] = method.describe(method.redraw(case, rng))
        kept.append(example)
        if method.area:
            areas.append(method.area(case))
    if len(left_out) > len(kept):
        name, why = left_out[0]
        raise SonocorError(
            f"{method.title} cannot use {len(left_out)} of the {len(examples)} cases. {name}: {why}"
        )
    rows = [len(features) for features, _ in vectors]
    return FeatureTable(
        features=np.vstack([features for features, _ in vectors]),
        signatures=np.vstack([signature for _, signature in vectors]),
        labels=np.repeat([example.label for example in kept], rows),
        patients=np.repeat([example.patient for example in kept], rows),
        folds=np.repeat([e.fold for e in kept], rows) if all(e.fold for e in kept) else None,
        areas=np.array(areas) if areas else None,
        conditions=conditions,
        left_out=tuple(left_out),
        synthetic=any(example.synthetic for example in kept),
        varied=varied,
        redrawn=redrawn,
    )


def patients_by_class(labels: Sequence[str], patients: Sequence[str]) -> dict[str, int]:
    found: dict[str, set[str]] = {}
    for label, patient in zip(labels, patients, strict=True):
        found.setdefault(label, set()).add(patient)
    return {label: len(found[label]) for label in sorted(found)}


def check_enough(labels: Sequence[str], patients: Sequence[str], method: Method[Case]) -> None:
    """Refuse cases that cannot be validated by patient."""
    counts = patients_by_class(labels, patients)
    if not counts:
        raise SonocorError("There are no labelled cases to train on.")
    if len(counts) == 1:
        raise SonocorError(
            f"There is only one class, {labels[0]!r}. Training needs at least two classes."
        )
    if len(counts) > MAX_CLASSES:
        raise SonocorError(f"There are {len(counts)} classes; the limit is {MAX_CLASSES}.")
    if method.classes:
        if (count := len(set(patients))) < FOLDS:
            raise SonocorError(
                f"Too few patients: validation needs {FOLDS}, but there are {count}."
            )
    elif short := [f"{label!r} has {count}" for label, count in counts.items() if count < FOLDS]:
        raise SonocorError(
            f"Too few patients: validation needs {FOLDS} in each class, but {', '.join(short)}."
        )


def deal(truth: np.ndarray, patients: np.ndarray, folds: int = FOLDS) -> np.ndarray:
    """The fold of each row. Patients are shuffled, then dealt out class by class like cards."""
    patient = np.unique(patients, return_inverse=True)[1]
    has = np.zeros((patient.max() + 1, truth.max() + 1), bool)
    has[patient, truth] = True
    rarest_class = np.where(has, has.sum(axis=0), np.inf).argmin(axis=1)
    order = np.lexsort((np.random.default_rng(0).random(len(has)), rarest_class))
    return (np.argsort(order) % folds)[patient]


def check_folds(strata: np.ndarray, patients: np.ndarray, folds: np.ndarray) -> None:
    """Refuse folds that split a patient, or that leave too little of a stratum to train on."""
    first_fold: dict[str, str] = {}
    for patient, fold in zip(patients.tolist(), folds.tolist(), strict=True):
        if first_fold.setdefault(patient, fold) != fold:
            raise SonocorError(
                f"Patient {patient!r} is in folds {first_fold[patient]} and {fold}. "
                "Put each patient in one fold, or leave out the fold column."
            )
    for fold in np.unique(folds):
        for label in np.unique(strata).tolist():
            if len(np.unique(patients[(folds != fold) & (strata == label)])) < 2:
                whose = f" of class {label!r}" if label else ""
                raise SonocorError(
                    f"Outside fold {fold} there are too few patients{whose} to train on. "
                    "Spread each class over the folds, or leave out the fold column."
                )
