"""The tables of a Holter report."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonocor.core.modality import Related
from sonocor.ecg import comparison, spans
from sonocor.ecg.claims import diary, examples
from sonocor.ecg.claims.gravity import by_name, is_notable, reported_name
from sonocor.ecg.clock import DAY_S, Clock, length
from sonocor.ecg.findings import EcgFindings
from sonocor.ecg.kinds import EpisodeKind, Trait
from sonocor.ecg.result import BeatClass
from sonocor.ecg.rhythm import HIDING_SHARE
from sonocor.ecg.state import PACED, EcgState
from sonocor.ecg.trend import Trend, trend
from sonocor.ecg.visibility import NOT_LOOKED_FOR
from sonocor.ecg.wording import dated, episode_size, percent, whole
from sonocor.report.blocks import Columns, Table
from sonocor.report.ecg.days import day_name

Flags = NDArray[np.bool_]

_BLOCK = EpisodeKind.AV_BLOCK_2, EpisodeKind.AV_BLOCK_3


def hour_by_hour(found: EcgFindings) -> Table:
    hours, clock = found.hourly, found.state.clock
    names = [clock.time(start_s + 0.001, seconds=False) for start_s in hours.edges_s[:-1]]
    return _by_time(
        found, hours, {"From": names, "Minutes": list(map(whole, hours.readable_s / 60))}
    )


def day_by_day(found: EcgFindings, clock: Clock) -> Table:
    days = trend(found.rhythm, DAY_S, clock.offset_s)
    names = [day_name(clock, number).removeprefix("Day ") for number in range(len(days.beats))]
    hours = [f"{readable_s / 3600:.1f}" for readable_s in days.readable_s]
    return _by_time(found, days, {"Day": names, "Hours": hours})


def episodes(found: EcgFindings) -> Table:
    """A row for each name, so that none pushes another out, with the examples that were shown."""
    clock, rows = found.state.clock, []
    for group in by_name(found):
        if is_notable(group[0]):
            quoted = dict.fromkeys(claim.episode for claim in examples.worst(found, group))
            worst = (
                f"{clock.time(each.start_s)} ({episode_size(each)})" for each in quoted if each
            )
            total = f"{len(group):,}", length(group.total_s)
            rows.append((reported_name(found, group), *total, "; ".join(worst)))
    return Table(("Episode", "Number", "In all", "Longest, and fastest or slowest"), tuple(rows), 4)


def diary_against_rhythm(state: EcgState) -> Table:
    header = "Time", "Entry", "Worst event within 5 minutes", "At the time"
    rows = tuple(
        (
            diary.entry_time(state.clock, each.entry),
            each.entry.text,
            each.event + each.also,
            each.at_the_time,
        )
        for each in diary.matches(state)
    )
    return Table(header, rows, 4)


def then_and_now(then: Related, now: EcgState) -> Columns:
    """In two halves side by side, to stay on the first page."""
    rows = tuple((name, *pair) for name, pair in comparison.then_and_now(then.state, now).items())
    header, half = ("", dated(then).replace(" (", "\n("), "Now"), (len(rows) + 1) // 2
    return Columns(((Table(header, rows[:half]),), (Table(header, rows[half:]),)))


def _by_time(found: EcgFindings, bins: Trend, first: dict[str, list[str]]) -> Table:
    """What was not counted, or could not have been seen, is a dash and never a zero."""
    blind = _Blind.of(found, bins)

    def unless(hidden: Flags, values: NDArray) -> NDArray[np.float64]:
        return np.where(hidden & (values == 0), np.nan, values)

    def starts(kind: EpisodeKind) -> NDArray[np.intp]:
        return bins.count(found.episodes[kind].start_s)

    def shares(*kinds: EpisodeKind) -> list[str]:
        rows = spans.merged(*(found.episodes[kind].rows for kind in kinds))
        share_pct = 100 * spans.covered_s(rows, bins.edges_s) / np.maximum(bins.readable_s, 1e-9)
        hidden = blind.to_atria | (kinds[0] in found.unassessed)
        return list(map(percent, unless(hidden, share_pct.clip(0, 100))))

    counts = {
        "Beats": unless(blind.to_all, bins.beats),
        "Min": bins.min_bpm,
        "Mean": bins.mean_bpm,
        "Max": bins.max_bpm,
        "V": unless(blind.to_v, bins.v_beats),
        "V pairs": unless(blind.to_v, starts(EpisodeKind.V_COUPLET)),
        "V runs": unless(blind.to_v, starts(EpisodeKind.V_RUN)),
        "S": unless(blind.to_s, bins.s_beats),
        "S runs": unless(blind.to_s, starts(EpisodeKind.S_RUN)),
        "Pauses": unless(blind.to_all, starts(EpisodeKind.PAUSE)),
    }
    columns = first | {name: list(map(whole, values)) for name, values in counts.items()}
    columns["AF"] = shares(EpisodeKind.AF)
    if block := [kind for kind in _BLOCK if len(found.episodes[kind])]:
        columns["Block"] = shares(*block)
    return Table(tuple(columns), tuple(zip(*columns.values(), strict=True)))


@dataclass(frozen=True, eq=False)
class _Blind:
    """The bins that could not show anything, V beats, S beats, and AF or block."""

    to_all: Flags
    to_v: Flags
    to_s: Flags
    to_atria: Flags

    @classmethod
    def of(cls, found: EcgFindings, bins: Trend) -> "_Blind":
        rhythm, hides = found.rhythm, found.visibility.hides_ectopy

        def many(label: int) -> Flags:
            return bins.count(rhythm.times_s[rhythm.labels == label]) > HIDING_SHARE * bins.beats

        lost = bins.readable_s < np.diff(bins.edges_s) / 2
        in_af_s = spans.covered_s(rhythm.stretches_with(Trait.NO_S_BEATS), bins.edges_s)
        in_af = bins.readable_s - in_af_s < HIDING_SHARE * bins.readable_s
        unknown, paced = lost | many(BeatClass.Q), many(PACED)
        return cls(
            lost,
            unknown | (hides(BeatClass.V) == NOT_LOOKED_FOR),
            unknown | paced | in_af | (hides(BeatClass.S) == NOT_LOOKED_FOR),
            unknown | paced,
        )
