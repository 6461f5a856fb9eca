"""The scanner's knobs, under the sonogram."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QSlider

from sonocor.doppler.display import COLOUR_MAPS
from sonocor.doppler.state import Display, DopplerState
from sonocor_desktop.doppler.fields import Choice
from sonocor_desktop.widgets.panels import STRETCH, label, row

WALL_FILTERS = {"Hz": (50, 100, 150, 200, 300, 400), "cm/s": (2, 5, 10, 15, 20)}


class Controls(QFrame):
    """`previewed` follows a slider as it is dragged, and `display_chosen` its release."""

    previewed = Signal(object)
    display_chosen = Signal(object)
    wall_filter_chosen = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._display = Display()
        self.gain = self._slider("Gain", -24, 24)
        self.range = self._slider("Dynamic range", 12, 70)
        self.colours = Choice(
            "Colour map",
            [(name, name) for name in COLOUR_MAPS],
            lambda name: self.display_chosen.emit(replace(self._display, colours=name)),
        )
        self.wall_filter = Choice("Wall filter", (), self.wall_filter_chosen.emit)
        self.wall_filter.setMinimumContentsLength(6)
        self._levels = label(role="muted"), label(role="muted")
        for level in self._levels:
            level.setMinimumWidth(44)
        self.setLayout(
            row(
                *(label("Gain", "muted"), self.gain, self._levels[0]),
                *(label("Range", "muted"), self.range, self._levels[1], STRETCH),
                *(label("Wall filter", "muted"), self.wall_filter),
                *(label("Colours", "muted"), self.colours),
                margin=6,
            )
        )

    def show_state(self, state: DopplerState) -> None:
        self._display = display = state.display
        for slider, value in ((self.gain, display.gain_db), (self.range, display.range_db)):
            slider.blockSignals(True)
            slider.setValue(round(value))
            slider.blockSignals(False)
        self._levels[0].setText(f"{display.gain_db:+.0f} dB")
        self._levels[1].setText(f"{display.range_db:.0f} dB")
        self.colours.show_value(display.colours)
        unit, wall = state.trace.unit, state.tracing.wall_filter
        values = sorted({*WALL_FILTERS[unit], wall})
        self.wall_filter.offer((f"{value:.3g} {unit}", value) for value in values)
        self.wall_filter.show_value(wall)

    def _slider(self, name: str, low: int, high: int) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(low, high)
        slider.setSingleStep(2)
        slider.setAccessibleName(name)
        slider.setMinimumWidth(50)
        slider.setMaximumWidth(110)
        slider.valueChanged.connect(lambda: self._slid(slider))
        slider.sliderReleased.connect(lambda: self._slid(slider))
        return slider

    def _slid(self, slider: QSlider) -> None:
        display = replace(self._display, gain_db=self.gain.value(), range_db=self.range.value())
        (self.previewed if slider.isSliderDown() else self.display_chosen).emit(display)
