"""What the window does when a save ends, well or badly."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal

from sonocor.core.errors import Conflict, SonocorError, Unreachable, explain
from sonocor.study.editor import Editor
from sonocor.study.worklist import SIGNED, Entry
from sonocor_desktop.widgets.question import choose

if TYPE_CHECKING:
    from sonocor_desktop.desk.desk import Desk


class Saving(QObject):
    ended = Signal(object, object)
    """An editor and its error, if any, from the store's thread."""
    link_lost = Signal()
    conflicted = Signal(object, str)

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk = desk
        self._conflicts: dict[Editor, str] = {}
        self.ended.connect(self._after_save, Qt.ConnectionType.QueuedConnection)

    def finish(self) -> bool:
        """Save all that is unsaved. False if that fails, and the user would rather keep trying."""
        problem = None
        for editor in self._desk.studies.unsaved:
            try:
                editor.save()
            except SonocorError as error:
                problem = f"Some changes are not saved. {error}"
        return not problem or (
            choose(self._desk, "Unsaved changes", problem, "Discard the changes") == 0
        )

    def retry(self) -> None:
        for editor in self._desk.studies.unsaved:
            if editor.failed:
                editor.save_soon()

    def raise_conflicts(self) -> None:
        """Put to the user each clash of edits that came while a dialog was in the way."""
        while self._conflicts:
            self.conflicted.emit(*self._conflicts.popitem())

    def _after_save(self, editor: Editor, error: Exception | None) -> None:
        desk = self._desk
        if not desk.has_store:
            return
        if isinstance(error, Conflict):
            self._conflicts[editor] = str(error)
            if desk.screens.held:
                desk.warn(f"{error} Your change is not saved yet.")
            else:
                self.raise_conflicts()
        elif isinstance(error, Unreachable):
            self.link_lost.emit()
        elif error:
            desk.warn(explain(error))
        else:  # there is room again for the changes that could not be saved before
            self.retry()
        if error or editor is not desk.editor or desk.entry is None:
            desk.reload(redraw=bool(error) and editor is desk.editor)
        else:
            self._show_saved(desk.entry)

    def _show_saved(self, before: Entry) -> None:
        desk = self._desk
        desk.look_up(before.id)
        after = desk.entry or before
        if after.day != before.day:  # other exams are now the earlier ones
            desk.reload()
        elif after.exam != before.exam:
            desk.store_changed.emit()
        if before.status == SIGNED != after.status:
            desk.tell("This exam was signed. It is now a draft, until you undo or sign again.")
