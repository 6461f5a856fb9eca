"""Take the manual's pictures from the synthetic demo studies.

python docs/screenshots.py [FOLDER] [--dark]
"""

import os
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

os.environ["QT_QPA_PLATFORM"] = "offscreen"

from PIL import Image
from PySide6.QtWidgets import QWidget

from sonocor.study.editor import Editor
from sonocor.study.store import Store
from sonocor_desktop.exchange.batch_dialog import BatchDialog
from sonocor_desktop.main import application
from sonocor_desktop.selftest import settle
from sonocor_desktop.shell.report_dialog import ReportDialog
from sonocor_desktop.shell.window import MainWindow


def take(folder: Path, dark: bool) -> None:
    application()
    store = Store()
    store.database.operator = "Demo"
    window = MainWindow(store)
    window.set_dark(dark)
    window.resize(1366, 768)
    window.show()

    def shoot(name: str, widget: QWidget = window) -> None:
        window.tell("")
        settle(window)
        path = folder / f"{name}.png"
        widget.grab().save(str(path))
        Image.open(path).convert("RGB").save(path, optimize=True)

    shoot("start")
    for kind in ("plaque", "doppler", "ecg"):
        window.open_demo(kind)
        settle(window)
        if kind == "ecg":
            window.page.accept()  # the first urgent item
        shoot(kind)
    window.menus.report.trigger()
    settle(window)
    dialog = window.findChild(ReportDialog)
    shoot("report", dialog)
    dialog.reject()
    window.open_demo("doppler")
    settle(window)
    window.menus.additions[1].trigger()
    shoot("duplex")
    for years, entry in enumerate(store.worklist.of_patient(window.patient.key)[:3]):
        earlier = date.today() - timedelta(days=365 * years)
        Editor(store, store.load(entry.id)).amend("Date the study", day=earlier)
    window.menus.history.trigger()
    shoot("history")
    for page in ("models", "library"):
        window.show_page(page)
        shoot(page)
    batch = BatchDialog(window)
    batch.show()
    shoot("exchange", batch)
    batch.close()
    window.close()
    store.close()


if __name__ == "__main__":
    folders = [Path(argument) for argument in sys.argv[1:] if argument != "--dark"]
    with tempfile.TemporaryDirectory() as home:
        os.environ["SONOCOR_HOME"] = home
        take(folders[0] if folders else Path(__file__).parent / "images", "--dark" in sys.argv)
