"""The rhythm that a recording is mostly in, and the sinus rate apart from all arrhythmia."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sonocor.ecg import spans
from sonocor.ecg.claims.gravity import touching
from sonocor.ecg.findings import REMEMBERED, EcgFindings
from sonocor.ecg.kinds import EpisodeKind, Trait, in_sentence
from sonocor.ecg.rhythm import Extreme

SINUS = "Sinus rhythm"
UNNAMED = "Unclassified rhythm"

_EDGE_S = 10.0
"""Sinus rates are not taken this close to another rhythm, whose edges are seldom exact."""
_SPREAD = 2.0
"""The intervals of one sinus rate lie within this many times their own length."""
_LEAST_SHARE = 0.2
_RUNS = (EpisodeKind.V_RUN, EpisodeKind.S_RUN)
_TAKE_OVER = tuple(
    kind
    for kind in EpisodeKind
    if kind.traits & (Trait.NO_HRV | Trait.HIDES_BEATS) or kind in _RUNS
)
"""The kinds during which the rhythm cannot be called sinus."""


@dataclass(frozen=True)
class Underlying:
    """The commonest rhythm, its share of the readable time, and a place that shows it.

    `kind` is None for sinus rhythm, and for one that cannot be named.
    """

    name: str
    kind: EpisodeKind | None
    share_pct: float
    time_s: float


@dataclass(frozen=True)
class SinusRates:
    slowest: Extreme
    fastest: Extreme


@dataclass(frozen=True)
class NamedExtreme:
    name: str
    extreme: Extreme
    sinus: bool


@lru_cache(REMEMBERED)
def underlying(found: EcgFindings) -> Underlying | None:
    """None if there are too few beats to tell."""
    if found.too_few_beats:
        return None
    rhythm = found.rhythm
    others = [found.episodes[kind] for kind in _TAKE_OVER if kind is not EpisodeKind.UNREADABLE]
    rest_s = rhythm.readable_s - spans.total_s(spans.merged(*(each.rows for each in others)))
    chief = max(others, key=lambda each: each.total_s)
    if chief.total_s > rest_s:
        longest = chief.longest()
        share_pct = min(100 * chief.total_s / rhythm.readable_s, 100)
        middle_s = (longest.start_s + longest.end_s) / 2
        return Underlying(longest.name, chief.kind, share_pct, middle_s)
    first, stop = spans.runs_of(found.nn if found.nn.any() else rhythm.linked)
    steadiest = np.argmax(stop - first)
    middle_s = rhythm.times_s[(first[steadiest] + stop[steadiest]) // 2]
    return Underlying(_plain_name(found), None, 100 * rest_s / rhythm.readable_s, float(middle_s))


@lru_cache(REMEMBERED)
def sinus_rates(found: EcgFindings) -> SinusRates | None:
    """Averaged over as many intervals as all rates are, passing over those not normal to normal.

    None if ectopy leaves too few such stretches to speak for the sinus rhythm as a whole.
    """
    if _plain_name(found) != SINUS:
        return None
    rhythm, count = found.rhythm, found.rhythm.rate_intervals
    around = spans.merged(found.not_sinus + np.array([-_EDGE_S, _EDGE_S]))
    clear = ~spans.contains(around, rhythm.times_s[1:])
    normal = found.nn & clear
    so_far_s = np.r_[0, np.cumsum(rhythm.rr_s[normal])]
    taken_s = so_far_s[count:] - so_far_s[:-count]
    starts_s = rhythm.times_s[:-1][normal][: len(taken_s)]
    ends_s = rhythm.times_s[1:][normal][count - 1 :]
    close = ends_s - starts_s <= _SPREAD * taken_s
    if rhythm.slowest and rhythm.fastest:
        bpm = 60 * count / taken_s
        close &= (bpm > rhythm.slowest.bpm - 1e-6) & (bpm < rhythm.fastest.bpm + 1e-6)
    if np.count_nonzero(close) <= _LEAST_SHARE * np.count_nonzero(clear):
        return None
    slowest, fastest = (
        Extreme(float(60 * count / taken_s[at]), float(starts_s[at] + ends_s[at]) / 2)
        for at in (np.where(close, taken_s, 0).argmax(), np.where(close, taken_s, np.inf).argmin())
    )
    return SinusRates(slowest, fastest)


def rate_extremes(found: EcgFindings) -> list[NamedExtreme]:
    """The sinus minimum and maximum, and then those overall that lie beyond them."""
    rhythm, sinus = found.rhythm, sinus_rates(found)
    in_sinus, beyond = [], []
    for word, overall, own in (
        ("Minimum", rhythm.slowest, sinus and sinus.slowest),
        ("Maximum", rhythm.fastest, sinus and sinus.fastest),
    ):
        if own:
            in_sinus.append(NamedExtreme(f"{word} sinus rate", own, sinus=True))
        if overall and not (own and round(own.bpm) == round(overall.bpm)):
            name = f"{word} {_setting(found, overall.time_s)}"
            beyond.append(NamedExtreme(name, overall, sinus=False))
    return in_sinus + beyond


def rhythm_name(found: EcgFindings, time_s: float) -> str:
    """What the rhythm is called at one moment."""
    for here in touching((found.episodes[kind] for kind in _TAKE_OVER), time_s, time_s):
        return here[0].name
    return _plain_name(found)


def _setting(found: EcgFindings, time_s: float) -> str:
    """Why an extreme of rate is not a sinus one, such as "in VT"."""
    name = rhythm_name(found, time_s)
    if name != SINUS:
        return f"in {in_sentence(name)}"
    pauses = found.episodes[EpisodeKind.PAUSE].overlapping(time_s - _EDGE_S, time_s + _EDGE_S)
    return "with a pause" if len(pauses) else "near arrhythmia"


def _plain_name(found: EcgFindings) -> str:
    """A rhythm is called sinus only where AF could have been seen."""
    hidden = found.too_few_beats or found.visibility.hides_when_readable(EpisodeKind.AF)
    return UNNAMED if hidden else SINUS
