"""What the two networks that read the signal say of it, before any threshold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonocor.classifiers.network import Floats, Network
from sonocor.ecg.network.conditioning import RATE_HZ, TICK, Signal
from sonocor.ecg.network.smoothing import moving_mean
from sonocor.transforms.runs import runs

FRAME = 4
"""Samples in each of the networks' answers to "is there a beat here?"."""

_VF, _NOISE, _V_RUN = 0, 1, 4
_HINT, _CLEAR_BEAT = -2.0, 3.0
_GAP_FRAMES = 1.5 * RATE_HZ / FRAME
_REPLACED_TICKS, _READ_TICKS = 4, 24


class Logits(NamedTuple):
    """Along the last axis: `beat` and `p_wave` by frame, labels by four frames, rhythms by tick.

    The first network's own answers are kept beside the corrected ones.
    """

    beat: Floats
    p_wave: Floats
    label: Floats
    rhythm: Floats
    first_label: Floats
    first_rhythm: Floats


@dataclass(frozen=True)
class Reader:
    """Without a `rhythm_net` there are no P waves, and nothing is corrected.

    With an `exact` reader these networks only take a first look. Wherever they see a gap, or a hint
    of noise, VF or a V run, its answers replace theirs: rounding must not cost an asystole.
    """

    signal_net: Network
    rhythm_net: Network | None = None
    exact: "Reader | None" = None

    def __call__(self, signal: Signal) -> Logits:
        beat, label, rhythm, *features = self.signal_net(signal)
        rhythm = np.pad(rhythm, ((0, 2), (0, 0)))
        if self.rhythm_net is None:
            return Logits(beat, np.full_like(beat, -np.inf), label, rhythm, label, rhythm)
        to_beat, to_label, to_rhythm, p_wave = self.rhythm_net(signal, *features)
        logits = Logits(beat + to_beat, p_wave, label + to_label, rhythm + to_rhythm, label, rhythm)
        if self.exact is not None and (grave := _grave(logits)).any():
            replaced, read = (moving_mean(grave, n) > 0 for n in (_REPLACED_TICKS, _READ_TICKS))
            again = self.exact(_by_tick(signal, len(read))[:, read].reshape(len(signal), -1))
            for own, other in zip(logits, again, strict=True):
                better = _by_tick(other, read.sum())[..., replaced[read], :]
                _by_tick(own, len(read))[..., replaced, :] = better
        return logits


def _grave(logits: Logits) -> NDArray[np.bool_]:
    grave: NDArray[np.bool_] = logits.rhythm[[_VF, _NOISE, _V_RUN]].max(axis=0) > _HINT
    gaps = runs(logits.beat < _CLEAR_BEAT)
    for first, last in gaps[np.diff(gaps).ravel() >= _GAP_FRAMES] * FRAME // TICK:
        grave[first : last + 1] = True
    return grave


def _by_tick(values: Floats, ticks: int) -> Floats:
    return values.reshape(*values.shape[:-1], ticks, -1)
