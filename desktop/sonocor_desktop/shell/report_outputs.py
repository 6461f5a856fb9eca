"""Saving, printing and sending the report that is previewed."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPageSize, QPainter, QShortcut, QTransform
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QDialog, QFrame

from sonocor.core.errors import Cancelled, SonocorError, StoreError
from sonocor.core.progress import Progress, silent
from sonocor.exchange.trail import log_transfer
from sonocor.report.compose import subject_of
from sonocor.report.pdf import save_pdf
from sonocor.study.settings import Letterhead
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.shell.preview import Preview
from sonocor_desktop.widgets.file_choice import ask_save_path
from sonocor_desktop.widgets.panels import STRETCH, button, label, row
from sonocor_desktop.widgets.pdf_view import Pages

PRINT_DPI = 400


class OutputBar(QFrame):
    """Its buttons can be used only while the preview shows the exam as it is."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._preview: Preview | None = None
        self.page_number = label(role="muted")
        self.save = button("Save &PDF…", self._save)
        self.print = button("P&rint…", self._print)
        self.save_dicom = button("Save &DICOM…", partial(self._as_dicom, send=False))
        self.send = button("Send to PA&CS", partial(self._as_dicom, send=True))
        buttons = (self.save, self.print, self.save_dicom, self.send)
        self.setLayout(line := row(self.page_number, STRETCH, *buttons))
        line.setContentsMargins(14, 8, 14, 8)
        self.setProperty("role", "bar")
        QShortcut("Ctrl+S", self).activated.connect(self.save.click)
        QShortcut("Ctrl+P", self).activated.connect(self.print.click)

    def offer(self, preview: Preview | None) -> None:
        self._preview = preview
        for each in (self.save, self.print):
            each.setEnabled(preview is not None)
        for each in (self.save_dicom, self.send):  # DICOM would file it under the present patient
            each.setEnabled(preview is not None and not preview.outdated)

    def _save(self) -> None:
        if (preview := self._preview) is None:
            return
        study, draft = preview.studies[0], "" if preview.signature else " draft"
        name = f"{study.patient.display_name} {subject_of(preview.studies)} {study.day}{draft}.pdf"
        if path := ask_save_path(self, "Save the report", name, "PDF"):
            self._hand_out(
                preview, f"saved as PDF to {path.name}", lambda _: save_pdf(preview.pdf, path)
            )

    def _print(self) -> None:
        if (preview := self._preview) is None:
            return
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        paper = self._desk.store.settings.get(Letterhead).paper
        printer.setPageSize(QPageSize(QPageSize.PageSizeId[paper]))
        dialog = QPrintDialog(printer, self)
        if dialog.exec() == QDialog.DialogCode.Accepted:
            self._hand_out(preview, "printed", partial(print_pages, preview.pages, printer))
        dialog.deleteLater()

    def _hand_out(self, preview: Preview, how: str, deliver: Callable[[Progress], None]) -> None:
        desk, store = self._desk, self._desk.store
        action = f"Report ({preview.signature.status if preview.signature else 'Draft'}) {how}"

        def work(progress: Progress) -> None:
            deliver(progress)
            with suppress(StoreError):  # a full store does not keep a report from going out
                log_transfer(store, [each.id for each in preview.studies], action)

        desk.jobs.start("Delivering the report", work, lambda _: desk.tell(f"{action}."))

    def _as_dicom(self, send: bool) -> None:
        def load() -> Callable[..., None]:
            from sonocor_desktop.exchange import dicom

            return dicom.send_to_pacs if send else dicom.save_dicom

        if preview := self._preview:
            report = self._desk, preview.studies, preview.pdf, preview.signature
            self._desk.when_loaded(load, lambda deliver: deliver(*report), owner=self)


def print_pages(pages: Pages, printer: QPrinter, progress: Progress = silent) -> None:
    """Print at true size, never shrunk to the margins, so that a strip can be measured."""
    printer.setFullPage(True)
    ranges, count = printer.pageRanges(), len(pages.sizes)
    chosen = [index for index in range(count) if ranges.isEmpty() or ranges.contains(index + 1)]
    if not chosen:
        raise SonocorError(f"The report ends at page {count}, so nothing was printed.")
    painter = QPainter()
    if not painter.begin(printer):
        raise SonocorError("The printer could not be started. Check that it is connected.")
    with painter:
        scale = printer.resolution() / PRINT_DPI
        for done, index in enumerate(chosen):
            try:
                progress(done / len(chosen), f"Page {index + 1}")
            except Cancelled:
                printer.abort()
                raise
            if done:
                printer.newPage()
            image = pages.image(index, pages.sizes[index][0] * PRINT_DPI / 72)
            if _is_wide(image) != _is_wide(printer):
                image = image.transformed(QTransform().rotate(-90))
            painter.drawImage(QRectF(0, 0, image.width() * scale, image.height() * scale), image)


def _is_wide(sheet: QImage | QPrinter) -> bool:
    return sheet.width() > sheet.height()
