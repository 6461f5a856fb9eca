"""The order of a review: urgent topics, a few doubtful beats, the other topics, the strips."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from sonocor.ecg.claims import verdicts
from sonocor.ecg.claims.gravity import alike
from sonocor.ecg.claims.topics import Topic, topics, waiting
from sonocor.ecg.episodes import Episode, Episodes
from sonocor.ecg.findings import EcgFindings, findings
from sonocor.ecg.review import Check
from sonocor.ecg.state import SHORT_S
from sonocor_desktop.ecg.beat_checks import BeatChecks
from sonocor_desktop.ecg.desk import Desk
from sonocor_desktop.ecg.stage import Stage

LED_CHECKS = 3
"""How many doubtful beats the review itself leads through: the first answers do most good."""


class ReviewFlow(QObject):
    """`step` is what is on screen to be answered. Once it is settled, the next takes its place."""

    changed = Signal()
    report_wanted = Signal()

    def __init__(self, desk: Desk, stage: Stage) -> None:
        super().__init__(desk)
        self.desk, self._stage, self.beats = desk, stage, BeatChecks(desk)
        self.step: Topic | Check | None = None
        self.topics: tuple[Topic, ...] = ()
        self.waiting: list[Topic] = []
        self._found: EcgFindings | None = None
        self._checks_left = 0.0
        self._awaits_queue = False
        desk.changed.connect(self._follow)
        desk.selected.connect(self._leave_check)
        stage.turned.connect(self._leave_topic)
        self.beats.queued.connect(self._queued)
        self.beats.foreseen.connect(self.changed)
        self.beats.answered.connect(self._answered)

    @property
    def checks_due(self) -> bool:
        return self._checks_left > 0 and self.beats.queue != []

    @property
    def ready(self) -> bool:
        """Whether a Holter's review is over."""
        return self.desk.clock.duration_s > SHORT_S and not (self.waiting or self._awaits_queue)

    def accept(self) -> None:
        """Say that what is on screen is as it is called, or with nothing there show the next."""
        step = self.step
        if isinstance(step, Check):
            self.beats.answer(self.beats.proposed)
        elif step in self.waiting and isinstance(step, Topic):
            if shown := self._stage.topic.on_screen:
                self.desk.do(lambda _: verdicts.accept(step, shown))
                if self.step is step:  # the page was too small for all its claims
                    self.show_topic(step)
        elif step is None and self.ready and self._stage.page is self._stage.strips:
            self.report_wanted.emit()
        else:
            self.advance()

    def advance(self) -> None:
        if not self.waiting:
            self.show_strips()
        elif self.waiting[0].urgent or not self.checks_due or self.desk.was_signed():
            self.show_topic(self.waiting[0])
        else:
            self._show_check()

    def show_topic(self, topic: Topic) -> None:
        assert self.desk.state
        if self._checks_left == np.inf:
            self._checks_left = 0
        self._stage.show_page(self._stage.topic)
        self._stage.topic.open(topic, self.desk.state)
        self._set(topic)

    def show_strips(self) -> None:
        if self.desk.clock.duration_s > SHORT_S:
            self._stage.show_view(list(self._stage.views.values()).index(self._stage.strips))
            self._stage.strips.tiles.pick(0)
        elif self._stage.page is self._stage.topic:
            self._stage.back()
        self._set(None)

    def check_beats(self) -> None:
        """Go through the doubtful beats until the clinician has had enough."""
        self._checks_left = np.inf
        self._show_check()

    def stop_checking(self) -> None:
        self._checks_left = 0
        self.advance()

    def can_reject(self, group: bool) -> bool:
        if not isinstance(self.step, Topic) or not (chosen := self._stage.topic.chosen):
            return False
        episode = chosen[0].episode
        return not group or (episode is not None and len(self._like(episode)) > 1)

    def verdicts(self, group: bool) -> tuple[str, list[verdicts.Verdict]]:
        """Which episodes are meant, the selected or all like them, and what else they could be."""
        state, chosen = self.desk.state, self._stage.topic.chosen
        assert state
        first = chosen[0].episode
        if first is None:
            moments = [claim for claim in chosen if claim.episode is None]
            return "This is instead:", verdicts.on_moments(state, moments)
        episodes = [
            each.episode for each in chosen if each.episode and each.episode.name == first.name
        ]
        if group:
            episodes = list(self._like(first))
        episodes = list(dict.fromkeys(episodes))
        which = f"These {len(episodes):,} are" if len(episodes) > 1 else "This one is"
        return f"{first.name}. {which} instead:", verdicts.on_episodes(state, episodes)

    def _like(self, episode: Episode) -> Episodes:
        assert self.desk.state
        return self._stage.topic.topic.episodes or alike(findings(self.desk.state), episode)

    def _set(self, step: Topic | Check | None) -> None:
        self.step, self._awaits_queue = step, False
        self.changed.emit()

    def _show_check(self) -> None:
        if self._stage.page is self._stage.topic:
            self._stage.back()
        if not self.beats.queue:
            self._set(None)
            self._awaits_queue = self.beats.queue is None
            return
        check = self.beats.queue[0]
        self.desk.show_beats(np.array([check.index]), check.index)
        self.beats.ask(check)
        self._set(check)

    def _follow(self) -> None:
        state, step = self.desk.state, self.step
        assert state
        was_waiting = step in self.waiting
        was_urgent = was_waiting and isinstance(step, Topic) and step.urgent
        self.topics, self.waiting = topics(state), waiting(state)
        if not self.waiting and self._checks_left != np.inf:
            self._checks_left = 0  # an answer could open the review again
        elif self._found is None:
            self._checks_left = LED_CHECKS - len(state.beats.examples)
        if findings(state) != self._found or was_urgent:  # an accepted VT leaves the queue
            self._found = findings(state)
            self.beats.renew(state)
        if not isinstance(step, Topic):
            self._set(step if step is self.beats.asked else None)
            return
        same = next((topic for topic in self.topics if topic.name == step.name), None)
        if same is None or (was_waiting and same not in self.waiting):
            self.advance()
        else:
            if same is not step:
                self._stage.topic.follow(same)
            self._set(same)

    def _answered(self) -> None:
        self._checks_left -= 1
        if self.checks_due:
            self._show_check()
        else:
            self.advance()

    def _queued(self) -> None:
        if self._awaits_queue and self.beats.queue:
            self._show_check()
        elif self._awaits_queue:
            self.advance()
        else:
            self.changed.emit()

    def _leave_check(self) -> None:
        self._awaits_queue = False
        if isinstance(self.step, Check):
            self.beats.asked = None
            self._set(None)

    def _leave_topic(self) -> None:
        if isinstance(self.step, Topic) and self._stage.page is not self._stage.topic:
            self._set(None)
