"""A Holter's main figures beside those of the patient's last one."""

from collections.abc import Sequence

from sonocor.core.modality import History, Related
from sonocor.ecg.claims.underlying import underlying
from sonocor.ecg.clock import length
from sonocor.ecg.findings import EcgFindings, findings
from sonocor.ecg.kinds import EpisodeKind, Trait
from sonocor.ecg.result import BeatClass
from sonocor.ecg.state import PACED, SHORT_S, EcgState
from sonocor.ecg.wording import UNKNOWN, count, percent, whole

NOT_ASSESSED = "Not assessed"

_SHORT_TITLE = "Resting ECG"


def previous(history: History) -> Related | None:
    """The last Holter. A state that is read is quoted, so short ECGs are passed over unread."""
    others = (each for each in history.earlier("ecg") if not each.what.startswith(_SHORT_TITLE))
    return next((each for each in others if each.state.duration_s > SHORT_S), None)


def then_and_now(then: EcgState, now: EcgState) -> dict[str, tuple[str, str]]:
    """By name, the usual figures, and any other lasting or urgent rhythm that either has."""
    both = findings(then), findings(now)
    others = [
        kind
        for kind in EpisodeKind
        if kind.traits & (Trait.BURDEN | Trait.URGENT)
        and kind not in (EpisodeKind.AF, EpisodeKind.PACED)
        and any(len(found.episodes[kind]) for found in both)
    ]
    paced = any(found.counts[PACED] for found in both)
    before, after = (_figures(found, others, paced) for found in both)
    return {name: (before[name], after[name]) for name in after}


def _figures(found: EcgFindings, others: Sequence[EpisodeKind], paced: bool) -> dict[str, str]:
    usual, pauses = underlying(found), found.episodes[EpisodeKind.PAUSE]
    vt = found.tachycardias(EpisodeKind.V_RUN)

    def share(value: float | None) -> str:
        return NOT_ASSESSED if value is None else percent(value)

    def amount(kind: EpisodeKind) -> str:
        if Trait.BURDEN in kind.traits:
            return share(found.time_pct(kind))
        return NOT_ASSESSED if kind in found.unassessed else f"{len(found.episodes[kind]):,}"

    no_vt = NOT_ASSESSED if found.visibility.hides_ectopy(BeatClass.V) else "0"
    no_pause = NOT_ASSESSED if EpisodeKind.PAUSE in found.unassessed else "None"
    return {
        "Readable": length(found.rhythm.readable_s),
        "Rhythm": usual.name if usual else UNKNOWN,
        "Mean rate": whole(found.rhythm.mean_bpm, "/min"),
        "V burden": share(found.burden_pct(BeatClass.V)),
        "VT": f"{len(vt):,} (≤{count(vt.longest().beats, 'beat')})" if len(vt) else no_vt,
        "S burden": share(found.burden_pct(BeatClass.S)),
        "AF burden": amount(EpisodeKind.AF),
        "Longest pause": length(pauses.longest().duration_s) if len(pauses) else no_pause,
        **{kind.label: amount(kind) for kind in others},
        **({"Paced beats": share(found.burden_pct(PACED))} if paced else {}),
    }
