"""What a criterion is given, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sonocor.core.finding import SONOCOR
from sonocor.core.modality import History
from sonocor.ecg.episodes import Episode
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.resting.amplitudes import Amplitudes
from sonocor.ecg.resting.codes import Code
from sonocor.ecg.resting.measurements import Measurements, prevails
from sonocor.ecg.resting.reversal import spoilt_by_swap
from sonocor.ecg.resting.state import Resting
from sonocor.ecg.result import BeatClass
from sonocor.ecg.state import PACED, EcgState
from sonocor.formats.recorder import Recorder

ADULT_YEARS = 18
WIDE_QRS_MS = 120
FEWEST_PACED = 2

_ALIKE = 0.5
"""Between two shapes, of which those 1 apart are wholly unlike."""
_DAYS_A_YEAR = 365.2425


@dataclass(frozen=True)
class Statement:
    """`reason` gives the numbers, and `leads` are those that show it.

    `episodes` are the stretches of rhythm that it stands for, if any.
    """

    code: Code
    text: str
    reason: str = ""
    leads: tuple[str, ...] = ()
    urgent: bool = False
    by: str = SONOCOR
    episodes: tuple[Episode, ...] = ()
    accepted: bool = False

    @property
    def key(self) -> str:
        return f"Urgent: {self.text}" if self.urgent else self.text


def say(
    code: Code, reason: str, leads: Iterable[str] = (), text: str = "", by: str = SONOCOR
) -> Statement:
    return Statement(code, text or code.text, reason, tuple(leads), code.urgent, by)


@dataclass(frozen=True)
class Subject:
    """The patient, as far as criteria differ. `sex` is "F", "M" or empty."""

    age_years: float | None = None
    sex: str = ""

    @classmethod
    def of(cls, recorder: Recorder, history: History) -> "Subject":
        """The age on the day of the ECG, or else the age that the file states."""
        born, day, sex = history.patient.birth_date, history.day, history.patient.sex
        age_years = recorder.age_years
        if born and day and born <= day:
            age_years = round((day - born).days / _DAYS_A_YEAR, 2)
        elif born and age_years is None and born <= (today := born.today()):
            age_years = (today - born).days // _DAYS_A_YEAR
        return cls(age_years, sex if sex in ("F", "M") else "")

    @property
    def is_child(self) -> bool:
        return self.age_years is not None and self.age_years < ADULT_YEARS


@dataclass(frozen=True, eq=False)
class Evidence:
    state: EcgState
    resting: Resting
    measured: Measurements
    subject: Subject

    @cached_property
    def leads(self) -> dict[str, Amplitudes]:
        """Those that criteria may use."""
        leads = self.measured.leads
        spoilt = spoilt_by_swap(leads) if self.measured.swapped else ()
        return {name: lead for name, lead in leads.items() if name not in spoilt}

    @property
    def probabilities(self) -> dict[str, float]:
        """The shape network's. It knows only adults whose electrodes are in their places."""
        misleading = self.measured.swapped or self.subject.is_child
        return {} if misleading else self.resting.probabilities

    @cached_property
    def is_ventricular(self) -> bool:
        """Whether the median's beats are paced or start in the ventricles. A wide QRS in a paced
        rhythm counts, as the ventricles' own spike may be too small to see."""
        if self.looks_paced or (self.is_wide and prevails(self.state, EpisodeKind.PACED)):
            return True
        labels = self.state.beats.labels[self._in_median]
        return bool(2 * np.isin(labels, (PACED, BeatClass.V)).sum() > len(labels))

    @cached_property
    def looks_paced(self) -> bool:
        """Whether the median's beats are wide and just like the paced ones. A bipolar spike often
        shows in only some beats."""
        state, beats = self.state, findings(self.state).rhythm
        own, paced = (
            state.analysis.shape[state.analysed(indices)[1]].astype(float)
            for indices in (self._in_median, beats.index[beats.labels == PACED])
        )
        if not self.is_wide or not len(own) or len(paced) < FEWEST_PACED:
            return False
        return bool(np.linalg.norm(np.median(own, 0) - np.median(paced, 0)) < _ALIKE)

    @cached_property
    def _in_median(self) -> NDArray[np.intp]:
        """The beats that the median was made of, by their place in the state's list."""
        beats, centres_s = findings(self.state).rhythm, self.resting.centres_s
        if not len(beats.index):
            return beats.index
        return beats.index[np.abs(beats.times_s - centres_s[:, None]).argmin(axis=1)]

    @property
    def qrs_ms(self) -> float:
        return self.measured.intervals_ms["QRS"] or 0

    @property
    def is_wide(self) -> bool:
        return self.qrs_ms >= WIDE_QRS_MS

    def where(self, test: Callable[[Amplitudes], bool], among: Iterable[str]) -> list[str]:
        return [name for name in among if name in self.leads and test(self.leads[name])]

    def among(self, *names: str) -> list[str]:
        return [name for name in names if name in self.leads]

    def has(self, *names: str) -> bool:
        return all(name in self.leads for name in names)

    def listed(self, names: Iterable[str], value: Callable[[Amplitudes], float]) -> str:
        """Such as "II 0.21, aVF 0.25 mV"."""
        return ", ".join(f"{name} {signed(value(self.leads[name]), 2)}" for name in names) + " mV"


def signed(value: float, digits: int = 0) -> str:
    """With a true minus sign, and none on zero."""
    return f"{value:z.{digits}f}".replace("-", "−")
