"""One window for each store: a second launch hands its files to the first."""

import hashlib
import json
import sys
import time
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QLockFile, QObject, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from sonocor.core.errors import SonocorError


class Instance(QObject):
    files_arrived = Signal(list)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._name = "sonocor-" + hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]
        self._lock = QLockFile(str(folder / "window.lock"))
        self._lock.setStaleLockTime(0)  # stale only when its process has gone
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._receive)

    def claim(self) -> bool:
        """Become the store's window, unless it has one."""
        if not self._lock.tryLock(0) and self._lock.error() == QLockFile.LockError.LockFailedError:
            return False
        QLocalServer.removeServer(self._name)
        self._server.listen(self._name)
        if sys.platform == "darwin" and (app := QCoreApplication.instance()):
            app.installEventFilter(self)
        return True

    def release(self) -> None:
        self._server.close()
        self._lock.unlock()

    def hand_over(self, paths: list[Path]) -> None:
        socket = QLocalSocket()
        for _ in range(50):  # the other launch may not be listening yet
            socket.connectToServer(self._name)
            if socket.waitForConnected(200):
                socket.write(json.dumps([str(path) for path in paths]).encode() + b"\n")
                socket.waitForBytesWritten(2000)
                socket.disconnectFromServer()
                return
            time.sleep(0.1)
        raise SonocorError("Sonocor is already running, but does not answer. Close it first.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """macOS sends a double-clicked file as an event, not as an argument."""
        if isinstance(event, QFileOpenEvent):
            self.files_arrived.emit([Path(event.file())])
        return False

    def _receive(self) -> None:
        socket = self._server.nextPendingConnection()
        while not socket.canReadLine() and socket.waitForReadyRead(500):
            pass
        if socket.canReadLine():
            names = json.loads(bytes(socket.readLine().data()))
            self.files_arrived.emit([Path(name) for name in names])
        socket.deleteLater()
