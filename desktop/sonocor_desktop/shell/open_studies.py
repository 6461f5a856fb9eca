"""The studies that were on the screen lately, with their undo steps and any unsaved changes."""

from sonocor.study.editor import Editor
from sonocor.study.store import Store
from sonocor.study.study import Study

_RECENT_STUDIES = 4  # one with unsaved changes is kept however old it is


class OpenStudies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._editors: dict[str, Editor] = {}

    @property
    def unsaved(self) -> list[Editor]:
        return [editor for editor in self._editors.values() if not editor.saved]

    def load(self, study_id: str) -> Study:
        """The study as it was last seen. Slow for one that is not open, so call it from a job."""
        known = self._editors.get(study_id)
        return known.study if known else self._store.load(study_id)

    def editor_of(self, study: Study) -> Editor:
        """The study's one editor, with the patient that the study has at this moment."""
        editor = self._editors.pop(study.id, None) or Editor(self._store, study)
        self._editors[study.id] = editor
        editor.study = self._store.refreshed(editor.study)
        for old in list(self._editors)[:-_RECENT_STUDIES]:
            if self._editors[old].saved:
                del self._editors[old]
        return editor

    def save(self) -> None:
        for editor in self.unsaved:
            editor.save()

    def forget(self) -> None:
        self._editors.clear()
