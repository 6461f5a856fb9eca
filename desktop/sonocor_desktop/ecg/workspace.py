"""The screen of one ECG."""

import textwrap
from datetime import date
from html import escape

from PySide6.QtWidgets import QFrame

from sonocor.ecg.state import EcgState
from sonocor.formats.recording import Recording
from sonocor.study.editor import Editor
from sonocor_desktop.ecg.controls import Controls
from sonocor_desktop.ecg.desk import Desk, MakeEdit
from sonocor_desktop.ecg.findings_panel import Headlines
from sonocor_desktop.ecg.parts import Parts
from sonocor_desktop.ecg.review_flow import ReviewFlow
from sonocor_desktop.ecg.side import Side
from sonocor_desktop.ecg.stage import Stage
from sonocor_desktop.widgets.panels import column, label, row
from sonocor_desktop.workspace import Host, Workspace

_SIDE_PX = 330


class EcgWorkspace(Workspace[Recording, EcgState]):
    def __init__(self, host: Host, source: Recording) -> None:
        super().__init__(host, "EC&G", source)
        self.desk = desk = Desk(self, source, host.jobs, self.do, self._was_signed)
        # From the top down, as Qt styles every widget again each time its parent is moved.
        beside = QFrame(self)
        beside.setProperty("role", "panel")
        beside.setFixedWidth(_SIDE_PX)
        self.stage = Stage(self, desk)
        self.flow = ReviewFlow(desk, self.stage)
        self.headlines, self.side = Headlines(desk), Side(beside, self.flow, self._set_day)
        notes = label(textwrap.shorten(" ".join(source.origin.notes), 140), "warning", wrap=True)
        notes.setContentsMargins(8, 0, 8, 0)
        notes.setToolTip(f"<qt>{escape(' '.join(source.origin.notes))}</qt>")
        beside.setLayout(column(self.headlines, notes, self.side, spacing=2))
        notes.setVisible(bool(source.origin.notes))
        self.setLayout(row(self.stage, beside, spacing=1))
        self.setFocusProxy(self.stage.trace)
        self.controls = Controls(Parts(self, desk, self.stage, self.side, self.flow))
        self.flow.report_wanted.connect(host.open_report)

    def refresh(self) -> None:
        self.side.setEnabled(self.state is not None)
        self.desk.show_state(self.state, self.history.day)

    def retheme(self) -> None:
        self.controls.retheme()
        self.desk.restyle()

    def do(self, make: MakeEdit) -> bool:
        """Make an edit from the present state and say so. False if the engine refused it."""

        def apply(editor: Editor) -> None:
            edit = make(editor.study.state)
            editor.apply(edit)
            self.host.tell(edit.description)

        before = self.state
        self.change(apply)
        return self.state is not before

    def _was_signed(self) -> bool:
        return bool(self.editor and self.host.store.reports.of_study(self.editor.study.id))

    def _set_day(self, day: date) -> None:
        self.amend("Date the exam by its start", day=day)
