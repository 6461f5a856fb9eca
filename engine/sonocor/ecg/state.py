"""An ECG study as it is stored: the analysis, and what the clinician made of it."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg import spans
from sonocor.ecg.clock import Clock
from sonocor.ecg.kinds import EpisodeKind, Subtype
from sonocor.ecg.resting.state import Resting
from sonocor.ecg.result import BeatAnalysis, BeatClass, Span
from sonocor.ecg.strip_plan import StripPlan
from sonocor.formats.recording import EventMark, Recording

SHORT_S = 300.0
"""A recording up to this long is a short ECG, and a longer one a Holter."""

ARTEFACT = len(BeatClass)
"""The label of a detection that is no beat. It stays in the list, so that it can be put back."""

PACED = ARTEFACT + 1
"""The label of a paced beat. In AAMI terms, and so in exports, it is a Q."""
COUNTED = (*BeatClass, PACED)

LETTERS = "NSVFQXP"
LABEL_NAMES = (
    "Normal",
    "Supraventricular",
    "Ventricular",
    "Fusion",
    "Unclassified",
    "Artefact",
    "Paced",
)


def analysers_labels(analysis: BeatAnalysis) -> NDArray[np.uint8]:
    """Its labels, with paced beats apart from the unclassified."""
    if not len(analysis.paced):
        return analysis.labels
    labels = analysis.labels.copy()
    labels[np.searchsorted(analysis.samples, analysis.paced)] = PACED
    return labels


class SetBy(IntEnum):
    """Who gave a beat its label. `SPREAD` means that it followed the correction of another."""

    ANALYSER = 0
    SPREAD = 1
    CLINICIAN = 2


@dataclass(frozen=True, eq=False)
class Beats:
    """The beats as they stand, in order: the analyser's, and those that were inserted.

    `examples` are the samples of the beats that corrections spread from, oldest first.
    """

    samples: NDArray[np.int64]
    labels: NDArray[np.uint8]
    set_by: NDArray[np.uint8]
    template: NDArray[np.int32]
    examples: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.samples)

    def find(self, samples: NDArray[np.int64]) -> NDArray[np.intp]:
        """The indices of the beats at these samples, leaving out those where there is none."""
        indices = np.searchsorted(self.samples, samples)
        return indices[np.append(self.samples, -1)[indices] == samples]

    def nearest(self, sample: float) -> int:
        """The index of the beat closest to a sample. There must be one."""
        after = int(np.searchsorted(self.samples, int(sample)))
        around = [index for index in (after - 1, after) if 0 <= index < len(self)]
        return min(around, key=lambda index: abs(self.samples[index] - sample))


@dataclass(frozen=True)
class Criteria:
    """The thresholds that turn beats into events."""

    pause_s: float = 2.0
    long_pause_s: float = 3.0
    bradycardia_bpm: float = 50.0
    tachycardia_bpm: float = 100.0
    rate_episode_s: float = 15.0
    run_tachycardia_bpm: float = 100.0
    sustained_s: float = 30.0
    af_s: float = 30.0
    extreme_bradycardia_bpm: float = 30.0
    extreme_bradycardia_s: float = 10.0
    extreme_tachycardia_bpm: float = 180.0
    extreme_tachycardia_s: float = 30.0
    st_shift_mv: float = 0.1


@dataclass(frozen=True)
class ChosenStrip:
    """A stretch that the clinician chose for the report, with the leads that were on screen."""

    centre_s: float
    title: str
    leads: tuple[int, ...] = ()


@dataclass(frozen=True)
class Seen:
    """An urgent episode, or a claim of the report, that the clinician has accepted."""

    OWN_TEXT = ("kind",)

    kind: str
    start_s: float
    end_s: float


@dataclass(frozen=True, eq=False)
class EcgState:
    """`analysis` stays as the analyser gave it. `intervals` has the keys PR, QRS and QT.

    `marked` and `cleared` hold the clinician's word on where each kind is and where it is not, and
    `subtypes` on which type of it they marked. In the `missing` stretches the file has no samples.
    """

    VERSION = 2
    UNSHOWN = ("seen",)

    fs_hz: float
    duration_s: float
    started_at: datetime | None
    analysis: BeatAnalysis
    beats: Beats
    intervals: dict[str, Span]
    marked: dict[EpisodeKind, tuple[Span, ...]] = field(default_factory=dict)
    cleared: dict[EpisodeKind, tuple[Span, ...]] = field(default_factory=dict)
    subtypes: dict[Subtype, tuple[Span, ...]] = field(default_factory=dict)
    criteria: Criteria = Criteria()
    diary: tuple[EventMark, ...] = ()
    strips: tuple[ChosenStrip, ...] = ()
    seen: tuple[Seen, ...] = ()
    strip_plan: StripPlan = field(default_factory=StripPlan)
    resting: Resting | None = None
    missing: tuple[Span, ...] = ()

    @classmethod
    def new(cls, recording: Recording, analysis: BeatAnalysis) -> "EcgState":
        """A study that no one has reviewed yet."""
        labels = analysers_labels(analysis)
        by_shape_and_class = analysis.template.astype(np.int64) * len(LETTERS) + labels
        return cls(
            fs_hz=recording.fs_hz,
            duration_s=recording.duration_s,
            started_at=recording.origin.acquired_at,
            analysis=analysis,
            beats=Beats(
                analysis.samples,
                labels,
                np.full(len(analysis.samples), SetBy.ANALYSER, np.uint8),
                np.unique(by_shape_and_class, return_inverse=True)[1].astype(np.int32),
            ),
            intervals={},
            diary=tuple(sorted(recording.marks, key=lambda mark: mark.time_s)),
        )

    @staticmethod
    def upgraded(stored: dict[str, Any], version: int) -> dict[str, Any]:
        """Version 1 had a field for each kind of stretch, as found and as it stood after edits."""
        state: dict[str, Any] = stored | {"marked": {}, "cleared": {}}
        analysis = stored["analysis"] | {"stretches": {}}
        for kind in "af", "possible_vf", "unreadable":
            analysis["stretches"][kind] = analysis.pop(kind, [])
            found, kept = (
                spans.union(Span(**span) for span in group)
                for group in (analysis["stretches"][kind], state.pop(kind))
            )
            for name, rows in (
                ("marked", spans.subtract(kept, found)),
                ("cleared", spans.subtract(found, kept)),
            ):
                if len(rows):
                    state[name][kind] = list(map(asdict, spans.as_spans(rows)))
        return state | {"analysis": analysis}

    def stretches(self, *kinds: EpisodeKind) -> spans.Rows:
        """Where the analyser found any of the kinds, with what the clinician marked and cleared."""
        return spans.merged(*(
            spans.subtract(
                spans.union(self.analysis.stretches.get(kind, ()), self.marked.get(kind, ())),
                spans.union(self.cleared.get(kind, ())),
            )
            for kind in kinds
        ))  # fmt: skip

    @property
    def clock(self) -> Clock:
        return Clock(self.started_at, self.duration_s)

    def time_s(self, index: int) -> float:
        return float(self.beats.samples[index] / self.fs_hz)

    def between(self, start_s: float, end_s: float) -> NDArray[np.intp]:
        """The indices of the beats from one time to another, both included."""
        bounds = np.array([round(start_s * self.fs_hz), round(end_s * self.fs_hz) + 1], np.int64)
        return np.arange(*np.searchsorted(self.beats.samples, bounds))

    def analysed(self, indices: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Those of the beats that the analyser found, and their rows in the analysis."""
        if len(self.beats) == len(self.analysis.samples):
            return indices, indices
        samples = self.beats.samples[indices]
        rows = np.searchsorted(self.analysis.samples, samples)
        found = np.append(self.analysis.samples, -1)[rows] == samples
        return indices[found], rows[found]
