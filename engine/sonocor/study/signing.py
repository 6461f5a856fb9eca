"""A signature, and what must be done before one can be given."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sonocor.study.kinds import WORKSHEET
from sonocor.study.study import Study
from sonocor.study.worklist import TrailLine

MISREAD = (
    "An earlier Sonocor read this file at another rate or length, so its beats do not lie on the "
    "trace. Choose File > Read the file again."
)
_EXPORT_AGAIN = "Its trace cannot be shown. Export the ECG from the recorder again, and add that."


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
    """A report `stands` while all that it shows is as it was signed."""

    key: int
    signature: Signature
    stands: bool


@dataclass(frozen=True)
class Past:
    """What a study brings with it from another store.

    Each report comes with whether it still stands, oldest first.
    """

    made_by: str
    trail: tuple[TrailLine, ...] = ()
    reports: tuple[tuple[Signature, bytes, bool], ...] = ()


def unfinished(studies: Sequence[Study]) -> list[str]:
    """What stands between these studies and a signature."""
    reasons = [] if studies[0].patient.known else ["Enter the patient's name or ID."]
    for study in studies:
        own = list(study.modality.unfinished(study.state, study.history)) or _unseen(study)
        if study.kind == WORKSHEET and study.history.waiting():
            own = own or ["Wait until all of the exam has been analysed."]
        if study.misread:
            own.append(MISREAD)
        if _lacks_its_trace(study):
            own.append(_EXPORT_AGAIN)
        if study.conclusion_is_stale:
            own.append("Check the conclusion: the findings have changed since.")
        reasons += [f"{study.title}: " * (len(studies) > 1) + reason for reason in own]
    return reasons


def _lacks_its_trace(study: Study) -> bool:
    if study.kind != "ecg" or study.source is None:
        return False
    from sonocor.ecg.modality import NO_TRACE

    return bool(study.source.origin.format == NO_TRACE)


def _unseen(study: Study) -> list[str]:
    names = Counter(each.name for each in study.findings() if each.urgent and not each.seen)
    return [f"Look at what is urgent: {name} ({count})." for name, count in names.items()]
