"""The list of files that wait for an answer."""

from sonocor.core.text import sentence
from sonocor.study.worklist import Waiting
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.desk.opening import answer_for
from sonocor_desktop.widgets.form_dialog import ListDialog
from sonocor_desktop.widgets.question import choose


class InboxDialog(ListDialog):
    """Accepted when the user wants to answer for the `chosen` file."""

    def __init__(self, desk: Desk) -> None:
        note = "These files are safe in the store, but are no one's until you answer."
        super().__init__(desk, "Inbox", "&Answer…", note, ("File", "It names", "Why it waits"))
        self._desk = desk
        self._items: list[Waiting] = []
        self.add_button("&Discard…", self.discard)
        self.rows.on_choice(lambda _: self.accept())
        self._fill()

    @property
    def chosen(self) -> Waiting:
        return self._items[self.rows.currentIndex().row()]

    def discard(self) -> None:
        item = self.chosen
        question = f"Delete the store's copy of {item.original.entry}? It has not been analysed."
        if choose(self, "Discard", question, "Delete") == 0:
            self._desk.store.inbox.remove(item.id, "Discard a file from the inbox")
            self._fill()
            if not self._items:
                self.reject()

    def _fill(self) -> None:
        self._items = self._desk.store.inbox.all()
        self.rows.show_rows(map(_cells, self._items))
        self.rows.select(0)


def _cells(item: Waiting) -> tuple[str, str, str]:
    named = item.original.identity
    return item.original.entry, str(named) if named.known else "", sentence(item.reason)


def show_inbox(desk: Desk) -> None:
    if not desk.store.inbox.all():
        desk.tell("Nothing is waiting in the inbox.")
        return
    dialog = InboxDialog(desk)
    if dialog.run():
        answer_for(desk, dialog.chosen)
    desk.store_changed.emit()
