"""A simulated ECG whose every beat and episode is known.

Each wave is a Gaussian pulse of the heart's dipole, and each lead is that dipole seen along the
lead's own vector, so the limb leads obey Einthoven's law. Write the rhythm, then record it:

    ecg = simulate(Rhythm(70).sinus(20).beats("NVNVV").pause(2.6).af(40), leads=("II", "V1"))
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg.result import Span
from sonocor.formats.recording import STANDARD_LEADS, EventMark, Recording

# Towards the patient's left, feet and back (after Dower's coefficients).
_I, _II = np.array([0.63, -0.24, 0.06]), np.array([0.24, 1.07, -0.13])
_CHEST = (
    (-0.52, 0.16, -0.92),
    (0.04, 0.16, -1.39),
    (0.88, 0.10, -1.28),
    (1.21, 0.13, -0.60),
    (1.13, 0.13, -0.09),
    (0.83, 0.08, 0.23),
)
_LEAD_VECTORS = np.array(
    [_I, _II, _II - _I, -(_I + _II) / 2, _I - _II / 2, _II - _I / 2, *np.array(_CHEST)]
)


class _Wave(NamedTuple):
    """A pulse at `at_s` from the beat. One that `follows_rate` moves as the QT interval does."""

    at_s: float
    width_s: float
    dipole_mv: tuple[float, float, float]
    follows_rate: bool = False


_SINUS_P = (_Wave(-0.165, 0.018, (0.04, 0.09, -0.04)), _Wave(-0.13, 0.018, (0.07, 0.06, 0.03)))
_ECTOPIC_P = (_Wave(-0.115, 0.018, (0.04, -0.10, -0.03)),)
_NARROW = (
    _Wave(-0.026, 0.007, (-0.13, -0.07, -0.17)),
    _Wave(0.0, 0.010, (1.45, 0.80, 0.28)),
    _Wave(0.023, 0.010, (-0.22, -0.15, 0.62)),
    _Wave(0.22, 0.058, (0.13, 0.08, -0.10), True),
    _Wave(0.28, 0.034, (0.19, 0.11, -0.13), True),
)
_WIDE = (
    _Wave(-0.04, 0.018, (0.12, 0.35, 0.15)),
    _Wave(0.0, 0.020, (0.65, 1.35, 0.80)),
    _Wave(0.04, 0.019, (0.45, 0.60, 0.55)),
    _Wave(0.17, 0.055, (-0.14, -0.22, -0.18), True),
    _Wave(0.27, 0.050, (-0.24, -0.42, -0.30), True),
)
_BEAT_REACH_S = (-0.25, 0.65)
_MARGIN_S = 0.5


class _Beat(NamedTuple):
    time_s: float
    symbol: str
    waves: tuple[_Wave, ...]
    cycle_s: float


class Rhythm:
    """A rhythm written in order of time. Each method carries it on, and returns it."""

    def __init__(self, rate_bpm: float = 70, seed: int = 0) -> None:
        self.rate_bpm = rate_bpm
        self.written: list[_Beat] = []
        self.fibrillation: list[Span] = []
        self.detached: list[Span] = []
        self.pauses: list[Span] = []
        self.marks: list[EventMark] = []
        self._random = np.random.default_rng(seed)
        self._early_s = 0.0

    @property
    def now_s(self) -> float:
        return self.written[-1].time_s if self.written else 0.0

    def sinus(self, duration_s: float, to_bpm: float | None = None) -> Self:
        """Sinus rhythm, whose rate moves evenly to `to_bpm`."""
        start_s, from_bpm = self.now_s, self.rate_bpm
        while (share := (self.now_s - start_s) / duration_s) < 1:
            self.rate_bpm = from_bpm + share * ((to_bpm or from_bpm) - from_bpm)
            self.beats("N")
        return self

    def beats(self, symbols: str) -> Self:
        """Sinus (N), atrial premature (S) and ventricular premature (V) beats, as in "NVV"."""
        for symbol in symbols:
            cycle_s = self._sinus_cycle_s()
            in_run = bool(self.written) and self.written[-1].symbol == symbol
            if symbol == "N":
                self._add(cycle_s + self._early_s, "N", _SINUS_P + _NARROW)
                continue
            waves = {"S": _ECTOPIC_P + _NARROW, "V": _WIDE}[symbol]
            coupling_s = (0.42 if in_run else 0.6 * cycle_s) * self._random.normal(1, 0.02)
            self._add(coupling_s, symbol, waves)
            # A V beat leaves the sinus node to its own time; an S beat resets it.
            self._early_s = cycle_s - coupling_s if symbol == "V" else 0.1 * cycle_s
        return self

    def pause(self, duration_s: float) -> Self:
        """Sinus arrest, ended by a sinus beat."""
        self.pauses.append(Span(self.now_s, self.now_s + duration_s))
        self._add(duration_s, "N", _SINUS_P + _NARROW)
        return self

    def af(self, duration_s: float, rate_bpm: float = 105) -> Self:
        """Atrial fibrillation: no P waves, a quivering baseline, and intervals with no pattern."""
        start_s = self.now_s
        while self.now_s < start_s + duration_s:
            self._add(60 / rate_bpm * (0.6 + self._random.gamma(3, 0.4 / 3)), "N", _NARROW)
        if self.fibrillation and self.fibrillation[-1].end_s == start_s:
            start_s = self.fibrillation.pop().start_s
        self.fibrillation.append(Span(start_s, self.now_s))
        return self

    def lead_off(self, duration_s: float) -> Self:
        """Sinus rhythm that is not recorded, as the electrodes are off."""
        start_s = self.now_s
        self.sinus(duration_s)
        self.detached.append(Span(start_s + _MARGIN_S, self.now_s + _MARGIN_S))
        return self

    def mark(self, text: str) -> Self:
        """A press of the patient's button."""
        self.marks.append(EventMark(round(self.now_s, 1), text))
        return self

    def _sinus_cycle_s(self) -> float:
        breathing = 0.022 * math.sin(2 * math.pi * 0.24 * self.now_s)
        pressure = 0.018 * math.sin(2 * math.pi * 0.09 * self.now_s)
        return 60 / self.rate_bpm * (1 + breathing + pressure + self._random.normal(0, 0.008))

    def _add(self, interval_s: float, symbol: str, waves: tuple[_Wave, ...]) -> None:
        time_s = self.now_s + interval_s if self.written else _MARGIN_S
        cycle_s = (60 / self.rate_bpm + min(interval_s, 1.2)) / 2
        self.written.append(_Beat(time_s, symbol, waves, cycle_s))
        self._early_s = 0.0


@dataclass(frozen=True)
class SimulatedEcg:
    """A recording and its truth. Beats that fell while the leads were off are left out."""

    recording: Recording
    samples: NDArray[np.int64]
    symbols: str
    af: tuple[Span, ...]
    pauses: tuple[Span, ...]
    lead_off: tuple[Span, ...]


def simulate(
    rhythm: Rhythm,
    fs_hz: float = 360,
    leads: Sequence[str] = ("II", "V1"),
    noise_mv: float = 0.01,
    seed: int = 0,
) -> SimulatedEcg:
    """Record a rhythm in any of the standard leads, with breathing, wander and muscle noise."""
    random = np.random.default_rng(seed)
    time_s = np.arange(math.ceil(rhythm.now_s + _MARGIN_S) * fs_hz) / fs_hz
    dipole = np.zeros((3, len(time_s)))
    for beat in rhythm.written:
        reach = _between(time_s, *(beat.time_s + edge for edge in _BEAT_REACH_S))
        dipole[:, reach] += _beat(beat, time_s[reach]) * random.normal(1, 0.015, (3, 1))
    for span in rhythm.fibrillation:
        inside = _between(time_s, span.start_s, span.end_s)
        cycles = 6.3 * time_s[inside] + _drift(random, time_s[inside], 0.4) * 0.4
        dipole[:, inside] += np.array([[0.01], [0.025], [0.04]]) * np.sin(2 * np.pi * cycles)
    dipole *= 1 + np.array([[0.04], [-0.05], [0.03]]) * np.sin(2 * np.pi * 0.24 * time_s)
    dipole += 4 * noise_mv * _drift(random, time_s, 2.5)
    dipole += noise_mv * random.standard_normal(dipole.shape)
    signal = _LEAD_VECTORS[[STANDARD_LEADS.index(lead) for lead in leads]] @ dipole
    for span in rhythm.detached:
        signal[:, _between(time_s, span.start_s, span.end_s)] = 0

    seen = [
        beat
        for beat in rhythm.written
        if not any(span.start_s <= beat.time_s < span.end_s for span in rhythm.detached)
    ]
    return SimulatedEcg(
        Recording.from_array(signal, fs_hz, tuple(leads), marks=tuple(rhythm.marks)),
        np.array([round(beat.time_s * fs_hz) for beat in seen], np.int64),
        "".join(beat.symbol for beat in seen),
        tuple(rhythm.fibrillation),
        tuple(rhythm.pauses),
        tuple(rhythm.detached),
    )


def _between(time_s: NDArray[np.float64], start_s: float, end_s: float) -> slice:
    return slice(*np.searchsorted(time_s, [start_s, end_s]))


def _beat(beat: _Beat, time_s: NDArray[np.float64]) -> NDArray[np.float64]:
    at_s, width_s, dipole_mv, follows_rate = map(np.array, zip(*beat.waves, strict=True))
    stretch = np.where(follows_rate, math.sqrt(beat.cycle_s), 1)[:, None]
    distance = ((time_s - beat.time_s) / stretch - at_s[:, None]) / width_s[:, None]
    return dipole_mv.T @ np.exp(-0.5 * distance**2)


def _drift(
    random: np.random.Generator, time_s: NDArray[np.float64], every_s: float
) -> NDArray[np.float64]:
    """Three smooth random walks of about unit size, which turn about once in `every_s`."""
    knot, share = np.divmod((time_s - time_s[0]) / every_s, 1)
    levels = random.standard_normal((3, int(knot[-1]) + 2))
    before, after = levels[:, knot.astype(int)], levels[:, knot.astype(int) + 1]
    return before + (after - before) * share**2 * (3 - 2 * share)
