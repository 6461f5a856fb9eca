"""Singular spectrum analysis."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray


def ssa_eigenvalues(series: NDArray[np.floating], window: int) -> NDArray[np.float64]:
    """The eigenvalues of AᵀA / rows, largest first, A being the centred series' Hankel matrix."""
    centred = np.asarray(series, float) - np.mean(series)
    hankel = np.ascontiguousarray(sliding_window_view(centred, window))
    return np.maximum(np.linalg.eigvalsh(hankel.T @ hankel / len(hankel))[::-1], 0)
