"""ST segment, T wave and QT. The ST limits are the Fourth Universal Definition's."""

from collections.abc import Iterator
from dataclasses import replace

from sonocor.ecg.resting.amplitudes import EARLY_ST_MS, Amplitudes
from sonocor.ecg.resting.codes import Code
from sonocor.ecg.resting.evidence import WIDE_QRS_MS, Evidence, Statement, Subject, say
from sonocor.ecg.resting.leads import CHEST, WALLS, contiguous, in_order, walls

ELEVATION_MV, DEPRESSION_MV = 0.1, 0.05
LONG_QTC_MS = {"M": 450, "F": 460, "": 460}
URGENT_QTC_MS, SHORT_QTC_MS = 500, 330

_YOUNG_MAN_YEARS = 40
_HIGH_IN_HEALTH = ("V2", "V3")
_EARLY_MV, _OF_T = {False: 0.12, True: 0.16}, 0.28
_MARGIN_MV, _SURELY_NORMAL = 0.02, 0.95
_WALL_MV = (0.13, 0.15)
_UPRIGHT_T = ("I", "aVL", "II", "aVF", "V2", "V3", "V4", "V5", "V6")
_INVERTED_T_MV = 0.1
_FLAT_T_MV = 0.1
_NORMAL_QRS_MS = 100


def elevation_limit_mv(lead: str, subject: Subject) -> float:
    """Of unknown sex, V2 and V3 have the limit of most men; from a woman's it is borderline."""
    if lead not in _HIGH_IN_HEALTH:
        return ELEVATION_MV
    young = subject.age_years is not None and subject.age_years < _YOUNG_MAN_YEARS
    return {"F": 0.15, "M": 0.25 if young else 0.2, "": 0.2}[subject.sex]


def st_elevation(seen: Evidence, discordant: bool) -> Iterator[Statement]:
    """`discordant` is for LBBB and pacing, where ST runs against the QRS unless there is injury."""

    def said(code: Code, leads: tuple[str, ...], remark: str = "") -> Statement:
        reason = f"At the J point, {seen.listed(leads, lambda lead: lead.j)}{remark}"
        return say(code, reason, leads, f"{code.text}, {walls(leads)}")

    at_j = _raised_at_j(seen, seen.subject)
    if discordant:
        if leads := contiguous(seen.where(lambda lead: _level(lead) > _secondary_mv(lead), at_j)):
            yield said(Code.ST_ELEVATION, leads)
        return
    after_j = _raised_just_after_j(seen)
    if at_j and (after_j or not _is_marginal(seen, at_j)):
        yield said(Code.ST_ELEVATION, in_order([*at_j, *after_j]))
    elif after_j:
        reason = f"{EARLY_ST_MS} ms after the J point, {seen.listed(after_j, lambda a: a.st_early)}"
        yield replace(said(Code.ST_ELEVATION, after_j), reason=reason)
    elif at_j:
        yield said(Code.ST_BORDERLINE, at_j, ", in an otherwise normal shape")
    elif not seen.subject.sex and (leads := _raised_at_j(seen, Subject(sex="F"))):
        yield said(Code.ST_BORDERLINE, leads, ": abnormal in a woman")


def _is_marginal(seen: Evidence, leads: tuple[str, ...]) -> bool:
    """Only just at the limit, in chest leads alone, and in an ECG that looks normal otherwise."""
    return (
        set(leads) <= set(CHEST)
        and not _raised_at_j(seen, seen.subject, _MARGIN_MV)
        and seen.probabilities.get("NORM", 0) > _SURELY_NORMAL
    )


def _level(lead: Amplitudes) -> float:
    """A J wave that falls back at once is no elevation."""
    return min(lead.j, lead.st)


def _raised_at_j(seen: Evidence, subject: Subject, by_mv: float = 0) -> tuple[str, ...]:
    limits_mv = {name: elevation_limit_mv(name, subject) + by_mv for name in seen.leads}
    return contiguous(
        [name for name, lead in seen.leads.items() if _level(lead) >= limits_mv[name]]
    )


def _raised_just_after_j(seen: Evidence) -> tuple[str, ...]:
    """Sonocor's own additions, for injury that the limits at the J point just miss: elevation
    that is large beside its T wave, or that takes in the whole anterior wall."""

    def early(lead: Amplitudes) -> float:
        return min(lead.st_early, lead.st)

    wall = WALLS["anterior"]
    if len(seen.where(lambda a: a.st_early >= _WALL_MV[0] and a.st >= _WALL_MV[1], wall)) == len(
        wall
    ):
        return wall
    return contiguous([
        name
        for name, lead in seen.leads.items()
        if early(lead) >= _EARLY_MV[name in _HIGH_IN_HEALTH] and early(lead) >= _OF_T * lead.t_up
    ])  # fmt: skip


def st_depression_and_t(seen: Evidence, with_rbbb: bool) -> Iterator[Statement]:
    """In RBBB, changes in the right chest leads belong to the block."""
    judged = [name for name in _UPRIGHT_T if not (with_rbbb and name in CHEST[:3])]
    low = contiguous(
        seen.where(lambda lead: round(max(lead.j, lead.st), 2) <= -DEPRESSION_MV, judged)
    )
    if low:
        reason = f"60 ms after the J point, {seen.listed(low, lambda lead: lead.st)}"
        yield say(Code.ST_DEPRESSION, reason, low, f"ST depression, {walls(low)}")
    inverted = contiguous(seen.where(lambda lead: lead.t <= -_INVERTED_T_MV, judged))
    flat = contiguous(seen.where(lambda lead: lead.t < _FLAT_T_MV and lead.net > 0, judged))
    if inverted:
        reason = f"T in {seen.listed(inverted, lambda lead: lead.t)}"
        yield say(Code.T_ABNORMAL, reason, inverted, f"T wave inversion, {walls(inverted)}")
    elif flat and seen.probabilities.get("STTC", 1) > 0.4:
        reason = f"T in {seen.listed(flat, lambda lead: lead.t)}"
        yield say(Code.T_ABNORMAL, reason, flat, f"Flat T waves, {walls(flat)}")


def allowing_for_qrs(qtc_ms: float, qrs_ms: float) -> tuple[float, str]:
    """The QTcF to judge, and its words. A wide QRS lengthens QT by its excess."""
    if qrs_ms < WIDE_QRS_MS:
        return qtc_ms, f"QTcF {qtc_ms} ms"
    less_ms = qtc_ms - (qrs_ms - _NORMAL_QRS_MS)
    return less_ms, f"QTcF {qtc_ms} ms, or {less_ms} allowing for the wide QRS"


def qt(seen: Evidence) -> Iterator[Statement]:
    qtc_ms = seen.measured.intervals_ms["QTcF"]
    if qtc_ms is None:
        return
    qtc_ms, reason = allowing_for_qrs(qtc_ms, seen.qrs_ms)
    limit_ms = LONG_QTC_MS[seen.subject.sex]
    if qtc_ms >= URGENT_QTC_MS:
        yield replace(say(Code.LONG_QT, f"{reason}: {URGENT_QTC_MS} or more"), urgent=True)
    elif seen.subject.is_child:
        return
    elif qtc_ms >= limit_ms:
        yield say(Code.LONG_QT, f"{reason}: {limit_ms} or more")
    elif qtc_ms <= SHORT_QTC_MS and not seen.is_wide:
        yield say(Code.SHORT_QT, f"{reason}: {SHORT_QTC_MS} or less")


def _secondary_mv(lead: Amplitudes) -> float:
    """The most that a wide QRS explains: a quarter of its depth, if it points down."""
    return 0.25 * lead.depth if lead.net < 0 else 0
