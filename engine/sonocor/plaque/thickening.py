"""Plaque as a thickening of a traced wall, by the Mannheim definition."""

import numpy as np

from sonocor.plaque.artery import Sighting
from sonocor.plaque.edge_search import PLAQUE_ABOVE_MM
from sonocor.plaque.layers import COLUMN_MM, Layers
from sonocor.transforms.runs import runs

RISE_MM, RISE_SHARE = 0.5, 0.5
"""Mannheim: over 1.5 mm thick, or 0.5 mm or 50% above the surrounding wall."""
_LEAST_RISE_MM, LEAST_LENGTH_MM = 0.4, 2.0
"""Speckle alone makes lower and shorter bumps."""
_USUAL_WALL_MM = 0.8
_FOOT_SHARE = 0.06
_END_COLUMNS = 4
_FAINT_SURFACE, _CLEAR_SURFACE = 0.035, 0.15
"""Against the adventitia: what a tall plaque needs, and a low one or one at the wall's end."""


def thickenings(sighting: Sighting) -> list[slice]:
    """The columns of each plaque on the far wall, from foot to foot."""
    layers, extent = sighting.layers, sighting.extent
    thickness, wall = layers.thickness_mm, surrounding_mm(layers, sighting.clear)
    rise = max(min(RISE_MM, RISE_SHARE * wall), _LEAST_RISE_MM)
    thick = thickness > min(wall + rise, PLAQUE_ABOVE_MM)
    thick[: extent.start] = thick[extent.stop :] = False
    found: list[slice] = []
    for start, stop in runs(thick).tolist():
        if _is_real(layers, start, stop, extent):
            feet = from_foot_to_foot(thickness, wall, start + int(thickness[start:stop].argmax()))
            first = max(min(feet.start, start), extent.start)
            if found and first <= found[-1].stop:
                first = min(first, found.pop().start)
            found.append(slice(first, min(max(feet.stop, stop), extent.stop)))
    return found


def _is_real(layers: Layers, start: int, stop: int, extent: slice) -> bool:
    """A plaque has a surface. Where the wall fades from view, haze must not be taken for one."""
    at_an_end = start <= extent.start + _END_COLUMNS or stop >= extent.stop - _END_COLUMNS
    tall = layers.thickness_mm[start:stop].max() > PLAQUE_ABOVE_MM
    needed = _FAINT_SURFACE if tall and not at_an_end else _CLEAR_SURFACE
    echoing = layers.surface_echo[start:stop] > needed
    return bool(
        (tall or not at_an_end)
        and echoing.sum() * COLUMN_MM >= LEAST_LENGTH_MM
        and echoing.mean() > 0.5
    )


def surrounding_mm(layers: Layers, clear: np.ndarray) -> float:
    """The thickness of the wall where it is free of plaque."""
    enough = clear.sum() * COLUMN_MM >= LEAST_LENGTH_MM
    return float(np.quantile(layers.thickness_mm[clear], 0.4)) if enough else _USUAL_WALL_MM


def from_foot_to_foot(thickness: np.ndarray, wall_mm: float, column: int) -> slice:
    raised = thickness > wall_mm + max(_FOOT_SHARE * (thickness[column] - wall_mm), 0.15)
    around = (run for run in runs(raised).tolist() if run[0] <= column < run[1])
    start, stop = next(around, (column, column))
    return slice(max(start - 2, 0), min(stop + 2, len(thickness)))
