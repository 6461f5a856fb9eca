"""How the numbers of a text file are laid out, judged from its start."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.lead_names import is_ecg_label, millivolts
from sonocor.formats.ecg.sniff import head
from sonocor.formats.ecg.text.cells import (
    THOUSANDS,
    Parser,
    clock_seconds,
    number,
    parsed,
    split,
    whole_number,
)
from sonocor.formats.table import decoded

_HEAD_BYTES = 2**16
_HEAD_ROWS = 500
_TYPICAL_ROWS = 100
_NOT_ASCII = bytes(range(128, 256))
_NUMBER = r"[-+−]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"
_SPACED = re.compile(rf"(?:[\d:.,\[\]]+|{_NUMBER})(?: +{_NUMBER})+")
_WHOLE = re.compile(r"[-+−]?\d+")
_FRACTION = re.compile(r"[-+−]?\d*[.,]\d.*")
_ADORNED = re.compile(rf"\({_NUMBER}\)|{_NUMBER}(?:-| ?[mμu]?[Vs])")
_FEWEST_COUNTED = 100
_OUTLIER_RANGES = 50


@dataclass(frozen=True)
class Layout:
    """`titles` are the lines above the numbers, and `rows` the first rows of those.

    `parsers` has an entry for each column that holds numbers or times. A file is `bytewise` if
    its lines can be found by the byte 10 alone, as they cannot in UTF-16.
    """

    path: Path
    bytewise: bool
    delimiter: str
    titles: list[str]
    rows: list[list[str]]
    parsers: dict[int, Parser]

    def sample(self, column: int) -> NDArray[np.float64]:
        """A column's first values."""
        return _values(self.rows, column, self.parsers[column])

    @property
    def only_numbers(self) -> bool:
        return len(self.parsers) >= sum(map(bool, self.rows[0]))


def find_layout(path: Path) -> Layout | None:
    """The layout, or None if the file does not start like a table of numbers."""
    return _layout(path, head(path, _HEAD_BYTES))


@lru_cache(1)  # a file is recognised, and then read
def _layout(path: Path, data: bytes) -> Layout | None:
    cut = len(data) == _HEAD_BYTES
    whole_characters = data.rstrip(_NOT_ASCII) if cut else data
    lines = re.split(r"\r\n|\r|\n", decoded(whole_characters))
    if cut and len(lines) > 1:
        lines.pop()
    numbered = [line for line in lines if re.search(r"\d", line) and not line.startswith("#")]
    body = numbered[len(numbered) // 2 :][:_TYPICAL_ROWS]
    if not body or any("\0" in line for line in body):
        return None
    delimiter = _delimiter(path, lines, body)
    table = [split(line, delimiter) for line in body]
    width = sorted(map(len, table))[len(table) // 2]
    if width > limits.MAX_CHANNELS:
        if parsed(table[0], dict.fromkeys(range(limits.MAX_CHANNELS), number)):
            raise InputError(path, "its samples run along the rows; it needs a row for each sample")
        return None
    filled = [n for n, line in enumerate(lines) if re.search(r"\w", line)][:_HEAD_ROWS]
    start = [split(lines[n], delimiter) for n in filled]
    for column in range(width):
        _check_plain(path, _column(table, column), _column(start, column))
    parsers = {
        column: parser
        for column in range(width)
        if (parser := _parser(_column(table, column), _column(start, column)))
    }
    first = _first_row(start, parsers)
    if first is None:
        return None
    if _is_spoilt(start[first], parsers):  # it is neither a sample nor a heading
        lines[filled[first]], first = "", first + 1
    else:
        first += _is_no_sample(start[first], start[first + 1 :], parsers)
    bytewise = not re.search(rb"\0|\r[^\n]", data)
    return Layout(path, bytewise, delimiter, lines[: filled[first]], start[first:], parsers)


def _values(rows: list[list[str]], column: int, parser: Parser) -> NDArray[np.float64]:
    values = (parsed(row, {column: parser}) for row in rows)
    return np.array([value[0] for value in values if value and math.isfinite(value[0])])


def _is_spoilt(cells: list[str], parsers: dict[int, Parser]) -> bool:
    return not all(parsed(cells, {c: parsers[c]}) for c in parsers if c < len(cells))


def _is_no_sample(cells: list[str], below: list[list[str]], parsers: dict[int, Parser]) -> bool:
    """Whether a first row of whole numbers counts each column's samples, or numbers the columns."""
    filled = {c: cells[c] for c in parsers if c < len(cells) and cells[c]}
    if not all(cell.isdecimal() and len(cell) < 20 for cell in filled.values()):
        return False
    numbers = [int(cell) for cell in filled.values()]
    columns = [values for c in filled if len(values := _values(below, c, parsers[c]))]
    if len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers))):
        return numbers[0] <= 1 and any((values != values.round()).any() for values in columns[1:])
    return (
        len(set(numbers)) == 1
        and numbers[0] >= _FEWEST_COUNTED
        and any(numbers[0] > v.max() + _OUTLIER_RANGES * np.ptp(v) for v in columns if np.ptp(v))
    )


def _column(rows: list[list[str]], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row) and row[column]]


def _check_plain(path: Path, typical: list[str], cells: list[str]) -> None:
    """Refuse a lead whose cells are like `0.12 mV` or `(0.12)`, which would pass for remarks."""
    adorned = next(filter(_ADORNED.fullmatch, typical), None)
    if adorned and _is_headed_as_lead(cells):
        advice = "put units in the heading, and a minus sign in front"
        raise InputError(path, f"{adorned[:40]!r} is not a plain number; {advice}")


def _is_headed_as_lead(cells: list[str]) -> bool:
    return any(is_ecg_label(re.split(r"[ _(]", cell[:100])[0]) for cell in cells)


def _parser(typical: list[str], cells: list[str]) -> Parser | None:
    """The parser that reads most of a column's `typical` cells, and suits its first `cells`."""
    if not typical:  # a lead that was off at the start is known by its heading
        if _is_headed_as_lead(cells[-2:]):
            return number
        typical = cells[-2:] if len(cells) > 2 else []  # or a time is given once in a long while
    for parser in (number, clock_seconds):
        if sum(bool(parsed([cell], {0: parser})) for cell in typical) > len(typical) / 2:
            hundreds = any(len(cell.lstrip("-+−")) == 3 for cell in cells if _WHOLE.fullmatch(cell))
            marked = (cell for cell in cells if _FRACTION.fullmatch(cell))
            whole = hundreds and parser is number and all(map(THOUSANDS.fullmatch, marked))
            return whole_number if whole else parser
    return None


def _first_row(rows: list[list[str]], parsers: dict[int, Parser]) -> int | None:
    """Where four rows of numbers begin. A row with a bad cell counts, unless it is the heading."""
    run = 0
    for index, cells in enumerate(rows):
        present = [c for c in parsers if c < len(cells) and cells[c]]
        good = [cells[c] for c in present if parsed(cells, {c: parsers[c]})]
        numbers = sum(bool(re.search(r"\d", cell)) for cell in good)
        numbered = good == [str(n) for n in range(1, len(good) + 1)]  # as in "Time,1,2"
        fits = index and len(cells) <= len(rows[index - 1]) and not numbered
        flawed = fits and 1 < len(parsers) <= 2 * numbers
        run = run + 1 if good and (len(good) == len(present) or flawed) else 0
        if run == 4:
            return index - 3
    return None


def _delimiter(path: Path, lines: list[str], body: list[str]) -> str:
    def mostly(pattern: str | re.Pattern[str]) -> bool:
        return sum(bool(re.fullmatch(pattern, line.strip())) for line in body) > 0.9 * len(body)

    for delimiter in "\t;|":
        if sum(delimiter in line for line in body) > len(body) / 2:
            return delimiter
    if mostly(_SPACED) and not mostly(r".*, .*"):
        return " "
    if not mostly(_NUMBER) or not any("," in line for line in body):
        return "," if any("," in line for line in body) else ";"

    # Each line is like 12,345: one column with a decimal comma, or two of whole numbers.
    above = reversed(lines[: lines.index(body[0])])
    heading = next((line for line in above if re.search(r"[^\W\d]", line)), "")
    paired = all("," in line for line in body)
    named_unit = "," in heading and millivolts(heading.rpartition(",")[2]) in (1.0, 1e-3)
    if paired and (_counts_up(body) or ("," in heading and not named_unit)):
        return ","
    if heading or not paired or any(re.search(r"[-−]0,|,0\d|[eE]", line) for line in body):
        return ";"
    raise InputError(path, f"{body[0].strip()!r} could be one number or two; add a heading row")


def _counts_up(lines: list[str]) -> bool:
    firsts = [found[0] for line in lines if (found := re.match(r"\s*\d{1,18}(?=,)", line))]
    return len(firsts) > 1 and bool((np.diff(np.array(firsts, np.int64)) > 0).all())
