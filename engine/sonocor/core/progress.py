"""How long work tells its caller where it is, and how the caller stops it."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share done (0 to 1) and the name of the step. It raises `Cancelled` to stop."""


def silent(share: float, step: str) -> None:
    """The progress callback of a caller who is not watching."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """A callback whose 0 to 1 covers `start` to `end` of `progress`."""
    return lambda share, step: progress(start + share * (end - start), step)
