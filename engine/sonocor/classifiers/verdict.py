"""Which model, if any, may judge a study, and what it says."""

from collections.abc import Sequence
from pathlib import Path

from sonocor.classifiers import shelf
from sonocor.classifiers.method import Case, Method
from sonocor.classifiers.model_file import SUFFIX, load_model, read_card
from sonocor.core.classification import Classification
from sonocor.core.errors import InputError
from sonocor_resources import MODELS

DEMO = "demo"


def named_model(name: str | Path, kind: str = "") -> Path:
    """A model file, a shipped model by its name (`plaque-demo`), or `demo` for that of `kind`."""
    if name == DEMO and kind:
        return shelf.demonstration_model(kind)
    shipped = MODELS / f"{name}{SUFFIX}"
    return shipped if shipped in shelf.shipped_models() and not Path(name).is_file() else Path(name)


def default_model(kind: str, synthetic: bool) -> Path | None:
    """The demonstration model for a synthetic study. For a patient, only an adopted one."""
    return shelf.demonstration_model(kind) if synthetic else shelf.adopted(kind)


def verdict(
    methods: Sequence[Method[Case]], case: Case, *, synthetic: bool, model: str | Path | None = None
) -> Classification | None:
    """The answer of the model that is named, or else of the default one, if there is one.

    A named model that cannot be read is an `InputError`. A default one abstains, so that it
    cannot keep a study from opening.
    """
    kind = methods[0].kind
    if model is not None:
        return load_model(named_model(model, kind), methods).classify(case)
    path = default_model(kind, synthetic)
    if path is None:
        return None
    try:
        if not synthetic and (reasons := shelf.obstacles(read_card(path))):
            raise InputError(path, f"may not be adopted. {reasons[0].removesuffix('.')}")
        return load_model(path, methods).classify(case)
    except InputError as error:
        return Classification(path.stem, None, {}, synthetic, f"The model {error.cause}.")
