"""The workstation's settings, each group a dataclass kept in the store as JSON."""

from dataclasses import dataclass
from typing import Literal, TypeVar

import msgspec

from sonocor.study.database import Database

T = TypeVar("T")


@dataclass(frozen=True)
class Letterhead:
    """What the clinic's reports are printed on."""

    clinic: str = ""
    address: str = ""
    logo_png: bytes = b""
    paper: Literal["A4", "Letter"] = "A4"


class Settings:
    """A group is stored under its class's name, and each of its fields needs a default."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, group: type[T]) -> T:
        with self._database.reading() as db:
            query = "SELECT value FROM settings WHERE name = ?"
            row = db.execute(query, (group.__name__,)).fetchone()
        return msgspec.json.decode(row["value"], type=group) if row else group()

    def put(self, values: object) -> None:
        row = (type(values).__name__, msgspec.json.encode(values).decode())
        with self._database.writing() as db:
            db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", row)
