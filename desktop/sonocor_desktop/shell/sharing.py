"""Keeping up with everyone else who uses the store: their changes, their open exams, the link."""

import time
from dataclasses import dataclass

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from sonocor.core.errors import SonocorError, Unreachable
from sonocor.core.progress import Progress
from sonocor.study.study import Study
from sonocor.study.worklist import Holder
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.widgets.panels import Notice, button, row

LOOK_EVERY_MS = 2000
_RENEW_HOLD_S = 5
_AWAY = "Your changes are kept here, and will be saved when it is back. Keep this window open."


@dataclass(frozen=True)
class _News:
    """`newer` is the study on the screen, if someone else has saved it."""

    change_count: int
    exam_id: str | None
    holder: Holder | None
    newer: Study | None


class SharingBar(QFrame):
    """Shown while the exam on the screen is someone else's, or the server is away."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._count, self._renewed_at, self._looking = -1, 0.0, False
        self._away: set[str] = set()
        """The reasons that have been given since the server went away."""
        self._exam_id: str | None = None
        self._holder: Holder | None = None
        self.text = Notice()
        self.take_over = button("Take &over", lambda: self.look(take_over=True))
        self.setLayout(line := row(self.text, self.take_over, margin=6))
        line.setStretch(0, 1)
        self.setProperty("role", "bar")
        self.hide()
        self._timer = QTimer(self, interval=LOOK_EVERY_MS)
        self._timer.timeout.connect(self.look)
        self._timer.start()
        desk.saving.link_lost.connect(self.look)
        desk.screen_changed.connect(self._follow_screen)

    def look(self, take_over: bool = False) -> None:
        desk = self._desk
        if not desk.has_store or (self._looking and not take_over):
            return
        store, exam_id = desk.store, self._exam_on_screen()
        shown = desk.editor.study if desk.editor else None
        due = (
            take_over
            or exam_id != self._exam_id
            or time.monotonic() > self._renewed_at + _RENEW_HOLD_S
        )
        holder = self._holder

        def read(_: Progress) -> _News:
            now = store.database.change_count()
            held_by = store.holds.hold(exam_id, take_over) if store.address and due else holder
            entry = store.worklist.get(shown.id) if shown else None
            changed = entry and shown and entry.revision > shown.revision
            newer = store.load(entry.id, with_source=False) if entry and changed else None
            return _News(now, exam_id, held_by, newer)

        self._looking = True
        self._renewed_at = time.monotonic() if due else self._renewed_at
        desk.jobs.start("", read, self._hear, failed=self._lost, ended=self._ended, owner=self)

    def _exam_on_screen(self) -> str | None:
        return self._desk.entry.exam.id if self._desk.entry else None

    def _ended(self) -> None:
        self._looking = False

    def _follow_screen(self) -> None:
        desk = self._desk
        if self._exam_on_screen() == self._exam_id:
            self._show()
        elif desk.has_store and desk.store.address:
            self._holder = None
            self.look()

    def _hear(self, news: _News) -> None:
        desk, back = self._desk, self._away
        changed = news.change_count != self._count and self._count >= 0
        self._count, self._exam_id, self._holder = news.change_count, news.exam_id, news.holder
        self._away = set()
        if not desk.has_store:
            return
        self._show()
        for reason in back:
            desk.messages.withdraw(reason)
        if back:
            desk.tell("The clinic's database is back.")
            desk.saving.retry()
        editor = desk.editor
        followed = bool(news.newer and editor and editor.study.id == news.newer.id)
        if editor and news.newer and followed:
            editor.follow(news.newer)
        if not desk.screens.held:
            desk.saving.raise_conflicts()
        if followed:
            desk.catch_up.now(redraw=True)
        elif changed or back:
            desk.catch_up.soon()
        QTimer.singleShot(0, self, self._follow_screen)

    def _lost(self, error: Exception) -> None:
        """Any other fault of the store is reported where it stops some work."""
        if not isinstance(error, SonocorError):
            raise error
        if isinstance(error, Unreachable):
            self._away.add(str(error))
            self.text.say(f"{error} {_AWAY}", "alarm")
            self.take_over.hide()
            self.show()

    def _show(self) -> None:
        if self._away:
            return
        holder = self._holder if self._exam_on_screen() == self._exam_id else None
        reason = ""
        if holder:
            reason = f"{holder.operator} has this exam open at {holder.workstation}."
            reason += " It is read-only here."
        self._desk.set_read_only(reason)
        self.text.say(reason, "warning")
        self.take_over.show()
        self.setVisible(bool(holder))
