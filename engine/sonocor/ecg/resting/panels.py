"""The median beats side by side, in millimetres from the top left, for screen and report."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg.resting.amplitudes import levelled, sample
from sonocor.ecg.resting.leads import Signal
from sonocor.ecg.resting.median import TIMES_MS
from sonocor.ecg.resting.sheet import FURTHEST_MM, MM_PER_MV, MM_PER_S, UNSCALED_HEIGHT_MM
from sonocor.ecg.resting.state import Resting

PANEL_MM = 30.0

_FIRST_MS, _MM_PER_MS = -450, MM_PER_S / 1000
_LEAST_ABOVE_MM, _MARGIN_MM = 8, 2


@dataclass(frozen=True, eq=False)
class Panel:
    lead: str
    left_mm: float
    baseline_mm: float
    x_mm: NDArray[np.float64]
    y_mm: Signal
    earlier_mm: Signal | None

    def x_of(self, ms: float) -> float:
        return self.left_mm + (ms - _FIRST_MS) * _MM_PER_MS


@dataclass(frozen=True)
class Panels:
    panels: tuple[Panel, ...]
    width_mm: float
    height_mm: float

    @classmethod
    def of(cls, resting: Resting, earlier: Resting | None, columns: int) -> "Panels":
        """Row by row. The earlier beat's QRS begins where this one's does."""
        span = _shown_span(resting)
        now, before = beats_mm(resting), {}
        if earlier and earlier.calibrated and resting.calibrated:
            shift = sample(resting.marks.qrs_onset or 0) - sample(earlier.marks.qrs_onset or 0)
            before = {name: np.roll(beat, shift) for name, beat in beats_mm(earlier).items()}
        panels, bottom_mm = [], 0.0
        for first in range(0, len(resting.leads), columns):
            names = resting.leads[first : first + columns]
            ink = [beats[name][span] for beats in (now, before) for name in names if name in beats]
            baseline_mm = np.ceil(bottom_mm + np.max(ink, initial=_LEAST_ABOVE_MM) + _MARGIN_MM)
            bottom_mm = baseline_mm - np.min(ink, initial=-_MARGIN_MM) + _MARGIN_MM
            panels += [
                Panel(
                    name,
                    column * PANEL_MM,
                    baseline_mm,
                    column * PANEL_MM + (TIMES_MS[span] - _FIRST_MS) * _MM_PER_MS,
                    baseline_mm - now[name][span],
                    baseline_mm - before[name][span] if name in before else None,
                )
                for column, name in enumerate(names)
                if name in now
            ]
        return cls(tuple(panels), min(len(resting.leads), columns) * PANEL_MM, float(bottom_mm))


def _shown_span(resting: Resting) -> slice:
    """From before the P wave to after the T wave, without the neighbouring beats."""
    marks, rr_ms = resting.marks, 1000 * resting.rr_s
    first_ms = min(-0.35 * rr_ms, (marks.p_onset or 0) - 40)
    last_ms = max(0.55 * rr_ms, (marks.t_offset or 0) + 60)
    return slice(sample(max(first_ms, _FIRST_MS)), sample(min(last_ms, 700)))


def beats_mm(resting: Resting) -> dict[str, Signal]:
    """The usable leads' median beats, upward from the level before the QRS."""
    if resting.median is None or not resting.usable:
        return {}
    beats = levelled(resting.median[resting.rows(resting.usable)], resting.marks)
    gain = MM_PER_MV if resting.calibrated else UNSCALED_HEIGHT_MM / np.ptp(beats, axis=1).max()
    return dict(zip(resting.usable, (beats * gain).clip(-FURTHEST_MM, FURTHEST_MM), strict=True))
