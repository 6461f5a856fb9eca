"""Episodes by the name that a clinician gives them, gravest first."""

from collections.abc import Iterable, Iterator

import numpy as np

from sonocor.ecg.episodes import Episode, Episodes
from sonocor.ecg.findings import EcgFindings
from sonocor.ecg.kinds import EpisodeKind, Subtype, Trait

_LESSER_URGENT = (Subtype.VT, Subtype.NO_QRS)
"""These come after the other urgent names, whatever the order of their kinds."""
_THE_REST = {
    EpisodeKind.PAUSE: "Shorter pause",
    EpisodeKind.V_RUN: "Slower V run",
    EpisodeKind.S_RUN: "Slower S run",
}
_PLACES = {each: place for place, each in enumerate((*EpisodeKind, *Subtype))}


def by_name(found: EcgFindings, start_s: float = 0.0, end_s: float = np.inf) -> list[Episodes]:
    """The episodes that touch a stretch, in groups of one name. No group is empty."""
    kinds = touching(found.episodes.values(), start_s, end_s)
    groups = (group for episodes in kinds for group in episodes.by_subtype())
    return sorted(groups, key=lambda group: gravity(group[0]))


def touching(kinds: Iterable[Episodes], start_s: float, end_s: float) -> Iterator[Episodes]:
    """Of each kind that has any, the episodes in a stretch. Quick for the many that have none."""
    for episodes in kinds:
        first = episodes.end_s.searchsorted(start_s)
        if first < len(episodes) and episodes.start_s[first] <= end_s:
            yield episodes.overlapping(start_s, end_s)


def gravity(episode: Episode) -> tuple[int, ...]:
    """A key that sorts the gravest name first."""
    traits, subtype = episode.kind.traits, episode.subtype
    slow_run = Trait.BY_BEATS in traits and subtype is None
    return (
        not episode.urgent,
        not is_notable(episode),
        subtype in _LESSER_URGENT or slow_run,
        not episode.urgent and Trait.BURDEN not in traits,
        _PLACES[episode.kind],
        -_PLACES[subtype] if subtype else 1,
    )


def is_notable(episode: Episode) -> bool:
    """Whether it could be a report's main finding."""
    return episode.urgent or Trait.ONE_BY_ONE in episode.kind.traits


def is_the_rest(found: EcgFindings, group: Episodes) -> bool:
    """Whether these are the plain pauses or runs of a recording that has graver ones too."""
    plain = group.kind in _THE_REST and group[0].subtype is None
    return plain and bool(found.episodes[group.kind].subtypes.any())


def reported_name(found: EcgFindings, group: Episodes) -> str:
    """A group's name, so that it cannot be read as more than it is."""
    return _THE_REST[group.kind] if is_the_rest(found, group) else group[0].name


def alike(found: EcgFindings, episode: Episode) -> Episodes:
    """All the episodes of this one's name."""
    episodes = found.episodes[episode.kind]
    return episodes.where(episodes.are(episode.subtype))
