"""Analysing a whole folder, while the window stays in use."""

import importlib.util
import os
from collections import deque
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QProgressBar,
    QSpinBox,
)

from sonocor.core.errors import SonocorError, explain
from sonocor.core.origin import ReadOptions
from sonocor.core.text import sentence
from sonocor.exchange.batch import SUMMARY_NAME, Outcome, run_batch, tally
from sonocor.study.settings import Letterhead
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.desk.questions import typed_rate_hz
from sonocor_desktop.jobs import Job
from sonocor_desktop.widgets.form_dialog import ListDialog

_ROWS_A_TICK = 500


@dataclass(frozen=True)
class LastBatch:
    """Remembered, so that a batch that was stopped is one click from resuming."""

    folder: str = ""
    out: str = ""


class BatchDialog(ListDialog):
    def __init__(self, window: Desk) -> None:
        note = (
            "Each file gets a draft report and a row in summary.csv, and none is added to the "
            "list of exams. Double-click a result to review it. Starting again skips what is done."
        )
        super().__init__(window, "Analyse a folder", "&Start", note, ("File", "Result", "Remarks"))
        self.resize(860, 600)
        self._window = window
        self._job: Job | None = None
        self._arrived: deque[Outcome] = deque()
        self._outcomes: list[Outcome] = []
        self._last = window.store.settings.get(LastBatch)
        self._ticker = QTimer(self, interval=100)
        self._ticker.timeout.connect(self._tick)

        self.folder = self.add_path("&Recordings and images", self._last.folder)
        self.folder.editingFinished.connect(self._suggest_out)
        self._suggested_for = self._last.folder
        self.out = self.add_path("Re&ports go to", self._last.out)
        self.rate = self.add_text("Sampling rate (&Hz)")
        self.rate.setPlaceholderText("Only for files that do not state theirs")
        self.cores = QSpinBox(minimum=1, maximum=os.cpu_count() or 1)
        self.cores.setMaximumWidth(80)
        self.cores.setValue(self.cores.maximum())
        self.form.addRow("C&ores", self.cores)
        self.scheduler = self.add_text("&Dask scheduler")
        self.scheduler.setPlaceholderText("None: use this computer")
        self.form.setRowVisible(self.scheduler, importlib.util.find_spec("distributed") is not None)
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.body.addWidget(self.bar)
        self.rows.on_choice(self._review)
        self.show_button = self.add_button("Show the reports' &folder", self._show_folder)
        self.show_button.setEnabled(False)

    def accept(self) -> None:
        """Start, or stop."""
        if self._job:
            self._job.cancel()
            return
        try:
            self._start()
        except SonocorError as error:
            self.complain(str(error))

    def _suggest_out(self) -> None:
        if (folder := self.folder.text().strip()) and folder != self._suggested_for:
            self._suggested_for = folder
            self.out.setText(str(Path(folder, "Reports")))

    def _start(self) -> None:
        store = self._window.store
        last = LastBatch(self.folder.text().strip(), self.out.text().strip())
        if not (last.folder and last.out):
            raise SonocorError("Choose both folders.")
        fs_hz = typed_rate_hz(self.rate.text()) if self.rate.text().strip() else None
        store.settings.put(last)
        self._last = last
        self._outcomes.clear()
        self._arrived.clear()
        self.rows.clear()
        work = partial(
            run_batch,
            Path(last.folder).expanduser(),
            Path(last.out).expanduser(),
            jobs=self.cores.value(),
            scheduler=self.scheduler.text().strip() or None,
            fs_hz=fs_hz,
            letterhead=store.settings.get(Letterhead),
            each=self._arrived.append,
        )
        self._job = self._window.jobs.start(
            "Analysing a folder",
            lambda progress: work(progress=progress),
            self._finished,
            failed=lambda error: self.complain(explain(error)),
            ended=self._ended,
            owner=self,
        )
        self._show_running(True)
        self._ticker.start()

    def _show_running(self, running: bool) -> None:
        self.go.setText("&Stop" if running else "&Start")
        for field in (self.folder, self.out, self.rate, self.cores, self.scheduler):
            field.setEnabled(not running)

    def _tick(self) -> None:
        for _ in range(min(len(self._arrived), _ROWS_A_TICK)):
            self._list(self._arrived.popleft())
        if self._job:
            self.bar.setValue(round(1000 * self._job.share))
            self.problem.say(self._job.step or "Starting…")
        elif not self._arrived:
            self._ticker.stop()

    def _list(self, outcome: Outcome) -> None:
        self._outcomes.append(outcome)
        result = "Done earlier" if outcome.resumed else "Done" if outcome.report else "Failed"
        urgent = f"Urgent: {outcome.to_review}. " if outcome.to_review else ""
        alarming = 2 if urgent else None if outcome.report else 1
        self.rows.add((outcome.file, result, urgent + sentence(outcome.message)), alarming)

    def _finished(self, outcomes: list[Outcome]) -> None:
        self.bar.setValue(self.bar.maximum())
        where = f"The reports and {SUMMARY_NAME} are in {self._last.out}"
        self.problem.say(f"{tally(outcomes)}. {where}", "")
        self._window.tell(f"The batch has ended: {tally(outcomes)}.")

    def _ended(self) -> None:
        if self._job and self._job.stop.is_set():
            self.problem.say("Stopped. Start again to carry on.", "warning")
        self._job = None
        self._tick()
        self._show_running(False)
        self.show_button.setEnabled(Path(self._last.out).expanduser().is_dir())

    def _review(self, index: int) -> None:
        outcome = self._outcomes[index]
        if outcome.path:
            self._window.open_files([Path(outcome.path)], options=ReadOptions(outcome.given_fs_hz))

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(Path(self._last.out).expanduser().absolute()))


def batch(window: Desk) -> None:
    """Closing the dialog only hides it, so a batch goes on and its results can be seen again."""
    dialog = window.findChild(BatchDialog) or BatchDialog(window)
    dialog.show()
    dialog.raise_()
    dialog.activateWindow()
