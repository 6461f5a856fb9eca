"""The Method panel: each step of the published classifiers, on a window that the user can move."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QSlider, QWidget

from sonocor.core.errors import explain
from sonocor.doppler.modality import classifier_inputs, clip_of
from sonocor.doppler.published.clip import CLIP_S, MAINS_HZ, Window, latest_start_s
from sonocor.doppler.published.methods import DEFAULT, NETWORKS
from sonocor.doppler.state import DopplerState
from sonocor.formats.sound import Sound
from sonocor_desktop.doppler import method_figures as figures
from sonocor_desktop.doppler.method_figures import Figure
from sonocor_desktop.doppler.method_plot import MethodPlot
from sonocor_desktop.jobs import JobRunner
from sonocor_desktop.widgets.panels import STRETCH, column, label, row

_STEPS_A_SECOND = 100
_SETTLE_MS = 250
"""A run of key presses or a drag becomes one edit, this long after it ends."""


class Step(StrEnum):
    SPECTRUM = "Spectrum"
    COEFFICIENTS = "Coefficients"
    OUTPUT = "Network output"
    MODES = "Empirical modes"
    EIGENVALUES = "Eigenvalues"


@dataclass(frozen=True)
class _Shown:
    """`inputs` are the parts of the state that a figure depends on."""

    sound: Sound | None = None
    model: Path | None = None
    inputs: object = ()
    state: DopplerState = field(default_factory=DopplerState, compare=False)

    def figure(self, step: Step, network: str) -> Figure:
        if self.sound is None:
            return Figure("The published methods need sound, and this study has none.")
        clip = clip_of(self.sound, self.state)
        match step:
            case Step.SPECTRUM:
                return figures.spectrum(clip)
            case Step.COEFFICIENTS:
                return figures.coefficients(clip, NETWORKS[network])
            case Step.OUTPUT:
                return figures.network_output(clip, self.model)
            case Step.MODES:
                return figures.modes(clip, self.state.window.start_s)
            case Step.EIGENVALUES:
                return figures.eigenvalues(clip)


class MethodPanel(QWidget):
    """It computes only while it is visible. A move of the window is emitted, not kept."""

    window_changed = Signal(object)

    def __init__(self, jobs: JobRunner) -> None:
        super().__init__()
        self._jobs = jobs
        self._shown = _Shown()
        self._asked: tuple[_Shown, Step, str] | None = None
        self.figure = Figure("")
        self._room = column()
        self.caption = label(role="muted", wrap=True)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.caption.setMinimumHeight(3 * self.fontMetrics().lineSpacing())

        self.start = QDoubleSpinBox(suffix=" s", singleStep=0.1)
        self.start.setKeyboardTracking(False)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setSingleStep(_STEPS_A_SECOND // 10)
        self.slider.setPageStep(_STEPS_A_SECOND)
        self.mains, self.step, self.network = QComboBox(), QComboBox(), QComboBox()
        for control, name in (
            (self.start, "Window start"),
            (self.slider, "Window start"),
            (self.mains, "Mains notch"),
            (self.step, "Step of the method"),
            (self.network, "Network"),
        ):
            control.setAccessibleName(name)
        for hz in MAINS_HZ:
            self.mains.addItem(f"{hz} Hz notch", hz)
        self.step.addItems(list(Step))
        for key, network in NETWORKS.items():
            self.network.addItem(network.title, key)
        self.network.setCurrentText(DEFAULT.title)
        self.setLayout(
            column(
                row(label(f"{CLIP_S:g} s from", "muted"), self.start, STRETCH, self.mains),
                self.slider,
                row(self.step, self.network),
                self._room,
                self.caption,
            )
        )

        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settled.timeout.connect(self._commit)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderReleased.connect(self._settled.start)
        self.start.valueChanged.connect(self._moved)
        self.mains.currentIndexChanged.connect(self._moved)
        self.step.currentIndexChanged.connect(self._update)
        self.network.currentIndexChanged.connect(self._update)

    @cached_property
    def plot(self) -> MethodPlot:
        """Built when it is first seen, as it takes a third of the time to build the workspace."""
        plot = MethodPlot()
        self._room.addWidget(plot)
        return plot

    def show_sound(self, sound: Sound | None, state: DopplerState, model: Path | None) -> None:
        """`model` is the one whose verdict is on screen, if any."""
        window = state.window
        moved = (sound, window) != (self._shown.sound, self._shown.state.window)
        self._shown = _Shown(sound, model, classifier_inputs(state), state)
        latest = latest_start_s(sound) if sound else 0.0
        for control in (self.start, self.slider):
            control.setEnabled(latest > 0)
        for choice in (self.mains, self.step):
            choice.setEnabled(sound is not None)
        if moved:
            self.slider.setMaximum(round(latest * _STEPS_A_SECOND))
            self.start.setMaximum(latest)
            self.start.setValue(window.start_s)
            self.mains.setCurrentIndex(self.mains.findData(window.mains_hz))
            self._settled.stop()
        self._update()

    def showEvent(self, event: QShowEvent) -> None:
        self.plot.draw(self.figure)
        self._update()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self.plot.draw(self.figure)

    def _slid(self, value: int) -> None:
        self.start.setValue(value / _STEPS_A_SECOND)

    def _moved(self) -> None:
        self.slider.setValue(round(self.start.value() * _STEPS_A_SECOND))
        self._settled.start()

    def _commit(self) -> None:
        window = Window(self.start.value(), self.mains.currentData())
        if window != self._shown.state.window and not self.slider.isSliderDown():
            self.window_changed.emit(window)

    def _update(self) -> None:
        step = Step(self.step.currentText())
        self.network.setVisible(step is Step.COEFFICIENTS)
        shown, _, network = asked = self._shown, step, self.network.currentData()
        if asked == self._asked or not self.isVisible():
            return
        self._asked = asked
        self.caption.setText("Working…")
        self._jobs.start(
            "",
            lambda progress: shown.figure(step, network),
            self._draw,
            failed=lambda error: self._draw(Figure(explain(error))),
            owner=self,
            key="figure",
        )

    def _draw(self, figure: Figure) -> None:
        self.figure = figure
        self.plot.draw(figure)
        self.caption.setText(figure.caption)
