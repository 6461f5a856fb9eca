"""The findings beside the trace: numbers, statements, and the recorder's own reading."""

import textwrap

from PySide6.QtWidgets import QFrame

from sonocor.ecg.resting import wording
from sonocor.ecg.resting.comparison import Comparison
from sonocor.ecg.resting.reading import Reading
from sonocor.formats.recording import Recording
from sonocor_desktop.resting.statements import StatementList, StatementSearch
from sonocor_desktop.resting.tables import NumbersTable
from sonocor_desktop.widgets.panels import column, label, row

_WIDTH_PX = 340
_MOST_LETTERS = 220


class Side(QFrame):
    """`buttons` takes the buttons that act on the statements."""

    def __init__(self, source: Recording) -> None:
        super().__init__()
        self._recorder = source.recorder
        self.setProperty("role", "panel")
        self.setFixedWidth(_WIDTH_PX)
        self.numbers, self.statements, self.search = (
            NumbersTable(),
            StatementList(),
            StatementSearch(),
        )
        self.unassessed, self.buttons = label(role="muted", wrap=True), row(spacing=4)
        notes, said = label(role="warning", wrap=True), label(role="muted", wrap=True)
        layout = column(
            notes, self.numbers, self.statements, self.buttons, self.search, said, self.unassessed,
            margin=10,
        )  # fmt: skip
        layout.setStretch(2, 1)
        self.setLayout(layout)
        by_recorder = "; ".join(source.recorder.statements)
        for widget, text in (
            (notes, " ".join(source.origin.notes)),
            (said, by_recorder and f"Recorder: {by_recorder}"),
        ):
            widget.setText(
                textwrap.shorten(text, _MOST_LETTERS, placeholder=" … (the report has the rest)")
            )
            widget.setVisible(bool(text))

    def show_reading(self, reading: Reading, comparison: Comparison | None) -> None:
        before = wording.numbers(comparison.earlier, self._recorder) if comparison else None
        self.numbers.show_numbers(wording.numbers(reading, self._recorder), before)
        self.statements.show_statements(reading.statements, reading.removed)
        self.unassessed.setText(wording.not_assessed(reading))
        self.unassessed.setVisible(bool(reading.gaps))
