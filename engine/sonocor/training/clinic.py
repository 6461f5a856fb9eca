"""A clinic's own cases, from a list or from its labelled studies, and training on them."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sonocor.classifiers import shelf
from sonocor.classifiers.card import Card
from sonocor.classifiers.examples import Example
from sonocor.classifiers.method import Method, find_method
from sonocor.classifiers.model_file import save_model
from sonocor.classifiers.validation import Provenance, Trained, learn
from sonocor.core.errors import InputError, SonocorError
from sonocor.core.origin import Identity
from sonocor.core.progress import Progress, part, silent
from sonocor.library.collection import Library
from sonocor.study.store import Store
from sonocor.study.worklist import Entry
from sonocor.training.cases import METHODS, Found, read_case, study_case
from sonocor.training.labels import Listed, one_spelling, read_labels

ALL = "all"
"""In place of a method's key: train them all, and keep the best."""


@dataclass(frozen=True)
class Recipe:
    """What the user chooses. With no `method`, the kind's first is used."""

    name: str
    method: str | None = None
    labelled_by: str = ""

    def methods(self, kind: str) -> Sequence[Method[Any]]:
        if self.method is None:
            return METHODS[kind][:1]
        if self.method.casefold() == ALL:
            return METHODS[kind]
        return [find_method(METHODS[kind], self.method)]

    def provenance(self, source: str) -> Provenance:
        return Provenance(
            name=self.name,
            data=f"The user's own cases: {source}.",
            labelled_by=self.labelled_by or "Not recorded.",
            limits=("It was validated only on cases from the same source as its training cases.",),
        )


@dataclass(frozen=True)
class Outcome:
    """The card of each method tried, the kept one first, and the cases that it left out."""

    cards: tuple[Card, ...]
    left_out: tuple[tuple[str, str], ...] = ()


Training = Callable[[Path, Progress], Outcome]
"""Trains, and writes the model to the path."""


class _Gathered:
    """Examples among which no image or recording belongs to two patients."""

    def __init__(self) -> None:
        self.examples: list[Example[Any]] = []
        self._first: dict[str, Example[Any]] = {}

    def add(self, found: Found, name: str, label: str, patient: str, fold: str = "") -> None:
        example = Example(name, found.case, label, patient, fold, found.synthetic)
        first = self._first.setdefault(found.content, example)
        if first.patient != patient:
            what = (
                f"{name} is"
                if first.name == name
                else f"{first.name} and {name} are identical, but"
            )
            raise SonocorError(
                f"{what} listed under two patients, {first.patient!r} and {patient!r}. "
                "The same case would be both trained and tested on: give it one patient."
            )
        self.examples.append(example)


def listed_examples(
    kind: str, listed: Sequence[Listed], progress: Progress = silent
) -> list[Example[Any]]:
    """Read the files. A row that repeats another counts once."""
    gathered = _Gathered()
    labels: dict[object, str] = {}
    for done, item in enumerate(listed):
        progress(done / len(listed), "Reading the cases")
        key = (item.path, item.patient, item.details)
        if key in labels:
            if labels[key] != item.label:
                raise SonocorError(
                    f"{item.name} is labelled both {labels[key]!r} and {item.label!r}."
                )
            continue
        labels[key] = item.label
        try:
            found = read_case(kind, item.path, item.details)
        except InputError:
            raise
        except SonocorError as error:
            raise InputError(item.path, str(error)) from error
        gathered.add(found, item.name, item.label, item.patient, item.fold)
    return gathered.examples


def labelled_studies(store: Store, kind: str, identified: bool = True) -> list[Entry]:
    """Those of real patients, with each label in one spelling.

    Two unidentified studies may be one person's, so only identified ones can be validated on.
    """
    entries = [
        e
        for e in store.worklist.labelled(kind)
        if not e.patient.identity.synthetic and (e.patient.identity != Identity()) == identified
    ]
    labels = one_spelling(entry.label for entry in entries)
    return [replace(entry, label=labels[entry.label]) for entry in entries]


def _study_examples(
    store: Store, kind: str, progress: Progress = silent
) -> tuple[list[Example[Any]], list[str]]:
    """The labelled studies of patients, and the names of those with nothing to classify."""
    entries = labelled_studies(store, kind)
    gathered, empty = _Gathered(), []
    for done, entry in enumerate(entries):
        progress(done / len(entries), "Reading the studies")
        patient = f"{entry.patient.identity.display_name} (no. {entry.patient.key})"
        if found := study_case(kind, store.source(entry), store.state(entry)):
            gathered.add(found, entry.title, entry.label, patient)
        else:
            empty.append(entry.title)
    return gathered.examples, empty


def train_listed(
    kind: str, labels: Path, recipe: Recipe, out: Path, progress: Progress = silent
) -> Outcome:
    """Train on the cases of a LABELS.csv, and write the model."""
    listed = read_labels(labels, kind)
    provenance = recipe.provenance(f"those listed in {labels.name}")
    if kind == "ecg":
        from sonocor.training import ecg_paper

        records = list(dict.fromkeys((item.path, item.patient) for item in listed))
        return Outcome((ecg_paper.train(records, recipe.method, provenance, out, progress),))
    methods = recipe.methods(kind)
    examples = listed_examples(kind, listed, part(progress, 0, 0.2))
    return _train_best(methods, examples, provenance, out, part(progress, 0.2, 1))


def train_studies(
    store: Store, kind: str, recipe: Recipe, out: Path, progress: Progress
) -> Outcome:
    examples, empty = _study_examples(store, kind, part(progress, 0, 0.2))
    provenance = recipe.provenance("studies labelled in Sonocor")
    outcome = _train_best(recipe.methods(kind), examples, provenance, out, part(progress, 0.2, 1))
    why = "It has no outline." if kind == "plaque" else "It has no sound of heartbeats."
    return replace(outcome, left_out=(*((title, why) for title in empty), *outcome.left_out))


def train_library(library: Library, recipe: Recipe, out: Path, progress: Progress) -> Outcome:
    provenance = recipe.provenance(f"the image library {library.name}")
    return _train_best(recipe.methods("library"), library.examples(), provenance, out, progress)


def _train_best(
    methods: Sequence[Method[Any]],
    examples: Sequence[Example[Any]],
    provenance: Provenance,
    out: Path,
    progress: Progress = silent,
) -> Outcome:
    """Train each method, and write the most accurate model with the others' figures on its card."""
    suited = (method.suited_to(example.case for example in examples) for method in methods)
    methods = list({method.key: method for method in suited}.values())
    if len(methods) > 1:
        caution = (
            f"It was the best of {len(methods)} methods on the same cases, so it looks somewhat "
            "better than it will prove."
        )
        provenance = replace(provenance, limits=(*provenance.limits, caution))
    results = []
    for done, method in enumerate(methods):
        step = part(progress, done / len(methods), (done + 1) / len(methods))
        results.append(learn(method, examples, provenance, step))
    results.sort(key=_accuracy, reverse=True)
    best, cards = results[0], [trained.model.card for trained in results]
    rivals = tuple(
        (f"Compared: {c.method}", str(c.validation.accuracy)) for c in cards[1:] if c.validation
    )
    cards[0] = replace(cards[0], figures=rivals)
    save_model(replace(best.model, card=cards[0]), out)
    return Outcome(tuple(cards), best.left_out)


def _accuracy(trained: Trained[Any]) -> float:
    found = trained.model.card.validation
    return found.accuracy.value if found else 0.0


def train_and_keep(train: Training, progress: Progress) -> tuple[Path, Outcome]:
    """Put the model that `train` writes among the user's own."""
    with tempfile.TemporaryDirectory() as folder:
        outcome = train(path := Path(folder, "model"), progress)
        return shelf.keep(path), outcome
