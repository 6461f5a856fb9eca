"""Each lead's median beat in a panel of its own, over the previous ECG's."""

from collections.abc import Collection

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from sonocor.ecg.resting.panels import PANEL_MM, Panels
from sonocor.ecg.resting.state import Resting
from sonocor_desktop import theme
from sonocor_desktop.ecg import ink
from sonocor_desktop.resting.paper import Paper, earlier_colour

_COLUMNS = (4, 6)


class OverlayView(Paper):
    """In whichever number of columns draws the beats larger."""

    def __init__(self) -> None:
        super().__init__("The median beat of each lead")
        self.lit: Collection[str] = ()
        self._choices = [Panels((), PANEL_MM, 0)]

    def show_beats(self, resting: Resting, earlier: Resting | None) -> None:
        self._choices = [Panels.of(resting, earlier, columns) for columns in _COLUMNS]
        self.update()

    @property
    def panels(self) -> Panels:
        return max(self._choices, key=self._scale)

    @property
    def px_per_mm(self) -> float:
        return self._scale(self.panels)

    def _scale(self, panels: Panels) -> float:
        return min(self.width() / panels.width_mm, self.height() / max(panels.height_mm, 1))

    def draw(self, painter: QPainter, shown: QRectF) -> None:
        scale, colours, panels = self.px_per_mm, theme.colours(), self.panels
        spare_mm = self.width() / scale - panels.width_mm, self.height() / scale - panels.height_mm
        painter.translate(*(5 * scale * max(mm // 10, 0) for mm in spare_mm))
        for panel in panels.panels:
            colour = colours.accent if panel.lead in self.lit else colours.text
            if panel.earlier_mm is not None:
                ink.curve(painter, panel.x_mm * scale, panel.earlier_mm * scale, earlier_colour())
            ink.curve(painter, panel.x_mm * scale, panel.y_mm * scale, colour)
            place = (panel.left_mm + 1) * scale, (panel.baseline_mm - 5) * scale
            ink.text(painter, *place, panel.lead, colour, size=12, bold=True)
