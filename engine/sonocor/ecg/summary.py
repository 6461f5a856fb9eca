"""The drafted conclusion, and the answers that head a report."""

from sonocor.core.text import listed
from sonocor.ecg import facts
from sonocor.ecg.claims import diary
from sonocor.ecg.claims.gravity import by_name, is_notable, reported_name
from sonocor.ecg.claims.underlying import SINUS, UNNAMED, sinus_rates, underlying
from sonocor.ecg.clock import length
from sonocor.ecg.episodes import Episodes
from sonocor.ecg.findings import FREQUENT_PCT, EcgFindings, findings
from sonocor.ecg.kinds import EpisodeKind, Family, Trait, in_sentence, kinds_with
from sonocor.ecg.resting.criteria.repolarisation import URGENT_QTC_MS, allowing_for_qrs
from sonocor.ecg.result import BeatClass
from sonocor.ecg.rules.ectopy import PATTERNS
from sonocor.ecg.small_print import not_assessed, nouns_of
from sonocor.ecg.state import LABEL_NAMES, PACED, EcgState
from sonocor.ecg.visibility import IN_AF
from sonocor.ecg.wording import count, episode_size, percent, whole

_THROUGHOUT_PCT = 99.5
_MOSTLY_READABLE_PCT = 90.0
_LEAST_TOLD_PCT = 0.1
_MUCH_OF_THE_TIME_PCT = 25.0
_DENIED = (EpisodeKind.FLUTTER, EpisodeKind.AV_BLOCK_2, EpisodeKind.AV_BLOCK_3)
_ALSO_NAMED = 3


def draft(state: EcgState) -> str:
    """A summary for the clinician to edit: the rhythm, the findings by gravity, then the diary."""
    found = findings(state)
    overall = f"{length(state.duration_s)} of ECG, {percent(found.readable_pct)} readable."
    told = [group for group in by_name(found) if _has_a_sentence(found, group)]
    paragraphs = [
        [rhythm_text(state), overall],
        *([_sentence(found, group)] for group in told),
        [long_qt] if (long_qt := _long_qt(state)) else [],
    ]
    if not found.too_few_beats:
        ectopy = _ectopy(found, BeatClass.V) + _ectopy(found, BeatClass.S) + _other_beats(found)
        intervals = intervals_text(state)
        paragraphs += _rates(found) + ectopy, _denials(found), [intervals] * bool(intervals)
    paragraphs += [[f"Diary: {diary.symptoms(state)}"] * bool(state.diary), [not_assessed(state)]]
    return "\n".join(" ".join(sentences) for sentences in paragraphs if sentences)


def rhythm_text(state: EcgState) -> str:
    """The underlying rhythm, with its rate."""
    found = findings(state)
    rhythm, usual, sinus = found.rhythm, underlying(found), sinus_rates(found)
    mean = whole(rhythm.mean_bpm, "/min")
    if rhythm.mean_bpm is None:
        beats = {0: "No beats were", 1: "Only one beat was"}.get(
            found.total_beats, f"Only {found.total_beats} isolated beats were"
        )
        return f"{beats} found, so no heart rate or rhythm can be given."
    if usual is None or rhythm.slowest is None or rhythm.fastest is None:
        return f"Only {found.total_beats} beats were found, at {mean}: too few to judge the rhythm."
    if rhythm.in_scraps:
        return f"Only scraps could be read, which may be noise. The mean rate in them is {mean}."
    partly = found.readable_pct < _MOSTLY_READABLE_PCT
    share = f" for {percent(usual.share_pct)} of the {'readable ' * partly}time"
    if usual.share_pct >= _THROUGHOUT_PCT:
        share = " wherever it could be read" if partly else " throughout" * bool(usual.kind)
    name = usual.name
    if name == SINUS and found.visibility.sinus_is_presumed:
        name = "Presumed sinus rhythm (few P waves can be seen)"
    if usual.name == SINUS and sinus:
        slowest, fastest = sinus.slowest.bpm, sinus.fastest.bpm
        return f"{name}{share}, at {slowest:.0f} to {fastest:.0f}/min. Mean rate {mean}."
    rates = f"{rhythm.slowest.bpm:.0f} to {rhythm.fastest.bpm:.0f}"
    return f"{name}{share}. Mean rate {mean} ({rates})."


def main_finding(state: EcgState) -> tuple[str, bool]:
    """The gravest finding with the names of the next, and whether it is urgent."""
    found = findings(state)
    if groups := [group for group in by_name(found) if is_notable(group[0])]:
        first, *others = groups
        named = max(sum(group[0].urgent for group in others), _ALSO_NAMED)
        names = [in_sentence(reported_name(found, group)) for group in others[:named]]
        names = [name.replace(", ", " ") for name in names]
        names += ["long QT"] * bool(_long_qt(state))
        names += ["lesser findings"] * (len(others) > named)
        also = f" Also {listed(names)}." if names else ""
        return _sentence(found, first) + also, first[0].urgent
    return _lesser_finding(state) or _nothing_found(found), False


def _lesser_finding(state: EcgState) -> str:
    """What a recording with no notable episode is chiefly of interest for, if anything."""
    found = findings(state)
    if found.too_few_beats:
        return ""
    if long_qt := _long_qt(state):
        return long_qt
    for label in PATTERNS:
        if (found.burden_pct(label) or 0) >= FREQUENT_PCT:
            return _ectopy(found, label)[0]
    if len(long_pr := found.episodes[EpisodeKind.AV_BLOCK_1]):
        return _sentence(found, long_pr)
    kinds = EpisodeKind.BRADYCARDIA, EpisodeKind.TACHYCARDIA
    if any((found.time_pct(kind) or 0) >= _MUCH_OF_THE_TIME_PCT for kind in kinds):
        return " ".join(_rates(found))
    return ""


def _nothing_found(found: EcgFindings) -> str:
    if hidden := found.visibility.hides_ectopy(BeatClass.V):
        return f"{facts.CANNOT}: {hidden}."
    if (usual := underlying(found)) and usual.name == UNNAMED:
        return f"{facts.CANNOT}: the rhythm could not be classified."
    limits = ", among the rhythms that could be assessed" * bool(found.unassessed)
    if found.readable_pct < _MOSTLY_READABLE_PCT:
        limits += f", in the {percent(found.readable_pct)} that could be read"
    return f"No run, pause or sustained arrhythmia was found{limits}."


def _long_qt(state: EcgState) -> str:
    """In any rhythm, as a resting ECG's is judged. What is measured is never of paced beats."""
    ms = {name: round(value) for name, value in facts.usual_intervals_ms(state).items()}
    judged_ms, reason = allowing_for_qrs(ms.get("QTcF", 0), ms.get("QRS", 0))
    return f"Long QT: {reason}." if judged_ms >= URGENT_QTC_MS else ""


def urgent_text(state: EcgState) -> str:
    """The urgent items in one line, or nothing if there are none."""
    found = findings(state)
    parts = [_sentence(found, group) for group in by_name(found) if group[0].urgent]
    return " ".join(["Urgent:", *parts]) if parts else ""


def intervals_text(state: EcgState) -> str:
    """Such as "Median PR 170 ms, median QRS 90 ms, QT 380 ms.", or nothing."""
    measured = ", ".join(f"{fact.name} {fact.value}" for fact in facts.intervals(state))
    if not measured:
        return ""
    unpaced = "Median" in measured and len(findings(state).episodes[EpisodeKind.PACED])
    return f"{measured.replace(', Median', ', median')}{', of unpaced beats' * bool(unpaced)}."


def _has_a_sentence(found: EcgFindings, group: Episodes) -> bool:
    """Slow runs are told with the ectopy, and what lasts throughout as the underlying rhythm."""
    first, usual = group[0], underlying(found)
    if first.urgent:
        return True
    if usual and usual.name == first.name:
        return is_notable(first) and usual.share_pct < _THROUGHOUT_PCT
    if Trait.BY_BEATS in group.kind.traits:
        return first.subtype is not None
    return is_notable(first) or group.kind.family in (Family.CONDUCTION, Family.PACING)


def _sentence(found: EcgFindings, group: Episodes) -> str:
    """The episodes of one name: how many, what share of the time, and the worst."""
    clock, longest, traits = found.state.clock, group.longest(), group.kind.traits
    limit_bpm = found.state.criteria.run_tachycardia_bpm
    in_part = Trait.BY_BEATS in traits and longest.subtype and (longest.rate_bpm or 0) <= limit_bpm
    remark = f" (over {limit_bpm:g}/min only in part)" * bool(in_part)
    worst = f"{episode_size(longest)}{remark}, at {clock.time(longest.start_s)}"
    share_pct = min(100 * group.total_s / (found.rhythm.readable_s or 1), 100)
    told = Trait.BURDEN in traits and share_pct >= _LEAST_TOLD_PCT
    share = f"{percent(share_pct)} of the time; " * told
    name = reported_name(found, group)
    if len(group) == 1:
        return f"{name}: {share}{worst}."
    if Trait.BY_BEATS in traits and (fastest := group.fastest()) != longest:
        worst += f"; fastest {whole(fastest.rate_bpm, '/min')}"
    return f"{name}: {share}{len(group):,} episodes, longest {worst}."


def _rates(found: EcgFindings) -> list[str]:
    return [
        f"{kind.label} for {length(found.episodes[kind].total_s)}."
        for kind in (EpisodeKind.BRADYCARDIA, EpisodeKind.TACHYCARDIA)
        if len(found.episodes[kind])
    ]


def _denials(found: EcgFindings) -> list[str]:
    """Only of what was looked for. Nothing is denied beside what is easily mistaken for it."""

    def absent(kind: EpisodeKind) -> bool:
        return not len(found.episodes[kind]) and kind not in found.unassessed

    sentences = []
    if reason := found.unassessed.get(EpisodeKind.AF):
        sentences.append(f"Atrial fibrillation cannot be assessed: {reason}.")
    elif not any(len(found.episodes[kind]) for kind in kinds_with(Trait.NO_S_BEATS)):
        sentences.append("No atrial fibrillation was found.")
    present = {kind.family for kind in kinds_with(Trait.NO_HRV) if len(found.episodes[kind])}
    nouns = nouns_of(
        found, [kind for kind in _DENIED if absent(kind) and kind.family not in present]
    )
    sentences += [f"No {noun} was found." for noun in nouns]
    if absent(EpisodeKind.PAUSE):
        sentences.append(f"No pause of {found.state.criteria.pause_s:g} s or more.")
    return sentences


def _ectopy(found: EcgFindings, label: BeatClass) -> list[str]:
    origin, patterns = LABEL_NAMES[label].lower(), PATTERNS[label]
    hidden = found.visibility.hides_ectopy(label)
    if not found.counts[label]:
        if hidden:
            return [f"{LABEL_NAMES[label]} ectopy cannot be assessed: {hidden}."] * (
                hidden != IN_AF
            )
        in_af = label is BeatClass.S and len(found.rhythm.stretches_with(Trait.NO_S_BEATS))
        return [f"No {origin} ectopic beats were found{' outside AF or flutter' * bool(in_af)}."]
    groups = [
        count(len(found.episodes[kind]), noun)
        for kind, noun in ((patterns.couplet, "couplet"), (patterns.run, "run"))
        if len(found.episodes[kind])
    ]
    beats = count(found.counts[label], f"{origin} ectopic beat")
    patterned = f", with {listed(groups)}" if groups else ""
    burden = f" ({percent(share_pct)})" if (share_pct := found.burden_pct(label)) else ""
    return [f"{'At least ' * bool(hidden)}{beats}{burden}{patterned}."]


def _other_beats(found: EcgFindings) -> list[str]:
    names = {PACED: "paced", BeatClass.F: "fusion beats", BeatClass.Q: "unclassified"}
    return [
        f"{percent(share_pct)} of the beats were {name}."
        for label, name in names.items()
        if (share_pct := found.burden_pct(label) or 0) >= FREQUENT_PCT
    ]
