import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from support import clinic


@pytest.fixture
def workspace(window, open_study, settle, tmp_path):
    """An outlined plaque study of a known patient, on the screen."""
    patient = window.store.patients.add(clinic.PATIENT)
    workspace = open_study(clinic.picture(tmp_path / "scan.png"), patient=patient)
    workspace.edit(clinic.outline(workspace.source))
    settle(window)
    return workspace


@pytest.fixture
def answer(qapp):
    """Queue what the user does in the next dialog of a class. Each queued answer must be used."""
    queue = []

    def look():
        dialog = QApplication.activeModalWidget()
        if queue and isinstance(dialog, queue[0][0]):
            act = queue.pop(0)[1]
            QTimer.singleShot(0, lambda: attempt(act, dialog))

    def attempt(act, dialog):
        try:
            act(dialog)
        except BaseException:
            dialog.done(0)
            raise

    timer = QTimer(interval=20)
    timer.timeout.connect(look)
    timer.start()
    yield lambda kind, act: queue.append((kind, act))
    timer.stop()
    assert not queue


@pytest.fixture
def press():
    """An answer that presses the button with this text."""
    return lambda text: (
        lambda box: next(b for b in box.buttons.buttons() if text in b.text()).click()
    )
