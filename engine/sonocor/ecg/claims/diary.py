"""The patient's diary against the rhythm. Diaries are written to the minute, and from memory."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sonocor.core.errors import SonocorError
from sonocor.ecg.claims.gravity import by_name, gravity, is_notable
from sonocor.ecg.claims.underlying import SINUS, UNNAMED, rhythm_name
from sonocor.ecg.clock import WHEN, Clock, length
from sonocor.ecg.episodes import Episode, Episodes
from sonocor.ecg.findings import EcgFindings, findings
from sonocor.ecg.kinds import EpisodeKind, Subtype, Trait, in_sentence
from sonocor.ecg.result import BeatClass
from sonocor.ecg.rhythm import HIDING_SHARE
from sonocor.ecg.state import EcgState
from sonocor.ecg.wording import count, episode_size, whole
from sonocor.formats.recording import EventMark

WINDOW_S = 300.0
"""How far before and after an entry its cause is looked for."""
AT_THE_TIME = "at the time"

_CLOSE_S = 60.0
_MOMENT_S = 30.0
"""How far each way the rhythm is described as that of the entry's own time."""
_LEAST_READABLE = 0.5
_QUOTED = 3
_QUOTED_LETTERS = 60
_LINE = re.compile(rf"(?P<when>{WHEN})[\s,;:–—-]*(?P<text>.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Match:
    """An entry, the worst event within five minutes of it, and the rhythm at its own time.

    If an event of another name was within a minute, both are given, and the close one is `episode`
    unless the worst is an urgent rhythm. `shown_s` best shows the rhythm at the time. `hidden_by`
    is what, at the entry or around it, forbids saying that nothing happened.
    """

    entry: EventMark
    episode: Episode | None
    other: Episode | None
    at_the_time: str
    shown_s: float
    hidden_by: str

    @property
    def arrhythmia(self) -> Episode | None:
        """The episode, if it could account for a symptom. A slow rate can."""
        episode = self.episode
        telling = episode and (is_notable(episode) or episode.kind is EpisodeKind.BRADYCARDIA)
        return episode if telling else None

    @property
    def event(self) -> str:
        if self.episode:
            return self._told(self.episode)
        return f"Cannot be assessed: {self.hidden_by}" if self.hidden_by else "No event found"

    @property
    def also(self) -> str:
        return f"; also {in_sentence(self._told(self.other))}" if self.other else ""

    def _told(self, episode: Episode) -> str:
        return f"{episode.name} ({episode_size(episode)}), {offset(episode, self.entry)}"


def offset(episode: Episode, entry: EventMark) -> str:
    """When the episode was, such as "35 s before"."""
    ahead_s = entry.time_s - episode.start_s
    if episode.start_s <= entry.time_s <= episode.end_s or abs(ahead_s) < 1:
        return AT_THE_TIME
    if ahead_s > WINDOW_S:
        return f"ending {_roughly(entry.time_s - episode.end_s)} before"
    return f"{_roughly(abs(ahead_s))} {'before' if ahead_s > 0 else 'after'}"


def matches(state: EcgState) -> tuple[Match, ...]:
    return matched(findings(state), state.diary)


def rhythm_at(state: EcgState, time_s: float) -> str:
    """What the heart was doing around a diary entry."""
    match = _match(findings(state), EventMark(time_s, ""))
    return f"{match.event}{match.also}. At the time: {in_sentence(match.at_the_time)}"


def symptoms(state: EcgState) -> str:
    """Whether the diary matched an arrhythmia. Each symptom is quoted once, at its gravest."""
    every = matches(state)
    if not every:
        return "No diary entry was recorded."
    hits = [(each, each.arrhythmia) for each in every if each.arrhythmia]
    gravest: dict[str, Match] = {}
    for each, _ in sorted(hits, key=lambda pair: gravity(pair[1])):
        if len(gravest) < _QUOTED:
            gravest.setdefault(each.entry.text.casefold(), each)
    sentences = [
        f"{quoted(state.clock, each.entry)}: {in_sentence(each.event)}{each.also}."
        for each in gravest.values()
    ]
    rest = Counter(_in_brief(each) for each in every if each not in gravest.values())
    if rest:
        total, told = rest.total(), [f"{number:,} {how}" for how, number in rest.most_common()]
        entries = f"{total:,} {'more ' * bool(gravest)}{'entry' if total == 1 else 'entries'}"
        sentences.append(
            f"{entries}: {', '.join(told)}." if told[1:] else f"{entries} {next(iter(rest))}."
        )
    return " ".join(sentences)


def quoted(clock: Clock, entry: EventMark) -> str:
    """Its words and time. A long entry is cut short; the diary's table has it whole."""
    text = entry.text
    if len(text) > _QUOTED_LETTERS:
        text = text[: _QUOTED_LETTERS - 1].rstrip() + "…"
    return f"“{text}” at {entry_time(clock, entry)}"


def entry_time(clock: Clock, entry: EventMark) -> str:
    """With seconds only if it was not written to the minute."""
    on_the_minute = clock.started_at and round(clock.offset_s + entry.time_s) % 60 == 0
    return clock.time(entry.time_s + 0.001, seconds=not on_the_minute)


def read_entries(clock: Clock, text: str) -> list[EventMark]:
    """An entry for each line, such as "23/12/2026 14:30 Dizzy". Raises `SonocorError`."""
    entries = []
    for line in filter(None, map(str.strip, text.splitlines())):
        typed = _LINE.fullmatch(line)
        if typed is None:
            raise SonocorError(f"“{line}” does not start with a time, such as {clock.example}.")
        if not typed["text"]:
            raise SonocorError(f"Say what the patient felt or did at {typed['when']}.")
        entries.append(EventMark(clock.parse(typed["when"]), " ".join(typed["text"].split())))
    return entries


@lru_cache(maxsize=2)
def matched(found: EcgFindings, diary: tuple[EventMark, ...]) -> tuple[Match, ...]:
    return tuple(_match(found, entry) for entry in diary)


def _match(found: EcgFindings, entry: EventMark) -> Match:
    time_s = entry.time_s
    worst, close = (_gravest(found, time_s, each_way_s) for each_way_s in (WINDOW_S, _CLOSE_S))
    other = None
    if worst and close and is_notable(close) and close.name != worst.name:
        alarming = worst.urgent and worst.subtype is not Subtype.NO_QRS
        worst, other = (worst, close) if alarming else (close, worst)
    return Match(entry, worst, other, *_moment(found, time_s), _hidden_by(found, time_s))


def _hidden_by(found: EcgFindings, time_s: float) -> str:
    if min(_readable_share(found, time_s, s) for s in (_MOMENT_S, WINDOW_S)) < _LEAST_READABLE:
        return "unreadable signal"
    labels = found.rhythm.labels[_near(found, time_s)]
    if np.count_nonzero(labels == BeatClass.Q) > HIDING_SHARE * len(labels):
        return "unclassified beats"
    return ""


def _near(found: EcgFindings, time_s: float) -> slice:
    return slice(*np.searchsorted(found.rhythm.times_s, [time_s - _MOMENT_S, time_s + _MOMENT_S]))


def _gravest(found: EcgFindings, time_s: float, each_way_s: float) -> Episode | None:
    groups = by_name(found, time_s - each_way_s, time_s + each_way_s)
    return next((_worst(group, time_s) for group in groups if _is_event(group[0])), None)


def _worst(group: Episodes, time_s: float) -> Episode:
    """The longest run, but of a rhythm that lasts, the episode that was under way."""
    under_way = group.overlapping(time_s, time_s)
    lasts = Trait.BY_BEATS not in group.kind.traits and group.kind is not EpisodeKind.PAUSE
    return (under_way if lasts and len(under_way) else group).longest()


def _is_event(episode: Episode) -> bool:
    """Lost signal is no event, and nor is a state that lasts, such as pacing."""
    lasting = episode.kind is EpisodeKind.UNREADABLE or Trait.BURDEN in episode.kind.traits
    return is_notable(episode) or not lasting


def _moment(found: EcgFindings, time_s: float) -> tuple[str, float]:
    """The rhythm, its rate and its ectopic beats; and the nearest of those, or else the time."""
    rhythm, start_s, end_s = found.rhythm, time_s - _MOMENT_S, time_s + _MOMENT_S
    rate_bpm = rhythm.mean_bpm_between(start_s, end_s)
    words = rhythm_name(found, time_s)
    if rate_bpm is None:
        return "No beats" if words in (SINUS, UNNAMED) else words, time_s
    near = _near(found, time_s)
    if words == SINUS and np.mean(rhythm.labels[near] == BeatClass.Q) > 0.5:
        words = UNNAMED
    words, ectopic_s = f"{words}, {whole(rate_bpm, '/min')}", []
    for label in BeatClass.V, BeatClass.S:
        if own_s := rhythm.times_s[near][rhythm.labels[near] == label].tolist():
            words += f"; {count(len(own_s), f'{label.name} beat')}"
            ectopic_s += own_s
    return words, min(ectopic_s, key=lambda at_s: abs(at_s - time_s), default=time_s)


def _readable_share(found: EcgFindings, time_s: float, each_way_s: float) -> float:
    start_s, end_s = np.clip([time_s - each_way_s, time_s + each_way_s], 0, found.rhythm.duration_s)
    readable_s = found.rhythm.readable_s_between([start_s, end_s])[0]
    return float(readable_s / (end_s - start_s)) if end_s > start_s else 0.0


def _in_brief(match: Match) -> str:
    if match.arrhythmia or (match.episode and not match.hidden_by):
        assert match.episode
        return f"with {in_sentence(match.episode.name).replace(',', '')}"
    if match.hidden_by:
        return f"in {match.hidden_by}"
    if not match.at_the_time.startswith(SINUS):
        return f"in {in_sentence(match.at_the_time.split(',')[0])}"
    ectopy = match.shown_s != match.entry.time_s
    return "with single ectopic beats" if ectopy else "with no arrhythmia found"


def _roughly(seconds: float) -> str:
    return length(round(seconds)).replace(".0", "")
