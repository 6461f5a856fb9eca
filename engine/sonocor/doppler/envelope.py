"""The maximum and mean envelopes of one direction of flow, in rows above the baseline.

Three steps: the noise in each row, from the moments at which no blood moves that fast; the outer
edge of the outermost band that stands clear of it and belongs to the flow (see `band`); and the
distance from that edge back to the fastest scatterer (see `broadening`).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonocor.doppler import band
from sonocor.doppler.broadening import remove_broadening
from sonocor.doppler.sonogram import BLOCK_FRAMES, Marks, Power, block_means

_RISEN_NOISE = 1.2
_ABOVE_NOISE = 2.2
_EVIDENCE = 6.0
_MOST_FROM_A_ROW = 3.0
_STEEPEST_NOISE = 2.5
_STEP = 1.2


@dataclass(frozen=True)
class Limits:
    """Rows under `wall` and from `ceiling` up are not flow. `threshold_db` raises the faintest
    sound that is."""

    wall: int
    ceiling: int | None = None
    threshold_db: float = 0.0


@dataclass(frozen=True)
class Envelopes:
    """For each frame; zero where there is no flow. `at_limit` marks flow that reaches the last
    row that the recording can hold, `unclear` an edge that may not be the flow's, and `missing`
    the frames that show no moment of the recording."""

    maximum: NDArray[np.float32]
    mean: NDArray[np.float32]
    at_limit: Marks
    clipped: Marks | np.bool_ = np.False_
    unclear: Marks | np.bool_ = np.False_
    missing: Marks | np.bool_ = np.False_


@dataclass(frozen=True)
class _Noise:
    """Each row's noise, how many rows can hold flow, and the row at which the band ends."""

    floor: Power
    top: int
    limit: float


def trace_side(
    power: Power, faintest: Power, limits: Limits, mirror: Power | None = None
) -> Envelopes:
    """`power` starts at the baseline. What is under a frame's `faintest`, or under `mirror`, is
    taken for distortion of the flow's own sound."""
    from scipy.ndimage import convolve1d, minimum_filter1d

    power, wall = power[: limits.ceiling], limits.wall
    none = np.zeros(power.shape[1], np.float32)
    if len(power) <= wall + 3 or len(none) < 5 * BLOCK_FRAMES:
        return Envelopes(none, none, none > 0)
    faintest = faintest[None] if mirror is None else np.maximum(faintest, mirror[: len(power)])
    blocks = convolve1d(block_means(power), np.full(3, 1 / 3), axis=0, mode="nearest")
    if (gain := _noise_gain(blocks[wall:])).max() > _RISEN_NOISE:
        centres = (np.arange(len(gain)) + 0.5) * BLOCK_FRAMES
        by_frame = np.interp(range(len(none)), centres, gain).astype(np.float32)
        blocks, power, faintest = blocks / gain, power / by_frame, faintest / by_frame
    noise = _noise(blocks, block_means(faintest), wall)
    if noise is None:
        return Envelopes(none, none, none > 0)

    floor, smooth = noise.floor, _over_three_frames(power[: noise.top])
    raised = floor * np.float32(10 ** (limits.threshold_db / 10))
    faintest = _over_three_frames(faintest[: noise.top])
    edge = _outer_edge(smooth, raised, faintest, wall)
    gap_rows = band.gaps(smooth, floor[: noise.top], edge, wall)
    if (parted := gap_rows > 0).any():
        beneath = smooth[:, parted] * (np.arange(len(smooth))[:, None] <= gap_rows[parted])
        edge[parted] = _outer_edge(beneath, raised, faintest[:, parted], wall)
    edge = mended(edge)
    at_limit = edge >= noise.limit
    edge = minimum_filter1d(edge, 3)  # takes back what the mean of three frames added in time
    maximum = np.minimum(remove_broadening(power, floor, edge), len(power) - 1)
    maximum[maximum < 0.7 * wall] = 0
    mean = np.clip(mean_rows(smooth, floor, edge, wall), 0, maximum)
    unclear = band.entangled(edge, gap_rows)
    if not limits.threshold_db:  # a clinician who has moved the threshold has chosen the edge
        unclear |= band.fading(smooth, floor, faintest, edge)
    return Envelopes(maximum, mean, at_limit, unclear=unclear)


def mean_rows(power: Power, floor: Power, edge: Power, wall: int) -> NDArray[np.float32]:
    """The centre of the power that lies above the noise and under the edge."""
    from scipy.ndimage import uniform_filter1d

    rows = np.arange(wall, min(int(edge.max()) + 1, len(power)), dtype=np.float32)
    inside = slice(wall, wall + len(rows))
    blood = (power[inside] - floor[inside, None]) * (edge >= rows[:, None])
    total, moment = uniform_filter1d(blood.sum(axis=0), 5), uniform_filter1d(rows @ blood, 5)
    return np.divide(moment, total, out=np.zeros_like(total), where=total > 0)


def _over_three_frames(power: Power) -> Power:
    smooth = power.copy()
    smooth[:, 1:] += power[:, :-1]
    smooth[:, :-1] += power[:, 1:]
    smooth /= 3
    return smooth


def _noise_gain(blocks: Power) -> Power:
    """How far the noise has risen at each moment, as it does when the volume is turned up."""
    from scipy.ndimage import median_filter

    some = blocks[:: len(blocks) // 60 + 1]
    usual = np.sort(some, axis=1)[:, some.shape[1] // 2, None]
    ratios = np.sort(some / (usual + np.float32(1e-20)), axis=0)
    level = median_filter(ratios[len(ratios) // 4], 25, mode="reflect")
    heard = level[level > 1e-4]
    return np.maximum(level / np.quantile(heard, 0.2), 1) if len(heard) else np.ones_like(level)


def _noise(blocks: Power, faintest: Power, wall: int) -> _Noise | None:
    """None if nothing comes and goes above the noise."""
    level = blocks[wall:].sum(axis=0)
    live = level > 1e-5 * np.quantile(level, 0.75)
    if not live.any():
        return None
    if not live.all():
        blocks, faintest = blocks[:, live], faintest[:, live]
    ranked = np.sort(blocks, axis=1)
    floor = ranked[:, live.sum() // 5] / 0.68 + np.float32(1e-20)
    ceiling = band.ceiling(blocks, floor, faintest, wall)
    edge = _outer_edge(blocks[:ceiling], floor, faintest[:ceiling], wall)
    seen = edge[edge > 0]
    if len(seen) < max(3, 0.02 * len(edge)):
        return None

    _lower_under_diastole(floor, blocks, _true_edges(blocks, edge), wall)
    limit = _band_end(floor, ranked[:, -1 - live.sum() // 30], seen)
    return _Noise(floor, min(int(1.15 * seen.max()) + 8, ceiling), limit)


def _true_edges(blocks: Power, edge: Power) -> Power:
    """Without the edges that have as much power above them as below. Slow flow leaves the lowest
    rows in systole, so in diastole it stands out there, and seems to end inside its own band."""
    rows, frames = edge.astype(int), np.arange(len(edge))
    near = np.arange(4)[:, None] * np.maximum(rows // 20, 1)
    below, above = (
        blocks[some.clip(0, len(blocks) - 1), frames].mean(axis=0)
        for some in (rows - near, rows + 2 + near)
    )
    falls = (edge > 0) & (above < 0.4 * below)
    return edge * falls if falls.any() else edge


def _band_end(floor: Power, loud: Power, edges: Power) -> float:
    """A filter or a lower pulse rate may end the band, flow and noise alike, below the last row:
    in a cliff, or, as resampling does, in a steep slope after level noise. A peak may end by
    itself on such a slope, so that counts only if the peaks are cut flat."""
    usual, peak = np.quantile(edges, (0.7, 0.98))
    rows = np.arange(int(usual) + 2, len(floor) - 5)
    cut_flat = np.mean(edges > 0.94 * peak) > max(0.6 * np.mean(edges > 0.75 * peak), 0.11)
    level = cut_flat & (floor[rows * 4 // 5] < 4 * floor[rows])
    beyond = np.minimum(rows + np.maximum(rows // 4 * level, 5), len(floor) - 1)
    ends = (floor[rows] > 300 * floor[beyond]) & (loud[rows] > 300 * loud[beyond])
    if not ends.any():
        return len(floor) - 1.5
    start = rows[ends.argmax()]
    return start + max(int((floor[start:] < floor[start] / 10).argmax()) - 2, 1)


def _lower_under_diastole(floor: Power, blocks: Power, edge: Power, wall: int) -> None:
    """Rows that diastolic flow seldom leaves have no quiet moment, so their quantile is flow.
    Flow ends in a step and coloured noise does not: take the noise from just above the lowest
    steps, and carry it down from there."""
    top = min(int(1.2 * np.quantile(edge[edge > 0], 0.3)) + 4, len(floor))
    rows = np.arange(max(wall + 2, int(0.36 * top)), top)
    reach = np.maximum(rows // 9, 3)
    slow = blocks[: top + top // 9 + 5, edge < top]
    anchor, tilt = top - 1, _STEEPEST_NOISE
    if len(rows) and slow.shape[1] >= 8:
        sums = np.cumsum(np.log(np.pad(slow, ((1, top // 9 + 5), (0, 0)), "edge") + 1e-30), axis=0)
        below = (sums[rows] - sums[np.maximum(rows - reach, 0)]) / np.minimum(reach, rows)[:, None]
        steps = below - (sums[rows + reach + 1] - sums[rows + 1]) / reach[:, None]
        at, clear = rows[steps.argmax(axis=0)], steps.max(axis=0) > _STEP
        if clear.mean() > 0.5:
            low, high = np.quantile(at[clear], (0.1, 0.35), method="nearest")
            quiet = np.median(slow[:top, clear & (at >= low) & (at <= high)], axis=1) * 1.05
            anchor, tilt = min(high + 3, anchor), 1.0
            floor[anchor:top] = np.minimum(floor[anchor:top], quiet[anchor:] + 1e-20)
    weight = np.arange(1, anchor + 1) ** tilt
    weighted = (floor[1 : anchor + 1] * weight)[::-1]
    floor[1 : anchor + 1] = np.minimum.accumulate(weighted)[::-1] / weight


def mended(edge: NDArray[np.float32]) -> NDArray[np.float32]:
    """Without spikes of noise between the systoles, and with brief gaps in the flow bridged."""
    from scipy.ndimage import grey_closing, grey_opening, maximum_filter1d, median_filter

    steady = median_filter(edge, 7, mode="nearest")
    edge = np.clip(median_filter(edge, 3, mode="nearest"), 0.9 * steady, 1.1 * steady)
    base = grey_opening(edge, 11)
    systole = maximum_filter1d(base, 301)
    spike = (edge > 1.3 * base) & (base > 0) & (edge < systole) | (edge > 1.7 * systole)
    gap = edge < 0.5 * grey_closing(edge, 11)
    doubtful = maximum_filter1d(spike | gap, 3) & ((edge > 0) | gap)
    sound = np.flatnonzero(~doubtful)
    if len(sound):
        edge[doubtful] = np.interp(np.flatnonzero(doubtful), sound, edge[sound])
    return edge


def _outer_edge(power: Power, floor: Power, faintest: Power, wall: int) -> NDArray[np.float32]:
    """Page's cumulative sum, run down from the top row of every frame at once. A band counts when
    it is strong or wide enough, and its edge is where the sum last left zero."""
    n_rows, n_frames = power.shape
    faintest = np.broadcast_to(faintest, power.shape)
    evidence = power / (_ABOVE_NOISE * floor[:n_rows, None])
    np.minimum(evidence, _MOST_FROM_A_ROW + 1, out=evidence)
    evidence *= power > faintest
    evidence -= 1
    above = np.zeros(n_frames, np.float32)
    for row in evidence[: wall - 1 : -1]:
        row += above
        above = np.maximum(row, 0, out=row)
    rows = np.arange(n_rows, dtype=np.int16)[wall:, None]
    enough = (rows * (evidence[wall:] > _EVIDENCE - 0.01)).max(axis=0, initial=0)
    depth = ((n_rows - rows) * ((evidence[wall:] == 0) & (rows > enough))).max(axis=0, initial=0)
    start, found = n_rows - 1 - depth, enough > 0

    def excess(rows: NDArray[np.integer]) -> NDArray[np.float32]:
        at = rows, np.arange(n_frames)
        return np.log(power[at] / np.maximum(_ABOVE_NOISE * floor[rows], faintest[at]) + 1e-6)

    inside, outside = excess(start), excess(np.minimum(start + 1, n_rows - 1))
    between = np.clip(inside / np.maximum(inside - outside, 1e-6), 0, 1)
    return ((start + between) * found).astype(np.float32)
