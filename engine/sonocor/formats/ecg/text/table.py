"""The rows of a text file, read a block at a time so that a week of them fits in memory.

Opening counts the lines of each block and reads its first time. A block whose lines just fill
the time until the next has no gap and nothing but rows, so it is parsed only when it is wanted.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.lazy import read_bytes
from sonocor.formats.ecg.text.blocks import BlockParser, Parsed
from sonocor.formats.ecg.text.cells import parsed, split
from sonocor.formats.ecg.text.heading import Heading
from sonocor.formats.ecg.text.layout import Layout
from sonocor.formats.ecg.text.stamps import COUNTING, Pace, Stamps, pace_of
from sonocor.formats.table import decoded

BLOCK_BYTES = 2**20
_OPENING_BLOCKS = 8
"""These are always parsed on opening: they give the pace, and are the whole of most files."""
_CACHED_BLOCKS = 48
_MOST_STRAY_SAMPLES = 0.75
_NEWLINE, _RETURN, _FIRST_LETTER = 10, 13, ord("A")


@dataclass(frozen=True)
class _Block:
    """Whole lines, from line number `line`. It is `plain` if each of them is a row."""

    offset: int
    size: int
    line: int
    lines: int
    first_time: float
    plain: bool


class Table:
    """The `columns` of a file. Text in a `strict` one is refused, unless it follows all the rows.

    `stamps` has the clock's times at enough rows to show every gap, and `pace` their pace.
    `asides` are the headings of further blocks, each with the row that follows it.
    """

    def __init__(
        self, layout: Layout, heading: Heading, columns: Sequence[int], strict: Sequence[int]
    ) -> None:
        self._layout, self._clock = layout, heading.clock
        clock = (heading.clock.column,) if heading.clock else ()
        untimed = BlockParser(layout, tuple(columns), frozenset(strict), bool(clock), heading.aside)
        self._parse_plain = untimed
        self._parse = replace(
            untimed, columns=(*clock, *columns), strict=frozenset((*clock, *strict))
        )
        self._all_stamped = bool(clock) and len(layout.sample(*clock)) > len(layout.rows) / 2
        self._read, size = _source(layout)
        self._blocks = list(self._survey(size))
        self._opening: list[NDArray[np.float32]] = []
        self._later = lru_cache(_CACHED_BLOCKS)(self._later_block)
        self._starts = [0]
        self.asides: list[tuple[int, str]] = []
        self.pace: Pace | None = None
        self.stamps = Stamps.joined(self._index())

    @property
    def n_rows(self) -> int:
        return self._starts[-1]

    def fetch(self, places: Sequence[int], start: int, stop: int) -> NDArray[np.float32]:
        """The columns at these `places` among `columns`, by rows. A new array."""
        parts = []
        for number in range(
            bisect_right(self._starts, start) - 1, bisect_right(self._starts, stop - 1)
        ):
            values = self._opening[number] if number < len(self._opening) else self._later(number)
            first = self._starts[number]
            parts.append(values[:, max(start - first, 0) : stop - first][list(places)])
        return np.hstack(parts)

    def _survey(self, size: int) -> Iterator[_Block]:
        layout = self._layout
        start = self._read(0, min(size, BLOCK_BYTES)).tobytes()
        offset = sum(len(title) + 1 for title in start.split(b"\n", len(layout.titles))[:-1])
        line = len(layout.titles) + 1
        while offset < size:
            data = self._read(offset, min(BLOCK_BYTES, size - offset))
            if length := self._whole_lines(data, last=offset + len(data) == size):
                data = data[:length]
            elif offset + len(data) < size:
                raise InputError(layout.path, f"line {line} is longer than {BLOCK_BYTES >> 10} kB")
            else:
                return
            lines = int(np.count_nonzero(data == _NEWLINE))
            plain = not self._clock and _only_numbers(data, layout.delimiter)
            yield _Block(offset, length, line, lines, self._first_time(data), plain)
            offset, line = offset + length, line + lines

    def _whole_lines(self, data: NDArray[np.uint8], last: bool) -> int:
        """The bytes up to the last line's end. A file's last line needs none, unless it is cut."""
        tail = data[-(2**16) :].tobytes()
        ended = tail.rfind(b"\n") + 1
        cells = split(decoded(tail[ended:]), self._layout.delimiter) if last else []
        if len(cells) > max(self._layout.parsers):
            return len(data)
        return ended and len(data) - len(tail) + ended

    def _first_time(self, data: NDArray[np.uint8]) -> float:
        if not self._clock:
            return math.nan
        layout, column = self._layout, self._clock.column
        line = decoded(data[:4096].tobytes().partition(b"\n")[0])
        return (
            parsed(split(line, layout.delimiter), {column: layout.parsers[column]}) or [math.nan]
        )[0]

    def _index(self) -> list[Stamps]:
        """Count each block's rows and gather the stamps, parsing only where that is needed."""
        stamps = [Stamps(np.empty(0, np.int64), np.empty(0))]
        text_above = None
        for number in range(len(self._blocks)):
            if number == _OPENING_BLOCKS:
                self._find_pace(Stamps.joined(stamps))
            block, first = self._blocks[number], self.n_rows
            if number < _OPENING_BLOCKS or not block.plain or number == len(self._blocks) - 1:
                self._blocks[number] = block = replace(block, plain=False)
                found = self._parsed(block)
                times, values = self._times_and_values(found)
                self.asides += [(first + row, line) for row, line in found.asides]
                limits.check_count(
                    self._layout.path, len(self.asides), limits.MAX_MARKS, "headings"
                )
                count, stray = len(values.T), found.stray and self._stray(block, found.stray)
            else:
                times, count, stray = np.array([block.first_time]), block.lines, None
            if text_above and count:
                raise text_above
            text_above = text_above or stray
            if number < _OPENING_BLOCKS:
                self._opening.append(values)
            rows = np.flatnonzero(np.isfinite(times))
            part = Stamps(first + rows, times[rows])
            stamps.append(part.thinned(self.pace) if self.pace else part)
            self._starts.append(first + count)
        if len(self._blocks) <= _OPENING_BLOCKS:
            self._find_pace(Stamps.joined(stamps))
        return stamps

    def _find_pace(self, stamps: Stamps) -> None:
        """Set the pace, and mark the later blocks that keep it exactly as plain."""
        if not self._clock:
            return
        self.pace = pace = COUNTING if self._clock.counts else pace_of(stamps)
        later = self._blocks[_OPENING_BLOCKS:]
        if not pace or len(later) < 2 or len(stamps.of_packets(pace.period)) < 0.9 * self.n_rows:
            return
        spans = np.diff([block.first_time for block in later])
        lines = np.array([block.lines for block in later[:-1]])
        keeping = np.abs(spans / lines / pace.period - 1) < 0.01
        if keeping.any():
            period = np.quantile((spans / lines)[keeping], 0.5, method="lower")
            for number in np.flatnonzero(np.abs(spans / period - lines) < _MOST_STRAY_SAMPLES):
                self._blocks[_OPENING_BLOCKS + number] = replace(later[number], plain=True)

    def _parsed(self, block: _Block) -> Parsed:
        parse = self._parse_plain if block.plain else self._parse
        found = parse(self._read(block.offset, block.size).tobytes())
        if found.stray and (found.broken or block.plain):
            raise self._stray(block, found.stray)
        return found

    def _stray(self, block: _Block, stray: tuple[int, str]) -> InputError:
        cause = f"line {block.line + stray[0]} is not numbers: {stray[1][:40]!r}"
        return InputError(self._layout.path, cause)

    def _times_and_values(self, found: Parsed) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
        """Where every sample has a time, a row without one is a total or the like."""
        if not self._clock:
            return np.empty(0), _samples(found.values)
        times = np.where(np.abs(found.values[:, 0]) < 1e20, found.values[:, 0], np.nan)
        kept = np.isfinite(times) if self._all_stamped else slice(None)
        return times[kept], _samples(found.values[kept, 1:])

    def _later_block(self, number: int) -> NDArray[np.float32]:
        block, count = self._blocks[number], self._starts[number + 1] - self._starts[number]
        found = self._parsed(block)
        values = _samples(found.values) if block.plain else self._times_and_values(found)[1]
        if short := max(count - len(values.T), 0):
            values = np.pad(values, ((0, 0), (0, short)), constant_values=np.nan)
        return values[:, :count]


def _samples(rows: NDArray[np.float64]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        values = np.array(rows.T, np.float32, order="C")
    values[np.isinf(values)] = np.nan
    return values


def _source(layout: Layout) -> tuple[Callable[[int, int], NDArray[np.uint8]], int]:
    """A function from an offset and a count to bytes whose lines end in 10, and their number."""
    path, size = layout.path, layout.path.stat().st_size
    if layout.bytewise:
        return lambda offset, count: read_bytes(path, offset, count), size
    limits.check_count(path, size, limits.MAX_LOADED_BYTES, "bytes in UTF-16 or with old line ends")
    data = np.frombuffer(re.sub(rb"\r\n?", b"\n", decoded(path.read_bytes()).encode()), np.uint8)
    return lambda offset, count: data[offset : offset + count], len(data)


def _only_numbers(data: NDArray[np.uint8], delimiter: str) -> bool:
    """Whether no line is blank, starts with an empty cell, or has a word or a comment."""
    letters = np.count_nonzero(data >= _FIRST_LETTER)
    if letters and letters > np.count_nonzero((data | 32) == ord("e")):
        return False
    hollow = (data <= _RETURN) | (data == ord(delimiter.replace(" ", "\n")))
    return not (
        hollow[0] or (data == ord("#")).any() or (hollow[1:] & (data[:-1] == _NEWLINE)).any()
    )
