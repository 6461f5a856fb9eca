"""The vessel, the calibration and the measurements."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QMenu, QPushButton, QWidget

from sonocor.core.anatomy import PROTOCOL, SITES, Site
from sonocor.doppler import edits, wording
from sonocor.doppler.findings import EDV, PI, PSV, RI, Findings
from sonocor.doppler.state import DopplerState
from sonocor_desktop.doppler.fields import Choice, NumberField, optional
from sonocor_desktop.widgets.panels import (
    STRETCH,
    FactList,
    Notice,
    Tile,
    button,
    column,
    label,
    row,
)

_LEGEND = "Medians of the beats in use, with the range of their middle half."
_SITES = [
    site
    for whole in SITES
    for site in (whole, *(part for part in PROTOCOL if part.segment and part.whole == whole))
]


class FindingsPanel(QWidget):
    def __init__(
        self,
        notes: tuple[str, ...],
        presets: QMenu,
        set_site: Callable[[Site | None], object],
        set_probe: Callable[[float | None, float | None], object],
        mark_strip: Callable[[], object],
    ) -> None:
        super().__init__()
        self._notes = notes
        self.site = Choice("Vessel", optional(_SITES), set_site)
        self.f0 = NumberField("Probe frequency in MHz", 44, step=0.5)
        self.angle = NumberField("Beam angle in degrees", 40, step=1)
        self.f0.setToolTip(
            "The frequency that the probe sends, {:g} to {:g} MHz".format(*edits.F0_MHZ)
        )
        self.angle.setToolTip("The angle between the beam and the flow. Up and Down change it.")
        for field in (self.f0, self.angle):
            field.entered.connect(lambda: set_probe(self.f0.value, self.angle.value))
        preset = QPushButton("Probe")
        preset.setMenu(presets)
        preset.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._probe = QWidget()
        self._probe.setLayout(
            row(preset, self.f0, label("MHz"), STRETCH, label("Angle"), self.angle, label("°"))
        )
        self._scale, self._legend = Notice(), Notice()
        self.warning = Notice()
        self.mark = button("Mark the spectrum…", mark_strip, "primary")
        self.tiles = {quantity: Tile(quantity.short_name) for quantity in (PSV, EDV, RI, PI)}
        grid = QGridLayout()
        for place, tile in enumerate(self.tiles.values()):
            grid.addWidget(tile, *divmod(place, 2))
            grid.setColumnStretch(place % 2, 1)
        self.facts = FactList()
        vessel = row(label("Vessel"), self.site)
        vessel.setStretch(1, 1)
        parts = (
            vessel,
            self._probe,
            self._scale,
            self.warning,
            self.mark,
            grid,
            self.facts,
            self._legend,
        )
        self.setLayout(column(*parts, spacing=8))
        self.mark.hide()

    def show_state(self, state: DopplerState, found: Findings) -> None:
        if state.site and state.site not in _SITES:
            self.site.offer(optional((*_SITES, state.site)))
        self.site.show_value(state.site)
        self.f0.show_value(state.f0_mhz)
        self.angle.show_value(state.angle_deg)
        self._probe.setVisible(state.trace.unit == "Hz")
        own_scale = state.trace.unit != "Hz" and state.tracing.strip is not None
        self._scale.say(f"Velocities are on {wording.calibration(state)}." * own_scale)
        self._legend.say(_LEGEND * bool(found.medians))
        self.warning.say("\n".join([*wording.warnings(state, found), *self._notes]), "warning")
        self.mark.setVisible(found.status == "not marked")
        for quantity, tile in self.tiles.items():
            tile.show_value(
                quantity.text(found.medians.get(quantity), state), quantity.unit_in(state)
            )
        self.facts.show_facts(wording.measured(state, found))
