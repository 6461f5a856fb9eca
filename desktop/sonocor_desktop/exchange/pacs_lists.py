"""Two lists: a patient's exams in the PACS, and the reports that have not reached it."""

from contextlib import suppress

from PySide6.QtWidgets import QLineEdit

from sonocor.core.errors import SonocorError, explain
from sonocor.core.progress import Progress
from sonocor.exchange.arrivals import Asked, Event, Filed, Repeat
from sonocor.exchange.reception import fetching
from sonocor.exchange.reception.fetching import Found
from sonocor.study.store.outbox import Outbox
from sonocor.study.worklist import WAITING, Entry
from sonocor_desktop.desk import opening
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.exchange.dicom import has_pacs
from sonocor_desktop.exchange.links import links_of, pacs_link
from sonocor_desktop.widgets.form_dialog import ListDialog
from sonocor_desktop.widgets.panels import button, row
from sonocor_desktop.widgets.question import choose


class FetchDialog(ListDialog):
    def __init__(self, desk: Desk) -> None:
        headings = ("Date", "Patient", "ID", "Born", "Exam")
        super().__init__(desk, "Fetch from the PACS", "Fe&tch", "", headings)
        self._desk = desk
        self._found: list[Found] = []
        known = desk.patient.identity if desk.patient and desk.patient.identity.has_id else None
        self.patient_id = QLineEdit(
            known.patient_id if known else "", placeholderText="Patient's ID"
        )
        self.family_name = QLineEdit(placeholderText="or how the family name begins")
        for field in (self.patient_id, self.family_name):
            field.setAccessibleName(field.placeholderText())
        self.find_button = button("&Find", self._find)
        self.form.addRow(row(self.patient_id, self.family_name, self.find_button))
        self.go.setEnabled(False)
        self.go.setAutoDefault(False)
        self.find_button.setDefault(True)
        self.rows.itemSelectionChanged.connect(
            lambda: self.go.setEnabled(self.rows.current is not None)
        )
        self.rows.on_choice(lambda _: self.accept())
        if known:
            self._find()

    def _find(self) -> None:
        store, wanted = self._desk.store, (self.patient_id.text(), self.family_name.text())
        self._show([])
        self.problem.say("Asking the PACS…")
        self._desk.jobs.start(
            "",
            lambda _: fetching.find(pacs_link(store), *wanted),
            self._show,
            failed=lambda error: self.complain(explain(error)),
            owner=self,
            key="find",
        )

    def _show(self, found: list[Found]) -> None:
        self._found = found
        self.rows.show_rows(map(_cells, found))
        self.problem.say("" if found else "The PACS has no ECG or ultrasound exam of that patient.")

    def fetch_chosen(self) -> None:
        if self.rows.current is not None:
            fetch(self._desk, self._found[self.rows.current])


def _cells(found: Found) -> list[str]:
    patient = found.patient
    day, born = (f"{each:%d %b %Y}" if each else "" for each in (found.day, patient.birth_date))
    what = found.description or ", ".join(found.modalities)
    return [day, patient.display_name, patient.patient_id, born, what]


def fetch(desk: Desk, exam: Found) -> None:
    """File the exam, show it, and analyse it. What came before a fault or a cancel is kept."""
    store, events = desk.store, list[Event]()

    def work(progress: Progress) -> None:
        fetching.fetch(pacs_link(store), store, exam, events.append, progress)

    def show() -> None:
        entries = [entry for event in events if (entry := _entry(desk, event))]
        for event in events:
            if not isinstance(event, Filed | Repeat):
                links_of(desk).tell(event)
        if waiting := [entry for entry in entries if entry.status == WAITING]:
            opening.finish_analysing(desk, waiting)
        desk.catch_up.now()
        if entries and not any(isinstance(event, Asked) for event in events):
            desk.tell(f"The exam is in the list, under {entries[0].patient.identity.display_name}.")

    desk.jobs.start("Fetching from the PACS", work, ended=show)


def _entry(desk: Desk, event: Event) -> Entry | None:
    if isinstance(event, Filed):
        return desk.store.worklist.get(event.study.id)
    return event.entry if isinstance(event, Repeat) else None


class UnsentDialog(ListDialog):
    def __init__(self, desk: Desk) -> None:
        note = "These are tried again every minute while Sonocor is open, and at its next start."
        headings = ("Patient", "Exam", "What", "Why it has not gone")
        super().__init__(desk, "Not sent to the PACS", "&Try now", note, headings)
        self._desk, self._links = desk, links_of(desk)
        self.discard_button = self.add_button("&Do not send…", self._discard)
        self.rows.itemSelectionChanged.connect(self._enable)
        self._links.queue_changed.connect(self._show)
        self._show()
        self._links.send()

    def accept(self) -> None:
        self.problem.say("Calling the PACS…")
        self._links.send()

    def _show(self) -> None:
        self._items, rows = list(self._links.unsent), []
        for item in self._items:
            entry = self._desk.store.worklist.get(item.studies[0])
            whose = entry.patient.identity.display_name if entry else ""
            exam = f"{entry.exam.name}, {entry.day:%d %b %Y}" if entry else ""
            rows.append([whose, exam, item.what, item.problem])
        self.rows.show_rows(rows)
        self.problem.say("" if rows else "Everything has been sent.", "good")
        self._enable()

    def _enable(self) -> None:
        self.go.setEnabled(bool(self._items))
        self.discard_button.setEnabled(self.rows.current is not None)

    def _discard(self) -> None:
        if self.rows.current is None:
            return
        item = self._items[self.rows.current]
        question = "The report stays in Sonocor, and can be sent again from there."
        if choose(self, "Do not send", question, "Take it off the list") == 0:
            with suppress(SonocorError):  # it then stays on the list
                Outbox(self._desk.store.database).remove(item, f"{item.what} not sent, by choice")
            self.accept()


def fetch_from_pacs(desk: Desk) -> None:
    if has_pacs(desk):
        dialog = FetchDialog(desk)
        dialog.run(dialog.fetch_chosen)


def unsent(desk: Desk) -> None:
    UnsentDialog(desk).run()
