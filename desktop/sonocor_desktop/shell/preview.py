"""The report that the dialog shows: the signed one if it still stands, or else a new draft."""

from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from sonocor.core.errors import StoreError
from sonocor.core.progress import Progress
from sonocor.report.compose import report_pdf
from sonocor.study.editor import Editor
from sonocor.study.kinds import KINDS, WORKSHEET
from sonocor.study.settings import Letterhead
from sonocor.study.signing import Signature, SignedReport, unfinished
from sonocor.study.store import Store
from sonocor.study.study import Study
from sonocor.study.worklist import WAITING, Entry
from sonocor_desktop.widgets.pdf_view import Pages


class Scope(StrEnum):
    EXAM = "exam"
    SOURCE = "source"
    VISIT = "visit"


@dataclass(frozen=True)
class Preview:
    """Exactly what is signed, saved, printed or sent. `stamp` names the record that it shows.

    An `outdated` one was signed for other findings, or even for another patient.
    """

    studies: list[Study]
    pages: Pages
    signature: Signature | None
    unfinished: list[str]
    stamp: str
    outdated: bool = False

    @property
    def pdf(self) -> bytes:
        return self.pages.pdf


def sections_of(store: Store, study: Study, scope: Scope) -> list[Entry]:
    """The studies that have a section in a report. A worksheet's stands for all of its exam."""
    entries = [
        each
        for each in store.worklist.of_patient(study.patient_key)
        if (each.day == study.day if scope is Scope.VISIT else each.exam.id == study.exam_id)
    ]
    if scope is Scope.SOURCE or study.id not in (each.id for each in entries):
        return [store.entry(study.id)]
    summed_up = {each.exam.id for each in entries if each.kind == WORKSHEET}
    kept = [each for each in entries if each.kind == WORKSHEET or each.exam.id not in summed_up]
    return sorted(kept, key=lambda entry: list(KINDS).index(entry.kind))


def prepare(
    store: Store, editor: Editor, which: Scope | SignedReport, progress: Progress
) -> Preview:
    with suppress(StoreError):  # a draft can still be seen and printed
        editor.save()
    stamp = store.reports.stamp(editor.study.patient_key)
    study, saved = editor.study, editor.saved
    entries = sections_of(store, study, which if isinstance(which, Scope) else Scope.SOURCE)
    ready = [each for each in entries if each.status != WAITING]
    studies = [study if each.id == study.id else store.load(each.id) for each in ready]
    current = store.reports.current(studies) if saved and ready == entries else None
    if signed := which if isinstance(which, SignedReport) else current:
        pages = Pages.of(store.reports.pdf(signed.key))
        outdated = not (signed.stands and saved)
        return Preview(studies, pages, signed.signature, [], stamp, outdated)
    progress(0, "")  # more may have been typed meanwhile
    pdf = report_pdf(studies, store.settings.get(Letterhead))
    reasons = unfinished(studies) + ["Some changes are not saved."] * (not saved)
    reasons += ["Wait until all of the exam has been analysed."] * (ready != entries)
    reasons += filter(None, [editor.read_only])
    reasons += ["Take the study out of the bin."] * any(each.binned for each in entries)
    return Preview(studies, Pages.of(pdf), None, reasons, stamp)
