"""A model's answer, as any screen shows it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QProgressBar, QWidget

from sonocor.classifiers import wording
from sonocor.core.classification import Classification
from sonocor_desktop.widgets.panels import column, label

_CLASSES_SHOWN = 4


class AnswerView(QWidget):
    """The label or the reason for abstaining, a bar for each likely class, and the model."""

    def __init__(self) -> None:
        super().__init__()
        self.answer: Classification | None = None
        self.verdict = label(role="title", wrap=True)
        self.remark = label(role="muted", wrap=True)
        self.caution = label(wording.DEMONSTRATION, "warning", wrap=True)
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(1, 1)
        self._bars = []
        for line in range(_CLASSES_SHOWN):
            bar = QProgressBar(textVisible=False)
            bar.setFixedHeight(8)
            bar.setMinimumWidth(40)
            self._bars.append((label(), bar, label()))
            self._bars[-1][0].setMaximumWidth(130)
            self._bars[-1][2].setAlignment(Qt.AlignmentFlag.AlignRight)
            for place, widget in enumerate(self._bars[-1]):
                grid.addWidget(widget, line, place)
        self.setLayout(column(self.verdict, grid, self.remark, self.caution))
        self.show_answer(None)

    def show_answer(self, answer: Classification | None, otherwise: str = "") -> None:
        self.answer = answer
        ranked = wording.ranked(answer) if answer else []
        for line, (name, bar, value) in enumerate(self._bars):
            if answer and line < len(ranked):
                name.setText(ranked[line][0])
                value.setText(ranked[line][1])
                bar.setValue(round(100 * answer.probabilities[ranked[line][0]]))
                bar.setAccessibleName(ranked[line][0])
            for widget in (name, bar, value):
                widget.setVisible(line < len(ranked))
        self.verdict.setVisible(answer is not None)
        self.caution.setVisible(bool(answer and answer.simulated and answer.label))
        if answer:
            said = answer.label or "no answer"
            self.verdict.setText(said[0].upper() + said[1:])
        self.remark.setText(f"{answer.reason}\n{answer.model}".strip() if answer else otherwise)
