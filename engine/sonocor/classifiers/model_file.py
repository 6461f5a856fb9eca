"""Model files: an uncompressed `.npz` of plain arrays, with the card inside it as JSON.

Clinics swap these files, so reading one runs no code from it and allocates no more than its size.
"""

import io
import math
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from sonocor.classifiers.calibration import Calibration
from sonocor.classifiers.card import Card
from sonocor.classifiers.examples import MAX_CLASSES
from sonocor.classifiers.fitted_state import fitted_state, restore
from sonocor.classifiers.method import Case, Method
from sonocor.classifiers.model import Model, undecided
from sonocor.classifiers.novelty import Territory
from sonocor.core.errors import InputError
from sonocor.core.files import replacing

SUFFIX = ".sonomodel"
FORMAT = 1
MAX_BYTES = 512 * 2**20
MAX_CARD_BYTES = 2**20
MAX_ARRAYS = 200
MAX_SIDE = 2_000_000
MAX_COLUMN = 256
"""A lone column multiplies the size of any row that it is broadcast against."""

_CARD = "card.json"
_ESTIMATOR = "estimator."


@dataclass(frozen=True)
class _Version:
    format: int


@dataclass(frozen=True)
class _Header(_Version):
    card: Card


def save_model(model: Model[Case], path: Path) -> None:
    arrays = {_ESTIMATOR + key: array for key, array in fitted_state(model.estimator).items()}
    for name, part in (("calibration", model.calibration), ("territory", model.territory)):
        arrays |= {f"{name}.{key}": np.asarray(value) for key, value in vars(part).items()}
    write_model_file(path, model.card, arrays)


def load_model(path: Path, methods: Sequence[Method[Case]]) -> Model[Case]:
    """Read a model of one of `methods`, and check that its parts fit together."""
    card, arrays = read_model_file(path)
    if card.kind != methods[0].kind:
        raise InputError(path, f"is a model for {card.kind!r}, not for {methods[0].kind!r}")
    method = next((method for method in methods if method.key == card.method), None)
    if method is None:
        raise InputError(path, f"uses the method {card.method!r}, which this Sonocor lacks")
    unfitted = method.estimator()
    with _refusing_damage(path):
        state = {
            key.removeprefix(_ESTIMATOR): array
            for key, array in arrays.items()
            if key.startswith(_ESTIMATOR)
        }
        model = Model(
            card,
            method,
            restore(unfitted, state),
            Calibration(float(arrays["calibration.sharpness"]), arrays["calibration.offsets"]),
            Territory(
                arrays["territory.centre"],
                arrays["territory.whitening"],
                float(arrays["territory.limit"]),
            ),
        )
        _try_out(model)
    return model


def write_model_file(path: Path, card: Card, arrays: Mapping[str, np.ndarray]) -> None:
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        header = msgspec.json.encode(_Header(FORMAT, card))
        archive.writestr(zipfile.ZipInfo(_CARD), header)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def read_model_file(path: Path) -> tuple[Card, dict[str, np.ndarray]]:
    with _opened(path) as archive:
        return _card(path, archive), {
            name.removesuffix(".npy"): _array(archive.read(name))
            for name in archive.namelist()
            if name != _CARD
        }


def read_card(path: Path) -> Card:
    with _opened(path) as archive:
        return _card(path, archive)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    """Damaged contents can fail in any way inside zipfile, NumPy or an estimator."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(path, "is not a Sonocor model, or is damaged") from error


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    if not path.is_file():
        raise InputError(path, "no such model file")
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(path, f"is over {MAX_BYTES >> 20} MB, the limit for a model")
    with _refusing_damage(path), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if (
            len(members) > MAX_ARRAYS
            or any(member.compress_type != zipfile.ZIP_STORED for member in members)
            or sum(max(member.file_size, member.compress_size) for member in members) > size
            or archive.getinfo(_CARD).file_size > MAX_CARD_BYTES
        ):
            raise ValueError("more than a model holds")
        yield archive


def _card(path: Path, archive: zipfile.ZipFile) -> Card:
    text = archive.read(_CARD)
    if msgspec.json.decode(text, type=_Version).format > FORMAT:
        raise InputError(path, "was made by a newer Sonocor; update Sonocor to use it")
    card = msgspec.json.decode(text, type=_Header).card
    count = len(card.classes)
    if not 2 <= len(set(card.classes)) == count <= MAX_CLASSES:
        raise ValueError("wrong classes")
    if (found := card.validation) and (
        tuple(result.name for result in found.classes) != card.classes
        or [len(row) for row in found.confusion] != [count] * count
    ):
        raise ValueError("the validation is of other classes")
    return card


def _array(content: bytes) -> np.ndarray:
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    with warnings.catch_warnings(action="error"):
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    if (
        dtype.kind not in "biufcU"
        or len(shape) > 2
        or not all(0 <= side <= MAX_SIDE for side in shape)
        or (shape[1:] == (1,) and shape[0] > MAX_COLUMN)
    ):
        raise ValueError("not an array that a model holds")
    array = np.frombuffer(content, dtype, math.prod(shape), stream.tell())
    return array.reshape(shape, order="F" if by_column else "C").copy()


def _try_out(model: Model[Case]) -> None:
    if model.inputs > MAX_SIDE or any(
        not model.card.conditions[condition.field] for condition in model.method.conditions
    ):
        raise ValueError("wrong inputs")
    features = np.zeros((1, model.inputs))
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        probabilities = model.probabilities(features)
        answers = (
            undecided(model.estimator, features),
            model.territory.excludes(model.territory.centre[None]),
        )
    if (
        probabilities.shape != (1, len(model.card.classes))
        or probabilities.dtype.kind != "f"
        or not np.isfinite(probabilities).all()
        or any(answer.shape != (1,) for answer in answers)
    ):
        raise ValueError("wrong outputs")
