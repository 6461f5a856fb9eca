"""The strip above a study that says whose it is, and which exam it is part of."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QSizePolicy

from sonocor.core.origin import Identity
from sonocor.study.kinds import KINDS, WORKSHEET
from sonocor.study.worklist import STATUS_NAMES, Entry
from sonocor_desktop.widgets.narrow_choice import NarrowChoice
from sonocor_desktop.widgets.panels import ElidedLabel, button, column, label, row, set_role


@dataclass(frozen=True)
class BannerActions:
    patient: QAction
    details: QAction
    additions: Sequence[QAction]
    report: QAction
    worksheet: QAction
    bin: QAction


class Banner(QFrame):
    """Its buttons stand for menu entries, and are shown when those can be used."""

    study_chosen = Signal(str)

    def __init__(self, actions: BannerActions) -> None:
        super().__init__()
        self.name = ElidedLabel("title")
        self.details = ElidedLabel("muted")
        self.badge = label(role="warning")
        self.badge.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.sources = NarrowChoice("Source of this exam")
        self.sources.setFixedWidth(190)
        self.sources.view().setMinimumWidth(340)
        self.sources.setMaxVisibleItems(24)
        self.sources.activated.connect(lambda: self.study_chosen.emit(self.sources.currentData()))
        self._patient = button("", actions.patient.trigger)
        add = QPushButton("Add")
        add.setMenu(QMenu(add))
        add.menu().addActions(actions.additions)
        self._report = button("Report…", actions.report.trigger, "primary")
        self._unbin = button("Take it out", actions.bin.trigger, "link")
        back = button("‹ Worksheet", actions.worksheet.trigger, "link")
        self._buttons = {
            back: actions.worksheet,
            self._patient: actions.patient,
            button("Exam…", actions.details.trigger): actions.details,
            add: actions.additions[0],
            self._report: actions.report,
        }
        for each in (
            *self._buttons,
            self.sources,
            self._unbin,
        ):  # a click leaves the keys with the workspace
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        who = column(self.name, self.details, spacing=0)
        layout = row(who, self.badge, self._unbin, *self._buttons, spacing=8)
        layout.insertWidget(layout.indexOf(back) + 1, self.sources)
        layout.setStretch(0, 1)
        layout.setContentsMargins(14, 6, 12, 6)
        self.setLayout(layout)
        self.setProperty("role", "bar")
        self._listed: list[tuple[str, str]] = []

    def sizeHint(self) -> QSize:
        return QSize(600, 50)

    def show_study(self, entry: Entry, members: Sequence[Entry], synthetic: bool) -> None:
        exam = entry.exam
        about = f"{STATUS_NAMES[exam.status]} · {exam.day:%d %b %Y} · {exam.name}"
        if not entry.patient.identity.known:  # only its file tells it from the next such exam
            about += f" · {entry.title}" * (entry.title != exam.name)
        badge = "In the bin" if entry.binned else "Synthetic data" * synthetic
        shown = [each for each in members if KINDS[each.kind].has_screen]
        self.show_patient(entry.patient.identity, about, badge, shown)
        self._unbin.setVisible(entry.binned)
        self.sources.setCurrentIndex(self.sources.findData(entry.id))

    def show_patient(
        self, identity: Identity, about: str, badge: str = "", members: Sequence[Entry] = ()
    ) -> None:
        self.name.setText(identity.display_name)
        self.details.setText("    |    ".join(filter(None, (identity.details, about))))
        self.badge.setText(badge)
        self.badge.setVisible(bool(badge))
        self._unbin.hide()
        self._patient.setText("Patient…" if identity.known else "Enter patient details…")
        set_role(self._patient, "" if identity.known else "primary")
        set_role(self._report, "primary" if identity.known else "")
        for widget, action in self._buttons.items():
            widget.setVisible(action.isEnabled())
        self._list(members)

    def _list(self, members: Sequence[Entry]) -> None:
        listed = [
            (_name(each), each.id)
            for each in sorted(members, key=lambda each: each.kind != WORKSHEET)
        ]
        self.sources.setVisible(len(listed) > 1)
        if listed != self._listed:
            self._listed = listed
            self.sources.clear()
            for title, study_id in listed:
                self.sources.addItem(title, study_id)


def _name(entry: Entry) -> str:
    """What a source shows, and then what its file or a person has called it."""
    names = dict.fromkeys(filter(None, (entry.what, entry.title)))
    return " · ".join(names) + " (in the bin)" * entry.binned
