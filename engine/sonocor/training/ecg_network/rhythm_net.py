"""The rhythm network: a small U-Net beside the first, which it takes as given.

It reads the leads again, amplified so that P waves count, together with the first network's
features. It gives P waves, flutter and V runs, and corrections to each of the first's logits.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonocor.ecg.network.logits import FRAME
from sonocor.ecg.result import BeatClass
from sonocor.training.ecg_network.corpus import Row
from sonocor.training.ecg_network.signal_net import WIDTHS, Context, SignalNet, layer, repeated

_FINE, _LEAD, _MIDDLE, _DEEP = 16, 32, 48, 64
_ATRIAL_GAIN = 8.0


class RhythmNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lead = nn.Sequential(
            layer(2, _FINE, 4 * FRAME, FRAME),
            layer(_FINE, _FINE, 3),
            layer(_FINE, _LEAD, 4, 2),
            layer(_LEAD, _LEAD, 3),
        )
        self.trust = nn.Conv2d(WIDTHS[-1], _LEAD, 1)
        self.eighths = layer(_LEAD, _MIDDLE, 4, 2)
        self.with_classes = nn.Conv2d(WIDTHS[2], _MIDDLE, 1)
        self.quarters = nn.Sequential(layer(_MIDDLE, _MIDDLE, 4, 2), Context(_MIDDLE, (1,)))
        self.ticks = layer(_MIDDLE, _DEEP, 4, 2)
        self.with_rhythm = nn.Conv2d(WIDTHS[-1], _DEEP, 1)
        self.context = Context(_DEEP, (1, 2, 4, 8, 1))
        widths = (_DEEP, _MIDDLE), (_MIDDLE, _MIDDLE), (_MIDDLE, _LEAD), (_LEAD, _FINE)
        self.narrow = nn.ModuleList(nn.Conv2d(wide, width, 1) for wide, width in widths)
        self.up = nn.ModuleList(layer(width, width, 3) for _, width in widths)
        self.waves = nn.Conv2d(_FINE, 2, (1, 3), padding=(0, 1))
        self.label = nn.Conv2d(_MIDDLE, len(BeatClass), 1)
        self.rhythm = nn.Conv2d(_DEEP, Row.BEATS_KNOWN, 1)

    def forward(
        self, signal: Tensor, frames: Tensor, classes: Tensor, ticks: Tensor, leads: Tensor
    ) -> tuple[Tensor, ...]:
        """What to add to the first network's three sets of logits, and logits of P by frame."""
        both = torch.stack([signal.clamp(-4, 4), (_ATRIAL_GAIN * signal).clamp(-2, 2)], dim=1)
        features = self.lead(both)
        trust = repeated(self.trust(leads).sigmoid().to(features.dtype), 8)
        sixteenths = (features * trust).amax(2, keepdim=True)
        eighths = self.eighths(sixteenths) + self.with_classes(classes)
        quarters = self.quarters(eighths)
        decoded = [self.context(self.ticks(quarters) + self.with_rhythm(ticks))]
        levels = quarters, eighths, sixteenths, frames
        for narrow, up, level in zip(self.narrow, self.up, levels, strict=True):
            decoded.append(up(repeated(narrow(decoded[-1]), 2) + level))
        waves = self.waves(decoded[4])[:, :, 0]
        label, rhythm = self.label(decoded[2])[:, :, 0], self.rhythm(decoded[0])[:, :, 0]
        return waves[:, 0], label, rhythm, waves[:, 1]


class Corrected(nn.Module):
    """Both networks as one, from the signal to corrected logits. Only the second learns."""

    def __init__(self, first: SignalNet) -> None:
        super().__init__()
        self.first, self.second = first, RhythmNet()

    def forward(self, signal: Tensor) -> tuple[Tensor, ...]:
        beat, label, rhythm, *features = self.first(signal)
        to_beat, to_label, to_rhythm, p_wave = self.second(signal, *features)
        rhythm = functional.pad(rhythm, (0, 0, 0, Row.BEATS_KNOWN - rhythm.shape[1]))
        return beat + to_beat, label + to_label, rhythm + to_rhythm, p_wave
