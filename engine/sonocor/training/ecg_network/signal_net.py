"""The first network: a U-Net from conditioned leads to beats, their classes and the rhythm.

Each lead passes alone through one shared encoder, which also says, tick by tick and feature by
feature, how far to trust that lead. The decoder sees the leads' features averaged by that trust, so
it takes any number of leads in any order. Convolutions are two-dimensional and one row high, and
widths are multiples of 16, because that is what ONNX Runtime has fast kernels for.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonocor.ecg.network.conditioning import TICK
from sonocor.ecg.network.logits import FRAME
from sonocor.ecg.result import BeatClass
from sonocor.training.ecg_network.batches import Batch
from sonocor.training.ecg_network.corpus import Row

WIDTHS = (16, 32, 48, 64, 64)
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
        entries = [layer(1, WIDTHS[0], 4 * FRAME, FRAME)]
        entries += [layer(narrow, wide, 4, 2) for narrow, wide in pairwise(WIDTHS)]
        self.down = nn.ModuleList(
            nn.Sequential(entry, layer(width, width, kernel))
            for entry, width, kernel in zip(entries, WIDTHS, _KERNELS, strict=True)
        )
        deepest = WIDTHS[-1]
        self.lead_context = Context(deepest, (2, 4))
        self.trust = nn.ModuleList(nn.Conv2d(deepest, width, 1) for width in WIDTHS)
        self.context = Context(deepest, (1, 2, 4, 8, 1))
        self.narrow = nn.ModuleList(nn.Conv2d(wide, width, 1) for width, wide in pairwise(WIDTHS))
        self.up = nn.ModuleList(
            layer(width, width, kernel)
            for width, kernel in zip(WIDTHS[:-1], _KERNELS[:-1], strict=True)
        )
        self.beat = nn.Conv2d(WIDTHS[0], 1, (1, 3), padding=(0, 1))
        self.label = nn.Conv2d(WIDTHS[2], len(BeatClass), 1)
        self.rhythm = nn.Conv2d(deepest, 3, 1)

    @classmethod
    def load(cls, path: Path) -> "SignalNet":
        """From its ONNX file, in which each batch norm is folded into the convolution before it."""
        import onnx

        graph, net = onnx.load(path).graph, cls()
        values = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        stored = [node.input[1:] for node in graph.node if node.op_type == "Conv"]
        for module in net.modules():
            if isinstance(module, nn.Sequential) and isinstance(module[1], nn.BatchNorm2d):
                module[1] = nn.Identity()
        called: list[nn.Module] = []
        convolutions = (each for each in net.modules() if isinstance(each, nn.Conv2d))
        hooks = [
            each.register_forward_hook(lambda own, *_: called.append(own)) for each in convolutions
        ]
        net(torch.zeros(1, 1, 4 * TICK))
        for hook, convolution, names in zip(hooks, called, stored, strict=True):
            hook.remove()
            convolution.weight, convolution.bias = (
                nn.Parameter(torch.tensor(values[name]), requires_grad=False) for name in names
            )
        return net.eval()

    def forward(self, signal: Tensor) -> tuple[Tensor, ...]:
        """Logits of a beat by frame, of its class every four frames, and of rhythms by tick; then
        the features behind each, and those of each lead.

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
            weights = repeated(weights, 2 ** (len(levels) - 1 - depth))
            fused.append((level * weights).sum(2, keepdim=True, dtype=level.dtype))
        decoded = [self.context(fused.pop())]
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            decoded.append(up(repeated(narrow(decoded[-1]), 2) + fused.pop()))
        beat, label, rhythm = self.beat(decoded[4]), self.label(decoded[2]), self.rhythm(decoded[0])
        return beat[:, 0, 0], label[:, :, 0], rhythm[:, :, 0], *decoded[::-2], features


def repeated(features: Tensor, times: int) -> Tensor:
    return features if times == 1 else functional.interpolate(features, scale_factor=(1.0, times))


def losses(outputs: Sequence[Tensor], batch: Batch) -> list[Tensor]:
    """Of detection, class and each rhythm that the network gives, over what is known."""
    beat, label, rhythm = (output.float() for output in outputs[:3])
    wrong = functional.cross_entropy(
        label.repeat_interleave(4, 2), batch.label.clamp(min=0), reduction="none"
    )
    weight = (batch.label >= 0) * (1 + 1.0 * (batch.label > 0))
    classes = (wrong * weight).sum() / (weight.sum() + 1)
    classes = classes + 0.2 * s_in_af_loss(label, batch.rhythm[:, Row.AF].repeat_interleave(4, 1))
    rhythms = (binary_loss(rhythm[:, row], batch.rhythm[:, row]) for row in range(rhythm.shape[1]))
    return [binary_loss(beat, batch.beat), classes, *rhythms]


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
