"""The look of every dialog, and the plainest of them: a question with a few answers."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QDialogButtonBox,
    QLayout,
    QPushButton,
    QWidget,
)

from sonocor_desktop.widgets.panels import button, column, frame, label, row


def dialog_layout(title: str, note: str, buttons: QWidget, *body: QWidget | QLayout) -> QBoxLayout:
    """The look of every dialog. The first of `body` takes any spare room."""
    head = column(label(title, "title", wrap=True), *([label(note, wrap=True)] if note else []))
    page, foot = column(head, *body, margin=20, spacing=14), row(buttons)
    page.setStretch(1, 1)
    foot.setContentsMargins(20, 10, 20, 10)
    whole = column(frame(page), frame(foot, "foot"), spacing=0)
    whole.setStretch(0, 1)
    return whole


class Question(QDialog):
    """Its result is 0 for Cancel, the default, or else counts the answers from 1."""

    def __init__(self, parent: QWidget, title: str, text: str, answers: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.buttons = QDialogButtonBox()
        for number, answer in enumerate(answers, 1):
            choice = button(answer, partial(self.done, number))
            self.buttons.addButton(choice, QDialogButtonBox.ButtonRole.AcceptRole)
        cancel = button("Cancel", self.reject)
        self.buttons.addButton(cancel, QDialogButtonBox.ButtonRole.RejectRole)
        self.setLayout(layout := dialog_layout(title, text, self.buttons))
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(True)  # so that Enter presses the one that has the focus
        cancel.setDefault(True)
        cancel.setFocus()
        width = max(480, layout.minimumSize().width())
        self.setFixedSize(width, layout.totalHeightForWidth(width))


def choose(parent: QWidget, title: str, text: str, *answers: str) -> int | None:
    """Ask a question. Returns the index of the answer, or None for Cancel."""
    question = Question(parent, title, text, answers)
    number = question.exec()
    question.deleteLater()
    return number - 1 if number else None
