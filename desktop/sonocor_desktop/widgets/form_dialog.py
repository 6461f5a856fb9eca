"""A dialog of labelled fields that stays open, with the reason, when it cannot be accepted."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import (
    QAbstractButton,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QWidget,
)

from sonocor.core.errors import SonocorError, explain
from sonocor.core.progress import Progress
from sonocor_desktop.jobs import JobRunner
from sonocor_desktop.widgets.file_choice import ask_folder, ask_open_path
from sonocor_desktop.widgets.panels import Notice, button, column, label, literal, row
from sonocor_desktop.widgets.question import dialog_layout
from sonocor_desktop.widgets.table import Table

Work = Callable[[Progress], object]


class FormDialog(QDialog):
    """Add rows to `form`, and anything large to `body`. Then `run` it with what accepting does."""

    def __init__(self, parent: QWidget, title: str, verb: str = "Save", note: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(480)
        self.commit: Callable[[], object] = lambda: None
        self.form = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        self.body = column(self.form, spacing=12)
        self.problem = Notice()
        self.buttons = QDialogButtonBox()
        self.cancel = self.buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.go = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.go.setProperty("role", "primary")
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self._layout = dialog_layout(title, note, self.buttons, self.body, self.problem)
        self.setLayout(self._layout)
        self.go.setDefault(True)  # which counts only once the button is in the dialog

    def add_text(self, name: str, text: str = "", *, secret: bool = False) -> QLineEdit:
        field = QLineEdit(text, maxLength=max(len(text), 200))
        field.setAccessibleName(name.replace("&", ""))
        if secret:
            field.setEchoMode(QLineEdit.EchoMode.Password)
        self.form.addRow(name, field)
        return field

    def add_path(self, name: str, text: str, pattern: str = "") -> QLineEdit:
        """A field for a file of this pattern or, with none, for a folder."""
        field, caption, title = QLineEdit(text), label(name), name.replace("&", "")

        def browse() -> None:
            if pattern:
                chosen = ask_open_path(self, title, pattern)
            else:
                chosen = ask_folder(self, title, field.text())
            if chosen:
                field.setText(str(chosen))
                field.editingFinished.emit()

        field.setAccessibleName(title)
        caption.setBuddy(field)
        self.form.addRow(caption, row(field, button("Choose…", browse)))
        return field

    def add_button(self, text: str, slot: Callable[[], object]) -> QPushButton:
        """A further button, at the other end of the foot."""
        added = button(text, slot)
        self.buttons.addButton(added, QDialogButtonBox.ButtonRole.ResetRole)
        return added

    def enable_with(self, switch: QAbstractButton, *fields: QWidget) -> None:
        """Let these fields, with their captions, be used only while `switch` is on."""
        for widget in filter(None, (*fields, *map(self.form.labelForField, fields))):
            widget.setEnabled(switch.isChecked())
            switch.toggled.connect(widget.setEnabled)

    def run(self, commit: Callable[[], object] = lambda: None) -> bool:
        """Show the dialog until `commit` succeeds or the user cancels."""
        self.commit = commit
        accepted = self.exec() == QDialog.DialogCode.Accepted
        self.deleteLater()
        return accepted

    def complain(self, text: str) -> None:
        self.problem.say(text, "alarm")

    def finish_with(self, jobs: JobRunner, work: Work, title: str = "") -> None:
        """For a `commit` that is slow. The dialog closes when the work has succeeded."""
        self.buttons.setEnabled(False)
        jobs.start(
            title,
            work,
            lambda _: QDialog.accept(self),
            failed=lambda error: self.complain(explain(error)),
            ended=lambda: self.buttons.setEnabled(True),
            owner=self,
        )

    def call(self, jobs: JobRunner, whom: str, work: Work) -> None:
        """Test a connection, and say how it went."""
        self.problem.say(f"Calling the {whom}…")
        jobs.start(
            "",
            work,
            lambda _: self.problem.say(f"The {whom} answered.", "good"),
            failed=lambda error: self.complain(explain(error)),
            owner=self,
            key="call",
        )

    def accept(self) -> None:
        if self._finishing:
            return
        try:
            self.commit()
        except SonocorError as error:
            self.complain(str(error))
        else:
            if not self._finishing:
                super().accept()

    def reject(self) -> None:
        if not self._finishing:  # what is under way cannot be called back
            super().reject()

    def setVisible(self, visible: bool) -> None:
        if visible and not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            width = max(self.minimumWidth(), self.sizeHint().width())
            self.resize(width, self._layout.totalHeightForWidth(width))
        if visible:
            self._focus_first_field()
        super().setVisible(visible)

    def event(self, event: QEvent) -> bool:
        """Grow when a message appears. Qt's own least height leaves out the lines that wrap."""
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize) and self.isVisible():
            self.setMinimumHeight(self._layout.minimumHeightForWidth(self.width()))
        return super().event(event)

    @property
    def _finishing(self) -> bool:
        return not self.buttons.isEnabled()

    def _focus_first_field(self) -> None:
        """Start in the first field. Qt would start on a button, which a typed space presses."""
        fields = (
            child
            for child in self.findChildren(QWidget)
            if child.focusPolicy() & Qt.FocusPolicy.TabFocus and child.isEnabled()
            if child.isVisibleTo(self) and not self.buttons.isAncestorOf(child)
        )
        if self.focusWidget() is None and (first := next(fields, None)):
            first.setFocus()


class ListDialog(FormDialog):
    """A table under the form. A selected row's last cell is repeated below it if it is cut off."""

    def __init__(
        self, parent: QWidget, title: str, verb: str, note: str, headings: Sequence[str]
    ) -> None:
        super().__init__(parent, title, verb, note)
        self.resize(860, 480)
        self.cancel.setText("Close")
        self.rows = Table(title, *headings)
        self._in_full = Notice()
        self.body.addWidget(self._in_full)
        self.rows.itemSelectionChanged.connect(self._spell_out)

    def setVisible(self, visible: bool) -> None:
        if self.body.indexOf(self.rows) < 0:  # it joins last, so that Tab reaches the form first
            self.body.insertWidget(1, self.rows, 1)
        super().setVisible(visible)
        QTimer.singleShot(0, self, self._spell_out)  # once the columns have their widths

    def _spell_out(self) -> None:
        last = self.rows.columnCount() - 1
        text = "".join(item.text(last) for item in self.rows.selectedItems())
        room = self.rows.viewport().width() - self.rows.columnViewportPosition(last) - 24
        self._in_full.say(text * (self.rows.fontMetrics().horizontalAdvance(text) > room), "")


class ChoiceDialog(FormDialog):
    """One of a few choices, each a name and what it means.

    Where a slip would do harm, none is `preselect`ed, and the dialog waits for one.
    """

    def __init__(
        self,
        parent: QWidget,
        title: str,
        verb: str,
        choices: Sequence[tuple[str, str]],
        note: str = "",
        preselect: bool = True,
    ) -> None:
        super().__init__(parent, title, verb, note)
        self.choices = [QRadioButton(literal(name)) for name, _ in choices]
        self.go.setEnabled(False)
        for choice, (_, meaning) in zip(self.choices, choices, strict=True):
            explanation = label(meaning, "muted", wrap=True)
            explanation.setContentsMargins(24, 0, 0, 4)
            self.form.addRow(column(choice, *([explanation] if meaning else []), spacing=2))
            choice.toggled.connect(lambda: self.go.setEnabled(True))
        self.choices[0].setChecked(preselect)
        if not preselect:  # it may open under someone who is pressing Space and Enter
            self.cancel.setFocus()

    def ask(self, commit: Callable[[], object] = lambda: None) -> int | None:
        """The index of the choice, or None for Cancel."""
        if not self.run(commit):
            return None
        return [choice.isChecked() for choice in self.choices].index(True)


class NewSecretFields:
    """Two rows of a form: a new password or passphrase, typed twice."""

    def __init__(self, dialog: FormDialog, what: str = "password") -> None:
        self._what = what
        self.fields = [dialog.add_text(n, secret=True) for n in (f"Ne&w {what}", "&Once more")]

    def text(self) -> str:
        first, second = (field.text() for field in self.fields)
        if first != second:
            raise SonocorError(f"The two {self._what}s differ.")
        return first
