"""The people who use the workstation, and the passwords of those who may sign."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass

from sonocor.core.errors import SonocorError
from sonocor.study.database import Database

MIN_PASSWORD_LENGTH = 8


@dataclass(frozen=True)
class Operator:
    name: str
    can_sign: bool


@dataclass(frozen=True)
class Credentials:
    name: str
    password: str

    def __repr__(self) -> str:
        return f"Credentials({self.name!r})"


def _secret(password: str, salt: bytes) -> bytes:
    return hashlib.scrypt(password.encode(), salt=salt, n=2**15, r=8, p=3, maxmem=2**26)


def _new_secret(password: str) -> tuple[bytes, bytes]:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise SonocorError(f"A password needs at least {MIN_PASSWORD_LENGTH} characters.")
    salt = secrets.token_bytes(16)
    return salt, _secret(password, salt)


class Operators:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Operator]:
        with self._database.reading() as db:
            rows = db.execute("SELECT name, secret IS NOT NULL FROM operators ORDER BY name")
            return [Operator(name, bool(can_sign)) for name, can_sign in rows]

    def signers(self) -> list[str]:
        return [operator.name for operator in self.all() if operator.can_sign]

    def add(self, name: str, password: str | None = None, by: Credentials | None = None) -> None:
        """Add an operator, who may sign if given a password.

        After the first signer, a new one must be approved `by` an existing one.
        """
        name = " ".join(name.split())
        if not name:
            raise SonocorError("An operator needs a name.")
        if name.casefold() in (operator.name.casefold() for operator in self.all()):
            raise SonocorError(f"There is already an operator called {name}.")
        salt, secret = (None, None) if password is None else _new_secret(password)
        if password is not None and self.signers():
            if by is None:
                raise SonocorError("A new signer must be approved by an existing one.")
            self.check(by)
        role = "operator" if password is None else "signer"
        with self._database.writing() as db:
            db.execute("INSERT INTO operators VALUES (?, ?, ?)", (name, salt, secret))
            self._database.log(db, None, f"Add {role} {name}", by.name if by else "")

    def remove(self, name: str, by: Credentials | None = None) -> None:
        """Remove an operator. Removing a signer needs a signer's password, theirs or another's."""
        if name in self.signers():
            if by is None:
                raise SonocorError("Only a signer can remove a signer.")
            self.check(by)
        with self._database.writing() as db:
            db.execute("DELETE FROM operators WHERE name = ?", (name,))
            self._database.log(db, None, f"Remove operator {name}", by.name if by else "")

    def change_password(self, signer: Credentials, password: str) -> None:
        self.check(signer)
        values = (*_new_secret(password), signer.name)
        with self._database.writing() as db:
            db.execute("UPDATE operators SET salt = ?, secret = ? WHERE name = ?", values)
            self._database.log(db, None, "Change password", signer.name)

    def check(self, signer: Credentials) -> None:
        """Raise unless this is a signer with their own password."""
        with self._database.reading() as db:
            query = "SELECT salt, secret FROM operators WHERE name = ? AND secret IS NOT NULL"
            row = db.execute(query, (signer.name,)).fetchone()
        if row is None:
            raise SonocorError(f"{signer.name} is not set up to sign reports.")
        if not hmac.compare_digest(_secret(signer.password, row["salt"]), row["secret"]):
            raise SonocorError(f"That is not the password of {signer.name}.")
