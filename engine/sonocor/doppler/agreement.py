"""Sonocor's own trace, set against the scanner's values."""

from sonocor.doppler.findings import EDV, PSV, Findings, velocity_cm_s
from sonocor.doppler.state import DopplerState

MOST_APART = 0.10
LEAST_APART_CM_S = 3.0
"""A tenth of a low EDV is less than a pixel or two of the picture."""

Velocities = tuple[float | None, float | None]
"""The PSV and the EDV, in cm/s."""


def differs(traced_cm_s: float, stated_cm_s: float) -> bool:
    apart = abs(traced_cm_s - stated_cm_s)
    return apart > max(MOST_APART * abs(stated_cm_s), LEAST_APART_CM_S)


def traced_cm_s(state: DopplerState, found: Findings) -> Velocities:
    return velocity_cm_s(state, found, PSV), velocity_cm_s(state, found, EDV)


def differences(traced: Velocities, stated: Velocities) -> list[str]:
    """A clause for each of the scanner's values that the trace does not bear out."""
    return [
        f"Sonocor traces {name} of {ours:z.0f} cm/s for the scanner's {theirs:z.0f}"
        for name, ours, theirs in zip(("a PSV", "an EDV"), traced, stated, strict=True)
        if ours is not None and theirs is not None and differs(ours, theirs)
    ]


def disagreements(state: DopplerState, found: Findings) -> list[str]:
    """Warnings about the values that are printed on a study's own picture."""
    printed = state.screen.printed
    traced, stated = traced_cm_s(state, found), (printed.psv_cm_s, printed.edv_cm_s)
    unsure = [f"Check the picture: {printed.doubt}"] if printed.doubt else []
    return [f"{each}." for each in (*differences(traced, stated), *unsure)]
