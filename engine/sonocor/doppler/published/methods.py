"""The eleven networks of Ceylan et al. 2008, and the SVM on EMD and SSA features.

Choices where the papers are silent: the spectrum is in dB; the real and the imaginary part of each
input are standardised on the training cases; both methods get the same notched clip; and the SVM
has scikit-learn's default penalty. The features are frequencies, not velocities, so a model holds
only for the probe frequency and angle that it was trained on.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sonocor.classifiers.method import Condition, Method
from sonocor.doppler.published import features
from sonocor.doppler.published.clip import Clip

CONDITIONS = (
    Condition("f0_mhz", "probe frequency", "MHz", 0.25),
    Condition("angle_deg", "beam angle", "degrees", 5),
)


@dataclass(frozen=True)
class Network:
    """One of the paper's networks. `transform` is its prefix there: none, "WT" or "CWT"."""

    transform: Literal["", "WT", "CWT"]
    kind: Literal["CVANN", "RVANN"]
    level: int
    hidden: int
    learning_rate: float

    @property
    def title(self) -> str:
        return f"{self.transform}-{self.kind}{self.level}" if self.transform else self.kind

    @property
    def inputs(self) -> str:
        if self.transform == "CWT":
            return f"the spectrum's dual-tree wavelet coefficients at level {self.level + 1}"
        if self.transform == "WT":
            return f"the FFT of the spectrum's db2 approximation at level {self.level}"
        return "the FFT of the spectrum"

    def coefficients(self, levels_db: NDArray[np.float64]) -> NDArray[np.complex128]:
        if self.transform == "CWT":
            return features.dual_tree_band(levels_db, self.level)
        return np.fft.fft(features.approximation(levels_db, self.level))

    def features(self, clip: Clip) -> NDArray[np.float64]:
        return self.coefficients(features.spectrum(clip)[1]).view(float)

    def estimator(self) -> Any:
        from sonocor.classifiers.backprop import CVANN, RVANN

        network = CVANN if self.kind == "CVANN" else RVANN
        return _standardised(network(self.hidden, self.learning_rate))

    @property
    def method(self) -> Method[Clip]:
        numbers = "complex" if self.kind == "CVANN" else "real"
        description = (
            f"A {numbers}-valued network with {self.hidden} hidden nodes, on {self.inputs}, "
            "from 2 s of sound (Ceylan, Ceylan, Özbay and Kara 2008)."
        )
        return _method(self.title, description, self.features, self.estimator)


def _standardised(classifier: Any) -> Any:
    from sklearn.pipeline import make_pipeline

    from sonocor.classifiers.scaler import Scaler

    return make_pipeline(Scaler(), classifier)


def _svm() -> Any:
    from sklearn.svm import LinearSVC

    return _standardised(LinearSVC(dual=False))


def _method(
    title: str,
    description: str,
    measure: Callable[[Clip], np.ndarray],
    estimator: Callable[[], Any],
) -> Method[Clip]:
    key, signature = title.lower(), features.signature
    return Method("doppler", key, title, description, measure, estimator, CONDITIONS, signature)


NETWORKS = {
    network.title.lower(): network
    for network in (
        Network("", "CVANN", 0, 80, 1.0),
        Network("", "RVANN", 0, 10, 0.1),
        Network("WT", "CVANN", 1, 12, 0.7),
        Network("WT", "CVANN", 2, 12, 0.7),
        Network("WT", "CVANN", 3, 12, 0.9),
        Network("WT", "RVANN", 1, 6, 0.9),
        Network("WT", "RVANN", 2, 6, 3.0),
        Network("WT", "RVANN", 3, 4, 5.0),
        Network("CWT", "CVANN", 1, 4, 4.0),
        Network("CWT", "CVANN", 2, 30, 3.0),
        Network("CWT", "CVANN", 3, 6, 2.0),
    )
}
EMD_SVM = _method(
    "EMD-SSA-SVM",
    "A linear support vector machine on the five largest singular-spectrum eigenvalues of five "
    "empirical modes and their residue, from 2 s of sound.",
    lambda clip: features.log_eigenvalues(features.modes(clip)).ravel(),
    _svm,
)
DEFAULT = NETWORKS["wt-cvann2"]
METHODS = (DEFAULT.method, *(n.method for n in NETWORKS.values() if n is not DEFAULT), EMD_SVM)
"""The first is the default."""
