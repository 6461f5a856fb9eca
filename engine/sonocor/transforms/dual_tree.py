"""Kingsbury's dual-tree complex wavelet transform in one dimension.

The dtcwt package computes the same, but needs NumPy 1. The filters are its defaults: the
near-symmetric 5 and 7 tap pair at level 1, and the 10 tap quarter-shift filters below it.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

_FIRST_LOW = np.array([-1, 5, 12, 5, -1]) / 20
_FIRST_HIGH = np.array([3, -15, -73, 170, -73, -15, 3]) / 280
_LOW = np.array(
    [
        0.051130405283831656,
        -0.013975370246888838,
        -0.10983605166597087,
        0.26383956105893763,
        0.7666284677930372,
        0.5636557101270515,
        0.0008736226952170968,
        -0.1002312195074762,
        -0.0016896812725281543,
        -0.006181881892116438,
    ]
)
_HIGH = _LOW * (-1) ** np.arange(1, len(_LOW) + 1)


def dual_tree(signal: NDArray[np.floating], levels: int) -> list[NDArray[np.complex128]]:
    """The complex sub-band of each level, finest first: level k has len(signal) / 2**k values."""
    if len(signal) % 2**levels:
        raise ValueError(f"{levels} levels need a length that is a multiple of {2**levels}")
    low, high = (_frames(signal, len(h) // 2, len(h)) @ h for h in (_FIRST_LOW, _FIRST_HIGH))
    bands = [high[0::2] + 1j * high[1::2]]
    for _ in range(1, levels):
        # The trees are interleaved in `low`, and each one's filters are the other's reversed.
        frames = _frames(low, len(_LOW) - 2, 2 * len(_LOW))[::4]
        even, odd = frames[:, 0::2], frames[:, 1::2]
        bands.append(odd @ _HIGH + 1j * (even @ _HIGH[::-1]))
        low = np.column_stack([even @ _LOW, odd @ _LOW[::-1]]).ravel()
    return bands


def _frames(signal: NDArray[np.floating], margin: int, width: int) -> NDArray[np.floating]:
    return sliding_window_view(np.pad(signal, margin, "symmetric"), width)
