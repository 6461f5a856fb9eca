"""ISHNE 1.0 Holter files (Badilini 1998), read a stretch at a time."""

import struct
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import ExamDetails, Identity, Origin, ReadOptions
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.details import parse_day, parse_moment, person
from sonocor.formats.ecg.lazy import read_bytes, to_physical
from sonocor.formats.ecg.leads import Channel, choose_leads
from sonocor.formats.ecg.sniff import head
from sonocor.formats.recorder import Recorder
from sonocor.formats.recording import STANDARD_LEADS, Recording
from sonocor.formats.table import decoded

_HEADER_BYTES = 522
_LEAD_CODES = dict(enumerate(("X", "Y", "Z", *STANDARD_LEADS, "ES", "AS", "AI"), 2))
_PACEMAKER_CODES = range(1, 6)
_LEAD_FAULT = -32768


def read(path: Path, options: ReadOptions) -> Recording:
    header = head(path, _HEADER_BYTES)
    if len(header) < _HEADER_BYTES:
        raise InputError(path, "the file is truncated inside its ISHNE header")
    n_samples, _, offset = struct.unpack_from("<3i", header, 14)
    (width,) = struct.unpack_from("<h", header, 156)
    (fs_hz,) = struct.unpack_from("<h", header, 272)
    if not 1 <= width <= 12 or offset < _HEADER_BYTES:
        raise InputError(path, f"its ISHNE header is damaged: {width} leads from byte {offset}")
    codes = struct.unpack_from(f"<{width}h", header, 158)
    steps_nv = struct.unpack_from(f"<{width}h", header, 206)

    held = (path.stat().st_size - offset) // 2
    if n_samples == held:  # some recorders count the samples of all the leads together
        n_samples //= width
    n_samples = n_samples or held // width  # the recorder never closed the file
    limits.check_extent(path, fs_hz, n_samples)
    notes = limits.shortfall(path, held // width, n_samples, fs_hz)
    channels = [
        Channel(_LEAD_CODES.get(code, ""), "nV" if step > 0 else "")
        for code, step in zip(codes, steps_nv, strict=True)
    ]
    leads = choose_leads(path, channels, options, all_ecg=True)
    steps = [max(steps_nv[i], 1) * mv for i, mv in zip(leads.indices, leads.to_mv, strict=True)]

    def fetch(start: int, stop: int) -> NDArray[np.float32]:
        digital = read_bytes(path, offset + 2 * width * start, 2 * width * (stop - start))
        return to_physical(
            [digital.view("<i2")[i::width] for i in leads.indices], 0, steps, _LEAD_FAULT
        )

    exam = ExamDetails(device=_text(header, 232, 40))
    origin = Origin(path, "ISHNE", (), _identity(header), _start(header), notes, exam)
    recording = leads.recording(origin, fs_hz, min(n_samples, held // width), fetch)
    paced = struct.unpack_from("<h", header, 230)[0] in _PACEMAKER_CODES
    return replace(recording, recorder=Recorder(pacemaker=paced))


def _triple(header: bytes, offset: int) -> str:
    return " ".join(map(str, struct.unpack_from("<3h", header, offset)))


def _start(header: bytes) -> datetime | None:
    return parse_moment(f"{_triple(header, 138)} {_triple(header, 150)}", "%d %m %Y %H %M %S")


def _text(header: bytes, offset: int, length: int) -> str:
    return decoded(header[offset : offset + length].partition(b"\0")[0]).strip()


def _identity(header: bytes) -> Identity:
    return person(
        _text(header, 28, 40),
        _text(header, 68, 40),
        _text(header, 108, 20),
        parse_day(_triple(header, 132), "%d %m %Y"),
        {b"\1\0": "M", b"\2\0": "F"}.get(header[128:130], ""),
    )
