"""The assisted outline: the edge that runs from one click to the next."""

import numpy as np

from sonocor.formats.roi import Point, Polygon, as_polygon
from sonocor.plaque.echoes import Echoes
from sonocor.plaque.strip import Strip, best_path

_STEPS = 16
"""How many segments a long stretch is given, which leaves few enough vertices to correct."""


def snap(echoes: Echoes, start: Point, end: Point) -> Polygon:
    """The vertices strictly between two clicks, along the strongest edge that joins them.

    The edge keeps its bright side throughout, which speckle does not. Where there is no edge,
    the line stays straight.
    """
    from scipy.ndimage import gaussian_filter, gaussian_filter1d

    length = float(np.hypot(*np.subtract(end, start)))
    if length < 12:
        return ()
    step = max(1.0, length / 200)
    half = round(min(0.3 * length + 3, 50 * step) / step)
    strip = Strip.between(start, end, (1, 1), (-half * step, half * step), (step, 3 * step))
    # The square root lets the faint edge of a dark plaque compete with the bright wall beside it.
    brightness = np.sqrt(strip.read(echoes.grey))
    brightness[strip.hidden(echoes)] = 0
    rise = gaussian_filter(brightness, (2.0, 0.7), order=(1, 0))
    rows = np.arange(-half, half + 1)[:, None]
    bias = -0.06 * np.abs(rows / half) + np.zeros_like(rise)
    bias[:, [0, -1]] = np.where(rows == 0, 0, -1e6)
    # A cap on the reward keeps a brighter edge nearby from luring the path off the one clicked.
    candidates = [best_path(np.tanh(sign * rise / 0.15) + bias, 0.03, 4) for sign in (1, -1)]
    path, _ = max(candidates, key=lambda candidate: candidate[1])
    smooth = gaussian_filter1d(_on_the_crest(rise, path), 1.0, mode="nearest")
    count = int(np.clip(length / 12, 2, _STEPS))
    columns = np.linspace(0, len(path) - 1, count + 1)[1:-1]
    return as_polygon(strip.points(np.interp(columns, np.arange(len(path)), smooth), columns))


def _on_the_crest(rise: np.ndarray, path: np.ndarray) -> np.ndarray:
    """The path moved to the middle of the edge that it lies on."""
    columns = np.arange(len(path))
    near = np.clip(path + np.arange(-4, 5)[:, None], 0, len(rise) - 1)
    signed = rise[near, columns] * np.sign(rise[path, columns].sum())
    weights = np.maximum(signed, 0) ** 3 + 1e-4
    return (near * weights).sum(axis=0) / weights.sum(axis=0)
