"""Logging in to a shared store, and locking the screen when no one is at it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QSize, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QWindow
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from sonocor.core.errors import explain
from sonocor.study.operators import Credentials, Operator
from sonocor_desktop.jobs import JobRunner
from sonocor_desktop.shell.operators import add_operator
from sonocor_desktop.widgets.panels import (
    STRETCH,
    Notice,
    button,
    column,
    frame,
    label,
    picture,
    row,
)

if TYPE_CHECKING:
    from sonocor.study.store import Store

IDLE_MINUTES = 10

_INPUT = (
    QEvent.Type.KeyPress,
    QEvent.Type.MouseButtonPress,
    QEvent.Type.MouseMove,
    QEvent.Type.Wheel,
)
_FIRST = (
    "No one can log in to this store yet. Set up its first signer, who can then add the others."
)


class IdleWatch(QObject):
    """Watches the input of whichever of the program's windows is in front."""

    idle = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.timer = QTimer(self, singleShot=True, interval=IDLE_MINUTES * 60_000)
        self.timer.timeout.connect(self.idle)
        if isinstance(app := QGuiApplication.instance(), QGuiApplication):
            app.focusWindowChanged.connect(self._watch)

    def start(self) -> None:
        self.timer.start()
        self._watch(QGuiApplication.focusWindow())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT and self.timer.isActive():
            self.timer.start()
        return False

    def _watch(self, window: QWindow | None) -> None:
        if window and self.timer.isActive():
            window.installEventFilter(self)


class LoginScreen(QWidget):
    """It takes the place of all that could name a patient."""

    logged_in = Signal(str)

    def __init__(self, jobs: JobRunner) -> None:
        super().__init__()
        self._jobs = jobs
        self._store: Store | None = None
        self.name = QComboBox()
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.password.returnPressed.connect(self._log_in)
        self.problem = Notice()
        self.go = button("Log in", self._log_in, "primary")
        form = QFormLayout()
        form.addRow("&Name", self.name)
        form.addRow("&Password", self.password)
        head = row(picture("sonocor", QSize(40, 40)), label("Log in", "hero"), STRETCH, spacing=12)
        parts = (head, form, self.problem, row(STRETCH, self.go))
        card = frame(column(*parts, margin=24, spacing=12), "card")
        card.setFixedWidth(440)
        self.setLayout(column(STRETCH, row(STRETCH, card, STRETCH), STRETCH))
        self.setFocusProxy(self.password)

    def ask(self, store: Store, last_name: str) -> None:
        def offer(operators: list[Operator]) -> None:
            self.name.clear()
            self.name.addItems([each.name for each in operators if each.has_password])
            self.name.setCurrentText(last_name)
            self.go.setText("Log in" if self.name.count() else "Set up the first signer…")

        self._store = store
        self._complain(None)
        self._jobs.start(
            "", lambda _: store.operators.all(), offer, failed=self._complain, owner=self
        )

    def _log_in(self) -> None:
        if (store := self._store) is None:
            return
        if not self.name.count():
            if not store.operators.signers():
                add_operator(self, self._jobs, store, _FIRST, signs=True)
            self.ask(store, "")
            return
        who = Credentials(self.name.currentText(), self.password.text())
        self.password.clear()
        self._jobs.start(
            "",
            lambda _: store.operators.check(who, to_sign=False),
            lambda _: self.logged_in.emit(who.name),
            failed=self._complain,
            owner=self,
        )

    def _complain(self, error: Exception | None) -> None:
        self.problem.say(explain(error) if error else "", "alarm")
