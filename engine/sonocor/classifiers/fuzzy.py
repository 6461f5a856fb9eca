"""The membership function and the rule tables of the fuzzy wavenet."""

import numpy as np

_THREE = """
    P Z N
    Z Z Z
    N Z P"""
_SEVEN = """
    PB P  SP Z N  N  NB
    P  P  SP Z SN N  NB
    SP SP SP Z SN N  NB
    Z  Z  Z  Z Z  Z  Z
    N  SN SN Z SP P  P
    N  N  N  Z P  PB PB
    NB NB N  Z P  PB PB"""


def _table(text: str, labels: str) -> np.ndarray:
    rows = text.strip().splitlines()
    return np.array([[labels.split().index(word) for word in row.split()] for row in rows])


RULES = {3: _table(_THREE, "N Z P"), 7: _table(_SEVEN, "NB N SN Z SP P PB").T}
"""By the number of labels: the output label for [label of previous pixel, of present pixel]."""


def mexican_hat(u: np.ndarray) -> np.ndarray:
    square = u * u
    return (1 - square) * np.exp(-square / 2)
