"""The review queue: every claim of the report, in topics that are each settled at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from sonocor.ecg.claims import examples
from sonocor.ecg.claims.claim import Claim, Printing, example, has_edges
from sonocor.ecg.claims.gravity import by_name, is_notable
from sonocor.ecg.claims.shapes import by_shape
from sonocor.ecg.episodes import Episodes
from sonocor.ecg.findings import REMEMBERED, EcgFindings, as_seen, findings
from sonocor.ecg.kinds import Family
from sonocor.ecg.result import BeatClass
from sonocor.ecg.state import LABEL_NAMES, SHORT_S, EcgState, Seen
from sonocor.ecg.templates import evenly
from sonocor.ecg.wording import count
from sonocor.formats.recording import EventMark

PAGE = 6
"""How many examples of a large group stand for it."""

DIARY = "Diary"

_RARE = 3
"""Names that are not urgent and have no more episodes than this share one topic."""


@dataclass(frozen=True, eq=False)
class Topic:
    """Claims that are looked at together. `episodes` are the like events that they stand for."""

    name: str
    claims: tuple[Claim, ...]
    episodes: Episodes | None = None

    @property
    def urgent(self) -> bool:
        return self.episodes is not None and self.episodes[0].urgent

    @property
    def size(self) -> str:
        if self.episodes is not None:
            return count(len(self.episodes), "episode")
        return count(len(self.claims), "strip")

    @cached_property
    def urgent_marks(self) -> tuple[Seen, ...]:
        return tuple(map(as_seen, self.episodes or ())) if self.urgent else ()

    def is_settled(self, seen: frozenset[Seen]) -> bool:
        return all(claim.seen in seen for claim in self.claims) and seen.issuperset(
            self.urgent_marks
        )

    def __len__(self) -> int:
        return len(self.claims) + len(self._others)

    def __getitem__(self, at: int) -> Claim:
        """The claims, and after them each other episode of the group."""
        if at < len(self.claims) or self.episodes is None:
            return self.claims[at]
        return example(self.episodes[self._others[at - len(self.claims)]])

    @cached_property
    def _others(self) -> list[int]:
        """A few from across the recording fill the first page, and the rest come worst first."""
        if self.episodes is None:
            return []
        claimed_s = [claim.episode.start_s for claim in self.claims if claim.episode]
        order = self.episodes.longest_first()
        order = order[~np.isin(self.episodes.start_s[order], claimed_s)]
        spread = evenly(np.sort(order), max(PAGE - len(self.claims), 0) if self.claims else 0)
        return [*spread.tolist(), *order[~np.isin(order, spread)].tolist()]


def topics(state: EcgState) -> tuple[Topic, ...]:
    """Gravest first. A short ECG is printed whole, so only its urgent episodes are topics."""
    return _topics(findings(state), state.diary)


def waiting(state: EcgState) -> list[Topic]:
    seen = frozenset(state.seen)
    return [topic for topic in topics(state) if not topic.is_settled(seen)]


def unfinished(state: EcgState) -> list[str]:
    """What must be looked at before the report can be signed."""
    left = waiting(state)
    lines = [f"Look at “{each.name}” under Review ({each.size})." for each in left if each.urgent]
    if others := [each.name for each in left if not each.urgent]:
        lines.append(f"Accept or correct under Review: {', '.join(others)}.")
    return lines


@lru_cache(REMEMBERED)
def _topics(found: EcgFindings, diary: tuple[EventMark, ...]) -> tuple[Topic, ...]:
    groups = by_name(found)
    urgent = [topic for group in groups if group[0].urgent for topic in _like_events(found, group)]
    if found.state.duration_s <= SHORT_S:
        return tuple(Topic(topic.name, (), topic.episodes) for topic in urgent)
    notable = [group for group in groups if is_notable(group[0]) and not group[0].urgent]
    rare = [group for group in notable if len(group) <= _RARE and not has_edges(group.kind)]
    rare = rare if len(rare) > 1 else []
    minor = [group for group in groups if not is_notable(group[0])]
    rest = (
        *(topic for group in notable if group not in rare for topic in _like_events(found, group)),
        Topic(
            "Rare episodes", tuple(each for group in rare for each in examples.worst(found, group))
        ),
        Topic(DIARY, tuple(examples.of_diary(found, diary))),
        *_minor_topics(found, minor),
    )
    return *urgent, *(topic for topic in rest if topic.claims)


def _like_events(found: EcgFindings, group: Episodes) -> Iterator[Topic]:
    """The episodes of one name. Many urgent ones are divided by the shape of their beats."""
    claims = examples.worst(found, group)
    parts = by_shape(found, group) if group[0].urgent and len(group) > 2 * PAGE else {"": group}
    for shape, part in parts.items():
        own = [each for each in claims if each.episode and each.episode.start_s in part.start_s]
        name = group[0].name + (f", {shape}" if len(parts) > 1 else "")
        yield Topic(name, tuple(own or [example(part.longest())]), part)


def _minor_topics(found: EcgFindings, groups: list[Episodes]) -> Iterator[Topic]:
    """What is told by its longest episode alone shares a topic with the rest of its family."""

    def longest(printing: Printing, *families: Family) -> list[Claim]:
        own = (group for group in groups if group.kind.family in families)
        return [examples.longest_of(group, printing) for group in own]

    yield Topic("Rhythm and rate", tuple(examples.of_rhythm_and_rate(found)))
    for label, family in (BeatClass.V, Family.VENTRICULAR), (BeatClass.S, Family.SUPRAVENTRICULAR):
        claims = *examples.single_beat(found, label), *longest(Printing.IF_ROOM, family)
        yield Topic(f"{LABEL_NAMES[label]} ectopy", claims)
    lasting = longest(Printing.IF_ROOM, Family.CONDUCTION, Family.PACING)
    yield Topic("Other episodes", (*lasting, *longest(Printing.NEVER, Family.RATE, Family.SIGNAL)))
