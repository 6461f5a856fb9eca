"""Reading an exam's studies from the store, which for hundreds of pictures needs a job."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from sonocor.core.modality import History, Related
from sonocor.doppler.duplex.change import changes
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.worksheet import Worksheet
from sonocor_desktop.workspace import Workspace


class _Remembered(History):
    """Asks the store each question once."""

    def __init__(self, history: History) -> None:
        self._same_exam, self._waiting = cache(history.same_exam), cache(history.waiting)
        self._earlier = cache(
            lambda kind: [replace(r, history=_Remembered(r.history)) for r in history.earlier(kind)]
        )

    def same_exam(self, kind: str) -> Sequence[Related]:
        return self._same_exam(kind)

    def waiting(self) -> Sequence[Related]:
        return self._waiting()

    def earlier(self, kind: str) -> Sequence[Related]:
        return self._earlier(kind)


class ExamReader:
    """An edit is shown at once, against the studies as they were last read. They are then read
    again, one reading at a time, so that a stream of arrivals cannot starve the screen."""

    def __init__(
        self, page: Workspace[None, Worksheet], show: Callable[[DuplexExam], object]
    ) -> None:
        self._page, self._show = page, show
        self._exam: DuplexExam | None = None
        self._reading = self._outdated = False

    def stop(self) -> None:
        self._outdated = False

    def refresh(self) -> None:
        if self._exam:
            self._arrived(self._exam)
        self._outdated = True
        self._read()

    def _read(self) -> None:
        page = self._page
        if self._reading or not self._outdated or page.state is None:
            return
        self._reading, self._outdated = True, False
        exam = DuplexExam(page.state, _Remembered(page.history))
        page.host.jobs.start(
            "", lambda _: _worked_out(exam), self._arrived, ended=self._ended, owner=page
        )

    def _arrived(self, exam: DuplexExam) -> None:
        sheet = self._page.state or exam.stored
        self._exam = exam if sheet is exam.stored else DuplexExam(sheet, exam.history)
        self._show(self._exam)

    def _ended(self) -> None:
        self._reading = False
        self._read()


def _worked_out(exam: DuplexExam) -> DuplexExam:
    """Between them, these read every study that the screen quotes."""
    _ = exam.results, exam.outlined, exam.reported, changes(exam)
    return exam
