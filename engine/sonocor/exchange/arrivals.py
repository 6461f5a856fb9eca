"""What is asked of the import path, and what it tells its caller as it goes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from sonocor.core.errors import InputError
from sonocor.core.origin import ExamDetails, ReadOptions
from sonocor.study.patients import Patient
from sonocor.study.study import Study
from sonocor.study.worklist import Entry, Waiting


@dataclass(frozen=True)
class Request:
    """A file, folder, DICOMDIR or zip to take in.

    With no `patient`, it goes to the one that it names, or to a new one. `confirmed` says that a
    person has seen what it names, and chosen that `patient` or, with None, a new one. `exam` is the
    id of an exam to add it to. Nameless pictures that are `together` are an exam for each folder.
    `prepare` takes the source and the analysed state, and returns the state to store.
    `outline` is a file that may hold the outlines of a picture's plaques. `replaces` is the id
    of an earlier reading of the same file, which goes to the bin once this one is analysed.
    """

    path: Path
    kind: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    patient: Patient | None = None
    confirmed: bool = False
    exam: str = ""
    together: bool = False
    day: date | None = None
    title: str | None = None
    details: ExamDetails | None = None
    passphrase: str | None = field(default=None, repr=False)
    outline: Path | None = None
    prepare: Callable[[Any, Any], Any] = lambda source, state: state
    replaces: str = ""


@dataclass(frozen=True)
class Filed:
    """It is safe in the store, under its patient, and its analysis is to come.

    `worksheet` is the id of its exam's, if that has one. One that is filed `ahead` waits for more
    of its exam to be filed first, and may yet turn out to be of another kind.
    """

    name: str
    study: Study
    worksheet: str | None
    ahead: bool


@dataclass(frozen=True)
class Analysed:
    """`remark` is anything about where it went that its sender would not expect, and `urgent`
    names what is urgent in its exam so far: a stenosis is graded on the worksheet."""

    name: str
    study: Study
    remark: str = ""
    urgent: tuple[str, ...] = ()


@dataclass(frozen=True)
class Repeat:
    """The store held it already."""

    name: str
    entry: Entry


@dataclass(frozen=True)
class Asked:
    """It waits in the inbox."""

    name: str
    item: Waiting


@dataclass(frozen=True)
class Skipped:
    """It is not in the store. `study_id` is that which it had, if it was filed and withdrawn."""

    error: InputError
    study_id: str = ""


Event = Filed | Analysed | Repeat | Asked | Skipped
