"""The twelve leads: which follow from others, and which look at the same wall."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sonocor.formats.ecg.lead_names import FROM_I_AND_II
from sonocor.formats.recording import STANDARD_LEADS

Signal = NDArray[np.float32]

LIMB, CHEST = STANDARD_LEADS[:6], STANDARD_LEADS[6:]
INDEPENDENT = ("I", "II", *CHEST)

WALLS = {
    "inferior": ("II", "aVF", "III"),
    "anterior": ("V1", "V2", "V3", "V4"),
    "lateral": ("aVL", "I", "V5", "V6"),
}

CONTIGUOUS = (
    ("II", "aVF"), ("aVF", "III"), ("II", "III"), ("aVL", "I"),
    ("V1", "V2"), ("V2", "V3"), ("V3", "V4"), ("V4", "V5"), ("V5", "V6"),
)  # fmt: skip


def completed(leads: Sequence[str], signal: Signal) -> tuple[tuple[str, ...], Signal]:
    """With the limb leads that follow from I and II, and the standard leads first, in order."""
    rows = dict(zip(leads, signal, strict=True))
    if "I" in rows and "II" in rows:
        for name, (of_i, of_ii) in FROM_I_AND_II.items():
            if name not in rows:
                rows[name] = of_i * rows["I"] + of_ii * rows["II"]
    names = in_order(list(rows))
    return names, np.array([rows[name] for name in names], np.float32)


def in_order(leads: Sequence[str]) -> tuple[str, ...]:
    standard = (name for name in STANDARD_LEADS if name in leads)
    return (*standard, *(name for name in leads if name not in STANDARD_LEADS))


def telling(leads: Sequence[str]) -> list[str]:
    """The leads less those that only repeat I and II."""
    repeats = LIMB[2:] if "I" in leads and "II" in leads else ()
    return [name for name in leads if name not in repeats]


def contiguous(leads: Sequence[str]) -> tuple[str, ...]:
    """Those of the leads that have a neighbour among them."""
    pairs = (pair for pair in CONTIGUOUS if set(pair) <= set(leads))
    return in_order([name for pair in pairs for name in pair])


def walls(leads: Sequence[str]) -> str:
    """Such as "inferior and lateral". A wall is named if it has two of the leads."""
    counts = {wall: len(set(own) & set(leads)) for wall, own in WALLS.items()}
    named = [wall for wall, number in counts.items() if number >= min(2, max(counts.values()))]
    return " and ".join(filter(None, (", ".join(named[:-1]), named[-1])))
