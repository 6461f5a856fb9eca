"""Stockwell's S-transform."""

import numpy as np
from numpy.typing import NDArray


def stockwell(signal: NDArray[np.floating], voices: int) -> NDArray[np.complexfloating]:
    """The transform of the last axis, as (..., voice, time), in the signal's own precision.

    Row k is the voice of k + 1 cycles in the signal's length. Its Gaussian window is one period
    wide, and its mean over time is that Fourier coefficient.
    """
    from scipy import fft

    n = signal.shape[-1]
    voice = np.arange(1, voices + 1)[:, None]
    offset = np.rint(fft.fftfreq(n) * n).astype(int)
    exponent = -2 * (np.pi * offset / voice) ** 2
    # Cutting the window's tails keeps out subnormal numbers, which are slow.
    window = np.where(exponent > -40, np.exp(exponent), 0).astype(signal.dtype)
    shifted = np.take(fft.fft(signal), (offset + voice) % n, axis=-1)
    shifted *= window
    return fft.ifft(shifted, overwrite_x=True)
