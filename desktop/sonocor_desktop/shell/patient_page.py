"""A patient's history: their visits, and how their measurements have moved."""

from __future__ import annotations

from datetime import date
from html import escape
from itertools import cycle

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from sonocor.study.kinds import KINDS
from sonocor_desktop import theme
from sonocor_desktop.widgets.panels import STRETCH, button, column, frame, label, row
from sonocor_desktop.workspace import Host, Page

TRENDS = {
    "Peak systolic velocity (cm/s)": {"psv_cm_s": ""},
    "Grey-scale median": {"gsm": ""},
    "Plaque area (mm²)": {"area_mm2": ""},
    "Ectopic burden (% of beats)": {
        "v_burden_pct": "Ventricular",
        "s_burden_pct": "Supraventricular",
    },
}


class PatientPage(Page):
    def __init__(self, host: Host, patient_key: int) -> None:
        super().__init__(host, "")
        self._key = patient_key
        self.visits = QTreeWidget()
        self.visits.setHeaderLabels(["Visit and study", "Kind", "Status"])
        self.visits.setColumnWidth(0, 220)
        self.visits.itemActivated.connect(self._open)
        self.visits.itemClicked.connect(self._open)
        self.plots = pg.GraphicsLayoutWidget()
        hint = label("Files that you drop on this page are filed under this patient.", "muted")
        add = row(button("Add files…", host.add_files), STRETCH)
        left = frame(column(label("Visits", "title"), self.visits, hint, add, margin=12), "card")
        left.setFixedWidth(450)
        note = label(
            "For each site, the highest value of each visit; for GSM, the lowest.", "muted"
        )
        right = frame(column(label("Trends", "title"), note, self.plots, margin=12), "card")
        self.setLayout(row(left, right, margin=12, spacing=12))

    def refresh(self) -> None:
        self.visits.clear()
        visits: dict[date, QTreeWidgetItem] = {}
        entries = self.host.store.worklist.of_patient(self._key)
        for entry in sorted(entries, key=lambda each: each.day, reverse=True):
            if entry.day not in visits:
                visits[entry.day] = QTreeWidgetItem(self.visits, [f"{entry.day:%d %B %Y}"])
            texts = [entry.title, KINDS[entry.kind].name, entry.status.capitalize()]
            QTreeWidgetItem(visits[entry.day], texts).setData(0, Qt.ItemDataRole.UserRole, entry.id)
        self.visits.expandAll()
        self.retheme()

    def retheme(self) -> None:
        self.plots.clear()
        self.plots.setBackground(theme.colours().surface)
        for index, (title, keys) in enumerate(TRENDS.items()):
            lines = {
                name or site or "Site not given": values
                for key, name in keys.items()
                for site, values in self.host.store.worklist.trend(
                    self._key, key, key == "gsm"
                ).items()
            }
            self._draw(self.plots.addPlot(*divmod(index, 2), enableMenu=False), title, lines)

    def _draw(self, plot: pg.PlotItem, title: str, lines: dict[str, dict[date, float]]) -> None:
        c = theme.colours()
        plot.setTitle(
            title if lines else f"{title}: none yet",
            color=c.text if lines else c.muted,
            size="10pt",
        )
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        for side in ("left", "bottom"):
            plot.getAxis(side).setPen(c.border)
            plot.getAxis(side).setTextPen(c.muted)
            plot.getAxis(side).setStyle(showValues=bool(lines))
        if not lines:
            return
        plot.legend = pg.LegendItem(labelTextColor=c.text, labelTextSize="8pt", colCount=2)
        plot.layout.addItem(plot.legend, 4, 1)  # under the axis, where no key looks like a value
        for (name, values), colour, mark in zip(lines.items(), cycle(theme.SERIES), cycle("ostd+")):
            days = [day.toordinal() for day in values]
            style = {"symbol": mark, "symbolBrush": colour, "symbolPen": None, "symbolSize": 9}
            pen = pg.mkPen(colour, width=2)
            plot.plot(
                days, list(values.values()), pen=pen, name=escape(name), antialias=True, **style
            )
        visits = sorted({day for values in lines.values() for day in values})
        first, last = visits[0].toordinal(), visits[-1].toordinal()
        ticks = [
            (day.toordinal(), f"{day:%d %b %Y}") for day in dict.fromkeys((visits[0], visits[-1]))
        ]
        plot.getAxis("bottom").setTicks([ticks])
        room = max(1.0, (last - first) / 4)
        highest = max(max(values.values()) for values in lines.values())
        plot.setRange(
            xRange=(first - room, last + room), yRange=(0, 1.15 * highest or 1), padding=0.02
        )

    def _open(self, item: QTreeWidgetItem) -> None:
        if study_id := item.data(0, Qt.ItemDataRole.UserRole):
            self.host.show_study(study_id)
