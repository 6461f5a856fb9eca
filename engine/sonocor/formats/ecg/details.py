"""Patient details, in the spellings that ECG files use."""

import re
import unicodedata
from datetime import date, datetime

from sonocor.core.origin import Identity

_MONTHS = (
    "jan|ene|gen|ian|sty|oca|янв|січ|ιαν",
    "f[eé]|lut|şub|фев|лют|φε",
    "m[aä]r|már|mrt|maa|mac|мар|бер|μαρ",
    "a[pbv]r|ápr|kwi|nis|апр|кві|απρ",
    "m[aáe][iyjg]|ма[йя]|тра|μα[ΐίι]",
    "jun|jún|juin|giu|iun|cze|haz|июн|чер|ιουν",
    "jul|júl|juil|lug|iul|lip|tem|июл|лип|ιουλ",
    "aug|ao[uû]|ag[ou]|ag$|ogo|sie|ağu|авг|сер|αυγ",
    "se[pt]|sze|wrz|eyl|сен|вер|σεπ",
    "o[ckut]t|paź|eki|окт|жов|οκτ",
    "no[vi]|lis|kas|ноя|лис|νο[εέ]",
    "d[eé][czs]|di[cs]|gru|ara|дек|гру|δεκ",
)
"""How each month's name begins, in the languages that spell it out in a short date."""
_DAY_AND_TIME = re.compile(r"(.+?)[\sT](\d\d?):(\d\d)(?::(\d\d)[.,\d]*)?\s?([AP]M)?", re.I)
_YEARS = {"y": 1.0, "a": 1.0, "m": 1 / 12, "w": 7 / 365.25, "d": 1 / 365.25, "h": 1 / 8766}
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


def numbered_moment(*parts: object) -> datetime | None:
    """From a year, month and day, and perhaps an hour, minute and second."""
    return parse_moment(" ".join(map(str, parts)), "%Y %m %d %H %M %S", "%Y %m %d")


def numbered_day(*parts: object) -> date | None:
    moment = numbered_moment(*parts)
    return moment.date() if moment else None


def written_day(text: str) -> date | None:
    """A date as people write it in any language, with a four-digit year.

    Where day and month could be either way round, as in 01/02/1970, it is not guessed.
    """
    text = unicodedata.normalize("NFKC", text[:60]).lower()
    text = re.sub(r"(?<=\d\. )li[ps]", "", text)  # Croatian for the month before the Polish one
    numbers = re.findall(r"\d+", text)
    months = [
        month
        for word in re.findall(r"[^\W\d_]+", text)
        for month, start in enumerate(_MONTHS, 1)
        if re.match(start, word)
    ]
    years = [int(number) for number in numbers if len(number) == 4]
    others = [int(number) for number in numbers if len(number) <= 2][: 2 - len(months[:1])]
    if len(years) != 1 or len(others) + len(months[:1]) != 2:
        return parse_day(text)
    if months:
        month, day = months[-1], others[0]
    elif len(numbers[0]) == 4 or others[1] > 12:
        month, day = others
    elif not re.search("[-/]", text) or others[0] > 12 or others[0] == others[1]:
        day, month = others
    else:
        return None
    return parse_day(f"{years[0]}-{month:02}-{day:02}")


def written_moment(text: str) -> datetime | None:
    """A `written_day` and the time of day after it. Fractions and the time zone are dropped."""
    if not (found := _DAY_AND_TIME.match(text[:100])) or not (day := written_day(found[1])):
        return None
    hour, half = int(found[2]), (found[5] or "").upper()
    hour = hour % 12 + 12 * (half == "PM") if half else hour
    return numbered_moment(day.year, day.month, day.day, hour, found[3], found[4] or 0)


def full_name(*parts: str) -> str:
    """The parts of a name, without the words that files use for having none."""
    return " ".join(" ".join(p for p in parts if p.lower() not in ("none", "unknown")).split())


def person(given: str, family: str, patient_id: str, born: date | None, sex: str) -> Identity:
    """The identity of a patient whose file keeps the two names apart."""
    return Identity(
        full_name(given, family), patient_id, born, sex_code(sex), family_name=full_name(family)
    )


def age_years(text: str) -> float | None:
    """From `63`, `063Y`, `18 MONTHS` or `3 wk`. A bare 0 is how files say that it is unknown."""
    found = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) *(?:([yamwdh])[a-z]*)?", text.strip().lower())
    if not found or not float(found[1]):
        return None
    return float(found[1]) * _YEARS[found[2] or "y"]
