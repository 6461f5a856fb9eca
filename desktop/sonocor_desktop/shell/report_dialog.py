"""Writing the conclusion beside a live preview, then signing, saving, printing or sending."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QPageSize
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit

from sonocor.core.errors import SonocorError
from sonocor.exchange.trail import log_transfer
from sonocor.report.pdf import save_pdf
from sonocor.study.database import StoreError
from sonocor.study.editor import Editor
from sonocor.study.kinds import KINDS
from sonocor.study.settings import Letterhead
from sonocor.study.signing import SignedReport
from sonocor_desktop.jobs import explain
from sonocor_desktop.shell.operators import add_operator
from sonocor_desktop.shell.preview import Preview, prepare, visit_of
from sonocor_desktop.shell.sign_dialog import SignDialog
from sonocor_desktop.widgets.panels import (
    STRETCH,
    TextBox,
    ask_save_path,
    button,
    column,
    frame,
    label,
    row,
    set_role,
)
from sonocor_desktop.widgets.pdf_view import PdfView, print_pdf
from sonocor_desktop.workspace import Workspace

if TYPE_CHECKING:
    from sonocor_desktop.shell.window import MainWindow


class ReportDialog(QDialog):
    def __init__(self, window: MainWindow, workspace: Workspace[Any, Any]) -> None:
        super().__init__(window)
        assert workspace.editor
        self._window, self._workspace, self._editor = window, workspace, workspace.editor
        self._amending = False
        self._signed: list[SignedReport] = []
        self.preview: Preview | None = None
        study = self._editor.study
        self.setWindowTitle("Report")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        self.scope = QComboBox()
        self.scope.setAccessibleName("Which report")
        self.indication = QLineEdit(study.indication, placeholderText="Why the test was done")
        self.conclusion = TextBox(study.conclusion_text)
        self.indication.setAccessibleName("Indication")
        self.conclusion.setAccessibleName("Conclusion")
        self._redraft = button("Use the drafted summary", lambda: self._conclude(None), "link")
        self._confirm = button("It still holds", self._confirm_conclusion, "link")
        self.status = label(wrap=True)
        self.sign_button = button("&Sign…", self.sign, "primary")
        self.amend_button = button("&Amend", self._amend)
        self.outputs = [
            button("Save &PDF…", self.export),
            button("P&rint…", self.print),
            button("Save &DICOM…", lambda: self._hand_over("save_dicom")),
            button("Send to PA&CS", lambda: self._hand_over("send_to_pacs")),
        ]
        self.view = PdfView()
        side = column(
            label(study.patient.display_name, "title", wrap=True),
            self.scope,
            label("Indication", "heading"),
            self.indication,
            label("Conclusion", "heading"),
            self.conclusion,
            row(self._redraft, STRETCH, self._confirm),
            self.status,
            row(*self.outputs[:2]),
            row(*self.outputs[2:]),
            row(button("Close", self.reject), self.amend_button, self.sign_button),
            margin=16,
            spacing=8,
        )
        panel = frame(side)
        panel.setFixedWidth(360)
        self.setLayout(row(panel, self.view, spacing=0))
        self.resize(QSize(1200, 860).boundedTo(window.size() - QSize(30, 30)))

        self._typing = QTimer(self, singleShot=True, interval=500)
        self._typing.timeout.connect(self._save_texts)
        self.indication.textEdited.connect(self._typed)
        self.conclusion.textChanged.connect(self._typed)
        self.scope.activated.connect(self._save_texts)
        workspace.edited.connect(self._study_changed)
        self._list_scopes()
        self._render()
        self.conclusion.setFocus()

    def export(self) -> None:
        if not (preview := self.preview):
            return
        study = self._editor.study
        what = "visit" if len(preview.studies) > 1 else KINDS[study.kind].name
        draft = "" if preview.signature else " draft"
        name = f"{study.patient.display_name} {what} {study.day}{draft}.pdf"
        if path := ask_save_path(self, "Save the report", name, "PDF"):
            try:
                save_pdf(preview.pdf, path)
                status = preview.signature.status if preview.signature else "Draft"
                action = f"Report ({status}) saved as PDF to {path.name}"
                with suppress(StoreError):  # a full store does not keep a report from going out
                    log_transfer(self._window.store, [s.id for s in preview.studies], action)
            except SonocorError as error:
                self._say(str(error), "alarm")
            else:
                self._say(f"Saved as {path.name}.", "good")

    def print(self) -> None:
        if not (preview := self.preview):
            return
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        paper = self._window.store.settings.get(Letterhead).paper
        printer.setPageSize(QPageSize(QPageSize.PageSizeId[paper]))
        if QPrintDialog(printer, self).exec() == QDialog.DialogCode.Accepted:
            self._window.jobs.start("Printing", lambda p: print_pdf(preview.pdf, printer, p))

    def sign(self) -> None:
        if not (preview := self.preview):
            return
        store = self._window.store
        first = "No one is set up to sign yet. Enter the signer's name, and choose a password."
        if not store.operators.signers():
            add_operator(self, store, first, signs=True)
        if store.operators.signers():
            if SignDialog(self, self._window, preview.studies).run():
                self._amending = False
            self._window.reload()

    def done(self, result: int) -> None:
        if self._typing.isActive():
            self._save_texts()
        self._window.jobs.cancel_all(self)
        super().done(result)

    def _study_changed(self) -> None:
        """Follow each change, whether it was typed here or came from a job behind the dialog."""
        if self._typing.isActive() or not self.isVisible():
            return
        study = self._editor.study
        if study.conclusion is None and study.conclusion_text != self.conclusion.toPlainText():
            with QSignalBlocker(self.conclusion):
                self.conclusion.setPlainText(study.conclusion_text)
        self._list_scopes()
        self._render()

    def _list_scopes(self) -> None:
        store, study = self._window.store, self._editor.study
        chosen = self.scope.currentData()
        self.scope.clear()
        self.scope.addItem(f"This study: {study.title}", "study")
        visit = [entry.id for entry in visit_of(store, study)]
        if len(visit) > 1 and study.id in visit:
            self.scope.addItem(f"The whole visit: {len(visit)} studies", "visit")
        self._signed = store.reports.of_study(study.id)
        for index, report in enumerate(self._signed):
            signed = report.signature
            self.scope.addItem(
                f"As signed {signed.signed_at:%d %b %Y %H:%M}: {signed.status}", index
            )
        self.scope.setCurrentIndex(max(0, self.scope.findData(chosen)))

    def _typed(self) -> None:
        self._typing.start()
        self._window.jobs.cancel_all(self)
        self._outdate()

    def _save_texts(self) -> None:
        self._typing.stop()
        text, indication = self.conclusion.toPlainText(), self.indication.text().strip()
        typed = self.conclusion.document().isModified()

        def save(editor: Editor) -> None:
            try:
                if typed and text != editor.study.conclusion_text:
                    editor.conclude(text)
            finally:
                editor.amend("Edit the indication", indication=indication)

        self._workspace.change(save)

    def _conclude(self, text: str | None) -> None:
        self._save_texts()
        self._workspace.change(lambda editor: editor.conclude(text))

    def _confirm_conclusion(self) -> None:
        self._conclude(self.conclusion.toPlainText())

    def _amend(self) -> None:
        self._amending = True
        self._lock(False)
        self._say("The signed report stands until you change something.", "muted")
        self.conclusion.setFocus()

    def _outdate(self) -> None:
        self.preview = None
        for widget in (*self.outputs, self.sign_button):
            widget.setEnabled(False)

    def _render(self) -> None:
        store, study, saved = self._window.store, self._editor.study, self._editor.saved
        scope, dpi = self.scope.currentData(), self.view.dpi
        earlier = self._signed[scope] if isinstance(scope, int) else None

        work = partial(prepare, store, study, saved, earlier or scope, dpi)
        self._outdate()
        self._lock(earlier is not None or self.conclusion.isReadOnly())
        self._redraft.setVisible(study.conclusion is not None)
        self._confirm.setVisible(study.conclusion_is_stale)
        if not self.view.pages:
            self._say("Preparing the report…", "muted")
        self._window.jobs.start("", work, self._show, failed=self._fail, owner=self, key="preview")

    def _show(self, preview: Preview) -> None:
        self.preview = preview
        self.view.show_pages(preview.pages)
        for widget in self.outputs[:2]:
            widget.setEnabled(True)
        for widget in self.outputs[2:]:  # DICOM would file it under the study's present patient
            widget.setEnabled(not preview.outdated)
        self.sign_button.setEnabled(not preview.signature and not preview.unfinished)
        archived = isinstance(self.scope.currentData(), int)
        self._lock(archived or (preview.signature is not None and not self._amending))
        self.amend_button.setEnabled(not archived)
        if preview.outdated:
            self._say("The study or its patient has changed since this was signed.", "warning")
        elif preview.signature:
            self._say(preview.signature.statement, "good")
        elif preview.unfinished:
            self._say("Before signing:\n• " + "\n• ".join(preview.unfinished[:5]), "warning")
        else:
            self._say("This is a draft until it is signed.", "muted")

    def _fail(self, error: Exception) -> None:
        self.view.show_pages([])
        self._say(explain(error), "alarm")

    def _lock(self, locked: bool) -> None:
        self.conclusion.setReadOnly(locked)
        self.indication.setReadOnly(locked)
        self._redraft.setEnabled(not locked)
        self.amend_button.setVisible(locked)
        self.sign_button.setVisible(not locked)

    def _say(self, text: str, role: str) -> None:
        self.status.setText(text)
        set_role(self.status, role)

    def _hand_over(self, action: str) -> None:
        if preview := self.preview:
            self._window.exchange(action, preview.studies, preview.pdf, preview.signature)


def show_report(window: MainWindow) -> None:
    if isinstance(window.page, Workspace) and window.editor and not window.screens.held:
        window.reload()
        ReportDialog(window, window.page).open()
