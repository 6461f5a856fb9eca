"""Finding patients by any part of a name or ID, in a time that does not grow with their number.

Every ending of each word is indexed, so a part of a word is the beginning of one of those.
"""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select

from sonocor.storage.schema import patients, word_endings
from sonocor.study.patients import search_words

_ENDING_LENGTH = 10
_LAST_LETTER = "\U0010ffff"
_FEW = 2000
"""Where more patients match, the newest of them are found sooner by walking the list."""
_MOST_COUNTED = 20_000


def index_words(db: Connection, patient_key: int, before: str, after: str) -> None:
    """Follow a change to a patient's searched text, which is "" before and after their time."""
    old, new = endings(before), endings(after)
    if gone := old - new:
        own = word_endings.c.patient == patient_key
        db.execute(word_endings.delete().where(own, word_endings.c.ending.in_(gone)))
    if come := new - old:
        db.execute(word_endings.insert(), [{"ending": e, "patient": patient_key} for e in come])


def holding_words(db: Connection, text: str) -> list[ColumnElement[bool]]:
    """The conditions on a patient whose name or ID holds each word of the text."""
    words = search_words(text)
    exact = [patients.c.search.contains(word, autoescape=True) for word in words]
    # Long IDs can all begin alike, so a word's end is tried too.
    pieces = {part for word in words for part in (word[:_ENDING_LENGTH], word[-_ENDING_LENGTH:])}
    if len(pieces) > 1:
        rarest = min(pieces, key=lambda piece: _how_common(db, piece, _MOST_COUNTED))
    elif not pieces or _how_common(db, rarest := pieces.pop(), _FEW) == _FEW:
        return exact
    query = _holders(rarest).join(patients, patients.c["key"] == word_endings.c.patient)
    keys = db.scalars(query.where(*exact).limit(_FEW)).all()
    return [patients.c["key"].in_(set(keys))] if len(keys) < _FEW else exact


def _holders(piece: str) -> Select[Any]:
    ending = word_endings.c.ending
    return select(word_endings.c.patient).where(ending >= piece, ending < piece + _LAST_LETTER)


def _how_common(db: Connection, piece: str, at_most: int) -> int:
    some = _holders(piece).limit(at_most).subquery()
    return db.execute(select(func.count()).select_from(some)).scalar_one()


def endings(text: str) -> set[str]:
    return {word[at : at + _ENDING_LENGTH] for word in text.split() for at in range(len(word))}
