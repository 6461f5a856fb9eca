"""Each lead's waves in the median beat, measured from its level at the onset of the QRS."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sonocor.ecg.resting.leads import Signal
from sonocor.ecg.resting.median import BEFORE, LENGTH, MS
from sonocor.ecg.resting.state import Marks
from sonocor.formats.ecg.lead_names import FROM_I_AND_II

EARLY_ST_MS, ST_AFTER_J_MS = 20, 60

_VIEWS = {
    name: (of_i + of_ii / 2, of_ii * math.sqrt(3) / 2)
    for name, (of_i, of_ii) in FROM_I_AND_II.items()
}
"""How much each limb lead sees of a leftward and of a downward current."""
_LEAST_WAVE_MV = 0.025
_LEAST_WAVE_MS = 6
_SPIKE_SHARE = 0.04
_T_FROM = 0.25
"""The share of the time from the J point to the end of T that is taken as ST segment."""


@dataclass(frozen=True)
class Amplitudes:
    """One lead, in mV and ms. Q and S are depths, so positive; a wave that is absent is 0.

    `r2` is a second R wave, `r_peak_ms` the time from the onset to the taller R. `st_early` and
    `st` are the levels 20 and 60 ms after the J point. The areas are in mV ms. NaN is unknown.
    """

    p_up: float
    p_down: float
    q: float
    q_ms: float
    r: float
    r_ms: float
    s: float
    s_ms: float
    r2: float
    r_peak_ms: float
    j: float
    st_early: float
    st: float
    t_up: float
    t_down: float
    qrs_area: float
    t_area: float

    @property
    def p(self) -> float:
        return self.p_up if self.p_up >= self.p_down else -self.p_down

    @property
    def t(self) -> float:
        return self.t_up if self.t_up >= self.t_down else -self.t_down

    @property
    def tallest_r(self) -> float:
        return max(self.r, self.r2)

    @property
    def depth(self) -> float:
        return max(self.q, self.s)

    @property
    def net(self) -> float:
        return self.tallest_r - self.depth

    @property
    def height(self) -> float:
        return self.tallest_r + self.depth


def sample(ms: float) -> int:
    """The sample of the median beat at a mark."""
    return min(max(round(BEFORE + ms / MS), 0), LENGTH - 1)


def levelled(beat: Signal, marks: Marks) -> Signal:
    """With zero at the level just before the QRS, unless a pacing spike is there: then zero stays
    where the median has it, at the flattest of the PR segment."""
    onset = sample(marks.qrs_onset or 0)
    levels = beat[:, max(onset - 5, 0) : max(onset - 1, 1)].mean(axis=1, keepdims=True)
    jump = np.ptp(beat[:, max(onset - 10, 0) : onset + 1], axis=1).max()
    spiked = min(jump / 2, np.abs(levels).max()) > _SPIKE_SHARE * np.ptp(beat)
    return beat if spiked else beat - levels


def amplitudes(beat: Signal, marks: Marks) -> list[Amplitudes]:
    """For each row of the beat. The marks must hold the edges of the QRS."""
    assert marks.qrs_onset is not None
    assert marks.qrs_offset is not None
    beat = levelled(beat, marks)
    onset, offset = sample(marks.qrs_onset), sample(marks.qrs_offset)
    p = t = np.full((len(beat), 1), np.nan, np.float32)
    t_area = t[:, 0]
    if marks.p_onset is not None and marks.p_offset is not None:
        p = beat[:, sample(marks.p_onset) : sample(marks.p_offset) + 1]
        p = p - p[:, :1] - (p[:, -1:] - p[:, :1]) * np.linspace(0, 1, p.shape[1])
    if marks.t_offset is not None:
        end = sample(marks.t_offset)
        t = beat[:, offset + round(_T_FROM * (end - offset)) : end + 1]
        t_area = beat[:, offset : end + 1].sum(axis=1) * MS
    qrs = beat[:, onset : offset + 1]
    early, st = (sample(marks.qrs_offset + ms) for ms in (EARLY_ST_MS, ST_AFTER_J_MS))
    before = np.column_stack([p.max(axis=1), -p.min(axis=1)])
    after = np.column_stack([
        beat[:, offset : offset + 4].mean(axis=1),
        beat[:, early - 2 : early + 3].mean(axis=1),
        beat[:, st - 2 : st + 3].mean(axis=1),
        np.maximum(t.max(axis=1), 0),
        np.maximum(-t.min(axis=1), 0),
        qrs.sum(axis=1) * MS,
        t_area,
    ])  # fmt: skip
    rows = zip(before.tolist(), qrs, after.tolist(), strict=True)
    return [Amplitudes(*of_p, *_deflections(lead), *rest) for of_p, lead, rest in rows]


def _deflections(qrs: Signal) -> tuple[float, ...]:
    """Q and its length, R and its length, S and its length, R', and the time to the taller R."""
    starts = np.append(0, np.flatnonzero((qrs[1:] > 0) != (qrs[:-1] > 0)) + 1)
    sizes = np.maximum.reduceat(np.abs(qrs), starts).tolist()
    bounds = [*starts.tolist(), len(qrs)]
    ups: list[list[float]] = []
    downs = [[0.0, 0.0]]
    for start, stop, size in zip(bounds, bounds[1:], sizes, strict=False):
        length_ms = (stop - start) * MS
        if size < _LEAST_WAVE_MV or length_ms < _LEAST_WAVE_MS:
            continue
        upward = qrs[start] > 0
        waves = ups if upward else downs
        if upward == (len(downs) > len(ups)):
            waves.append([size, length_ms])
        else:
            waves[-1] = [max(waves[-1][0], size), waves[-1][1] + length_ms]
    r, s = max(ups[:1], default=[0.0, 0.0]), max(downs[1:], default=[0.0, 0.0])
    r2 = max(ups[1:], default=[0.0])[0]
    return *downs[0], *r, *s, r2, float(qrs.argmax()) * MS if ups else 0.0


def frontal_axis_deg(nets_mv: Mapping[str, float]) -> float | None:
    """The direction that best fits a wave's height less its depth in leads I, II and III.

    Where one of the three is missing, the augmented leads stand in. Two limb leads are enough.
    """
    known = [name for name in _VIEWS if math.isfinite(nets_mv.get(name, math.nan))]
    known = known[:3] if "III" in known[2:3] else known
    if len(known) < 2 or not any(nets_mv[name] for name in known):
        return None
    views, seen = [_VIEWS[name] for name in known], [nets_mv[name] for name in known]
    leftward, downward = np.linalg.lstsq(np.array(views), np.array(seen))[0]
    return math.degrees(math.atan2(downward, leftward))
