"""A patient on file, and the rules that say whether two sets of details are one person's."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from sonocor.core.errors import SonocorError
from sonocor.core.origin import Identity
from sonocor.core.text import listed

_PLAIN_LETTERS = str.maketrans("ıłøđ", "ilod")


@dataclass(frozen=True)
class Patient:
    key: int
    identity: Identity


class PatientIdTaken(SonocorError):
    """Another patient already has this id."""

    def __init__(self, holder: Patient) -> None:
        identity = holder.identity
        super().__init__(f"The ID {identity.patient_id} belongs to {identity.display_name}.")
        self.holder = holder


class PatientInDoubt(SonocorError):
    """A file may belong to one of the `candidates`, and a person must say whether it does."""

    def __init__(self, reason: str, candidates: Sequence[Patient]) -> None:
        super().__init__(reason)
        self.candidates = tuple(candidates)


def fold(text: str) -> str:
    """Text as it is searched: no case, and no accents or strokes."""
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN_LETTERS))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def search_words(text: str) -> list[str]:
    return fold(text).replace(",", " ").split()


def differences(one: Identity, other: Identity) -> list[str]:
    """The details that both give and that disagree. The order of a name's words is ignored."""
    both = (one, other)
    pairs: dict[str, list[object]] = {
        "name": [each.has_name and sorted(re.findall(r"\w+", fold(each.name))) for each in both],
        "ID": [each.has_id and fold(each.patient_id) for each in both],
        "issuer of the ID": [fold(each.issuer) for each in both],
        "date of birth": [each.birth_date for each in both],
        "sex": [each.sex for each in both],
    }
    return [what for what, (a, b) in pairs.items() if a and b and a != b]


def objection(named: Identity, patient: Identity) -> str | None:
    """Why a person should look before a file that names one patient is filed under another."""
    if clashes := differences(named, patient):
        return f"They differ in {listed(clashes)}."
    return "That patient is not identified." if named.known and not patient.known else None


def completed(identity: Identity, other: Identity) -> Identity:
    """The details, with what they lack taken from another account of the same person."""
    named = other if other.has_name and not identity.has_name else identity
    numbered = other if other.has_id and not identity.has_id else identity
    return Identity(
        named.name,
        numbered.patient_id,
        identity.birth_date or other.birth_date,
        identity.sex or other.sex,
        identity.issuer or other.issuer,
        named.family_name,
    )
