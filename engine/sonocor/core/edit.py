"""A clinician's change to a study."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

State = TypeVar("State")


@dataclass(frozen=True)
class Edit(Generic[State]):
    """One gesture: one step of undo, one save and one line of the audit trail.

    `apply` returns a new state and never changes the old one, arrays included. Undo relies on
    that, and so does the store, which writes only the arrays that are new objects.
    """

    description: str
    apply: Callable[[State], State]
