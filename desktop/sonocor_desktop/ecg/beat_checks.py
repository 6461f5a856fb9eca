"""The doubtful beats, and what each answer about one would do to the beats like it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from sonocor.ecg import edits, review
from sonocor.ecg.claims.verdicts import Verdict, with_followers
from sonocor.ecg.state import EcgState
from sonocor_desktop.ecg.desk import Desk


class BeatChecks(QObject):
    """`queue` is None while it is being worked out. `outcomes` holds, by label, what the answers
    about the `asked` beat would do. No answer moves other beats before its outcome is there.
    """

    queued = Signal()
    foreseen = Signal()
    answered = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.desk = desk
        self.queue: list[review.Check] | None = None
        self.asked: review.Check | None = None
        self.outcomes: dict[int, Verdict] = {}
        self.proposed = 0

    def renew(self, state: EcgState) -> None:
        """The findings have changed, and with them the queue and every outcome."""
        self.queue, self.asked, self.outcomes = None, None, {}
        self.desk.jobs.start(
            "", lambda _: review.queue(state), self._arrived, owner=self, key="queue"
        )

    def ask(self, check: review.Check) -> None:
        self.asked, self.outcomes, self.proposed = check, {}, check.label
        self._foresee([check.label] + ([] if check.alternative is None else [check.alternative]))

    def answer(self, label: int) -> None:
        """Give the beat this label. If that moves others unforeseen, say so and wait."""
        if label in self.outcomes:
            edit = self.outcomes[label].edit()
            if self.desk.do(lambda _: edit):
                self.answered.emit()
        else:
            self.proposed = label
            self._foresee(list({*self.outcomes, label}), answer_if_alone=label)

    def answer_alone(self) -> None:
        """Give the proposed label to this beat, and to no other."""
        if check := self.asked:
            index, label = np.array([check.index]), self.proposed
            if self.desk.do(lambda state: edits.relabel(state, index, label, reach=0)):
                self.answered.emit()

    def _arrived(self, queue: list[review.Check]) -> None:
        self.queue = queue
        self.queued.emit()

    def _foresee(self, labels: list[int], answer_if_alone: int | None = None) -> None:
        state, check = self.desk.state, self.asked
        assert state
        assert check
        outcome = partial(with_followers, state, np.array([check.index]), reach=1)

        def arrived(outcomes: dict[int, Verdict]) -> None:
            if self.asked is check:
                self.outcomes = outcomes
                self.foreseen.emit()
                if answer_if_alone is not None and not outcomes[answer_if_alone].words:
                    self.answer(answer_if_alone)
                else:
                    likely = dict.fromkeys((self.proposed, *outcomes))
                    self.desk.expect([outcomes[label].edit() for label in likely][:2])

        self.desk.jobs.start(
            "", lambda _: {each: outcome(each) for each in labels}, arrived, owner=self, key="ask"
        )
