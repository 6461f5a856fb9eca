"""The main window: the study list, the patient's banner and one screen."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow

from sonocor.core.errors import SonocorError
from sonocor.core.origin import Identity
from sonocor.core.progress import Progress
from sonocor.study.editor import Editor
from sonocor.study.patients import Patient
from sonocor.study.store import Store
from sonocor.study.study import Study
from sonocor.study.worklist import Entry
from sonocor_desktop import theme
from sonocor_desktop.jobs import JobRunner
from sonocor_desktop.shell import loading
from sonocor_desktop.shell.banner import Banner
from sonocor_desktop.shell.menus import Menus
from sonocor_desktop.shell.open_studies import OpenStudies
from sonocor_desktop.shell.opening import Opening, Request, demo_requests
from sonocor_desktop.shell.preferences import Preferences
from sonocor_desktop.shell.screens import Screens
from sonocor_desktop.shell.sidebar import Sidebar
from sonocor_desktop.shell.status import JobStatus, MessageBar, Remark
from sonocor_desktop.shell.welcome import Welcome
from sonocor_desktop.widgets.panels import (
    ask_open_paths,
    choose,
    column,
    frame,
    label,
    row,
    set_role,
)
from sonocor_desktop.workspace import Page, Workspace


class MainWindow(QMainWindow):
    """`page` is the screen in front. `patient` is the one that it is about, if any."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self.jobs = JobRunner(self)
        self.patient: Patient | None = None
        self._studies = OpenStudies(store)
        self._listed: Entry | None = None
        self.preferences = store.settings.get(Preferences)
        if self.preferences.operator in (each.name for each in store.operators.all()):
            store.database.operator = self.preferences.operator
        self._apply_theme()

        self.welcome = Welcome(self, self.browse, self.open_demo)
        self.screens = Screens(self.jobs, self.welcome)
        self.menus = Menus(self)
        self.sidebar = Sidebar(store)
        self.banner = Banner(self.menus.patient, self.menus.additions, self.menus.report)
        self.messages = MessageBar()
        self.job_status = JobStatus(self.jobs)
        self.saved = label(role="muted")
        self._said = Remark()
        middle = column(self.banner, self.messages, self.screens, spacing=0)
        middle.setStretch(2, 1)
        self.setCentralWidget(frame(row(self.sidebar, middle, spacing=1), ""))
        self.statusBar().addWidget(self._said, 1)
        for widget in (self.job_status, self.saved, self.menus.operator_button):
            self.statusBar().addPermanentWidget(widget)

        self.jobs.failed.connect(self.warn)
        self.sidebar.study_chosen.connect(self.show_study)
        self.sidebar.patient_chosen.connect(self.show_patient)
        self.setAcceptDrops(True)
        self.setWindowTitle("Sonocor")
        if not self.restoreGeometry(self.preferences.geometry):
            self.resize(self.screen().availableSize().boundedTo(QSize(1440, 900)))
        self.go_home()

    def start(self, paths: Sequence[Path]) -> None:
        """Open the files of the command line, or else load what a first file will need."""
        if paths:
            self.open_files(paths)
        else:
            QTimer.singleShot(
                100, self, lambda: self.jobs.start("", loading.warm_up, owner=self.welcome)
            )

    @property
    def page(self) -> Page:
        return self.screens.page

    @property
    def editor(self) -> Editor | None:
        return self.page.editor if isinstance(self.page, Workspace) else None

    def tell(self, text: str) -> None:
        self._said.say(text)

    def warn(self, text: str) -> None:
        self.messages.add(text)

    def with_module(self, name: str, use: Callable[[Any], object]) -> None:
        """Use a module that is slow to import, once a job has imported it."""
        self.jobs.start("", lambda _: loading.load(name), use)

    def exchange(self, action: str, *arguments: object) -> None:
        """Run one of the import and export actions."""
        name = "sonocor_desktop.exchange.actions"
        self.with_module(name, lambda actions: getattr(actions, action)(self, *arguments))

    # Opening files

    def browse(self, **how: Any) -> None:
        self.open_files(ask_open_paths(self, "Open recordings or images"), **how)

    def open_files(self, paths: Sequence[Path], **how: Any) -> None:
        """Open files, with any of the fields of `Request`."""
        if self.acceptDrops():
            Opening(self, [Request(Path(path), **how) for path in paths]).next()
        else:
            self.warn("Files cannot be opened while a backup is being restored.")

    def add_files(self, paths: Sequence[Path] = ()) -> None:
        patient, day = self.patient, self.editor.study.day if self.editor else None
        title = f"Add to {patient.identity.display_name}" if patient else "Open"
        self.open_files(paths or ask_open_paths(self, title), patient=patient, day=day)

    def open_demo(self, kind: str) -> None:
        self.jobs.start(
            "Simulating",
            lambda _: demo_requests(self.store, kind),
            lambda requests: Opening(self, requests).next(),
            key="demo",
        )

    def come_forward(self, paths: Sequence[Path]) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()
        self.open_files(paths)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Only a patient's own page takes a dropped file as theirs: the next file that is dropped
        on a study is as likely to be the next patient's."""
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.acceptProposedAction()
        self.open_files(paths, patient=None if isinstance(self.page, Workspace) else self.patient)

    # Changing the screen

    def go_home(self) -> None:
        self._show(self.welcome)

    def show_page(self, name: str) -> None:
        def show(module: Any) -> None:
            if name not in self.screens.kept:
                self.screens.kept[name] = module.PAGE(self)
            self._show(self.screens.kept[name])

        self.screens.load("", lambda _: loading.load(f"sonocor_desktop.{name}.page"), show)

    def show_patient(self, key: int) -> None:
        def show(module: Any) -> None:
            self._show(module.PatientPage(self, key), self.store.patients.get(key))

        self.screens.load("", lambda _: loading.load("sonocor_desktop.shell.patient_page"), show)

    def show_study(self, study_id: str) -> None:
        if self.editor and self.editor.study.id == study_id:
            self.jobs.cancel_all(self.screens)
            return

        def load(_: Progress) -> Study:
            loading.workspace_class(self.store.entry(study_id).kind)
            return self._studies.load(study_id)

        def show(study: Study) -> None:
            self.show_source(study.kind, study.source, study.patient)
            self.attach(study)

        # After a failure too, the list must mark the study that is on the screen.
        self.screens.load("Opening the study", load, show, ended=self.sidebar.refresh)

    def show_source(self, kind: str, source: Any, identity: Identity) -> Page:
        """Show a recording or image whose analysis has yet to arrive."""
        workspace = loading.workspace_class(kind)(self, source)
        workspace.edited.connect(self._edited)
        self._show(workspace)
        self.banner.show_patient(identity, "Analysing…", "")
        return workspace

    def attach(self, study: Study) -> None:
        """Give the workspace in front its study."""
        assert isinstance(self.page, Workspace)
        self.page.attach(self._studies.editor_of(study))
        self.update_chrome()

    def reload(self) -> None:
        """Show a change to the store that was not an edit: a new name, a move, a signature."""
        if isinstance(self.page, Workspace):
            self.page.change(Editor.save)
        else:
            self.patient = self.patient and self.store.patients.get(self.patient.key)
            self.page.refresh()
            self.update_chrome()
        self.sidebar.refresh()

    def catch_up(self) -> None:
        """Show a study that a job has added, without disturbing work that it has no bearing on."""
        study = self.editor.study if self.editor else None
        if isinstance(self.page, Workspace) and (
            study is None or study.revision == self.store.entry(study.id).revision
        ):
            self.sidebar.refresh()
        else:
            self.reload()

    def finish_typing(self) -> None:
        """Have the field that is being typed in hand over its text, as it does when it is left."""
        if (field := self.focusWidget()) and field.hasFocus():
            field.clearFocus()
            field.setFocus()

    def close_studies(self) -> bool:
        """Save and let go of every open study. False if the user would rather keep trying."""
        self.finish_typing()
        try:
            self._studies.save()
        except SonocorError as error:
            question = f"Some changes are not saved. {error}"
            if choose(self, "Unsaved changes", question, "Discard the changes") is None:
                return False
        self.go_home()
        self._studies.forget()
        return True

    def update_chrome(self) -> None:
        """Bring the menus, banner and status bar up to date with the screen in front."""
        editor = self.editor
        entry = self.store.entry(editor.study.id) if editor else None
        if entry:
            self.patient = entry.patient
        self.menus.update_for(entry)
        self.sidebar.select(entry.id if entry else self.patient.key if self.patient else None)
        unsaved = bool(self._studies.unsaved)
        self.saved.setText("NOT SAVED" if unsaved else "Saved" * bool(editor))
        set_role(self.saved, "alarm" if unsaved else "muted")
        self._listed = entry
        if editor and entry:
            self.banner.show_study(entry, editor.study.synthetic)
        elif self.patient:
            self.banner.show_patient(self.patient.identity, "", "")
        self.banner.setVisible(self.patient is not None or isinstance(self.page, Workspace))

    def _show(self, page: Page, patient: Patient | None = None) -> None:
        self.finish_typing()
        self.patient = patient
        self.screens.bring(page)
        if not isinstance(page, Workspace):
            page.refresh()
        self.menus.show_menu_of(page)
        self.update_chrome()
        page.setFocus()

    def _edited(self) -> None:
        if self.editor and self.editor.saved:
            with suppress(SonocorError):  # there is room again for the other studies' changes
                self._studies.save()
        before = self._listed
        self.update_chrome()
        if (now := self._listed) and before and replace(now, revision=before.revision) != before:
            self.sidebar.refresh()
            if (before.status, now.status) == ("signed", "draft"):
                self.tell("This study was signed. It is now a draft, until you undo or sign again.")

    # Preferences

    def prefer(self, **changes: Any) -> None:
        self.preferences = replace(self.preferences, **changes)
        try:
            self.store.settings.put(self.preferences)
        except SonocorError as error:
            self.warn(str(error))

    def set_dark(self, dark: bool) -> None:
        self.prefer(dark=dark)
        self._apply_theme()
        self.screens.retheme()
        self.update_chrome()

    def _apply_theme(self) -> None:
        system = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        theme.apply(system if self.preferences.dark is None else self.preferences.dark)

    def closeEvent(self, event: QCloseEvent) -> None:
        if (event.spontaneous() and not self.job_status.may_stop()) or not self.close_studies():
            event.ignore()
            return
        self.prefer(geometry=self.saveGeometry().data())
        self.hide()
        self.screens.release()
        self.jobs.shut_down()
