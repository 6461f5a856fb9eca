"""Taking turns at short NumPy steps.

Threads that run many of them together lose time in handing Python's lock to and fro.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Semaphore

_held: ContextVar[Semaphore | None] = ContextVar("turn", default=None)


@contextmanager
def taking(turns: Semaphore) -> Iterator[None]:
    with turns:
        before = _held.set(turns)
        try:
            yield
        finally:
            _held.reset(before)


@contextmanager
def giving_way() -> Iterator[None]:
    """For a long step within a turn, during which another thread may have one."""
    if (turns := _held.get()) is None:
        yield
        return
    turns.release()
    try:
        yield
    finally:
        turns.acquire()
