"""What the lines above the numbers say: the columns, the rate, the patient and the time."""

import json
import re
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from sonocor.core.errors import InputError
from sonocor.core.origin import Identity
from sonocor.formats.ecg.details import parse_day, parse_moment, sex_code
from sonocor.formats.ecg.leads import Channel, is_ecg_label, millivolts
from sonocor.formats.ecg.text.layout import Layout, clock_seconds, split

_TITLE_CHARACTERS = 300
_SECONDS = {"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "ms": 1e-3, "min": 60.0}
_SECONDS |= dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0)
_SECONDS |= dict.fromkeys(("msec", "millis", "milliseconds"), 1e-3)
_TIME = re.compile(r"time|elapsed|interval|zeit|temps|tiempo|tempo|^(?:t|ts)$", re.I)
_RATE = re.compile(
    r"(?:sampl\w*[ _-]?(?:rate|freq\w*)|abtast\w+|messrate|\bfs|chantillonnage|muestreo"
    r"|campionamento|^\W*(?:rate|frequency))\W*(?:in )?(k?hz)?\W*(\d+(?:[.,]\d+)?) ?(khz)?"
    r"|(\d+(?:[.,]\d+)?)\s?hertz",
    re.I,
)
_FIELD = re.compile(r"\W*(\w[\w ]*?)\"?\s*[,;:=\t][\s,;]*(.*)")
_UNIT_CELL = re.compile(r"[(\[].*[)\]]|-?|%|mmHg|bpm|adu|units?", re.I)
_UNIT_KEYS = ("unit", "units", "einheit", "unité", "unidad", "unità", "eenheid", "enhet")
_RECORDED = re.compile(r"record|start|aufzeichnung|enregistr|registr")
_MOMENTS = ("%Y-%m-%d %H:%M:%S %z", "%d.%m.%Y %H:%M:%S", "%Y/%m/%d %H:%M:%S")
_DAYS = ("%b %d, %Y", "%d %b %Y", "%d-%b-%Y", "%d.%m.%Y")
_PLUX_SPAN_MV = {
    "bitalino": 3300 / 1100,
    "bitalino_rev": 3300 / 1100,
    "biosignalsplux": 3000 / 1019,
}
"""The supply voltage over the gain of each maker's ECG sensor: the span of its converter."""


@dataclass(frozen=True)
class Clock:
    """A column of times. `seconds` is the length of its unit, where that is stated."""

    column: int
    seconds: float | None


@dataclass(frozen=True)
class Heading:
    """`channels` go by column. `scales` gives the zero and the mV a step of raw columns."""

    format: str
    channels: dict[int, Channel]
    clock: Clock | None = None
    fs_hz: float | None = None
    identity: Identity = field(default_factory=Identity)
    acquired_at: datetime | None = None
    scales: dict[int, tuple[float, float]] = field(default_factory=dict)


def read_heading(layout: Layout) -> Heading:
    if any("OpenSignals" in title for title in layout.titles[:3]):
        return _opensignals(layout)
    fields = {
        " ".join(found[1].lower().replace("_", " ").split()): found[2].strip(' ",;\t')
        for title in layout.titles
        if (found := _FIELD.fullmatch(title.strip()[:_TITLE_CHARACTERS]))
    }
    unit = next((fields[key] for key in _UNIT_KEYS if millivolts(fields.get(key, ""))), "")
    columns = _columns(layout)
    clocks, channels = [], {}
    for column, parse in layout.parsers.items():
        label, stated = columns.get(column, ("", ""))
        first = column == min(layout.parsers) and len(layout.parsers) > 1
        steps = np.diff(layout.sample(column) if first else [])
        rising = len(steps) > 2 and bool((steps >= 0).all() and steps.any())
        if parse is clock_seconds:
            clocks.append(Clock(column, 1.0))
        elif _TIME.search(label) or (stated in _SECONDS and (rising or not label)):
            clocks.append(Clock(column, _SECONDS.get(stated)))
        elif rising and (label == "i" or not is_ecg_label(label)):
            if not label and (steps != 1).any():
                clocks.append(Clock(column, None))
        else:
            channels[column] = Channel(label, stated or unit)

    lead = next((value for key, value in fields.items() if is_ecg_label(key)), "")
    if len(channels) == 1 and is_ecg_label(lead) and not columns:
        channels = {column: Channel(lead, unit) for column in channels}
    # A device's own clock, which has a unit, is steadier than the phone's that logged it.
    clocks.sort(key=lambda c: (c.seconds is None, layout.parsers[c.column] is clock_seconds))
    stamps = [cell for cell in layout.rows[0] if ":" in cell]
    stamps += [value for key, value in fields.items() if _RECORDED.search(key)]
    moments = (parse_moment(re.sub(r"(?<=:\d\d)[.,]\d+", "", stamp), *_MOMENTS) for stamp in stamps)
    return Heading(
        "CSV",
        channels,
        clocks[0] if clocks else None,
        _rate(layout.titles),
        Identity(
            fields.get("name") or fields.get("patient name", ""),
            fields.get("patient id", ""),
            parse_day(fields.get("date of birth") or fields.get("geburtstag", ""), *_DAYS),
            sex_code(fields.get("sex", "")),
        ),
        next(filter(None, moments), None),
    )


def _rate(titles: list[str]) -> float | None:
    for title in titles:
        if found := _RATE.search(title[:_TITLE_CHARACTERS]):
            kilo = "khz" in f"{found[1]}{found[3]}".lower()
            return float((found[2] or found[4]).replace(",", ".")) * (1000 if kilo else 1)
    return None


def _is_unit(text: str) -> bool:
    return bool(millivolts(text)) or text.lower() in _SECONDS or text.startswith("hh:mm")


def _columns(layout: Layout) -> dict[int, tuple[str, str]]:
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
    rows = [row for row in rows[-2:] if len(row) > used[-1]]
    if not rows or _rate([" ".join(rows[-1])]):
        return {}
    if re.split(r"\W", rows[-1][0].lower())[0] in _UNIT_KEYS:
        return {}
    units = [cell.strip("()[] ") for cell in rows[-1]]
    if len(rows) == 1 or not all(
        _UNIT_CELL.fullmatch(rows[-1][c]) or _is_unit(units[c]) for c in used
    ):
        return {c: _label_and_unit(rows[-1][c]) for c in used}
    named = {c: _label_and_unit(rows[0][c]) for c in used}
    return {c: (label, unit or _plain_unit(units[c])) for c, (label, unit) in named.items()}


def _plain_unit(unit: str) -> str:
    return unit.lower() if unit.lower() in _SECONDS else unit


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


def _opensignals(layout: Layout) -> Heading:
    """Its second line is JSON that describes each device, whose columns follow one another."""
    channels, scales, offset = {}, {}, 0
    try:
        text = next(title for title in layout.titles if "{" in title)
        described = json.loads(text[text.index("{") : text.rindex("}") + 1])
        devices = sorted(described.values(), key=lambda device: device.get("position", 0))
        for device in devices:
            names, bits = device["column"], device["resolution"]
            for index, label in enumerate(device["label"]):
                column = offset + names.index(label)
                span_mv = _PLUX_SPAN_MV.get(device["device"])
                converted = device.get("convertedValues")
                unit = "mV" if span_mv or converted else ""
                channels[column] = Channel(str(device["sensor"][index]), unit)
                if span_mv and not converted:
                    levels = 2.0 ** bits[names.index(label) if len(bits) == len(names) else index]
                    scales[column] = (levels / 2, span_mv / levels)
            offset += len(names)
        fs_hz = float(devices[0]["sampling rate"])
        started = f"{devices[0].get('date')} {devices[0].get('time')}"
    except (
        StopIteration,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise InputError(layout.path, "its OpenSignals header is damaged") from error
    channels = {column: channel for column, channel in channels.items() if column in layout.parsers}
    acquired_at = parse_moment(started, "%Y-%m-%d %H:%M:%S.%f")
    return Heading("OpenSignals", channels, None, fs_hz, acquired_at=acquired_at, scales=scales)
