"""Rate, ectopy, ST and QT over time, for the trend plots and the tables by hour and by day."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg.clock import DAY_S, Clock
from sonocor.ecg.result import BeatClass, Span, WaveTrend
from sonocor.ecg.rhythm import BeatSeries

_ROUND_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600)


@dataclass(frozen=True, eq=False)
class Trend:
    """A value for each bin between `edges_s`. Rates are NaN where no interval could be read."""

    edges_s: NDArray[np.float64]
    min_bpm: NDArray[np.float64]
    mean_bpm: NDArray[np.float64]
    max_bpm: NDArray[np.float64]
    beats: NDArray[np.intp]
    v_beats: NDArray[np.intp]
    s_beats: NDArray[np.intp]
    readable_s: NDArray[np.float64]

    @property
    def centres_s(self) -> NDArray[np.float64]:
        return (self.edges_s[:-1] + self.edges_s[1:]) / 2

    @property
    def range_bpm(self) -> tuple[float, float]:
        """Round limits for an axis that holds every rate."""
        rates = np.r_[self.min_bpm, self.mean_bpm, self.max_bpm]
        low, high = np.fmin.reduce(rates, initial=60), np.fmax.reduce(rates, initial=100)
        return float(20 * np.floor(low / 20 - 0.1).clip(0)), float(20 * np.ceil(high / 20 + 0.1))

    def count(self, times_s: NDArray[np.float64]) -> NDArray[np.intp]:
        """How many of the sorted times fall in each bin."""
        return np.diff(np.searchsorted(times_s, self.edges_s))


@dataclass(frozen=True, eq=False)
class WavePanel:
    """One plot of the median beat's measurements: a named line for each of `series`."""

    name: str
    times_s: NDArray[np.float64]
    series: dict[str, NDArray[np.float32]]
    limits: tuple[float, float]


def wave_panels(waves: WaveTrend | None, lead_names: Sequence[str]) -> list[WavePanel]:
    """ST in up to three leads, those that move most, and QTcF. Only what was measured."""
    if waves is None:
        return []
    st_mv = {lead_names[lead]: mv for lead, mv in zip(waves.leads, waves.st_mv.T, strict=True)}
    st_mv = {name: mv for name, mv in st_mv.items() if np.isfinite(mv).any()}
    moving = sorted(st_mv, key=lambda name: -np.nanstd(st_mv[name]))[:3]
    panels = []
    if moving:
        st_mv = {name: mv for name, mv in st_mv.items() if name in moving}
        reach = max(float(np.ceil(10 * np.nanmax(np.abs(list(st_mv.values())))) / 10), 0.2)
        panels.append(WavePanel("ST, mV", waves.times_s, st_mv, (-reach, reach)))
    if np.isfinite(waves.qtcf_ms).any():
        low, high = np.nanmin(waves.qtcf_ms, initial=350), np.nanmax(waves.qtcf_ms, initial=500)
        limits = float(50 * np.floor(low / 50)), float(50 * np.ceil(high / 50))
        panels.append(WavePanel("QTcF, ms", waves.times_s, {"": waves.qtcf_ms}, limits))
    return panels


def round_step_s(at_least_s: float) -> int:
    """A step that divides the day evenly, or whole days, for bins and for an axis's ticks."""
    whole_days_s = DAY_S * math.ceil(at_least_s / DAY_S)
    return next((step for step in (*_ROUND_STEPS_S, 43_200) if step >= at_least_s), whole_days_s)


def time_ticks(clock: Clock, start_s: float, end_s: float, most: int) -> list[tuple[float, str]]:
    """Round times for an axis, with their labels."""
    step_s = round_step_s((end_s - start_s) / max(most, 1))
    times_s = _round_times_s(start_s, end_s, step_s, clock.offset_s).tolist()
    seconds = step_s < 60 or clock.duration_s < 3600
    labels = [clock.time(time_s + 0.001, seconds) for time_s in times_s]
    if step_s >= DAY_S and clock.started_at:
        labels = [label.removesuffix(" 00:00") for label in labels]
    return list(zip(times_s, labels, strict=True))


def _round_times_s(
    start_s: float, end_s: float, step_s: float, offset_s: float
) -> NDArray[np.float64]:
    """The times between two others at which a clock, `offset_s` ahead, reads a round number."""
    return np.arange(np.ceil((start_s + offset_s) / step_s) * step_s - offset_s, end_s, step_s)


def trend(
    rhythm: BeatSeries, step_s: float, offset_s: float = 0.0, within: Span | None = None
) -> Trend:
    """Bins that start on round clock times. An interval belongs to the bin in which it ends."""
    start_s, end_s = (within.start_s, within.end_s) if within else (0.0, rhythm.duration_s)
    inner_s = _round_times_s(start_s, end_s, step_s, offset_s)
    edges_s = np.r_[start_s, inner_s[inner_s > start_s], end_s]
    cuts = np.asarray(np.searchsorted(rhythm.times_s[1:], edges_s))
    empty = cuts[1:] == cuts[:-1]

    def by_bin(combine: np.ufunc, values: NDArray[np.float64], neutral: float) -> NDArray:
        values = np.append(values[cuts[0] : cuts[-1]], neutral)
        return np.where(empty, np.nan, combine.reduceat(values, cuts[:-1] - cuts[0]))

    def beats(label: BeatClass) -> NDArray[np.intp]:
        return np.diff(np.searchsorted(rhythm.times_s[rhythm.labels == label.value], edges_s))

    timed_s = by_bin(np.add, rhythm.rr_s * rhythm.linked, 0)
    timed_s[timed_s == 0] = np.nan
    return Trend(
        edges_s=edges_s,
        min_bpm=by_bin(np.fmin, rhythm.rate_bpm, np.nan),
        mean_bpm=60 * by_bin(np.add, rhythm.linked.astype(np.float64), 0) / timed_s,
        max_bpm=by_bin(np.fmax, rhythm.rate_bpm, np.nan),
        beats=np.diff(np.searchsorted(rhythm.times_s, edges_s)),
        v_beats=beats(BeatClass.V),
        s_beats=beats(BeatClass.S),
        readable_s=rhythm.readable_s_between(edges_s),
    )
