"""The tabs on the right: the review, and panels that are built only when first wanted."""

from collections.abc import Callable
from datetime import date
from functools import cached_property
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QTabWidget, QWidget

from sonocor_desktop.ecg.desk import Pane
from sonocor_desktop.ecg.diary_panel import DiaryPanel
from sonocor_desktop.ecg.events_panel import EventsPanel
from sonocor_desktop.ecg.findings_panel import FindingsPanel
from sonocor_desktop.ecg.method_panel import MethodPanel
from sonocor_desktop.ecg.review_flow import ReviewFlow
from sonocor_desktop.ecg.review_panel import ReviewPanel
from sonocor_desktop.widgets.panels import column

AnyPane = TypeVar("AnyPane", bound=Pane)

REVIEW, FINDINGS, EVENTS, DIARY, METHOD = range(5)
_NAMES = "Review", "Findings", "Events", "Diary", "Method"


class Side(QTabWidget):
    """`set_day` dates the exam, when the start of the recording is set."""

    def __init__(self, parent: QWidget, flow: ReviewFlow, set_day: Callable[[date], None]) -> None:
        super().__init__(parent, usesScrollButtons=False)
        self.setEnabled(False)
        self._desk, self._set_day = flow.desk, set_day
        self.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.review = ReviewPanel(flow)
        for number, name in enumerate(_NAMES):
            self.addTab(self.review if number == REVIEW else QWidget(), name)
        self.currentChanged.connect(self._panel)

    @cached_property
    def findings(self) -> FindingsPanel:
        return self._placed(FINDINGS, FindingsPanel(self._desk))

    @cached_property
    def events(self) -> EventsPanel:
        return self._placed(EVENTS, EventsPanel(self._desk))

    @cached_property
    def diary(self) -> DiaryPanel:
        return self._placed(DIARY, DiaryPanel(self._desk, self._set_day))

    @cached_property
    def method(self) -> MethodPanel:
        return self._placed(METHOD, MethodPanel(self._desk))

    def show_panel(self, number: int) -> None:
        """With the keyboard in it."""
        self.setCurrentIndex(number)
        self._panel(number).setFocus()

    def _panel(self, number: int) -> QWidget:
        return (
            lambda: self.review,
            lambda: self.findings,
            lambda: self.events,
            lambda: self.diary,
            lambda: self.method,
        )[number]()

    def _placed(self, number: int, pane: AnyPane) -> AnyPane:
        """A click on one of its buttons leaves the keyboard where it was."""
        for each in pane.findChildren(QPushButton):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        holder = self.widget(number)
        assert holder
        holder.setLayout(column(pane))
        pane.show()
        return pane
