"""Episodes from the trend of the median beat: ST shifts, and a long PR interval."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sonocor.ecg import spans
from sonocor.ecg.episodes import Episodes
from sonocor.ecg.kinds import EpisodeKind, Subtype
from sonocor.ecg.result import WaveTrend
from sonocor.ecg.rhythm import BeatSeries
from sonocor.ecg.state import Criteria
from sonocor.transforms.runs import runs

LONG_PR_MS = 200
SHIFT_S = 60.0
"""How long an ST shift lasts, and how far it lies from the next."""

_LONG_PR_S = 1200.0
_OWN_LEVEL_S = 6 * 3600
_EDGE_SHARE = 0.5
"""An episode runs from where the shift passes this share of the threshold."""

Levels = NDArray[np.float32]


def as_reviewed(trend: WaveTrend, rhythm: BeatSeries, not_conducted: spans.Rows) -> WaveTrend:
    """Without what is unreadable, and with no PR where P waves are absent or not conducted."""
    lost = spans.contains(rhythm.excluded, trend.times_s)
    untimed = lost | rhythm.too_poor_to_summarise
    no_pr = untimed | spans.contains(not_conducted, trend.times_s)
    nan = np.float32(np.nan)
    return replace(
        trend,
        pr_ms=np.where(no_pr, nan, trend.pr_ms),
        qrs_ms=np.where(untimed, nan, trend.qrs_ms),
        qt_ms=np.where(untimed, nan, trend.qt_ms),
        qtcf_ms=np.where(untimed, nan, trend.qtcf_ms),
        st_mv=np.where(lost[:, None], nan, trend.st_mv),
    )


def from_trend(trend: WaveTrend, rhythm: BeatSeries, criteria: Criteria) -> Iterator[Episodes]:
    long_pr = spans.merged(_rows(trend, trend.pr_ms > LONG_PR_MS, rhythm), gap_s=SHIFT_S)
    measured_s = spans.total_s(_rows(trend, ~np.isnan(trend.pr_ms), rhythm))
    needed_s = min(_LONG_PR_S, rhythm.duration_s / 2)
    if spans.total_s(long_pr) < max(measured_s, rhythm.readable_s / 2) / 2:
        long_pr = spans.lasting(long_pr, needed_s)  # else it is the usual PR, however it is broken
    yield Episodes.over(EpisodeKind.AV_BLOCK_1, spans.subtract(long_pr, rhythm.excluded), rhythm)

    shift_mv = np.nan_to_num(trend.st_mv - _own_level_mv(trend))
    up, down = (_shifts(trend, sign * shift_mv, rhythm, criteria) for sign in (1, -1))
    rows = spans.subtract(spans.merged(up, down, gap_s=SHIFT_S), rhythm.excluded)
    found = Episodes.over(EpisodeKind.ST_SHIFT, spans.lasting(rows, SHIFT_S), rhythm)
    parts = (shift_mv[slice(*cut)] for cut in np.searchsorted(trend.times_s, found.rows))
    raised = np.array([part.max() > -part.min() for part in parts], bool)
    yield found.called(Subtype.ST_DEPRESSION).called(Subtype.ST_ELEVATION, raised)


def _shifts(
    trend: WaveTrend, shift_mv: Levels, rhythm: BeatSeries, criteria: Criteria
) -> spans.Rows:
    groups = []
    for lead in shift_mv.T:
        cores = spans.lasting(_rows(trend, lead >= criteria.st_shift_mv, rhythm), SHIFT_S - 1)
        wholes = _rows(trend, lead >= _EDGE_SHARE * criteria.st_shift_mv, rhythm)
        groups.append(wholes[spans.overlap_s(wholes, cores) > 0])
    return spans.merged(*groups)


def _rows(trend: WaveTrend, flags: NDArray[np.bool_], rhythm: BeatSeries) -> spans.Rows:
    edges_s = np.r_[0, (trend.times_s[:-1] + trend.times_s[1:]) / 2, rhythm.duration_s]
    return edges_s[runs(flags)]


def _own_level_mv(trend: WaveTrend) -> Levels:
    """Each lead's median over the hours around, so that slow drift is no episode."""
    level_mv = np.zeros_like(trend.st_mv)
    for lead, st_mv in enumerate(trend.st_mv.T):
        known = ~np.isnan(st_mv)
        times_s, values = trend.times_s[known], st_mv[known]
        if len(values):
            centres_s = times_s[:: len(times_s) // round(1 + np.ptp(times_s) / 3600) + 1]
            cuts = np.searchsorted(times_s, centres_s[:, None] + [-_OWN_LEVEL_S, _OWN_LEVEL_S])
            medians = [np.median(values[first:stop]) for first, stop in cuts]
            level_mv[:, lead] = np.interp(trend.times_s, centres_s, medians)
    return level_mv
