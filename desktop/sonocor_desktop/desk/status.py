"""Where the window says what it is doing, and what went wrong."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from sonocor_desktop.jobs import Job, JobRunner
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.panels import ElidedLabel, TextBox, button, label, row
from sonocor_desktop.widgets.question import choose

_MOST_MESSAGES, _LONGEST_MESSAGE = 3, 400


class Remark(ElidedLabel):
    """What was just done, for ten seconds."""

    def __init__(self) -> None:
        super().__init__("muted")
        self.setContentsMargins(8, 0, 0, 0)
        self._fading = QTimer(self, singleShot=True, interval=10_000)
        self._fading.timeout.connect(self.clear)

    def say(self, text: str) -> None:
        self.setText(text)
        self._fading.start()


class MessageBar(QFrame):
    """Problems, kept in view until they are dismissed, without stopping other work."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []
        self._text = label(role="alarm", wrap=True)
        self._all = button("Show all", self._show_all)
        self.setLayout(
            line := row(self._text, self._all, button("Dism&iss", self.dismiss), margin=6)
        )
        line.setStretch(0, 1)
        self.setProperty("role", "bar")
        self.hide()

    def add(self, text: str) -> None:
        if text in self.messages:
            self.messages.remove(text)
        self.messages.append(text)
        self._show()

    def withdraw(self, text: str) -> None:
        """Take back a message that no longer holds."""
        self.messages = [message for message in self.messages if message != text]
        self._show()

    def dismiss(self) -> None:
        self.messages.clear()
        self._show()

    def _show(self) -> None:
        shown = [message[:_LONGEST_MESSAGE] for message in self.messages[-_MOST_MESSAGES:]]
        self._text.setText("\n".join(shown))
        self._all.setText(f"Show all {len(self.messages)}")
        self._all.setVisible(shown != self.messages)
        self.setVisible(bool(shown))

    def _show_all(self) -> None:
        dialog = FormDialog(self.window(), "Messages", "Dismiss them all")
        dialog.cancel.setText("Close")
        dialog.body.addWidget(text := TextBox("\n".join(self.messages)))
        text.setReadOnly(True)
        dialog.resize(820, 460)
        dialog.run(self.dismiss)


class JobStatus(QWidget):
    """The newest job that has a title, with its progress and a way to cancel it."""

    def __init__(self, jobs: JobRunner) -> None:
        super().__init__()
        self._jobs = jobs
        self._title = label(role="muted")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(160)
        self.setLayout(row(self._title, self._bar, button("Ca&ncel", self.cancel, "link")))
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show)
        jobs.changed.connect(self._show)
        self.hide()

    def cancel(self) -> None:
        for job in self._shown()[-1:]:
            job.cancel()
        self._show()

    def may_stop(self) -> bool:
        """Ask before the window closes on a backup, an export or an analysis."""
        titles = "\n".join(job.title for job in self._shown())
        question = f"This work is not finished, and will be abandoned:\n\n{titles}"
        return not titles or choose(self.window(), "Quit Sonocor", question, "Quit anyway") == 0

    def _shown(self) -> list[Job]:
        return [job for job in self._jobs.titled if not job.stop.is_set()]

    def _show(self) -> None:
        jobs = self._shown()
        self.setVisible(bool(jobs))
        if not jobs:
            self._timer.stop()
            return
        self._timer.start()
        job = jobs[-1]
        others = f" (and {len(jobs) - 1} more)" if len(jobs) > 1 else ""
        text = ": ".join(filter(None, (job.title, job.step))) + others
        self._title.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, 520))
        self._bar.setRange(0, 100 if job.share else 0)
        self._bar.setValue(round(100 * job.share))
