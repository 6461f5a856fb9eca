"""An ECG as every ECG reader returns it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.origin import Origin

STANDARD_LEADS = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")
"""The names that readers give the leads of a resting ECG, however the file spells them."""

Fetch = Callable[[int, int], NDArray[np.float32]]
"""Gives leads by samples, from a start to before a stop that are both inside the recording."""


@dataclass(frozen=True)
class EventMark:
    """A mark in the file, such as a press of the patient's button."""

    time_s: float
    text: str


@dataclass(frozen=True)
class Recording:
    """ECG leads at one sampling rate, read a stretch at a time so that a week fits in memory.

    Samples are in mV if `calibrated`, and in the file's own unknown unit otherwise. A missing
    sample, or a gap in the recording, is NaN. `read` may be called from several threads.
    """

    origin: Origin
    fs_hz: float
    leads: tuple[str, ...]
    n_samples: int
    fetch: Fetch
    calibrated: bool = True
    marks: tuple[EventMark, ...] = ()

    @property
    def duration_s(self) -> float:
        return self.n_samples / self.fs_hz

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[np.float32]:
        """Leads by samples, from `start` to before `stop`, cut to the recording. Read-only."""
        stop = self.n_samples if stop is None else min(stop, self.n_samples)
        start = max(start, 0)
        if start >= stop:
            return np.empty((len(self.leads), 0), np.float32)
        return self.fetch(start, stop)

    @classmethod
    def from_array(
        cls,
        signal: NDArray[np.floating],
        fs_hz: float,
        leads: tuple[str, ...] | None = None,
        origin: Origin | None = None,
        calibrated: bool = True,
        marks: tuple[EventMark, ...] = (),
    ) -> "Recording":
        """A recording of one lead, or of leads by samples, that is already in memory."""
        samples = np.atleast_2d(np.asarray(signal, np.float32))
        return cls(
            origin=origin or Origin(Path("array"), "array"),
            fs_hz=float(fs_hz),
            leads=leads or tuple(f"ECG {i + 1}" for i in range(len(samples))),
            n_samples=samples.shape[1],
            fetch=lambda start, stop: samples[:, start:stop],
            calibrated=calibrated,
            marks=marks,
        )
