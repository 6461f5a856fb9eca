"""The patient report: one exam, or all those of a visit."""

import importlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from sonocor.core.errors import SonocorError
from sonocor.core.outputs import check_output
from sonocor.report.blocks import Block, Conclusion, Details, Heading, Notice, Paragraph, Section
from sonocor.report.drafts import DRAFT_REPORT
from sonocor.report.pdf import Document, render, save_pdf
from sonocor.study.kinds import KINDS, WORKSHEET
from sonocor.study.settings import Letterhead
from sonocor.study.signing import Signature
from sonocor.study.study import Study


def report_pdf(
    studies: Sequence[Study],
    letterhead: Letterhead | None = None,
    signature: Signature | None = None,
) -> bytes:
    """The report of one patient's studies. Without a signature it is a watermarked draft."""
    patient = studies[0].patient
    if any((s.patient, s.patient_key) != (patient, studies[0].patient_key) for s in studies):
        raise SonocorError("One report cannot hold the studies of different patients.")
    sections = tuple(_section(study, signature) for study in studies)
    days = sorted({study.day for study in studies if study.day})
    status = "Draft" if signature is None else signature.status
    return render(
        Document(
            title=f"{subject_of(studies)} report",
            sections=sections,
            subject=patient.display_name,
            details=patient.details,
            status=" · ".join([*(f"{day:%d %b %Y}" for day in days), status]),
            watermark="DRAFT" if signature is None else "",
            sign_off="Draft: not signed." if signature is None else signature.statement,
            letterhead=letterhead or Letterhead(),
        )
    )


def write_report(study: Study, path: Path | str) -> None:
    """Save the draft report of one study."""
    check_output(Path(path), DRAFT_REPORT, study.source.origin.files if study.source else ())
    save_pdf(report_pdf([study]), Path(path))


def subject_of(studies: Sequence[Study]) -> str:
    """What a report of these studies is of, for its title and its file's name."""
    if len(studies) == 1:
        return KINDS[studies[0].kind].name
    return "Visit" if len({study.exam_id for study in studies}) > 1 else KINDS[WORKSHEET].name


def _section(study: Study, signature: Signature | None) -> Section:
    module = importlib.import_module(f"sonocor.report.{study.kind}")
    section: Section = module.section(study.source, study.state, study.history)
    blocks = section.blocks if Conclusion() in section.blocks else (*section.blocks, Conclusion())
    detailed = any(isinstance(block, Details) for block in blocks)
    at = blocks.index(Conclusion())
    before, after = blocks[:at], blocks[at + 1 :]
    return Section(
        section.title,
        (*_preamble(study, signature, detailed), *before, *_conclusion(study), *after),
    )


def _conclusion(study: Study) -> Iterator[Block]:
    yield Heading("Conclusion")
    if study.conclusion_is_stale:
        yield Notice("The findings have changed since this conclusion was written.")
    yield Paragraph(study.conclusion_text or "None entered.")


def _preamble(study: Study, signature: Signature | None, detailed: bool) -> Iterator[Block]:
    """A section that is `detailed` states its exam's details itself."""
    if study.source:
        origin = study.source.origin
        named = f"{study.title}. " if study.title != origin.path.stem else ""
        yield Paragraph(f"{named}From {origin.path.name} ({origin.format}).", small=True)
    if signature and signature.version > 1:
        yield Notice(f"Amended report: version {signature.version} replaces all earlier ones.")
    if study.synthetic:
        yield Notice("Synthetic demonstration data, made by a simulator. This is not a patient.")
    exam = study.exam
    details = (
        ("Indication", exam.indication),
        ("Referrer", exam.referrer),
        ("Accession number", exam.accession),
        ("Medication", exam.medication),
        ("Performed by", exam.performer),
    )
    if not detailed and (stated := tuple(pair for pair in details if pair[1])):
        yield Details(stated)
