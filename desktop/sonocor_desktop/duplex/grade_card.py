"""One side's grade, and the one thing that it needs from the clinician."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from sonocor.core.anatomy import Side
from sonocor.doppler.duplex import edits, wording
from sonocor.doppler.duplex.change import Change
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.worksheet import Seen
from sonocor_desktop.doppler.fields import Choice, optional
from sonocor_desktop.duplex.velocity_table import Apply
from sonocor_desktop.widgets.panels import STRETCH, button, column, label, row, set_role

_USUAL = (Seen.NO_PLAQUE, Seen.PLAQUE, Seen.SIGNIFICANT_PLAQUE)


class GradeCard(QWidget):
    """The usual answers take one click, and the rarer ones are in a list."""

    def __init__(self, side: Side, apply: Apply) -> None:
        super().__init__()
        self._side, self._apply = side, apply
        self.grade, self.ratio = label(role="title"), label(role="muted")
        self.reason = label(role="muted", wrap=True)
        self.buttons = {seen: button(seen, partial(self._say, seen)) for seen in _USUAL}
        for seen, each in self.buttons.items():
            each.setCheckable(True)
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # the arrows stay with the pictures
            each.setAccessibleName(f"{side}: {seen.lower()}")
        rarer = optional((seen for seen in Seen if seen not in _USUAL), "Other…")
        self.other = Choice(f"{side} image shows", rarer, self._say)
        answers = row(*self.buttons.values(), self.other, spacing=4)
        answers.setStretch(len(_USUAL), 1)
        heading = row(label(f"{side} ICA", "heading"), self.grade, STRETCH, self.ratio, spacing=8)
        self.setLayout(column(heading, answers, self.reason, spacing=3))

    def show_exam(self, exam: DuplexExam, change: Change | None) -> None:
        side, seen = self._side, exam.stored.of(self._side).seen
        result = exam.results[side]
        self.grade.setText(wording.headline(exam, side))
        ratio = f"ICA/CCA {wording.ratio(exam, side)}" if result.ratio else ""
        self.ratio.setText(" · ".join(filter(None, (wording.basis(exam, side), ratio))))
        for each, widget in self.buttons.items():
            widget.setChecked(each is seen)
            set_role(widget, "primary" * (each is seen))
        self.other.show_value(None if seen in _USUAL else seen)
        self.reason.setText(" ".join((result.reason, *result.cautions, str(change or ""))).strip())

    def _say(self, seen: Seen | None) -> None:
        self._apply(partial(edits.say_seen, self._side, seen))
