"""I/Q samples in a MATLAB file."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError, SamplingRateNeeded
from sonocor.core.origin import ReadOptions
from sonocor.formats.matlab import Variable, mat_variables

MAX_SAMPLES = 20_000_000
_RATE_NAMES = ("prf", "prf_hz", "fs", "fs_hz")
_TIME_NAMES = ("t", "time")
_PROBE_NAMES = ("f0", "f0_hz", "f0_mhz", "fc")


def holds_iq(path: Path) -> bool:
    """Whether the file has a complex vector, or vectors `i` and `q`. It loads none of them."""
    try:
        return bool(_parts(mat_variables(path)))
    except InputError:
        return False


def read_iq(path: Path, options: ReadOptions) -> tuple[NDArray[np.complex64], float, float | None]:
    """The samples, their rate, and the probe's frequency in MHz if it is stated."""
    variables = mat_variables(path)
    parts = _parts(variables)
    if not parts:
        raise InputError(path, "holds no I/Q signal: one complex vector, or vectors I and Q")
    count = parts[0].size
    if count > MAX_SAMPLES:
        raise InputError(path, f"claims to hold over {MAX_SAMPLES:,} samples")

    def stated(names: tuple[str, ...], size: int) -> list[NDArray[np.floating]]:
        found = (variables[name] for name in names if name in variables)
        return [variable.load().real.ravel() for variable in found if variable.size == size]

    rates = [float(values[0]) for values in stated(_RATE_NAMES, 1)]
    spans = (float(times[-1]) - float(times[0]) for times in stated(_TIME_NAMES, count))
    rates += [(count - 1) / span for span in spans if span > 0]
    fs_hz = options.fs_hz or next(iter(rates), None)
    if not fs_hz:
        raise SamplingRateNeeded(path, "does not state its sampling rate (prf, fs or a vector t)")
    f0 = next((float(values[0]) for values in stated(_PROBE_NAMES, 1)), 0.0)
    f0_mhz = f0 / 1e6 if f0 > 1e5 else f0

    with np.errstate(all="ignore"):
        iq = parts[0].load().ravel().astype(complex)
        if len(parts) == 2:
            iq.imag = parts[1].load().real.ravel()
        iq[~(np.abs(iq) < 1e30)] = 0
    iq /= max(np.abs(iq).max(), 1e-30)
    return iq.astype(np.complex64), round(fs_hz, 2), f0_mhz if 1 <= f0_mhz <= 25 else None


def _parts(variables: dict[str, Variable]) -> list[Variable]:
    """The complex vector named `iq`, or else the only one, or else the vectors `i` and `q`."""
    vectors = {name: v for name, v in variables.items() if 16 < v.size == max(v.shape)}
    signals = {name: vector for name, vector in vectors.items() if vector.complex}
    if "iq" in signals or len(signals) == 1:
        return [signals.get("iq") or signals.popitem()[1]]
    pair = [vectors[name] for name in ("i", "q") if name in vectors]
    return pair if len(pair) == 2 and pair[0].size == pair[1].size else []
