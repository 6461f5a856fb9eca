"""ISHNE 1.0 Holter files (Badilini 1998), read a stretch at a time."""

import struct
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import Identity, Origin, ReadOptions
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.details import full_name, parse_day, parse_moment
from sonocor.formats.ecg.lazy import read_bytes, to_physical
from sonocor.formats.ecg.leads import Channel, choose_leads
from sonocor.formats.ecg.sniff import head
from sonocor.formats.recording import STANDARD_LEADS, Recording

_HEADER_BYTES = 522
_LEAD_CODES = dict(enumerate(("X", "Y", "Z", *STANDARD_LEADS, "ES", "AS", "AI"), 2))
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
    limits.check_extent(path, fs_hz, n_samples)
    limits.check_whole(path, held // width, n_samples)
    leads = choose_leads(
        path,
        [
            Channel(_LEAD_CODES.get(code, ""), "nV" if step > 0 else "")
            for code, step in zip(codes, steps_nv, strict=True)
        ],
        all_ecg=True,
    )
    steps = [max(steps_nv[i], 1) * mv for i, mv in zip(leads.indices, leads.to_mv, strict=True)]

    def fetch(start: int, stop: int) -> NDArray[np.float32]:
        digital = read_bytes(path, offset + 2 * width * start, 2 * width * (stop - start))
        return to_physical(
            [digital.view("<i2")[i::width] for i in leads.indices], 0, steps, _LEAD_FAULT
        )

    origin = Origin(
        path, "ISHNE", identity=_identity(header), acquired_at=_start(header), notes=leads.notes
    )
    return Recording(origin, float(fs_hz), leads.names, n_samples, fetch, leads.calibrated)


def _triple(header: bytes, offset: int) -> str:
    return " ".join(map(str, struct.unpack_from("<3h", header, offset)))


def _start(header: bytes) -> datetime | None:
    return parse_moment(f"{_triple(header, 138)} {_triple(header, 150)}", "%d %m %Y %H %M %S")


def _identity(header: bytes) -> Identity:
    first, last, patient_id = (
        field.partition(b"\0")[0].decode("latin-1").strip()
        for field in struct.unpack_from("40s40s20s", header, 28)
    )
    return Identity(
        full_name(first, last),
        patient_id,
        parse_day(_triple(header, 132), "%d %m %Y"),
        {b"\1\0": "M", b"\2\0": "F"}.get(header[128:130], ""),
    )
