"""Numbers, beats and episodes in a clinician's words, for the window and the report alike."""

import numpy as np

from sonocor.core.modality import Related
from sonocor.ecg.clock import length
from sonocor.ecg.episodes import Episode
from sonocor.ecg.kinds import Trait
from sonocor.ecg.state import LABEL_NAMES, EcgState, SetBy

UNKNOWN = "–"

_BEATS_FOR_A_RATE = 3


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(value: float | None) -> str:
    """Never rounded to 0% or 100% unless it is that."""
    if value is None or np.isnan(value):
        return UNKNOWN
    if 1e-9 < value < 0.05 or 99.95 <= value < 100 - 1e-9:
        return "<0.1%" if value < 50 else ">99.9%"
    return f"{value:.1f}%".replace(".0%", "%")


def whole(value: float | None, unit: str = "") -> str:
    return UNKNOWN if value is None or np.isnan(value) else f"{value:,.0f}{unit}"


def dated(earlier: Related) -> str:
    """An earlier study's day, with a warning if no clinician stands behind what it says."""
    return f"{earlier.day:%d %b %Y}{' (unconfirmed)' * (not earlier.signed)}"


def unconfirmed(earlier: Related) -> str:
    """What `dated` warns of, in full, or nothing."""
    note = f"The ECG of {earlier.day:%d %b %Y} is unsigned: no clinician has confirmed its reading."
    return "" if earlier.signed else note


def episode_size(episode: Episode) -> str:
    """Such as "7 beats, 164/min" or "3.2 s"."""
    parts = []
    by_beats = Trait.BY_BEATS in episode.kind.traits
    if by_beats:
        parts.append(count(episode.beats, "beat"))
    if not by_beats or episode.duration_s >= 10:
        parts.append(length(episode.duration_s))
    if episode.rate_bpm is not None and (by_beats or episode.beats >= _BEATS_FOR_A_RATE):
        parts.append(whole(episode.rate_bpm, "/min"))
    return ", ".join(parts)


def episode_title(episode: Episode) -> str:
    return f"{episode.name}, {episode_size(episode)}"


def beat_line(state: EcgState, index: int) -> str:
    """A beat's label, its time, and who says so."""
    analysed, rows = state.analysed(np.array([index]))
    label, who = state.beats.labels[index], state.beats.set_by[index]
    if who == SetBy.ANALYSER and len(analysed):
        chance = state.analysis.probabilities[rows[0], state.analysis.labels[rows[0]]]
        source = f"confidence {chance:.0%}"
    else:
        source = "followed a correction" if who == SetBy.SPREAD else "set by the clinician"
    return f"{LABEL_NAMES[label]} at {state.clock.time(state.time_s(index))}, {source}"
