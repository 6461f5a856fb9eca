"""Showing what others have added to the store, without disturbing the work in hand."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from sonocor.study.study import Study

if TYPE_CHECKING:
    from sonocor_desktop.desk.desk import Desk

_LONGEST_REST_S = 2
_REST_PER_REDRAW = 10
"""After showing what has arrived, the window leaves this many times as long to the analysis."""


class CatchUp(QObject):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk = desk
        self._others: object = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.now)

    def begin_with(self, study: Study) -> None:
        """Note what its patient has, as its screen is drawn."""
        self._others = self._other_studies(study.patient_key, study.id)

    def now(self, redraw: bool = False) -> None:
        """The screen is redrawn only if asked, or if its patient's other studies have changed."""
        desk = self._desk
        self._timer.stop()
        if not desk.has_store:
            return
        began, own = time.perf_counter(), desk.entry.id if desk.entry else None
        others = desk.patient and self._other_studies(desk.patient.key, own)
        changed, self._others = others != self._others, others
        desk.reload(redraw or (changed and desk.analysing is None and bool(desk.patient)))
        rest_s = min(_REST_PER_REDRAW * (time.perf_counter() - began), _LONGEST_REST_S)
        self._timer.setInterval(round(1000 * rest_s))

    def soon(self) -> None:
        """Once for a whole burst of arrivals."""
        if not self._timer.isActive():
            self._timer.start()

    def _other_studies(self, patient_key: int, own: str | None) -> object:
        with self._desk.without_waiting():
            entries = self._desk.store.worklist.of_patient(patient_key)
        return [(e.id, e.status, e.revision, e.exam.id, e.day) for e in entries if e.id != own]
