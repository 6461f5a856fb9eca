"""EDF, EDF+ and BDF, read a stretch at a time.

Specifications: Kemp 1992 and Kemp and Olivan 2003. The edfio library is not used here because
it loads a BDF file whole and does not give the start of each EDF+D record.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import ExamDetails, Identity, Origin, ReadOptions
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.details import parse_day, parse_moment, sex_code, written_day
from sonocor.formats.ecg.heartbeat import stretches
from sonocor.formats.ecg.lazy import Run, read_bytes, runs_at, to_physical, with_gaps
from sonocor.formats.ecg.leads import Channel, choose_leads
from sonocor.formats.recording import EventMark, Recording
from sonocor.formats.table import decoded

_SIGNAL_FIELD_BYTES = (16, 80, 8, 8, 8, 8, 8, 80, 8)
_MAX_RECORD_BYTES = 2**28
_BLOCK_BYTES = 2**22
_ONSET = rb"([+-]\d{1,12}(?:\.\d*)?)"
_RECORD_START = re.compile(_ONSET + rb"\x14\x14")
_ANNOTATION = re.compile(_ONSET + rb"(?:\x15[\d.]*)?\x14+([^\x00\x14][^\x00]*)")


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
        header = file.read(256)
        if len(header) < 256:
            raise InputError(path, "the file is truncated inside its EDF header")
        n_signals = int(_number(path, header[252:256], "number of signals"))
        limits.check_count(path, n_signals, limits.MAX_CHANNELS, "channels")
        descriptions = file.read(256 * max(n_signals, 0))
    if len(descriptions) < 256 * n_signals:
        raise InputError(path, "the file is truncated inside its EDF header")
    kind = "BDF" if header.startswith(b"\xff") else "EDF"
    sample_bytes = 3 if kind == "BDF" else 2
    record_s = _number(path, header[244:252], "record duration")
    everything = list(_signals(path, descriptions, sample_bytes, record_s))
    texts = [s for s in everything if s.channel.label[1:] == "DF Annotations"]
    signals = [s for s in everything if s not in texts]
    if not signals:
        raise InputError(path, "it has no ECG channel, nor any other signal")

    offset, size = 256 * (n_signals + 1), max(everything[-1].columns.stop, 1)
    limits.check_count(path, size, _MAX_RECORD_BYTES, "bytes in a data record")
    held = (path.stat().st_size - offset) // size
    promised = int(_number(path, header[236:244], "number of records"))
    promised = held if promised in (-1, 0) else promised  # the recorder never closed the file
    records = _Records(path, offset, min(held, promised), size, sample_bytes)
    channels = [replace(s.channel, peek=partial(_peek, records, s)) for s in signals]
    leads = choose_leads(path, channels, options)
    chosen = [signals[i] for i in leads.indices]
    fs_hz, per_record = chosen[0].channel.fs_hz, chosen[0].per_record
    limits.check_extent(path, fs_hz, promised * per_record)
    notes = limits.shortfall(path, held * per_record, promised * per_record, fs_hz)
    if held > promised:
        surplus = limits.span_text((held - promised) * record_s)
        notes += (f"Data for {surplus} lies past the end that the header states, and is not read.",)

    broken = header[193:197] == b"DF+D"
    starts_s, marks = _annotations(records, texts, broken)
    started = _start(header)
    origin = Origin(
        path,
        kind + "+" * (header[193:196] == b"DF+"),
        identity=_identity(_text(header[8:88])),
        acquired_at=started and started + timedelta(seconds=starts_s[0]),
        notes=notes,
        exam=_exam(_text(header[88:168])),
    )
    steps = [signal.step * to_mv for signal, to_mv in zip(chosen, leads.to_mv, strict=True)]
    fetch = partial(_fetch, records, chosen, steps)
    recording = leads.recording(origin, fs_hz, records.count * per_record, fetch)
    if broken:
        recording = with_gaps(recording, _unbroken_runs(path, starts_s, fs_hz, per_record))
    return replace(recording, marks=marks)


def _peek(records: _Records, signal: _Signal) -> list[NDArray[np.floating]]:
    fetch = partial(_fetch, records, [signal], [signal.step])
    return stretches(fetch, records.count * signal.per_record, signal.channel.fs_hz)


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


def _text(field: bytes) -> str:
    return decoded(field).strip("\0 ")


def _parsed(field: bytes) -> float:
    try:
        number = float(field.strip(b"\0 ").replace(b",", b"."))
    except ValueError:
        return math.nan
    return number if abs(number) < 1e12 else math.nan


def _number(path: Path, field: bytes, name: str) -> float:
    if math.isnan(number := _parsed(field)):
        raise InputError(path, f"its EDF header is damaged: the {name} is {_text(field)!r}")
    return number


def _signals(path: Path, fields: bytes, sample_bytes: int, record_s: float) -> Iterator[_Signal]:
    count = len(fields) // 256
    starts = [count * start for start in accumulate(_SIGNAL_FIELD_BYTES, initial=0)]
    column = 0
    for i in range(count):
        label, _, unit, *ranges, _, length = (
            fields[start + i * width : start + (i + 1) * width].strip(b"\0 ")
            for start, width in zip(starts, _SIGNAL_FIELD_BYTES, strict=False)
        )
        per_record = int(_number(path, length, f"length of channel {i + 1}"))
        if per_record < 0:
            raise InputError(path, f"its EDF header gives channel {i + 1} a negative length")
        zero, step, fault = _scale(ranges)
        fs_hz = per_record / record_s if record_s > 0 else 0.0
        channel = Channel(_text(label), _text(unit), fs_hz, fault)
        columns = slice(column, column := column + per_record * sample_bytes)
        yield _Signal(channel, columns, per_record, zero, step)


def _scale(ranges: list[bytes]) -> tuple[float, float, str]:
    """A channel's zero and step from its physical and digital ranges, or what is wrong."""
    low, high, digital_low, digital_high = (_parsed(value or b"0") for value in ranges)
    if math.isnan(low + high + digital_low + digital_high):
        return 0.0, 1.0, "has a range that is not numbers"
    if abs(high - low) < 1e-12 or abs(digital_high - digital_low) < 1:
        return 0.0, 1.0, "has a minimum equal to its maximum"
    step = (high - low) / (digital_high - digital_low)
    return digital_low - low / step, step, ""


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
        for text in decoded(group).split("\x14")
        if text.strip()
    ]
    return starts_s, tuple(sorted(marks, key=lambda mark: mark.time_s))


def _unbroken_runs(path: Path, starts_s: list[float], fs_hz: float, per_record: int) -> list[Run]:
    starts = (np.array(starts_s) - starts_s[0]) * fs_hz
    gaps = np.diff(starts) - per_record
    if (gaps < -1).any():
        raise InputError(path, f"EDF+D record {np.argmax(gaps < -1) + 2} goes back in time")
    limits.check_extent(path, fs_hz, starts[-1] + per_record)
    firsts = np.array([0, *np.flatnonzero(gaps > 1) + 1])
    return runs_at(
        (firsts * per_record).tolist(), starts[firsts].tolist(), len(starts) * per_record
    )


def _start(header: bytes) -> datetime | None:
    words = _text(header[88:168]).split()
    clock = parse_moment(re.sub(r"\D", ".", _text(header[176:184])), "%H.%M.%S")
    if words[:2] == ["Startdate", "X"] or not clock:
        return None
    day = written_day(words[1]) if len(words) > 1 and words[0] == "Startdate" else None
    if not day and (short := re.fullmatch(r"(\d\d)\D(\d\d)\D(\d\d)", _text(header[168:176]))):
        century = 19 if short[3] >= "85" else 20
        day = parse_day(f"{century}{short[3]}-{short[2]}-{short[1]}")
    return datetime.combine(day, clock.time()) if day else None


def _subfields(text: str) -> list[str]:
    return ["" if word == "X" else word.replace("_", " ") for word in text.split()]


def _identity(text: str) -> Identity:
    """EDF+ gives code, sex, birth date and name. Plain EDF's free text is not guessed at."""
    words = _subfields(text)
    if len(words) < 4 or words[1] not in ("F", "M", ""):
        return Identity()
    return Identity(words[3], words[0], written_day(words[2]), sex_code(words[1]))


def _exam(text: str) -> ExamDetails:
    """EDF+ gives the start date, the exam's code, the technician and the equipment."""
    words = _subfields(text)
    if len(words) < 5 or words[0] != "Startdate":
        return ExamDetails()
    return ExamDetails(performer=words[3], device=words[4])
