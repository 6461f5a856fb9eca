"""The first network: a U-Net from conditioned leads to beats, their classes and the rhythm.

Each lead passes alone through one shared encoder, which also says, tick by tick and feature by
feature, how far to trust that lead. The decoder sees the leads' features averaged by that trust, so
it takes any number of leads in any order. Convolutions are two-dimensional and one row high, and
widths are multiples of 16, because that is what ONNX Runtime has fast kernels for.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonocor.ecg.network.detector import FRAME
from sonocor.ecg.result import BeatClass
from sonocor.training.ecg_network.corpus import AF

_WIDTHS = (16, 32, 48, 64, 64)
_KERNELS = (5, 5, 3, 3, 3)


def layer(inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    padding = (0, (dilation * (kernel - 1) + 1 - stride) // 2)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, (1, kernel), (1, stride), padding, (1, dilation), bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


class Context(nn.Module):
    """Residual layers that look ever further to each side."""

    def __init__(self, width: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layer(width, width, 3, dilation=step) for step in dilations)

    def forward(self, features: Tensor) -> Tensor:
        for step in self.layers:
            features = features + step(features)
        return features


class SignalNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        entries = [layer(1, _WIDTHS[0], 4 * FRAME, FRAME)]
        entries += [layer(narrow, wide, 4, 2) for narrow, wide in pairwise(_WIDTHS)]
        self.down = nn.ModuleList(
            nn.Sequential(entry, layer(width, width, kernel))
            for entry, width, kernel in zip(entries, _WIDTHS, _KERNELS, strict=True)
        )
        deepest = _WIDTHS[-1]
        self.lead_context = Context(deepest, (2, 4))
        self.trust = nn.ModuleList(nn.Conv2d(deepest, width, 1) for width in _WIDTHS)
        self.context = Context(deepest, (1, 2, 4, 8, 1))
        self.narrow = nn.ModuleList(nn.Conv2d(wide, width, 1) for width, wide in pairwise(_WIDTHS))
        self.up = nn.ModuleList(
            layer(width, width, kernel)
            for width, kernel in zip(_WIDTHS[:-1], _KERNELS[:-1], strict=True)
        )
        self.beat = nn.Conv2d(_WIDTHS[0], 1, (1, 3), padding=(0, 1))
        self.label = nn.Conv2d(_WIDTHS[2], len(BeatClass), 1)
        self.rhythm = nn.Conv2d(deepest, 3, 1)

    def forward(self, signal: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of a beat by frame, of its class every four frames, and of rhythms by tick.

        `signal` is windows by leads by samples. The leads lie in rows, which no kernel spans.
        """
        features, levels = signal.clamp(-6, 6)[:, None], []
        for step in self.down:
            features = step(features)
            levels.append(features)
        levels[-1] = features = self.lead_context(features)
        fused = []
        for depth, (level, trust) in enumerate(zip(levels, self.trust, strict=True)):
            weights = trust(features).clamp(-40, 40).exp()  # a softmax that is quick in ONNX
            weights = (weights / weights.sum(2, keepdim=True)).to(level.dtype)
            weights = _repeated(weights, 2 ** (len(levels) - 1 - depth))
            fused.append((level * weights).sum(2, keepdim=True, dtype=level.dtype))
        decoded = [self.context(fused.pop())]
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            decoded.append(up(_repeated(narrow(decoded[-1]), 2) + fused.pop()))
        beat, label, rhythm = self.beat(decoded[4]), self.label(decoded[2]), self.rhythm(decoded[0])
        return beat[:, 0, 0], label[:, :, 0], rhythm[:, :, 0]


def _repeated(features: Tensor, times: int) -> Tensor:
    return features if times == 1 else functional.interpolate(features, scale_factor=(1.0, times))


def losses(outputs: tuple[Tensor, ...], beat: Tensor, label: Tensor, rhythm: Tensor) -> Tensor:
    """Of detection, class, VF, noise and AF, each a mean over what is known."""
    beat_logits, label_logits, rhythm_logits = (output.float() for output in outputs)
    wrong = functional.cross_entropy(
        label_logits.repeat_interleave(4, 2), label.clamp(min=0), reduction="none"
    )
    weight = (label >= 0) * (1 + 1.0 * (label > 0))
    classes = (wrong * weight).sum() / (weight.sum() + 1)
    classes = classes + 0.2 * s_in_af_loss(label_logits, rhythm[:, AF].repeat_interleave(4, 1))
    parts = [binary_loss(beat_logits, beat), classes]
    return torch.stack(parts + [binary_loss(rhythm_logits[:, i], rhythm[:, i]) for i in range(3)])


def s_in_af_loss(logits: Tensor, af: Tensor) -> Tensor:
    """No beat in AF is S, which is known even where nobody labelled the beats."""
    wrong = -torch.log(1.001 - logits.softmax(1)[:, int(BeatClass.S)])
    return (wrong * (af > 0)).sum() / ((af > 0).sum() + 1)


def binary_loss(logits: Tensor, truth: Tensor) -> Tensor:
    known = truth >= 0
    wrong = functional.binary_cross_entropy_with_logits(
        logits, truth.clamp(min=0), reduction="none"
    )
    return (wrong * known).sum() / (known.sum() + 1)
