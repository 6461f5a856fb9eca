"""What a file says about where it came from."""

import math
import re
from dataclasses import dataclass, field
from datetime import date, datetime
from numbers import Real
from pathlib import Path

from sonocor.core.errors import SonocorError
from sonocor.core.text import legible

SYNTHETIC_ID = "SYNTHETIC-DEMO"
"""The patient id that the simulators write into the demo files."""

SEXES = {"F": "Female", "M": "Male", "O": "Other"}

_STAND_IN = re.compile(
    r"(?:[\W_]|anon(?:ym(?:ous|i[sz]ed|e)?)?|unknown|unnamed|none|null|n/a|no ?(?:id|name)"
    r"|patient|\bna\b|x|0)*+",
    re.IGNORECASE,
)
"""What scanners and anonymisers put in place of a name or an ID. Many people share each."""


@dataclass(frozen=True)
class Identity:
    """A patient's details. What is unknown is empty; `sex` is "F", "M" or "O".

    `issuer` is who gave out the ID, since two hospitals can use the same number. `family_name` is
    the part of `name` that a file marks as such.
    """

    name: str = ""
    patient_id: str = ""
    birth_date: date | None = None
    sex: str = ""
    issuer: str = ""
    family_name: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        for name in ("name", "patient_id", "issuer", "family_name"):
            object.__setattr__(self, name, legible(getattr(self, name)))

    @property
    def synthetic(self) -> bool:
        return self.patient_id == SYNTHETIC_ID

    @property
    def has_name(self) -> bool:
        return not _STAND_IN.fullmatch(self.name)

    @property
    def has_id(self) -> bool:
        return not _STAND_IN.fullmatch(self.patient_id)

    @property
    def known(self) -> bool:
        """Whether it tells one person from another. "Anonymous" with ID 0000 does not."""
        return self.has_name or self.has_id

    @property
    def display_name(self) -> str:
        if self.has_name:
            return self.name
        return self.patient_id if self.has_id else "Unidentified patient"

    @property
    def details(self) -> str:
        """All but the name, on one line."""
        parts = (
            f"ID {self.patient_id}" if self.patient_id else "",
            f"Born {self.birth_date:%d %b %Y}" if self.birth_date else "",
            SEXES.get(self.sex, ""),
        )
        return " · ".join(part for part in parts if part)

    def __str__(self) -> str:
        return f"{self.display_name} · {self.details}" if self.details else self.display_name


@dataclass(frozen=True)
class ExamDetails:
    """What is known of the exam that a source belongs to. What is unknown is empty.

    `study_uid` is DICOM's Study Instance UID: the sources that share one are one exam.
    """

    study_uid: str = ""
    accession: str = ""
    referrer: str = ""
    indication: str = ""
    medication: str = ""
    device: str = ""
    performer: str = ""
    reporter: str = ""


@dataclass(frozen=True)
class Origin:
    """Where a recording or image came from.

    `path` is the file to read it from again, and `companions` the other files in that folder
    that it needs (a WFDB record's signal files). `acquired_at` is local clock time, without a
    zone. `notes` are things that the reader found and the clinician should know.
    """

    path: Path
    format: str
    companions: tuple[Path, ...] = ()
    identity: Identity = Identity()
    acquired_at: datetime | None = None
    notes: tuple[str, ...] = ()
    exam: ExamDetails = ExamDetails()

    @property
    def files(self) -> tuple[Path, ...]:
        return self.path, *self.companions


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file that does not say it itself. Stored with the study.

    `channels` names those to read as ECG leads, in place of the reader's own choice.
    """

    fs_hz: float | None = None
    iq: bool = False
    channels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        rate = self.fs_hz
        if rate is not None and not (isinstance(rate, Real) and math.isfinite(rate)):
            raise SonocorError(f"A sampling rate is a number of Hz, and not {rate!r}.")
