"""The plaque workspace: tools above, the image in the middle, findings on the right."""

from functools import partial

# The first outline needs these, and this module is imported off the window's thread.
import pywt  # noqa: F401
import scipy.ndimage  # noqa: F401
from PySide6.QtWidgets import QTabWidget

from sonocor.core.classification import Classification
from sonocor.formats.image import Image
from sonocor.plaque import edits
from sonocor.plaque.published import METHODS
from sonocor.plaque.state import PlaqueState
from sonocor_desktop.models.classifier_panel import ClassifierPanel
from sonocor_desktop.plaque.assistant import Assistant
from sonocor_desktop.plaque.canvas import Canvas
from sonocor_desktop.plaque.cine import Cine
from sonocor_desktop.plaque.commands import Commands
from sonocor_desktop.plaque.findings import Findings
from sonocor_desktop.plaque.guidance import Guidance
from sonocor_desktop.plaque.mark_list import MarkList
from sonocor_desktop.plaque.sketch import Sketch
from sonocor_desktop.widgets.panels import column, frame, row
from sonocor_desktop.workspace import Host, Workspace

_PANEL_PX = 324


class PlaqueWorkspace(Workspace[Image, PlaqueState]):
    def __init__(self, host: Host, source: Image) -> None:
        super().__init__(host, "&Plaque", source)
        self.sketch = sketch = Sketch(source, self.edit)
        self.canvas = canvas = Canvas(sketch)
        self.cine = Cine(sketch, host.jobs)
        self.guidance = Guidance(canvas)
        self.assistant = Assistant(self, canvas)
        self.marks = MarkList(sketch, self.cine.select, self.assistant.compare)
        self.classifier = ClassifierPanel(self, METHODS)
        self.tabs = QTabWidget()
        self.commands = Commands(
            self, canvas, self.assistant, self.cine, self.tabs, self.marks.name
        )
        self.findings = Findings(
            sketch,
            self.classifier,
            self.commands.propose,
            partial(canvas.use, self.commands.toolbox.ruler),
            self.commands.accept_scale.trigger,
        )
        self._classified: object = ()
        self._opened = False
        self._lay_out()

        canvas.pressed.connect(self.cine.stop)
        canvas.refused.connect(self.guidance.complain)
        canvas.tool_changed.connect(self._show_tool)
        self.classifier.classified.connect(self._record)
        sketch.changed.connect(self._follow)
        self.retheme()
        canvas.use(canvas.editor)
        self._follow()

    def refresh(self) -> None:
        if self.state is None:
            return
        self.cine.stop()
        if self.canvas.tool.busy:
            self.canvas.abandon()
        rescaled = self.state.calibration != self.sketch.state.calibration
        self.sketch.show_state(self.state)
        if rescaled or not self._opened:
            self.cine.prepare()
        if not (self._opened or self.state.marks):
            self.canvas.use(self.commands.toolbox.assisted)
        self._opened = True

    def retheme(self) -> None:
        self.commands.retheme()

    def release(self) -> None:
        self.cine.stop()

    def _lay_out(self) -> None:
        self.tabs.addTab(self.findings.measures, "Measures")
        self.tabs.addTab(self.findings.method, "Method")
        self.marks.setContentsMargins(12, 8, 12, 0)
        side = column(self.marks, self.tabs, spacing=2)
        side.setStretch(1, 1)
        panel = frame(side)
        panel.setFixedWidth(_PANEL_PX)
        middle = frame(column(self.canvas, self.cine, self.guidance, spacing=0))
        self.setLayout(column(self.commands.bar, row(middle, panel, spacing=1), spacing=0))
        self.cine.setVisible(self.source.frame_count > 1)
        self.setFocusProxy(self.canvas)

    def _follow(self) -> None:
        self.commands.follow(self.state is not None)
        sketch, plaque = self.sketch, self.sketch.plaque
        if plaque and plaque.proposed:
            plaque = None
        if plaque is not self._classified and (plaque is None or sketch.mark is plaque):
            self._classified = plaque
            patch = sketch.reading.patch if plaque and sketch.reading else None
            self.classifier.show_case(patch, plaque.classification if plaque else None)

    def _show_tool(self) -> None:
        self.guidance.show_hint(self.commands.current.hint)
        self.canvas.setFocus()

    def _record(self, classification: Classification | None) -> None:
        self.edit(edits.record(self.sketch.selected, classification))
