"""The window's links to the rest of the clinic, at work behind it: arrivals, and the send queue.

While nothing is turned on and nothing waits to be sent, none of DICOM is imported.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from sonocor.core.errors import explain
from sonocor.core.progress import Progress
from sonocor.exchange.arrivals import Analysed, Asked, Event, Filed, Skipped
from sonocor.exchange.reception.settings import Arrivals
from sonocor.storage.own_settings import read_own
from sonocor_desktop.desk import loading
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.widgets.panels import button

if TYPE_CHECKING:
    from sonocor.exchange.pacs import Link
    from sonocor.study.store import Store
    from sonocor.study.store.outbox import Unsent

RETRY_MS = 60_000
_URGENT = "An urgent exam has arrived. It is at the top of All exams."
_OPERATOR = "Automatic arrival"


def start_listening(desk: Desk) -> None:
    """Call it whenever a store has been opened. The links end by themselves when it is closed."""
    links_of(desk).listen(read_own(Arrivals))
    links_of(desk).send()


def links_of(desk: Desk) -> Links:
    return desk.findChild(Links) or Links(desk)


def pacs_link(store: Store) -> Link:
    from sonocor.exchange.pacs import Link, Pacs
    from sonocor.exchange.tls import Certificates

    return Link(store.settings.get(Pacs), read_own(Certificates))


class Links(QObject):
    """`port` is that on which the receiver listens, if it does. `unsent` is the queue."""

    queue_changed = Signal()
    queue_wanted = Signal()
    settings_wanted = Signal()
    _said = Signal(str, bool)

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk = desk
        self.port: int | None = None
        self.unsent: list[Unsent] = []
        self._reception, self._wanted = ExitStack(), Arrivals()
        self._switching, self._sending = threading.Lock(), threading.Lock()
        self.receiving_button = button("", self.settings_wanted.emit, "link")
        self.unsent_button = button("", self.queue_wanted.emit, "link")
        for each in (self.receiving_button, self.unsent_button):
            desk.statusBar().insertPermanentWidget(0, each)
            each.hide()
        self._retry = QTimer(self, interval=RETRY_MS)
        self._retry.timeout.connect(self._try_again)
        self._retry.start()
        self._said.connect(self._say, Qt.ConnectionType.QueuedConnection)
        desk.store_changed.connect(self._end_with_the_store)

    def listen(self, settings: Arrivals) -> None:
        """Receive and watch as these settings say, in place of the last."""
        was_on, self._wanted = self._wanted.any_on, settings
        if was_on or settings.any_on:
            switch = partial(self._switch, self._desk.store)
            self._desk.jobs.start(
                "", switch, failed=self._not_listening, ended=self._show_reception
            )

    def send(self, done: Callable[[list[Unsent]], object] = lambda left: None) -> None:
        """Try all that waits to be sent. `done` is given what is left."""

        def sent(left: list[Unsent]) -> None:
            self.unsent = left
            self.unsent_button.setText(f"{len(left)} not sent to the PACS")
            self.unsent_button.setVisible(bool(left))
            self.queue_changed.emit()
            done(left)

        self._desk.jobs.start("", partial(self._send, self._desk.store), sent, owner=self)

    def tell(self, event: Event) -> None:
        """Say what has arrived, from any thread. It names no one, as the screen may be locked."""
        match event:
            case Analysed(urgent=urgent) if urgent:
                self._said.emit(_URGENT, True)
            case Filed() | Analysed():
                self._said.emit("An exam has arrived.", False)
            case Asked():
                self._said.emit("A file has arrived, and waits in the inbox for an answer.", True)
            case Skipped(error=error, study_id=study_id):
                what = "analysed" if study_id else "taken in"
                self._said.emit(f"A file that arrived was not {what}. {error}", True)

    def _switch(self, own: Store, _: Progress) -> None:
        with loading.IMPORTING:
            from sonocor.exchange.reception.service import Reception
            from sonocor.exchange.tls import Certificates
            from sonocor.study.store import Store

        with self._switching:
            self._stop()
            if self._wanted.any_on:
                # A store of its own, so that arrivals are not put to the operator's name.
                store = self._reception.enter_context(Store(own.folder, own.address))
                store.operator = _OPERATOR
                settings = self._wanted, read_own(Certificates)
                reception = Reception(store, *settings, self.tell, self._warn)
                self._reception.enter_context(reception)
                self.port = reception.receiver.port if reception.receiver else None

    def _stop(self) -> None:
        self._reception.close()
        self.port = None

    def _send(self, store: Store, progress: Progress) -> list[Unsent]:
        from sonocor.study.store.outbox import Outbox

        with self._sending:
            if not Outbox(store.database).all():
                return []
            with loading.IMPORTING:
                from sonocor.exchange.sending import send_queued
            return send_queued(store, pacs_link(store), progress)

    def _try_again(self) -> None:
        if self._desk.has_store and self.unsent and not self._sending.locked():
            self.send()
        if self._desk.has_store and self._wanted.listen and self.port is None:
            self.listen(self._wanted)

    def _end_with_the_store(self) -> None:
        if not self._desk.has_store:
            self._wanted, self.unsent = Arrivals(), []
            with self._switching:
                self._stop()
            self._show_reception()
            self.unsent_button.hide()

    def _not_listening(self, error: Exception) -> None:
        self._desk.warn(f"Nothing can be received. {explain(error)}")

    def _show_reception(self) -> None:
        wanted = self._wanted
        listening = f"Receiving on port {self.port}" if self.port else "NOT receiving"
        self.receiving_button.setText(listening if wanted.listen else "Watching a folder")
        self.receiving_button.setVisible(wanted.any_on)

    def _warn(self, text: str) -> None:
        self._said.emit(text, True)

    def _say(self, text: str, stays: bool) -> None:
        (self._desk.warn if stays else self._desk.tell)(text)
        if _URGENT in self._desk.messages.messages:  # no run of refused files may bury it
            self._desk.messages.add(_URGENT)
        self._desk.catch_up.soon()
