"""The screen of a study that cannot be opened. Its signed reports can still be read and saved."""

from functools import partial

from PySide6.QtWidgets import QComboBox

from sonocor.report.pdf import save_pdf
from sonocor_desktop.widgets.file_choice import ask_save_path
from sonocor_desktop.widgets.panels import STRETCH, button, column, label, row
from sonocor_desktop.widgets.pdf_view import Pages, PdfView
from sonocor_desktop.workspace import Host, Page


class UnreadablePage(Page):
    def __init__(self, host: Host, study_id: str, problem: str) -> None:
        super().__init__(host, "")
        self._entry = host.store.entry(study_id)
        self.problem = label(problem, "alarm", wrap=True)
        self.reports, self.view = QComboBox(), PdfView(host.jobs)
        self.reports.setAccessibleName("Which report")
        for report in host.store.reports.of_study(study_id):
            signed = report.signature
            outdated = "" if report.stands else " (the exam has changed since)"
            text = f"As signed {signed.signed_at:%d %b %Y %H:%M}: {signed.status}{outdated}"
            self.reports.addItem(text, report.key)
        self.reports.activated.connect(self.refresh)
        signed_part = (row(self.reports, button("Save &PDF…", self._save), STRETCH), self.view)
        rest = signed_part if self.reports.count() else (STRETCH,)
        self.setLayout(column(self.problem, *rest, margin=12, spacing=8))

    def refresh(self) -> None:
        if (key := self.reports.currentData()) is not None:
            pdf = partial(self.host.store.reports.pdf, key)
            self.host.jobs.start(
                "", lambda _: Pages.of(pdf()), self.view.show_pages, owner=self, key="report"
            )

    def _save(self) -> None:
        entry, store = self._entry, self.host.store
        name = f"{entry.patient.identity.display_name} {entry.exam.name} {entry.day}.pdf"
        if path := ask_save_path(self, "Save the report", name, "PDF"):
            save_pdf(store.reports.pdf(self.reports.currentData()), path)
            self.host.tell(f"Saved as {path.name}.")
            store.log(entry.id, f"Signed report saved as PDF to {path.name}")
