"""Which moments of a recording its report quotes, and which of those it prints."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sonocor.ecg import spans
from sonocor.ecg.claims import diary
from sonocor.ecg.claims.claim import ROW_S, Claim, Printing, at, example, has_edges
from sonocor.ecg.claims.gravity import is_the_rest
from sonocor.ecg.claims.underlying import rate_extremes, underlying
from sonocor.ecg.episodes import Episode, Episodes
from sonocor.ecg.findings import EcgFindings
from sonocor.ecg.kinds import EpisodeKind, Family, Trait, in_sentence
from sonocor.ecg.result import BeatClass, Span
from sonocor.ecg.wording import episode_size, whole
from sonocor.formats.recording import EventMark

LONGEST = 3
"""How many of the longest episodes are quoted, of an urgent name or one whose edges matter."""
DIARY_STRIPS_ALIKE = 3
"""How many diary entries with the same finding get a strip. All with an urgent one do."""

_BEATS_AT_AN_EDGE = 3
_EDGE_REACH_S = ROW_S / 2 - 0.3


def worst(found: EcgFindings, group: Episodes) -> list[Claim]:
    """The longest of one name, and the fastest of runs or the slowest in block."""
    first = group[0]
    longest = group.where(
        group.longest_first()[: LONGEST if first.urgent or has_edges(group.kind) else 1]
    )
    remarks: dict[Episode, list[str]] = {episode: [] for episode in longest}
    if len(group) > 1:
        remarks[longest[0]].append("longest")
        if Trait.BY_BEATS in group.kind.traits:
            remarks.setdefault(group.fastest(), []).append("fastest")
        elif group.kind.family is Family.CONDUCTION and np.isfinite(group.rate_bpm).any():
            remarks.setdefault(group[int(np.nanargmin(group.rate_bpm))], []).append("slowest")
    claims, rest = [], is_the_rest(found, group)
    for episode, own in remarks.items():
        printing = _printing(episode, ["longest"] if len(group) == 1 else own, rest)
        remark = f"the {' and '.join(own)}{' of the rest' * rest}" if own else ""
        edges = list(_edges(found, episode, remark, printing)) if has_edges(group.kind) else []
        claims += edges or [example(episode, remark, printing)]
    return claims


def longest_of(group: Episodes, printing: Printing) -> Claim:
    """Couplets are all as long as each other, so none is called the longest."""
    vary = len(group) > 1 and group.kind.traits != Trait.BY_BEATS
    return example(group.longest(), "the longest" * vary, printing)


def of_rhythm_and_rate(found: EcgFindings) -> Iterator[Claim]:
    """The underlying rhythm, the sinus extremes, and the extremes that lie beyond those."""
    usual, extremes = underlying(found), rate_extremes(found)
    if usual:
        rate_bpm = found.rhythm.mean_bpm_between(usual.time_s - ROW_S, usual.time_s + ROW_S)
        title = f"Underlying {in_sentence(usual.name)}, {whole(rate_bpm, '/min')}"
        waves = None if usual.kind is EpisodeKind.PACED else found.wave_trend
        if waves and np.isfinite(waves.qtcf_ms).any():
            title += f" (median QTcF {np.nanmedian(waves.qtcf_ms):.0f} ms)"
        yield at("underlying rhythm", usual.time_s, title, Printing.IF_ROOM)
    mostly_sinus = bool(usual and not usual.kind and any(each.sinus for each in extremes))
    for each in extremes:
        printing = Printing.ALWAYS if each.sinus == mostly_sinus else Printing.IF_ROOM
        yield at(
            each.name, each.extreme.time_s, f"{each.name}, {each.extreme.bpm:.0f}/min", printing
        )


def single_beat(found: EcgFindings, label: BeatClass) -> Iterator[Claim]:
    """The surest single beat of the commonest shape, which few edits will displace."""
    state, rhythm = found.state, found.rhythm
    first, stop = spans.runs_of(rhythm.labels == label.value)
    alone = rhythm.index[first[stop - first == 1]]
    if len(alone):
        shapes = state.beats.template[alone]
        commonest = alone[shapes == np.bincount(shapes).argmax()]
        known, rows = state.analysed(commonest)
        chances = state.analysis.probabilities[rows, label]
        time_s = state.time_s(known[chances.argmax()] if len(known) else commonest[0])
        title = f"A typical single {label.name} beat"
        claim = at(f"single {label.name}", time_s, title, Printing.IF_ROOM)
        yield replace(claim, about=Span(time_s, time_s))


def of_diary(found: EcgFindings, entries: tuple[EventMark, ...]) -> Iterator[Claim]:
    """Each entry with the strip of the worst event near it, or else of its own time."""
    printed: Counter[str] = Counter()
    for match in diary.matched(found, entries):
        episode, entry = match.episode, match.entry
        if episode is None:
            claim, what = at("", match.shown_s, "", Printing.NEVER), match.at_the_time
        else:
            claim, what = example(episode), match.event
            lasting = has_edges(episode.kind) or not episode.urgent
            if (
                diary.offset(episode, entry) == diary.AT_THE_TIME
                and lasting
                and episode.duration_s > ROW_S
            ):
                claim = replace(claim, centre_s=entry.time_s, rows=1)
            elif entry.time_s - episode.start_s > diary.WINDOW_S:
                claim = replace(
                    claim, centre_s=min(entry.time_s, episode.end_s - ROW_S / 4), rows=1
                )
        name = episode.name if episode else ""
        printed[name] += 1
        wanted = printed[name] <= DIARY_STRIPS_ALIKE or (episode and episode.urgent)
        yield replace(
            claim,
            role=f"diary {entry.time_s:.3f}",
            title=f"{diary.quoted(found.state.clock, entry)}: {in_sentence(what)}",
            printing=Printing.ALWAYS if wanted else Printing.NEVER,
        )


def _printing(episode: Episode, remarks: list[str], the_rest: bool) -> Printing:
    slow_run = Trait.BY_BEATS in episode.kind.traits and episode.subtype is None
    lesser = the_rest or slow_run or episode.kind is EpisodeKind.POSSIBLE_AF
    if ("longest" in remarks and not lesser) or ("fastest" in remarks and episode.urgent):
        return Printing.ALWAYS
    return Printing.IF_ROOM if remarks else Printing.NEVER


def _edges(
    found: EcgFindings, episode: Episode, remark: str, printing: Printing
) -> Iterator[Claim]:
    """Its onset and end, unless it is brief. One at the edge of what can be read is neither."""
    if episode.duration_s < ROW_S:
        return
    size = episode_size(episode) + (f" ({remark})" if remark else "")
    for edge, time_s in ("Onset", episode.start_s), ("End", episode.end_s):
        if np.abs(found.rhythm.included - time_s).min(initial=np.inf) > ROW_S / 4:
            title = f"{edge} of {episode.kind.noun}, {size}"
            role, centre_s = f"{episode.kind} {edge.lower()}", _showing_both(found, episode, time_s)
            yield Claim(role, Span(time_s, time_s), title, centre_s, 1, episode, printing)


def _showing_both(found: EcgFindings, episode: Episode, edge_s: float) -> float:
    """The middle of a strip with the edge and, across any pause, a few of the episode's beats."""
    times_s = found.rhythm.times_s
    own_s = times_s[slice(*np.searchsorted(times_s, [episode.start_s, episode.end_s]))]
    away_s = np.sort(np.abs(own_s - edge_s))[:_BEATS_AT_AN_EDGE].max(initial=0)
    shift_s = float(np.clip(away_s - _EDGE_REACH_S, 0, _EDGE_REACH_S))
    return edge_s + (shift_s if edge_s == episode.start_s else -shift_s)
