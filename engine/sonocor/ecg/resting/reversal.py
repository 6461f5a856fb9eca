"""Swapped arm leads, which turn lead I upside down and exchange II with III."""

import numpy as np

from sonocor.ecg.resting.amplitudes import Amplitudes, levelled, sample
from sonocor.ecg.resting.state import Resting

_UNLIKE_V6 = -0.35
_UNLIKE_V6_WITHOUT_P = -0.75
_LEAST_P_MV = 0.02
_ARMS, _INFERIOR = ("I", "aVL", "aVR"), ("II", "III", "aVF")


def arms_swapped(resting: Resting, leads: dict[str, Amplitudes]) -> str:
    """The evidence, or nothing. Lead I and V6 look from the same side, so they should agree.

    In dextrocardia they do agree, and in right axis deviation the P wave stays upright.
    """
    if resting.median is None or "I" not in leads or "V6" not in leads:
        return ""
    marks, lead = resting.marks, leads["I"]
    assert marks.qrs_onset is not None
    assert marks.qrs_offset is not None
    pair = levelled(resting.median[resting.rows(("I", "V6"))], marks)
    lead_i, v6 = pair[:, sample(marks.qrs_onset) : sample(marks.t_offset or marks.qrs_offset)]
    likeness = float(lead_i @ v6 / (np.linalg.norm(lead_i) * np.linalg.norm(v6) + 1e-12))
    mirrored = f"mirrors V6 (correlation {likeness:.2f})".replace("-", "−")
    if lead.p <= -_LEAST_P_MV and likeness < _UNLIKE_V6:
        return f"Lead I has an inverted P wave, and {mirrored}"
    if (
        not lead.p >= _LEAST_P_MV
        and lead.net < 0 < leads["V6"].net
        and likeness < _UNLIKE_V6_WITHOUT_P
    ):
        return f"Lead I is negative, and {mirrored}"
    return ""


def spoilt_by_swap(leads: dict[str, Amplitudes]) -> tuple[str, ...]:
    """With swapped arms, the inferior leads are still inferior. But the right arm swapped with the
    left leg can look the same in lead I, and turns all of lead II upside down."""
    ii = leads.get("II")
    upside_down = ii is not None and ii.p <= -_LEAST_P_MV and ii.net < 0 and ii.t < 0
    return _ARMS + _INFERIOR * upside_down
