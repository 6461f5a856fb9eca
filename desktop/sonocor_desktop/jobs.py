"""The one way to do slow work without freezing the window."""

import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from sonocor.core.errors import Cancelled, explain
from sonocor.core.progress import Progress

T = TypeVar("T")


@dataclass(eq=False)
class Job:
    """Work in progress. `share` and `step` are what it last reported."""

    title: str
    done: Callable[[Any], object]
    failed: Callable[[Exception], object] | None
    ended: Callable[[], object] | None
    owner: QObject | None
    key: str | None
    share: float = 0.0
    step: str = ""
    stop: threading.Event = field(default_factory=threading.Event)
    future: Future[None] = field(init=False)

    def cancel(self) -> None:
        """The work stops at its next report of progress, and its result is dropped."""
        self.stop.set()

    def report(self, share: float, step: str) -> None:
        if self.stop.is_set():
            raise Cancelled
        self.share, self.step = share, step


class JobRunner(QObject):
    """Runs work on threads, and calls back on the window's thread."""

    changed = Signal()
    failed = Signal(str)
    _finished = Signal(object, object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._pool = ThreadPoolExecutor(max_workers=6, thread_name_prefix="sonocor-job")
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        # Python collects cycles on whichever thread happens to allocate, and a Qt object that is
        # destroyed on a worker's thread crashes the program. So only this thread collects.
        gc.disable()
        self._modules = 0
        self._collector = QTimer(self, interval=500)
        self._collector.timeout.connect(self._collect)
        self._collector.start()
        # The window takes Python's lock back many times in one repaint, and waits this long each.
        sys.setswitchinterval(0.0005)

    @property
    def titled(self) -> list[Job]:
        """The long work that the user knows of, oldest first."""
        return [job for job in self.running if job.title]

    def start(
        self,
        title: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] = lambda result: None,
        *,
        failed: Callable[[Exception], object] | None = None,
        ended: Callable[[], object] | None = None,
        owner: QObject | None = None,
        key: str | None = None,
    ) -> Job:
        """Run `work`, which must not touch widgets, and hand its result to `done`.

        An error goes to `failed`, or else to the window's message bar. `ended` is called last,
        even after an error or a cancel. Nothing is called once `owner` is destroyed. A newer
        job with the same owner and `key` cancels this one. A job with a title is shown in the
        status bar, where it can be cancelled; a quick one needs none.
        """
        for other in self.running:
            if key is not None and other.key == key and other.owner is owner:
                other.cancel()
        job = Job(title, done, failed, ended, owner, key)
        self.running.append(job)
        job.future = self._pool.submit(self._run, job, work)
        self.changed.emit()
        return job

    def cancel_all(self, owner: QObject | None = None) -> None:
        """Cancel one owner's jobs, or everyone's."""
        for job in self.running:
            if owner is None or job.owner is owner:
                job.cancel()

    def stop_all(self, title: str, then: Callable[[], object]) -> None:
        """Cancel every job, and call `then` once none of them is at work."""
        self.cancel_all()
        if futures := [job.future for job in self.running]:
            self.start(title, lambda _: wait(futures), ended=then)
        else:
            then()

    def shut_down(self) -> None:
        self.cancel_all()
        self._pool.shutdown()
        self.running.clear()
        self._collector.stop()
        gc.unfreeze()
        gc.enable()

    def _collect(self) -> None:
        if len(sys.modules) > self._modules + 20:
            self._modules = len(sys.modules)
            gc.freeze()  # a library's objects stay for good, and walking them stalls the window
        counts, thresholds = gc.get_count(), gc.get_threshold()
        if due := [age for age in range(3) if counts[age] > thresholds[age]]:
            gc.collect(due[-1])

    def _run(self, job: Job, work: Callable[[Progress], object]) -> None:
        try:
            job.report(0.0, "")
            self._finished.emit(job, work(job.report), None)
        except Exception as error:
            self._finished.emit(job, None, error)

    def _deliver(self, job: Job, result: object, error: Exception | None) -> None:
        if job not in self.running:
            return
        self.running.remove(job)  # first, since a callback may open a dialog and wait in it
        self.changed.emit()
        if job.owner is None or shiboken6.isValid(job.owner):
            self._call_back(job, result, error)

    def _call_back(self, job: Job, result: object, error: Exception | None) -> None:
        try:
            if job.stop.is_set():
                return
            if error is None:
                job.done(result)
            elif job.failed:
                job.failed(error)
            else:
                self.failed.emit(explain(error))
        finally:
            if job.ended:
                job.ended()
