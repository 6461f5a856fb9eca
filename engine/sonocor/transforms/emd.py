"""Empirical mode decomposition."""

import logging
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray


def intrinsic_modes(signal: NDArray[np.floating], count: int) -> NDArray[np.float64]:
    """`count` intrinsic mode functions, fastest first, and then the residue: a row each.

    The rows add up to the signal. Where it runs out of oscillations, the remaining modes are zero.
    Sifting stops when a pass takes away under a tenth of a mode's energy.
    """
    rows = np.zeros((count + 1, len(signal)))
    rows[-1] = signal
    for row in rows[:-1]:
        mode, oscillates = _sifter()(rows[-1])
        if not oscillates:
            break
        row[:] = mode[:, 0]
        rows[-1] -= row
    return rows


@cache
def _sifter() -> Callable[[NDArray[np.float64]], tuple[NDArray[np.float64], bool]]:
    """Importing emd disables every logger in the process, so they are enabled again."""
    known = list(logging.root.manager.loggerDict.values())
    enabled = [each for each in known if isinstance(each, logging.Logger) and not each.disabled]
    from emd.sift import get_next_imf

    for logger in enabled:
        logger.disabled = False
    return get_next_imf
