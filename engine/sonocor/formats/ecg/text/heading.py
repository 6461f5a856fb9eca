"""What the lines above the numbers say: the columns, the rate, the patient and the time."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from sonocor.core.origin import ExamDetails, Identity
from sonocor.formats.ecg.details import age_years, sex_code, written_day, written_moment
from sonocor.formats.ecg.lead_names import is_ecg_label, millivolts
from sonocor.formats.ecg.leads import Channel
from sonocor.formats.ecg.text.cells import split
from sonocor.formats.ecg.text.columns import (
    TITLE_CHARACTERS,
    UNIT_KEYS,
    Clock,
    clock_and_channels,
    column_titles,
    stated_rate,
)
from sonocor.formats.ecg.text.layout import Layout
from sonocor.formats.ecg.text.timing import unix_unit
from sonocor.formats.recorder import Recorder

_FIELD = re.compile(r"\W*(\w[\w \xa0]*?)\"?\s*([,;:=\t])[\s=]*(.*)")
_RECORDED = re.compile(r"record|start|aufzeichnung|enregistr|registr|creat|^date$")


@dataclass(frozen=True)
class Heading:
    """`channels` go by column. `scales` gives the zero and the mV a step of raw columns.

    `aside` matches the lines that head a further block, in formats that have them.
    """

    format: str
    channels: dict[int, Channel]
    clock: Clock | None = None
    fs_hz: float | None = None
    identity: Identity = field(default_factory=Identity)
    acquired_at: datetime | None = None
    scales: dict[int, tuple[float, float]] = field(default_factory=dict)
    exam: ExamDetails = field(default_factory=ExamDetails)
    recorder: Recorder = field(default_factory=Recorder)
    aside: re.Pattern[str] | None = None


def plain_heading(layout: Layout) -> Heading:
    """The heading of a file in no maker's layout."""
    fields = _fields(layout)
    unit = next((fields[key] for key in UNIT_KEYS if millivolts(fields.get(key, ""))), "")
    titles = column_titles(layout)
    labels = re.split(r"[\t,;]| +", fields.get("labels", ""))
    if "labels" in fields and len(labels) == len(layout.parsers):
        titles = {column: (label, "") for column, label in zip(layout.parsers, labels, strict=True)}
    clock, channels = clock_and_channels(layout, titles, unit)
    lead = next((value for key, value in fields.items() if is_ecg_label(key)), "")
    if len(channels) == 1 and is_ecg_label(lead) and not titles:
        channels = {column: Channel(lead, unit) for column in channels}

    def stated(*keys: str) -> str:
        return next((fields[key] for key in keys if fields.get(key)), "")

    stamps = [cell for cell in layout.rows[0] if ":" in cell]
    stamps += [value for key, value in fields.items() if _RECORDED.search(key) and ":" in value]
    return Heading(
        "CSV",
        channels,
        clock,
        stated_rate(layout.titles),
        Identity(
            stated("name", "patient name"),
            stated("patient id"),
            written_day(stated("date of birth", "birth date", "dob", "geburtstag", "geburtsdatum")),
            sex_code(stated("sex", "gender")),
        ),
        next(filter(None, map(written_moment, stamps)), None) or _unix_start(layout, clock),
        exam=ExamDetails(indication=stated("indication"), device=stated("device")),
        recorder=Recorder.stated(age_years=age_years(stated("age"))),
    )


def _fields(layout: Layout) -> dict[str, str]:
    """Titles such as `Unit: µV`, by their keys in lower case.

    In a sheet, where a title has as many cells as a row of samples, its value is the next cell.
    """
    fields, width = {}, len(layout.rows[0])
    for title in layout.titles:
        if found := _FIELD.fullmatch(title := title.strip()[:TITLE_CHARACTERS]):
            key, value = " ".join(found[1].lower().replace("_", " ").split()), found[3]
            cells = split(title, layout.delimiter)
            if found[2] == layout.delimiter and len(cells) == width > 2 and key != "labels":
                value = cells[1]
            fields[key] = value.strip(' ",;\t')
    return fields


def _unix_start(layout: Layout, clock: Clock | None) -> datetime | None:
    """In this computer's time zone, as such a stamp has none of its own."""
    if not clock or clock.counts or not len(stamps := layout.sample(clock.column)):
        return None
    unit = unix_unit(stamps[0])
    return datetime.fromtimestamp(stamps[0] * unit // 1) if unit and unit == clock.seconds else None
