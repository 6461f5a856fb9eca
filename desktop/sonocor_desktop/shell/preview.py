"""The report that the dialog shows: the signed one if it still stands, or else a new draft."""

from dataclasses import dataclass

from PySide6.QtGui import QImage

from sonocor.core.progress import Progress
from sonocor.report.compose import report_pdf
from sonocor.study.kinds import KINDS
from sonocor.study.settings import Letterhead
from sonocor.study.signing import Signature, SignedReport, unfinished
from sonocor.study.store import Store
from sonocor.study.study import Study
from sonocor.study.worklist import Entry
from sonocor_desktop.widgets.pdf_view import page_images

Scope = str | SignedReport
"""Which report: "study", "visit", or one that was signed before."""


@dataclass(frozen=True)
class Preview:
    """Exactly what is signed, saved, printed or sent.

    An `outdated` one was signed for other findings, or even for another patient.
    """

    studies: list[Study]
    pdf: bytes
    pages: list[QImage]
    signature: Signature | None
    unfinished: list[str]
    outdated: bool = False


def visit_of(store: Store, study: Study) -> list[Entry]:
    """The studies of a visit, in the order of its report."""
    entries = [e for e in store.worklist.of_patient(study.patient_key) if e.day == study.day]
    return sorted(entries, key=lambda entry: list(KINDS).index(entry.kind))


def prepare(
    store: Store, study: Study, saved: bool, scope: Scope, dpi: float, progress: Progress
) -> Preview:
    studies = [study]
    if scope == "visit":
        studies = [study if e.id == study.id else store.load(e.id) for e in visit_of(store, study)]
    current = store.reports.current(studies) if saved else None
    if signed := scope if isinstance(scope, SignedReport) else current:
        pdf = store.reports.pdf(signed.key)
        pages = list(page_images(pdf, dpi, progress))
        return Preview(studies, pdf, pages, signed.signature, [], not (signed.stands and saved))
    pdf = report_pdf(studies, store.settings.get(Letterhead))
    reasons = unfinished(studies) + ["Some changes are not saved."] * (not saved)
    reasons += ["Take the study out of the bin."] * store.entry(study.id).binned
    return Preview(studies, pdf, list(page_images(pdf, dpi, progress)), None, reasons)
