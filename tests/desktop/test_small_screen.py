"""Every screen fits a laptop's 1280 x 680, with room left for another system's fonts."""

import pytest
from PySide6.QtCore import QSize

ROOM = QSize(1220, 640)


@pytest.mark.parametrize("demo", ["ecg", "doppler", "plaque"])
def test_each_screen_fits(window, settle, demo):
    def check(name):
        settle(window)
        least = window.minimumSizeHint()
        assert least.boundedTo(ROOM) == least, name

    check("start")
    window.open_demo(demo)
    settle(window)
    store, key = window.store, window.patient.key
    if demo == "doppler":
        store.worksheet_of(window.entry.exam.id)
    for entry in store.worklist.of_patient(key):
        window.show_study(entry.id)
        check(entry.title)
    window.show_patient(key)
    check("history")
    for name in ("models", "library"):
        window.show_page(name)
        check(name)
