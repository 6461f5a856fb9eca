"""Text that came from a file or a user."""

import math
import re
from collections.abc import Sequence
from typing import Any

_DIRECTION_CONTROLS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_ILLEGIBLE = re.compile(f"[{_DIRECTION_CONTROLS}\udc80-\udcff]")
_UNDECODED_BYTES = {chr(0xDC00 + byte): chr(byte) for byte in range(0x80, 0x100)}
_JOINERS = "\u200c\u200d"  # part of the spelling of Persian and Indian names
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_LONGEST_NAME, _KEPT_ENDING = 100, 30


def legible(text: str) -> str:
    """As valid Unicode, and with nothing in it that could reorder the text beside it.

    The bytes of a file's name that are not UTF-8 are read as Latin-1. Direction controls go:
    with one, an ID would mirror the date of birth that follows it.
    """
    if text.isascii():
        return text
    return _ILLEGIBLE.sub(lambda found: _UNDECODED_BYTES.get(found[0], ""), text)


def printable(text: str) -> str:
    """Legible, with a space for each control character, which a terminal obeys and XML refuses."""
    return "".join(c if c.isprintable() or c in _JOINERS else " " for c in legible(text))


def listed(items: Sequence[str], last: str = "and") -> str:
    """Such as "name, ID and sex"."""
    return f" {last} ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def sentence(clause: str) -> str:
    """A clause, such as the cause of an error, as a sentence of its own."""
    return clause and f"{clause[0].upper()}{clause[1:].removesuffix('.')}."


def portable_name(name: str) -> str:
    """A file's name as every system takes it, and short enough for a path on Windows."""
    name = re.sub(r'[<>:"/\\|?*\0-\x1f]|[. ]$', "_", legible(name))
    if len(name) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME - _KEPT_ENDING]}{name[-_KEPT_ENDING:]}"
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


def as_json(value: Any) -> Any:
    """The value in the types of strict JSON. A number that is not finite is unknown, so None."""
    if isinstance(value, str):
        return legible(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return as_json(value.tolist()) if hasattr(value, "tolist") else value
