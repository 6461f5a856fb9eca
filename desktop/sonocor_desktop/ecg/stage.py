"""The middle of the workspace: a choice of pages above, and the trace always in view below."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar, QWidget

from sonocor.ecg.state import SHORT_S
from sonocor_desktop.ecg.desk import Desk
from sonocor_desktop.ecg.disclosure import Disclosure
from sonocor_desktop.ecg.galleries import BeatGallery, Gallery, TemplateGallery
from sonocor_desktop.ecg.offer import Offer
from sonocor_desktop.ecg.plots import Histogram, Lorenz
from sonocor_desktop.ecg.strip_pages import StripsPage, TopicPage
from sonocor_desktop.ecg.trace import Trace
from sonocor_desktop.ecg.trends import Overview, RateTrend, WaveTrends
from sonocor_desktop.widgets.folding_bar import FoldingBar
from sonocor_desktop.widgets.panels import STRETCH, column, frame, row

_NO_TAB_CHOSEN = "QTabBar::tab:selected { border-color: transparent; }"


class Stage(QWidget):
    """`page` is what stands above the trace, if anything. `bar` and `tools` take the buttons."""

    turned = Signal()

    def __init__(self, parent: QWidget, desk: Desk) -> None:
        super().__init__(parent)
        self.desk = desk
        self.trace, self.overview = Trace(desk), Overview(desk)
        self.templates, self.beats = TemplateGallery(desk), BeatGallery(desk)
        self.topic, self.strips = TopicPage(desk), StripsPage(desk)
        self.disclosure, self.waves, self.offer = Disclosure(desk), WaveTrends(desk), Offer(desk)
        self.trend, self.histogram, self.lorenz = RateTrend(desk), Histogram(desk), Lorenz(desk)
        plots = row(self.trend, self.histogram, self.lorenz, spacing=0)
        for place, share in enumerate((9, 4, 6)):
            plots.setStretch(place, share)
        self.views: dict[str, QWidget | None] = {
            "Trace": None,
            "Templates": self.templates,
            "Trends": frame(plots),
            "Full disclosure": self.disclosure,
            "Strips": self.strips,
        }
        if desk.clock.duration_s > SHORT_S:
            self.views["ST and QT"] = self.waves
        if len(desk.recording.leads) > 3:
            self.views[f"{len(desk.recording.leads)}-lead"] = None
        self.page: QWidget | None = None
        self._splitter = QSplitter(Qt.Orientation.Vertical, self, childrenCollapsible=False)
        self._pages = QStackedWidget(self._splitter)
        self._pages.setMinimumHeight(150)
        for page in *filter(None, self.views.values()), self.beats, self.topic, self.waves:
            self._pages.addWidget(page)
        self._pages.hide()

        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for name in self.views:
            self.tabs.addTab(name)
        self.bar, self.tools = row(self.tabs, STRETCH, spacing=2), FoldingBar(margin=3, spacing=1)
        self.bar.setContentsMargins(4, 0, 4, 0)
        self.tools.setStyleSheet("QToolButton { padding: 4px; }")
        lower = column(self.tools, self.offer, self.trace, spacing=0)
        lower.setStretch(2, 1)
        self._splitter.addWidget(frame(lower))
        self._splitter.setSizes([1080, 920])
        layout = column(
            frame(self.bar, "bar"), self._splitter, frame(column(), "bar"), self.overview, spacing=0
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.tabs.tabBarClicked.connect(self.show_view)
        self.tabs.currentChanged.connect(self.show_view)
        desk.opened.connect(self._open_beats)
        if len(desk.recording.leads) > 3 and desk.clock.duration_s <= 60:
            self.show_view(len(self.views) - 1)

    def show_view(self, number: int) -> None:
        if number < 0:
            return
        self.tabs.setCurrentIndex(number)
        self.show_page(list(self.views.values())[number])

    def back(self) -> None:
        """From a grid of beats or of a topic's strips to the view that it was opened from."""
        self.show_view(self.tabs.currentIndex())

    def show_page(self, page: QWidget | None) -> None:
        if page is not self.page:
            self.offer.withdraw()
        self.page = page
        if page is not None:
            self._pages.setCurrentWidget(page)
        self._pages.setVisible(page is not None)
        in_a_tab = page in self.views.values()
        self.tabs.setStyleSheet("" if in_a_tab else _NO_TAB_CHOSEN)
        self.trace.twelve_lead = page is None and self.tabs.currentIndex() > 0
        self.trace.rescale()
        (page if isinstance(page, Gallery | Disclosure) else self.trace).setFocus()
        self.turned.emit()

    def _open_beats(self, title: str, indices: NDArray[np.intp]) -> None:
        if len(indices):
            self.beats.open(title, indices)
            self.show_page(self.beats)
