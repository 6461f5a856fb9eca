"""Signed reports. Each is kept for ever as the PDF that was signed."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from sonocor.core.errors import SonocorError
from sonocor.study.database import Database, now
from sonocor.study.operators import Credentials, Operators
from sonocor.study.revisions import update_statuses

if TYPE_CHECKING:
    from sonocor.study.study import Study


@dataclass(frozen=True)
class Signature:
    signer: str
    signed_at: datetime
    version: int

    @property
    def status(self) -> str:
        return "Final" if self.version == 1 else f"Amended, version {self.version}"

    @property
    def statement(self) -> str:
        signed = f"Signed by {self.signer} on {self.signed_at:%d %b %Y at %H:%M}."
        if self.version == 1:
            return signed
        return f"{signed} This amended version {self.version} replaces the earlier signed report."


@dataclass(frozen=True)
class SignedReport:
    """`revision` is the one signed of the study asked about. A report `stands` while it matches
    all of its studies."""

    key: int
    signature: Signature
    revision: int
    stands: bool


def unfinished(studies: Sequence[Study]) -> list[str]:
    """What stands between these studies and a signature."""
    reasons = [] if studies[0].patient.known else ["Enter the patient's name or ID."]
    for study in studies:
        prefix = f"{study.title}: " if len(studies) > 1 else ""
        reasons += [prefix + r for r in study.modality.unfinished(study.state, study.history)]
        if study.conclusion_is_stale:
            reasons.append(f"{prefix}Check the conclusion: the findings have changed since.")
    return reasons


def insert_report(
    db: sqlite3.Connection, signature: Signature, pdf: bytes, revisions: dict[str, int]
) -> None:
    """Keep a signed report, of these studies at these revisions."""
    key = db.execute(
        "INSERT INTO reports VALUES (NULL, ?, ?, ?, ?)",
        (signature.signer, signature.signed_at.isoformat(), signature.version, pdf),
    ).lastrowid
    for study_id, revision in revisions.items():
        db.execute("INSERT INTO signatures VALUES (?, ?, ?)", (study_id, key, revision))


class Reports:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_study(self, study_id: str) -> list[SignedReport]:
        """Every signed report that holds the study, newest first."""
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT key, signer, signed_at, version, revision, "
                "key IN (SELECT report FROM standing WHERE study = :study) FROM signatures "
                "JOIN reports ON report = key WHERE study = :study ORDER BY key DESC",
                {"study": study_id},
            )
            return [
                SignedReport(
                    key, Signature(signer, datetime.fromisoformat(at), version), signed, stands == 1
                )
                for key, signer, at, version, signed, stands in rows
            ]

    def current(self, studies: Sequence[Study]) -> SignedReport | None:
        """The newest signed report that holds all these studies as they are now."""
        valid = [
            {r.key: r for r in self.of_study(s.id) if r.stands and r.revision == s.revision}
            for s in studies
        ]
        return next((r for key, r in valid[0].items() if all(key in each for each in valid)), None)

    def pdf(self, key: int) -> bytes:
        with self._database.reading() as db:
            return db.execute("SELECT pdf FROM reports WHERE key = ?", (key,)).fetchone()["pdf"]

    def sign(
        self, studies: Sequence[Study], signer: Credentials, render: Callable[[Signature], bytes]
    ) -> Signature:
        """Freeze the report that `render` makes of the studies, under the signer's password."""
        if reasons := unfinished(studies):
            raise SonocorError("The report cannot be signed yet. " + " ".join(reasons))
        Operators(self._database).check(signer)
        earlier = [
            report.signature.version + (not report.stands)
            for study in studies
            for report in self.of_study(study.id)
        ]
        signature = Signature(signer.name, datetime.fromisoformat(now()), max(earlier, default=1))
        pdf = render(signature)
        with self._database.writing() as db:
            for study in studies:
                query = "SELECT 1 FROM studies WHERE id = ? AND revision = ? AND NOT binned"
                if not db.execute(query, (study.id, study.revision)).fetchone():
                    raise SonocorError(f"{study.title} has changed. Check the report again.")
                self._database.log(db, study.id, f"Sign report ({signature.status})", signer.name)
            insert_report(db, signature, pdf, {study.id: study.revision for study in studies})
            update_statuses(db, studies[0].patient_key)
        return signature
