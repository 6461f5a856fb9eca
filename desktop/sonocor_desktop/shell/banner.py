"""The strip above a study that says whose it is."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QSizePolicy

from sonocor.core.origin import Identity
from sonocor.study.worklist import Entry
from sonocor_desktop.widgets.panels import ElidedLabel, button, column, label, row, set_role


class Banner(QFrame):
    """Its buttons stand for menu entries, and are shown when those can be used."""

    def __init__(self, patient: QAction, add: list[QAction], report: QAction) -> None:
        super().__init__()
        self._actions = (patient, add[0], report)
        self.name = ElidedLabel("title")
        self.details = ElidedLabel("muted")
        self.badge = label(role="warning")
        self.badge.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._patient = button("", patient.trigger)
        self._add = QPushButton("Add to visit")
        menu = QMenu(self._add)
        menu.addActions(add)
        self._add.setMenu(menu)
        self._report = button("Report…", report.trigger, "primary")
        who = column(self.name, self.details, spacing=0)
        layout = row(who, self.badge, self._patient, self._add, self._report, spacing=8)
        layout.setStretch(0, 1)
        layout.setContentsMargins(14, 6, 12, 6)
        self.setLayout(layout)
        self.setProperty("role", "bar")

    def sizeHint(self) -> QSize:
        return QSize(600, 50)

    def show_study(self, entry: Entry, synthetic: bool) -> None:
        about = f"{entry.status.capitalize()} · {entry.day:%d %b %Y} · {entry.title}"
        badge = "In the bin" if entry.binned else "Synthetic data" * synthetic
        self.show_patient(entry.patient.identity, about, badge)

    def show_patient(self, identity: Identity, about: str, badge: str) -> None:
        self.name.setText(identity.display_name)
        self.details.setText("    |    ".join(filter(None, (identity.details, about))))
        self.badge.setText(badge)
        self.badge.setVisible(bool(badge))
        self._patient.setText("Patient…" if identity.known else "Enter patient details…")
        set_role(self._patient, "" if identity.known else "primary")
        set_role(self._report, "primary" if identity.known else "")
        buttons = (self._patient, self._add, self._report)
        for widget, action in zip(buttons, self._actions, strict=True):
            widget.setVisible(action.isEnabled())
