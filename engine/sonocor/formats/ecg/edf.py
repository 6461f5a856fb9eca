"""EDF, EDF+ and BDF, read a stretch at a time.

Specifications: Kemp 1992 and Kemp and Olivan 2003. The edfio library is not used here because
it loads a BDF file whole and does not give the start of each EDF+D record.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import Identity, Origin, ReadOptions
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.details import parse_day, parse_moment, sex_code
from sonocor.formats.ecg.lazy import Run, read_bytes, to_physical, with_gaps
from sonocor.formats.ecg.leads import Channel, choose_leads
from sonocor.formats.recording import EventMark, Fetch, Recording

_SIGNAL_FIELD_BYTES = (16, 80, 8, 8, 8, 8, 8, 80, 8)
_MAX_RECORD_BYTES = 2**28
_BLOCK_BYTES = 2**22
_ONSET = rb"([+-]\d{1,12}(?:\.\d*)?)"
_RECORD_START = re.compile(_ONSET + rb"\x14\x14")
_ANNOTATION = re.compile(_ONSET + rb"(?:\x15[\d.]*)?\x14+([^\x00\x14][^\x00]*)")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")


@dataclass(frozen=True)
class _Signal:
    """A channel, its bytes within a data record, and `physical = (digital - zero) * step`."""

    channel: Channel
    columns: slice
    per_record: int
    zero: float
    step: float


@dataclass(frozen=True)
class _Records:
    """Where the data records lie in the file."""

    path: Path
    offset: int
    count: int
    size: int
    sample_bytes: int

    def blocks(self, first: int, last: int) -> Iterator[NDArray[np.uint8]]:
        """Records by bytes, a few megabytes at a time however many other channels there are."""
        step = max(1, _BLOCK_BYTES // self.size)
        for start in range(first, last, step):
            count = min(step, last - start)
            data = read_bytes(self.path, self.offset + start * self.size, count * self.size)
            yield data.reshape(count, self.size)

    def digital(self, block: NDArray[np.uint8], signal: _Signal) -> NDArray[np.integer]:
        data = block[:, signal.columns]
        if self.sample_bytes == 2:
            return data.view("<i2").ravel()
        padded = np.zeros((data.size // 3, 4), np.uint8)
        padded[:, 1:] = data.reshape(-1, 3)
        return padded.view("<i4").ravel() >> 8


def read(path: Path, options: ReadOptions) -> Recording:
    with path.open("rb") as file:
        header = file.read(256).decode("latin-1")
        if len(header) < 256:
            raise InputError(path, "the file is truncated inside its EDF header")
        n_signals = int(_number(path, header[252:256], "number of signals"))
        limits.check_count(path, n_signals, limits.MAX_CHANNELS, "channels")
        descriptions = file.read(256 * max(n_signals, 0)).decode("latin-1")
    if len(descriptions) < 256 * n_signals:
        raise InputError(path, "the file is truncated inside its EDF header")
    kind = "BDF" if header.startswith("\xff") else "EDF"
    sample_bytes = 3 if kind == "BDF" else 2
    record_s = _number(path, header[244:252], "record duration")
    everything = list(_signals(path, descriptions, sample_bytes, record_s))
    texts = [s for s in everything if s.channel.label[1:] == "DF Annotations"]
    signals = [s for s in everything if s not in texts]
    leads = choose_leads(path, [s.channel for s in signals])
    chosen = [signals[i] for i in leads.indices]
    fs_hz, per_record = chosen[0].channel.fs_hz, chosen[0].per_record

    offset, size = 256 * (n_signals + 1), everything[-1].columns.stop
    limits.check_count(path, size, _MAX_RECORD_BYTES, "bytes in a data record")
    held = (path.stat().st_size - offset) // size
    count = int(_number(path, header[236:244], "number of records"))
    count = held if count == -1 else count
    limits.check_extent(path, fs_hz, count * per_record)
    limits.check_whole(path, held, count)
    records = _Records(path, offset, count, size, sample_bytes)

    steps = [signal.step * to_mv for signal, to_mv in zip(chosen, leads.to_mv, strict=True)]
    fetch: Fetch = partial(_fetch, records, chosen, steps)
    n_samples = count * per_record
    broken = header[193:197] == "DF+D"
    starts_s, marks = _annotations(records, texts, broken)
    if broken:
        runs = list(_unbroken_runs(path, starts_s, fs_hz, per_record))
        fetch, n_samples = with_gaps(fetch, runs, len(chosen))
        limits.check_gaps(path, fs_hz, n_samples, count * per_record)

    plus = header[193:196] == "DF+"
    started = _start(header)
    origin = Origin(
        path,
        kind + "+" * plus,
        identity=_identity(header[8:88]),
        acquired_at=started and started + timedelta(seconds=starts_s[0]),
        notes=leads.notes,
    )
    return Recording(origin, fs_hz, leads.names, n_samples, fetch, leads.calibrated, marks)


def _fetch(
    records: _Records, chosen: list[_Signal], steps: list[float], start: int, stop: int
) -> NDArray[np.float32]:
    per_record = chosen[0].per_record
    first, into = divmod(start, per_record)
    zeros = [signal.zero for signal in chosen]
    parts = [
        to_physical([records.digital(block, signal) for signal in chosen], zeros, steps)
        for block in records.blocks(first, math.ceil(stop / per_record))
    ]
    return (parts[0] if len(parts) == 1 else np.hstack(parts))[:, into : into + stop - start]


def _number(path: Path, text: str, name: str) -> float:
    try:
        number = float(text.strip("\0 ").replace(",", "."))
    except ValueError:
        number = math.nan
    if not abs(number) < 1e12:
        raise InputError(path, f"its EDF header is damaged: the {name} is {text.strip()!r}")
    return number


def _signals(path: Path, text: str, sample_bytes: int, record_s: float) -> Iterator[_Signal]:
    count = len(text) // 256
    starts = [count * start for start in accumulate(_SIGNAL_FIELD_BYTES, initial=0)]
    column = 0
    for i in range(count):
        label, _, unit, *ranges, _, length = (
            text[start + i * width : start + (i + 1) * width].strip("\0 ")
            for start, width in zip(starts, _SIGNAL_FIELD_BYTES, strict=False)
        )
        per_record = int(_number(path, length, f"length of channel {i + 1}"))
        if per_record < 0:
            raise InputError(path, f"its EDF header gives channel {i + 1} a negative length")
        low, high, digital_low, digital_high = (
            _number(path, value or "0", f"range of channel {i + 1}") for value in ranges
        )
        flat = abs(high - low) < 1e-12 or abs(digital_high - digital_low) < 1
        step = 1.0 if flat else (high - low) / (digital_high - digital_low)
        channel = Channel(
            label,
            unit.replace("Âµ", "u").replace("Î¼", "u"),
            per_record / record_s if record_s > 0 else 0.0,
            "has a minimum equal to its maximum" if flat else "",
        )
        columns = slice(column, column := column + per_record * sample_bytes)
        yield _Signal(channel, columns, per_record, digital_low - low / step, step)


def _annotations(
    records: _Records, texts: list[_Signal], broken: bool
) -> tuple[list[float], tuple[EventMark, ...]]:
    """The start of the first record, or of each if they are `broken`, and the marks."""
    starts_s: list[float] = []
    found: list[tuple[bytes, bytes]] = []
    for block in records.blocks(0, records.count if texts else 0):
        rows = np.hstack([block[:, signal.columns] for signal in texts])
        for row in rows if broken else rows[: not starts_s]:
            start = _RECORD_START.match(row.tobytes())
            if broken and not start:
                raise InputError(records.path, f"EDF+D record {len(starts_s) + 1} has no time")
            starts_s.append(float(start[1]) if start else 0.0)
        # A time stamp alone ends in a separator; only rows with text after one need parsing.
        has_text = ((rows[:, :-1] == 0x14) & (rows[:, 1:] > 0x14)).any(axis=1)
        found += _ANNOTATION.findall(rows[has_text].tobytes())
        del found[limits.MAX_MARKS :]
    if broken and not starts_s:
        raise InputError(records.path, "it is discontinuous (EDF+D) but gives no record times")
    starts_s = starts_s or [0.0]
    if abs(starts_s[0]) > 86_400 * 366:
        raise InputError(records.path, "its first record starts over a year after its header")
    marks = [
        EventMark(float(onset) - starts_s[0], text)
        for onset, group in found
        for text in group.decode(errors="replace").split("\x14")
        if text.strip()
    ]
    return starts_s, tuple(sorted(marks, key=lambda mark: mark.time_s))


def _unbroken_runs(
    path: Path, starts_s: list[float], fs_hz: float, per_record: int
) -> Iterator[Run]:
    starts = (np.array(starts_s) - starts_s[0]) * fs_hz
    gaps = np.diff(starts) - per_record
    if (gaps < -1).any():
        raise InputError(path, f"EDF+D record {np.argmax(gaps < -1) + 2} goes back in time")
    limits.check_extent(path, fs_hz, starts[-1] + per_record)
    edges = [0, *(np.flatnonzero(gaps > 1) + 1).tolist(), len(starts)]
    end = 0
    for first, last in pairwise(edges):
        start, length = max(round(starts[first]), end), (last - first) * per_record
        end = start + length
        yield Run(first * per_record, start, length)


def _day(text: str) -> date | None:
    """A date such as 02-AUG-1951, whose month is in English whatever the user's language."""
    for number, month in enumerate(_MONTHS, 1):
        text = text.upper().replace(month, str(number))
    return parse_day(text, "%d-%m-%Y")


def _start(header: str) -> datetime | None:
    words = header[88:168].split()
    clock = parse_moment(re.sub(r"\D", ".", header[176:184]), "%H.%M.%S")
    if words[:2] == ["Startdate", "X"] or not clock:
        return None
    day = _day(words[1]) if len(words) > 1 and words[0] == "Startdate" else None
    if not day and (short := re.fullmatch(r"(\d\d)\D(\d\d)\D(\d\d)", header[168:176])):
        century = 19 if short[3] >= "85" else 20
        day = parse_day(f"{century}{short[3]}-{short[2]}-{short[1]}")
    return datetime.combine(day, clock.time()) if day else None


def _identity(text: str) -> Identity:
    """EDF+ gives code, sex, birth date and name. Plain EDF's free text is not guessed at."""
    words = ["" if word == "X" else word.replace("_", " ") for word in text.strip("\0").split()]
    if len(words) < 4 or words[1] not in ("F", "M", ""):
        return Identity()
    return Identity(words[3], words[0], _day(words[2]), sex_code(words[1]))
