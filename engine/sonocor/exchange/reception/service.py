"""The receiver and the watched folder at work, with the analysis of what they bring."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

from sonocor.core.errors import Cancelled, Unreachable, explain
from sonocor.exchange.arrivals import Event, Filed, Repeat, Skipped
from sonocor.exchange.intake import analyse_waiting
from sonocor.exchange.reception.receiver import Receiver
from sonocor.exchange.reception.settings import Arrivals
from sonocor.exchange.reception.watcher import Watcher
from sonocor.exchange.tls import Certificates
from sonocor.study.kinds import ECG_EXAM, KINDS, modality
from sonocor.study.store import Store
from sonocor.study.worklist import WAITING

LOOK_EVERY_S = 1.0
_LULL_S = 0.3
"""Pictures are analysed in a lull, so as not to slow their sender. An ECG never waits for one."""
_TICK_S = 0.1
_TIDY_EVERY_S = 3600


class Reception:
    """Runs from when it is made until it is closed.

    `happened` and `warn` are called on other threads: the one with what became of each file, the
    other with any further problem.
    """

    def __init__(
        self,
        store: Store,
        settings: Arrivals,
        certificates: Certificates,
        happened: Callable[[Event], object],
        warn: Callable[[str], object],
    ) -> None:
        settings.check()
        self._store, self._happened, self._warn = store, happened, warn
        self._closing, self._last_arrival = threading.Event(), 0.0
        self._ecgs: deque[str] = deque()
        self._pictures: deque[str] = deque()
        for entry in reversed(store.worklist.search(status=WAITING, limit=None)):
            self._queue(entry.kind, entry.id)  # those that a kill left
        self._watcher = Watcher(store, Path(settings.watched)) if settings.watched else None
        self.receiver = None
        if settings.listen:
            for kind in KINDS:  # now, or the first sender would wait for it
                modality(kind)
            tls = certificates.for_listening() if settings.tls else None
            self.receiver = Receiver(store, settings, tls, self._arrived, warn)
        jobs = (
            (self._analyse, _TICK_S),
            (self._look, LOOK_EVERY_S),
            (store.vault.tidy, _TIDY_EVERY_S),
        )
        self._threads = [
            threading.Thread(target=self._repeat, args=job, name="sonocor-reception")
            for job in jobs
        ]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """What has arrived and is not yet analysed stays in the list, and is analysed next time."""
        self._closing.set()
        if self.receiver:
            self.receiver.stop()
        for thread in self._threads:
            thread.join()

    def _arrived(self, event: Event) -> None:
        self._last_arrival = time.monotonic()
        self._happened(event)
        if isinstance(event, Filed):
            self._queue(event.study.kind, event.study.id)
        elif isinstance(event, Repeat) and event.entry.status == WAITING:
            self._queue(event.entry.kind, event.entry.id)

    def _queue(self, kind: str, study_id: str) -> None:
        (self._ecgs if KINDS[kind].exam == ECG_EXAM else self._pictures).append(study_id)

    def _repeat(self, step: Callable[[], None], every_s: float) -> None:
        said = ""
        with suppress(Cancelled):
            while not self._closing.wait(every_s):
                try:
                    step()
                except Cancelled:
                    raise
                except Exception as error:  # such as a database that is away; it is tried again
                    if said != (said := explain(error)):
                        self._warn(said)
                    self._closing.wait(LOOK_EVERY_S)

    def _analyse(self) -> None:
        while queue := self._ecgs or (self._in_a_lull() and self._pictures):
            self._progress()
            if entry := self._store.worklist.get(queue[0]):
                for event in analyse_waiting(self._store, [entry], self._progress):
                    cause = event.error.__cause__ if isinstance(event, Skipped) else None
                    if isinstance(cause, Unreachable):  # it stays queued, and is tried again
                        raise cause
                    self._happened(event)
            queue.popleft()

    def _in_a_lull(self) -> bool:
        return time.monotonic() - self._last_arrival > _LULL_S

    def _look(self) -> None:
        if self._watcher:
            with closing(self._watcher.look(self._progress)) as events:
                for event in events:
                    self._happened(event)

    def _progress(self, share: float = 0.0, step: str = "") -> None:
        if self._closing.is_set():
            raise Cancelled
