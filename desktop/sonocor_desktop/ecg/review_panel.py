"""The question on screen with its answers, over the list of all that is to be reviewed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QPushButton, QWidget, QWidgetAction

from sonocor.ecg.claims.topics import Topic
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.review import Check
from sonocor.ecg.state import LABEL_NAMES, LETTERS, SHORT_S
from sonocor.ecg.wording import count
from sonocor_desktop import theme
from sonocor_desktop.ecg.listing import Line, Listing
from sonocor_desktop.ecg.review_flow import ReviewFlow
from sonocor_desktop.widgets.panels import STRETCH, button, column, frame, label, row

Answer = tuple[str, Callable[[], object]]

_CARD_PX = 128


class _NumberedMenu(QMenu):
    """A heading, and entries that their digits choose. macOS has no mnemonics to do that."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        number = event.key() - Qt.Key.Key_0
        if 0 < number < len(self.actions()):
            self.close()
            self.actions()[number].trigger()
        else:
            super().keyPressEvent(event)


class ReviewPanel(QWidget):
    def __init__(self, flow: ReviewFlow) -> None:
        super().__init__()
        self.flow = flow
        self.question, self.detail = label("Analysing…", wrap=True), label(role="muted", wrap=True)
        self.question.setStyleSheet("font-weight: 600")
        self._answers: list[Answer] = []
        self.buttons: list[QPushButton] = [
            button("", partial(self._press, place), "" if place else "primary")
            for place in range(3)
        ]
        for each in self.buttons:
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            each.setStyleSheet("padding-left: 9px; padding-right: 9px")
            each.hide()
        parts = self.question, self.detail, STRETCH, row(*self.buttons, STRETCH, spacing=4)
        card = frame(column(*parts, margin=10, spacing=4), "card")
        card.setMinimumHeight(_CARD_PX)
        self.progress, self.list = label("", "heading"), Listing("To review")
        self.progress.setContentsMargins(10, 0, 6, 0)
        self.verdicts = _NumberedMenu(self)
        self._rows: list[Topic | None] = []
        layout = column(row(card, margin=8), self.progress, self.list, spacing=2)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.list)
        self.list.chosen.connect(self._go)
        flow.changed.connect(self._show)
        flow.desk.selected.connect(self._ask)
        flow.desk.restyled.connect(self._show)

    def show_verdicts(self, group: bool) -> None:
        """Offer what else the selected strips, or all like them, could be."""
        heading, verdicts = self.flow.verdicts(group)
        self.verdicts.clear()
        title, words = QWidgetAction(self.verdicts), label(heading, "heading")
        words.setContentsMargins(14, 5, 14, 5)
        title.setDefaultWidget(words)
        title.setEnabled(False)
        self.verdicts.addAction(title)
        for number, verdict in enumerate(verdicts, 1):
            give = partial(self.flow.desk.do, partial(lambda own, _: own.edit(), verdict))
            self.verdicts.addAction(f"{number}  {verdict.words}", give)
        below = self.buttons[1 + group]
        self.verdicts.popup(below.mapToGlobal(below.rect().bottomLeft()))

    def _press(self, place: int) -> None:
        self._answers[place][1]()

    def _go(self, row: int) -> None:
        if (topic := self._rows[row]) is None:
            self.flow.check_beats()
        else:
            self.flow.show_topic(topic)

    def _show(self) -> None:
        flow = self.flow
        if flow.desk.state is None:
            return
        urgent = [topic for topic in flow.topics if topic.urgent]
        self._rows = [*urgent, None, *flow.topics[len(urgent) :]]
        self.list.show_lines([self._line(topic) for topic in self._rows])
        at = len(urgent) if isinstance(flow.step, Check) else None
        self.list.mark(self._rows.index(flow.step) if isinstance(flow.step, Topic) else at)
        left = f"{len(flow.waiting)} of {len(flow.topics)} left" if flow.waiting else "done"
        self.progress.setText(f"Review: {left}")
        self._ask()

    def _line(self, topic: Topic | None) -> Line:
        colours = theme.colours()
        done = "✓", colours.good
        if topic is None:
            queue, due = self.flow.beats.queue, ("?", colours.accent)
            badge = due if self.flow.checks_due else ("+", colours.muted) if queue != [] else done
            return Line("Doubtful beats", "none" if queue == [] else "", *badge)
        due = ("!", colours.alarm) if topic.urgent else ("?", colours.accent)
        number = f"{len(topic.episodes):,}" if topic.episodes else ""
        return Line(topic.name, number, *(due if topic in self.flow.waiting else done))

    def _ask(self) -> None:
        step = self.flow.step
        if self.flow.desk.state is None:
            return
        if isinstance(step, Topic):
            question, detail, self._answers = self._about_topic(step)
        elif isinstance(step, Check):
            question, detail, self._answers = self._about_beat(step)
        else:
            question, detail, self._answers = self._between_steps()
        self.question.setText(question)
        self.detail.setText(detail)
        for place, each in enumerate(self.buttons):
            each.setText(self._answers[place][0] if place < len(self._answers) else "")
            each.setVisible(place < len(self._answers))

    def _about_topic(self, topic: Topic) -> tuple[str, str, list[Answer]]:
        flow, many = self.flow, len(topic) > 1
        detail, verb = "Space accepts, and R rejects the selected strip.", "Accept" + " all" * many
        if len(topic) > len(topic.claims):
            detail = "The worst come first. Space accepts them all; R rejects the selected one."
        if topic.episodes and topic.episodes.kind is EpisodeKind.PAUSE:
            detail = "Space accepts, and R rejects. If a beat was missed, I inserts it."
        if topic not in flow.waiting:
            detail, verb = "Accepted. Space goes on.", "Next"
        answers: list[Answer] = [(verb, flow.accept)]
        for words, group in ("Reject ▾", False), ("Reject all ▾", True):
            if flow.can_reject(group):
                answers.append((words, partial(self.show_verdicts, group)))
        return f"{topic.name}: {topic.size}", detail, answers

    def _about_beat(self, check: Check) -> tuple[str, str, list[Answer]]:
        beats, proposed = self.flow.beats, self.flow.beats.proposed
        name = LABEL_NAMES[proposed].lower()

        def outcome(label: int) -> str:
            if label not in beats.outcomes:
                return "…"
            moves = beats.outcomes[label].words
            return f"also moves {moves}." if moves else "moves no other beat."

        answers: list[Answer] = [("Yes", self.flow.accept)]
        if proposed != check.label:
            answers.append(("This beat only", beats.answer_alone))
            return f"Label it {name}?", f"Yes (Space) {outcome(proposed)}", answers
        lines = [f"Yes (Space) {outcome(proposed)}"]
        if (other := check.alternative) is not None:
            lines.append(f"{LETTERS[other]} {outcome(other)}")
            answers.append((f"No, {LETTERS[other]}", partial(beats.answer, other)))
        else:
            lines.append("If not, press its letter.")
        answers.append(("Skip these", self.flow.stop_checking))
        return f"Is this beat {name}?", "\n".join(lines), answers

    def _between_steps(self) -> tuple[str, str, list[Answer]]:
        flow = self.flow
        if not flow.waiting and flow.desk.clock.duration_s <= SHORT_S:
            check: list[Answer] = [("Check them", flow.check_beats)] * bool(flow.beats.queue)
            return "No episode is waiting to be seen", "Doubtful beats can be checked.", check
        if not flow.waiting:
            done = "Every claim has been seen. Arrange the strips if you wish, then go on."
            return "Ready to report", done, [("Report… (Space)", flow.report_wanted.emit)]
        urgent = sum(len(topic.episodes or ()) for topic in flow.waiting if topic.urgent)
        question = count(len(flow.waiting), "topic") + " to review"
        question += f", with {count(urgent, 'urgent episode')}" if urgent else ""
        detail = "The report can be signed once all that it claims has been seen."
        state = flow.desk.state
        if state and EpisodeKind.AV_BLOCK_3 not in state.analysis.looked_for:
            detail = "Block, flutter and pacing were not looked for. Analyse again, under Method."
        return question, detail, [("Show the next (Space)", flow.accept)]
