"""What is in a recording but is not blood: clicks, whistles, and images of the flow itself.

Each function takes one direction of a sonogram, whose first row is the baseline.
"""

from collections.abc import Iterator

import numpy as np

from sonocor.doppler.sonogram import BLOCK_FRAMES, Marks, Power, block_means

_BAND_ROWS = 6
_CLICK_FRAMES = 9
"""A click of 20 ms shows for twice as long, as the window passes over it."""
_CLICK_RISE = 4.0
_CLICK_BANDS = 4
_CLICK_SHARE = 0.45
"""Of the bands under its highest one. The tip of a systole is brief too, but stands on flow."""

_TONE_BLOCKS = 3
_TONE_RISE = 4.0
_LOWEST_TONE_ROW = 10
"""Slow flow is as narrow as a tone."""
_PURE, _STEADY, _FAIRLY_STEADY = 0.1, 0.25, 0.5
"""Deviation over mean of a line's power. Blood's speckle has one, and noise shakes a weak tone."""
_LEVEL = 0.7
_MINOR_SHARE, _MAIN_SHARE, _WHOLE_SHARE = 0.2, 0.75, 0.9
_TONE_REACH = 4

_MIRROR_SPREAD = 1.6
_MIRROR_MARGIN = 5.0


def remove_clicks(power: Power) -> None:
    """Bring brief, broad bursts down to the level before and after them, in place."""
    from scipy.ndimage import grey_opening, maximum_filter

    count = len(power) // _BAND_ROWS
    if count < _CLICK_BANDS:
        return
    bands = power[: count * _BAND_ROWS].reshape(count, _BAND_ROWS, -1).mean(axis=1) + 1e-20
    lasting = 1.6 * _without_brief_peaks(bands)
    brief = bands > _CLICK_RISE * lasting
    width = brief.sum(axis=0)
    highest = count - brief[::-1].argmax(axis=0)
    # The upstroke of a narrow band is brief in each band, but goes on from one to the next.
    sudden = width - grey_opening(width, _CLICK_FRAMES + 2)
    clicks = maximum_filter(sudden >= np.maximum(_CLICK_BANDS, _CLICK_SHARE * highest), 3)
    if clicks.any():
        excess = (bands / lasting)[:, clicks]
        gain = np.where(excess > _CLICK_RISE / 2, 1 / excess, 1)
        power[:, clicks] *= gain[np.minimum(np.arange(len(power)) // _BAND_ROWS, count - 1)]


def _without_brief_peaks(bands: Power) -> Power:
    """A grey opening in time. Whole shifted arrays do it several times faster than SciPy."""
    bands = np.pad(bands, ((0, 0), (_CLICK_FRAMES - 1,) * 2), "symmetric")
    for extreme in (np.minimum, np.maximum):
        for shift in (1, 2, 4, _CLICK_FRAMES - 8):
            bands = extreme(bands[:, :-shift], bands[:, shift:])
    return bands


def remove_tones(power: Power, wall: int) -> Marks:
    """Fill each whistle's rows from their neighbours, in place. Returns where a whistle was so
    loud that it may have hidden the edge of the flow."""
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    if power.shape[1] < _TONE_BLOCKS * BLOCK_FRAMES or len(power) < 2 * _LOWEST_TONE_ROW:
        return np.zeros(power.shape, bool)
    blocks = block_means(power)
    hidden = np.repeat(_never_quiet(blocks)[:, None], power.shape[1], axis=1)
    for row, profile in list(_tones(power, blocks, wall)):
        reach = len(profile) // 2
        rows = slice(row - reach, row + reach + 1)
        below, above = (power[max(row - reach - 1, 0)], power[min(rows.stop, len(power) - 1)])
        level = uniform_filter1d(power[row], 3)
        sounding = maximum_filter1d(level > 0.2 * profile[reach], 5)
        beside = [np.maximum(uniform_filter1d(each, 5), 1e-20) for each in (below, above)]
        share = np.linspace(0, 1, len(profile) + 2, dtype=np.float32)[1:-1, None]
        filled = beside[0] ** (1 - share) * beside[1] ** share
        # What is much louder than the whistle is flow, and stays.
        masked = sounding & (level < 4 * profile[reach]) & (profile[:, None] > 0.3 * filled)
        power[rows] = np.where(masked, np.minimum(power[rows], filled), power[rows])
        hidden[rows] |= masked & (profile[:, None] > 0.5 * np.maximum(*beside))
    return hidden


def _never_quiet(blocks: Power) -> Marks:
    """The rows about a whistle that never stops. Flow in the same rows hides its steadiness."""
    from scipy.ndimage import maximum_filter1d

    ranked, count = np.sort(blocks, axis=1), blocks.shape[1]
    quiet = np.pad(ranked[:, count // 12], 3, "reflect")
    lines = quiet[3:-3] > _TONE_RISE * np.maximum(quiet[:-6], quiet[6:])
    lines &= quiet[3:-3] > 0.01 * ranked[:, count // 2]  # a dead stretch has ripples too
    lines[:_LOWEST_TONE_ROW] = False
    return maximum_filter1d(lines, 3)


def _tones(power: Power, blocks: Power, wall: int) -> Iterator[tuple[int, Power]]:
    """The row of each whistle, and its power in the rows about it."""
    padded = np.pad(blocks, ((3, 3), (0, 0)), "reflect")
    lines = blocks > _TONE_RISE * np.maximum(padded[:-6], padded[6:])
    # Beside flow or another whistle it does not stand alone, but it is still far steadier.
    lines |= _level(power, blocks, blocks > 2 * np.minimum(padded[:-6], padded[6:]))
    lines &= 1.5 * blocks >= np.maximum(padded[2:-4], padded[4:-2])
    lines[: max(_LOWEST_TONE_ROW, wall)] = lines[-2:] = False
    rows, bounds = np.nonzero(np.diff(lines, axis=1, prepend=False, append=False))
    lasting = bounds[1::2] - bounds[::2] >= _TONE_BLOCKS
    runs = np.column_stack([rows[::2], bounds[::2], bounds[1::2]])[lasting]
    total = blocks[wall + 1 :].sum(axis=0)
    taken: list[int] = []
    for row, first, stop in runs[np.argsort(runs[:, 1] - runs[:, 2])].tolist():
        if any(abs(row - other) <= 1 for other in taken):
            continue
        if _is_tone(power, total, row, first, stop):
            taken.append(row)
            reach = min(_TONE_REACH, len(power) - 1 - row)
            yield row, np.median(blocks[row - reach : row + reach + 1, first:stop], axis=1)


def _level(power: Power, blocks: Power, asked: Marks) -> Marks:
    """Those of the asked blocks in which no frame falls far under the mean. Most fail at once."""
    least, count = _LEVEL * blocks, blocks.shape[1] * BLOCK_FRAMES
    level = asked & (power[:, :count:BLOCK_FRAMES] > least)
    level &= power[:, BLOCK_FRAMES // 2 : count : BLOCK_FRAMES] > least
    rows, at = np.divmod(np.flatnonzero(level), blocks.shape[1])
    frames = power[rows, at * BLOCK_FRAMES + np.arange(BLOCK_FRAMES)[:, None]]
    level[rows, at] = frames.min(axis=0) > least[rows, at]
    return level


def _is_tone(power: Power, total: Power, row: int, first: int, stop: int) -> bool:
    """Plug flow in a level diastole is a line too, but it is speckled, and it is all the flow:
    when it leaves its row, its power goes on in other rows."""
    frames = slice(first * BLOCK_FRAMES + 4, stop * BLOCK_FRAMES - 4)
    line = power[row - 1 : row + 2, frames].sum(axis=0)
    spread, share = line.std() / line.mean(), line.mean() / total[first:stop].mean()
    ends = [total[max(first - 3, 0) : max(first - 1, 0)], total[stop + 1 : stop + 3]]
    going_on = [each.mean() / line.mean() for each in ends if len(each)]
    if share > _WHOLE_SHARE and going_on and all(0.7 < each < 1.4 for each in going_on):
        return False
    glides = len(going_on) == 2 and all(0.3 < each < 3 for each in going_on)
    steady_by_chance = spread > _PURE or stop - first < 2 * _TONE_BLOCKS
    if share > _MAIN_SHARE and glides and steady_by_chance:
        return False
    minor = share < _MINOR_SHARE or min(going_on, default=0) < _MINOR_SHARE / 2
    beside = power[[row - _TONE_REACH, min(row + _TONE_REACH, len(power) - 1)], frames].mean()
    shaken = np.clip(4 * np.sqrt(beside / line.mean()), _STEADY, _FAIRLY_STEADY)
    return bool(spread < (shaken if minor else _STEADY))


def mirror_image(power: Power) -> Power | None:
    """What each row would hold as a faint image of the flow about half the sampling rate, with
    a margin; None if there is no such image. An image repeats the flow's very speckle."""
    some = power[:, :: power.shape[1] // 200 + 1]
    lower, upper = some[1 : len(some) // 2], some[:0:-1][: len(some) // 2 - 1]
    if not lower.size:
        return None
    strong = lower > np.quantile(lower, 1 - min(1.5 / len(lower), 1))
    if not strong.any():
        return None
    low, usual, high = np.quantile(upper[strong] / lower[strong], (0.25, 0.5, 0.75))
    if not (high < _MIRROR_SPREAD * low and usual < 1 / _MIRROR_MARGIN):
        return None
    return np.roll(power[::-1], 1, axis=0) * np.float32(_MIRROR_MARGIN * usual)
