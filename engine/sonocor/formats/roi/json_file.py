"""Sonocor's own ROI file: `{"outline": [[x, y], ...]}`, or several of those under `outlines`."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sonocor.core.errors import InputError
from sonocor.formats.roi.model import MAX_OUTLINES, MAX_VERTICES, SIDES, Point, Polygon, Roi

_SPELLINGS = {"Left": ("left", "l", "lt"), "Right": ("right", "r", "rt")}


def parse_json(path: Path, content: bytes) -> list[Roi]:
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(path, f"is not valid JSON at {where} ({error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise InputError(path, "is not a JSON, mask or ImageJ ROI file") from error
    if isinstance(document, list):
        listed = bool(document) and "outline" in _fields(document[0])
        entries = document if listed else [{"outline": document}]
    else:
        entries = _list(path, "outlines", _fields(document).get("outlines")) or [document]
    return [roi_of(path, entry) for entry in entries[: MAX_OUTLINES + 1]]


def to_json(rois: Sequence[Roi]) -> str:
    entries = [fields_of(roi) for roi in rois]
    return json.dumps(entries[0] if len(entries) == 1 else {"outlines": entries}) + "\n"


def fields_of(roi: Roi) -> dict[str, Any]:
    """What a file says about an outline. Empty fields are left out."""
    return {key: value for key, value in asdict(roi).items() if value}


def roi_of(path: Path, entry: object) -> Roi:
    fields = _fields(entry)
    if not fields.get("outline"):
        raise InputError(path, 'has no "outline": expected {"outline": [[x, y], ...]}')
    side = _text(fields.get("side")).lower().rstrip(".")
    known = next((name for name in SIDES if side in _SPELLINGS[name]), "")
    if side and not known:
        raise InputError(path, f'"side" must be left or right, not {side!r}')
    frame = _number(fields.get("frame") or 0)
    if frame is None or frame < 0 or frame % 1:
        raise InputError(path, '"frame" must be a whole number, counted from 0')
    shadows = _list(path, "shadows", fields.get("shadows"))[: MAX_OUTLINES + 1]
    return Roi(
        _polygon(path, "outline", fields["outline"]),
        shadows=tuple(_polygon(path, "shadows", shadow) for shadow in shadows),
        lumen=_point(path, '"lumen"', fields["lumen"]) if fields.get("lumen") else None,
        blood_sample=_polygon(path, "blood_sample", fields.get("blood_sample")),
        adventitia_sample=_polygon(path, "adventitia_sample", fields.get("adventitia_sample")),
        name=_text(fields.get("name")),
        side=known,
        vessel=_text(fields.get("vessel")),
        frame=int(frame),
        calcified=str(fields.get("calcified")).lower() in ("true", "yes", "1"),
    )


def _fields(entry: object) -> dict[str, Any]:
    pairs = entry.items() if isinstance(entry, dict) else ()
    return {key.strip().lower().replace(" ", "_"): value for key, value in pairs}


def _list(path: Path, key: str, value: object) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise InputError(path, f'"{key}" must be a list')
    return value or []


def _polygon(path: Path, key: str, value: object) -> Polygon:
    points = [point for point in _list(path, key, value)[: MAX_VERTICES + 1] if point != []]
    ring = tuple(_point(path, f'point {n} of "{key}"', point) for n, point in enumerate(points, 1))
    return ring[:-1] if 1 < len(ring) <= MAX_VERTICES and ring[0] == ring[-1] else ring


def _point(path: Path, what: str, value: object) -> Point:
    pair = [_fields(value).get(axis) for axis in "xy"] if isinstance(value, dict) else value
    if isinstance(pair, list | tuple) and len(pair) == 2:
        x, y = map(_number, pair)
        if x is not None and y is not None:
            return x, y
    raise InputError(path, f"{what} must be two numbers, [x, y]")


def _number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and not isinstance(value, bool) else None


def _text(value: object) -> str:
    words = str(value).split() if isinstance(value, str | int | float) else ()
    return "".join(filter(str.isprintable, " ".join(words)[:80]))
