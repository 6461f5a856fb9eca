"""The clinician's edits that change the findings but no beat: stretches, intervals, criteria."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from sonocor.core.edit import Edit
from sonocor.core.errors import SonocorError
from sonocor.ecg import spans
from sonocor.ecg.findings import as_seen, findings
from sonocor.ecg.kinds import EpisodeKind, Subtype, Trait, kinds_with
from sonocor.ecg.result import Span
from sonocor.ecg.state import Criteria, EcgState

MARKABLE = kinds_with(Trait.MARKABLE)
INTERVAL_LIMITS_MS = {"PR": (40, 1000), "QRS": (30, 400), "QT": (150, 1000)}

_Key = TypeVar("_Key", EpisodeKind, Subtype)
_Stretches = dict[_Key, tuple[Span, ...]]


def mark(
    state: EcgState, kind: EpisodeKind, span: Span, subtype: Subtype | None = None
) -> Edit[EcgState]:
    """Mark a stretch, in place of any kind that it rules out. What is marked has been seen."""
    span = Span(max(span.start_s, 0.0), min(span.end_s, state.duration_s))
    if span.end_s <= span.start_s:
        raise SonocorError("Select a stretch of the recording first.")
    description = f"Mark {_from_to(state, span)} as {kind.noun}"
    return replace(mark_all(kind, [span], subtype), description=description)


def mark_all(
    kind: EpisodeKind, stretches: Sequence[Span], subtype: Subtype | None = None
) -> Edit[EcgState]:
    """As `mark`, for many stretches at once. `subtype` is one of `kind.subtypes`."""
    if kind not in MARKABLE:
        raise SonocorError(f"{kind.label} follows from the beats. Change their labels instead.")

    def apply(state: EcgState) -> EcgState:
        state = _cleared(state, (kind, *kind.displaces), stretches)
        state = replace(
            state,
            marked=_plus(state.marked, kind, stretches),
            cleared=_minus(state.cleared, kind, stretches),
            subtypes=_plus(state.subtypes, subtype, stretches) if subtype else state.subtypes,
        )
        made = findings(state).episodes[kind]
        within = spans.overlap_s(made.rows, spans.union(stretches)) > made.duration_s - 1e-3
        return replace(state, seen=(*state.seen, *map(as_seen, made.where(made.urgent & within))))

    return Edit(f"Mark {len(stretches):,} stretches as {kind.noun}", apply)


def clear(state: EcgState, span: Span, kinds: Sequence[EpisodeKind] = MARKABLE) -> Edit[EcgState]:
    """Say that a stretch holds none of these kinds, whoever or whatever found them there."""
    edges_s, episodes = [span.start_s, span.end_s], findings(state).episodes
    present = [
        kind
        for kind in kinds
        if spans.covered_s(spans.merged(episodes[kind].rows, state.stretches(kind)), edges_s)[0] > 0
    ]
    if not present:
        wanted = f" as {kinds[0].noun}" if len(kinds) == 1 else ""
        raise SonocorError(f"Nothing in this stretch is marked{wanted}.")
    names = " and ".join(kind.noun for kind in present)
    description = f"Clear {names} from {_from_to(state, span)}"
    return Edit(description, lambda state: _cleared(state, present, [span]))


def reject(kind: EpisodeKind, stretches: Sequence[Span]) -> Edit[EcgState]:
    """Clear many episodes of one markable kind at once."""
    description = f"Clear {kind.noun} from {len(stretches):,} of its episodes"
    return Edit(description, lambda state: _cleared(state, [kind], stretches))


def record_interval(name: str, span: Span) -> Edit[EcgState]:
    """Keep a calliper measurement for the report, as PR, QRS or QT."""
    length_ms = 1000 * (span.end_s - span.start_s)
    shortest, longest = INTERVAL_LIMITS_MS[name]
    if not shortest <= round(length_ms) <= longest:
        raise SonocorError(
            f"{length_ms:,.0f} ms cannot be a {name} interval, which lasts from {shortest} to "
            f"{longest:,} ms. Move the callipers."
        )
    return Edit(
        f"Record {name} as {length_ms:.0f} ms",
        lambda state: replace(state, intervals=state.intervals | {name: span}),
    )


def clear_intervals() -> Edit[EcgState]:
    return Edit("Remove the recorded intervals", lambda state: replace(state, intervals={}))


def set_criteria(criteria: Criteria) -> Edit[EcgState]:
    if criteria.long_pause_s < criteria.pause_s:
        raise SonocorError("An urgent pause cannot be shorter than a pause.")
    if criteria.bradycardia_bpm >= criteria.tachycardia_bpm:
        raise SonocorError("The limit for bradycardia must be below the limit for tachycardia.")
    return Edit("Change the event criteria", lambda state: replace(state, criteria=criteria))


def _cleared(state: EcgState, kinds: Sequence[EpisodeKind], where: Sequence[Span]) -> EcgState:
    marked, cleared, subtypes = state.marked, state.cleared, state.subtypes
    for kind in kinds:
        marked, cleared = _minus(marked, kind, where), _plus(cleared, kind, where)
        for subtype in kind.subtypes:
            subtypes = _minus(subtypes, subtype, where)
    return replace(state, marked=marked, cleared=cleared, subtypes=subtypes)


def _plus(stretches: _Stretches[_Key], kind: _Key, added: Sequence[Span]) -> _Stretches[_Key]:
    return stretches | {kind: spans.as_spans(spans.union(stretches.get(kind, ()), added))}


def _minus(stretches: _Stretches[_Key], kind: _Key, removed: Sequence[Span]) -> _Stretches[_Key]:
    left = spans.subtract(spans.union(stretches.get(kind, ())), spans.union(removed))
    return {each: own for each, own in (stretches | {kind: spans.as_spans(left)}).items() if own}


def _from_to(state: EcgState, span: Span) -> str:
    return f"{state.clock.time(span.start_s)} to {state.clock.time(span.end_s)}"
