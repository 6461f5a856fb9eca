"""Editing a stored study: undo, autosave and the audit trail from one mechanism."""

from collections import deque
from dataclasses import replace
from typing import Any

from sonocor.core.edit import Edit
from sonocor.study.database import StoreError
from sonocor.study.store import Store
from sonocor.study.study import Study

UNDO_STEPS = 200


class Editor:
    """An open study. Each change is saved before its call returns.

    If the store cannot be written, the change is kept here, `StoreError` is raised, and the next
    change or `save` tries again.
    """

    def __init__(self, store: Store, study: Study) -> None:
        self.study = study
        self._store = store
        self._done: deque[tuple[str, Study]] = deque(maxlen=UNDO_STEPS)
        self._undone: deque[tuple[str, Study]] = deque()
        self._unsaved: list[str] = []

    @property
    def saved(self) -> bool:
        return not self._unsaved

    @property
    def undo_description(self) -> str | None:
        return self._done[-1][0] if self._done else None

    @property
    def redo_description(self) -> str | None:
        return self._undone[-1][0] if self._undone else None

    def apply(self, edit: Edit[Any]) -> None:
        """Edit the state. An edit that returns the state it was given leaves no trace."""
        state = edit.apply(self.study.state)
        if state is not self.study.state:
            self._change(edit.description, replace(self.study, state=state))

    def amend(self, description: str, **details: Any) -> None:
        """Change the study's `title`, `day`, `indication` or `label`."""
        if any(getattr(self.study, name) != value for name, value in details.items()):
            self._change(description, replace(self.study, **details))

    def conclude(self, text: str | None) -> None:
        """Write the conclusion against the present findings, or with None go back to the draft."""
        basis = None if text is None else self.study.drafted_conclusion
        self.amend("Edit the conclusion", conclusion=text, conclusion_basis=basis)

    def undo(self) -> None:
        self._step("Undo", self._done, self._undone)

    def redo(self) -> None:
        self._step("Redo", self._undone, self._done)

    def save(self) -> None:
        """Write what is unsaved, and pick up any change to the study's patient."""
        if self._unsaved:
            self.study = self._store.save(self.study, self._unsaved)
            self._unsaved.clear()
        else:
            self.study = self._store.refreshed(self.study)

    def _change(self, description: str, changed: Study) -> None:
        before = self.study
        self.study = changed
        self._unsaved.append(description)
        try:
            self.save()
        except StoreError:
            raise
        except Exception:  # a state that can never be stored must not block later saves
            self.study = before
            self._unsaved.pop()
            raise
        finally:
            if self.study is not before:
                self._done.append((description, before))
                self._undone.clear()

    def _step(
        self, verb: str, source: deque[tuple[str, Study]], target: deque[tuple[str, Study]]
    ) -> None:
        if source:
            description, study = source.pop()
            target.append((description, self.study))
            now = self.study
            self.study = replace(study, patient=now.patient, patient_key=now.patient_key)
            self._unsaved.append(f"{verb}: {description}")
            self.save()
