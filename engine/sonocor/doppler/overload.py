"""Where a recording may have been too loud for its amplifier or converter."""

import numpy as np
from numpy.typing import NDArray

from sonocor.formats.sound import Layout, Sound

_HEADROOM = 2.6
"""Blood's sound is Gaussian. With its limit this many deviations away, distortion is 28 dB down."""


def near_limit(sound: Sound, frames: range, dt_s: float) -> NDArray[np.bool_]:
    """The frames whose sound seems pressed against a limit, whatever level that limit has."""
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    hop = round(dt_s * sound.fs_hz)
    found = np.zeros(len(frames), bool)
    for channel in sound.read(frames.start * hop, frames.stop * hop):
        blocks = channel[: len(channel) // hop * hop].reshape(-1, hop)
        if len(blocks) < 20:
            continue
        slow = np.einsum("ij->i", blocks) / hop  # hum and the wall's echo, whose peaks pile up too
        centre = slow.mean()
        variance = np.einsum("ij,ij->i", blocks, blocks) / hop - slow**2
        spread = np.sqrt(np.maximum(uniform_filter1d(variance, 9), 0))
        reaches = blocks.max(axis=1) - centre, centre - blocks.min(axis=1)
        loud = spread >= np.quantile(spread, 0.9)
        usual = np.sqrt(np.mean(spread[spread >= 0.35 * np.quantile(spread, 0.95)] ** 2))
        for sign, (reach, opposite) in ((1, reaches), (-1, reaches[::-1])):
            limit = np.partition(reach, -3)[-3]
            flat = (reach >= 0.9999 * limit) & (np.abs(slow - centre) > 0.8 * limit)
            if flat.sum() >= 12 and limit > 0:
                found[: len(blocks)] |= maximum_filter1d(flat, 9)
            # Peaks thin out towards the highest one, unless a limit piles them up there.
            touching = np.count_nonzero(reach >= 0.96 * limit)
            under = np.count_nonzero(reach >= 0.88 * limit) - touching
            short = (opposite - reach + 2 * sign * (slow - centre))[loud]
            chance = 4 * short.std() / np.sqrt(len(short))
            lopsided = short.mean() > max(0.2 * opposite[loud].mean(), chance)
            if lopsided and sound.layout is not Layout.IQ:
                limit = np.median(reach[loud])
            elif touching < 0.7 * under + 12 and limit > 2.8 * usual:
                continue
            found[: len(blocks)] |= maximum_filter1d(limit < _HEADROOM * spread, 9)
    return found
