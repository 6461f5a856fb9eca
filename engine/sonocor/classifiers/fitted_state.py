"""What an estimator has learned, as named arrays.

The estimator itself is always made by Sonocor's own code: a file names no class or function, and
supplies only public fitted attributes (`coef_`) that are numbers, text, arrays or lists of arrays.
So each step must predict from those alone, in NumPy. `SVC` and the trees do not, and their
compiled code would trust a damaged file's array sizes.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_ATTRIBUTE = re.compile(r"[A-Za-z]\w*[A-Za-z0-9]_", re.ASCII)


def fitted_state(estimator: Any) -> dict[str, np.ndarray]:
    state: dict[str, np.ndarray] = {}
    for index, step in enumerate(_steps(estimator)):
        for name, value in vars(step).items():
            if _ATTRIBUTE.fullmatch(name):
                state.update(_arrays(f"{index}.{name}", value))
    return state


def restore(estimator: Any, state: Mapping[str, np.ndarray]) -> Any:
    """Make an unfitted estimator into the one that `fitted_state` was taken from."""
    steps = _steps(estimator)
    for key, array in state.items():
        index, name, *item = key.split(".")
        step = steps[int(index)]
        if not _ATTRIBUTE.fullmatch(name) or hasattr(type(step), name):
            raise ValueError(f"{name} is not a fitted attribute")
        if item:
            vars(step).setdefault(name, []).append(array)
        else:
            vars(step)[name] = array if array.ndim else array.item()
    return estimator


def _steps(estimator: Any) -> list[Any]:
    return [step for _, step in estimator.steps] if hasattr(estimator, "steps") else [estimator]


def _arrays(key: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, list):
        if all(isinstance(item, np.ndarray) for item in value):
            yield from ((f"{key}.{position}", item) for position, item in enumerate(value))
    elif isinstance(value, np.ndarray | np.generic | int | float | complex | str):
        yield key, np.asarray(value)
