"""The leads of an SCP-ECG file (sections 2 to 6), with each of its compressions undone.

Carts depart from the standard in many ways. A compression that cannot be undone with certainty is
refused, as what is left of it still looks like an ECG.
"""

import struct
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.heartbeat import Look, look_of
from sonocor.formats.ecg.lead_names import CODED_LEADS
from sonocor.formats.ecg.loaded import Trace
from sonocor.formats.ecg.scp import huffman

HUFFMAN, LEADS, QRS_PLACES, REFERENCE_BEAT, RHYTHM = 2, 3, 4, 5, 6
_MOST_PADDING = 16
_SUBTRACTED = 1
_MOST_QRS = 1000
_DECIMATIONS = (1, 2, 3, 4)
_ADVICE = "export it uncompressed, or as XML or DICOM"
_BAD_BIMODAL = f"its bimodal compression is not laid out as SCP-ECG requires; {_ADVICE}"
Values = NDArray[np.float64]


@dataclass(frozen=True)
class _Stored:
    """Section 5 or 6: each lead's values, still as differences, and with their padding."""

    step_nv: int
    interval_us: int
    differences: int
    bimodal: bool
    leads: list[NDArray[np.int64]]

    def samples(self, lead: int, count: int) -> Values:
        """In nV. Carts take their differences in 16 bits, so the sums wrap round."""
        values = self.leads[lead][:count].copy()
        if self.differences == 2:
            values[1:2] -= 2 * values[:1]
        for _ in range(self.differences):
            values = np.cumsum(values)
        return values.astype(np.int16).astype(float) * (self.step_nv or 1)


@dataclass(frozen=True)
class _Places:
    """Section 4. Its samples count from 1, and a zone includes its last.

    `subtracted` has the first sample, the fiducial and the last sample of each QRS that had the
    reference beat taken from it. `protected` are the zones in which every sample was kept.
    """

    beat_fiducial: int = 0
    subtracted: tuple[tuple[int, ...], ...] = ()
    protected: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def of(cls, path: Path, section: bytes) -> "_Places":
        if not section:
            return cls()
        _, beat_fiducial, count = struct.unpack_from("<3H", section)
        limits.check_count(path, count, _MOST_QRS, "QRS complexes")
        complexes = [struct.unpack_from("<H3I", section, 6 + 14 * i) for i in range(count)]
        zones = section[6 + 14 * count :][: 8 * count]
        return cls(
            beat_fiducial,
            tuple(each[1:] for each in complexes if each[0] == 0),
            tuple(struct.iter_unpack("<2I", zones)) if len(zones) == 8 * count else (),
        )


def rhythm(path: Path, sections: dict[int, bytes]) -> tuple[list[Trace], tuple[str, ...]]:
    """The leads, and notes on them."""
    count, flags = sections[LEADS][:2].ljust(2, b"\0")
    table = [struct.unpack_from("<IIB", sections[LEADS], 2 + 9 * i) for i in range(count)]
    stored, is_residual = _stored(path, sections, RHYTHM, count), bool(flags & _SUBTRACTED)
    places = _Places.of(path, sections.get(QRS_PLACES, b"") * (is_residual or stored.bimodal))
    subtracted = is_residual and bool(places.subtracted)
    beat = _reference_beat(path, sections, stored, subtracted)
    interval_us = (beat or stored).interval_us
    if not table or not interval_us:
        raise InputError(path, "it lists no lead, or gives no sampling interval")
    fs_hz, decimation = round(1e6 / interval_us, 3), stored.interval_us // interval_us
    limits.check_extent(path, fs_hz, 1)

    starts, lengths = [first for first, *_ in table], [end - first + 1 for first, end, _ in table]
    notes: tuple[str, ...] = ()
    believed = decimation > 1 or all(map(_fits, stored.leads, lengths))
    if not believed:
        if stored.bimodal:
            raise InputError(path, _BAD_BIMODAL)
        starts, lengths = [1] * count, [min(map(len, stored.leads))] * count
        held = limits.span_text(lengths[0] / fs_hz)
        notes += (f"The file's table of leads gives a wrong length. The {held} it holds is read.",)
    limits.check_count(
        path, count * (max(starts) + max(lengths)), limits.MAX_LOADED_SAMPLES // 8, "samples"
    )

    traces, unit = [], "nV" if stored.step_nv else ""
    for i, (start, length, (*_, code)) in enumerate(zip(starts, lengths, table, strict=True)):
        if decimation == 1:
            samples = stored.samples(i, length)
        elif start <= 1:
            samples = _undecimated(path, stored, i, length, decimation, places)
        else:
            raise InputError(path, _BAD_BIMODAL)
        if beat and subtracted:
            _add_beats(path, samples, beat.samples(i, len(beat.leads[i])), places, max(start, 1))
        traces.append(Trace(CODED_LEADS.get(code, ""), unit, fs_hz, samples, start - min(starts)))
    doubtful = not believed or (is_residual and not subtracted)
    if doubtful and not any(map(_has_heartbeats, traces)):
        raise InputError(path, "its samples are not laid out as SCP-ECG requires, or are damaged")
    if decimation > 1:
        notes += (
            f"Between QRS complexes the cart kept only {fs_hz / decimation:g} samples a second.",
        )
    return traces, notes


def _reference_beat(
    path: Path, sections: dict[int, bytes], stored: _Stored, subtracted: bool
) -> _Stored | None:
    """Where the rhythm needs it: to be added back, or for the rate before decimation."""
    if not sections.get(REFERENCE_BEAT) or not (subtracted or stored.bimodal):
        if subtracted:
            raise InputError(path, "it lacks the reference beat that was taken from its rhythm")
        return None
    beat = _stored(path, sections, REFERENCE_BEAT, len(stored.leads))
    if stored.interval_us not in [times * beat.interval_us for times in _DECIMATIONS]:
        raise InputError(path, f"its reference beat and its rhythm differ in rate; {_ADVICE}")
    if subtracted and bool(beat.step_nv) != bool(stored.step_nv):
        raise InputError(path, f"only one of its reference beat and rhythm has a scale; {_ADVICE}")
    return beat


def _stored(path: Path, sections: dict[int, bytes], number: int, count: int) -> _Stored:
    section = sections[number]
    step_nv, interval_us, differences, bimodal, *sizes = struct.unpack_from(
        f"<2H2B{count}H", section
    )
    if differences > 2:
        raise InputError(path, "its samples are coded in a way that SCP-ECG does not have")
    at = 6 + 2 * count
    limits.check_whole(path, len(section) - at, sum(sizes), "its waveform")
    tables = huffman.tables(sections[HUFFMAN]) if sections.get(HUFFMAN) else []
    limits.check_count(path, sum(sizes), limits.MAX_CART_SAMPLES, "bytes of samples")
    found = _Stored(step_nv, interval_us, differences, bool(bimodal), [])
    leads: list[NDArray[np.int64]] = []
    for size in sizes:
        data, at = section[at : at + size], at + size
        values = huffman.decode(data, tables) if tables else np.frombuffer(data, "<i2", size // 2)
        leads.append(np.array(values, np.int64))
        limits.check_count(path, sum(map(len, leads)), limits.MAX_CART_SAMPLES, "samples or more")
    return replace(found, leads=leads)


def _fits(values: NDArray[np.int64], length: int) -> bool:
    """Whether a lead has this many values, and then only padding."""
    return 0 < length <= len(values) and not values[length + _MOST_PADDING :].any()


def _has_heartbeats(trace: Trace) -> bool:
    start = trace.samples[: round(10 * trace.fs_hz)].astype(float)
    return look_of([start], trace.fs_hz) is Look.HEARTBEATS


def _add_beats(
    path: Path, samples: Values, beat: Values, places: _Places, first_sample: int
) -> None:
    """Put the reference beat back wherever it was subtracted, fiducial on fiducial."""
    for start, fiducial, end in places.subtracted:
        beat_start = fiducial - places.beat_fiducial + 1
        if not max(start, beat_start) <= fiducial <= min(end, beat_start + len(beat) - 1):
            raise InputError(path, f"its reference beat does not fit its QRS zones; {_ADVICE}")
        first = max(start, first_sample, beat_start)
        stop = min(end + 1, first_sample + len(samples), beat_start + len(beat))
        if first < stop:
            part = beat[first - beat_start : stop - beat_start]
            samples[first - first_sample : stop - first_sample] += part


def _undecimated(
    path: Path, stored: _Stored, lead: int, length: int, decimation: int, places: _Places
) -> Values:
    """Bimodal compression keeps every sample of each QRS, and between them the mean of a few."""
    times, at = [], 0
    for first, last in [*places.protected, (length + 1, length)]:
        uneven = (first - 1 - at) % decimation and last < length
        if not at <= first - 1 <= last <= length or uneven:
            raise InputError(path, _BAD_BIMODAL)
        times += [np.arange(at, first - decimation, decimation) + (decimation - 1) / 2]
        times += [np.arange(first - 1, last, dtype=float)]
        at = last
    known = np.concatenate(times)
    if not _fits(stored.leads[lead], len(known)):
        raise InputError(path, _BAD_BIMODAL)
    return np.interp(np.arange(length), known, stored.samples(lead, len(known)))
