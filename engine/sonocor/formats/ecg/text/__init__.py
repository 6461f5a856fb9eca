"""CSV and other text: a row a sample, with a time column or a stated or given rate."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import Origin, ReadOptions
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.heartbeat import stretches
from sonocor.formats.ecg.lazy import Run, with_gaps
from sonocor.formats.ecg.lead_names import Named, millivolts
from sonocor.formats.ecg.leads import choose_leads, could_be_ecg
from sonocor.formats.ecg.sniff import why_unread
from sonocor.formats.ecg.text.cells import whole_number
from sonocor.formats.ecg.text.heading import Heading, plain_heading
from sonocor.formats.ecg.text.labchart import labchart, labchart_timing
from sonocor.formats.ecg.text.layout import Layout, find_layout
from sonocor.formats.ecg.text.makers import acqknowledge, apple_watch, opensignals
from sonocor.formats.ecg.text.table import Table
from sonocor.formats.ecg.text.timing import Timing, counted_runs, timing
from sonocor.formats.recording import Recording

_MAKERS = (opensignals, labchart, acqknowledge, apple_watch)
_LIKELY = (Named.LEAD, Named.NOTHING)
_ROWS_OF_A_SIGNAL = 200


def holds_ecg(path: Path) -> bool:
    """Whether the file starts like a table of samples, whether or not they prove an ECG."""
    layout = find_layout(path)
    if layout is None:
        return False
    heading = _heading(layout)
    possible = list(filter(could_be_ecg, heading.channels.values()))
    if heading.fs_hz or any(c.named in _LIKELY or millivolts(c.unit) for c in possible):
        return True
    timed = heading.clock and not heading.clock.counts
    long = len(layout.rows) >= _ROWS_OF_A_SIGNAL
    return bool(heading.channels and long and (timed or (possible and layout.only_numbers)))


def read(path: Path, options: ReadOptions) -> Recording:
    limits.check_count(path, path.stat().st_size, limits.MAX_TEXT_BYTES, "bytes")
    layout = find_layout(path)
    if layout is None:
        raise InputError(path, why_unread(path, "text with no column of samples"))
    heading = _heading(layout)
    channels = heading.channels
    columns = [c for c, channel in channels.items() if options.channels or could_be_ecg(channel)]
    if not columns:
        choose_leads(path, list(channels.values()), options)  # which says why there is none
    if not heading.fs_hz and (not heading.clock or heading.clock.counts):
        limits.given_rate(path, options)
    named = [c for c in columns if channels[c].named is Named.LEAD]
    # A converter's raw steps are whole numbers, so in them 29,538 has a thousands mark.
    layout = replace(layout, parsers=layout.parsers | dict.fromkeys(heading.scales, whole_number))
    table = Table(layout, heading, columns, strict=named or columns)

    timed = _timing(layout, heading, table, options)
    fs_hz = timed.fs_hz or heading.fs_hz or limits.given_rate(path, options)
    if heading.fs_hz and abs(heading.fs_hz / fs_hz - 1) > 0.01:
        raise InputError(
            path, f"it states {heading.fs_hz:g} Hz, but its time column gives {fs_hz:.4g} Hz"
        )
    n_rows = sum(run.length for run in timed.runs)
    limits.check_extent(path, fs_hz, n_rows)

    def fetch(chosen: list[int], to_mv: list[float], start: int, stop: int) -> NDArray[np.float32]:
        values = table.fetch([columns.index(column) for column in chosen], start, stop)
        for row, column, scale in zip(values, chosen, to_mv, strict=True):
            zero, step = heading.scales.get(column, (0.0, 1.0))
            row -= zero
            row *= step * scale
        return values

    def peek(column: int) -> list[NDArray[np.floating]]:
        return stretches(partial(fetch, [column], [1.0]), n_rows * (column in columns), fs_hz)

    offered = [replace(ch, fs_hz=fs_hz, peek=partial(peek, c)) for c, ch in channels.items()]
    leads = choose_leads(path, offered, options)
    chosen = [list(channels)[i] for i in leads.indices]
    origin = Origin(
        path, heading.format, (), heading.identity, heading.acquired_at, timed.notes, heading.exam
    )
    recording = leads.recording(origin, fs_hz, n_rows, partial(fetch, chosen, list(leads.to_mv)))
    return with_gaps(replace(recording, recorder=heading.recorder), timed.runs)


def _heading(layout: Layout) -> Heading:
    return next(filter(None, (maker(layout) for maker in _MAKERS)), None) or plain_heading(layout)


def _timing(layout: Layout, heading: Heading, table: Table, options: ReadOptions) -> Timing:
    path, clock = layout.path, heading.clock
    if heading.aside:
        return labchart_timing(layout, table.asides, table.stamps, table.n_rows)
    if not clock or not table.pace or len(table.stamps) < 2:
        return Timing(None, [Run(0, 0, table.n_rows)])
    if clock.counts:
        return Timing(None, counted_runs(path, table.stamps, table.n_rows))
    expected_hz = heading.fs_hz or options.fs_hz
    return timing(path, table.stamps, table.pace, table.n_rows, clock.seconds, expected_hz)
