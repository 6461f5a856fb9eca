"""The kinds of model that a clinic can train, and all that differs between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sonocor.classifiers import shelf
from sonocor.classifiers.card import Card
from sonocor.classifiers.method import Method
from sonocor.classifiers.model import Model
from sonocor.classifiers.model_file import load_model, read_card
from sonocor.clinic import cases
from sonocor.clinic.cases import Details, Found
from sonocor.clinic.examples import Examples, beat_examples, file_examples
from sonocor.clinic.labels import COLUMNS, Listed, read_labels
from sonocor.core.classification import Classification
from sonocor.core.errors import InputError
from sonocor.core.progress import Progress, silent
from sonocor.doppler.published import methods as doppler
from sonocor.ecg.published import methods as ecg
from sonocor.library import methods as library
from sonocor.plaque import published as plaque


@dataclass(frozen=True)
class ModelKind:
    """The first of `methods` is the default. `use` says where a model that is not adopted runs.

    `read` makes a case of a file, and `case_of_study` of a stored study's source and state, where
    that can be done. An ECG has neither, as its cases are its beats. A LABELS.csv needs `columns`.
    """

    title: str
    methods: Sequence[Method[Any]]
    read: Callable[[Path, Details], Found] | None = None
    case_of_study: Callable[[Any, Any], Found] | None = None
    classify: Callable[[Model[Any], Any], Classification] = Model.classify
    columns: tuple[str, ...] = COLUMNS
    use: str = ""

    @property
    def key(self) -> str:
        """How cards and commands name it."""
        return self.methods[0].kind

    def examples(self, listed: Sequence[Listed], progress: Progress = silent) -> Examples:
        if self.read is None:
            return beat_examples(listed, progress)
        return file_examples(self.read, listed, progress)

    def listed_examples(self, labels: Path, progress: Progress = silent) -> Examples:
        return self.examples(read_labels(labels, self.columns), progress)

    def data_set(self, data: Path, name: str, progress: Progress = silent) -> Examples:
        """The cases of one of the public data sets in a folder of them."""
        if not (data / name).is_dir():
            raise InputError(data, f"has no {name} folder")
        return self.listed_examples(data / name / "labels.csv", progress)


DOPPLER = ModelKind("Doppler", doppler.METHODS, cases.read_doppler, cases.doppler_study)
PLAQUE = ModelKind("Plaque", plaque.METHODS, cases.read_plaque, cases.plaque_study)
LIBRARY = ModelKind(
    "Image library",
    library.METHODS,
    cases.read_library_image,
    classify=library.classify_image,
    use="Use it on the Image library page.",
)
ECG = ModelKind(
    "ECG",
    ecg.METHODS,
    columns=("file", "patient"),
    use="It labels beats when you choose it in an ECG's Method panel, or name it in "
    "“sonocor ecg FILE --model”.",
)
KINDS = {kind.key: kind for kind in (DOPPLER, PLAQUE, LIBRARY, ECG)}


def open_model(path: Path) -> Model[Any]:
    """A model file whose kind is not known beforehand."""
    key = read_card(path).kind
    if key not in KINDS:
        raise InputError(path, f"is a model for {key!r}, which this Sonocor lacks")
    return load_model(path, KINDS[key].methods)


def outdated(card: Card) -> bool:
    """Whether the model's method has been improved since it was trained."""
    methods = KINDS[card.kind].methods if card.kind in KINDS else ()
    return any(method.key == card.method and method.edition > card.edition for method in methods)


def import_model(path: Path) -> Path:
    """Put a model file among the clinic's own, once it is known to work."""
    open_model(path)
    return shelf.keep(path)
