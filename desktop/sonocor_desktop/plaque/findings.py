"""The measures of the selected mark, and what is still needed for the rest of them."""

from collections.abc import Callable

from PySide6.QtWidgets import QGridLayout, QScrollArea, QWidget

from sonocor.plaque import wording
from sonocor.plaque.calibration import is_doubtful, scale_at
from sonocor.plaque.parts import parts_of
from sonocor.plaque.state import Plaque
from sonocor_desktop.plaque.plots import Histogram, SubBands, TissueLegend
from sonocor_desktop.plaque.sketch import Sketch
from sonocor_desktop.widgets.panels import FactList, Tile, button, column, label, scrolling

_CELLS = {"Area": (0, 0), "Thickness": (0, 1), "GSM": (1, 0), "Raw median": (1, 0), "JBA": (1, 1)}
_WELCOME = (
    "Outline a plaque to measure it.\n\nOne click in its middle may be enough. With Assisted, "
    "click a few points on its edge: the "
    "line between them follows the picture.\n\nThe wheel zooms. Hold Space and drag to pan. Drag "
    "with the right button to change brightness and contrast, which alters no measure."
)


class Findings:
    """Two pages for the side panel. Both follow the sketch, drag by drag."""

    def __init__(
        self,
        sketch: Sketch,
        classifier: QWidget,
        propose: Callable[[], object],
        set_scale: Callable[[], object],
        confirm_scale: Callable[[], object],
    ) -> None:
        self._sketch = sketch
        self.tiles = {name: Tile(name) for name in _CELLS}
        self._figures = QWidget()
        grid = QGridLayout(self._figures)
        grid.setContentsMargins(0, 0, 0, 0)
        for name, (line, side) in _CELLS.items():
            grid.addWidget(self.tiles[name], line, side)
            grid.setColumnStretch(side, 1)
        self.histogram, self.legend, self.bands = Histogram(), TissueLegend(), SubBands()
        self.facts, self.features = FactList(), FactList()
        self.notes = label(role="warning", wrap=True)
        self.scale = label(role="muted", wrap=True)
        self._welcome = label(_WELCOME, "muted", wrap=True)
        self.normalise = button("Set the grey references", propose, "primary")
        self.set_scale = button("Set the scale from the ruler", set_scale)
        self.confirm_scale = button("Accept the file's scale…", confirm_scale)
        self.measures: QScrollArea = scrolling(
            self._welcome,
            self._figures,
            self.histogram,
            self.legend,
            self.facts,
            self.notes,
            column(self.normalise, self.set_scale, self.confirm_scale),
            self.scale,
        )
        self._basis = label(role="muted", wrap=True)
        heading = label("bior3.1 wavelet, one level", "heading")
        self.method = scrolling(classifier, heading, self._basis, self.bands, self.features)
        sketch.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        sketch, mark = self._sketch, self._sketch.mark
        measures = mark.measures if isinstance(mark, Plaque) else None
        points = parts_of(mark)[0].points if mark else ()
        scale = scale_at(sketch.image, sketch.state.calibration, points)
        notes = wording.image_notes(sketch.image, sketch.state)
        notes += wording.notes(mark) if mark else ()
        if sketch.state.remark and not (measures or sketch.state.walls):
            notes += (sketch.state.remark,)
        self.notes.setText("\n".join(notes))
        size = wording.pixel_size(scale.mm_per_px) if scale.mm_per_px else None
        self.scale.setText(f"{size}, {scale.note}." if size else f"No scale: {scale.note}.")
        for plot in (self.histogram, self.legend, self.bands):
            plot.show_reading(sketch.reading)
        if measures:
            for name, value, unit in wording.tiles(measures):
                self.tiles[name].show_value(value, unit)
            self.tiles["GSM"].setVisible(measures.gsm is not None)
            self.tiles["Raw median"].setVisible(measures.gsm is None)
            greys = "Normalised greys" if measures.references else "Raw greys"
            density = "at 20 pixels a millimetre" if size else "on the image's own pixels"
            self._basis.setText(f"{greys}, {density}.")
        else:
            self._basis.setText("Select or draw an outline.")
        facts = wording.details(measures) if measures else wording.mark_facts(mark) if mark else ()
        self.facts.show_facts((*facts, *(wording.loop_facts(sketch.state, mark) if mark else ())))
        self.features.show_facts(wording.wavelet_facts(measures) if measures else ())
        saved = sketch.plaque if mark and mark.name and not mark.proposed else None
        lacking = saved and not (saved.measures.references and saved.roi.lumen)
        for widget, shown in (
            (self._welcome, mark is None),
            (self._figures, measures),
            (self.histogram, measures),
            (self.bands, measures),
            (self.legend, measures and measures.tissue_shares),
            (self.notes, notes),
            (self.normalise, lacking and not sketch.proposal),
            (self.set_scale, not size),
            (self.confirm_scale, not size and is_doubtful(sketch.image)),
            (self.scale, size or not measures),
        ):
            widget.setVisible(bool(shown))
