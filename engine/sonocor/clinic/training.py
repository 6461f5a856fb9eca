"""Training on a clinic's own cases: listed files, labelled studies or an image library."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sonocor.classifiers import shelf
from sonocor.classifiers.card import Card
from sonocor.classifiers.examples import Example
from sonocor.classifiers.method import Method, find_method
from sonocor.classifiers.model_file import MODEL_FILE, save_model
from sonocor.classifiers.validation import Provenance, Trained, learn
from sonocor.clinic.examples import study_examples
from sonocor.clinic.kinds import LIBRARY, ModelKind
from sonocor.clinic.labels import one_spelling
from sonocor.core.files import data_folder
from sonocor.core.outputs import check_output
from sonocor.core.progress import Progress, part, silent
from sonocor.library.collection import Library
from sonocor.storage.scratch import Scratch
from sonocor.study.store import Store

ALL = "all"
"""In place of a method's key: train them all, and keep the best."""


@dataclass(frozen=True)
class Recipe:
    """What the user chooses. With no `method`, the kind's first is used."""

    name: str
    method: str | None = None
    labelled_by: str = ""

    def methods(self, kind: ModelKind) -> Sequence[Method[Any]]:
        if self.method is None:
            return kind.methods[:1]
        if self.method.casefold() == ALL:
            return kind.methods
        return [find_method(kind.methods, self.method)]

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


def train_listed(
    kind: ModelKind, labels: Path, recipe: Recipe, out: Path, progress: Progress = silent
) -> Outcome:
    """Train on the cases of a LABELS.csv, and write the model. `out` replaces only a model."""
    check_output(out, MODEL_FILE, [labels])
    methods = recipe.methods(kind)
    examples = kind.listed_examples(labels, part(progress, 0, 0.2))
    provenance = recipe.provenance(f"those listed in {labels.name}")
    return _train_best(methods, examples, provenance, out, part(progress, 0.2, 1))


def train_studies(
    store: Store, kind: ModelKind, recipe: Recipe, out: Path, progress: Progress
) -> Outcome:
    assert kind.case_of_study
    examples, empty = study_examples(kind.case_of_study, store, kind.key, part(progress, 0, 0.2))
    provenance = recipe.provenance("studies labelled in Sonocor")
    outcome = _train_best(recipe.methods(kind), examples, provenance, out, part(progress, 0.2, 1))
    return replace(outcome, left_out=(*empty, *outcome.left_out))


def train_library(library: Library, recipe: Recipe, out: Path, progress: Progress) -> Outcome:
    provenance = recipe.provenance(f"the image library {library.name}")
    labels = one_spelling(picture.label for picture in library.pictures)
    examples = [replace(each, label=labels[each.label]) for each in library.examples()]
    return _train_best(recipe.methods(LIBRARY), examples, provenance, out, progress)


def _train_best(
    methods: Sequence[Method[Any]],
    examples: Sequence[Example[Any]],
    provenance: Provenance,
    out: Path,
    progress: Progress = silent,
) -> Outcome:
    """Train each method, and write the best model with the others' figures on its card."""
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
    results.sort(key=_merit, reverse=True)
    best, cards = results[0], [trained.model.card for trained in results]
    rivals = tuple(
        (f"Compared: {c.method}", str(c.validation.accuracy)) for c in cards[1:] if c.validation
    )
    cards[0] = replace(cards[0], figures=rivals)
    save_model(replace(best.model, card=cards[0]), out)
    return Outcome(tuple(cards), best.left_out)


def _merit(trained: Trained[Any]) -> float:
    """Accuracy, unless some classes are bound to be rare: it would favour ignoring those."""
    found = trained.model.card.validation
    assert found
    return found.mean_f1 if trained.model.method.classes else found.accuracy.value


def train_and_keep(train: Training, progress: Progress) -> tuple[Path, Outcome]:
    """Put the model that `train` writes among the user's own."""
    with closing(Scratch(data_folder())) as scratch, scratch.folder() as folder:
        outcome = train(path := Path(folder, "model"), progress)
        return shelf.keep(path), outcome
