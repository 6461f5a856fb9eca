"""What each column of a text file is called, and whether it is a signal, a time or a counter."""

import re
from dataclasses import dataclass

import numpy as np

from sonocor.core.errors import InputError
from sonocor.formats.ecg.lead_names import is_ecg_label, is_no_unit, millivolts
from sonocor.formats.ecg.leads import Channel
from sonocor.formats.ecg.text.cells import clock_seconds, split
from sonocor.formats.ecg.text.layout import Layout
from sonocor.formats.ecg.text.timing import unix_unit

UNIT_KEYS = ("unit", "units", "einheit", "unité", "unidad", "unità", "eenheid", "enhet")
SECONDS = {"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "µs": 1e-6, "ms": 1e-3, "min": 60.0}
SECONDS |= dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0)
SECONDS |= dict.fromkeys(("msec", "msecs", "millis", "millisec", "milliseconds"), 1e-3)
TITLE_CHARACTERS = 300
_HEADING_ROWS = 4
_TIME = re.compile(
    r"time|elapsed|zeit|temps|tiempo|tempo|时间|時間|^(?:t|ts|sample interval)$", re.I
)
_COUNTER = re.compile(r"^[in#]$|index|sample|count|seq|packet|frame|^(?:id|no|nr)\b|unnamed", re.I)
_RATE = re.compile(
    r"(?:sampl\w*[ _-]?(?:rate|freq\w*)|abtast\w+|messrate|\bfs|chantillonnage|muestreo"
    r"|campionamento|^\W*(?:rate|frequency))\W*(?:in )?(k?hz)?\W*(\d+(?:[.,]\d+)?) ?(khz)?"
    r"|(\d+(?:[.,]\d+)?)\s?hertz",
    re.I,
)
_OTHER_UNIT = re.compile(
    r"[(\[].*[)\]]|%|mmHg|bpm|m?g|k?pa|k?ohms?|u?s(?:iemens)?|deg.*|ticks|.*/.*|local.*", re.I
)
_CALIBRATION_WORD = re.compile(r"(?:un)?cal|raw|", re.I)
_EVEN_SHARE = 0.85


@dataclass(frozen=True)
class Clock:
    """A column of times, whose unit is `seconds` long if that is known, or one that `counts`."""

    column: int
    seconds: float | None
    counts: bool = False


def stated_rate(titles: list[str]) -> float | None:
    for title in titles:
        if found := _RATE.search(title[:TITLE_CHARACTERS]):
            kilo = "khz" in f"{found[1]}{found[3]}".lower()
            return float((found[2] or found[4]).replace(",", ".")) * (1000 if kilo else 1)
    return None


def clock_and_channels(
    layout: Layout, titles: dict[int, tuple[str, str]], usual_unit: str = ""
) -> tuple[Clock | None, dict[int, Channel]]:
    """The best of the columns that keep time, and the columns that do not."""
    clocks, channels = [], {}
    for column in layout.parsers:
        label, unit = titles.get(column, ("", ""))
        if clock := _clock(layout, column, label, unit):
            clocks.append(clock)
        else:
            channels[column] = Channel(label, unit or usual_unit)

    def worse(clock: Clock) -> tuple[bool, ...]:
        """A device's own clock, which has a unit, is steadier than the phone's that logged it."""
        stamps = layout.sample(clock.column)
        stands = len(stamps) > 1 and not np.median(np.diff(stamps)) > 0
        of_day = layout.parsers[clock.column] is clock_seconds
        return clock.counts, stands and not np.ptp(stamps), clock.seconds is None, stands, of_day

    return min(clocks, key=worse, default=None), channels


def _clock(layout: Layout, column: int, label: str, unit: str) -> Clock | None:
    if layout.parsers[column] is clock_seconds:
        return Clock(column, 1.0)
    if len(layout.parsers) == 1 and not _TIME.search(label):
        return None
    values = layout.sample(column)
    steps = np.diff(values)
    seconds = SECONDS.get(unit) or (unix_unit(values[0]) if len(values) else None)
    if _TIME.search(label) or (unit in SECONDS and not label):
        return Clock(column, seconds)
    if len(steps) < 3 or (is_ecg_label(label) and label != "i") or millivolts(unit):
        return None
    if (steps == 1).mean() >= _EVEN_SHARE and not seconds:
        return Clock(column, None, counts=True)
    # Stamps that rows share are taken for times only in an unnamed first column, or by their unit.
    rising = (steps >= 0).all() and np.count_nonzero(steps) > 1
    likely = seconds or (not label and column == min(layout.parsers))
    if rising and (likely or ((steps > 0).mean() >= _EVEN_SHARE and not _COUNTER.search(label))):
        return Clock(column, seconds)
    return None


def column_titles(layout: Layout) -> dict[int, tuple[str, str]]:
    """Each column's label and unit, from a row of names and perhaps a row of units under it."""
    rows = [
        split(title.lstrip("#% ") if title[0] in "#%" else title, layout.delimiter)
        for title in layout.titles
        if re.search(r"\w", title)
    ]
    used = list(layout.parsers)
    last = [_label_and_unit(cell)[0] for cell in rows[-1]] if rows else []
    if 1 < len(last) <= used[-1] and _TIME.search(last[0]) and any(map(is_ecg_label, last)):
        cause = f"its heading has {len(last)} columns and its rows have {used[-1] + 1}"
        raise InputError(layout.path, f"{cause}; with decimal commas, separate them with ;")
    rows = [row for row in rows[-_HEADING_ROWS:] if len(row) > used[-1]]
    if len(rows) > 1:  # neither counts of samples nor "CAL" and "RAW" are names
        rows = [
            row
            for row in rows
            if not all(row[c].isdecimal() or _CALIBRATION_WORD.fullmatch(row[c]) for c in used)
        ]
    if not rows or stated_rate([" ".join(rows[-1])]):
        return {}
    if re.split(r"\W", rows[-1][0].lower())[0] in UNIT_KEYS:
        return {}
    if len(rows) == 1 or not _are_units([rows[-1][c] for c in used]):
        return {c: _label_and_unit(rows[-1][c]) for c in used}
    named = {c: _label_and_unit(rows[-2][c]) for c in used}
    return {
        c: (label, unit or _plain_unit(rows[-1][c].strip("()[] ")))
        for c, (label, unit) in named.items()
    }


def _are_units(cells: list[str]) -> bool:
    known = [
        _is_unit(c.strip("()[] ")) or is_no_unit(c) or bool(_OTHER_UNIT.fullmatch(c)) for c in cells
    ]
    return sum(known) > 0.6 * len(cells)


def _is_unit(text: str) -> bool:
    return bool(millivolts(text)) or text.lower() in SECONDS or "hh:mm" in text


def _plain_unit(unit: str) -> str:
    return unit.lower() if unit.lower() in SECONDS else unit


def _label_and_unit(cell: str) -> tuple[str, str]:
    """From `II (mV)`, `ecg [uV]`, `time_ms` or `mV`, but not from `ECG (II)` or `Lead V`."""
    cell = re.sub(r"(?<![a-z])([mμu]) (V)\b", r"\1\2", cell, flags=re.I)
    if found := re.fullmatch(r"(.*?)[ _]*[(\[]\s*(?:in )?([^()]*?)\s*[)\]]", cell[:100]):
        label, unit = found[1], found[2]
        known = _is_unit(unit) or not is_ecg_label(unit)
    else:
        label, _, unit = re.sub(r"[ /_]+(?:in )?(?=\w+$)", "\0", cell[:100]).rpartition("\0")
        known = _is_unit(unit) and not (unit.upper() == "V" and label.lower() in ("", "lead"))
    return (label, _plain_unit(unit)) if known else (cell, "")
