"""The tissue map and the histogram, as the window and the report both show them."""

import math

import numpy as np

from sonocor.formats.image.model import Pixels
from sonocor.plaque.measures import TISSUES, Measures, Reading

TISSUE_COLOURS = {
    "blood": "#d55e00",
    "lipid": "#f0e442",
    "muscle": "#cc79a7",
    "fibrous": "#009e73",
    "calcium": "#56b4e9",
}
OUTLINE, SHADOW, BLOOD, ADVENTITIA = "#ffd84d", "#b9a7ff", "#ff7a66", "#5ee0a0"
LUMEN, WALL, CALLIPER = "#5cd0ff", "#ff9de2", "#8ff0e4"
BIN_EDGES = np.arange(0, 257, 4) - 0.5


def rgba(colour: str, opacity: int = 255) -> tuple[int, ...]:
    return *bytes.fromhex(colour[1:]), opacity


def tissue_map(reading: Reading, opacity: int = 170) -> Pixels | None:
    """RGBA over the patch, clear where no tissue is assigned. None without normalisation."""
    if reading.normalised is None:
        return None
    table = np.zeros((256, 4), np.uint8)
    for name, (low, high) in TISSUES.items():
        table[low : high + 1] = rgba(TISSUE_COLOURS[name], opacity)
    colours = table.view(np.uint32)[reading.normalised] * reading.patch.usable[..., None]
    return colours.view(np.uint8)


def areas_map(reading: Reading) -> Pixels:
    """RGBA over the patch: the black and white areas, the lumen side, and what is left out."""
    from scipy.ndimage import maximum_filter

    patch, side = reading.patch, reading.lumen_side
    colours = np.zeros(patch.grey.shape, np.uint32)
    for mask, colour in (
        (patch.inside & ~patch.usable, rgba(SHADOW, 80)),
        (reading.black, rgba(BLOOD, 120)),
        (reading.white, rgba(CALLIPER, 200)),
        (
            None
            if side is None
            else maximum_filter(side, max(7, side.shape[1] // 50)) & ~patch.inside,
            rgba(LUMEN, 170),
        ),
    ):
        if mask is not None:
            colours[mask] = np.array(colour, np.uint8).view(np.uint32)
    return colours[..., None].view(np.uint8)


def tissue_legend(measures: Measures) -> list[tuple[str, str, float]]:
    """Name, colour and share of each tissue, then of the greys between them."""
    shares = measures.tissue_shares
    legend = [(name.capitalize(), TISSUE_COLOURS[name], share) for name, share in shares.items()]
    return [*legend, ("Unassigned", "#8a94a0", max(1 - sum(shares.values()), 0))] if shares else []


def histogram(reading: Reading) -> np.ndarray:
    """The percentage of pixels between each pair of `BIN_EDGES`: normalised greys, or else raw.

    Each raw level is spread over the greys that it stands for, so that the bars show no comb.
    """
    edges, references = np.arange(257) - 0.5, reading.patch.references
    if references:
        edges = references.normalise(edges)
    running = np.interp(BIN_EDGES, edges, np.r_[0, reading.histogram.cumsum()])
    running[0] = 0
    return 100 * np.diff(running) / max(running[-1], 1)


def scale_bar_mm(most_mm: float) -> float:
    """The longest round length that fits."""
    power = 10.0 ** math.floor(math.log10(most_mm))
    return next(step * power for step in (5, 2, 1) if step * power <= most_mm * 1.001)
