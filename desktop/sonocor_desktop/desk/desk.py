"""What the window is working on: its store, the screen in front, and that screen's study.

Commands are given the desk, and know nothing of the menus and lists around it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMainWindow

from sonocor.core.errors import SonocorError, StoreError
from sonocor.core.origin import Identity
from sonocor.core.progress import Progress
from sonocor.exchange.arrivals import Request
from sonocor.study.editor import Editor
from sonocor.study.patients import Patient
from sonocor.study.signing import MISREAD
from sonocor.study.study import Study
from sonocor.study.worklist import Entry
from sonocor_desktop.desk import loading
from sonocor_desktop.desk.catch_up import CatchUp
from sonocor_desktop.desk.open_studies import OpenStudies
from sonocor_desktop.desk.saving import Saving
from sonocor_desktop.desk.screens import Screens
from sonocor_desktop.desk.status import MessageBar, Remark
from sonocor_desktop.desk.study_loading import load_study
from sonocor_desktop.jobs import JobRunner
from sonocor_desktop.widgets.file_choice import ask_open_paths, opened_files
from sonocor_desktop.workspace import Page, PageName, Workspace

if TYPE_CHECKING:
    from sonocor.study.store import Store

T = TypeVar("T")


class Desk(QMainWindow):
    """`page` is the screen in front. `patient` and `entry` are whom and what it is about, if any.

    It is shown before it has a `store`, so that the window is on the screen at once.
    """

    store: Store

    screen_changed = Signal()
    """Another screen is in front, or its study has changed."""
    store_changed = Signal()
    said = Signal(str, bool)
    """What the user has been told, and whether it is a problem."""
    files_wanted = Signal(list)
    report_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.has_store = False
        self.read_only = ""
        self.jobs = JobRunner(self)
        self.screens = Screens(self.jobs, Page(self, ""))
        self.messages, self.remark = MessageBar(), Remark()
        self.saving, self.catch_up = Saving(self), CatchUp(self)
        self.studies = OpenStudies(self.saving.ended.emit)
        self.patient: Patient | None = None
        self.entry: Entry | None = None
        self.analysing: Identity | None = None
        self.jobs.failed.connect(self.warn)

    @property
    def page(self) -> Page:
        return self.screens.page

    @property
    def editor(self) -> Editor | None:
        return self.page.editor if isinstance(self.page, Workspace) else None

    def tell(self, text: str) -> None:
        self.remark.say(text)
        self.said.emit(text, False)

    def warn(self, text: str) -> None:
        self.messages.add(text)
        self.said.emit(text, True)

    def without_waiting(self) -> AbstractContextManager[None]:
        """Read the store as it is, though a save may be under way."""
        return self.store.saves.without_waiting() if self.has_store else nullcontext()

    def when_loaded(
        self, load: Callable[[], T], use: Callable[[T], object], owner: QObject | None = None
    ) -> None:
        """Use something that is slow to import, once a job has imported it."""
        self.jobs.start("", lambda _: loading.in_turn(load), use, owner=owner)

    # Asking the window for something

    def browse(self, **how: Any) -> None:
        self.open_files(ask_open_paths(self, "Open recordings or images"), **how)

    def open_files(self, paths: Sequence[Path], **how: Any) -> None:
        """Open files, with any of the fields of `Request`."""
        opened_files.update(map(Path, paths))
        if paths:
            self.files_wanted.emit([Request(Path(path), **how) for path in paths])

    def add_files(self, paths: Sequence[Path] = ()) -> None:
        patient, exam_id = self.patient, self.entry.exam.id if self.entry else ""
        title = f"Add to {patient.identity.display_name}" if patient else "Open"
        self.open_files(paths or ask_open_paths(self, title), patient=patient, exam=exam_id)

    def open_report(self) -> None:
        self.report_wanted.emit()

    # Changing the screen

    def go_home(self) -> None:
        self.bring(self.screens.kept["home"])

    def show_page(self, name: PageName) -> None:
        def show(page_class: Callable[[Desk], Page]) -> None:
            if name not in self.screens.kept:
                self.screens.kept[name] = page_class(self)
            self.bring(self.screens.kept[name])

        self.screens.load("", lambda _: loading.page_class(name), show)

    def show_patient(self, key: int) -> None:
        def load(_: Progress) -> tuple[Callable[[Desk, int], Page], Patient]:
            with loading.IMPORTING:
                from sonocor_desktop.desk.patient_page import PatientPage
            return PatientPage, self.store.patients.get(key)

        def show(loaded: tuple[Callable[[Desk, int], Page], Patient]) -> None:
            page_class, patient = loaded
            self.bring(page_class(self, key), patient)

        self.screens.load("", load, show)

    def show_study(self, study_id: str, then: Callable[[], object] = lambda: None) -> None:
        if self.editor and self.editor.study.id == study_id:
            self.jobs.cancel_all(self.screens)
            then()
            return

        def show(loaded: Study | Callable[[], Page]) -> None:
            if isinstance(loaded, Study):
                self.show_source(loaded.kind, loaded.source, loaded.patient)
                self.attach(loaded)
                then()
            else:
                self.bring(loaded(), entry=self.store.entry(study_id))

        # After a failure too, the list must mark the study that is on the screen.
        load = partial(load_study, self, self.studies, study_id)
        self.screens.load("Opening the study", load, show, ended=self.store_changed.emit)

    def show_source(self, kind: str, source: Any, identity: Identity) -> Page:
        """Show a recording or image whose analysis has yet to arrive."""
        workspace = loading.workspace_class(kind)(self, source)
        workspace.edited.connect(self.screen_changed)
        self.bring(workspace, analysing=identity)
        return workspace

    def attach(self, study: Study) -> None:
        """Give the workspace in front its study."""
        assert isinstance(self.page, Workspace)
        with self.without_waiting():
            self.catch_up.begin_with(study)
            self.page.attach(self.studies.editor_of(self.store, study))
        self.analysing = None
        self.look_up(study.id)
        if study.misread:
            self.warn(f"{study.title}: {MISREAD}")

    def bring(
        self,
        page: Page,
        patient: Patient | None = None,
        entry: Entry | None = None,
        analysing: Identity | None = None,
    ) -> None:
        self.finish_typing()
        self.patient, self.entry = entry.patient if entry else patient, entry
        self.analysing = analysing
        self.screens.bring(page)
        if not isinstance(page, Workspace):
            page.refresh()
        self.screen_changed.emit()
        page.setFocus()

    def reload(self, redraw: bool = True) -> None:
        """Show a change to the store that was not an edit: a new name, a move, a signature."""
        with self.without_waiting():
            if self.entry and self.store.worklist.get(self.entry.id) is None:
                self.go_home()
            if editor := self.editor:
                before = editor.study.patient, editor.study.day, editor.study.exam
                editor.catch_up()
                redraw |= before != (editor.study.patient, editor.study.day, editor.study.exam)
            if self.entry:
                self.look_up(self.entry.id)
            elif self.patient:
                self._look_up_patient(self.patient.key)
            if redraw and isinstance(self.page, Workspace):
                self.page.change(lambda _: None)
            elif redraw:
                self.page.refresh()
        self.store_changed.emit()

    # Leaving off

    def finish_typing(self) -> None:
        """Have the field that is being typed in hand over its text, as it does when it is left."""
        if (field := self.focusWidget()) and field.hasFocus():
            field.clearFocus()
            field.setFocus()

    def close_studies(self) -> bool:
        """Save and let go of every open study. False if the user would rather keep trying."""
        self.finish_typing()
        if not self.saving.finish():
            return False
        self.go_home()
        self.studies.forget()
        return True

    def set_read_only(self, reason: str) -> None:
        """Refuse changes to the exam on the screen, with this reason, until it is ""."""
        if self.editor:
            self.editor.read_only = reason
        if reason != self.read_only:
            self.read_only = reason
            self.reload()

    def at_rest(self, doing: str) -> bool:
        """Whether no long work is under way. If some is, the user is asked to wait."""
        if busy := self.jobs.titled:
            self.warn(f"Wait for the work in progress to end, or cancel it, before {doing}.")
        return not busy

    def let_store_go(self, then: Callable[[], object] = lambda: None) -> None:
        """Close the store, once its studies are closed. A job that went on would hold it open."""
        if not self.has_store:
            then()
            return

        def close() -> None:
            if store.address:
                with suppress(SonocorError), store.saves.without_waiting():
                    store.holds.hold(None)
            store.close()
            then()

        store, self.has_store = self.store, False
        self.screen_changed.emit()
        self.store_changed.emit()
        self.jobs.stop_all("Closing the store", close)

    def look_up(self, study_id: str) -> None:
        """Read the entry and patient of the study in front again."""
        with self.without_waiting():
            self.entry = self.store.entry(study_id)
        self.patient = self.entry.patient
        self.screen_changed.emit()

    def _look_up_patient(self, key: int) -> None:
        try:
            self.patient = self.store.patients.get(key)
        except StoreError:
            raise
        except SonocorError:  # someone else has deleted them
            self.go_home()
        self.screen_changed.emit()
