"""The menu bar, and which of its entries can be used."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QMenu, QPushButton

from sonocor.core.origin import ReadOptions
from sonocor.study.editor import Editor
from sonocor.study.worklist import Entry
from sonocor_desktop import theme
from sonocor_desktop.shell import clinic, filing, manual, operators
from sonocor_desktop.widgets.panels import add_action
from sonocor_desktop.workspace import Page, Workspace

if TYPE_CHECKING:
    from sonocor_desktop.shell.window import MainWindow


def literal(text: str) -> str:
    """A user's text as a menu shows it: an ampersand there would mark a shortcut."""
    return text.replace("&", "&&")


class Menus:
    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._page_menu: QAction | None = None
        self._need_study: list[QAction] = []
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._view_menu = bar.addMenu("&View")
        self._view(self._view_menu)
        self._clinic(bar.addMenu("&Clinic"))
        help_menu = bar.addMenu("&Help")
        add_action(help_menu, "&Guide", partial(manual.show_guide, window), "F1")
        add_action(help_menu, "&About Sonocor", partial(manual.show_about, window))

    def _file(self, menu: QMenu) -> None:
        w = self._window
        add_action(menu, "&Open…", w.browse, "Ctrl+O")
        add_action(menu, "Open a &folder of images…", self._browse_folder)
        special = menu.addMenu("Open a&s")
        add_action(special, "Doppler &spectrum picture…", partial(w.browse, kind="doppler"))
        iq = partial(w.browse, kind="doppler", options=ReadOptions(iq=True))
        add_action(special, "Doppler &I/Q recording…", iq)
        add_action(special, "&Plaque image…", partial(w.browse, kind="plaque"))
        demos = menu.addMenu("Synthetic de&mos")
        for text, kind in (("&ECG", "ecg"), ("&Doppler", "doppler"), ("&Plaque", "plaque")):
            add_action(demos, text, partial(w.open_demo, kind))
        add_action(menu, "Analyse a folder (&batch)…", partial(w.exchange, "batch"))
        menu.addSeparator()
        add_action(menu, "&New patient…", partial(filing.new_patient, w), "Ctrl+N")
        self.additions = [
            add_action(menu, "&Add files to this visit…", w.add_files, "Ctrl+Shift+O"),
            add_action(menu, "Carotid &duplex worksheet", partial(filing.show_duplex, w)),
        ]
        menu.addSeparator()
        self.report = add_action(menu, "&Report…", self._report, ["Ctrl+R", "Ctrl+P"])
        export = menu.addMenu("&Export")
        self._need_study += [
            self.report,
            add_action(export, "&Study as a file…", partial(self._export, "export_study")),
            add_action(
                export, "&Measurements as CSV…", partial(self._export, "export_measurements")
            ),
        ]
        menu.addSeparator()
        move = add_action(menu, "Mo&ve to another patient…", partial(filing.move_study, w))
        self.bin = add_action(menu, "", partial(filing.toggle_bin, w))
        self.erase = add_action(menu, "De&lete for ever…", partial(filing.erase_study, w))
        self._need_study += [move, self.bin]
        menu.addSeparator()
        add_action(menu, "&Close", w.go_home, "Ctrl+W")
        add_action(menu, "&Quit", lambda: w.job_status.may_stop() and w.close(), "Ctrl+Q")

    def _edit(self, menu: QMenu) -> None:
        w = self._window
        self.undo = add_action(menu, "", partial(self._step, undo=True), "Ctrl+Z")
        redo_keys = ["Ctrl+Shift+Z", "Ctrl+Y"]
        self.redo = add_action(menu, "", partial(self._step, undo=False), redo_keys)
        menu.addSeparator()
        self.patient = add_action(menu, "&Patient…", partial(filing.edit_patient, w), "Ctrl+I")
        details = "&Study details and audit trail…"
        self._need_study.append(add_action(menu, details, partial(filing.show_details, w)))

    def _view(self, menu: QMenu) -> None:
        w = self._window
        add_action(menu, "&Find a patient", self._find, "Ctrl+F")
        self.history = add_action(menu, "Patient's &history", self._history, "Ctrl+H")
        add_action(menu, "&Models", partial(w.show_page, "models"))
        add_action(menu, "Image &library", partial(w.show_page, "library"))
        menu.addSeparator()
        self.dark = add_action(
            menu, "&Dark theme", lambda: w.set_dark(self.dark.isChecked()), checkable=True
        )
        add_action(menu, "Show or hide the &study list", self._toggle_sidebar, "F9")

    def _clinic(self, menu: QMenu) -> None:
        w = self._window
        self._operators = menu.addMenu("&Working as")
        self._operators.aboutToShow.connect(self._list_operators)
        self.operator_button = QPushButton()
        self.operator_button.setProperty("role", "link")
        self.operator_button.setMenu(self._operators)
        add_action(menu, "&Operators…", partial(operators.manage, w))
        add_action(menu, "&Letterhead and paper…", partial(clinic.edit_letterhead, w))
        add_action(menu, "&PACS…", partial(w.exchange, "pacs_settings"))
        menu.addSeparator()
        add_action(menu, "&Back up…", partial(clinic.back_up, w))
        add_action(menu, "&Restore a backup…", partial(clinic.restore, w))

    def show_menu_of(self, page: Page) -> None:
        bar = self._window.menuBar()
        if self._page_menu:
            bar.removeAction(self._page_menu)
        before = self._view_menu.menuAction()
        self._page_menu = None if page.menu.isEmpty() else bar.insertMenu(before, page.menu)

    def update_for(self, entry: Entry | None) -> None:
        w, editor = self._window, self._window.editor
        for action in self._need_study:
            action.setEnabled(entry is not None)
        for action in (self.patient, self.history, *self.additions):
            action.setEnabled(w.patient is not None)
        binned = entry is not None and entry.binned
        self.bin.setText("&Take out of the bin" if binned else "Move &to the bin")
        self.erase.setVisible(binned)
        self.erase.setEnabled(bool(entry and binned and not w.store.reports.of_study(entry.id)))
        for action, verb, step in (
            (self.undo, "&Undo", editor and editor.undo_description),
            (self.redo, "&Redo", editor and editor.redo_description),
        ):
            action.setEnabled(bool(step))
            action.setText(f"{verb}: {literal(step[:70])}" if step else verb)
        self.dark.setChecked(theme.colours().dark)
        self.operator_button.setText(f"Working as {literal(w.store.database.operator)}")

    def _list_operators(self) -> None:
        w, menu = self._window, self._operators
        menu.clear()
        for each in w.store.operators.all():
            switch = partial(operators.work_as, w, each.name)
            action = add_action(menu, literal(each.name), switch, checkable=True)
            action.setChecked(each.name == w.store.database.operator)
        menu.addSeparator()
        add_action(menu, "Add or remove operators…", partial(operators.manage, w))

    def _step(self, undo: bool) -> None:
        if isinstance(self._window.page, Workspace):
            self._window.page.change(Editor.undo if undo else Editor.redo)

    def _report(self) -> None:
        w = self._window
        w.finish_typing()
        w.with_module("sonocor_desktop.shell.report_dialog", lambda module: module.show_report(w))

    def _export(self, action: str) -> None:
        self._window.finish_typing()
        if editor := self._window.editor:
            self._window.exchange(action, editor.study)

    def _browse_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, "Open a folder of images"):
            self._window.open_files([Path(folder)])

    def _find(self) -> None:
        self._window.sidebar.show()
        self._window.sidebar.search.setFocus()
        self._window.sidebar.search.selectAll()

    def _history(self) -> None:
        if patient := self._window.patient:
            self._window.show_patient(patient.key)

    def _toggle_sidebar(self) -> None:
        self._window.sidebar.setVisible(self._window.sidebar.isHidden())
