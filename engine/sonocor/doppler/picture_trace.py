"""The envelopes in a scanner's picture of a spectrum.

The scanner has set its gain so that noise is dark, and its callipers, on which the grading
criteria rest, go on the edge that the eye sees. So that edge is traced, and no broadening is
taken off it.
"""

from dataclasses import replace

import numpy as np

from sonocor.doppler.envelope import Envelopes, Limits, mean_rows, mended
from sonocor.doppler.picture import SPAN_DB
from sonocor.doppler.sonogram import Marks, Power
from sonocor.transforms.runs import runs

_EDGE_SHARE = 0.4
"""Of the way from the background's grey to that of the flow just inside its edge."""
_ROUGH_SHARE, _SAMPLE_SHARE = 0.3, 0.12
_LEAST_CONTRAST = 0.08
_SMOOTH_FRAMES = 1.0
_END_ROWS, _FLAT_ROWS, _FLAT_FRAMES, _STEEP = 2.5, 0.5, 9, 0.75
_BLANK_FRAMES = 4
_SEAM_JUMP, _SEAM_FRAMES = 0.12, 3


def trace_picture(sides: list[Power], limits: Limits) -> list[Envelopes]:
    """Each of `sides` starts at the baseline; the first is the artery's."""
    from scipy.ndimage import gaussian_filter

    greys = [
        gaussian_filter(np.log10(side[: limits.ceiling]), (len(side) / 300, _SMOOTH_FRAMES))
        * np.float32(10 / SPAN_DB)
        for side in sides
    ]
    threshold = _threshold(greys, limits)
    edges = [_edge(grey, threshold, limits.wall) for grey in greys]
    flow, *others = (
        _envelopes(*each, limits.wall) for each in zip(sides, greys, edges, strict=True)
    )
    return [replace(flow, missing=_blank(edges[0]) | _seams(edges[0])), *others]


def _threshold(greys: list[Power], limits: Limits) -> Power:
    """The grey of the edge in each frame. A rough edge shows where background and flow are to be
    sampled. Systole spreads the same echo over more rows, so it is dimmer, and is sampled apart."""
    from scipy.ndimage import maximum_filter1d

    grey = greys[0]
    dark, bright = np.quantile(np.vstack(greys), (0.15, 0.97))
    rough = np.full(grey.shape[1], dark + max(_ROUGH_SHARE * (bright - dark), _LEAST_CONTRAST))
    edge = _edge(grey, rough, limits.wall)
    if not edge.any():
        return rough
    slow, fast = np.quantile(edge[edge > 0], (0.4, 0.92))
    rows, reach = np.arange(len(grey))[:, None], max(_SAMPLE_SHARE * fast, 4)
    inside = (rows < edge - reach / 4) & (rows > edge - 1.25 * reach) & (rows >= limits.wall)
    outside = grey[(rows > edge + reach) & (edge > 0)]
    background, noisy = np.quantile(outside, (0.5, 0.95)) if len(outside) else (dark, dark)
    samples = [grey[inside & chosen] for chosen in (edge <= slow, edge >= fast)]
    flow = [np.median(sample) if len(sample) else bright for sample in samples]
    contrast = np.interp(maximum_filter1d(edge, 9), (slow, fast + 1e-3), flow) - background
    level = np.maximum(background + np.maximum(_EDGE_SHARE * contrast, _LEAST_CONTRAST), noisy)
    return np.maximum(level + limits.threshold_db / SPAN_DB, background + 0.01)


def _edge(grey: Power, threshold: Power, wall: int) -> Power:
    """The top of the large bright patches in each frame, to a fraction of a row."""
    from scipy import ndimage

    lit = grey > threshold
    lit[:wall] = False
    if not lit.any():
        return np.zeros(grey.shape[1], np.float32)
    labels, _ = ndimage.label(lit)
    areas = np.bincount(labels[lit])
    lit = (areas > max(0.01 * areas.sum(), 40))[labels]
    # A speck that hangs on by a thread does not count: the top must have flow beneath it.
    depth = max(len(grey) // 40, 3)
    held = ndimage.uniform_filter1d(lit * np.float32(1), depth, axis=0, origin=(depth - 1) // 2)
    lit &= held > 0.5
    top, frames = len(grey) - 1 - lit[::-1].argmax(axis=0), np.arange(grey.shape[1])
    inside, outside = grey[top, frames], grey[np.minimum(top + 1, len(grey) - 1), frames]
    between = np.clip((inside - threshold) / np.maximum(inside - outside, 1e-6), 0, 1)
    return ((top + between) * lit.any(axis=0)).astype(np.float32)


def _envelopes(power: Power, grey: Power, edge: Power, wall: int) -> Envelopes:
    from scipy.ndimage import gaussian_filter1d

    edge = mended(edge.copy())
    maximum = gaussian_filter1d(edge, 1.2, mode="nearest") * (edge > 0)
    mean = mean_rows(power, np.ones(len(power), np.float32), edge, wall)
    return Envelopes(maximum, np.clip(mean, 0, maximum), _cut_off(edge, len(grey)))


def _cut_off(edge: Power, rows: int) -> Marks:
    """Flow at the end of the box; or, as the box may be larger than the scale, a steep peak with
    a top too flat for blood."""
    from scipy.ndimage import binary_opening, maximum_filter1d, minimum_filter1d

    flat = binary_opening(edge > edge.max(initial=0) - _FLAT_ROWS, np.ones(_FLAT_FRAMES, bool))
    steep = minimum_filter1d(edge, 2 * _FLAT_FRAMES + 1) < _STEEP * edge
    cut = flat & maximum_filter1d(flat & steep, 4 * _FLAT_FRAMES) & (edge > rows / 2)
    return cut | (edge >= rows - _END_ROWS)


def _blank(edge: Power) -> Marks:
    """Where the sweep has not drawn yet, or has wiped. In an artery whose flow stops between
    beats that cannot be told from diastole, and the beats' own lengths must show it."""
    from scipy.ndimage import binary_opening

    empty = binary_opening(edge == 0, np.ones(_BLANK_FRAMES, bool))
    inner = len(runs(empty)) - empty[0] - empty[-1]
    return empty & (inner <= 1)


def _seams(edge: Power) -> Marks:
    """Where a level envelope jumps to another level, as the newest column meets the oldest."""
    n = _SEAM_FRAMES
    padded = np.pad(edge, 3 * n, "edge")
    far_before, before, after, far_after = (
        padded[start : start + len(edge)] for start in (0, 2 * n, 4 * n, 6 * n)
    )
    jump = np.abs(after - before)
    level = np.abs(before - far_before) + np.abs(far_after - after) < 0.3 * jump
    slow = np.minimum(before, after) > 0
    seams = level & slow & (jump > _SEAM_JUMP * edge.max(initial=0))
    # What happens in every beat is no seam.
    return seams & (len(runs(seams)) == 1)
