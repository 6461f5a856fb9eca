"""The search for the two edges in a straightened wall, whose echo is 0 in blood and 1 in the
adventitia.

Both are leading edges, and are found together, as the pair of smooth lines that best parts dark
blood from a faint line and that line from a bright one. Each is then placed on its rise.
"""

import numpy as np

from sonocor.plaque.ribbon import best_path

PLAQUE_ABOVE_MM = 1.5
ROW_MM = 0.04
GUIDE_MM = 7.0
"""How far down the straightened wall the rough line lies."""
THINNEST_MM, _THICKEST_MM, _USUAL_MM = 0.3, 5.5, 1.1
_EDGE_MM = 0.07
"""The deviation of the Gaussian under which a rise is measured: about half a pulse."""
_RISE_MM = 0.3
_FAINT = 0.06
"""Against the adventitia. Rises from much less than this are noise."""
_INTIMA_WEIGHT = 0.7
_TISSUE, _TISSUE_WEIGHT = (0.03, 0.12), 0.15
"""The echo, in clean and in noisy blood, above which a millimetre counts this much as wall."""
_WALL_STIFFNESS, _THICKNESS_STIFFNESS, _THICKNESS_COST = 0.05, 0.06, 0.03
_WALL_STEPS, _THICKNESS_STEPS = 3, 7
_PLAQUE_GIVE, _HELD_STIFFER = 0.25, 8
"""A plaque's surface may slope, and the wall under one that is known to be there runs straight."""


def rows(mm: float) -> int:
    return round(mm / ROW_MM)


def find_edges(
    echo: np.ndarray, pixel_mm: float, near: slice, holding: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column: the rows of the intima and of the adventitia, which lies in the rows `near`,
    and how clearly they are two edges. The wall must hold the (row, column) `holding`."""
    from scipy.ndimage import gaussian_filter

    sigma = max(_EDGE_MM, 0.6 * pixel_mm) / ROW_MM
    smooth = gaussian_filter(echo, (sigma / 2, 0.8))
    rise = gaussian_filter(echo, (sigma, 0.8), order=(1, 0)) * sigma * np.sqrt(2 * np.pi)
    gains, stiffness = (_intima_gain(smooth, rise), _adventitia_gain(smooth, rise)), _WALL_STIFFNESS
    if holding is not None:
        _hold(gains, smooth, holding)
        stiffness *= _HELD_STIFFER
    upper, lower = _best_pair(*gains, near, stiffness)
    leeway = 0.3 * (lower - upper)
    intima, adventitia = _on_the_rise(rise, upper, leeway), _on_the_rise(rise, lower, leeway)
    return *_leading_edges(echo, intima, adventitia), _double(rise, intima, adventitia)


def _window(values: np.ndarray, start_mm: float, end_mm: float, brightest: bool) -> np.ndarray:
    """For each row, the greatest or the mean of the rows at these depths from it."""
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    length = rows(end_mm - start_mm)
    taken = (maximum_filter1d if brightest else uniform_filter1d)(values, length, 0, mode="nearest")
    return taken.take(np.arange(len(values)) + rows(start_mm) + length // 2, 0, mode="clip")


def _intima_gain(smooth: np.ndarray, rise: np.ndarray) -> np.ndarray:
    """The first rise out of blood, however faint."""
    after = np.maximum(_window(smooth, 0, 0.25, True), 0) + _FAINT
    before = np.maximum(_window(smooth, -1.6, -0.15, True), 0)
    edge = (np.maximum(rise, 0) - 0.7 * np.minimum(before, after)) / after
    noise = np.quantile(np.abs(smooth[rows(GUIDE_MM - 4) : rows(GUIDE_MM - 2)]), 0.6)
    level = float(np.clip(5 * noise, *_TISSUE))
    return _INTIMA_WEIGHT * edge + _TISSUE_WEIGHT * _tissue_below(smooth, level)


def _tissue_below(smooth: np.ndarray, level: float) -> np.ndarray:
    """The millimetres of tissue, less some of blood, from each row down to the guide."""
    tissue = np.clip(smooth / level - 1, -0.5, 1) * ROW_MM
    tissue[rows(GUIDE_MM) :] = 0
    return np.cumsum(tissue[::-1], axis=0)[::-1]


def _hold(gains: tuple[np.ndarray, np.ndarray], smooth: np.ndarray, place: np.ndarray) -> None:
    """Keep the edges on either side of a point, and draw in the tissue that is like it."""
    upper, lower = gains
    row, column = np.clip(np.rint(place), 0, np.array(smooth.shape) - 1).astype(int)
    here = slice(max(column - 3, 0), column + 4)
    like = smooth[max(row - rows(0.6), 0) : row + rows(0.6), max(column - 6, 0) : column + 7].mean()
    upper += 2 * _TISSUE_WEIGHT * _tissue_below(smooth, float(np.clip(like / 2, *_TISSUE)))
    upper[max(row - rows(0.3), 0) :, here] -= 50
    lower[: row + rows(0.5), here] -= 50


def _adventitia_gain(smooth: np.ndarray, rise: np.ndarray) -> np.ndarray:
    """A rise into the brightest line."""
    after, before = _window(smooth, 0, 0.5, True), _window(smooth, -0.9, -0.2, True)
    outshone = np.maximum(before - 0.6 * after, 0)
    return np.clip(rise, 0, 0.7) + 0.6 * np.minimum(_window(smooth, 0, 0.6, False), 1) - outshone


def _best_pair(
    upper: np.ndarray, lower: np.ndarray, near: slice, stiffness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of both edges by dynamic programming, over the wall's depth and its thickness."""
    depths = np.arange(near.start, near.stop)
    gaps = np.arange(rows(THINNEST_MM), rows(_THICKEST_MM))
    tops = np.maximum(depths[:, None] - gaps, 0)
    cost = (_THICKNESS_COST * np.maximum(gaps * ROW_MM - _USUAL_MM, 0)).astype(np.float32)
    wall_costs = _step_costs(_WALL_STEPS, stiffness)
    gap_costs = _step_costs(_THICKNESS_STEPS, _THICKNESS_STIFFNESS)
    give = np.interp(gaps * ROW_MM, (_USUAL_MM, PLAQUE_ABOVE_MM), (1, _PLAQUE_GIVE))
    give = give.astype(np.float32)
    thickening_costs = np.repeat(gap_costs[:, None, None] * give[:, None], len(depths), axis=2)
    totals, total = [], np.zeros(tops.shape, np.float32)
    for above, below in zip(upper.T.astype(np.float32), lower.T.astype(np.float32), strict=True):
        # Each pass runs down whole rows, which is quicker than the copies that it takes.
        total = _eased(_eased(total.T.copy(), thickening_costs).T.copy(), wall_costs)
        total = total + above[tops] + below[depths, None] - cost
        totals.append(total)

    down, across = (np.r_[each[::-1], 0, each] for each in (wall_costs, gap_costs))
    reach = np.array([_WALL_STEPS, _THICKNESS_STEPS])
    path = [np.array(np.unravel_index(total.argmax(), total.shape))]
    for total in totals[-2::-1]:
        low, high = np.maximum(path[-1] - reach, 0), np.minimum(path[-1] + reach + 1, total.shape)
        first, stop = low - path[-1] + reach, high - path[-1] + reach
        costs = down[first[0] : stop[0], None] + across[first[1] : stop[1]] * give[low[1] : high[1]]
        options = total[low[0] : high[0], low[1] : high[1]] - costs
        path.append(low + np.unravel_index(options.argmax(), options.shape))
    depth, gap = np.transpose(path[::-1])
    return depths[depth] - gaps[gap], depths[depth]


def _step_costs(most: int, stiffness: float) -> np.ndarray:
    return (stiffness * np.arange(1, most + 1) ** 1.5).astype(np.float32)


def _eased(total: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The best that each row can take over from a row nearby, less the cost of that step."""
    best = total.copy()
    for step, cost in enumerate(costs, 1):
        paid = total - cost
        np.maximum(best[step:], paid[:-step], out=best[step:])
        np.maximum(best[:-step], paid[step:], out=best[:-step])
    return best


def along(values: np.ndarray, edge: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The values at these offsets from an edge, in each column."""
    at = np.clip(np.rint(edge).astype(int) + offsets[:, None], 0, len(values) - 1)
    return values[at, np.arange(len(edge))]


def _on_the_rise(rise: np.ndarray, edge: np.ndarray, leeway: np.ndarray) -> np.ndarray:
    """The edge moved to the steepest rise within `leeway` rows, to a fraction of a row."""
    from scipy.ndimage import gaussian_filter1d

    base = np.rint(gaussian_filter1d(edge.astype(float), 1.5, mode="nearest"))
    offsets = np.arange(-rows(0.16), rows(0.16) + 1)
    band = gaussian_filter1d(along(rise, base, offsets), 1.5, axis=1)
    scale = np.maximum(band.max(axis=0), _FAINT / 2)
    away = np.abs(offsets[1:-1, None])
    path = 1 + best_path(band[1:-1] / scale - 0.01 * away - (away > leeway), 0.05, 1)[0]
    before, at, after = band[path + np.array([[-1], [0], [1]]), np.arange(len(path))]
    between = np.clip((after - before) / (2 * np.maximum(2 * at - before - after, 1e-6)), -0.5, 0.5)
    return gaussian_filter1d(base + offsets[path] + between, 1.5, mode="nearest")


def _leading_edges(
    echo: np.ndarray, intima: np.ndarray, adventitia: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The intima's edge at half its height. The adventitia goes on brightening well past its
    edge, and the more so the more it outshines the intima; so its edge is where it has risen by
    three quarters of the intima's height, but by between a quarter and a half of its own."""
    from scipy.ndimage import gaussian_filter1d

    reach = rows(_RISE_MM)
    crest = np.clip(np.rint(0.6 * (adventitia - intima)).astype(int), 1, reach)
    upper, lower = _climb(echo, intima, crest), _climb(echo, adventitia, reach)
    heights = upper[-1] / 2, np.clip(0.75 * upper[-1], lower[-1] / 4, lower[-1] / 2)
    placed = []
    for edge, climb, height in zip((intima, adventitia), (upper, lower), heights, strict=True):
        passed = np.clip((height - climb[:-1]) / np.maximum(np.diff(climb, axis=0), 1e-6), 0, 1)
        rising = np.where(height > 1e-3, passed.sum(axis=0), reach)
        placed.append(gaussian_filter1d(np.rint(edge) - reach + rising, 1.5, mode="nearest"))
    return placed[0], placed[1]


def _climb(echo: np.ndarray, edge: np.ndarray, crest: np.ndarray | int) -> np.ndarray:
    """The echo across an edge, never falling: from 0 in the trough before it to the highest that
    it gets within `crest` rows after it."""
    from scipy.ndimage import gaussian_filter1d

    reach = rows(_RISE_MM)
    profile = gaussian_filter1d(along(echo, edge, np.arange(-reach, reach + 1)), 3, axis=1)
    before = np.minimum.accumulate(profile[reach::-1])[:0:-1]
    after = np.maximum.accumulate(profile[reach:])
    return np.vstack([before, np.minimum(after, after[crest, np.arange(len(edge))])]) - before[0]


def _double(rise: np.ndarray, intima: np.ndarray, adventitia: np.ndarray) -> np.ndarray:
    """How far the rise falls away between the two edges, against the lesser of them."""
    from scipy.ndimage import gaussian_filter1d

    at = np.rint(np.linspace(intima, adventitia, 12)).astype(int).clip(0, len(rise) - 1)
    profile = gaussian_filter1d(rise[at, np.arange(len(intima))], 3, axis=1)
    lesser = np.maximum(np.minimum(profile[0], profile[-1]), 0)
    dip = np.clip(lesser - profile[1:-1].min(axis=0), 0, 1.5 * lesser)
    return dip / (1.5 * lesser + _FAINT / 2)
