"""What running median beats show: intervals, ST levels, and whether a fast rhythm is wide.

The edges of the waves come from the resting ECG's measurements. The signal is not filtered, as a
high-pass filter bends the ST segment.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sonocor.classifiers.network import Floats
from sonocor.ecg import spans
from sonocor.ecg.network.conditioning import Signal, pieces_at, row_means
from sonocor.ecg.resting import median
from sonocor.ecg.resting.edges import find_marks
from sonocor.ecg.resting.state import Marks

Times = NDArray[np.float64]

ST_STEP_S = 20.0
WIDE_BPM = 120
WIDE_QRS_MS, _LOOKS_V = (130, 95), (0.08, 0.3)
UNEVEN_WIDE_BPM, _UNEVEN = 150, 0.08
"""Below this rate, an irregular wide rhythm is AF with bundle branch block."""

_MEDIAN_BEATS, _FEWEST_BEATS = 10, 6
_MOST_LEADS = 3
_CLEAN = 0.12
_LEVEL_S = 0.02
_ST_AFTER_J_MS, _WHEN_FAST_MS, _FAST_RR_S = 80, 60, 0.5
_WIDE_STEP_S, _BRIEFEST_S, _RATE_INTERVALS = 60.0, 6.0, 6


def interval_step_s(duration_s: float) -> float:
    return 300.0 if duration_s <= 2 * 3600 else 900.0


@dataclass(frozen=True)
class Measured:
    """A median beat's marks, in ms from the times that its beats were given at."""

    marks: Marks
    shift_ms: float
    rr_s: float


@dataclass(frozen=True)
class Medians:
    """A piece of the recording, and the times of its beats within it."""

    raw: Signal
    fs_hz: float
    beats_s: Times

    def trend(
        self, plain: NDArray[np.bool_], edges_s: Times, every_s: float
    ) -> NDArray[np.float32]:
        """PR, QRS, QT, QTcF and each lead's ST level, for each step between the edges.

        `plain` flags the normal beats of the usual shape in readable signal. The intervals are
        measured about `every_s` apart, and held in between.
        """
        rows = np.full((len(edges_s) - 1, 4 + len(self.raw)), np.nan, np.float32)
        steps = round(every_s / ST_STEP_S)
        measured = []
        for part in np.array_split(np.arange(len(rows)), max(round(len(rows) / steps), 1)):
            first, stop = np.searchsorted(self.beats_s, edges_s[[part[0], part[-1] + 1]])
            if one := self._measured(first + _best_run(plain[first:stop])):
                rows[part, :4] = _intervals_ms(one)
                measured.append(one)
        if measured:
            rows[:, 4:] = self._st_levels(plain, edges_s, measured)
        return rows

    def wide_tachycardia(self, ventricular: Floats) -> spans.Rows:
        """Where the rate is high and the QRS wide, however briefly.

        `ventricular` is each beat's chance of being V.
        """
        span, beats_s = _RATE_INTERVALS, self.beats_s
        first, stop = spans.runs_of(60 * span / (beats_s[span:] - beats_s[:-span]) > WIDE_BPM)
        fast = spans.merged(beats_s[np.column_stack([first, stop - 1 + span])])
        pieces: list[tuple[float, float]] = []
        for start_s, end_s in spans.lasting(fast, _BRIEFEST_S):
            count = math.ceil((end_s - start_s) / _WIDE_STEP_S)
            pieces += pairwise(np.linspace(start_s, end_s, count + 1))
        wide = [piece for piece in pieces if self._is_wide(*piece, ventricular)]
        return np.array(wide).reshape(-1, 2)

    def _is_wide(self, start_s: float, end_s: float, ventricular: Floats) -> bool:
        """The edges of a fast QRS are unsure, so less width is asked of beats that look V."""
        beats = np.arange(*np.searchsorted(self.beats_s, [start_s, end_s]))
        rr_s = np.diff(self.beats_s[beats])
        if (
            np.median(np.abs(np.diff(np.log(rr_s)))) > _UNEVEN
            and 60 / rr_s.mean() <= UNEVEN_WIDE_BPM
        ):
            return False
        one = self._measured(beats[max(len(beats) - _MEDIAN_BEATS, 0) // 2 :][:_MEDIAN_BEATS])
        qrs_ms = _intervals_ms(one)[1] if one else WIDE_QRS_MS[1]
        return bool(qrs_ms >= np.interp(ventricular[beats].mean(), _LOOKS_V, WIDE_QRS_MS))

    def _measured(self, beats: NDArray[np.intp]) -> Measured | None:
        if len(beats) < _FEWEST_BEATS:
            return None
        first = max(round((self.beats_s[beats[0]] - 0.6) * self.fs_hz), 0)
        stop = round((self.beats_s[beats[-1]] + 0.8) * self.fs_hz)
        leads = self.raw[:: -(-len(self.raw) // _MOST_LEADS), first:stop]
        leads = leads[np.isfinite(leads).all(axis=1) & (np.ptp(leads, axis=1) > 0)]
        beats_s = self.beats_s[beats] - first / self.fs_hz
        middle = (
            median.median_beat(median.resampled(leads, self.fs_hz), beats_s) if len(leads) else None
        )
        if middle is None:
            return None
        rr_s = float(np.median(np.diff(self.beats_s[beats[0] : beats[-1] + 1])))
        noisiness = middle.scatter / (np.ptp(middle.beat, axis=1) + 1e-9)
        marks = find_marks(middle.beat[noisiness <= max(_CLEAN, noisiness.min())], rr_s)
        apart_s = middle.centres[:, None] / median.RATE_HZ - beats_s
        shift_s = np.median(apart_s[np.arange(len(apart_s)), np.abs(apart_s).argmin(axis=1)])
        return Measured(marks, 1000 * float(shift_s), rr_s) if marks.qrs_onset is not None else None

    def _st_levels(
        self, plain: NDArray[np.bool_], edges_s: Times, measured: list[Measured]
    ) -> Signal:
        """Against the line from the beat's PR segment to the next one's, which follows wander."""
        onset_ms, j_ms = np.median(
            [
                np.array([one.marks.qrs_onset, one.marks.qrs_offset]) + one.shift_ms
                for one in measured
            ],
            axis=0,
        )
        rr_s = np.diff(self.beats_s)
        beats = np.flatnonzero(plain[:-1] & plain[1:] & (rr_s < 2))
        pr_s = self.beats_s + onset_ms / 1000 - _LEVEL_S
        after_ms = np.where(rr_s[beats] < _FAST_RR_S, _WHEN_FAST_MS, _ST_AFTER_J_MS)
        st_s = self.beats_s[beats] + (j_ms + after_ms) / 1000
        pr, st = np.split(self._levels(np.r_[pr_s, st_s]), [len(pr_s)], axis=1)
        before, after = pr[:, beats], pr[:, beats + 1]
        shifts = st - before - (after - before) * ((st_s - pr_s[beats]) / rr_s[beats])

        cuts = np.searchsorted(self.beats_s[beats], edges_s)
        counts = np.diff(cuts)
        places = np.arange(max(counts.max(), 1))
        padded = np.pad(shifts, ((0, 0), (0, 1)), constant_values=np.nan)
        steps = np.sort(padded[:, np.where(places < counts[:, None], cuts[:-1, None] + places, -1)])
        known = np.count_nonzero(~np.isnan(steps), axis=2)
        middles = np.take_along_axis(steps, known[..., None] // 2, axis=2)[..., 0]
        return np.where(known >= _FEWEST_BEATS, middles, np.nan).T.astype(np.float32)

    def _levels(self, times_s: Times) -> Signal:
        size = max(round(_LEVEL_S * self.fs_hz), 1)
        starts = np.round(times_s * self.fs_hz).astype(np.intp) - size // 2
        return row_means(pieces_at(self.raw, starts, size))


def _best_run(plain: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The plain beats of the short stretch that holds the most, near the middle in a tie."""
    size = _MEDIAN_BEATS + 2
    held = np.convolve(plain, np.ones(size), "valid") if len(plain) >= size else np.ones(1)
    first = int(np.argmax(held - np.abs(np.linspace(-0.4, 0.4, len(held)))))
    return first + np.flatnonzero(plain[first : first + size])[:_MEDIAN_BEATS]


def _intervals_ms(one: Measured) -> Times:
    marks = one.marks
    p_onset, onset, offset, t_offset = np.array(
        [marks.p_onset, marks.qrs_onset, marks.qrs_offset, marks.t_offset], float
    )
    qt_ms = t_offset - onset
    return np.array([onset - p_onset, offset - onset, qt_ms, qt_ms / one.rr_s ** (1 / 3)])
