"""Running the import path as a job, and showing what it brings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date

from PySide6.QtCore import QObject, Qt, Signal

from sonocor.core.progress import Progress
from sonocor.exchange.arrivals import Analysed, Asked, Event, Filed, Repeat, Request, Skipped
from sonocor.study.kinds import WORKSHEET
from sonocor.study.patients import Patient
from sonocor.study.worklist import Entry, Waiting
from sonocor_desktop.desk import loading
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.desk.glimpse import Glimpse, first_look
from sonocor_desktop.desk.questions import ask_about, ask_if_together
from sonocor_desktop.workspace import Page

Events = Callable[[Progress], Iterator[Event | Glimpse]]


def open_requests(desk: Desk, requests: Sequence[Request]) -> None:
    if (together := ask_if_together(desk, requests)) is None:
        return
    requests = [replace(each, together=together) for each in requests]

    def events(progress: Progress) -> Iterator[Event | Glimpse]:
        with loading.IMPORTING:
            from sonocor.exchange.intake import take_in

            glimpse = first_look(requests[0])
        yield from filter(None, [glimpse])
        yield from take_in(desk.store, requests, progress)

    what = requests[0].path.name if len(requests) == 1 else f"{len(requests)} files"
    Opening(desk, f"Opening {what}", events, requests[0].patient)


def open_demo(desk: Desk, kind: str) -> None:
    """Simulate the demo files of one kind of study, as an exam of today."""

    def events(progress: Progress) -> Iterator[Event]:
        with loading.IMPORTING:
            from sonocor.demo.studies import write_demos
            from sonocor.exchange.intake import take_in

            cases = write_demos(desk.store.folder / "demo", (kind,))
        today = date.today()
        asked = (
            Request(c.path, c.kind, day=today, title=c.title, prepare=c.prepare) for c in cases
        )
        return take_in(desk.store, asked, progress)

    def exam(progress: Progress) -> Iterator[Event]:
        with loading.IMPORTING:
            from sonocor.demo.exam import write_exam
            from sonocor.exchange.intake import take_in

            folder = write_exam(desk.store.folder / "demo" / "exam")
        return take_in(desk.store, [Request(folder)], progress)

    Opening(desk, "Simulating", exam if kind == "exam" else events)


def finish_analysing(desk: Desk, entries: Sequence[Entry]) -> None:
    """Analyse the studies that a crash left waiting."""

    def events(progress: Progress) -> Iterator[Event]:
        with loading.IMPORTING:
            from sonocor.exchange.intake import analyse_waiting
        return analyse_waiting(desk.store, entries, progress)

    Opening(desk, "Analysing the exam", events, behind=True)


def answer_for(desk: Desk, item: Waiting) -> None:
    """Ask what a file in the inbox is waiting to know, and take it in."""
    if (change := ask_about(desk, item)) is None:
        desk.tell(f"{item.original.entry} waits in the inbox.")
        return

    def events(progress: Progress) -> Iterator[Event]:
        with loading.IMPORTING:
            from sonocor.exchange.intake import answer, request_for
        return answer(desk.store, item, change(request_for(desk.store, item)), progress)

    Opening(desk, f"Opening {item.original.entry}", events)


class Opening(QObject):
    """The first study that opens takes the screen. Questions are put when the rest is done."""

    _happened = Signal(object)

    def __init__(
        self,
        desk: Desk,
        title: str,
        events: Events,
        meant_for: Patient | None = None,
        behind: bool = False,
    ) -> None:
        super().__init__(desk)
        self._desk, self._events, self._meant_for, self._shown = desk, events, meant_for, behind
        self._showing: tuple[str, Page] | None = None
        self._glimpse: Glimpse | None = None
        self._questions: list[Waiting] = []
        self._urgent: dict[str, bool] = {}
        """Whether each exam that has been analysed is urgent."""
        self._repeats = Counter[str]()
        self._happened.connect(self._show, Qt.ConnectionType.QueuedConnection)
        # The idle loading would race the analysis's own imports.
        desk.jobs.cancel_all(desk.screens.kept["home"])
        self._job = desk.jobs.start(title, self._work, ended=self._ended, owner=self)

    def _work(self, progress: Progress) -> None:
        with closing(self._events(progress)) as events:  # type: ignore[type-var]
            for event in events:
                if isinstance(event, Filed) and not (event.ahead or event.worksheet):
                    loading.workspace_class(event.study.kind)
                self._happened.emit(event)

    def _show(self, event: Event | Glimpse) -> None:
        desk = self._desk
        glimpse, self._glimpse = self._glimpse, None  # only the next event is about its file
        match event:
            case Glimpse(source=source) if not desk.screens.held:
                self._showing = "", desk.show_source("ecg", source, source.origin.identity)
                self._glimpse = event
            case Filed(_, study) if (
                glimpse and self._showing == ("", desk.page) and glimpse.turn_to(study.source)
            ):
                self._showing, self._shown = (study.id, desk.page), True
                desk.analysing = study.patient
                desk.screen_changed.emit()
            case Filed(_, study, worksheet, ahead):
                if worksheet and self._take_screen():
                    desk.show_study(worksheet)
                elif not (ahead or worksheet) and self._take_screen():
                    self._showing = (
                        study.id,
                        desk.show_source(study.kind, study.source, study.patient),
                    )
            case Analysed(name, study, remark):
                if self._showing == (study.id, desk.page):
                    desk.attach(study)
                elif self._take_screen():
                    desk.show_study(study.id)
                self._urgent[study.exam_id] = bool(event.urgent)
                if remark:
                    desk.warn(f"{name}: {remark}")
            case Repeat(name, entry):
                self._repeat(name, entry)
            case Asked(_, item):
                self._questions.append(item)
            case Skipped(error, _):
                desk.warn(str(error))
        desk.catch_up.soon()

    def _take_screen(self) -> bool:
        moved_on = self._showing is not None and self._showing[1] is not self._desk.page
        free = not (self._shown or moved_on or self._desk.screens.held)
        self._shown = True
        return free

    def _repeat(self, name: str, entry: Entry) -> None:
        whose = entry.patient.identity.display_name
        self._repeats[entry.exam.id] += 1
        count = self._repeats[entry.exam.id]
        what = f"{name} is" if count == 1 else f"{count} files are"
        message = f"{what} already stored, in “{entry.exam.name}” under {whose}."
        if self._meant_for and self._meant_for.key != entry.patient.key:
            if count == 1:
                self._desk.warn(f"{message} If that is wrong, open it and choose File > Move.")
            return
        self._desk.tell(message)
        if self._take_screen():
            members = self._desk.store.worklist.of_exam(entry.exam.id)
            self._desk.show_study(next((m.id for m in members if m.kind == WORKSHEET), entry.id))

    def _sum_up(self) -> None:
        desk, exams = self._desk, list(self._urgent)
        if exams and self._job.stop.is_set():
            desk.warn(
                "The import was cancelled part of the way. Open the files again for the rest."
            )
        elif len(exams) > 1:
            urgent = sum(self._urgent.values())
            desk.tell(f"{len(exams)} exams are ready{f', {urgent} of them urgent' * bool(urgent)}.")
        elif exams and desk.has_store and (exam := desk.store.worklist.exam(exams[0])):
            desk.tell(f"“{exam.name}” is ready, under {exam.patient.identity.display_name}.")

    def _ended(self) -> None:
        desk = self._desk
        waits = self._showing and self._showing[1] is desk.page and desk.editor is None
        if waits and not any(job.owner is desk.screens for job in desk.jobs.running):
            desk.go_home()
        desk.catch_up.now()
        self._sum_up()
        self.deleteLater()
        if self._questions and not desk.screens.held:
            answer_for(desk, self._questions[0])
