"""The entry point of `sonocor-desktop`."""

import locale
import logging
import sys
from contextlib import suppress
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from sonocor import __version__
from sonocor.core.errors import SonocorError, explain
from sonocor.core.files import data_folder
from sonocor_desktop.display import display_problem
from sonocor_desktop.shell.instance import Instance
from sonocor_desktop.shell.window import MainWindow
from sonocor_resources import ICONS


def application() -> QApplication:
    """The running application, started if need be."""
    if isinstance(app := QApplication.instance(), QApplication):
        return app
    if problem := display_problem():
        raise SonocorError(problem)
    app = QApplication(sys.argv[:1])
    # Qt has just taken up the system's language. Dates must read as they do on the command line
    # and at every other desk, and C libraries must go on reading decimal points.
    for category in (locale.LC_TIME, locale.LC_NUMERIC):
        locale.setlocale(category, "C")
    app.setApplicationName("Sonocor")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("sonocor")
    app.setWindowIcon(QIcon(str(ICONS / "sonocor.svg")))
    return app


def run(paths: list[Path]) -> int:
    app = application()
    try:
        return _run(app, paths)
    except SonocorError as error:
        QMessageBox.critical(None, "Sonocor cannot start", str(error))
        raise


def _run(app: QApplication, paths: list[Path]) -> int:
    folder = data_folder()
    with suppress(OSError):  # the window then says what is wrong with the store
        folder.mkdir(0o700, parents=True, exist_ok=True)
    instance = Instance(folder)
    if not instance.claim():
        instance.hand_over(paths)
        return 0
    logging.getLogger("sonocor").addHandler(
        logging.FileHandler(folder / "errors.log", encoding="utf-8", delay=True)
    )
    window = MainWindow()
    sys.excepthook = lambda _type, error, _traceback: window.warn(explain(error))
    instance.files_arrived.connect(window.come_forward)
    if window.preferences.geometry:
        window.show()
    else:  # on a small screen, the title bar would push the status bar out of sight
        window.showMaximized()
    window.start(paths)
    status = app.exec()
    instance.release()
    return status


def main() -> None:
    try:
        sys.exit(run([Path(argument).absolute() for argument in sys.argv[1:]]))
    except SonocorError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
