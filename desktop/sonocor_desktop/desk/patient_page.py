"""A patient's history: their exams, and how their measurements have moved."""

from PySide6.QtCore import QTimer

from sonocor.study.worklist import STATUS_NAMES, Exam
from sonocor_desktop.desk.trends import CHARTS, Chart, Lines, Trend
from sonocor_desktop.widgets.panels import STRETCH, button, column, frame, label, row, scrolling
from sonocor_desktop.widgets.table import Table
from sonocor_desktop.workspace import Host, Page


class PatientPage(Page):
    def __init__(self, host: Host, patient_key: int) -> None:
        super().__init__(host, "")
        self._key = patient_key
        self._listed: list[Exam] = []
        self._charts: list[tuple[Chart, Lines]] = []
        self.exams = Table("Exams", "Date", "Status", "Exam")
        self.exams.on_choice(self._open)
        self.exams.clicked.connect(lambda index: self._open(index.row()))
        self.setFocusProxy(self.exams)
        self.trends: list[Trend] = []
        self._column = column(spacing=22)
        self._note = label(role="muted", wrap=True)
        hint = label("Files that you drop on this page are filed under this patient.", "muted")
        add = row(button("Add files…", host.add_files), STRETCH)
        left = frame(column(label("Exams", "title"), self.exams, hint, add, margin=14), "card")
        left.setFixedWidth(490)
        head = column(label("Trends", "title"), self._note)
        head.setContentsMargins(12, 12, 12, 0)
        right = frame(column(head, scrolling(self._column), margin=2, spacing=0), "card")
        self.setLayout(row(left, right, margin=12, spacing=12))
        self._drawing = QTimer(self)  # one chart at a time, since a plot is slow to build
        self._drawing.timeout.connect(self._add_trend)

    def refresh(self) -> None:
        worklist, key, cursor = self.host.store.worklist, self._key, self.exams.current
        was_on = None if cursor is None else self._listed[cursor].id
        self._listed = worklist.exams_of(key)
        self._list_exams()
        self.exams.select(next((i for i, e in enumerate(self._listed) if e.id == was_on), 0))
        self.host.jobs.start(
            "",
            lambda _: [(chart, lines) for chart in CHARTS if (lines := chart.lines(worklist, key))],
            self._show_charts,
            owner=self,
            key="trends",
        )

    def retheme(self) -> None:
        self._charts = []
        self.refresh()

    def _list_exams(self) -> None:
        self.exams.clear()
        for exam in self._listed:
            status = STATUS_NAMES[exam.status]
            shown = f"Urgent, {status.lower()}" if exam.urgent else status
            self.exams.add((f"{exam.day:%d %b %Y}", shown, exam.name), 1 if exam.urgent else None)

    def _show_charts(self, charts: list[tuple[Chart, Lines]]) -> None:
        """Only what this patient has had measured gets a chart."""
        self._note.setText(
            "For each site, the highest value of each day; for the grey-scale median, the lowest."
            if charts
            else "Nothing has been measured yet."
        )
        if charts != self._charts:
            self._charts = charts
            while self.trends:
                self.trends.pop().deleteLater()
            self._drawing.start()

    def _add_trend(self) -> None:
        if len(self.trends) < len(self._charts):
            self.trends.append(Trend(*self._charts[len(self.trends)]))
            self._column.addWidget(self.trends[-1])
        else:
            self._drawing.stop()

    def _open(self, index: int) -> None:
        if study_id := self._listed[index].opens:
            self.host.show_study(study_id)
