"""The cells of a line of text, and the numbers and times in them, however they are spelt."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime

Parser = Callable[[str], float]
THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}(?:[.,]\d{3})+")
_EPOCH = datetime(1970, 1, 1)
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u061c]")
_MISSING = re.compile(r"-{0,2}|nan?|n/a|null|none|#n/?[av]|#[\w/]+[!?]", re.I)
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d.\d\d:[^MmpP]*$")
_CLOCK = re.compile(
    r"\[?(?:(?:\w{1,9}[-/. ]{1,2}){2}\d{1,4}\.?[ T])?(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)"
    r"(?: ?([AP]M)| [\d/]+)?\]?",
    re.I,
)


def number(cell: str, whole: bool = False) -> float:
    """A number with either decimal mark, NaN for a missing one, or `ValueError`."""
    with suppress(ValueError):
        return float(int(cell)) if whole else float(cell.replace(",", "."))
    if _MISSING.fullmatch(cell):
        return math.nan
    cell = re.sub(r"(?<=\d)[ '’](?=\d{3})", "", cell.replace("−", "-").replace("٫", "."))
    marks = re.findall("[.,]", cell)
    grouped = THOUSANDS.fullmatch(cell) and (whole or len(marks) > 1)
    if grouped or len(set(marks)) == 2:
        cell = cell.replace(marks[0], "")
    return float(cell.replace(",", "."))


def whole_number(cell: str) -> float:
    """As `number`, in a column of large whole numbers, where 1,024 is over a thousand."""
    return number(cell, whole=True)


def clock_seconds(cell: str) -> float:
    """The seconds of `1:02.5` or of a date and time, NaN for none, or `ValueError`."""
    cell = cell.strip(" '\"").replace(",", ".")
    if _ISO_MOMENT.match(cell):
        moment = datetime.fromisoformat(cell)
        return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()
    if found := _CLOCK.fullmatch(cell):
        hours, half = float(found[1] or 0), (found[4] or "").upper()
        hours = hours % 12 + 12 * (half == "PM") if half else hours
        return hours * 3600 + float(found[2]) * 60 + float(found[3])
    if _MISSING.fullmatch(cell):
        return math.nan
    raise ValueError(cell)


def split(line: str, delimiter: str) -> list[str]:
    """The cells of a line. A space as the delimiter stands for any run of them."""
    line = _DIRECTION_MARKS.sub("", line)
    line = unicodedata.normalize("NFKC", line)
    if delimiter == " ":
        cells = re.findall(r"""'[^']*'|"[^"]*"|\S+(?: [(\[][^)\]]{0,40}[)\]])?""", line)
    elif '"' in line and len(line) < csv.field_size_limit():
        cells = next(
            csv.reader([line.replace("\r", "")], delimiter=delimiter, skipinitialspace=True)
        )
    else:
        cells = line.split(delimiter)
    return [cell.strip().strip("'\"").strip() for cell in cells]


def parsed(cells: list[str], parsers: Mapping[int, Parser]) -> list[float] | None:
    """The numbers in the columns that `parsers` has, or None if one of them holds text."""
    try:
        return [parse(cells[c] if c < len(cells) else "") for c, parse in parsers.items()]
    except (ValueError, OverflowError, OSError):
        return None
