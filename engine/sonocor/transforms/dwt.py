"""The real discrete wavelet transform along the last axis, with symmetric extension."""

import numpy as np
import pywt
from numpy.typing import NDArray

Floats = NDArray[np.floating]
_MEDIAN_OF_ABS_NORMAL = 0.6745


def sub_bands(signal: Floats, wavelet: str, level: int) -> tuple[Floats, Floats]:
    """The approximation and the detail at one level, even where the filter outgrows the signal."""
    for _ in range(level):
        signal, detail = pywt.dwt(signal, wavelet)
    return signal, detail


def denoise(signal: Floats, wavelet: str, levels: int) -> Floats:
    """Shrink the detail of every level by a soft threshold, and keep the approximation.

    The threshold is Donoho's universal one, with the noise estimated from the finest detail.
    """
    approximation, details = signal, []
    for _ in range(levels):
        approximation, detail = pywt.dwt(approximation, wavelet)
        details.append(detail)
    noise = np.median(np.abs(details[0])) / _MEDIAN_OF_ABS_NORMAL
    threshold = float(noise * np.sqrt(2 * np.log(len(signal))))
    shrunk = [detail - np.clip(detail, -threshold, threshold) for detail in reversed(details)]
    return pywt.waverec([approximation, *shrunk], wavelet)[: len(signal)]
