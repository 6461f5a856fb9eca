"""Stretches that need more than a beat label: unreadable signal and possible VF.

The networks give a figure for each tick or beat. The rules here turn those into episodes, and
decide whether a gap between beats is a true pause.
"""

import numpy as np
from numpy.typing import NDArray

from sonocor.classifiers.network import Floats
from sonocor.ecg.network.conditioning import (
    RATE_HZ,
    TICK,
    Signal,
    pieces_at,
    row_means,
    tick_heights,
)
from sonocor.ecg.network.detector import Detection
from sonocor.ecg.network.smoothing import moving_mean
from sonocor.ecg.network.waves import Waves, recurrence
from sonocor.ecg.result import BeatClass
from sonocor.ecg.spans import Rows, contains, lasting, merged, runs_of, subtract
from sonocor.transforms.runs import runs

GAP_S = 1.5
"""A gap between beats of this length or more must prove that it is a pause."""

_NOISY, _MARRED, _UNSURE = 0.4, 0.1, 0.17
_DOUBTFUL = 0.25
_QUIET_HEIGHT = 0.6
_FEWEST_BEATS, _LULL_S = 3, 5.0
_VF_ENTER, _VF_STAY, _VF_STAY_IN_NOISE, _VF_SHORTEST_S = 0.7, 0.3, 0.05, 3.0
_AROUND = 10
_FORMLESS, _HALF_ALIKE = 0.65, 0.9
_UNSURE_OF_BEATS, _SURE_OF_BEATS = 0.895, 0.94
_IN_V_RUN, _UNEVEN = 0.3, 0.1
_MINUTE, _MUCH = 60 * RATE_HZ // TICK, 0.2

Flags = NDArray[np.bool_]


def noisy_ticks(found: Detection, dead: Flags) -> Flags:
    """Where every lead is dead or swamped, or lesser noise leaves the network unsure of beats."""
    unsure = found.doubt.copy()
    np.add.at(unsure, (found.positions // TICK).astype(np.intp), 1 - found.strength)
    noise = moving_mean(found.second.noise, 1)
    marred = (moving_mean(unsure, 3) > _UNSURE) & (noise > _MARRED)
    return dead.all(axis=0) | (noise > _NOISY) | marred


def with_motion(found: Detection, waves: Waves, spiked: Flags, noisy: Flags) -> Flags:
    """The noisy ticks, and those whose "beats" are motion: a heart repeats its shapes.

    Shapes that only half repeat are motion if the network is unsure of the beats, or less than
    sure where they adjoin other motion or noise. Ventricular runs are left alone, and so
    are beats that follow pacing spikes or keep even time.
    """
    if len(waves.positions) < _AROUND:
        return noisy
    steps = np.abs(np.diff(np.log(np.diff(waves.positions).clip(1))))
    ticks = (np.arange(len(noisy)) + 0.5) * TICK
    likeness, strength, paced, even, conducted = (
        np.interp(ticks, waves.positions, values)
        for values in (
            moving_mean(recurrence(waves).T, _AROUND).max(axis=1),
            moving_mean(found.strength, _AROUND),
            moving_mean(spiked, _AROUND),
            moving_mean(np.pad(steps < _UNEVEN, 1, "edge"), _AROUND),
            moving_mean(found.first.classes[:, : BeatClass.V].sum(axis=1), _AROUND),
        )
    )
    suspect = (likeness < _HALF_ALIKE) & (found.second.v_run < _IN_V_RUN) & (paced < 0.5)
    suspect &= (even < 0.5) | (likeness < _FORMLESS)
    formless = suspect & ((likeness < _FORMLESS) | (strength < _UNSURE_OF_BEATS))
    adjoining = suspect & (strength < _SURE_OF_BEATS) & (conducted < 0.5)
    first, stop = runs_of(formless | adjoining | noisy)
    seeds = np.r_[0, np.cumsum(formless | noisy)]
    return contains(np.column_stack([first, stop])[seeds[stop] > seeds[first]] * TICK * 1.0, ticks)


def amid_noise(unreadable: Flags) -> Flags:
    """Where motion can look paced, so that a beat needs a spike to be called so."""
    return moving_mean(unreadable, _MINUTE) > _MUCH


def false_pauses(
    found: Detection, signal: Signal, dead: Flags, raw: Signal, heights: Floats, alive: Rows
) -> Flags:
    """The ticks of each gap between beats in which no lead shows a quiet, living baseline.

    Where P waves or pacing spikes march on, in the rows `alive`, it need not be quiet.
    """
    flagged = np.zeros(dead.shape[1], bool)
    edges = np.r_[-RATE_HZ / 2, found.positions, signal.shape[1]]
    gaps = np.flatnonzero(np.diff(edges) >= GAP_S * RATE_HZ)
    if not len(gaps):
        return flagged
    height = tick_heights(signal)
    quiet = ~dead & (height < _QUIET_HEIGHT) & _attached(raw, heights, height, found)
    marching = contains(alive, (np.arange(len(flagged)) + 0.5) * TICK / RATE_HZ)
    proved = (quiet.any(axis=0) & (found.doubt < _DOUBTFUL)) | (marching & ~dead.all(axis=0))
    proved &= found.second.noise < _NOISY
    for gap in gaps:
        # From the end of one beat's T wave to the next beat's QRS.
        first, stop = int(edges[gap] // TICK) + 2, int((edges[gap + 1] - 0.1 * RATE_HZ) // TICK)
        flagged[first:stop] = ~proved[first:stop]
    return flagged


def _attached(raw: Signal, heights: Floats, height: Floats, found: Detection) -> Flags:
    """False where the unfiltered lead only hums, or sits at a rail, as it does not amid beats."""
    beating = np.unique(found.positions // TICK).astype(np.intp)
    if not len(beating):
        return np.ones(height.shape, bool)
    size = min(raw.shape[1] // height.shape[1], 32)
    starts = np.linspace(0, raw.shape[1] - size, height.shape[1]).astype(np.intp)
    pieces = pieces_at(raw, starts, size) / heights[:, None, None]
    pieces[~np.isfinite(pieces)] = 0
    level, rough = row_means(pieces), row_means(np.abs(np.diff(pieces, 2, axis=2)))
    spread = np.sqrt(row_means(np.square(pieces - level[..., None])))
    low, high = np.quantile(level[:, beating], [0.02, 0.98], axis=1, keepdims=True)
    hums = (spread > 2 * height) & (rough > 3 * np.median(rough[:, beating], axis=1, keepdims=True))
    return (level > low - 2) & (level < high + 2) & ~hums


def vf_rows(smooth: NDArray[np.float16], flags: Flags, tick_edges_s: NDArray[np.float64]) -> Rows:
    """Episodes start where VF is likely, and last while it is possible, through noise too."""
    starts, stops = runs_of((smooth > _VF_STAY) | (flags & (smooth > _VF_STAY_IN_NOISE)))
    sure = np.r_[0, np.cumsum(smooth > _VF_ENTER, dtype=np.int32)]
    rows = tick_edges_s[np.column_stack([starts, stops])[sure[stops] > sure[starts]]]
    return lasting(merged(rows, gap_s=4.9), _VF_SHORTEST_S)


def unreadable_rows(
    flags: Flags, tick_edges_s: NDArray[np.float64], times_s: NDArray[np.float64], vf: Rows
) -> Rows:
    """The flagged ticks, with the lulls in and around them that would pass for pauses.

    `times_s` are the signs of life: beats, and the P waves and spikes that march on without them.
    """
    flags = flags | (len(times_s) == 0)
    flagged = subtract(merged(tick_edges_s[runs(flags)], gap_s=1.9), vf)
    if not len(flagged):
        return flagged
    edges_s = np.r_[0, flagged.ravel(), tick_edges_s[-1]]
    islands = edges_s.reshape(-1, 2)  # a view: to shrink an island is to grow what is around it
    first, stop = np.searchsorted(times_s, islands.T)
    peopled = stop - first >= _FEWEST_BEATS
    for side, beat, reach_s in ((0, first, -0.25), (1, stop - 1, 0.5)):
        nearest_s = np.r_[times_s, 0][beat]
        lull_s = np.abs(islands[:, side] - nearest_s)
        brief = peopled & (lull_s >= GAP_S) & (lull_s < _LULL_S)
        brief[-side] = False  # the recording's own start or end
        islands[brief, side] = nearest_s[brief] + reach_s
    by_vf = np.diff(np.searchsorted(vf.mean(axis=1), islands), axis=1).ravel() > 0
    readable = islands[(peopled | by_vf) & (islands[:, 1] > islands[:, 0])]
    return subtract(subtract(np.array([[0, tick_edges_s[-1]]]), readable), vf)
