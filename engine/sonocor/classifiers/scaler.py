"""Standardising inputs without magnifying their rounding errors."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.preprocessing import StandardScaler

_ROUNDING = 1e-12


class Scaler(StandardScaler):
    """Leaves as it is an input that varies only by rounding.

    The imaginary part of a real signal's FFT at half its sampling rate is one. Scaled up, it would
    make an answer differ from one computer to the next.
    """

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: Any = None) -> Self:
        super().fit(X, y, sample_weight)
        self.scale_[self.scale_ < _ROUNDING * self.scale_.max()] = 1
        return self
