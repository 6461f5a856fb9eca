"""The rest of the protocol: what the clinician sees and measures on each side."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QCompleter, QGridLayout, QLineEdit, QWidget

from sonocor.core.anatomy import Side
from sonocor.doppler.duplex import edits
from sonocor.doppler.duplex.criteria import Criteria, Grade
from sonocor.doppler.duplex.edits import SheetEdit
from sonocor.doppler.duplex.worksheet import (
    Direction,
    Observations,
    Patency,
    Surface,
    Texture,
    Worksheet,
)
from sonocor_desktop.doppler.fields import Choice, NumberField, optional
from sonocor_desktop.duplex.velocity_table import Apply
from sonocor_desktop.widgets.panels import label

_USUAL_LIMITS = (
    "Acoustic shadow from calcified plaque",
    "High bifurcation",
    "Tortuous vessels",
    "Deep vessels",
    "The patient could not keep still",
    "Irregular rhythm",
    "A dressing or line is in the way",
)


class SideFields:
    def __init__(self, side: Side, apply: Apply) -> None:
        self._side, self._apply = side, apply
        self._override: Grade | None = None
        self.named: dict[str, QWidget] = {}
        self.texture = self._choice("Plaque", optional(Texture), edits.say_texture)
        self.surface = self._choice("Surface", optional(Surface), edits.say_surface)
        self.reduction = self._number("Diameter reduction, %", edits.say_reduction)
        self.distal = self._choice("Distal ICA", optional(Patency), edits.say_distal)
        self.vertebral = self._choice("Vertebral flow", optional(Direction), edits.say_vertebral)
        self.arm = self._number("Arm, systolic mmHg", edits.say_arm)
        self.override = self._choice("Grade", optional(Grade, "By the criteria"), self._overriding)
        self.reason = self.named["Why"] = QLineEdit(maxLength=300)
        self.reason.setAccessibleName(f"{side} reason for the grade")
        self.reason.editingFinished.connect(
            lambda: apply(partial(self._overriding, side, self._override))
        )

    def show(self, said: Observations) -> None:
        self._override = said.override
        self.texture.show_value(said.texture)
        self.surface.show_value(said.surface)
        self.reduction.show_value(said.reduction_percent)
        self.distal.show_value(said.distal)
        self.vertebral.show_value(said.vertebral)
        self.arm.show_value(said.arm_mmhg)
        self.override.show_value(said.override)
        self.override.setEnabled(said.seen is not None)
        self.reason.setEnabled(said.override is not None)
        _show_text(self.reason, said.override_reason)

    def _overriding(self, side: Side, grade: Grade | None) -> SheetEdit:
        self.reason.setModified(False)
        return edits.override(side, grade, self.reason.text())

    def _choice(
        self, name: str, options: list[tuple[str, Any]], edit: Callable[[Side, Any], SheetEdit]
    ) -> Choice:
        def chosen(value: Any) -> None:
            self._apply(partial(edit, self._side, value))

        field = self.named[name] = Choice(f"{self._side}: {name}", options, chosen)
        return field

    def _number(self, name: str, edit: Callable[[Side, float | None], SheetEdit]) -> NumberField:
        field = self.named[name] = NumberField(f"{self._side}: {name}")
        field.entered.connect(lambda: self._apply(partial(edit, self._side, field.value)))
        return field


class FindingsForm(QWidget):
    def __init__(self, apply: Apply, grade_by: Callable[[Criteria], object]) -> None:
        super().__init__()
        self._apply = apply
        self.sides = {side: SideFields(side, apply) for side in Side}
        self.limits = QLineEdit(placeholderText="None", maxLength=300)
        self.limits.setAccessibleName("Technical limits")
        suggestions = QCompleter(list(_USUAL_LIMITS), self.limits)
        suggestions.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        suggestions.setFilterMode(Qt.MatchFlag.MatchContains)
        self.limits.setCompleter(suggestions)
        self.limits.editingFinished.connect(self._state_limits)
        self.criteria = Choice("Criteria", [(each, each) for each in Criteria], grade_by)
        self.appendix = QCheckBox("Add an appendix of research measures to the report")
        self.appendix.clicked.connect(lambda shown: apply(partial(edits.set_appendix, shown)))
        self.rules = label(role="muted", wrap=True)

        grid = QGridLayout(self)
        grid.setContentsMargins(10, 4, 10, 4)
        grid.setVerticalSpacing(3)
        for line, name in enumerate(self.sides[Side.RIGHT].named, 1):
            grid.addWidget(label(name), line, 0)
        for place, (side, fields) in enumerate(self.sides.items(), 1):
            grid.addWidget(label(side, "heading"), 0, place)
            grid.setColumnStretch(place, 1)
            for line, widget in enumerate(fields.named.values(), 1):
                grid.addWidget(widget, line, place)
        for name, widget in (("Technical limits", self.limits), ("Criteria", self.criteria)):
            grid.addWidget(label(name), line := grid.rowCount(), 0)
            grid.addWidget(widget, line, 1, 1, 2)
        for widget in (self.appendix, self.rules):
            grid.addWidget(widget, grid.rowCount(), 0, 1, 3)
        grid.setRowStretch(grid.rowCount(), 1)

    def show_sheet(self, sheet: Worksheet, rules: str) -> None:
        for side, fields in self.sides.items():
            fields.show(sheet.of(side))
        _show_text(self.limits, sheet.limits)
        self.criteria.show_value(sheet.criteria)
        self.appendix.setChecked(sheet.appendix)
        self.rules.setText(rules)

    def _state_limits(self) -> None:
        self.limits.setModified(False)
        self._apply(partial(edits.set_limits, self.limits.text()))


def _show_text(field: QLineEdit, text: str) -> None:
    """Unless the user is in the middle of typing: a picture that arrives refreshes the screen."""
    if not field.isModified() and field.text() != text:
        field.setText(text)
