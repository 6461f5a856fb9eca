"""The main window: the desk, with its menus, the list of exams and the patient's banner."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QApplication, QDialog

from sonocor.core.errors import SonocorError
from sonocor.exchange.arrivals import Request
from sonocor.storage.own_settings import read_own, write_own
from sonocor.study.kinds import WORKSHEET
from sonocor.study.worklist import WAITING
from sonocor_desktop import theme
from sonocor_desktop.desk import opening
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.desk.status import JobStatus
from sonocor_desktop.exchange.links import start_listening
from sonocor_desktop.shell import filing, inbox, late
from sonocor_desktop.shell.banner import Banner
from sonocor_desktop.shell.login import IdleWatch, LoginScreen
from sonocor_desktop.shell.menus import Menus, WindowCommands
from sonocor_desktop.shell.preferences import Preferences
from sonocor_desktop.shell.sharing import SharingBar
from sonocor_desktop.shell.sidebar import Sidebar
from sonocor_desktop.shell.store_opener import StoreOpener
from sonocor_desktop.shell.welcome import Welcome
from sonocor_desktop.widgets.panels import column, frame, label, row, set_role

if TYPE_CHECKING:
    from sonocor.study.store import Store

_FRAME = QSize(20, 50)
"""Room for the title bar and borders that the system adds."""


class MainWindow(Desk):
    """Without a `store`, it opens this computer's when it is started."""

    def __init__(self, store: Store | None = None) -> None:
        super().__init__()
        self._opener = opener = StoreOpener(self, self._use)
        self._early: list[Request] = []
        self._resumed: set[str] = set()
        self.preferences = read_own(Preferences)
        self._apply_theme()

        self.sidebar, self.job_status = Sidebar(), JobStatus(self.jobs)
        commands = WindowCommands(
            find_patient=self.sidebar.focus_search,
            toggle_list=self._toggle_list,
            set_dark=self.set_dark,
            work_as=self.work_as,
            restore=opener.restore,
            choose_server=opener.choose_server,
            lock=self.lock,
            quit=self._quit,
        )
        self.menus = Menus(self, commands)
        self.welcome = Welcome(self, self.menus.on_welcome, self.open_demo)
        self.screens.kept["home"] = self.welcome
        self.banner = Banner(self.menus.on_banner)
        self.saved = label(role="muted")
        self.sharing = SharingBar(self)
        self.login, self.idle = LoginScreen(self.jobs), IdleWatch(self)
        middle = column(self.banner, self.sharing, self.messages, self.screens, spacing=0)
        middle.setStretch(3, 1)
        self._work = frame(row(self.sidebar, middle, spacing=1), "")
        self.setCentralWidget(frame(column(self._work, self.login), ""))
        self.login.hide()
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addWidget(self.remark, 1)
        for widget in (self.job_status, self.saved, self.menus.operator_button):
            self.statusBar().addPermanentWidget(widget)

        self.screen_changed.connect(self._update_chrome)
        self.store_changed.connect(self._update_list)
        self.files_wanted.connect(self._open)
        self.report_wanted.connect(partial(late.report, self))
        self.saving.conflicted.connect(partial(filing.settle_conflict, self))
        self.banner.study_chosen.connect(self.show_study)
        self.sidebar.study_chosen.connect(self.show_study)
        self.sidebar.patient_chosen.connect(self.show_patient)
        self.sidebar.left.connect(lambda: self.page.setFocus())
        self.sidebar.inbox_chosen.connect(partial(inbox.show_inbox, self))
        self.idle.idle.connect(self.lock)
        self.login.logged_in.connect(self._unlock)
        self.setAcceptDrops(True)
        self.setWindowTitle("Sonocor")
        if not self.restoreGeometry(self.preferences.geometry):
            self.resize((self.screen().availableSize() - _FRAME).boundedTo(QSize(1440, 900)))
        self.go_home()
        if store:
            self._use(store)

    def start(self, paths: Sequence[Path]) -> None:
        """Once the window is painted, open the store and the files of the command line."""
        self.open_files(paths)
        if not self.has_store:
            QTimer.singleShot(30, self, self._opener.open)

    def open_demo(self, kind: str) -> None:
        opening.open_demo(self, kind)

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
        patient = None if self.entry else self.patient
        # The program that the files came from stands still until this returns, so ask nothing yet.
        QTimer.singleShot(0, self, partial(self.open_files, paths, patient=patient))

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Qt also calls this when the focused control goes away. The keys then stay on the screen
        in front, and do not end up in the patient search."""
        leaving = self.focusWidget()
        moved = super().focusNextPrevChild(forward)
        gone = leaving is not None and not (leaving.isVisible() and leaving.isEnabled())
        if gone and self.page.isVisible() and not self.page.isAncestorOf(self.focusWidget()):
            self.page.setFocus()
        return moved

    def closeEvent(self, event: QCloseEvent) -> None:
        if (event.spontaneous() and not self.job_status.may_stop()) or not self.close_studies():
            event.ignore()
            return
        self._prefer(geometry=self.saveGeometry().data())
        self.hide()
        self.screens.release()
        self.jobs.shut_down()
        self.let_store_go()

    # The store

    def _use(self, store: Store) -> None:
        self.store, self.has_store = store, True
        if self.preferences == Preferences() and not store.address:  # format 1 kept them there
            self.preferences = store.settings.get(Preferences)
            self._apply_theme()
        if self.preferences.operator in (each.name for each in store.operators.all()):
            store.operator = self.preferences.operator
        self.go_home()
        self._update_list()
        start_listening(self)
        self.idle.timer.stop()
        if store.address:
            self.lock()
        else:
            self._open_early()

    def _open_early(self) -> None:
        early, self._early = self._early, []
        if early:
            self._open(early)

    def _open(self, requests: list[Request]) -> None:
        if self.has_store and not self.locked:
            opening.open_requests(self, requests)
        else:
            self._early += requests

    # Logging in

    @property
    def locked(self) -> bool:
        return self.screens.locked

    def lock(self) -> None:
        """Hide all that names a patient until an operator logs in. Work in hand is kept."""
        if not self.has_store:
            return
        self.finish_typing()
        while popup := QApplication.activePopupWidget():
            popup.close()
        for dialog in reversed(self.findChildren(QDialog)):
            if dialog.isVisible():
                dialog.reject()
        self.idle.timer.stop()
        self._set_locked(True)
        self.login.ask(self.store, self.preferences.operator)

    def _unlock(self, name: str) -> None:
        self._set_locked(False)
        self.work_as(name)
        self.idle.start()
        self._open_early()

    def _set_locked(self, locked: bool) -> None:
        self._work.setVisible(not locked)
        self.statusBar().setVisible(not locked)
        self.menuBar().setEnabled(not locked)
        self.screens.locked = locked
        self.login.setVisible(locked)
        (self.login if locked else self.page).setFocus()

    # Around the screen

    def _update_list(self) -> None:
        with self.without_waiting():
            self.sidebar.show_store(self.store if self.has_store else None)

    def _update_chrome(self) -> None:
        """Bring the menus, banner and status bar up to date with the screen in front."""
        entry, editor = self.entry, self.editor
        with self.without_waiting():
            members = self.store.worklist.of_exam(entry.exam.id, binned_too=True) if entry else []
            self.menus.update_for(members)
        self.welcome.offer(self.has_store)
        self.sidebar.select(entry.exam.id if entry else self.patient.key if self.patient else None)
        unsaved = self.studies.unsaved
        failed = any(each.failed for each in unsaved)
        self.saved.setText(
            "NOT SAVED" if failed else "Saving…" if unsaved else "Saved" * bool(editor)
        )
        set_role(self.saved, "alarm" if failed else "muted")
        if entry:
            self.banner.show_study(entry, members, bool(editor and editor.study.synthetic))
        elif identity := self.analysing or (self.patient and self.patient.identity):
            self.banner.show_patient(identity, "Analysing…" * bool(self.analysing))
        self.banner.setVisible(bool(self.patient or self.analysing))
        left = [each for each in members if each.status == WAITING and each.id not in self._resumed]
        if left and entry and entry.kind == WORKSHEET and not self.findChildren(opening.Opening):
            self._resumed |= {each.id for each in left}
            opening.finish_analysing(self, left)

    def _toggle_list(self) -> None:
        self.sidebar.setVisible(self.sidebar.isHidden())

    def _quit(self) -> None:
        if self.job_status.may_stop():
            self.close()

    # Preferences

    def set_dark(self, dark: bool) -> None:
        self._prefer(dark=dark)
        self._apply_theme()
        self.screens.retheme()
        self._update_chrome()

    def work_as(self, name: str) -> None:
        self.store.operator = name
        self._prefer(operator=name)
        self._update_chrome()

    def _prefer(self, **changes: Any) -> None:
        self.preferences = replace(self.preferences, **changes)
        with suppress(SonocorError):  # a full disk is reported where work would be lost
            write_own(self.preferences)

    def _apply_theme(self) -> None:
        hints, dark = QGuiApplication.styleHints(), self.preferences.dark
        if dark is not None:  # for the title bar, and the system's own dialogs
            hints.setColorScheme(Qt.ColorScheme.Dark if dark else Qt.ColorScheme.Light)
        theme.apply(hints.colorScheme() == Qt.ColorScheme.Dark if dark is None else dark)
