"""Times of a recording as people read and type them."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from sonocor.core.errors import SonocorError

DAY_S = 86_400
_TYPED = re.compile(
    r"(?:d(?:ay)?\s*(?P<day>\d{1,3})[\s,]+)?(?P<hour>\d{1,3})[:.h](?P<minute>[0-5]\d)"
    r"(?:[:.](?P<second>[0-5]\d))?\s*(?:(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Clock:
    """The time of day if the file says when it started, and the time since the start if not."""

    started_at: datetime | None
    duration_s: float

    @property
    def offset_s(self) -> float:
        """What the clock read at the start, in seconds from midnight."""
        if self.started_at is None:
            return 0.0
        midnight = self.started_at.replace(hour=0, minute=0, second=0, microsecond=0)
        return (self.started_at - midnight) / timedelta(seconds=1)

    def time(self, time_s: float, seconds: bool = True, day: bool = True) -> str:
        """Such as "14:03:27", or "Day 2 14:03:27" where that time comes round more than once."""
        days, rest = divmod(int(self.offset_s + time_s), DAY_S)
        if self.started_at is None:
            days, rest = 0, rest + days * DAY_S
        text = f"{rest // 3600:02}:{rest // 60 % 60:02}" + (f":{rest % 60:02}" if seconds else "")
        repeats = self.started_at is not None and self.duration_s > DAY_S
        return f"Day {days + 1} {text}" if day and repeats else text

    def parse(self, text: str) -> float:
        """Seconds from the start for a typed time. Raises `SonocorError` if there is none."""
        typed = _TYPED.fullmatch(text.strip())
        example = self.time(self.duration_s / 2)
        if typed is None or (self.started_at and int(typed["hour"]) > 23):
            raise SonocorError(f"“{text}” is not a time. Type one such as {example}.")
        hour = int(typed["hour"])
        if typed["half"]:
            hour = hour % 12 + 12 * (typed["half"].lower() == "p")
        read_s = hour * 3600 + int(typed["minute"]) * 60 + int(typed["second"] or 0)
        if typed["day"]:
            days = [int(typed["day"]) - 1]
        else:
            days = list(range(int(self.duration_s // DAY_S) + 2 if self.started_at else 1))
        rounded_s = 1 if typed["second"] else 60
        times = [read_s + day * DAY_S - self.offset_s for day in days]
        inside = [max(time, 0.0) for time in times if -rounded_s < time < self.duration_s]
        if not inside:
            span = f"{self.time(0)} to {self.time(self.duration_s)}"
            raise SonocorError(f"{text} is outside the recording, which runs from {span}.")
        if len(inside) > 1:
            raise SonocorError(f"{text} occurs more than once. Add the day, as in {example}.")
        return inside[0]


def length(seconds: float) -> str:
    """A duration in the units that suit it: "2.4 s", "12 min 5 s", "23 h 58 min"."""
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    whole = round(seconds)
    if whole < 3600:
        large, small, units = whole // 60, whole % 60, ("min", "s")
    else:
        minutes = round(seconds / 60)
        large, small, units = minutes // 60, minutes % 60, ("h", "min")
    return f"{large} {units[0]}" + (f" {small} {units[1]}" if small else "")
