"""Changing the text and dates in a state of any kind, and leaving its measurements be."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from datetime import date, datetime
from enum import Enum
from typing import Any

from sonocor.core.classification import Classification

NO_DAY = date(2000, 1, 1)
"""The date of everything in a de-identified study."""

_PROGRAMS_OWN_TEXT = {
    *("BeatAnalysis.model", "Seen.kind", "Entry.study_id", "Measures.notes"),
    *("Strip.unit", "Trace.unit", "Beat.spoiled", "Display.colours"),
}
_SITE_WORDS = {"left", "right", "cca", "ica", "eca", "bulb", "bifurcation", "vertebral"}


def relinked(state: Any, ids: Mapping[str, str]) -> Any:
    """The state with its references to other studies changed. One that is not in `ids` dangles."""

    def relink(field: str, value: Any) -> Any:
        return ids.get(value, "absent") if field.endswith(".study_id") and value else value

    return _rewritten(state, "", relink)


def anonymous(state: Any) -> Any:
    """The state with no date, and no text but what is known to be the program's own."""
    counts: Counter[str] = Counter()

    def scrub(field: str, value: Any) -> Any:
        if isinstance(value, Classification):
            return None
        if isinstance(value, datetime):
            return datetime.combine(NO_DAY, value.time())
        if isinstance(value, date):
            return NO_DAY
        if not isinstance(value, str | bytes) or isinstance(value, Enum) or not value:
            return value
        if isinstance(value, bytes):
            return b""
        owner, _, name = field.partition(".")
        if field in _PROGRAMS_OWN_TEXT or value.lower() in _SITE_WORDS:
            return value
        if name == "name":
            counts[owner] += 1
            return f"{'Plaque' if owner == 'Roi' else owner} {counts[owner]}"
        return "" if name in ("side", "vessel") else "(text removed)"

    return _rewritten(state, "", scrub)


def _rewritten(value: Any, field: str, change: Callable[[str, Any], Any]) -> Any:
    """`change` is given each value from the top down, with the `Class.field` that holds it."""
    value = change(field, value)
    if is_dataclass(value) and not isinstance(value, type):
        owner = type(value).__name__
        parts = {f.name: getattr(value, f.name) for f in fields(value)}
        return replace(
            value, **{n: _rewritten(v, f"{owner}.{n}", change) for n, v in parts.items()}
        )
    if isinstance(value, tuple | list):
        return type(value)(_rewritten(item, field, change) for item in value)
    if isinstance(value, dict):
        return {key: _rewritten(item, field, change) for key, item in value.items()}
    return value
