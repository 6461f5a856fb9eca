"""Opening this computer's store behind the painted window, and the ways on if it will not open."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from sonocor.core.errors import StoreDamaged, StoreError, explain
from sonocor.core.files import data_folder, sweep_partial_files
from sonocor.core.progress import Progress
from sonocor_desktop.desk import loading
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.shell import late
from sonocor_desktop.shell.no_store import NoStorePage
from sonocor_desktop.widgets.question import choose

if TYPE_CHECKING:
    from sonocor.study.store import Store


class StoreOpener:
    """`use` is given each store that is opened."""

    def __init__(self, desk: Desk, use: Callable[[Store], object]) -> None:
        self._desk, self._use = desk, use

    def open(self, afresh: bool = False) -> None:
        jobs = self._desk.jobs
        jobs.start("Opening the store", lambda _: _opened(afresh), self._done, failed=self._failed)

    def restore(self) -> None:
        late.restore(self._desk, data_folder(), self.open)

    def choose_server(self) -> None:
        late.choose_server(self._desk, self.open)

    def _done(self, store: Store) -> None:
        def tidy(progress: Progress) -> None:
            sweep_partial_files()
            with suppress(StoreError):  # on a full disk, the studies can still be read
                store.filing.sweep()
                store.vault.tidy()
                store.restate_old_studies(progress)

        desk = self._desk
        self._use(store)
        if not desk.jobs.titled:  # a file that is being opened loads only what it needs
            desk.jobs.start("", loading.warm_up, owner=desk.screens.kept["home"])
        desk.jobs.start("", tidy, lambda _: desk.store_changed.emit())

    def _failed(self, error: Exception) -> None:
        desk = self._desk
        if isinstance(error, StoreDamaged):
            ways = {"Restore a backup…": self.restore, "Start an empty store…": self._start_afresh}
            desk.bring(NoStorePage(desk, "The store is damaged", str(error), ways))
        else:
            ways = {"Try again": self.open, "Shared store…": self.choose_server}
            desk.bring(NoStorePage(desk, "The store cannot be opened", explain(error), ways))

    def _start_afresh(self) -> None:
        question = "The damaged store will be moved aside, within the data folder, and kept."
        if choose(self._desk, "Start an empty store", question, "Start an empty store") == 0:
            self.open(afresh=True)


def _opened(afresh: bool) -> Store:
    with loading.IMPORTING:
        from sonocor.study.store import Store
        from sonocor.study.store.safety_copy import set_aside

    if afresh:
        set_aside(data_folder())
    store = Store()
    try:
        store.worklist.exams()
    except StoreError:
        store.close()
        raise
    return store
