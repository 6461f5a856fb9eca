"""The clinician's answers to claims: that they are right, or what they are instead."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sonocor.core.edit import Edit
from sonocor.ecg import edits, marks, review, spans
from sonocor.ecg.claims.claim import Claim
from sonocor.ecg.claims.topics import Topic
from sonocor.ecg.episodes import Episode
from sonocor.ecg.kinds import EpisodeKind, Subtype
from sonocor.ecg.result import BeatClass, Span
from sonocor.ecg.rules.ectopy import beat_class
from sonocor.ecg.state import ARTEFACT, LABEL_NAMES, EcgState
from sonocor.ecg.wording import count

_BEAT_S = 0.2
"""Noise is marked this far beyond an episode, to take in its first and last beats."""
_AROUND_S = 30.0
_CAN_LAST = (EpisodeKind.AF, EpisodeKind.FLUTTER, EpisodeKind.PACED)
_MISTAKEN_FOR = {
    EpisodeKind.S_RUN: (EpisodeKind.AF, EpisodeKind.FLUTTER, EpisodeKind.ATRIAL_TACHYCARDIA),
    EpisodeKind.TACHYCARDIA: (EpisodeKind.AF, EpisodeKind.FLUTTER, EpisodeKind.ATRIAL_TACHYCARDIA),
    EpisodeKind.BRADYCARDIA: (
        EpisodeKind.AV_BLOCK_2,
        EpisodeKind.AV_BLOCK_3,
        EpisodeKind.JUNCTIONAL,
    ),
    EpisodeKind.PAUSE: (EpisodeKind.AV_BLOCK_2, EpisodeKind.NO_CAPTURE),
}


@dataclass(frozen=True)
class Verdict:
    """`words` say what it will change, and `edit` makes the change."""

    words: str
    edit: Callable[[], Edit[EcgState]]


def accept(topic: Topic, shown: Sequence[Claim]) -> Edit[EcgState]:
    """Record what was on screen. Once all its claims have been, the group is accepted with them."""

    def apply(state: EcgState) -> EcgState:
        seen = dict.fromkeys((*state.seen, *(claim.seen for claim in shown)))
        if all(claim.seen in seen for claim in topic.claims):
            seen |= dict.fromkeys(topic.urgent_marks)
        return state if len(seen) == len(state.seen) else replace(state, seen=tuple(seen))

    looked = count(len(shown), "strip")
    return Edit(f"Accept {topic.name}: {topic.size}, with {looked} on screen", apply)


def on_episodes(state: EcgState, episodes: Sequence[Episode]) -> list[Verdict]:
    """What else episodes of one name could be."""
    kind = episodes[0].kind
    where = [Span(episode.start_s, episode.end_s) for episode in episodes]
    widened = _widened(state, where)
    if kind is EpisodeKind.UNREADABLE:
        return list(_on_lost_signal(episodes[0], where))
    verdicts = list(_other_labels(state, episodes))
    if kind in marks.MARKABLE:
        verdicts.append(Verdict(f"Not {kind.noun}", partial(marks.reject, kind, where)))
        verdicts += [
            Verdict(subtype.label, partial(marks.mark_all, kind, where, subtype))
            for subtype in kind.subtypes
            if subtype is not episodes[0].subtype
        ]
    if kind is EpisodeKind.WIDE_TACHYCARDIA:
        verdicts.append(_as_vt(state, episodes))
    too_brief = max(episode.duration_s for episode in episodes) < state.criteria.af_s
    for other in *kind.displaces, *_MISTAKEN_FOR.get(kind, ()):
        if other is not EpisodeKind.AF or not too_brief:
            stretches = where if kind in marks.MARKABLE else widened
            verdicts.append(Verdict(other.label, partial(marks.mark_all, other, stretches)))
    verdicts += [_throughout(state, kind)] * (kind in _CAN_LAST)
    return [*verdicts, _noise(state, where)]


def on_moments(state: EcgState, claims: Sequence[Claim]) -> list[Verdict]:
    """For a claim with no episode, such as a sinus rate: that it is noise, or another rhythm."""
    around = [Span(each.centre_s - _AROUND_S, each.centre_s + _AROUND_S) for each in claims]
    here = [
        Verdict(
            f"{kind.label}, for this minute", partial(marks.mark_all, kind, _widened(state, around))
        )
        for kind in _MISTAKEN_FOR[EpisodeKind.TACHYCARDIA]
    ]
    noise = _noise(state, [claim.about for claim in claims])
    return [noise, *here, *(_throughout(state, kind) for kind in _CAN_LAST)]


def _throughout(state: EcgState, kind: EpisodeKind) -> Verdict:
    whole = [Span(0, state.duration_s)]
    return Verdict(f"{kind.label} throughout the recording", partial(marks.mark_all, kind, whole))


def _noise(state: EcgState, where: Sequence[Span]) -> Verdict:
    mark = partial(marks.mark_all, EpisodeKind.UNREADABLE, _widened(state, where))
    return Verdict("Noise or lost signal: leave it out", mark)


def with_followers(state: EcgState, indices: NDArray[np.intp], label: int, reach: float) -> Verdict:
    """A new label that spreads. Its words say which other beats it moves, and are empty if none."""
    edit = edits.relabel(state, indices, label, reach)
    return Verdict(review.moves(state.beats, edit.apply(state).beats), lambda: edit)


def ectopic_beats(state: EcgState, episodes: Sequence[Episode]) -> NDArray[np.intp]:
    """The indices of the beats that make the episodes, where they are made of ectopic beats."""
    own = [np.empty(0, np.intp)]
    for episode in episodes:
        if label := beat_class(episode.kind):
            within = state.between(episode.start_s, episode.end_s)
            own.append(within[state.beats.labels[within] == label.value])
    return np.unique(np.concatenate(own))


def _on_lost_signal(first: Episode, where: list[Span]) -> Iterator[Verdict]:
    lost = EpisodeKind.UNREADABLE
    if first.subtype is Subtype.NO_QRS:
        yield Verdict("Noise or a loose lead: no finding", partial(marks.mark_all, lost, where))
        yield Verdict("Asystole: count it as a pause", partial(marks.reject, lost, where))
    else:
        yield Verdict("Readable: count its beats", partial(marks.reject, lost, where))


def _other_labels(state: EcgState, episodes: Sequence[Episode]) -> Iterator[Verdict]:
    if label := beat_class(episodes[0].kind):
        indices = ectopic_beats(state, episodes)
        for other in BeatClass.N, BeatClass.S, BeatClass.V:
            if other is not label:
                yield _labelled(state, indices, other)


def _as_vt(state: EcgState, episodes: Sequence[Episode]) -> Verdict:
    """A wide tachycardia whose beats are V is told as VT."""
    within = np.concatenate([state.between(each.start_s, each.end_s) for each in episodes])
    return _labelled(state, within[state.beats.labels[within] != ARTEFACT], BeatClass.V)


def _labelled(state: EcgState, indices: NDArray[np.intp], label: BeatClass) -> Verdict:
    words = f"{LABEL_NAMES[label]}: label {count(len(indices), 'beat')} {label.name}"
    return Verdict(words, partial(edits.relabel, state, indices, label, reach=0))


def _widened(state: EcgState, where: Sequence[Span]) -> tuple[Span, ...]:
    rows = spans.union(where) + np.array([-_BEAT_S, _BEAT_S])
    return spans.as_spans(spans.merged(rows.clip(0, state.duration_s)))
