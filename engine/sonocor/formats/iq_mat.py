"""I/Q samples in a MATLAB file (versions 5 to 7)."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError, SamplingRateNeeded
from sonocor.core.origin import ReadOptions

MAX_SAMPLES = 50_000_000
_RATE_NAMES = ("prf", "prf_hz", "fs", "fs_hz")
_TIME_NAMES = ("t", "time")
_PROBE_NAMES = ("f0", "f0_hz", "f0_mhz", "fc")
_NUMERIC = ("double", "single", "int", "uint")


def holds_iq(path: Path) -> bool:
    """Whether the file has a vector named `iq`, vectors `i` and `q`, or one that is complex."""
    try:
        return _signal(path, _vectors(path)) is not None
    except InputError:
        return False


def read_iq(path: Path, options: ReadOptions) -> tuple[NDArray[np.complex64], float, float | None]:
    """The samples, their rate, and the probe's frequency in MHz if it is stated."""
    variables = _vectors(path)
    iq = _signal(path, variables)
    if iq is None:
        raise InputError(path, "holds no I/Q signal: one complex vector, or vectors I and Q")
    stated = _load(path, variables, _RATE_NAMES + _TIME_NAMES + _PROBE_NAMES)
    scalars = {name: abs(float(v[0].real)) for name, v in stated.items() if v.size == 1}
    rates = [scalars[name] for name in _RATE_NAMES if name in scalars]
    times = [stated[name].real for name in _TIME_NAMES if len(stated.get(name, ())) == len(iq)]
    rates += [(len(t) - 1) / span for t in times if (span := float(t[-1]) - float(t[0])) > 0]
    fs_hz = options.fs_hz or next(iter(rates), None)
    if not fs_hz:
        raise SamplingRateNeeded(path, "does not state its sampling rate (prf, fs or a vector t)")
    f0 = next((scalars[name] for name in _PROBE_NAMES if name in scalars), 0.0)
    f0_mhz = f0 / 1e6 if f0 > 1e5 else f0
    iq[~(np.abs(iq) < 1e30)] = 0
    scaled = iq / (np.abs(iq).max() or 1)
    return scaled.astype(np.complex64), round(fs_hz, 6), f0_mhz if 1 <= f0_mhz <= 25 else None


def _scipy(path: Path, function: str, **arguments: Any) -> Any:
    import scipy.io

    try:
        with warnings.catch_warnings(action="ignore"):
            return getattr(scipy.io, function)(path, appendmat=False, **arguments)
    except NotImplementedError as error:
        raise InputError(path, "is a version 7.3 MAT file: save it again with -v7") from error
    except Exception as error:  # SciPy's parser raises many kinds on a damaged file
        raise InputError(path, "is not a readable MAT file") from error


def _vectors(path: Path) -> dict[str, tuple[str, int]]:
    """Each numeric scalar or vector's own name and length, by its name in lower case."""
    return {
        name.lower(): (name, math.prod(shape))
        for name, shape, kind in _scipy(path, "whosmat")
        if kind.startswith(_NUMERIC) and 0 < math.prod(shape) == max(shape, default=0)
    }


def _load(
    path: Path, variables: dict[str, tuple[str, int]], names: tuple[str, ...]
) -> dict[str, NDArray[Any]]:
    wanted = [variables[name] for name in names if name in variables]
    if sum(size for _, size in wanted) > MAX_SAMPLES:
        raise InputError(path, f"claims to hold over {MAX_SAMPLES:,} samples")
    loaded = _scipy(path, "loadmat", variable_names=[name for name, _ in wanted])
    found = {name.lower(): np.ravel(loaded.get(name, "")) for name, _ in wanted}
    return {name: values for name, values in found.items() if values.dtype.kind in "iufc"}


def _signal(path: Path, variables: dict[str, tuple[str, int]]) -> NDArray[np.complex128] | None:
    long = tuple(name for name, (_, size) in variables.items() if size > 16)
    pair = _load(path, variables, ("i", "q")) if {"i", "q"} <= set(long) else {}
    if len(pair) == 2 and len(pair["i"]) == len(pair["q"]):
        with np.errstate(invalid="ignore"):
            return pair["i"] + 1j * pair["q"].astype(float)
    vectors = _load(path, variables, ("iq",) if "iq" in long else long)
    signals = [values for values in vectors.values() if np.iscomplexobj(values)]
    return signals[0].astype(complex) if len(signals) == 1 else None
