"""Opening a long recording, and reading a stored one again."""

import threading

import numpy as np
import pytest

from sonocor.core.errors import Cancelled, SonocorError
from sonocor.study.kinds import modality
from sonocor_desktop.desk import glimpse
from sonocor_desktop.widgets.form_dialog import FormDialog
from support import clinic, formats_files


@pytest.fixture
def copying(window, tmp_path, monkeypatch, qtbot):
    """A recording that is on the screen, and the gate that its copying waits at."""
    gate, copy = threading.Event(), window.store.originals.copy
    monkeypatch.setattr(glimpse, "_SLOW_TO_COPY_BYTES", 0)
    monkeypatch.setattr(window.store.originals, "copy", lambda *a: gate.wait(60) and copy(*a))
    window.open_files([path := formats_files.edf(tmp_path)])
    qtbot.waitUntil(lambda: window.page is not window.welcome, timeout=60_000)
    assert window.page.source.origin.path == path
    return path, gate


def test_a_long_recording_keeps_its_screen_and_turns_to_the_copy(window, copying, settle):
    (path, gate), page = copying, window.page
    gate.set()
    settle(window)
    assert (window.page, page.editor) == (page, window.editor)
    path.write_bytes(bytes(path.stat().st_size))  # the card is used again
    np.testing.assert_array_equal(
        page.source.read(), window.store.load(window.entry.id).source.read()
    )


def test_a_recording_that_changed_before_its_copy_is_drawn_afresh(window, copying, settle):
    path, gate = copying
    formats_files.edf(path.parent, labels=("V1", "V2"))
    gate.set()
    settle(window)
    assert window.page.source.leads == ("V1", "V2")


@pytest.mark.parametrize("trouble", [None, Cancelled(), SonocorError("No room.")])
def test_an_exam_goes_to_the_bin_only_once_its_new_reading_is_in_place(
    window, open_study, answer, settle, tmp_path, monkeypatch, trouble
):
    open_study(
        formats_files.edf(tmp_path),
        patient=window.store.patients.add(clinic.PATIENT),
        confirmed=True,
    )
    old, analyse, binned_meanwhile = window.entry, type(modality("ecg")).analyse, []

    def troubled(*given):
        binned_meanwhile.append(window.store.entry(old.id).binned)
        if trouble:
            raise trouble
        return analyse(*given)

    monkeypatch.setattr(type(modality("ecg")), "analyse", troubled)
    answer(FormDialog, FormDialog.accept)
    window.menus.read_again.trigger()
    settle(window)
    (listed,) = window.store.worklist.search()
    assert binned_meanwhile == [False]
    assert (listed.id == old.id, listed.patient.key) == (bool(trouble), old.patient.key)
    assert window.store.entry(old.id).binned == (not trouble)
