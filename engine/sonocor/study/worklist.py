"""Exams, studies and waiting files, as lists show them."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from sonocor.core.origin import ExamDetails
from sonocor.study.originals import Original
from sonocor.study.patients import Patient

WAITING, UNREVIEWED, DRAFT, READY, SIGNED = "waiting", "unreviewed", "draft", "ready", "signed"
STATUS_NAMES = {
    WAITING: "Waiting",
    UNREVIEWED: "Unreviewed",
    DRAFT: "Draft",
    READY: "Ready to sign",
    SIGNED: "Signed",
}
"""A study is waiting from the moment that it is filed until it has been analysed. Only an exam is
ready to sign, from when someone says so until it is signed."""


@dataclass(frozen=True)
class Exam:
    """One test of one patient on one day. `name` says what it is: "Holter, 24 h".

    `opens` is the study to show first, and `opens_in_bin` the first of those that are in the bin.
    `title` is that study's: its file's name, unless someone has changed it.
    """

    id: str
    kind: str
    name: str
    day: date
    status: str
    urgent: bool
    ready_by: str
    patient: Patient
    details: ExamDetails
    opens: str | None
    opens_in_bin: str | None
    title: str = ""


@dataclass(frozen=True)
class Entry:
    """One study of an exam: a recording or a picture with its findings, or the worksheet.

    `what` is its modality's title for it. The two moments are ISO text, and `acquired_at` is empty
    if its file does not say.
    """

    id: str
    kind: str
    title: str
    status: str
    binned: bool
    label: str
    revision: int
    what: str
    added_at: str
    acquired_at: str
    exam: Exam

    @property
    def patient(self) -> Patient:
        return self.exam.patient

    @property
    def day(self) -> date:
        return self.exam.day

    def came_before(self, other: "Entry") -> bool:
        """By day, then by the time of recording if both have one, and else by their arrival."""
        if self.day != other.day:
            return self.day < other.day
        if self.acquired_at and other.acquired_at:
            return self.acquired_at < other.acquired_at
        return self.added_at < other.added_at


class Question(StrEnum):
    PATIENT = "patient"
    SAMPLING_RATE = "sampling_rate"
    CHANNELS = "channels"
    PASSPHRASE = "passphrase"


@dataclass(frozen=True)
class Waiting:
    """A file that is safe in the inbox until a person answers a question about it.

    `candidates` are the keys of the patients whose it may be. `patient`, `exam` and `day` are where
    it was to go, if that was said. A study file has no `kind`.
    """

    id: str
    kind: str | None
    original: Original
    asks: Question
    reason: str
    candidates: tuple[int, ...] = ()
    patient: int | None = None
    exam: str | None = None
    day: date | None = None
    kind_is_chosen: bool = False
    channels: tuple[str, ...] = ()
    study_uid: str = ""


@dataclass(frozen=True)
class Holder:
    """Whoever has an exam open at another desk."""

    operator: str
    workstation: str


@dataclass(frozen=True)
class TrailLine:
    at: datetime
    operator: str
    action: str
