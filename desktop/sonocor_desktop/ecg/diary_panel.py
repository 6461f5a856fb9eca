"""The patient's diary against the rhythm, and the start time that places it."""

from collections.abc import Callable
from datetime import date, datetime, time

from PySide6.QtCore import QDate, QTime
from PySide6.QtGui import QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QCheckBox, QDateEdit, QTimeEdit

from sonocor.core.errors import SonocorError
from sonocor.ecg import report_edits
from sonocor.ecg.claims import diary, examples
from sonocor.ecg.findings import findings
from sonocor.ecg.state import EcgState
from sonocor.formats.recording import EventMark
from sonocor_desktop import theme
from sonocor_desktop.ecg.desk import Desk, Pane
from sonocor_desktop.ecg.listing import Line, Listing
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.panels import STRETCH, TextBox, button, column, label, row

_ADD_KEYS = QKeySequence("Ctrl+Enter"), QKeySequence("Ctrl+Return")
_NATIVE = QKeySequence.SequenceFormat.NativeText


class DiaryPanel(Pane):
    """`set_day` dates the exam, when its start is set."""

    def __init__(self, desk: Desk, set_day: Callable[[date], None]) -> None:
        super().__init__(desk)
        self._set_day = set_day
        self.entries = Listing("Diary", 40, "Press D to type the patient's diary.")
        self.started = label(role="muted")
        self._change = button("Change", self.change_entry, "link")
        self._remove = button("Remove", self.remove_entry, "link")
        add = button("Add", self.add_entries, "link")
        titles = (
            row(self.started, STRETCH, button("Set", self.set_start, "link")),
            row(label("Diary", "heading"), STRETCH, add, self._change, self._remove),
        )
        for title in titles:
            title.setContentsMargins(10, 4, 6, 0)
        self.setLayout(column(*titles, self.entries, spacing=2))
        self.setFocusProxy(self.entries)
        desk.restyled.connect(self.renew)
        self.entries.chosen.connect(self._go)
        self.entries.doubleClicked.connect(self.change_entry)

    @property
    def _state(self) -> EcgState:
        assert self.desk.state
        return self.desk.state

    def fill(self, state: EcgState) -> None:
        colours, started_at = theme.colours(), self.desk.clock.started_at
        lines = []
        for match in diary.matches(state):
            badge = "·", colours.muted
            if episode := match.arrhythmia:
                badge = "!", colours.alarm if episode.urgent else colours.warning
            when = diary.entry_time(state.clock, match.entry)
            found = match.event + match.also if match.episode or match.hidden_by else ""
            lines.append(Line(match.entry.text, when, *badge, below=found or match.at_the_time))
        self.entries.show_lines(lines)
        self.started.setText(
            f"Started {started_at:%d %b %Y %H:%M:%S}" if started_at else "No start time is known"
        )
        self._enable()

    def add_entries(self) -> bool:
        """The whole diary can be typed or pasted at once, an entry a line."""
        desk, dialog = self.desk, FormDialog(self, "Add diary entries", "Add")
        pointed_s = desk.selection.cursor_s
        box = TextBox("" if pointed_s is None else f"{desk.clock.time(pointed_s)} ")
        hint = label(self._hint(), "muted", wrap=True)
        box.setAccessibleName("Diary entries")
        box.moveCursor(QTextCursor.MoveOperation.End)
        dialog.form.addRow(hint)
        dialog.form.addRow(box)

        def start_first() -> None:
            self.set_start()
            hint.setText(self._hint())
            box.setFocus()

        if desk.clock.started_at is None:
            dialog.form.addRow(row(button("Set the start time…", start_first, "link"), STRETCH))
        for keys in _ADD_KEYS:
            QShortcut(keys, dialog, dialog.accept)

        def commit() -> None:
            if not (entries := diary.read_entries(desk.clock, box.toPlainText())):
                raise SonocorError("Type a time, and what the patient felt or did.")
            desk.do(lambda state: report_edits.add_entries(state, entries))

        return dialog.run(commit)

    def change_entry(self) -> None:
        if self.entries.row is None:
            return
        old, clock = self._state.diary[self.entries.row], self.desk.clock
        dialog = FormDialog(self, "Diary entry")
        text = dialog.add_text("&Symptom or activity", old.text)
        shown = diary.entry_time(clock, old)
        when = dialog.add_text("&Time" if clock.started_at else "&Time from the start", shown)

        def commit() -> None:
            if not text.text().strip():
                raise SonocorError("Say what the patient felt or did.")
            time_s = old.time_s if when.text() == shown else clock.parse(when.text())
            new = EventMark(time_s, text.text().strip())
            self.desk.do(lambda state: report_edits.write_diary(state, new, old))

        dialog.run(commit)

    def remove_entry(self) -> None:
        if (at := self.entries.row) is not None:
            self.desk.do(lambda state: report_edits.write_diary(state, None, state.diary[at]))

    def set_start(self) -> None:
        desk, old = self.desk, self.desk.clock.started_at
        note = "When the recorder was started, by the clock that the patient's diary follows."
        dialog = FormDialog(self, "Start of the recording", note=note)
        shown = old or datetime.combine(desk.day or date.today(), time(9))
        hour = QTimeEdit(QTime(shown.hour, shown.minute, shown.second))
        day = QDateEdit(QDate(shown.year, shown.month, shown.day))
        hour.setDisplayFormat("HH:mm:ss")
        day.setDisplayFormat("dd MMM yyyy")
        day.setCalendarPopup(True)
        dialog.form.addRow("&Time", hour)
        dialog.form.addRow("&Date", day)
        pressed_s = {mark.time_s for mark in desk.recording.marks}
        typed = [entry for entry in self._state.diary if entry.time_s not in pressed_s]
        keep = QCheckBox("Typed diary entries keep their times of day")
        keep.setChecked(old is not None)
        dialog.form.addRow(keep)
        keep.setVisible(bool(typed))

        def commit() -> None:
            on, at = day.date(), hour.time()
            started_at = datetime(
                on.year(), on.month(), on.day(), at.hour(), at.minute(), at.second()
            )
            edit = report_edits.set_start(self._state, started_at, typed * keep.isChecked())
            if desk.do(lambda _: edit):
                self._set_day(started_at.date())

        dialog.run(commit)

    def _hint(self) -> str:
        clock, keys = self.desk.clock, _ADD_KEYS[0].toString(_NATIVE)
        if moment := clock.moment(clock.duration_s / 2):
            example = f"“{moment:%H:%M} Dizzy” or “{moment:%d/%m/%Y %H:%M} Dizzy”"
            return f"An entry a line, such as {example}. {keys} adds them."
        return (
            "The file has no start time, so these are hours and minutes from its start, as in "
            f"“{clock.example} Dizzy”. An entry a line; {keys} adds them."
        )

    def _go(self, at: int) -> None:
        """To the strip that the report has for the entry."""
        claims = examples.of_diary(findings(self._state), self._state.diary)
        self.desk.show_claim(list(claims)[at])
        self._enable()

    def _enable(self) -> None:
        for each in self._change, self._remove:
            each.setEnabled(self.entries.row is not None)
