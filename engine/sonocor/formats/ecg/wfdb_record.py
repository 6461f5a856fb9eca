"""WFDB records, of one segment or many, in any of the library's sample formats."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import wfdb
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import Identity, Origin, ReadOptions
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.details import parse_day, sex_code
from sonocor.formats.ecg.lazy import Piece, joined, read_bytes, to_physical
from sonocor.formats.ecg.leads import Channel, choose_leads, millivolts
from sonocor.formats.ecg.sniff import wfdb_lines
from sonocor.formats.recording import Fetch, Recording

_SAMPLE_BYTES = {"8": 1, "80": 1, "16": 2, "61": 2, "160": 2, "24": 3, "32": 4}
_SAMPLE_BYTES_PACKED = {"212": 3 / 2, "310": 4 / 3, "311": 4 / 3}
_FLAC = ("508", "516", "524")
_DEFAULT_GAIN = 200.0
_PLAIN_NAME = re.compile(r"[^./\\:\0][^/\\:\0]*")


def read(path: Path, options: ReadOptions) -> Recording:
    header = _header(path)
    stated = any(len(line.split()) > 2 for line in wfdb_lines(path)[:1])
    frame_hz = float(header.fs) if stated else limits.given_rate(path, options)
    segments = _segments(path, header)
    described = next((part for _, _, part in segments if part), None)
    signals = described.signals if described else ()
    channels = [
        Channel(
            signal.name or "",
            signal.units or "mV",
            frame_hz * (signal.samples_per_frame or 1),
        )
        for signal in signals
    ]
    leads = choose_leads(path, channels)
    per_frame = signals[leads.indices[0]].samples_per_frame or 1
    fs_hz = frame_hz * per_frame
    if header.n_frames:
        limits.check_extent(path, fs_hz, header.n_frames * per_frame)

    by_name = getattr(header, "layout", None) == "variable"
    pieces, files, start, calibrated = [], [], 0, leads.calibrated
    for part_path, frames, part in segments:
        if part:
            files.append(part_path)
        if part and frames != 0:
            frames = _frames(part_path, part, frames)
            files += [path.with_name(name) for name in _signal_files(part)]
            names = [signal.name for signal in part.signals]
            found = {
                row: names.index(signals[i].name) if by_name else i
                for row, i in enumerate(leads.indices)
                if (signals[i].name in names if by_name else i < len(names))
            }
            chosen = [part.signals[i] for i in found.values()]
            if any((signal.samples_per_frame or 1) != per_frame for signal in chosen):
                raise InputError(part_path, "its sampling rate differs from the record's")
            calibrated &= all(signal.adc_gain for signal in chosen)
            if found:
                fetch = _fetcher(part_path, part, list(found.values()))
                pieces.append(Piece(start, frames * per_frame, fetch, list(found)))
        start += (frames or 0) * per_frame
    limits.check_extent(path, fs_hz, start)

    whole = isinstance(header, wfdb.SingleSegmentHeader)
    notes = leads.notes
    if header.base_time and not header.base_date:
        notes += (f"The recording started at {header.base_time:%H:%M:%S}, on an unstated day.",)
    origin = Origin(
        path,
        "WFDB",
        companions=tuple(file for file in dict.fromkeys(files) if file != path),
        identity=_identity(header.comments),
        acquired_at=header.base_datetime,
        notes=notes,
    )
    fetch = pieces[0].fetch if whole else joined(pieces, len(leads.names))
    return Recording(origin, fs_hz, leads.names, start, fetch, calibrated)


def _header(path: Path) -> wfdb.SingleSegmentHeader | wfdb.MultiSegmentHeader:
    limits.check_count(path, path.stat().st_size, limits.MAX_HEADER_BYTES, "bytes of header")
    if path.suffix != ".hea":
        raise InputError(path, "it is a WFDB header, so its name must end in .hea")
    try:
        header = wfdb.read_header(path.absolute())
    except Exception as error:
        raise InputError(path, f"its WFDB header is damaged ({error})") from error
    limits.check_count(path, header.n_signals, limits.MAX_CHANNELS, "channels")
    return header


def _beside(path: Path, name: str) -> Path:
    """A file that the header names, which must be in the header's own folder."""
    if not _PLAIN_NAME.fullmatch(name):
        raise InputError(path, f"it names {name!r}, which is not a file in its own folder")
    if not path.with_name(name).is_file():
        raise InputError(path, f"it needs the file {name}, which is not in its folder")
    return path.with_name(name)


def _segments(
    path: Path, header: wfdb.SingleSegmentHeader | wfdb.MultiSegmentHeader
) -> list[tuple[Path, int | None, wfdb.SingleSegmentHeader | None]]:
    """Each segment's file, length in frames if it is stated, and header unless it is a gap."""
    if isinstance(header, wfdb.SingleSegmentHeader):
        return [(path, header.n_frames or None, header)]
    limits.check_count(path, len(header.segments), limits.MAX_SEGMENTS, "segments")
    segments: list[tuple[Path, int | None, wfdb.SingleSegmentHeader | None]] = []
    for segment in header.segments:
        if segment.name == "~":
            segments.append((path, segment.n_frames, None))
            continue
        part_path = _beside(path, f"{segment.name}.hea")
        part = _header(part_path)
        if not isinstance(part, wfdb.SingleSegmentHeader):
            raise InputError(path, f"its segment {segment.name} has segments of its own")
        if part.fs != header.fs:
            raise InputError(part_path, "its sampling rate differs from the record's")
        segments.append((part_path, segment.n_frames, part))
    return segments


def _signal_files(header: wfdb.SingleSegmentHeader) -> dict[str, list[wfdb.SignalHeader]]:
    files: dict[str, list[wfdb.SignalHeader]] = {}
    for signal in header.signals:
        if signal.format != "0":
            files.setdefault(signal.file_name or "", []).append(signal)
    return files


def _frames(path: Path, header: wfdb.SingleSegmentHeader, promised: int | None) -> int:
    """The number of frames, once every signal file is known to hold them."""
    lengths = []
    for name, signals in _signal_files(header).items():
        file, first = _beside(path, name), signals[0]
        if first.format in _FLAC:
            held = _flac_samples(path, file) // (first.samples_per_frame or 1)
        elif size := (_SAMPLE_BYTES | _SAMPLE_BYTES_PACKED).get(first.format or ""):
            per_frame = sum(signal.samples_per_frame or 1 for signal in signals)
            held = int((file.stat().st_size - (first.byte_offset or 0)) / size) // per_frame
        else:
            raise InputError(path, f"its sample format, {first.format}, is not one of WFDB's")
        limits.check_whole(path, held, promised or 1, f"its signal file {name}")
        lengths.append(held)
    return promised or min(lengths, default=0)


def _flac_samples(path: Path, file: Path) -> int:
    """What a FLAC file holds, proved by decoding its last sample."""
    import soundfile

    try:
        with soundfile.SoundFile(file) as sound:
            sound.seek(sound.frames - 1)
            return sound.frames * len(sound.read(1))
    except soundfile.SoundFileError as error:
        raise InputError(path, f"its signal file {file.name} is truncated or not FLAC") from error


def _fetcher(path: Path, header: wfdb.SingleSegmentHeader, indices: Sequence[int]) -> Fetch:
    """Formats 16 and 212, which hold nearly every Holter, get a decoder twice as quick."""
    signals = [header.signals[i] for i in indices]
    to_mv = [millivolts(signal.units or "mV") or 1.0 for signal in signals]
    gains = [signal.adc_gain or _DEFAULT_GAIN for signal in signals]
    if not all(1e-12 < abs(gain) < 1e15 for gain in gains):
        raise InputError(path, "its WFDB header gives an impossible gain")
    first = signals[0]
    stored = [i for i, other in enumerate(header.signals) if other.file_name == first.file_name]
    plain = all(
        header.signals[i].format == first.format
        and (header.signals[i].samples_per_frame or 1) == 1
        and not header.signals[i].skew
        for i in stored
    )
    if not (plain and first.format in ("16", "212") and set(indices) <= set(stored)):
        return partial(_fetch_by_library, path.absolute(), indices, first, to_mv)

    file, offset = path.with_name(first.file_name or ""), first.byte_offset or 0
    width, columns = len(stored), [stored.index(i) for i in indices]
    zeros, steps = [signal.baseline or 0 for signal in signals], np.divide(to_mv, gains)
    decode, missing = (_format_16, -32768) if first.format == "16" else (_format_212, -2048)

    def fetch(start: int, stop: int) -> NDArray[np.float32]:
        digital = decode(file, offset, start * width, (stop - start) * width)
        return to_physical([digital[column::width] for column in columns], zeros, steps, missing)

    return fetch


def _format_16(file: Path, offset: int, first: int, count: int) -> NDArray[np.int16]:
    return read_bytes(file, offset + 2 * first, 2 * count).view("<i2")


def _format_212(file: Path, offset: int, first: int, count: int) -> NDArray[np.int16]:
    """Two 12-bit samples in three bytes; the middle byte holds the high bits of both."""
    skip = first % 2
    pairs = (skip + count + 1) // 2
    data = read_bytes(file, offset + first // 2 * 3, (3 * (skip + count) + 1) // 2)
    data = np.append(data, np.uint8(0))
    samples = np.empty((pairs, 2), np.int16)
    samples[:, 0] = np.ndarray(pairs, "<i2", data, 0, (3,)) << 4 >> 4
    second = np.ndarray(pairs, ">i2", data, 1, (3,))
    samples[:, 1] = (second >> 4 & -256) | (second & 255)
    return samples.ravel()[skip : skip + count]


def _fetch_by_library(
    path: Path,
    indices: Sequence[int],
    first: wfdb.SignalHeader,
    to_mv: Sequence[float],
    start: int,
    stop: int,
) -> NDArray[np.float32]:
    per_frame = first.samples_per_frame or 1
    frame, into = divmod(start, per_frame)
    try:
        record = wfdb.read_record(
            path,
            layout="expanded",
            start=frame,
            stop=-(-stop // per_frame),
            channels=indices,
            resolution=32,
        )
    except Exception as error:
        raise InputError(path, f"its samples could not be decoded ({error})") from error
    return to_physical(record.signals.values, 0, to_mv)[:, into : into + stop - start]


def _identity(comments: Sequence[str]) -> Identity:
    """From comments such as `Name: Ada Example`, `<sex>: F`, or MIT-BIH's `69 M`."""
    text = "\n".join(comment.strip() for comment in comments)

    def field(name: str) -> str:
        found = re.search(rf"(?:^|<)(?:{name})>?:[ \t]*([^<\n]*)", text, re.I | re.M)
        return found[1].strip() if found else ""

    age_and_sex = re.match(r"(?:\d+|\?) ([MF])\b", text)
    return Identity(
        name=field("name|patient name"),
        patient_id=field("patient[ _]?id"),
        birth_date=parse_day(field("date of birth|birth date|dob")),
        sex=age_and_sex[1] if age_and_sex else sex_code(field("sex|gender")),
    )
