"""The middle of the resting screen: the leads, the median beat, and the comparison."""

from collections.abc import Collection
from enum import IntEnum

from PySide6.QtWidgets import QStackedWidget

from sonocor.ecg import display
from sonocor.ecg.resting import wording
from sonocor.ecg.resting.comparison import Comparison
from sonocor.ecg.resting.panels import beats_mm
from sonocor.ecg.resting.reading import Reading, telling_start_s
from sonocor.ecg.resting.sheet import Row, Sheet
from sonocor.ecg.resting.state import Layout
from sonocor.ecg.state import EcgState
from sonocor.formats.recording import Recording
from sonocor_desktop.resting.beat_view import BeatView
from sonocor_desktop.resting.leads_view import LeadsArea
from sonocor_desktop.resting.overlay_view import OverlayView
from sonocor_desktop.resting.tables import AmplitudesTable
from sonocor_desktop.widgets.panels import column, frame, label


class View(IntEnum):
    """The tabs, in order. The last is not on the stage: it takes the whole screen."""

    LEADS = 0
    MEDIAN = 1
    COMPARE = 2
    RHYTHM = 3


class Stage(QStackedWidget):
    """`stacked` is the previous ECG's paper while its rows are shown under this one's."""

    def __init__(self, source: Recording) -> None:
        super().__init__()
        self._source = source
        self.leads, self.beat, self.overlay = LeadsArea(), BeatView(), OverlayView()
        self.amplitudes = AmplitudesTable()
        self.filter: display.Filter | None = None
        self.stacked: Sheet | None = None
        self.changes, self._method = label(wrap=True), label(role="muted", wrap=True)
        self.legend = label(role="muted")
        self.legend.setContentsMargins(0, 0, 12, 0)
        self._drawn: object = None
        self._lit: Collection[str] = ()
        for notice in self.changes, self._method:
            notice.setContentsMargins(10, 6, 10, 6)
        self.addWidget(self.leads)
        for parts in (self.beat, self.amplitudes, self._method), (self.overlay, self.changes):
            layout = column(*parts, spacing=0)
            layout.setStretch(0, 1)
            page = frame(layout)
            page.setFocusProxy(parts[0])
            self.addWidget(page)
        self.amplitudes.itemSelectionChanged.connect(lambda: self.light(self._lit))
        self.beat.calibrated = source.calibrated

    def show_leads(self, state: EcgState | None) -> None:
        """The paper is made again only if what it shows has changed."""
        view, resting = self.leads.view, state.resting if state else None
        layout = resting.review.layout if resting else Layout.THREE_BY_FOUR
        start_s = telling_start_s(state) if state else 0.0
        measured = resting and (resting.knots_s.tobytes(), resting.faults)
        wanted = measured, layout, start_s, self.filter, self.stacked
        view.state = state
        if wanted != self._drawn:
            self._drawn = wanted
            view.rows = Sheet(self._source, state, self.filter).rows(layout, start_s)
            view.earlier = self.stacked.rows(layout) if self.stacked else []
            view.rows = _interleaved(view.rows, view.earlier)
            self.leads.refit()
        view.update()

    def show_reading(
        self, state: EcgState, reading: Reading, comparison: Comparison | None
    ) -> None:
        assert state.resting is not None
        self.beat.beats_mm, self.beat.marks = beats_mm(state.resting), reading.measured.marks
        self.show_amplitudes(reading)
        method = wording.method_text(state.resting), wording.probabilities_text(reading)
        self._method.setText(" ".join(method))
        self.overlay.show_beats(
            state.resting, comparison.study.state.resting if comparison else None
        )
        self.legend.setText(f"In orange: {comparison.day}" if comparison and self.stacked else "")
        self.changes.setText(
            f"In orange: {comparison.day}. {wording.changes(comparison)}"
            if comparison
            else "There is no earlier measured ECG of this patient to compare with."
        )

    def show_amplitudes(self, reading: Reading) -> None:
        self.amplitudes.show_leads(wording.lead_rows(reading))

    def light(self, leads: Collection[str]) -> None:
        """On the median beat, leads chosen in the table come before a statement's."""
        self._lit = self.leads.view.lit = self.overlay.lit = leads
        self.beat.lit = self.amplitudes.chosen or leads
        for view in self.leads.view, self.beat, self.overlay:
            view.update()


def _interleaved(rows: list[Row], earlier: list[Row]) -> list[Row]:
    """Each row, and under it the earlier ECG's row that begins with the same lead, if any."""
    waiting, shown = list(earlier), []
    for row in rows:
        twins = [each for each in waiting if each.cells[0].lead == row.cells[0].lead][:1]
        shown += [row, *twins]
        waiting = [each for each in waiting if each not in twins]
    return shown
