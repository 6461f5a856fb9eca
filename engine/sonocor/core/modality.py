"""What the store, the window, the reports and batches need from each kind of study."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from sonocor.core.finding import Finding
from sonocor.core.once import once
from sonocor.core.origin import ExamDetails, Identity, ReadOptions
from sonocor.core.progress import Progress

Source = TypeVar("Source")
State = TypeVar("State")


@dataclass(frozen=True)
class Related:
    """Another study of the same patient. `source()` reads its original, and `conclusion` is what
    the clinician wrote, if anything. `order` is its place in its exam, and `history` its own.
    Unless it is `signed`, no clinician has confirmed what it says.

    A report that reads its `state` quotes it, and stays signed only while it is unchanged. So
    choose among studies by `day` and `what`, its modality's title for it, where those are enough.
    """

    id: str
    title: str
    day: date
    read_state: Callable[[], Any]
    source: Callable[[], Any]
    conclusion: str | None = None
    order: int = 0
    history: History = field(default_factory=lambda: History())
    what: str = ""
    signed: bool = False

    @once
    def state(self) -> Any:
        return self.read_state()


class History:
    """What a study is read against: its patient, day and exam as they are now, which may differ
    from what its file says, and the patient's other studies. Outside the store there are none."""

    patient = Identity()
    day: date | None = None
    exam = ExamDetails()

    def about(self, patient: Identity, day: date | None, exam: ExamDetails) -> Self:
        other = copy.copy(self)
        other.patient, other.day, other.exam = patient, day, exam
        return other

    def same_exam(self, kind: str) -> Sequence[Related]:
        """The other studies of this kind in the same exam, oldest first."""
        return ()

    def waiting(self) -> Sequence[Related]:
        """The studies of the same exam that are yet to be analysed. They have no state."""
        return ()

    def earlier(self, kind: str) -> Sequence[Related]:
        """The studies of this kind from earlier exams, that day's included, newest first."""
        return ()


class Modality(ABC, Generic[Source, State]):
    """One kind of study.

    A source is what the reader returns; it has an `origin`, and is never changed. A state holds
    the result of the analysis and the clinician's edits: a frozen dataclass of numbers, text,
    dates, enums, tuples, dicts, NumPy arrays and more such dataclasses. It is what is stored.

    A new field of a state needs a default. Any other change needs the class attribute `VERSION`
    raised (it is 1 if absent), and a static `upgraded(stored, version)` that turns the plain dict
    of an earlier version into one of the next. De-identifying removes all text from a state but
    the fields that their class names in `OWN_TEXT`. A change to the fields that a state names in
    `UNSHOWN`, which its report must not depend on, leaves a signature standing.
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
    def findings(self, state: State, history: History) -> Sequence[Finding]:
        """The numbers that are known, and the events and statements that the report claims.

        The store keeps them at each save.
        """

    @abstractmethod
    def title(self, source: Source, state: State) -> str:
        """What a clinician would call a new study: "Holter, 24 h", and not its file's name."""

    def models(self, state: State) -> Sequence[str]:
        """Name and version of each model behind the state."""
        return ()

    def draft_conclusion(self, state: State, history: History) -> str:
        """The report's conclusion until the clinician writes their own."""
        return ""

    def unfinished(self, state: State, history: History) -> Sequence[str]:
        """What the clinician must still do before the report can be signed."""
        return ()
