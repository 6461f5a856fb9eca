"""The commands that check the store, back it up and restore it."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from sonocor.core.errors import PassphraseNeeded, explain
from sonocor.core.progress import Progress
from sonocor.study.store import backup, checking, restoring
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.desk.questions import ask_passphrase
from sonocor_desktop.widgets.file_choice import ask_open_path, ask_save_path
from sonocor_desktop.widgets.lock_dialog import LockDialog
from sonocor_desktop.widgets.question import choose


def check(desk: Desk) -> None:
    def show(faults: list[str]) -> None:
        for fault in faults:
            desk.warn(fault)
        if not faults:
            desk.tell("The store is whole: its database, its reports and every original.")

    desk.jobs.start("Checking the store", lambda p: checking.check(desk.store, p), show)


def back_up(desk: Desk) -> None:
    desk.finish_typing()
    dialog = LockDialog(desk, "Back up", "A backup holds every patient, exam and signed report.")
    name = f"Sonocor backup {date.today()}.zip"
    if dialog.ask() is not None and (
        path := ask_save_path(desk, "Back up", name, "Sonocor backup")
    ):
        _back_up(desk, path, dialog.passphrase, skip_damaged=False)


def _back_up(desk: Desk, path: Path, passphrase: str | None, skip_damaged: bool) -> None:
    def done(left_out: list[str]) -> None:
        desk.tell(f"Backed up to {path}.")
        if left_out:
            desk.warn(f"{path.name} lacks {len(left_out)} damaged original(s).")

    def failed(error: Exception) -> None:
        if not isinstance(error, backup.DamagedOriginals):
            desk.warn(explain(error))
        elif choose(desk, "Back up", str(error), "Back up all that is whole") == 0:
            _back_up(desk, path, passphrase, skip_damaged=True)

    desk.jobs.start(
        "Backing up",
        lambda progress: backup.back_up(desk.store, path, progress, passphrase, skip_damaged),
        done,
        failed=failed,
    )


def restore(desk: Desk, folder: Path, reopen: Callable[[], object]) -> None:
    """The desk is without a store until `reopen` is called, whatever the outcome."""
    path = ask_open_path(desk, "Restore a backup", "Sonocor backup (*.zip)")
    question = (
        "The backup will take the place of all the patients, exams and reports here. "
        "What is here now is kept in the data folder."
    )
    if not path or choose(desk, "Restore", question, "Restore") is None:
        return
    if desk.at_rest("restoring") and desk.close_studies():
        desk.let_store_go(lambda: _restore(desk, path, folder, None, reopen))


def _restore(
    desk: Desk, path: Path, folder: Path, passphrase: str | None, reopen: Callable[[], object]
) -> None:
    again: list[str] = []

    def work(progress: Progress) -> Path:
        return restoring.restore(path, folder, passphrase, progress)

    def failed(error: Exception) -> None:
        if not isinstance(error, PassphraseNeeded):
            desk.warn(explain(error))
        elif (typed := ask_passphrase(desk, path.name, error.cause)) is not None:
            again.append(typed)

    desk.jobs.start(
        "Restoring",
        work,
        lambda kept: desk.tell(f"Restored. What was here before is in {kept}."),
        failed=failed,
        ended=lambda: _restore(desk, path, folder, again[0], reopen) if again else reopen(),
    )
