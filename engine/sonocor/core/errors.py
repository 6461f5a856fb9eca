"""Errors whose message is written for the user."""

from pathlib import Path


class SonocorError(Exception):
    """Something that the user can understand and put right. Shown without a traceback."""


class InputError(SonocorError):
    """A file that cannot be used. The message names the file and the cause."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(path, cause)
        self.path = Path(path)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path.name or self.path}: {self.cause}"


class SamplingRateNeeded(InputError):
    """The file does not state its sampling rate, so the user must."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""
