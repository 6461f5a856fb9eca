"""Choosing how patient data leaves the computer. A locked file is the first choice."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from sonocor.storage.locking import MIN_PASSPHRASE_LENGTH, check_passphrase
from sonocor_desktop.widgets.form_dialog import ChoiceDialog, NewSecretFields

LOCKED, UNLOCKED = 0, 1


class LockDialog(ChoiceDialog):
    """`passphrase` is None unless the choice is `LOCKED`. Any `further` choices follow the two."""

    def __init__(
        self, parent: QWidget, title: str, holds: str, further: Sequence[tuple[str, str]] = ()
    ) -> None:
        locked = (
            f"Use at least {MIN_PASSPHRASE_LENGTH} characters, and keep them apart from the file. "
            "If they are lost, no one can open it."
        )
        choices = [
            ("Locked with a passphrase", locked),
            ("Not locked", "Anyone who gets the file can read all of it."),
            *further,
        ]
        super().__init__(parent, title, "Save…", choices, holds)
        self.passphrase: str | None = None
        self.secret = NewSecretFields(self, "passphrase")
        for place, field in enumerate(self.secret.fields, LOCKED + 1):  # under their own choice
            caption = self.form.labelForField(field)
            caption.setContentsMargins(24, 0, 0, 0)
            self.form.takeRow(field)
            self.form.insertRow(place, caption, field)
        self.enable_with(self.choices[LOCKED], *self.secret.fields)
        self.secret.fields[0].setFocus()

    def accept(self) -> None:
        self.commit = self._take_passphrase
        super().accept()

    def _take_passphrase(self) -> None:
        self.passphrase = self.secret.text() if self.choices[LOCKED].isChecked() else None
        if self.passphrase is not None:
            check_passphrase(self.passphrase)
