"""Welch's averaged periodogram."""

import numpy as np
from numpy.typing import NDArray

FLOOR_DB = -120.0
"""The lowest level of a spectrum, relative to its peak."""


def welch_db(
    signal: NDArray[np.floating], fs_hz: float, segment: int = 256
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Frequencies in Hz and one-sided power density in dB, from half-overlapping Hamming frames."""
    from scipy.signal import welch

    hz, power = welch(np.asarray(signal, float), fs_hz, np.hamming(segment), detrend=False)
    floor = max(power.max() * 10 ** (FLOOR_DB / 10), np.finfo(float).tiny)
    return hz, 10 * np.log10(np.maximum(power, floor))
