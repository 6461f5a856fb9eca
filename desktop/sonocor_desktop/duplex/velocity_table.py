"""Both sides' velocities, site by site. Each site's key also labels the picture in view."""

from collections.abc import Callable
from functools import partial
from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from sonocor.core.anatomy import PROTOCOL, SITES, Side, Site
from sonocor.doppler.duplex import edits, wording
from sonocor.doppler.duplex.edits import SheetEdit
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.readings import Reading, Source, in_order, row_of
from sonocor_desktop.doppler.fields import NumberField
from sonocor_desktop.widgets.panels import label, set_role

Apply = Callable[[Callable[[], SheetEdit]], object]
"""Makes an edit and applies it, or tells the user why it cannot be made."""

KEYS = dict(zip(PROTOCOL, "1234567890QWERTYUIOP", strict=True))
"""The keyboard's top row is the right side, and the row below it the left."""

_ROW_PX = 23
_COMPACT = """
QLineEdit { padding: 0 3px }
QToolButton { padding: 0; font-size: 11px }
QToolButton[role="card"]:!checked { border-color: palette(mid); border-radius: 4px }
"""
_FIELDS = (("PSV", 50), ("EDV", 50), ("Angle", 36))
_MARKS = {Source.REPORT: "SR", Source.TYPED: "Typed"}
_ARROWS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Cells:
    """One site: its key, its three values, and where they came from."""

    def __init__(self, table: "VelocityTable", site: Site, apply: Apply) -> None:
        self._site, self._apply = site, apply
        self._reading = Reading()
        self.key = QToolButton()
        self.key.setText(KEYS.get(site, ""))
        self.key.setCheckable(True)
        self.key.setEnabled(site in KEYS)
        self.key.setToolTip(f"Label the picture as {site}")
        self.key.clicked.connect(lambda: table.labelled.emit(site))
        self.source = QToolButton()
        self.source.clicked.connect(lambda: table.followed.emit(self._reading.picture))
        self.fields = [NumberField(f"{site} {name}", width) for name, width in _FIELDS]
        for field in self.fields:
            field.entered.connect(self._type)
        for each, name, width in ((self.key, "key", 22), (self.source, "source", 40)):
            each.setAccessibleName(f"{site} {name}")
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            each.setFixedWidth(width)
        self.key.setProperty("role", "card" * (site in KEYS))
        self.widgets: tuple[QWidget, ...] = (self.key, *self.fields, self.source)
        for widget in self.widgets:
            widget.setFixedHeight(_ROW_PX)

    def show(self, reading: Reading | None) -> None:
        self._reading = shown = reading or Reading()
        values = shown.psv_cm_s, shown.edv_cm_s, shown.angle_deg
        for field, value in zip(self.fields, values, strict=True):
            field.show_value(value and round(value, 1))
        mark = f"#{shown.picture.number}" if shown.picture else _MARKS.get(shown.source, "")
        self.source.setText(f"{mark}{' !' * bool(shown.warnings)}" if reading else "")
        set_role(self.source, "warning" * bool(shown.warnings))
        notes = filter(None, (wording.SOURCES[shown.source], *shown.warnings, shown.remark))
        self.source.setToolTip(f"<p>{escape('; '.join(notes))}</p>" if reading else "")

    def _type(self) -> None:
        """With both velocities emptied, the exam's own values come back."""
        psv, edv, angle = (field.value for field in self.fields)
        emptied = psv is None and edv is None
        typing = partial(edits.type_values, self._site, psv, edv, angle)
        self._apply(partial(edits.clear, self._site) if emptied else typing)


class VelocityTable(QWidget):
    """A whole common or internal carotid has a row only while some value names no segment."""

    labelled = Signal(object)
    followed = Signal(object)

    def __init__(self, apply: Apply) -> None:
        super().__init__()
        sites = sorted({*SITES, *PROTOCOL}, key=in_order)
        self.cells = {site: Cells(self, site, apply) for site in sites}
        places = [site for site in sites if site.side is Side.RIGHT]
        self._names = {
            place: label(wording.place(place).replace("proximal", "prox")) for place in places
        }
        self.setStyleSheet(_COMPACT)
        grid = QGridLayout(self)
        grid.setContentsMargins(10, 4, 4, 4)
        grid.setSpacing(2)
        centred = Qt.AlignmentFlag.AlignHCenter
        for first, side in zip((1, 6), Side, strict=True):
            grid.addWidget(label(f"{side}, cm/s", "heading"), 0, first + 1, 1, 3, centred)
            for offset, name in enumerate(("Key", *(name for name, _ in _FIELDS), "From")):
                grid.addWidget(label(name, "muted"), 1, first + offset, centred)
            for line, place in enumerate(places, 2):
                for offset, widget in enumerate(self._at(side, place).widgets):
                    grid.addWidget(widget, line, first + offset)
        for line, place in enumerate(places, 2):
            grid.addWidget(self._names[place], line, 0)
        grid.setColumnStretch(0, 1)
        grid.setRowStretch(grid.rowCount(), 1)

    def show_exam(self, exam: DuplexExam) -> None:
        for site, cells in self.cells.items():
            cells.show(exam.rows.get(site))
        for place, name in self._names.items():
            if place not in PROTOCOL:
                needed = any(Site(side, place.vessel) in exam.rows for side in Side)
                for widget in (name, *(w for side in Side for w in self._at(side, place).widgets)):
                    widget.setVisible(needed)

    def mark(self, site: Site | None) -> None:
        """Show which site the picture in view has."""
        for each, cells in self.cells.items():
            cells.key.setChecked(site is not None and each == row_of(site))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter goes from a PSV to its EDV and on to the next PSV, and the arrows up and down."""
        rows = [cells.fields for cells in self.cells.values() if cells.fields[0].isVisible()]
        places: dict[QWidget, tuple[int, int]] = {
            field: (r, c) for r, fields in enumerate(rows) for c, field in enumerate(fields)
        }
        key, here = Qt.Key(event.key()), self.focusWidget()
        if key not in (*_ARROWS, *_ENTER) or here not in places:
            super().keyPressEvent(event)
            return
        row, column = places[here]
        if key in _ARROWS:
            row += _ARROWS[key]
        else:
            row, column = (row + 1, 0) if column else (row, 1)
        if 0 <= row < len(rows):
            rows[row][column].setFocus(Qt.FocusReason.TabFocusReason)

    def _at(self, side: Side, place: Site) -> Cells:
        return self.cells[Site(side, place.vessel, place.segment)]
