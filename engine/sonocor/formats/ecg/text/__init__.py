"""CSV and other text: a row a sample, with a time column or a stated or given rate.

This covers the exports of Apple Watch, Polar Sensor Logger, OpenSignals and PhysioNet.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import Origin, ReadOptions
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.lazy import with_gaps
from sonocor.formats.ecg.leads import Leads, choose_leads
from sonocor.formats.ecg.loaded import loaded
from sonocor.formats.ecg.sniff import why_unread
from sonocor.formats.ecg.text.heading import Heading, read_heading
from sonocor.formats.ecg.text.layout import Layout, find_layout
from sonocor.formats.ecg.text.timing import timing
from sonocor.formats.recording import Recording


def holds_ecg(path: Path) -> bool:
    """Whether the file starts like a table of numbers with a column that could be an ECG."""
    layout = find_layout(path)
    if layout is None:
        return False
    heading = read_heading(layout)
    try:
        _leads(layout, heading)
    except InputError:
        return heading.format != "CSV"
    return True


def read(path: Path, options: ReadOptions) -> Recording:
    limits.check_count(path, path.stat().st_size, limits.MAX_TEXT_BYTES, "bytes")
    layout = find_layout(path)
    if layout is None:
        raise InputError(path, why_unread(path, "text with no column of samples"))
    heading = read_heading(layout)
    leads = _leads(layout, heading)
    if not heading.clock and not heading.fs_hz:
        limits.given_rate(path, options)
    columns = [list(heading.channels)[i] for i in leads.indices]
    times, values = _values(layout, heading, columns)
    for row, column in zip(values, columns, strict=True):
        if column in heading.scales:
            zero, step = heading.scales[column]
            row[:] = (row - zero) * step

    timed = None
    if heading.clock:
        timed = timing(path, times, heading.clock.seconds, heading.fs_hz or options.fs_hz)
    fs_hz = timed.fs_hz if timed else heading.fs_hz or limits.given_rate(path, options)
    if heading.fs_hz and abs(heading.fs_hz / fs_hz - 1) > 0.01:
        raise InputError(
            path, f"it states {heading.fs_hz:g} Hz, but its time column gives {fs_hz:.4g} Hz"
        )
    notes = timed.notes if timed else ()
    origin = Origin(path, heading.format, (), heading.identity, heading.acquired_at, notes)
    recording = loaded(origin, fs_hz, leads, list(values))
    if timed and len(timed.runs) > 1:
        fetch, n_samples = with_gaps(recording.fetch, timed.runs, len(values))
        limits.check_gaps(path, fs_hz, n_samples, recording.n_samples)
        return replace(recording, fetch=fetch, n_samples=n_samples)
    return recording


def _leads(layout: Layout, heading: Heading) -> Leads:
    only_numbers = len(layout.parsers) >= sum(map(bool, layout.rows[0]))
    few = len(heading.channels) <= (2 if heading.clock else 1)
    return choose_leads(layout.path, list(heading.channels.values()), any_name=only_numbers and few)


def _values(
    layout: Layout, heading: Heading, columns: list[int]
) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    """The times if there are any, and leads by samples, without the rows that are no sample."""
    clock = [heading.clock.column] if heading.clock else []
    times, parts, count = [], [], 0
    for chunk in layout.chunks(clock + columns):
        if clock:
            chunk = chunk[np.abs(chunk[:, 0]) < 1e20]
            times.append(chunk[:, 0].copy())
        parts.append(chunk[:, len(clock) :].T.astype(np.float32))
        count += parts[-1].size
        limits.check_count(layout.path, count, limits.MAX_LOADED_SAMPLES, "samples or more")
    values = np.hstack(parts)
    return (np.concatenate(times), values) if clock else (np.empty(0), values)
