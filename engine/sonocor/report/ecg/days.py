"""A patch recording at a glance: a row for each day, with its events from midnight to midnight."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonocor.ecg import spans
from sonocor.ecg.clock import DAY_S, Clock
from sonocor.ecg.findings import EcgFindings
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.result import BeatClass
from sonocor.ecg.wording import UNKNOWN, percent
from sonocor.formats.recording import EventMark
from sonocor.report.blocks import PAGE_WIDTH_MM, Figure
from sonocor.report.ecg.strips import LABEL_COLOURS
from sonocor.report.svg import ALARM, INK, MUTED, Canvas

_LEFT_MM, _DAY_MM, _BURDEN_MM = 27.0, 120.0, 17.0
_THINNEST_MM = 0.35
_RECORDED = "#eef2f6"


@dataclass(frozen=True, eq=False)
class Layer:
    """Where one kind of event is. One that `lasts` has a burden; the others are moments."""

    name: str
    rows: spans.Rows
    colour: str
    lasts: bool = False


def layers(found: EcgFindings, diary: Sequence[EventMark]) -> list[Layer]:
    """Those that the recording has."""
    kind = EpisodeKind

    def rows(*kinds: EpisodeKind) -> spans.Rows:
        return spans.merged(*(found.episodes[each].rows for each in kinds))

    vt = found.tachycardias(kind.V_RUN).rows, rows(kind.POSSIBLE_VF, kind.WIDE_TACHYCARDIA)
    entries_s = np.array([entry.time_s for entry in diary])
    every = (
        Layer("AF", rows(kind.AF), "#7b52ab", lasts=True),
        Layer("Flutter", rows(kind.FLUTTER), "#c07ab8", lasts=True),
        Layer("AV block", rows(kind.AV_BLOCK_2, kind.AV_BLOCK_3), ALARM, lasts=True),
        Layer("Paced", rows(kind.PACED), "#009e73", lasts=True),
        Layer("Unreadable", found.rhythm.stretches[kind.UNREADABLE], "#a9b2bd"),
        Layer("SVT", found.tachycardias(kind.S_RUN).rows, LABEL_COLOURS[BeatClass.S]),
        Layer("VT or VF", spans.merged(*vt), LABEL_COLOURS[BeatClass.V]),
        Layer("Pauses", rows(kind.PAUSE), INK),
        Layer("Diary", np.column_stack([entries_s, entries_s]), "#c98a00"),
    )
    return [layer for layer in every if len(layer.rows)]


def day_name(clock: Clock, number: int) -> str:
    """Such as "Day 2, Thu 24 Dec", for the day numbered from 0."""
    moment = clock.moment(number * DAY_S)
    return f"Day {number + 1}" + (f", {moment:%a %d %b}" if moment else "")


def burden_picture(found: EcgFindings, clock: Clock, diary: Sequence[EventMark]) -> Figure:
    """Rhythms that last fill a day's row, and brief events are ticks at their own heights."""
    every, days = layers(found, diary), math.ceil((clock.offset_s + clock.duration_s) / DAY_S)
    chief = next((each for each in every if each.lasts), None)
    brief = [each.name for each in every if not each.lasts and each.name != "Unreadable"]
    row_mm = min(max(110 / days, 4.0), 7.0)
    canvas = Canvas(PAGE_WIDTH_MM, 4 + days * row_mm + 5)
    for hour in range(0, 25, 3):
        label = f"{hour:02}:00" if clock.started_at else f"{hour} h"
        canvas.text(_LEFT_MM + _DAY_MM * hour / 24, 2.4, label, 2.2, MUTED, "middle")
    if chief:
        canvas.text(PAGE_WIDTH_MM, 2.4, f"{chief.name} burden", 2.2, MUTED, "end")
    whole = np.array([[0, clock.duration_s]])
    for day in range(days):
        midnight_s, top, height = day * DAY_S - clock.offset_s, 4 + day * row_mm, row_mm - 0.8
        canvas.text(0, top + height / 2 + 0.8, day_name(clock, day), 2.3)
        _bands(canvas, whole - midnight_s, top, height, _RECORDED)
        for layer in every:
            place, parts = (brief.index(layer.name), len(brief)) if layer.name in brief else (0, 1)
            lane_mm = height / parts
            _bands(canvas, layer.rows - midnight_s, top + place * lane_mm, lane_mm, layer.colour)
        if chief:
            _burden(canvas, found, chief, midnight_s, top, height)
    left, y = _LEFT_MM, canvas.height_mm - 1
    for layer in every:
        canvas.rect(left, y - 2, 2.2, 2.2, layer.colour)
        canvas.text(left + 3, y, layer.name, 2.3, MUTED)
        left += 6 + 1.25 * len(layer.name)
    return canvas.figure()


def _bands(canvas: Canvas, rows: spans.Rows, top: float, height: float, colour: str) -> None:
    """The rows are in seconds from this day's midnight."""
    today = rows[(rows[:, 1] >= 0) & (rows[:, 0] < DAY_S)].clip(0, DAY_S) * _DAY_MM / DAY_S
    today[:, 1] = np.maximum(today[:, 1], today[:, 0] + _THINNEST_MM)
    for left, right in spans.merged(today):
        canvas.rect(_LEFT_MM + left, top, right - left, height, colour)


def _burden(
    canvas: Canvas, found: EcgFindings, layer: Layer, midnight_s: float, top: float, height: float
) -> None:
    edges_s, left = [midnight_s, midnight_s + DAY_S], _LEFT_MM + _DAY_MM + 6
    readable_s, words = found.rhythm.readable_s_between(edges_s)[0], UNKNOWN
    if readable_s >= 1:
        share = min(spans.covered_s(layer.rows, edges_s)[0] / readable_s, 1)
        canvas.rect(left, top + height / 4, _BURDEN_MM, height / 2, _RECORDED)
        canvas.rect(left, top + height / 4, _BURDEN_MM * share, height / 2, layer.colour)
        words = percent(100 * share)
    canvas.text(PAGE_WIDTH_MM, top + height / 2 + 0.8, words, 2.3, INK, "end")
