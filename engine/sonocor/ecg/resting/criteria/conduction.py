"""Conduction and axis in an adult, after the AHA/ACCF/HRS statement of 2009."""

from collections.abc import Iterator

from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.resting.amplitudes import levelled, sample
from sonocor.ecg.resting.codes import Code
from sonocor.ecg.resting.evidence import WIDE_QRS_MS, Evidence, Statement, say, signed

LONG_PR_MS, SHORT_PR_MS = 200, 110
NORMAL_AXIS_DEG = (-30, 90)
LAFB_DEG = (-90, -45)

_ERROR_MS = 5
_SURELY, _BUNDLE, _LESSER_PATTERN = 0.7, 0.3, 0.4
"""The shape network's probability from which each is said."""
_LPFB_DEG = 110
_INCOMPLETE_MS = 100
_LATERAL = ("I", "aVL", "V5", "V6")
_DELTA_MS = 40
_PREEXCITED_PR_MS, _PREEXCITED_QRS_MS = 120, 110


def av_conduction(seen: Evidence) -> Iterator[Statement]:
    pr_ms = seen.measured.intervals_ms["PR"]
    if pr_ms is None or len(findings(seen.state).episodes[EpisodeKind.AV_BLOCK_2]):
        return
    if LONG_PR_MS < pr_ms <= LONG_PR_MS + _ERROR_MS:
        yield say(Code.PR_BORDERLINE, f"PR {pr_ms} ms, within measuring error of {LONG_PR_MS}")
    elif pr_ms > LONG_PR_MS:
        yield say(Code.AV_BLOCK_1, f"PR {pr_ms} ms, over {LONG_PR_MS}", seen.among("II"))
    elif slurred := _preexcited(seen, pr_ms):
        reason = f"PR {pr_ms} ms and QRS {seen.qrs_ms} ms, with a slurred upstroke"
        yield say(Code.PREEXCITATION, reason, slurred)
    elif pr_ms < SHORT_PR_MS:
        yield say(Code.SHORT_PR, f"PR {pr_ms} ms, under {SHORT_PR_MS}")


def bundles(seen: Evidence) -> Iterator[Statement]:
    """The pattern is the shape network's call where it has one, and else that of plain criteria."""
    chances, length = seen.probabilities, f"QRS {seen.qrs_ms} ms"
    right, left = _right_pattern(seen), _left_pattern(seen)
    if chances:
        right, left = chances["rbbb"] > max(_BUNDLE, chances["lbbb"]), chances["lbbb"] > _BUNDLE
    wide_s = seen.where(lambda lead: lead.s_ms >= 40, ("I", "V6"))
    nearly = right and chances.get("rbbb", 0) > _SURELY and seen.qrs_ms >= WIDE_QRS_MS - _ERROR_MS
    if nearly and not seen.is_wide:
        length += f" (within measuring error of {WIDE_QRS_MS})"
    if nearly or (seen.is_wide and right):
        shown = (
            f", and an S of {seen.leads[wide_s[0]].s_ms:.0f} ms in {wide_s[0]}" if wide_s else ""
        )
        yield say(Code.RBBB, f"{length}, with a late R in V1{shown}", ["V1", *wide_s])
    elif seen.is_wide and left:
        broad = max(seen.among(*_LATERAL), key=lambda name: seen.leads[name].r_ms)
        reason = (
            f"{length}, negative in V1, with an R of {seen.leads[broad].r_ms:.0f} ms in {broad}"
        )
        yield say(Code.LBBB, reason, ["V1", *seen.where(lambda lead: lead.net > 0, _LATERAL)])
    elif seen.is_wide:
        yield say(Code.WIDE_QRS, f"{length}, {WIDE_QRS_MS} or more")
    elif (
        chances["incomplete_rbbb"] > _LESSER_PATTERN
        if chances
        else right and seen.qrs_ms >= _INCOMPLETE_MS
    ):
        yield say(Code.INCOMPLETE_RBBB, f"{length}, with a late rightward wave in V1", ["V1"])


def axis(seen: Evidence, with_lbbb: bool) -> Iterator[Statement]:
    degrees, (leftmost, rightmost) = seen.measured.axes_deg["QRS"], NORMAL_AXIS_DEG
    if degrees is None:
        return
    reason, limbs = f"QRS axis {signed(degrees)}°", seen.among("I", "II", "aVF")
    rs_inferior = seen.where(lambda lead: lead.r > lead.q and lead.net < 0, ("II", "III", "aVF"))
    if "fascicular_block" in seen.probabilities:
        fascicular = seen.probabilities["fascicular_block"] > _LESSER_PATTERN
    else:
        fascicular = len(rs_inferior) == 3 and degrees <= LAFB_DEG[1]
    if fascicular and not with_lbbb and LAFB_DEG[0] <= degrees < leftmost:
        shown = f", with rS in {', '.join(rs_inferior)}" if rs_inferior else ""
        yield say(Code.LAFB, reason + shown, [*seen.among("aVL"), *rs_inferior])
    elif degrees >= _LPFB_DEG and not with_lbbb and _posterior_pattern(seen):
        yield say(Code.LPFB, f"{reason}, with rS in I and qR in III", ("I", "III"))
    if degrees < LAFB_DEG[0]:
        yield say(Code.EXTREME_AXIS, f"{reason}, beyond {signed(LAFB_DEG[0])}°", limbs)
    elif degrees < leftmost:
        yield say(Code.LEFT_AXIS, f"{reason}, beyond {signed(leftmost)}°", limbs)
    elif degrees > rightmost:
        yield say(Code.RIGHT_AXIS, f"{reason}, beyond {rightmost}°", limbs)


def _right_pattern(seen: Evidence) -> bool:
    late_r = seen.where(
        lambda v1: v1.tallest_r > 0.1 and (v1.r2 > v1.r or v1.r_peak_ms > 50), ["V1"]
    )
    return bool(late_r and seen.where(lambda lead: lead.s_ms >= 40, ("I", "V6")))


def _left_pattern(seen: Evidence) -> bool:
    negative = seen.where(lambda v1: v1.depth > 3 * v1.tallest_r, ["V1"])
    broad = seen.where(
        lambda lead: lead.r_ms >= 90 and lead.r_peak_ms >= 60 and not lead.q, _LATERAL
    )
    return bool(negative) and len(broad) >= 2


def _posterior_pattern(seen: Evidence) -> bool:
    if not seen.has("I", "III"):
        return False
    first, third = seen.leads["I"], seen.leads["III"]
    return 0 < first.r < first.s and 0 < third.q < third.r


def _preexcited(seen: Evidence, pr_ms: float) -> list[str]:
    """The leads with a delta wave: a rise from the very onset that is slow beside what follows."""
    resting, onset = seen.resting, seen.measured.marks.qrs_onset
    if pr_ms >= _PREEXCITED_PR_MS or seen.qrs_ms < _PREEXCITED_QRS_MS:
        return []
    if resting.median is None or onset is None:
        return []
    early = levelled(resting.median, resting.marks)[:, sample(onset + _DELTA_MS)]
    share = dict(zip(resting.leads, early / (resting.median.max(axis=1) + 1e-9), strict=True))
    late_peak = seen.where(
        lambda lead: not lead.q and lead.net > 0.4 and lead.r_peak_ms >= 55, seen.leads
    )
    slurred = [name for name in late_peak if 0.1 < share[name] < 0.55]
    return slurred if len(slurred) >= min(3, len(seen.leads)) else []
