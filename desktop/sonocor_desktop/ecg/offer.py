"""After a beat is relabelled, the offer to relabel those like it, with how many they are."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from sonocor.core.edit import Edit
from sonocor.ecg import edits
from sonocor.ecg.claims.verdicts import Verdict, with_followers
from sonocor.ecg.state import EcgState
from sonocor_desktop.ecg.actions import tool_button
from sonocor_desktop.ecg.desk import Desk
from sonocor_desktop.widgets.panels import ElidedLabel, button, row


class Offer(QWidget):
    """A bar over the trace. `edit` is what it offers, until the study or the page changes."""

    changed = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.edit: Edit[EcgState] | None = None
        self.words = ElidedLabel("warning")
        leave = button("Leave them", self.withdraw, "link")
        leave.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._row = row(self.words, leave, margin=3)
        self._row.setStretch(0, 1)
        self.setLayout(self._row)
        self.hide()
        desk.changed.connect(self.withdraw)

    def add_button(self, take: QAction) -> None:
        self._row.insertWidget(1, tool_button(take, "Let them follow (Y)"))

    def prepare(self, indices: NDArray[np.intp], label: int) -> None:
        state = self.desk.state
        assert state

        def show(verdict: Verdict) -> None:
            if verdict.words and self.desk.state is state:
                self.edit = verdict.edit()
                self.words.setText(f"Similar beats can follow: {verdict.words}.")
                self.desk.expect([self.edit])
                self.show()
                self.changed.emit()

        self.desk.jobs.start(
            "",
            lambda _: with_followers(state, indices, label, edits.PICKED_REACH),
            show,
            owner=self,
            key="offer",
        )

    def take(self) -> None:
        if edit := self.edit:
            self.desk.do(lambda _: edit)

    def withdraw(self) -> None:
        self.edit = None
        self.hide()
        self.changed.emit()
