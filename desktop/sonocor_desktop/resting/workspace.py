"""The screen of a short ECG. Its last tab holds the Holter screen, for beats and rhythm."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTabBar

from sonocor.core.edit import Edit
from sonocor.ecg import modality
from sonocor.ecg.resting import edits
from sonocor.ecg.resting.comparison import Comparison, with_previous
from sonocor.ecg.resting.reading import read
from sonocor.ecg.resting.sheet import Sheet
from sonocor.ecg.state import EcgState
from sonocor.formats.recording import Recording
from sonocor.study.editor import Editor
from sonocor_desktop.ecg.desk import MakeEdit
from sonocor_desktop.ecg.workspace import EcgWorkspace
from sonocor_desktop.resting.controls import Controls, Hooks
from sonocor_desktop.resting.side import Side
from sonocor_desktop.resting.stage import Stage, View
from sonocor_desktop.widgets.panels import STRETCH, button, column, frame, row
from sonocor_desktop.workspace import Host, Workspace

_TABS = ("Leads", "Median beat", "Compare", "Beats and rhythm")


def ecg_workspace(host: Host, source: Recording) -> Workspace[Recording, EcgState]:
    return (RestingWorkspace if modality.is_short(source) else EcgWorkspace)(host, source)


class _Rhythm(EcgWorkspace):
    def do(self, make: MakeEdit) -> bool:
        return super().do(lambda state: edits.followed(self.source, make(state)))


class RestingWorkspace(Workspace[Recording, EcgState]):
    """A study that was stored without measurements opens on the last tab, as it was."""

    def __init__(self, host: Host, source: Recording) -> None:
        super().__init__(host, "EC&G", source)
        self.stage, self.side = Stage(source), Side(source)
        self.rhythm: EcgWorkspace | None = None
        self._comparison: Comparison | None = None
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.measure = button("Measure and read this ECG", self._measure, "primary")
        bar = row(self.tabs, STRETCH, self.measure, spacing=2)
        bar.setContentsMargins(4, 0, 4, 0)
        own = frame(row(self.stage, self.side, spacing=1), "")
        self._pages = QStackedWidget()
        self._pages.addWidget(own)
        self.setLayout(column(frame(bar, "bar"), self._pages, spacing=0))

        hooks = Hooks(lambda: self.state, self.do, self._stack, lambda: self._comparison)
        self.controls = Controls(own, self.menu, bar, self.stage, self.side, hooks)
        self.menu.addSeparator()
        for view, name in enumerate(_TABS):
            self.tabs.addTab(name)
            show = partial(self.tabs.setCurrentIndex, view)
            self.controls.actions.add(self.menu, name, show, f"F{view + 5}", within=self)
        self.controls.actions.add(
            self.menu, self.measure.text(), self._measure, (), self._unmeasured, within=self
        )
        self.tabs.currentChanged.connect(self._turn)
        self.stage.beat.dragged.connect(self._preview)
        self.side.statements.itemSelectionChanged.connect(self._show_statement)
        self.setFocusProxy(self.stage.leads)
        self.refresh()

    def attach(self, editor: Editor) -> None:
        if self.rhythm:
            self.rhythm.attach(editor)
        super().attach(editor)
        if (
            self.state
            and self.state.resting
            and (waiting := read(self.state, self.history).waiting)
        ):
            self.side.statements.choose(waiting[0].code)

    def refresh(self) -> None:
        state = self.state
        self.measure.setVisible(self._unmeasured())
        self.side.setEnabled(state is not None)
        for view in View.LEADS, View.MEDIAN, View.COMPARE:
            self.tabs.setTabEnabled(view, not self._unmeasured())
        if state and state.resting:
            reading = read(state, self.history)
            compared_id = self._compared_id
            self._comparison = with_previous(reading, self.history)
            if self._compared_id != compared_id:
                self.stage.stacked = None
            self.side.show_reading(reading, self._comparison)
            self.stage.show_reading(state, reading, self._comparison)
            self._light()
        self.stage.show_leads(state)
        if self.rhythm:
            self.rhythm.refresh()
        self.controls.update(View(self.tabs.currentIndex()))

    def retheme(self) -> None:
        if self.rhythm:
            self.rhythm.retheme()

    def release(self) -> None:
        if self.rhythm:
            self.rhythm.release()

    def do(self, edit: Edit[EcgState]) -> None:
        before = self.state
        self.edit(edits.followed(self.source, edit))
        if self.state is not before:
            self.host.tell(edit.description)

    @property
    def _compared_id(self) -> str | None:
        return self._comparison.study.id if self._comparison else None

    def _unmeasured(self) -> bool:
        return self.state is not None and self.state.resting is None

    def _measure(self) -> None:
        self.do(edits.measure(self.source))
        if not self._unmeasured():
            self.tabs.setCurrentIndex(View.LEADS)

    def _turn(self, view: int) -> None:
        if view == View.RHYTHM:
            self._pages.setCurrentWidget(self._rhythm())
        else:
            self._pages.setCurrentIndex(0)
            self.stage.setCurrentIndex(view)
        shown = self.rhythm if view == View.RHYTHM else self.stage.currentWidget()
        assert shown is not None
        self.setFocusProxy(shown)
        shown.setFocus()
        self.controls.update(View(view))

    def _rhythm(self) -> EcgWorkspace:
        """Built when first asked for, as most resting ECGs never need it."""
        if self.rhythm is None:
            self.rhythm = _Rhythm(self.host, self.source)
            self.rhythm.menu.setTitle("In Beats and &rhythm")
            self.menu.addMenu(self.rhythm.menu)
            self._pages.addWidget(self.rhythm)
            self.rhythm.edited.connect(self.refresh)
            self.rhythm.edited.connect(self.edited)
            if self.editor:
                self.rhythm.attach(self.editor)
        return self.rhythm

    def _preview(self, name: str, ms: float) -> None:
        """What dropping the mark here would give. Nothing is saved."""
        assert self.state is not None
        reading = read(edits.move_mark(name, ms).apply(self.state), self.history)
        self.side.show_reading(reading, self._comparison)
        self.stage.show_amplitudes(reading)

    def _light(self) -> None:
        chosen = self.side.statements.current
        self.stage.light(chosen.leads if chosen else ())

    def _show_statement(self) -> None:
        self._light()
        if (chosen := self.side.statements.current) and chosen.episodes:
            self.stage.leads.show_time(chosen.episodes[0].start_s)

    def _stack(self) -> None:
        """The earlier recording is read only now, and off the window's thread."""

        def show(paper: Sheet | None) -> None:
            self.stage.stacked = paper
            self.tabs.setCurrentIndex(View.LEADS)
            self.refresh()

        if self.stage.stacked or self._comparison is None:
            show(None)
            return
        study = self._comparison.study
        self.host.jobs.start(
            "Reading the previous ECG",
            lambda _: Sheet(study.source(), study.state),
            show,
            owner=self,
        )
