"""A property that is worked out once."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class once(Generic[T]):
    """Python 3.11's `cached_property` holds one lock for all instances. A job that held it while it
    waited for a save would deadlock with that save, which reads the same exam."""

    def __init__(self, work_out: Callable[[Any], T]) -> None:
        self._work_out = work_out

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            raise AttributeError(self._work_out.__name__)
        value = vars(instance)[self._work_out.__name__] = self._work_out(instance)
        return value
