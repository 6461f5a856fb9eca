"""Which rows belong to the flow: the band that pulsates, and nothing across an empty gap."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sonocor.doppler.sonogram import Marks, Power
from sonocor.transforms.runs import runs

_LIT = 4.0
"""Times the noise."""
_VISITED = 0.015
"""The share of the time for which even the tip of systole fills its rows."""
_GAP_ROWS = 3
_RIVAL = 0.25
"""An image of the flow is as wide as the flow, and the wall's thump is far narrower."""
_TOGETHER, _LASTING_BLOCKS = 0.5, 5
_GAP_SHARE = 0.05
"""Of the peak. Speckle leaves narrower holes."""
_LONGEST_HOLE, _HOLE_MARGIN, _JUMP = 24, 6, 0.2
_MAIN_SHARE = 0.35
_NEARBY_FRAMES, _BEAT_FRAMES = 61, 201
_HIGH, _SUMMIT = 0.7, 0.93
_BEYOND, _BEYOND_ROWS, _NEARLY = 0.05, 4, 0.18
_LOW_PEAK_ROWS, _TIP_ROWS, _FAINT_TIP = 40, 2, 10.0


def ceiling(blocks: Power, floor: Power, faintest: Power, wall: int) -> int:
    """How many rows to trace. Blood passes through every speed between its slowest and its
    fastest, so rows that stay empty part it from whatever sounds above them."""
    lit = blocks > np.maximum(_LIT * floor[:, None], faintest)
    lit[:wall] = False
    visited = lit.sum(axis=1) >= max(_VISITED * lit.shape[1], 2)
    bands = _bridged_runs(visited, _GAP_ROWS)
    if len(bands) < 2:
        return len(blocks)
    sizes = [max(stop - start - 2, 0) * lit[start:stop].sum() ** 0.5 for start, stop in bands]
    flow = next(k for k, size in enumerate(sizes) if size >= _RIVAL * max(sizes))
    bottom, top = bands[flow]
    for start, stop in bands[flow + 1 :]:
        above = lit[start:stop].any(axis=0)
        together = lit[bottom:top].any(axis=0)[above].mean() > _TOGETHER
        # Flow could lie unseen under noise that is as loud as what shows beyond it.
        covered = np.median(floor[top:start]) > blocks[start:stop][lit[start:stop]].mean() / _LIT
        # The tip of a narrow band may seem cut off from the rest, but it is brief.
        lasting = np.median([end - begin for begin, end in runs(above)]) >= _LASTING_BLOCKS
        if start > 2 * top or ((together or lasting) and not covered):
            return (top + 2 * start) // 3
        top = stop
    return len(blocks)


def gaps(power: Power, floor: Power, edge: Power, wall: int) -> NDArray[np.float32]:
    """For each frame whose edge belongs to a lesser band, a row in the gap that parts that band
    from the flow. Zero for the other frames."""
    from scipy.ndimage import uniform_filter

    first = wall + _GAP_ROWS
    if len(power) <= first + _GAP_ROWS or not edge.any():
        return np.zeros_like(edge)
    width = max(_GAP_ROWS, round(_GAP_SHARE * float(np.quantile(edge[edge > 0], 0.9))))
    smooth, noise = uniform_filter(power[first:], (width, 7)), floor[first:, None]
    rows = np.arange(first, len(power), dtype=np.float32)[:, None]
    summed = (smooth - noise) * (smooth > _LIT * noise) * (rows <= edge)
    for below, row in pairwise(summed):  # many times faster than np.cumsum down the rows
        row += below
    about = np.ceil(edge - 1.5 * width).astype(int) - first + np.arange(2 * width)[:, None]
    tip = smooth[about.clip(0, len(smooth) - 1), np.arange(len(edge))].max(axis=0)
    empty = smooth < np.minimum(np.maximum(1.6 * noise, tip / 20), tip / 3)
    parting = empty & (rows < edge - width) & (summed > _MAIN_SHARE * summed[-1])
    parted = _without_holes(parting.any(axis=0), edge)
    return ((first + parting.argmax(axis=0)) * parted).astype(np.float32)


def _without_holes(parted: Marks, edge: Power) -> Marks:
    """A hole in the speckle is brief, and the edge runs on smoothly past both its ends."""
    kept = parted.copy()
    for start, stop in runs(parted):
        around = edge[max(start - _HOLE_MARGIN, 0) : stop + _HOLE_MARGIN]
        jumps = np.abs(np.diff(around)).max(initial=0) > _JUMP * around.max()
        kept[start:stop] = jumps or stop - start >= _LONGEST_HOLE
    return kept


def entangled(edge: Power, gap_rows: Power) -> Marks:
    """The frames in which the flow may run on into a band that was left out: those that reach
    its gap, and the peaks that lie beneath it, as they would beneath a faint jet."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    parted = minimum_filter1d(gap_rows, 5) > 0
    if not parted.any():
        return parted
    nearby = minimum_filter1d(np.where(parted, gap_rows, np.inf), _NEARBY_FRAMES)
    high = edge > _HIGH * maximum_filter1d(edge, _BEAT_FRAMES)
    return high & (parted | (edge > nearby))


def fading(power: Power, floor: Power, faintest: Power, edge: Power) -> Marks:
    """The peaks, if they fade out. Flow ends in a cliff, so such an edge is that of a loudspeaker's
    band, or of the threshold. The sound then goes on well above it, only just too faint to count;
    or a low peak has a faint tip, and the few rows that are lost are a tenth of it."""
    from scipy.ndimage import maximum_filter1d

    summits = (edge > _SUMMIT * maximum_filter1d(edge, _BEAT_FRAMES)) & (edge > 0)
    frames, faintest = np.flatnonzero(summits), np.broadcast_to(faintest, power.shape)
    if len(frames) and np.median(edge[frames]) < _LOW_PEAK_ROWS:
        tips = np.maximum(np.rint(edge[frames]).astype(int) - _TIP_ROWS, 0), frames
        if np.median(power[tips] - _FAINT_TIP * faintest[tips]) < 0:
            return summits
    rows = (edge[frames] + np.maximum(_BEYOND * edge[frames], _BEYOND_ROWS)).astype(int)
    frames, rows = frames[rows < len(power)], rows[rows < len(power)]
    beyond = power[rows, frames] / np.maximum(_NEARLY * faintest[rows, frames], _LIT * floor[rows])
    return summits & bool(len(beyond) and np.median(beyond) > 1)


def _bridged_runs(marks: Marks, least_gap: int) -> list[tuple[int, int]]:
    """Start and stop of each run of marks, bridging gaps of less than `least_gap`."""
    at = np.flatnonzero(marks)
    groups = np.split(at, np.flatnonzero(np.diff(at) > least_gap) + 1) if len(at) else []
    return [(int(group[0]), int(group[-1]) + 1) for group in groups]
