"""Choosing the clinic's shared store, and moving this computer's own there."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox

from sonocor.core.progress import Progress
from sonocor.storage.address import Server, address_from_environment, use_server, with_password
from sonocor.storage.own_settings import read_own
from sonocor.storage.server import ServerDatabase, checked_address
from sonocor.study.store import Store
from sonocor.study.store.restoring import move_to_server
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.widgets.form_dialog import FormDialog

_NOTE = (
    "Workstations with the same PostgreSQL address share all patients, exams, reports, operators "
    "and models. Leave it empty for a store on this computer alone."
)


class ServerDialog(FormDialog):
    """It closes only once the server has answered. The store is to be moved to `move_to`."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Shared store", "Use it", _NOTE)
        self.setMinimumWidth(620)
        self._desk, self.move_to = desk, ""
        self.address = self.add_text("&Address", read_own(Server).address)
        self.address.setPlaceholderText("postgresql://user@host/database")
        self.address.setMaxLength(1000)
        self.password = self.add_text("&Password", secret=True)
        self.move_there = QCheckBox(
            "&Move all of this computer's store there. The database must be empty."
        )
        self.form.addRow(self.move_there)
        self.move_there.setVisible(desk.has_store and not desk.store.address)
        self.test_button = self.add_button("&Test", self._test)

    def use(self) -> None:
        typed, moving = self._typed(), self.move_there.isChecked()

        def work(_: Progress) -> None:
            use_server(address := _reached(*typed))
            if moving:  # the password can be kept; the move itself switches, once it is whole
                use_server("")
                self.move_to = address

        self.problem.say("Calling the database…")
        self.finish_with(self._desk.jobs, work)

    def _test(self) -> None:
        address, password = self._typed()
        if address:
            self.call(self._desk.jobs, "database", lambda _: _reached(address, password))
        else:
            self.complain("Enter the database's address.")

    def _typed(self) -> tuple[str, str]:
        return self.address.text().strip(), self.password.text()


def _reached(address: str, password: str) -> str:
    """The address with its password, once that database has answered."""
    if address:
        checked_address(address)
        address = with_password(address, password)
        ServerDatabase(address).close()
    return address


def choose_server(desk: Desk, reopen: Callable[[], object]) -> None:
    if address_from_environment():
        desk.warn("SONOCOR_DATABASE names this computer's store. Change that instead.")
    elif desk.at_rest("changing the store") and desk.close_studies():
        dialog = ServerDialog(desk)
        if not dialog.run(dialog.use):
            return
        if dialog.move_to:
            move = partial(_move, dialog.move_to)
            desk.let_store_go(lambda: desk.jobs.start("Moving the store", move, ended=reopen))
        else:
            desk.let_store_go(reopen)


def _move(address: str, progress: Progress) -> None:
    with Store(address="") as own:
        move_to_server(own, address, progress)
