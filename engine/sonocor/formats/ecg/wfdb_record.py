"""WFDB records, of one segment or many."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from sonocor.core.errors import InputError
from sonocor.core.origin import ExamDetails, Identity, Origin, ReadOptions
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.details import age_years, sex_code, written_day
from sonocor.formats.ecg.heartbeat import Samples, stretches
from sonocor.formats.ecg.lazy import Piece, joined
from sonocor.formats.ecg.lead_names import millivolts
from sonocor.formats.ecg.leads import Channel, choose_leads
from sonocor.formats.ecg.sniff import wfdb_text
from sonocor.formats.ecg.wfdb_header import Header, Signal, read_header
from sonocor.formats.ecg.wfdb_samples import beside, fetcher, held_frames, signal_files
from sonocor.formats.recorder import Recorder
from sonocor.formats.recording import Recording


def read(path: Path, options: ReadOptions) -> Recording:
    header = read_header(path)
    frame_hz = limits.given_rate(path, options) if header.frame_hz is None else header.frame_hz
    segments = list(_segments(header))
    signals = next((part.signals for part, _ in segments if part), ())
    # A first segment of no length lists the signals, and the others each hold some of them.
    by_name = segments[0][1] == 0
    peek = partial(_peek, segments, signals, by_name, frame_hz)
    channels = [
        Channel(s.name, s.unit, frame_hz * s.per_frame, peek=partial(peek, i))
        for i, s in enumerate(signals)
    ]
    leads = choose_leads(path, channels, options)
    per_frame = signals[leads.indices[0]].per_frame
    fs_hz = frame_hz * per_frame
    if header.frames:
        limits.check_extent(path, fs_hz, header.frames * per_frame)

    pieces, files, start, calibrated = [], [], 0, leads.calibrated
    for part, frames in segments:
        if part:
            files.append(part.path)
        if part and frames != 0:
            held = held_frames(part)
            frames = frames or held
            files += signal_files(part)
            found = _find(signals, leads.indices, part, by_name)
            chosen = [part.signals[i] for i in found.values()]
            if part.frame_hz != header.frame_hz or any(s.per_frame != per_frame for s in chosen):
                raise InputError(part.path, "its sampling rate differs from the record's")
            calibrated &= all(signal.gain for signal in chosen)
            if found:
                fetch = fetcher(part, list(found.values()))
                pieces.append(Piece(start, min(frames, held) * per_frame, fetch, list(found)))
        start += (frames or 0) * per_frame

    recorded = sum(piece.length for piece in pieces)
    if header.segments:
        n_samples, notes = (
            start,
            limits.checked_gaps(path, fs_hz, start, recorded, _gaps(pieces, start)),
        )
    else:
        limits.check_extent(path, fs_hz, start)
        n_samples, notes = recorded, limits.shortfall(path, recorded, start, fs_hz)
    if header.clock and not header.day:
        notes += (f"The recording started at {header.clock:%H:%M:%S}, on an unstated day.",)
    companions = tuple(file for file in dict.fromkeys(files) if file != path)
    identity, exam, recorder = _commented(path)
    origin = Origin(path, "WFDB", companions, identity, header.started, notes, exam)
    whole = [(piece.length, len(piece.rows)) for piece in pieces] == [(n_samples, len(leads.names))]
    fetch = pieces[0].fetch if whole else joined(pieces, len(leads.names))
    recording = leads.recording(origin, fs_hz, n_samples, fetch)
    return replace(recording, calibrated=calibrated, recorder=recorder)


def _peek(
    segments: Sequence[tuple[Header | None, int | None]],
    signals: Sequence[Signal],
    by_name: bool,
    frame_hz: float,
    index: int,
) -> list[Samples]:
    """Stretches of a signal in its own unit, from the longest segment that has it."""
    for part, frames in sorted(segments, key=lambda segment: -(segment[1] or 0)):
        if part and frames != 0 and (found := _find(signals, [index], part, by_name)):
            signal, held = part.signals[found[0]], held_frames(part)
            count = min(frames or held, held) * signal.per_frame
            in_mv = stretches(fetcher(part, [found[0]]), count, frame_hz * signal.per_frame)
            return [stretch / (millivolts(signal.unit) or 1) for stretch in in_mv]
    return []


def _gaps(pieces: Sequence[Piece], n_samples: int) -> int:
    edges = [0, *(at for piece in pieces for at in (piece.start, piece.start + piece.length))]
    return sum(
        end < start for end, start in zip(edges[::2], [*edges[1::2], n_samples], strict=True)
    )


def _segments(header: Header) -> Iterator[tuple[Header | None, int | None]]:
    """Each segment's header unless it is a gap, and its number of frames if that is stated."""
    if not header.segments:
        yield header, header.frames
    parts: dict[str, Header | None] = {"~": None}
    for name, frames in header.segments:
        if name not in parts:
            parts[name] = part = read_header(beside(header.path, f"{name}.hea"))
            if part.segments:
                raise InputError(header.path, f"its segment {name} has segments of its own")
        yield parts[name], frames


def _find(
    signals: Sequence[Signal], wanted: Sequence[int], part: Header, by_name: bool
) -> dict[int, int]:
    """Where a segment stores each lead that it has, by the lead's row."""
    names = [signal.name for signal in part.signals]
    if by_name:
        present = [
            (row, signals[i].name) for row, i in enumerate(wanted) if signals[i].name in names
        ]
        found = {row: names.index(name) for row, name in present}
    else:
        found = {row: i for row, i in enumerate(wanted) if i < len(names)}
    return {row: i for row, i in found.items() if part.signals[i].file != "~"}


def _commented(path: Path) -> tuple[Identity, ExamDetails, Recorder]:
    """From comments such as `Name: Ada Example`, `<sex>: F`, or MIT-BIH's `69 M`."""
    text = "\n".join(re.findall(r"^#[ \t]*([^\r\n]*)", wfdb_text(path), re.M))

    def field(name: str) -> str:
        found = re.search(rf"(?:^|<)(?:{name})>?:([^<\n]*)", text, re.I | re.M)
        return found[1].strip()[:200] if found else ""

    age_and_sex = re.match(r"(-?\d+|\?) ([MF])\b", text)
    identity = Identity(
        name=field("name|patient name"),
        patient_id=field("patient[ _]?id"),
        birth_date=written_day(field("date of birth|birth date|dob")),
        sex=age_and_sex[2] if age_and_sex else sex_code(field("sex|gender")),
    )
    exam = ExamDetails(indication=field("indication"), medication=field("medications?"))
    age = age_years(age_and_sex[1] if age_and_sex else field("age"))
    return identity, exam, Recorder.stated(age_years=age)
