"""AF and flutter, from what the networks say of each tick.

An episode starts or ends only where enough evidence pays for the change, so it lasts through
ectopic beats and noise, which give little either way.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonocor.classifiers.network import Floats
from sonocor.ecg import spans
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.network.conditioning import RATE_HZ, TICK
from sonocor.ecg.network.detector import Detection
from sonocor.ecg.network.smoothing import moving_mean
from sonocor.transforms.runs import runs

AF_S = 30.0
_AS_A_WHOLE_S = 45.0
_FEWEST_BEATS = 5
_BRIEFEST_S = 5.0
_MOST = 0.8
_UNEVEN = 0.1

_TIMING_SHARE = 0.3
_FOR_CHAOS, _LEAD_S = 2.5, (0.07, 0.35)
_FEW_P_WAVES, _WITHOUT_P_WAVES = 0.35, -0.4
_BIAS = 0.5
_DOUBT_IF_STEADY = 1.5
"""A steady rhythm whose P waves hide in its T waves is far more often sinus than flutter."""
_MOST_EVIDENCE = 3.0
_CHANGE_COST = 14.0
_FLUTTER_CHANGE_COST = 8.0


@dataclass(frozen=True)
class Evidence:
    """By tick: log odds of AF or flutter, and of flutter against AF; and where they can change."""

    either: NDArray[np.float16]
    flutter: NDArray[np.float16]
    unsteady: NDArray[np.bool_]


def atrial_evidence(found: Detection, context_af: Floats) -> Evidence:
    """`context_af` is the context network's logit for each beat."""
    af, flutter, beats_s = found.second.af, found.second.flutter, found.positions / RATE_HZ
    if len(beats_s) < _FEWEST_BEATS:
        against = np.full(len(af), -1, np.float16)
        return Evidence(against, against, np.ones(len(af), bool))
    middles_s = (np.arange(len(af)) + 0.5) * TICK / RATE_HZ
    timing = np.interp(middles_s, beats_s, context_af.clip(-6, 6))
    first, stop = np.searchsorted(
        found.p_waves / RATE_HZ, [beats_s - _LEAD_S[1], beats_s - _LEAD_S[0]]
    )
    led = moving_mean(stop > first, 3)
    # The networks doubt a brief run of chaos amid sinus rhythm, having seen few.
    chaos = np.interp(middles_s, beats_s[3:], _patternless(beats_s) & (led[3:] < _FEW_P_WAVES))
    fibrillating = (
        _TIMING_SHARE * timing + (1 - _TIMING_SHARE) * af.clip(-6, 6) + _FOR_CHAOS * chaos
    )
    steady = _steady(beats_s, middles_s)
    fluttering = flutter - _DOUBT_IF_STEADY * steady
    either = np.logaddexp(fibrillating, fluttering) + _BIAS
    # An episode ends when P waves return. Without them, little speaks against it.
    absent = np.interp(middles_s, beats_s, led) < _FEW_P_WAVES
    either = np.where(absent, np.maximum(either, _WITHOUT_P_WAVES), either)
    return Evidence(_clipped(either), _clipped(fluttering - af), ~steady)


def atrial_rhythms(
    evidence: Evidence, edges_s: NDArray[np.float64], beats_s: NDArray[np.float64], lost: spans.Rows
) -> dict[EpisodeKind, spans.Rows]:
    """`edges_s` are those of the ticks. In a brief recording, AF is most of it or only possible."""
    readable = ~spans.contains(lost, (edges_s[:-1] + edges_s[1:]) / 2)
    readable &= np.count_nonzero(~spans.contains(lost, beats_s)) >= _FEWEST_BEATS
    readable_s = edges_s[-1] - spans.total_s(lost)
    brief = readable_s <= _AS_A_WHOLE_S
    costs = np.array([_CHANGE_COST, _FLUTTER_CHANGE_COST]) * (2 if brief else 1)
    within = best_path(evidence.either * readable, costs[0], evidence.unsteady)
    fluttering = best_path(evidence.flutter * (readable & within), costs[1], evidence.unsteady)
    either, flutters = (edges_s[runs(own)] for own in (within, fluttering))
    either = spans.lasting(either, min(_BRIEFEST_S, edges_s[-1]))
    # An episode carries on through a brief unreadable stretch, but not through a long one.
    either = spans.subtract(either, spans.lasting(lost, AF_S))
    fibrillates = spans.subtract(either, flutters)
    sustained = spans.lasting(fibrillates, min(AF_S, _MOST * readable_s) if brief else AF_S)
    return {
        EpisodeKind.AF: sustained,
        EpisodeKind.FLUTTER: spans.intersect(either, flutters),
        EpisodeKind.POSSIBLE_AF: spans.subtract(fibrillates, sustained),
    }


def best_path(
    evidence: NDArray[np.floating], change_cost: float, free: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """The flags that gather the most evidence, less a cost for each change: Viterbi's algorithm.

    They can change only at the steps that are `free`.
    """
    starts = np.flatnonzero(np.r_[True, free[1:]])
    positive = np.add.reduceat(evidence, starts, dtype=np.float64) > 0
    starts = starts[np.r_[True, positive[1:] != positive[:-1]]]
    sums = np.add.reduceat(evidence, starts, dtype=np.float64)
    ahead, margins = 0.0, []
    for gained in sums.tolist():
        ahead = min(max(ahead, -change_cost), change_cost) + gained
        margins.append(ahead)
    flags = [ahead > 0]
    for margin in margins[-2::-1]:
        flags.append(flags[-1] if abs(margin) <= change_cost else margin > 0)
    return np.repeat(flags[::-1], np.diff(starts, append=len(evidence)))


def _steady(beats_s: NDArray[np.float64], times_s: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Where the beats keep an even pace, which they do not as AF or flutter starts or ends."""
    uneven = np.abs(np.diff(np.log(np.diff(beats_s)))) > _UNEVEN
    return np.interp(times_s, beats_s[1:-1], moving_mean(uneven, 3)) == 0


def _patternless(beats_s: NDArray[np.float64]) -> NDArray[np.bool_]:
    """From the fourth beat on: where intervals are like neither the last nor the last but one."""
    rr = np.log(np.diff(beats_s))
    uneven = np.abs([rr[2:] - rr[1:-1], rr[2:] - rr[:-2]]).T > _UNEVEN
    return moving_mean(uneven, 4).min(axis=1) > 0.5


def _clipped(logits: NDArray[np.floating]) -> NDArray[np.float16]:
    return logits.clip(-_MOST_EVIDENCE, _MOST_EVIDENCE).astype(np.float16)
