"""How the numbers of a text file are laid out, judged from its start, and reading them."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.leads import is_ecg_label
from sonocor.formats.table import text_encoding

Parser = Callable[[str], float]
_EPOCH = datetime(1970, 1, 1)
_HEAD_BYTES = 2**16
_HEAD_ROWS = 500
_CHUNK_CHARACTERS = 2**20
_MAX_SPACERS = 5
"""More rows of empty cells than this, one after another, are missing samples and not spacing."""
_MISSING = re.compile(r"-{0,2}|nan?|n/a|null|none|#n/?[av]|#[\w/]+[!?]", re.I)
_NUMBER = r"[-+−]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"
_SPACED = re.compile(rf"(?:[\d:.,\[\]]+|{_NUMBER})(?: +{_NUMBER})+")
_WHOLE = re.compile(r"[-+−]?\d+")
_FRACTION = re.compile(r"[-+−]?\d*[.,]\d.*")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}(?:[.,]\d{3})+")
_CLOCK = re.compile(
    r"\[?(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T])?(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)(?: [\d/]+)?\]?"
)


def _number(cell: str, whole: bool = False) -> float:
    """A number with either decimal mark, NaN for a missing one, or `ValueError`."""
    with suppress(ValueError):
        return float(int(cell)) if whole else float(cell.replace(",", "."))
    if _MISSING.fullmatch(cell):
        return math.nan
    cell = re.sub(r"(?<=\d)[ '’](?=\d{3})", "", cell.replace("−", "-"))
    marks = re.findall("[.,]", cell)
    grouped = _THOUSANDS.fullmatch(cell) and (whole or len(marks) > 1)
    if grouped or len(set(marks)) == 2:
        cell = cell.replace(marks[0], "")
    return float(cell.replace(",", "."))


def _whole_number(cell: str) -> float:
    """As `_number`, in a column of large whole numbers, where 1,024 is over a thousand."""
    return _number(cell, whole=True)


def clock_seconds(cell: str) -> float:
    """The seconds of `1:02.5` or of an ISO date and time, NaN for none, or `ValueError`."""
    cell = cell.strip(" '\"").replace(",", ".")
    if cell[4:5] == "-" and ":" in cell:
        moment = datetime.fromisoformat(cell)
        return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()
    if found := _CLOCK.fullmatch(cell):
        return float(found[1] or 0) * 3600 + float(found[2]) * 60 + float(found[3])
    if _MISSING.fullmatch(cell):
        return math.nan
    raise ValueError(cell)


def split(line: str, delimiter: str) -> list[str]:
    """The cells of a line. A space as the delimiter stands for any run of them."""
    line = unicodedata.normalize("NFKC", line)
    if delimiter == " ":
        cells = re.findall(r"""'[^']*'|"[^"]*"|\S+(?: [(\[][^)\]]{0,40}[)\]])?""", line)
    elif '"' in line and len(line) < _HEAD_BYTES:
        cells = next(csv.reader([line.strip("\r\n")], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    return [cell.strip().strip("'\"").strip() for cell in cells]


@dataclass(frozen=True)
class Layout:
    """`titles` are the lines above the numbers, and `rows` the first rows of those.

    `parsers` has an entry for each column that holds numbers or times.
    """

    path: Path
    encoding: str
    delimiter: str
    titles: list[str]
    rows: list[list[str]]
    parsers: dict[int, Parser]

    def sample(self, column: int) -> NDArray[np.float64]:
        """A column's first values."""
        values = (_parsed(row, {column: self.parsers[column]}) for row in self.rows)
        return np.array([value[0] for value in values if value and math.isfinite(value[0])])

    def chunks(self, columns: Sequence[int]) -> Iterator[NDArray[np.float64]]:
        """Rows by `columns`, for the whole file. Text may follow the numbers but not break them."""
        parsers = {column: self.parsers[column] for column in columns}
        repeats = {title.strip() for title in self.titles}
        number, stray, empty = len(self.titles), "", 0
        with self.path.open(encoding=self.encoding, errors="replace") as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            list(islice(file, number))
            while text := file.read(_CHUNK_CHARACTERS):
                text += file.readline(_HEAD_BYTES)
                lines = text.removesuffix("\n").split("\n")
                if not (stray or empty) and (clean := self._clean_chunk(text, parsers)) is not None:
                    number += len(lines)
                    yield clean
                    continue
                rows: list[list[float]] = []
                for line in lines:
                    number += 1
                    if not line.strip(" ") or line.startswith("# "):
                        continue
                    cells = split(line, self.delimiter)
                    if not any(cells):
                        empty += 1
                    elif (row := _parsed(cells, parsers)) is None:
                        if line.strip() not in repeats and cells[0][:1] != "#":
                            stray = stray or f"line {number} is not numbers: {line[:40]!r}"
                    elif stray:
                        raise InputError(self.path, stray)
                    else:
                        rows += [[math.nan] * len(row)] * empty * (empty > _MAX_SPACERS) + [row]
                        empty = 0
                yield np.array(rows).reshape(-1, len(parsers))

    def _clean_chunk(self, text: str, parsers: dict[int, Parser]) -> NDArray[np.float64] | None:
        """Many times quicker than going cell by cell, where every line is plain numbers."""
        if "#" in text or not text.strip():
            return None
        try:
            values = np.loadtxt(
                (text if self.delimiter == "," else text.replace(",", ".")).split("\n"),
                delimiter=self.delimiter.strip(" ") or None,
                usecols=list(parsers),
                converters={c: parse for c, parse in parsers.items() if parse is clock_seconds},
                quotechar='"',
                ndmin=2,
            )
        except ValueError:
            return None
        whole = [parse is _whole_number for parse in parsers.values()]
        return None if any(whole) and _has_fractions(text, values[:, whole]) else values


def _has_fractions(text: str, values: NDArray[np.float64]) -> bool:
    return bool((values != np.round(values)).any() or re.search(r"[1-9][.,]000\b", text))


def _parsed(cells: list[str], parsers: dict[int, Parser]) -> list[float] | None:
    try:
        return [parse(cells[c] if c < len(cells) else "") for c, parse in parsers.items()]
    except (ValueError, OverflowError, OSError):
        return None


def find_layout(path: Path) -> Layout | None:
    """The layout, or None if the file does not start like a table of numbers."""
    with path.open("rb") as file:
        data = file.read(_HEAD_BYTES)
    encoding = text_encoding(data)
    lines = re.split(r"\r\n|\r|\n", data.decode(encoding, "replace").lstrip("\ufeff"))
    if len(data) == _HEAD_BYTES and len(lines) > 1:
        lines.pop()
    numbered = [line for line in lines if re.search(r"\d", line) and not line.startswith("#")]
    body = numbered[len(numbered) // 2 :][:100]
    if not body or any("\0" in line for line in body):
        return None
    delimiter = _delimiter(path, lines, body)
    table = [split(line, delimiter) for line in body]
    width = sorted(map(len, table))[len(table) // 2]
    if width > limits.MAX_CHANNELS:
        if _parsed(table[0], dict.fromkeys(range(limits.MAX_CHANNELS), _number)):
            raise InputError(path, "its samples run along the rows; it needs a row for each sample")
        return None
    filled = [n for n, line in enumerate(lines) if re.search(r"\w", line)][:_HEAD_ROWS]
    head = [split(lines[n], delimiter) for n in filled]
    parsers = {
        column: parser
        for column in range(width)
        if (parser := _parser(_column(table, column), _column(head, column)))
    }
    first = _first_row(head, parsers)
    if first is None:
        return None
    return Layout(path, encoding, delimiter, lines[: filled[first]], head[first:], parsers)


def _column(rows: list[list[str]], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row) and row[column]]


def _parser(typical: list[str], cells: list[str]) -> Parser | None:
    """The parser that reads most of a column's `typical` cells, and suits its first `cells`."""
    if not typical:  # a lead that was off at the start is known by its heading
        return _number if any(is_ecg_label(re.split(r"[ _(]", c)[0]) for c in cells[-2:]) else None
    for parser in (_number, clock_seconds):
        if sum(bool(_parsed([cell], {0: parser})) for cell in typical) > len(typical) / 2:
            hundreds = any(len(cell.lstrip("-+−")) == 3 for cell in cells if _WHOLE.fullmatch(cell))
            marked = (cell for cell in cells if _FRACTION.fullmatch(cell))
            whole = hundreds and parser is _number and all(map(_THOUSANDS.fullmatch, marked))
            return _whole_number if whole else parser
    return None


def _first_row(rows: list[list[str]], parsers: dict[int, Parser]) -> int | None:
    """Where four rows of numbers begin. A row with a bad cell counts, unless it is the heading."""
    run = 0
    for index, cells in enumerate(rows):
        present = [c for c in parsers if c < len(cells) and cells[c]]
        good = [cells[c] for c in present if _parsed(cells, {c: parsers[c]})]
        numbers = sum(bool(re.search(r"\d", cell)) for cell in good)
        flawed = index and len(cells) == len(rows[index - 1]) and 1 < len(parsers) <= 2 * numbers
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
    if mostly(_SPACED):
        return " "
    if not mostly(_NUMBER) or not any("," in line for line in body):
        return "," if any("," in line for line in body) else ";"

    # Each line is like 12,345: one column with a decimal comma, or two of whole numbers.
    above = reversed(lines[: lines.index(body[0])])
    heading = next((line for line in above if re.search(r"[^\W\d]", line)), "")
    paired = all("," in line for line in body)
    named_unit = re.search(r",\s*[µμum]V\s*$", heading)
    if paired and (_counts_up(body) or ("," in heading and not named_unit)):
        return ","
    if heading or not paired or any(re.search(r"[-−]0,|,0\d|[eE]", line) for line in body):
        return ";"
    raise InputError(path, f"{body[0].strip()!r} could be one number or two; add a heading row")


def _counts_up(lines: list[str]) -> bool:
    firsts = [found[0] for line in lines if (found := re.match(r"\s*\d{1,18}(?=,)", line))]
    return len(firsts) > 1 and bool((np.diff(np.array(firsts, np.int64)) > 0).all())
