"""The headline figures, and every finding with the way to its place in the trace."""

from PySide6.QtWidgets import QGridLayout

from sonocor.ecg import facts, small_print
from sonocor.ecg.findings import findings
from sonocor.ecg.state import EcgState
from sonocor_desktop.ecg.desk import Desk, Pane
from sonocor_desktop.ecg.listing import Line, Listing
from sonocor_desktop.widgets.panels import column, frame, label


class Headlines(Pane):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.tiles = [
            (label(" ", "muted"), label("–", "title"), label(" ", "muted")) for _ in range(6)
        ]
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 8, 8, 2)
        grid.setSpacing(4)
        for place, labels in enumerate(self.tiles):
            texts = column(*labels, spacing=0)
            texts.setContentsMargins(7, 3, 0, 3)
            grid.addWidget(frame(texts, "card"), *divmod(place, 3))
            grid.setColumnStretch(place % 3, 1)
            for each in labels:
                each.setMinimumWidth(1)

    def fill(self, state: EcgState) -> None:
        for labels, texts in zip(self.tiles, facts.headlines(state), strict=True):
            for each, text in zip(labels, texts, strict=True):
                each.setText(text)


class FindingsPanel(Pane):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.list = Listing("Findings")
        self._times_s: list[float | None] = []
        self.setLayout(column(self.list))
        self.setFocusProxy(self.list)
        self.list.chosen.connect(self._go)

    def fill(self, state: EcgState) -> None:
        """The HRV spectrum of a long recording takes a moment, so it is added when it is ready."""
        self._show(state, [])
        self.desk.jobs.start(
            "",
            lambda _: facts.spectrum_facts(state),
            lambda spectrum: self._show(state, spectrum),
            owner=self,
            key="spectrum",
        )

    def _show(self, state: EcgState, spectrum: list[facts.Fact]) -> None:
        groups = facts.facts(state)
        groups[facts.HRV] += spectrum
        lines, self._times_s = [], []
        for reason, nouns in (
            {} if state.resting else small_print.unassessed(findings(state))
        ).items():
            named = [facts.Fact(noun[0].upper() + noun[1:], "") for noun in nouns]
            groups[f"Not assessed: {reason}"] = named
        for heading, own in groups.items():
            if own:
                lines.append(Line(heading, heading=True))
                lines += [Line(f.name if f.time_s is None else f"{f.name} ›", f.value) for f in own]
                self._times_s += [None, *(fact.time_s for fact in own)]
        self.list.show_lines(lines)

    def _go(self, row: int) -> None:
        if (time_s := self._times_s[row]) is not None:
            self.desk.show_time(time_s)
