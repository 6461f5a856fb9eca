"""What the store, the window, the reports and batches need from each kind of study."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Generic, TypeVar

from sonocor.core.origin import ReadOptions
from sonocor.core.progress import Progress

Source = TypeVar("Source")
State = TypeVar("State")


@dataclass(frozen=True)
class Measurement:
    """One number of a study, for spreadsheets and for the trends of a patient's history.

    `key` is its JSON key (`psv_cm_s`), and `site` says where it was taken ("Left ICA").
    """

    key: str
    name: str
    value: float
    unit: str
    site: str = ""


@dataclass(frozen=True)
class Related:
    """Another study of the same patient. `source()` reads its original, and `conclusion` is what
    the clinician wrote, if anything."""

    id: str
    title: str
    day: date
    state: Any
    source: Callable[[], Any]
    conclusion: str | None = None


class History:
    """The same patient's other studies. This one, for a file outside the store, has none."""

    def same_visit(self, kind: str) -> Sequence[Related]:
        """The other studies of this kind from the same visit, oldest first."""
        return ()

    def earlier(self, kind: str) -> Sequence[Related]:
        """The studies of this kind from earlier visits, newest first."""
        return ()


class Modality(ABC, Generic[Source, State]):
    """One kind of study.

    A source is what the reader returns; it has an `origin`, and is never changed. A state holds
    the result of the analysis and the clinician's edits: a frozen dataclass of numbers, text,
    dates, enums, tuples, dicts, NumPy arrays and more such dataclasses. It is what is stored.
    """

    state_type: type[State]

    @abstractmethod
    def read(self, path: Path, options: ReadOptions) -> Source:
        """Open a file, or raise `InputError`."""

    @abstractmethod
    def analyse(self, source: Source, progress: Progress) -> State:
        """The state of a new study."""

    @abstractmethod
    def summary(self, source: Source, state: State) -> dict[str, Any]:
        """The object that `--json` prints. What is unknown is None."""

    @abstractmethod
    def measurements(self, state: State) -> Sequence[Measurement]:
        """The numbers that are known. Called at each save."""

    def models(self, state: State) -> Sequence[str]:
        """Name and version of each model behind the state."""
        return ()

    def draft_conclusion(self, state: State, history: History) -> str:
        """The report's conclusion until the clinician writes their own."""
        return ""

    def unfinished(self, state: State, history: History) -> Sequence[str]:
        """What the clinician must still do before the report can be signed."""
        return ()
