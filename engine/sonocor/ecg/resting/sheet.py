"""The leads laid out as on a cart's paper, in millimetres. Screen and report both draw this."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonocor.ecg import display
from sonocor.ecg.findings import findings
from sonocor.ecg.resting.leads import Signal, completed
from sonocor.ecg.resting.median import RATE_HZ, baseline, resampled
from sonocor.ecg.resting.state import Layout
from sonocor.ecg.state import EcgState
from sonocor.formats.recording import Recording

MM_PER_S, MM_PER_MV = 25.0, 10.0
ROW_S = 10.0
LEFT_MM = 10.0
"""The room for the calibration pulse."""
WIDTH_MM = LEFT_MM + ROW_S * MM_PER_S
PULSE_MM = np.array([[1.0, 3, 3, 8, 8, 9.5], [0, 0, MM_PER_MV, MM_PER_MV, 0, 0]])
FURTHEST_MM, SPIKE_MM = 55.0, 10.0
UNSCALED_HEIGHT_MM = 15.0
"""The height that the tallest lead is given when there is no calibration."""

_FEW_LEADS = 3
_FEWEST_KNOTS = 3
_FURTHEST_SPOILT_MM = 12.0
_SPIKE_REACH = round(0.016 * RATE_HZ)
_LETTER_MM = 2
_CLEARANCE_MM = 1.5
_SLIVER_S = 1.2
"""Some carts store 11 s. So little beyond the last row is not worth another."""
_RHYTHM_LEADS = ("II", "V1", "V5", "I")

Profile = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Cell:
    """A stretch of one lead. `y_mm` is upward from the row's baseline, and NaN in a gap."""

    lead: str
    start_s: float
    left_mm: float
    right_mm: float
    x_mm: NDArray[np.float64]
    y_mm: Signal

    def x_of(self, time_s: float) -> float:
        return self.left_mm + (time_s - self.start_s) * MM_PER_S

    def letter_place(self, time_s: float) -> tuple[float, float]:
        """Where a beat's letter stands: beside the top of its QRS, so that it needs no room."""
        x_mm = self.x_of(time_s)
        first, stop = np.searchsorted(self.x_mm, [x_mm - 1.5, x_mm + 3.5])
        return x_mm + 2.6, float(np.fmax.reduce(self.y_mm[first:stop], initial=5.0)) - 1

    @property
    def end_s(self) -> float:
        return self.start_s + (self.right_mm - self.left_mm) / MM_PER_S


@dataclass(frozen=True, eq=False)
class Row:
    """`lettered` marks a rhythm row, over which the beats are named."""

    cells: tuple[Cell, ...]
    calibrated: bool
    lettered: bool = False

    @cached_property
    def reach(self) -> tuple[Profile, Profile]:
        """How far above and below its baseline the row's ink goes, in each millimetre of width."""
        above, below = np.zeros((2, round(WIDTH_MM) + 1))
        above[: round(LEFT_MM)], below[: round(LEFT_MM)] = MM_PER_MV, 0
        for cell in self.cells:
            places = cell.x_mm.astype(int).clip(0, len(above) - 1)
            firsts = np.flatnonzero(np.diff(places, prepend=-1))
            for profile, y_mm in (above, cell.y_mm), (below, -cell.y_mm):
                np.fmax.at(profile, places[firsts], np.fmax.reduceat(y_mm, firsts))
            named = slice(int(cell.left_mm), int(cell.left_mm) + self._name_width_mm(cell))
            above[named] = self.name_mm(cell) + 2.5
        return _widened(above), _widened(below)

    def name(self, cell: Cell) -> str:
        """With the time, on a row that carries on from another."""
        later = f" from {cell.start_s:g} s" if len(self.cells) == 1 and cell.start_s else ""
        return cell.lead[:16] + later

    def name_mm(self, cell: Cell) -> float:
        """How far above the baseline a lead's name stands clear of its trace."""
        near = cell.y_mm[: np.searchsorted(cell.x_mm, cell.left_mm + self._name_width_mm(cell))]
        return float(np.fmax.reduce(near, initial=3.5)) + 1

    def _name_width_mm(self, cell: Cell) -> int:
        return 2 + _LETTER_MM * len(self.name(cell))


class Sheet:
    """A recording's leads without their baseline wander, and with no high-pass filter.

    Until it has been measured, each lead is only centred. `spikes_cut` says whether any pacing
    spike was shortened, as at full height they would push the rows over several pages.
    """

    def __init__(
        self, recording: Recording, state: EcgState | None, filter: display.Filter | None = None
    ) -> None:
        resting = state.resting if state else None
        self.duration_s, self.calibrated = recording.duration_s, recording.calibrated
        self.leads, raw = completed(recording.leads, recording.read())
        spoilt = set(resting.leads) - set(resting.usable) if resting else set()
        self._usable = [name for name in self.leads if name not in spoilt]
        signal = resampled(raw, recording.fs_hz)
        nearest = (np.arange(signal.shape[1]) * recording.fs_hz / RATE_HZ).astype(int)
        self._missing = np.take(~np.isfinite(raw), nearest, axis=1, mode="clip")
        signal = self._levelled(signal, _samples(resting.knots_s if resting else ()))
        if filter:
            gain = filter.gain(np.fft.rfftfreq(signal.shape[1], 1 / RATE_HZ))
            signal = np.fft.irfft(np.fft.rfft(signal) * gain, signal.shape[1]).astype(np.float32)
        mm_per_unit = MM_PER_MV
        if not self.calibrated:
            height = np.ptp(np.quantile(signal, [0.002, 0.998], axis=1), axis=0).max()
            mm_per_unit = UNSCALED_HEIGHT_MM / (float(height) or 1)
        self._mm = signal * np.float32(mm_per_unit)
        self.spikes_cut = _cut_spikes(self._mm, _samples(findings(state).spikes_s if state else ()))
        self._mm[self._missing] = np.nan

    def _levelled(self, signal: Signal, knots: NDArray[np.intp]) -> Signal:
        """Leads that have signal at the same knots get their baselines together."""
        known = ~np.take(self._missing, knots, axis=1, mode="clip")
        level, alike = np.empty_like(signal), defaultdict(list)
        for row, name in enumerate(self.leads):
            if known[row].sum() >= _FEWEST_KNOTS and name in self._usable:
                alike[known[row].tobytes()].append(row)
            else:
                present = signal[row, ~self._missing[row]]
                level[row] = signal[row] - (np.median(present) if len(present) else 0)
        for rows in alike.values():
            level[rows] = signal[rows] - baseline(signal[rows], knots[known[rows[0]]])
        return level

    def rows(self, layout: Layout, start_s: float = 0.0) -> list[Row]:
        """All leads over ten seconds from `start_s`, and then the rhythm from first to last."""
        starts_s = np.arange(0, max(self.duration_s - _SLIVER_S, 1e-9), ROW_S).tolist()
        if len(self.leads) <= _FEW_LEADS:
            return [
                self._whole_row(lead, at_s, lettered=lead == self.leads[0])
                for at_s in starts_s
                for lead in self.leads
            ]
        columns = min(layout.columns, {0: 1, 1: 2}.get((len(self.leads) - 2) // 5, 4))
        per_column, length_s = math.ceil(len(self.leads) / columns), ROW_S / columns
        latest_s = max(self.duration_s - length_s, 0)
        only = columns == 1 and len(starts_s) == 1
        rows = [
            Row(
                tuple(
                    self._cell(lead, min(start_s + column * length_s, latest_s), column, length_s)
                    for column, lead in enumerate(self.leads[row::per_column])
                ),
                self.calibrated,
                lettered=only and row == 0,
            )
            for row in range(per_column)
        ]
        lead = self._rhythm_lead()
        return rows if only else rows + [self._whole_row(lead, at_s, True) for at_s in starts_s]

    def _whole_row(self, lead: str, start_s: float, lettered: bool) -> Row:
        return Row((self._cell(lead, start_s, 0, ROW_S),), self.calibrated, lettered)

    def _rhythm_lead(self) -> str:
        whole = [
            name for name in self._usable if self._missing[self.leads.index(name)].mean() < 0.2
        ]
        return next(
            name for name in (*(n for n in _RHYTHM_LEADS if n in whole), *whole, *self.leads)
        )

    def _cell(self, lead: str, start_s: float, column: int, length_s: float) -> Cell:
        first, stop = (round(time_s * RATE_HZ) for time_s in (start_s, start_s + length_s))
        furthest_mm = FURTHEST_MM if lead in self._usable else _FURTHEST_SPOILT_MM
        y_mm = self._mm[self.leads.index(lead), first:stop].clip(-furthest_mm, furthest_mm)
        left_mm = LEFT_MM + column * length_s * MM_PER_S
        x_mm = left_mm + np.arange(len(y_mm)) * MM_PER_S / RATE_HZ
        return Cell(lead, start_s, left_mm, left_mm + length_s * MM_PER_S, x_mm, y_mm)


def _samples(times_s: ArrayLike) -> NDArray[np.intp]:
    return np.round(np.multiply(times_s, RATE_HZ)).astype(np.intp)


def _cut_spikes(mm: Signal, spikes: NDArray[np.intp]) -> bool:
    """In place, to `SPIKE_MM` beyond the trace on either side. Whether any was taller."""
    taller = False
    for spike in spikes[spikes < mm.shape[1]]:
        near = mm[:, max(spike - _SPIKE_REACH, 0) : spike + _SPIKE_REACH + 1]
        low, high = np.sort(near[:, [0, -1]]).T[..., None]
        kept = near.clip(low - SPIKE_MM, high + SPIKE_MM)
        taller |= not np.array_equal(kept, near)
        near[:] = kept
    return taller


def least_gaps_mm(rows: Sequence[Row]) -> NDArray[np.float64]:
    """From the top to the first baseline, between baselines, and to the bottom, so that no row's
    ink meets another's."""
    edge = np.zeros(round(WIDTH_MM) + 1)
    belows, aboves = (
        [edge, *(row.reach[1] for row in rows)],
        [*(row.reach[0] for row in rows), edge],
    )
    return np.max(np.add(belows, aboves), axis=1) + _CLEARANCE_MM


def baselines_mm(rows: Sequence[Row], height_mm: float) -> NDArray[np.float64]:
    """From the top, on whole millimetres, and as evenly spaced as the rows' ink allows."""
    least = np.ceil(least_gaps_mm(rows))
    shares = np.r_[0.55, np.ones(len(rows) - 1), 0.45]
    options = np.maximum(least, np.floor(np.arange(0, 60, 0.5)[:, None] * shares))
    fitting = options[: max(np.count_nonzero(options.sum(axis=1) <= height_mm), 1)]
    return np.cumsum(fitting[-1])[:-1]


def height_needed_mm(rows: Sequence[Row]) -> float:
    return float(np.ceil(least_gaps_mm(rows)).sum())


def _widened(profile: Profile) -> Profile:
    padded = np.pad(profile, 1)
    return np.maximum.reduce([padded[:-2], profile, padded[2:]])
