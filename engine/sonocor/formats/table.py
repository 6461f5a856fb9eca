"""Delimited text: read as people save it, and written so that a spreadsheet runs none of it."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sonocor.core.errors import InputError
from sonocor.core.files import reading, replacing

MAX_TABLE_BYTES = 64 * 2**20
DELIMITERS = "\t;|,"
_MAX_TITLE_ROWS = 100
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


@dataclass(frozen=True)
class Row:
    """One row's cells by column name, trimmed. A cell or a column that is absent is empty."""

    path: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float | None:
        """The cell as a number with a decimal point or comma, or None if it is empty."""
        text = self[column]
        if not text:
            return None
        try:
            number = float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.error(f"{column} is {text[:40]!r}, which is not a number")
        return number

    def error(self, cause: str) -> InputError:
        """An error that names this row's file and line."""
        return InputError(self.path, f"line {self.line}: {cause}")


def decoded(data: bytes) -> str:
    """Text in any encoding that spreadsheets save in: UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit

    if not data:  # the library would log that it could not decode it
        return ""
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""


def column_name(text: str) -> str:
    """A heading in lower case with underscores: `Box width ` is `box_width`."""
    return re.sub(r"[\s_-]+", "_", text.strip("# \t\xa0").casefold())


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """The rows under the heading that has the `required` columns.

    Any usual separator is read. Titles above the heading, empty rows, `#` comments and repeats of
    the heading are passed over, and columns go by `column_name`.
    """
    with reading(path):
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(path, f"it is larger than the limit of {MAX_TABLE_BYTES >> 20} MB")
        data = path.read_bytes()
    text = decoded(data)
    if "\0" in text:
        raise InputError(path, "it is not a text table; save it as CSV")

    missing = list(required)
    for delimiter in DELIMITERS:
        lines = _lines(path, text, delimiter)
        for _, cells in islice(lines, _MAX_TITLE_ROWS):
            columns = [column_name(cell) for cell in cells]
            absent = [name for name in required if name not in columns]
            if not absent:
                return list(_rows(path, columns, lines))
            missing = min(missing, absent, key=len)
    raise InputError(path, f"it has no column named {' or '.join(missing)}")


def _lines(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(path, f"line {reader.line_num}: {error}") from error


def _rows(path: Path, columns: list[str], lines: Iterable[tuple[int, list[str]]]) -> Iterator[Row]:
    for name, count in Counter(columns).items():
        if name and count > 1:
            raise InputError(path, f"it has two columns named {name}")
    for line, cells in lines:
        comment = cells[0].startswith("#") and (cells[0][1:2] == " " or not any(cells[1:]))
        if comment or [column_name(cell) for cell in cells] == columns:
            continue
        row = Row(path, line, dict(zip(columns, cells, strict=False)))
        if any(cells[len(columns) :]):
            raise row.error("it has more cells than the heading; put quotes round any with a comma")
        yield row


def write_table(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], mark_utf8: bool = False
) -> None:
    """Write a CSV file. None and NaN are empty, and text that looks like a formula gets a `'`.

    `mark_utf8` adds the byte-order mark that Excel needs to show accents, and scripts trip on.
    """
    encoding = "utf-8-sig" if mark_utf8 else "utf-8"
    with (
        replacing(path) as partial,
        partial.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_safe, header))
        writer.writerows(map(_safe, row) for row in rows)


def _safe(cell: object) -> object:
    if isinstance(cell, str | Path):
        # Where spreadsheets split on semicolons or tabs, the text after one starts a new cell.
        text = re.sub(r"(?<=[;\t\r\n])(?=[\s\"]*[=+\-@])", "'", str(cell))
        return f"'{text}" if _FORMULA.match(text) else text
    return None if cell != cell else cell
