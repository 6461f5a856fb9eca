"""Whose a DICOM file is, and when it was acquired."""

import re
from datetime import datetime
from pathlib import Path

from pydicom import Dataset
from pydicom.valuerep import PersonName

from sonocor.core.origin import SEXES, Identity, Origin

_MOMENTS = (
    ("AcquisitionDateTime",),
    ("AcquisitionDate", "AcquisitionTime"),
    ("ContentDate", "ContentTime"),
    ("StudyDate", "StudyTime"),
)


def dicom_origin(path: Path, dataset: Dataset, format: str) -> Origin:
    """The origin that a header states. A date that has its time is preferred to one without."""
    name = PersonName(_text(dataset, "PatientName"))
    born = _moment(_text(dataset, "PatientBirthDate"))
    sex = _text(dataset, "PatientSex").upper()
    identity = Identity(
        " ".join(filter(None, (name.given_name, name.middle_name, name.family_name))),
        _text(dataset, "PatientID"),
        born and born.date(),
        sex if sex in SEXES else "",
    )
    stated = ([_text(dataset, keyword) for keyword in keywords] for keywords in _MOMENTS)
    moments = (_moment(*parts) for parts in sorted(stated, key=lambda parts: not all(parts)))
    return Origin(path, format, identity=identity, acquired_at=next(filter(None, moments), None))


def _text(dataset: Dataset, keyword: str) -> str:
    return str(dataset.get(keyword) or "").strip()[:200]


def _moment(day: str, time: str = "") -> datetime | None:
    """Old files write 1997.04.24 and 14:04:38. Fractions and time zones are dropped."""
    parts = re.match(r"(\d{4})\.?(\d\d)\.?(\d\d) ?(\d\d)?:?(\d\d)?:?(\d\d)?", f"{day} {time}")
    if not parts:
        return None
    year, month, date, hour, minute, second = map(int, parts.groups("0"))
    try:
        return datetime(year, month, date, hour, minute, min(second, 59))
    except ValueError:
        return None
