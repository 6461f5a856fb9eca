"""The menu bar, and which of its entries can be used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton

from sonocor.core.origin import ReadOptions
from sonocor.study.editor import Editor
from sonocor.study.kinds import CAROTID_EXAM, WORKSHEET
from sonocor.study.worklist import Entry
from sonocor_desktop import theme
from sonocor_desktop.desk import opening
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.exchange.links import links_of
from sonocor_desktop.shell import details, filing, inbox, late, letterhead, manual, operators
from sonocor_desktop.shell.banner import BannerActions
from sonocor_desktop.shell.welcome import WelcomeActions
from sonocor_desktop.widgets.file_choice import ask_folder
from sonocor_desktop.widgets.panels import add_action, literal
from sonocor_desktop.workspace import Workspace

_DEMOS = {"ecg": "&ECG", "exam": "&Carotid exam", "doppler": "&Doppler sound", "plaque": "&Plaque"}


@dataclass(frozen=True)
class WindowCommands:
    """Those that act on the window around the desk."""

    find_patient: Callable[[], object]
    toggle_list: Callable[[], object]
    set_dark: Callable[[bool], object]
    work_as: Callable[[str], object]
    restore: Callable[[], object]
    choose_server: Callable[[], object]
    lock: Callable[[], object]
    quit: Callable[[], object]


class Menus:
    def __init__(self, desk: Desk, window: WindowCommands) -> None:
        self._desk, self._window = desk, window
        self._page_menu: QMenu | None = None
        self._page_entry: QAction | None = None
        self._need_store: list[QAction] = []
        bar = desk.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._view_menu = bar.addMenu("&View")
        self._view(self._view_menu)
        self._clinic(bar.addMenu("&Clinic"))
        help_menu = bar.addMenu("&Help")
        guide = add_action(help_menu, "&Guide", partial(manual.show_guide, desk), "F1")
        about = add_action(help_menu, "&About Sonocor", partial(manual.show_about, desk))
        about.setMenuRole(QAction.MenuRole.AboutRole)
        self.on_welcome = WelcomeActions(
            self._open, self._open_folder, self._letterhead, self._staff, guide
        )
        self.on_banner = BannerActions(
            self.patient, self.details, self.additions, self.report, self.worksheet, self.bin
        )

    def update_for(self, members: Sequence[Entry]) -> None:
        """`members` are the studies of the exam on the screen."""
        desk, entry, editor = self._desk, self._desk.entry, self._desk.editor
        for action in self._need_store:
            action.setEnabled(desk.has_store)
        for action in (self.report, self.details, *self._exports):
            action.setEnabled(editor is not None)
        for action in (self.move, self.bin):
            action.setEnabled(entry is not None)
        for action in (self.patient, self.history, *self.additions):
            action.setEnabled(desk.patient is not None)
        on_picture = entry is not None and entry.kind != WORKSHEET and not entry.binned
        has_worksheet = any(each.kind == WORKSHEET and not each.binned for each in members)
        self.worksheet.setVisible(on_picture and has_worksheet)
        has_file = editor is not None and editor.study.source is not None
        self.report_alone.setEnabled(has_file and len(members) > 1)
        self.read_again.setEnabled(has_file and entry is not None and entry.kind == "ecg")
        self.regroup.setEnabled(entry is not None and entry.exam.kind == CAROTID_EXAM)
        binned = entry is not None and entry.binned
        self.bin.setText("&Take out of the bin" if binned else "Move &to the bin")
        self.erase.setVisible(binned)
        self.erase.setEnabled(bool(entry and binned and not desk.store.reports.of_study(entry.id)))
        alone = (
            desk.patient
            and not entry
            and not desk.store.worklist.of_patient(desk.patient.key, True)
        )
        self.forget.setEnabled(bool(alone))
        if desk.read_only:
            for action in (self.move, self.regroup, self.bin, self.erase, self.read_again):
                action.setEnabled(False)
        for action, verb, step in (
            (self.undo, "&Undo", editor and editor.undo_description),
            (self.redo, "&Redo", editor and editor.redo_description),
        ):
            action.setEnabled(bool(step))
            action.setText(f"{verb}: {literal(step[:70])}" if step else verb)
        self.dark.setChecked(theme.colours().dark)
        self.operator_button.setVisible(desk.has_store)
        if desk.has_store:
            self.operator_button.setText(f"Working as {literal(desk.store.operator)}")
        self._show_page_menu()

    def _add(
        self, menu: QMenu, text: str, command: late.Command, shortcut: str | Sequence[str] = ()
    ) -> QAction:
        """An entry for a command that needs the store."""
        self._need_store.append(add_action(menu, text, partial(command, self._desk), shortcut))
        return self._need_store[-1]

    def _file(self, menu: QMenu) -> None:
        add = partial(self._add, menu)
        self._open = add("&Open…", Desk.browse, "Ctrl+O")
        self._open_folder = add("Open an exam's &folder…", _browse_folder)
        special = menu.addMenu("Open a&s")
        self._add(special, "Doppler &spectrum picture…", partial(Desk.browse, kind="doppler"))
        iq = partial(Desk.browse, kind="doppler", options=ReadOptions(iq=True))
        self._add(special, "Doppler &I/Q recording…", iq)
        self._add(special, "&Plaque image…", partial(Desk.browse, kind="plaque"))
        demos = menu.addMenu("Synthetic de&mos")
        for kind, text in _DEMOS.items():
            self._add(demos, text, partial(opening.open_demo, kind=kind))
        add("&Inbox…", inbox.show_inbox)
        add("Fetch from t&he PACS…", late.fetch_from_pacs)
        add("Analyse a folder (&batch)…", late.batch)
        menu.addSeparator()
        add("&New patient…", filing.new_patient, "Ctrl+N")
        self.additions = [
            add("&Add files to this exam or patient…", Desk.add_files, "Ctrl+Shift+O"),
            add("Carotid &duplex worksheet", filing.show_duplex),
        ]
        self.read_again = add("Read the file a&gain…", details.read_again)
        menu.addSeparator()
        self.report = add("&Report…", late.report, ["Ctrl+R", "Ctrl+P"])
        self.report_alone = add("Report of this so&urce alone…", late.report_alone)
        export = menu.addMenu("&Export")
        self._exports = [
            export.menuAction(),
            self._add(export, "&Study as a file…", late.export_study),
            self._add(export, "&Measurements as CSV…", late.export_measurements),
        ]
        menu.addSeparator()
        self.move = add("Mo&ve to another patient…", filing.move_study)
        self.regroup = add("Move to another e&xam…", filing.regroup_study)
        self.bin = add("", filing.toggle_bin)
        self.erase = add("De&lete for ever…", filing.erase_study)
        menu.addSeparator()
        add("&Close", Desk.go_home, "Ctrl+W")
        leave = add_action(menu, "&Quit", self._window.quit, "Ctrl+Q")
        leave.setMenuRole(QAction.MenuRole.QuitRole)

    def _edit(self, menu: QMenu) -> None:
        self.undo = add_action(menu, "", partial(self._step, Editor.undo), "Ctrl+Z")
        redo_keys = ["Ctrl+Shift+Z", "Ctrl+Y"]
        self.redo = add_action(menu, "", partial(self._step, Editor.redo), redo_keys)
        menu.addSeparator()
        self.patient = self._add(menu, "&Patient…", filing.edit_patient, "Ctrl+I")
        self.forget = self._add(menu, "&Delete this patient…", filing.delete_patient)
        self.details = self._add(
            menu, "&Exam details and audit trail…", details.show_details, "Ctrl+E"
        )

    def _view(self, menu: QMenu) -> None:
        window = self._window
        add_action(menu, "&Find a patient", window.find_patient, "Ctrl+F")
        self.worksheet = self._add(menu, "Back to the &worksheet", filing.show_duplex, "Alt+Left")
        self.history = self._add(menu, "Patient's &history", _show_history, "Ctrl+Shift+H")
        self._add(menu, "&Models", lambda desk: desk.show_page("models"))
        self._add(menu, "Image &library", lambda desk: desk.show_page("library"))
        menu.addSeparator()
        self.dark = add_action(
            menu, "&Dark theme", lambda: window.set_dark(self.dark.isChecked()), checkable=True
        )
        add_action(menu, "Show or hide the list of &exams", window.toggle_list, "F9")

    def _clinic(self, menu: QMenu) -> None:
        self._operators = menu.addMenu("&Working as")
        self._operators.aboutToShow.connect(self._list_operators)
        self._need_store.append(self._operators.menuAction())
        self.operator_button = QPushButton()
        self.operator_button.setProperty("role", "link")
        self.operator_button.setObjectName("operator")
        self.operator_button.setMenu(self._operators)
        self._staff = self._add(menu, "&Operators…", self._manage_operators)
        self._letterhead = self._add(menu, "&Letterhead and paper…", letterhead.edit_letterhead)
        self._add(menu, "&PACS…", late.pacs_settings)
        links = links_of(self._desk)
        links.queue_wanted.connect(self._add(menu, "&Not sent to the PACS…", late.unsent).trigger)
        links.settings_wanted.connect(self._add(menu, "Recei&ving…", late.receiving).trigger)
        menu.addSeparator()
        self._add(menu, "&Check the store", late.check_store)
        self.back_up = self._add(menu, "&Back up…", late.back_up)
        self.restore = add_action(menu, "&Restore a backup…", self._window.restore)
        self.server = add_action(menu, "&Shared store…", self._window.choose_server)

    def _show_page_menu(self) -> None:
        bar, menu = self._desk.menuBar(), self._desk.page.menu
        if menu is self._page_menu:
            return
        if self._page_entry:
            bar.removeAction(self._page_entry)
        before, self._page_menu = self._view_menu.menuAction(), menu
        self._page_entry = None if menu.isEmpty() else bar.insertMenu(before, menu)

    def _list_operators(self) -> None:
        store, menu = self._desk.store, self._operators
        menu.clear()
        if store.address:
            add_action(menu, "&Lock, or change user", self._window.lock)
        for each in [] if store.address else store.operators.all():
            switch = partial(self._window.work_as, each.name)
            action = add_action(menu, literal(each.name), switch, checkable=True)
            action.setChecked(each.name == store.operator)
        menu.addSeparator()
        add_action(menu, "Add or remove operators…", partial(self._manage_operators, self._desk))

    def _manage_operators(self, desk: Desk) -> None:
        self._window.work_as(operators.manage(desk, desk.jobs, desk.store))

    def _step(self, step: Callable[[Editor], None]) -> None:
        if isinstance(self._desk.page, Workspace):
            self._desk.page.change(step)


def _browse_folder(desk: Desk) -> None:
    if folder := ask_folder(desk, "Open an exam's folder"):
        desk.open_files([folder])


def _show_history(desk: Desk) -> None:
    if desk.patient:
        desk.show_patient(desk.patient.key)
