"""Which side of the baseline holds the artery, and how far the scale must turn to unwrap it."""

import numpy as np
from numpy.typing import NDArray

from sonocor.doppler.sonogram import Marks, Power, Sonogram, block_means
from sonocor.transforms.runs import runs

_SAMPLE_S, _MOST_SAMPLES = 4.0, 5
_FEWEST_BLOCKS = 5
_CALM, _LOUD = 0.2, 0.98
"""Quantiles over time: a row between the beats, and the same row in systole."""
_FAINT = 1e-3
"""Against the loudest rows. Anything weaker is not flow."""
_PULSING_ABOVE, _EMPTY_UNDER = 4.0, 6.0
"""Loud over calm. Noise alone comes to about three."""
_CLEAR_LEAD = 1.5
_UPRIGHT_BIAS = 0.9


def orient(spectra: Sonogram, wall_filter: float) -> tuple[bool, float]:
    """Whether to invert the sonogram, and the share of its scale to move to the artery's side."""
    blocks = _sampled_blocks(spectra)
    rows = np.arange(spectra.n_rows) - spectra.zero_row
    clear = np.abs(rows) > wall_filter / spectra.step + 1
    if blocks.shape[1] < _FEWEST_BLOCKS or not clear.any():
        return False, 0.0
    calm, loud = np.quantile(blocks, (_CALM, _LOUD), axis=1)
    faint = _FAINT * np.quantile(loud[clear], _LOUD) + 1e-20
    pulsing = np.maximum(np.log((loud + faint) / (_PULSING_ABOVE * calm + faint)), 0) * clear

    wraps = pulsing[1] > 0 and pulsing[-2] > 0  # the two end rows were blended with each other
    empty = clear & (loud < _EMPTY_UNDER * calm[clear].min() + faint)
    shift = _cut_through(empty, spectra) if wraps else 0

    forward, reverse = _systole_by_side(np.roll(pulsing, -shift), rows + shift)
    if (wraps and not shift) or max(forward, reverse) < _CLEAR_LEAD * min(forward, reverse):
        forward, reverse = _diastole_by_side(blocks[clear], rows[clear], faint)
    inverted = bool(reverse > forward)
    return inverted, (-shift if inverted else shift) / spectra.n_rows


def _sampled_blocks(spectra: Sonogram) -> Power:
    """A few stretches spread over the recording, each row summed with its neighbours."""
    length = min(spectra.n_frames, round(_SAMPLE_S / spectra.dt_s))
    count = min(-(-spectra.n_frames // length), _MOST_SAMPLES)
    starts = np.linspace(0, spectra.n_frames - length, count).astype(int)
    blocks = np.hstack([block_means(spectra.power(range(s, s + length))) for s in starts])
    return blocks + np.roll(blocks, 1, axis=0) + np.roll(blocks, -1, axis=0)


def _cut_through(empty: Marks, spectra: Sonogram) -> int:
    """The turn that puts the end of the scale in the middle of the widest band without flow."""
    if not empty.any():
        return 0
    bounds = runs(empty)
    cut = int(bounds[np.diff(bounds).argmax()].mean())
    return cut if cut < spectra.zero_row else cut - spectra.n_rows


def _systole_by_side(pulsing: Power, rows: NDArray[np.integer]) -> tuple[float, float]:
    """How much pulsates forward and in reverse, the faster flow counting for more."""
    weights = pulsing * rows
    return weights[weights > 0].sum(), -weights[weights < 0].sum()


def _diastole_by_side(
    blocks: Power, rows: NDArray[np.integer], faint: float
) -> tuple[float, float]:
    """How much usually flows each way, which decides when systole is on both sides."""
    usual = np.log(np.median(blocks, axis=1) + faint) - np.log(faint)
    return usual[rows > 0].sum(), _UPRIGHT_BIAS * usual[rows < 0].sum()
