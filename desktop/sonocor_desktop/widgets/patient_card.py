"""Whom a dialog is about, set apart from its other words."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from sonocor.core.origin import Identity
from sonocor_desktop.widgets.panels import Notice, column, label


class PatientCard(QFrame):
    def __init__(self, identity: Identity, caption: str = "") -> None:
        super().__init__()
        self.setProperty("role", "inset")
        self.name, self._details, above = label(role="title", wrap=True), Notice(), Notice()
        self.name.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
        self.setLayout(column(above, self.name, self._details, margin=10, spacing=2))
        above.say(caption)
        self.show_patient(identity)

    def show_patient(self, identity: Identity) -> None:
        self.name.setText(identity.display_name)
        self._details.say(identity.details, "")
