"""Typing a patient's details, or picking one who is already on file."""

from __future__ import annotations

import calendar
from datetime import date
from typing import TYPE_CHECKING

from PySide6.QtGui import QIntValidator
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from sonocor.core.errors import SonocorError
from sonocor.core.origin import SEXES, Identity
from sonocor.study.patients import Patient
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.panels import column, label, row
from sonocor_desktop.widgets.table import Table

if TYPE_CHECKING:
    from sonocor.study.store.patients import Patients

_NEW = "Save as a new patient"


class PatientDialog(FormDialog):
    """Given `patients`, it lists those who match what is typed, and one of them may be chosen."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        identity: Identity,
        patients: Patients | None = None,
        note: str = "",
    ) -> None:
        super().__init__(parent, title, _NEW if patients else "Save", note)
        self._patients, self._before = patients, identity
        self._found: list[Patient] = []
        self.name = self.add_text("&Name", identity.name * identity.has_name)
        self.patient_id = self.add_text("Patient &ID", identity.patient_id * identity.has_id)
        born = identity.birth_date
        # The month is picked by name, so that no date can be read in two ways.
        self.day = QLineEdit(str(born.day) if born else "", placeholderText="Day", maxLength=2)
        self.year = QLineEdit(str(born.year) if born else "", placeholderText="Year", maxLength=4)
        for number in (self.day, self.year):
            number.setValidator(QIntValidator(0, 9999, number))
        self.month = QComboBox()
        self.month.addItems(["Month", *calendar.month_name[1:]])
        self.month.setCurrentIndex(born.month if born else 0)
        for part, name in ((self.day, "Day"), (self.month, "Month"), (self.year, "Year")):
            part.setAccessibleName(f"{name} of birth")
        caption = label("Date of &birth")
        caption.setBuddy(self.day)
        self.form.addRow(caption, row(self.day, self.month, self.year))
        self.sex = QComboBox()
        for code, word in {"": "Not stated", **SEXES}.items():
            self.sex.addItem(word, code)
        self.sex.setCurrentIndex(max(0, self.sex.findData(identity.sex)))
        self.form.addRow("&Sex", self.sex)
        self.matches = Table("Patients on file", "Name", "ID", "Born", "Sex")
        if patients and patients.search(""):
            self.setMinimumWidth(700)
            self.body.addLayout(
                column(label("Or choose a patient who is on file", "heading"), self.matches), 1
            )
            self.matches.setFixedHeight(146)
            self.matches.itemSelectionChanged.connect(self._name_the_button)
            self.matches.on_choice(lambda _: self.accept())
            self.name.textChanged.connect(self._search)
            self.patient_id.textChanged.connect(self._search)
            self._search()

    def chosen(self) -> Patient | None:
        return None if self.matches.current is None else self._found[self.matches.current]

    def identity(self) -> Identity:
        name, patient_id = " ".join(self.name.text().split()), self.patient_id.text().strip()
        before = self._before
        issuer = before.issuer * (patient_id == before.patient_id)
        family_name = before.family_name * (before.family_name in name)
        typed = Identity(
            name, patient_id, self._birth_date(), self.sex.currentData(), issuer, family_name
        )
        if not typed.known:
            raise SonocorError("Enter the patient's own name or ID.")
        return typed

    def _birth_date(self) -> date | None:
        day, month, year = self.day.text(), self.month.currentIndex(), self.year.text()
        if not (day or month or year):
            return None
        try:
            born = date(int(year), month, int(day))
        except ValueError:
            raise SonocorError("The date of birth needs a real day, month and year.") from None
        if not date(1900, 1, 1) <= born <= date.today():
            raise SonocorError("The date of birth must lie between 1900 and today.")
        return born

    def _search(self) -> None:
        assert self._patients
        holders = self._patients.with_id(self.patient_id.text().strip())
        self._found = holders or self._patients.search(self.name.text() or self.patient_id.text())
        self.matches.show_rows(_cells(patient.identity) for patient in self._found)

    def _name_the_button(self) -> None:
        self.go.setText("Use this patient" if self.matches.selectedItems() else _NEW)


def _cells(identity: Identity) -> tuple[str, ...]:
    born = f"{identity.birth_date:%d %b %Y}" if identity.birth_date else ""
    return identity.display_name, identity.patient_id, born, SEXES.get(identity.sex, "")
