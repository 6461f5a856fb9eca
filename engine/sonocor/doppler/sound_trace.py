"""The envelopes of a stretch of sound, in both directions."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sonocor.doppler import interference
from sonocor.doppler.envelope import Envelopes, Limits, trace_side
from sonocor.doppler.sonogram import Marks, Power

_SHALLOW_DB, _DEPTH_DB, _DEEP_DB = 12.0, 22.0, 32.0
"""How far under a frame's strongest row sound can still be flow: when the recording is distorted,
as a rule, and when looking for distortion."""
_DEPTH_BELOW_SYSTOLE_DB = 38.0
_FAST = 0.6
_TRAILING, _TRAILING_ROWS, _TRAILING_SHARE = 1.25, 3, 0.2


def trace_sound(sides: list[Power], limits: Limits, near_limit: Marks) -> list[Envelopes]:
    """Each of `sides` starts at the baseline, and is cleaned in place. `near_limit` marks the
    frames that may be overloaded."""
    hidden = []
    for side in sides:
        interference.remove_clicks(side)
        hidden.append(interference.remove_tones(side, limits.wall))
    strongest = _strongest(sides, limits)
    mirror = interference.mirror_image(sides[0])

    def traced(depth_db: float | NDArray[np.float64], count: int = 2) -> list[Envelopes]:
        faintest = _faintest(strongest, depth_db - limits.threshold_db)
        first = trace_side(sides[0], faintest, limits, mirror)
        return [first, *(trace_side(side, faintest, limits) for side in sides[1:count])]

    found = None
    if near_limit.any():
        shallow = traced(np.where(near_limit, _SHALLOW_DB, _DEPTH_DB))
        if _trails(shallow[0], traced(_DEEP_DB, 1)[0], near_limit):
            found = [replace(shallow[0], clipped=near_limit), *shallow[1:]]
    flow, *others = found or traced(_DEPTH_DB)
    return [replace(flow, unclear=flow.unclear | _under(hidden[0], flow)), *others]


def _strongest(sides: list[Power], limits: Limits) -> Power:
    """The power of each frame's strongest row of flow, in either direction."""
    from scipy.ndimage import uniform_filter1d

    strongest = np.zeros(sides[0].shape[1], np.float32)
    for side in sides:
        rows = side[limits.wall + 3 : limits.ceiling]
        if len(rows):
            ranked = np.sort(rows[:, :: rows.shape[1] // 100 + 1], axis=1)
            calm, loud = ranked[:, ranked.shape[1] // 5], ranked[:, -1 - ranked.shape[1] // 5]
            speckled = loud >= 2 * calm  # unlike a steady whistle
            flowing = rows if speckled.all() else rows[speckled]
            strongest = np.maximum(strongest, flowing.max(axis=0, initial=0))
    return uniform_filter1d(strongest, 5) / 2


def _faintest(strongest: Power, depth_db: float | NDArray[np.float64]) -> Power:
    systole = np.quantile(strongest, 0.9) * 10 ** (-_DEPTH_BELOW_SYSTOLE_DB / 10)
    return np.maximum(strongest * 10 ** (-depth_db / 10), systole).astype(np.float32)


def _trails(shallow: Envelopes, deep: Envelopes, near_limit: Marks) -> bool:
    """Flow ends in a cliff, so its edge hardly moves with the depth; harmonics trail far above."""
    edge = shallow.maximum
    fast = near_limit & (edge >= _FAST * np.quantile(edge[near_limit], 0.95))
    trailing = (deep.maximum > _TRAILING * edge + _TRAILING_ROWS) | deep.at_limit
    return bool(trailing[fast].mean() > _TRAILING_SHARE)


def _under(hidden: Marks, flow: Envelopes) -> Marks:
    """The frames whose edge lies where a whistle was; and those that are left with no flow by
    the removal of one within the flow's band, since that may have been the flow."""
    rows = np.rint(flow.maximum).astype(int) + np.arange(3)[:, None]
    under = hidden[rows.clip(0, len(hidden) - 1), np.arange(hidden.shape[1])].any(axis=0)
    band = hidden[: int(np.quantile(flow.maximum, 0.95))]
    return under | (band.any(axis=0) & (flow.maximum == 0))
