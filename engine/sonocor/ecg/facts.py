"""A recording's figures, for the window, the report and the command line alike."""

from dataclasses import dataclass

import numpy as np

from sonocor.ecg.claims.underlying import rate_extremes
from sonocor.ecg.clock import Clock, length
from sonocor.ecg.episodes import Episode
from sonocor.ecg.findings import EcgFindings, findings, intervals_ms
from sonocor.ecg.kinds import EpisodeKind, Trait, kinds_with
from sonocor.ecg.result import BeatClass
from sonocor.ecg.rules.ectopy import PATTERNS
from sonocor.ecg.state import ARTEFACT, PACED, SHORT_S, EcgState
from sonocor.ecg.visibility import IN_AF
from sonocor.ecg.wording import UNKNOWN, count, episode_size, percent, whole

CANNOT = "Cannot be assessed"
HRV = "Heart rate variability"

_NOT_ASSESSED = "not assessed"
_ALWAYS_TOLD = (EpisodeKind.FLUTTER, EpisodeKind.AV_BLOCK_2, EpisodeKind.AV_BLOCK_3)
"""In a Holter these have a line even when there is no episode, as the reader will look for one."""


@dataclass(frozen=True)
class Fact:
    """One line of the findings. `time_s` is where in the recording it can be seen."""

    name: str
    value: str
    time_s: float | None = None
    extreme: bool = False

    def in_print(self, clock: Clock) -> tuple[str, str]:
        """Name and value, with the time if it is an extreme."""
        if self.extreme and self.time_s is not None:
            return self.name, f"{self.value} at {clock.time(self.time_s)}"
        return self.name, self.value


def facts(state: EcgState) -> dict[str, list[Fact]]:
    """Every figure but the HRV spectrum, under its heading."""
    found = findings(state)
    return {
        "Heart rate": _rate(found),
        "Rhythm": _pauses_and_af(found) + _other_rhythms(found),
        "Ventricular": _ectopy(found, BeatClass.V),
        "Supraventricular": _ectopy(found, BeatClass.S),
        "Intervals": intervals(state),
        HRV: _variability(found),
        "Recording": _recording(found),
    }


def headlines(state: EcgState) -> list[tuple[str, str, str]]:
    """The figures that are looked for first: name, value and remark."""
    found = findings(state)
    slowest, fastest = found.rhythm.slowest, found.rhythm.fastest
    rates = f"{slowest.bpm:.0f}–{fastest.bpm:.0f}" if slowest and fastest else ""
    return [
        ("Heart rate /min", whole(found.rhythm.mean_bpm), rates),
        *((f"{label.name} beats", *_ectopy_headline(found, label)) for label in PATTERNS),
        ("AF burden", percent(found.af_burden_pct), _af_remark(found)),
        ("Pauses", *_pauses_headline(found)),
        ("Readable", percent(found.readable_pct), f"of {length(state.duration_s)}"),
    ]


def _ectopy_headline(found: EcgFindings, label: BeatClass) -> tuple[str, str]:
    number, hidden = found.counts[label], found.visibility.hides_ectopy(label)
    if not hidden:
        return f"{number:,}", percent(found.burden_pct(label))
    if number:
        return f"{number:,}", "or more"
    return UNKNOWN, "in AF" if hidden == IN_AF else _NOT_ASSESSED


def _af_remark(found: EcgFindings) -> str:
    """A burden of 0% never stands alone beside a rhythm that is easily mistaken for AF."""
    if number := len(found.episodes[EpisodeKind.AF]):
        return count(number, "episode")
    if len(found.episodes[EpisodeKind.FLUTTER]):
        return f"flutter {percent(found.time_pct(EpisodeKind.FLUTTER))}"
    if len(found.episodes[EpisodeKind.POSSIBLE_AF]):
        return "possible AF"
    return _NOT_ASSESSED if EpisodeKind.AF in found.unassessed else ""


def _pauses_headline(found: EcgFindings) -> tuple[str, str]:
    if len(pauses := found.episodes[EpisodeKind.PAUSE]):
        return f"{len(pauses):,}", f"longest {length(pauses.longest().duration_s)}"
    return (UNKNOWN, _NOT_ASSESSED) if EpisodeKind.PAUSE in found.unassessed else ("0", "")


def usual_intervals_ms(state: EcgState) -> dict[str, float]:
    """Those measured with the callipers, and for the rest the median through the recording."""
    medians = {}
    if trend := findings(state).wave_trend:
        series = {"PR": trend.pr_ms, "QRS": trend.qrs_ms, "QT": trend.qt_ms, "QTcF": trend.qtcf_ms}
        medians = {
            name: float(np.nanmedian(ms)) for name, ms in series.items() if np.isfinite(ms).any()
        }
    measured = intervals_ms(state)
    if "QT" in measured:  # a median QTc would contradict it
        medians.pop("QTcF", None)
    return medians | measured


def intervals(state: EcgState) -> list[Fact]:
    return [
        Fact(name, whole(ms, " ms"), span.start_s)
        if (span := state.intervals.get(name.rstrip("cFB")))
        else Fact(f"Median {name}", whole(ms, " ms"))
        for name, ms in usual_intervals_ms(state).items()
    ]


def spectrum_facts(state: EcgState) -> list[Fact]:
    spectrum = findings(state).spectrum
    if spectrum is None:
        return []
    return [
        Fact("LF power", whole(spectrum.lf_ms2, " ms²")),
        Fact("HF power", whole(spectrum.hf_ms2, " ms²")),
        Fact("LF/HF", UNKNOWN if spectrum.lf_hf is None else f"{spectrum.lf_hf:.2f}"),
    ]


def _total(found: EcgFindings, name: str, kind: EpisodeKind) -> Fact:
    episodes = found.episodes[kind]
    if not len(episodes):
        nothing = "None found" if Trait.SOUGHT in kind.traits else "0"
        return Fact(name, CANNOT if kind in found.unassessed else nothing)
    share = f", {percent(found.time_pct(kind))}" if Trait.BURDEN in kind.traits else ""
    text = f"{len(episodes):,} ({length(episodes.total_s)}{share})"
    return Fact(name, text, episodes.longest().start_s)


def _number(found: EcgFindings, name: str, kind: EpisodeKind, remark: str = "") -> Fact:
    """How many episodes there are, and the place of the first."""
    if not (number := found.number_of(kind)):
        return Fact(name, CANNOT if number is None else "0")
    return Fact(name, f"{number:,}{remark}", found.episodes[kind][0].start_s)


def _worst(name: str, episode: Episode) -> Fact:
    return Fact(name, episode_size(episode), episode.start_s, extreme=True)


def _rate(found: EcgFindings) -> list[Fact]:
    if not found.total_beats:
        return [Fact("Mean", CANNOT)]
    extremes = (
        Fact(each.name, whole(each.extreme.bpm, "/min"), each.extreme.time_s, extreme=True)
        for each in rate_extremes(found)
    )
    return [
        Fact("Mean", whole(found.rhythm.mean_bpm, "/min")),
        *extremes,
        _total(found, "Bradycardia", EpisodeKind.BRADYCARDIA),
        _total(found, "Tachycardia", EpisodeKind.TACHYCARDIA),
    ]


def _ectopy(found: EcgFindings, label: BeatClass) -> list[Fact]:
    number, hidden = found.counts[label], found.visibility.hides_ectopy(label)
    if hidden and not number:
        return [Fact("Beats", "Not counted in AF or flutter" if hidden == IN_AF else CANNOT)]
    patterns, burden_pct = PATTERNS[label], found.burden_pct(label)
    burden = f" ({percent(burden_pct)})" if burden_pct else ""
    lines = [
        Fact("Beats", f"{'At least ' * bool(hidden)}{number:,}{burden}"),
        _number(found, "Couplets", patterns.couplet),
    ]
    for name, kind in ("Bigeminy", patterns.bigeminy), ("Trigeminy", patterns.trigeminy):
        lines += [_total(found, name, kind)] * bool(len(found.episodes[kind]))
    runs, fast = found.episodes[patterns.run], len(found.tachycardias(patterns.run))
    remark = f" ({fast:,} {patterns.fast.label})" if fast or not hidden else ""
    lines.append(_number(found, "Runs", patterns.run, remark))
    if len(runs):
        lines.append(_worst("Longest run", runs.longest()))
        lines += [_worst("Fastest run", runs.fastest())] * (runs.fastest() != runs.longest())
    return lines


def _pauses_and_af(found: EcgFindings) -> list[Fact]:
    pauses, af = found.episodes[EpisodeKind.PAUSE], found.episodes[EpisodeKind.AF]
    lines = [_number(found, "Pauses", EpisodeKind.PAUSE)]
    if len(pauses):
        lines.append(_worst("Longest pause", pauses.longest()))
    lines.append(_total(found, EpisodeKind.AF.label, EpisodeKind.AF))
    if len(af):
        longest = af.longest()
        lines.append(Fact("Longest AF", length(longest.duration_s), longest.start_s, extreme=True))
    return lines


def _other_rhythms(found: EcgFindings) -> list[Fact]:
    always = _ALWAYS_TOLD if found.state.duration_s > SHORT_S else ()
    told_elsewhere = EpisodeKind.AF, EpisodeKind.UNREADABLE
    kinds = *kinds_with(Trait.MARKABLE), EpisodeKind.BLOCKED_EARLY_P
    paced = Fact("Paced beats", f"{found.counts[PACED]:,} ({percent(found.burden_pct(PACED))})")
    return [
        _total(found, kind.label, kind)
        for kind in kinds
        if kind not in told_elsewhere and (len(found.episodes[kind]) or kind in always)
    ] + [paced] * bool(found.counts[PACED])


def _variability(found: EcgFindings) -> list[Fact]:
    hrv = found.variability
    if found.hrv_withheld:
        return [Fact("HRV", f"Withheld in {found.hrv_withheld.noun}")]
    if found.rhythm.too_poor_to_summarise:
        return [Fact("HRV", "Withheld: the signal is too poor")]
    if hrv is None:
        return [Fact("HRV", "Too few normal beats")]
    lines = [
        Fact("SDNN", whole(hrv.sdnn_ms, " ms")),
        Fact("SDANN", whole(hrv.sdann_ms, " ms")),
        Fact("SDNN index", whole(hrv.sdnn_index_ms, " ms")),
        Fact("RMSSD", whole(hrv.rmssd_ms, " ms")),
        Fact("pNN50", percent(hrv.pnn50_pct)),
        Fact("Triangular index", whole(hrv.triangular_index)),
    ]
    return [line for line in lines if line.value != UNKNOWN]


def _recording(found: EcgFindings) -> list[Fact]:
    lost = EpisodeKind.UNREADABLE
    others = {
        "Fusion beats": found.counts[BeatClass.F],
        "Unclassified": found.counts[BeatClass.Q],
        "Deleted as artefact": np.count_nonzero(found.state.beats.labels == ARTEFACT),
    }
    return [
        Fact("Duration", length(found.state.duration_s)),
        Fact("Readable", percent(found.readable_pct)),
        *[_total(found, lost.label, lost)] * bool(len(found.episodes[lost])),
        Fact("Beats counted", f"{found.total_beats:,}"),
        *(Fact(name, f"{number:,}") for name, number in others.items() if number),
    ]
