"""The window's part of `sonocor selftest`."""

import os
import sys
import time
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QApplication, QTabBar

from sonocor.cli.checks.running import expect
from sonocor.demo.studies import DEMO_KINDS
from sonocor.study.store import Store
from sonocor_desktop.display import NO_DISPLAY, display_problem
from sonocor_desktop.main import application
from sonocor_desktop.shell.manual import Guide
from sonocor_desktop.shell.report_dialog import ReportDialog
from sonocor_desktop.shell.window import MainWindow


def settle(window: MainWindow) -> None:
    """Let the window run until it has no job left, and raise if it then shows a problem."""
    deadline, quiet = time.monotonic() + 300, 0
    while quiet < 10:
        expect(time.monotonic() < deadline, "the work to end")
        QApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.005)
        quiet = 0 if window.jobs.running else quiet + 1
    expect(not window.messages.messages, f"no message, but saw {window.messages.messages}")


def check(folder: Path) -> str:
    if NO_DISPLAY in (display_problem() or ""):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    app = application()
    with Store(address="") as store:
        window = MainWindow(store)
        usual_hook = sys.excepthook
        sys.excepthook = lambda _type, error, _traceback: window.warn(repr(error))
        try:
            window.show()
            _tour(window)
        finally:
            sys.excepthook = usual_hook
            window.close()
    return f"every workspace and a report preview, on Qt's {app.platformName()} platform"


def _tour(window: MainWindow) -> None:
    for kind in DEMO_KINDS:
        window.open_demo(kind)
        settle(window)
    entries = window.store.worklist.search()
    pictures = {entry.kind: entry for entry in entries if entry.kind in ("doppler", "plaque")}
    for entry in (*(entry for entry in entries if entry.kind == "ecg"), *pictures.values()):
        window.show_study(entry.id)
        settle(window)
        expect(window.editor and window.editor.study.id == entry.id, f"{entry.title} to open")
        for tabs in window.page.findChildren(QTabBar):
            for index in range(tabs.count()):
                tabs.setCurrentIndex(index)
                settle(window)
    for action in (window.menus.additions[1], window.menus.report):
        action.trigger()
        settle(window)
    dialog = window.findChild(ReportDialog)
    expect(dialog and dialog.view.images, "a preview of the duplex report")
    assert dialog
    dialog.reject()
    window.menus.history.trigger()
    settle(window)
    for page in ("models", "library"):
        window.show_page(page)
        settle(window)
    expect(Guide(window, "start").text.toPlainText(), "the guide")
