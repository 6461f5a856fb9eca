"""What range of values each tensor's 256 levels should span."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from sonocor.classifiers.network import Floats
from sonocor.training.ecg_network.graphs import Graph

_KEEPS_CHANNELS = {"Add": 2, "Mul": 1, "Resize": 1, "ReduceSum": 1, "ReduceMax": 1}
"""How many inputs of each kind of step must have their channels scaled as its output has."""
_LEAST_SHARE, _EVENING, _LEAST_LEVEL = 0.02, 0.75, 0.75
_CLIPPED_IN_WAVES, _CLIPPED_IN_RHYTHMS = 3e-4, 1e-5
"""Rare large values are artefacts in the fine layers, but arrhythmias in the coarse ones."""
_COARSE = 32
"""Samples a step."""


@dataclass(frozen=True)
class Range:
    """A byte stands for `(byte - zero) * step`, times its channel's share."""

    step: np.float32
    zero: np.uint8
    shares: Floats

    @classmethod
    def spanning(cls, low: float, high: float, shares: Floats) -> "Range":
        low = min(low, 0)
        step = (max(high, 1e-6) - low) / 255
        return cls(np.float32(step), np.uint8(round(-low / step)), shares)

    @property
    def operands(self) -> tuple[np.float32, np.uint8]:
        return self.step, self.zero


class Ranges:
    """From the values seen in graphs of which each takes up from the last."""

    def __init__(self, graphs: Sequence[Graph]) -> None:
        self._seen, self._at_rest = graphs[-1].seen, graphs[-1].at_rest
        self._kin: dict[str, tuple[str, ...]] = {
            name: (name,) for name, values in self._seen.items() if values.ndim == 4
        }
        for step in (step for graph in graphs for step in graph.steps if step.output in self._kin):
            for name in step.tensors[: _KEEPS_CHANNELS.get(step.kind, 0)]:
                joined = self._kin[name] + self._kin[step.output]
                in_order = tuple(each for each in self._seen if each in joined)
                self._kin |= dict.fromkeys(joined, in_order)
        self._shares = cache(self._shares_among)

    def of_features(self, name: str) -> Range:
        """With each channel's value at rest on a level.

        Otherwise a quiet stretch is rounded the same way throughout, which shifts its noise logit.
        """
        first = self._kin[name][0]
        shares = self._shares(*self._kin[name])
        levels = np.abs(self._at_rest(first)) / shares / self._clipped(first, shares).step
        nudges = np.where(levels < _LEAST_LEVEL, 1, levels / levels.round().clip(1))
        return replace(self._clipped(name, shares), shares=shares * nudges)

    def of_logits(self, name: str) -> Range:
        values = self._seen[name]
        return Range.spanning(values.min(), values.max(), np.ones(values.shape[1], np.float32))

    def of_trust(self, name: str) -> Range:
        return Range.spanning(0, 1, np.ones(self._seen[name].shape[1], np.float32))

    def _shares_among(self, *kin: str) -> Floats:
        """A weak channel gets a finer step."""
        sizes = np.array(
            [np.quantile(np.abs(self._seen[name][:, :, 0]), 0.999, axis=(0, 2)) for name in kin]
        )
        sizes = (sizes / sizes.max(axis=1, keepdims=True)).mean(axis=0, dtype=np.float32)
        return np.asarray(np.maximum(sizes / sizes.max(), _LEAST_SHARE) ** _EVENING, np.float32)

    def _clipped(self, name: str, shares: Floats) -> Range:
        values = self._seen[name] / shares[:, None, None]
        coarse = self._seen["input"].shape[-1] >= _COARSE * values.shape[-1]
        clipped = _CLIPPED_IN_RHYTHMS if coarse else _CLIPPED_IN_WAVES
        low, high = np.quantile(values, [clipped, 1 - clipped])
        return Range.spanning(low, high, shares)
