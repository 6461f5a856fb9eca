"""The ways to rescue a trace, in a bar under the sonogram and in the menu."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSlider, QToolButton

from sonocor.doppler import edits
from sonocor.doppler.findings import Findings
from sonocor.doppler.state import DopplerState
from sonocor_desktop.doppler.sonogram_view import Pointer, SonogramView
from sonocor_desktop.doppler.tracer import Tracer
from sonocor_desktop.widgets.panels import STRETCH, label, row
from sonocor_desktop.workspace import Page

_THRESHOLD_STEP_DB = 2
_TOOLS = (
    (Pointer.STRETCH, "Choose a &stretch", "Stretch", "S", "Drag over the stretch to trace."),
    (Pointer.CAP, "&Cap the frequency", "Cap", "F", "Click just above the peaks."),
    (Pointer.BEATS, "&Mark beats", "Mark beats", "B", "Click each peak in turn; again to unmark."),
)


class RescueBar(QFrame):
    """It opens by itself on a trace that has failed or has been adjusted."""

    def __init__(self, page: Page, view: SonogramView, tracer: Tracer) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._page, self._view, self._tracer = page, view, tracer
        self._offered = False
        menu = page.menu.addMenu("Resc&ue the trace")
        add = partial(page.add_action, menu=menu)
        self.shown = add("Show the &tools", self._show, "U", checkable=True)
        self.tools = {}
        for pointer, text, short, key, hint in _TOOLS:
            action = self.tools[pointer] = add(
                text, partial(self._use, pointer), key, checkable=True
            )
            action.setIconText(short)
            action.setToolTip(f"{hint} ({key})")
            action.setData(hint)
        self.threshold = QSlider(Qt.Orientation.Horizontal)
        self.threshold.setTracking(False)
        self.threshold.setRange(-edits.THRESHOLD_DB, edits.THRESHOLD_DB)
        self.threshold.setSingleStep(_THRESHOLD_STEP_DB)
        self.threshold.setAccessibleName("Threshold")
        self.threshold.setToolTip("Higher keeps the trace to stronger sound.")
        self.threshold.setFixedWidth(110)
        steps = QSlider.SliderAction
        for text, step, key in (
            ("&Raise the threshold", steps.SliderSingleStepAdd, "H"),
            ("&Lower the threshold", steps.SliderSingleStepSub, "Shift+H"),
        ):
            add(text, partial(self.threshold.triggerAction, step), key)
        self.reset = add("Trace &automatically again", tracer.reset)
        self.reset.setIconText("Automatic")
        self._level = label(role="muted")
        self._level.setMinimumWidth(44)
        buttons = [QToolButton() for _ in range(len(_TOOLS) + 1)]
        for each, action in zip(buttons, (*self.tools.values(), self.reset), strict=True):
            each.setDefaultAction(action)
        slider = label("Threshold", "muted"), self.threshold, self._level
        self.setLayout(row(*buttons[:-1], STRETCH, *slider, STRETCH, buttons[-1], margin=6))
        self.hide()
        self._connect()

    def show_state(self, state: DopplerState, found: Findings) -> None:
        tracing = state.tracing
        adjusted = tracing != tracing.unadjusted()
        failed = found.status in ("no flow signal", "no beat in use") or found.withheld == "unclear"
        if (adjusted or failed) and not self._offered:
            self._offered = True
            self.shown.setChecked(True)
            self._show()
        self.reset.setEnabled(adjusted)
        self.threshold.blockSignals(True)
        self.threshold.setValue(round(tracing.threshold_db))
        self.threshold.blockSignals(False)
        self._level.setText(f"{tracing.threshold_db:+.0f} dB")

    def _connect(self) -> None:
        view, change = self._view, self._tracer.change
        view.pointer_changed.connect(self._show_pointer)
        view.stretch_chosen.connect(lambda *ends: change("Choose a stretch", stretch_s=ends))
        view.cap_chosen.connect(lambda cap: change("Cap the frequency", cap=cap))
        view.systole_marked.connect(self._tracer.mark_systole)
        self.threshold.valueChanged.connect(
            lambda level: change("Move the threshold", threshold_db=float(level))
        )

    def _use(self, pointer: Pointer) -> None:
        self._view.use(pointer if self.tools[pointer].isChecked() else Pointer.PLAIN)

    def _show_pointer(self) -> None:
        for pointer, action in self.tools.items():
            action.setChecked(pointer is self._view.pointer)
        if action_in_use := self.tools.get(self._view.pointer):
            self.shown.setChecked(True)
            self._show()
            self._page.host.tell(action_in_use.data())

    def _show(self) -> None:
        if not self.shown.isChecked() and self.isAncestorOf(self._page.focusWidget()):
            self._page.setFocus()
        self.setVisible(self.shown.isChecked())
        if not self.shown.isChecked() and self._view.pointer in self.tools:
            self._view.use(Pointer.PLAIN)
