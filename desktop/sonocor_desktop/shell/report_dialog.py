"""Writing the conclusion beside a live preview, then signing, saving, printing or sending."""

from __future__ import annotations

from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QShortcut, QTextCursor
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QLineEdit

from sonocor.core.errors import SonocorError, explain
from sonocor.study.editor import Editor
from sonocor.study.kinds import WORKSHEET
from sonocor.study.signing import SignedReport
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.shell.filing import edit_patient
from sonocor_desktop.shell.operators import add_operator
from sonocor_desktop.shell.preview import Preview, Scope, prepare, sections_of
from sonocor_desktop.shell.report_outputs import OutputBar
from sonocor_desktop.shell.sign_dialog import SignDialog
from sonocor_desktop.widgets.panels import (
    STRETCH,
    Notice,
    TextBox,
    button,
    column,
    frame,
    label,
    row,
    set_role,
)
from sonocor_desktop.widgets.patient_card import PatientCard
from sonocor_desktop.widgets.pdf_view import Pages, PdfView
from sonocor_desktop.workspace import Workspace

_MOST_REASONS = 4


class ReportDialog(QDialog):
    def __init__(self, window: Desk, workspace: Workspace[Any, Any], scope: Scope) -> None:
        super().__init__(window)
        assert workspace.editor
        self._window, self._workspace, self._editor = window, workspace, workspace.editor
        self._amending = self._sign_when_ready = self._locked = False
        self._first_scope = scope
        self._signed: list[SignedReport] = []
        self.preview: Preview | None = None
        study = self._editor.study
        self.setWindowTitle("Report")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        self.patient = PatientCard(study.patient)
        self.identify = button("&Enter patient details…", partial(edit_patient, window), "primary")
        self.scope = QComboBox()
        self.scope.setAccessibleName("Which report")
        self.indication = QLineEdit(study.exam.indication, placeholderText="Why the test was done")
        self.conclusion = TextBox(study.conclusion_text)
        self.indication.setAccessibleName("Indication")
        self.conclusion.setAccessibleName("Conclusion")
        self._redraft = button("Use the drafted summary", self._use_draft, "link")
        self._confirm = button("It still holds", self._confirm_conclusion, "link")
        self.status = Notice()
        self.sign_button = button("&Sign…", self.sign, "primary")
        self.amend_button = button("&Amend", self._amend)
        self.ready = QCheckBox("Read&y for someone else to sign")
        self.ready.clicked.connect(self._hand_on)
        self.outputs, self.view, self.news = OutputBar(window), PdfView(window.jobs), Notice()
        self.view.turned.connect(self.outputs.page_number.setText)
        side = column(
            self.patient,
            self.identify,
            self.scope,
            label("Indication", "heading"),
            self.indication,
            label("Conclusion", "heading"),
            self.conclusion,
            row(self._redraft, STRETCH, self._confirm),
            self.news,
            self.status,
            self.ready,
            row(button("Close", self.reject), self.amend_button, self.sign_button),
            margin=16,
            spacing=8,
        )
        panel = frame(side)
        panel.setFixedWidth(380)
        self.setLayout(row(panel, column(self.outputs, self.view, spacing=0), spacing=1))
        self.resize(QSize(1420, 1100).boundedTo(window.size() - QSize(40, 40)))

        self._typing = QTimer(self, singleShot=True, interval=500)
        self._typing.timeout.connect(self._save_texts)
        self.indication.textEdited.connect(self._typed)
        self.conclusion.textChanged.connect(self._typed)
        self.scope.activated.connect(self._save_texts)
        workspace.edited.connect(self._study_changed)
        window.said.connect(self._hear)
        QShortcut("Ctrl+Return", self).activated.connect(self._press_sign)
        self._list_scopes()
        self._render()
        self.conclusion.moveCursor(QTextCursor.MoveOperation.End)
        self.conclusion.setFocus()

    def sign(self) -> None:
        """Straight after typing, there is no preview yet. The signing then waits for it."""
        self._sign_when_ready = self.preview is None
        if self._typing.isActive():
            self._save_texts()
        if not (preview := self.preview) or preview.signature or preview.unfinished:
            return
        store = self._window.store
        first = "No one is set up to sign yet. Enter the signer's name, and choose a password."
        if not store.operators.signers():
            add_operator(self, self._window.jobs, store, first, signs=True)
        if store.operators.signers():
            dialog = SignDialog(self, self._window, preview)
            if dialog.run(dialog.sign):
                self._amending = False
                self.news.say("")
            self._window.reload()

    def done(self, result: int) -> None:
        if self._typing.isActive():
            self._save_texts()
        self._window.jobs.cancel_all(self)
        super().done(result)

    def _press_sign(self) -> None:
        if self.sign_button.isVisible():
            self.sign_button.click()

    def _study_changed(self) -> None:
        """Follow each change, whether it was typed here or came from a job behind the dialog."""
        if self._typing.isActive() or not self.isVisible():
            return
        study = self._editor.study
        if study.conclusion_text.strip() != self.conclusion.toPlainText().strip():
            with QSignalBlocker(self.conclusion):
                self.conclusion.setPlainText(study.conclusion_text)
            self.conclusion.moveCursor(QTextCursor.MoveOperation.End)
        if study.exam.indication != self.indication.text().strip():
            self.indication.setText(study.exam.indication)
        self._list_scopes()
        self._render()

    def _list_scopes(self) -> None:
        store, study = self._window.store, self._editor.study
        chosen = self.scope.currentData() if self.scope.count() else self._first_scope.value
        self.scope.clear()
        exam = store.entry(study.id).exam
        in_exam, in_visit = (sections_of(store, study, each) for each in (Scope.EXAM, Scope.VISIT))
        if study.id in (each.id for each in in_exam):
            self.scope.addItem(f"This exam: {exam.name}", Scope.EXAM.value)
            if len(in_visit) > len(in_exam):
                count = len({each.exam.id for each in in_visit})
                self.scope.addItem(f"The whole visit: {count} exams", Scope.VISIT.value)
        if [each.id for each in in_exam] != [study.id]:
            self.scope.addItem(f"This source alone: {study.title}", Scope.SOURCE.value)
        self._signed = store.reports.of_study(study.id)
        for index, report in enumerate(self._signed):
            signed = report.signature
            self.scope.addItem(
                f"As signed {signed.signed_at:%d %b %Y %H:%M}: {signed.status}", index
            )
        self.scope.setCurrentIndex(max(0, self.scope.findData(chosen)))

    def _typed(self) -> None:
        self._sign_when_ready = False
        self._editor.pinned = True
        self.news.say("")
        self._typing.start()
        self._window.jobs.cancel_all(self)
        self._outdate()

    def _save_texts(self) -> None:
        self._typing.stop()
        self._editor.pinned = False
        text, indication = self.conclusion.toPlainText(), self.indication.text().strip()
        typed, indicated = self.conclusion.document().isModified(), self.indication.isModified()
        self.conclusion.document().setModified(False)
        self.indication.setModified(False)

        def save(editor: Editor) -> None:
            try:
                # Space opens the report, and one too many must not make the draft a written text.
                if typed and text.strip() != editor.study.conclusion_text.strip():
                    editor.conclude(text)
            finally:
                if indicated:
                    editor.amend("Edit the indication", indication=indication)

        self._workspace.change(save)

    def _conclude(self, text: str | None) -> None:
        self._save_texts()
        self._workspace.change(lambda editor: editor.conclude(text))

    def _use_draft(self) -> None:
        self._conclude(None)
        if self._editor.study.conclusion is None:
            self.news.say("To get your own text back, close this and choose Edit > Undo.", "inset")

    def _confirm_conclusion(self) -> None:
        self._conclude(self.conclusion.toPlainText())

    def _hand_on(self, ready: bool) -> None:
        self._save_texts()
        try:
            self._editor.save()
            self._window.store.reports.set_ready(self._editor.study, ready)
        except SonocorError as error:
            self.ready.setChecked(not ready)
            self._window.warn(str(error))
        self._window.reload()

    def _amend(self) -> None:
        self._amending = True
        self._lock(False)
        self.status.say("The signed report stands until you change something.", "muted")
        self.conclusion.setFocus()

    def _outdate(self) -> None:
        self.preview = None
        self.sign_button.setEnabled(True)
        self.outputs.offer(None)

    def _render(self) -> None:
        store, study = self._window.store, self._editor.study
        scope = self.scope.currentData()
        earlier = self._signed[scope] if isinstance(scope, int) else None
        work = partial(prepare, store, self._editor, earlier or Scope(scope))
        self._outdate()
        self._lock(earlier is not None or self._locked)
        self.patient.show_patient(study.patient)
        self.identify.setVisible(not study.patient.known)
        self._confirm.setVisible(study.conclusion_is_stale)
        if not self.view.pages.sizes:
            self.status.say("Preparing the report…", "muted")
        self._window.jobs.start("", work, self._show, failed=self._fail, owner=self, key="preview")

    def _show(self, preview: Preview) -> None:
        self.preview = preview
        self.view.show_pages(preview.pages)
        self.outputs.offer(preview)
        self.sign_button.setEnabled(not preview.signature and not preview.unfinished)
        archived = isinstance(self.scope.currentData(), int)
        self._lock(archived or (preview.signature is not None and not self._amending))
        self.amend_button.setEnabled(not archived)
        entry = self._window.entry
        self.ready.setChecked(bool(entry and entry.exam.ready_by))
        self.ready.setEnabled(self.ready.isChecked() or not preview.unfinished)
        self.ready.setVisible(preview.signature is None)
        if preview.outdated:
            self.status.say(
                "The study or its patient has changed since this was signed.", "warning"
            )
        elif preview.signature:
            self.status.say(preview.signature.statement, "good")
        elif preview.unfinished:
            self.status.say(_to_do(preview.unfinished), "warning")
        else:
            self.status.say("This is a draft until it is signed.", "muted")
        if self._sign_when_ready:
            QTimer.singleShot(0, self, self.sign)

    def _fail(self, error: Exception) -> None:
        self._sign_when_ready = False
        self.sign_button.setEnabled(False)
        self.view.show_pages(Pages())
        self.status.say(explain(error), "alarm")

    def _lock(self, locked: bool) -> None:
        self._locked = locked
        for box in (self.conclusion, self.indication):
            box.setReadOnly(locked or bool(self._editor.read_only))
            set_role(box, "kept" * box.isReadOnly())
        self._redraft.setVisible(not locked and self._editor.study.conclusion is not None)
        self.amend_button.setVisible(locked)
        self.sign_button.setVisible(not locked)

    def _hear(self, text: str, is_problem: bool) -> None:
        """Repeat what the window says, since this dialog hides it."""
        self.news.say(text, "alarm" if is_problem else "inset")


def _to_do(reasons: list[str]) -> str:
    shown, more = reasons[:_MOST_REASONS], reasons[_MOST_REASONS:]
    return "\n• ".join(["Before signing:", *shown, *[f"and {len(more)} more"] * bool(more)])


def show_report(desk: Desk, scope: Scope = Scope.SOURCE) -> None:
    if isinstance(desk.page, Workspace) and desk.editor and not desk.screens.held:
        desk.reload()
        ReportDialog(desk, desk.page, scope).open()


def show_exam_report(desk: Desk) -> None:
    """An exam's conclusion is its worksheet's, if it has one, so that comes to the front first."""
    if entry := desk.entry:
        members = [] if entry.binned else desk.store.worklist.of_exam(entry.exam.id)
        first = next((each.id for each in members if each.kind == WORKSHEET), entry.id)
        desk.show_study(first, then=partial(show_report, desk, Scope.EXAM))
