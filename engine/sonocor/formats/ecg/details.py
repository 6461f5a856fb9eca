"""Patient details, in the spellings that ECG files use."""

from datetime import date, datetime

_SEXES = {"f": "F", "female": "F", "w": "F", "m": "M", "male": "M", "o": "O", "other": "O"}


def sex_code(text: str) -> str:
    """The letter F, M or O, or nothing for a word that names none of them."""
    return _SEXES.get(text.strip().lower(), "")


def parse_moment(text: str, *patterns: str) -> datetime | None:
    """The local time that `text` gives in ISO 8601 or one of the patterns, if it does."""
    for pattern in (*patterns, None):
        try:
            moment = (
                datetime.strptime(text.strip(), pattern)
                if pattern
                else datetime.fromisoformat(text.strip())
            )
        except ValueError:
            continue
        return moment.replace(tzinfo=None) if 1850 <= moment.year <= 2200 else None
    return None


def parse_day(text: str, *patterns: str) -> date | None:
    """As `parse_moment`, without the time."""
    moment = parse_moment(text, *patterns)
    return moment.date() if moment else None


def full_name(*parts: str) -> str:
    """The parts of a name, without the words that files use for having none."""
    return " ".join(" ".join(p for p in parts if p.lower() not in ("none", "unknown")).split())
