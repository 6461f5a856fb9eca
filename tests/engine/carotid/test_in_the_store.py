"""What the store makes of pictures: their urgent flag, and marks on a turned video."""

from dataclasses import replace

import av
import numpy as np
import pytest

from sonocor.core.edit import Edit
from sonocor.core.origin import ReadOptions
from sonocor.doppler.duplex.worksheet import Seen
from sonocor.screen import Screen
from sonocor.study.editor import Editor
from sonocor.study.store import Store
from sonocor.study.study import analyse_file
from support import clinic
from support.carotid import ICA, seen
from support.screenshots import shot


@pytest.fixture
def store(home):
    with Store(home) as store:
        yield store


def test_a_fast_flow_is_urgent_until_a_worksheet_knows_better(store, tmp_path):
    path = shot(3, site=ICA, psv=260).save(tmp_path / "jet.png")
    study = replace(analyse_file(path), patient=clinic.PATIENT)
    study = store.add(study, store.originals.copy([path], ReadOptions()))
    assert store.worklist.urgent(study.exam_id) == ("Left ICA: flow over 230 cm/s",)
    sheet = Editor(store, store.load(store.worksheet_of(study.exam_id)))
    assert store.worklist.urgent(study.exam_id) == ("Left ICA: 70% or more",)
    sheet.apply(seen(Seen.STENT))
    store.saves.wait()
    assert not store.worklist.urgent(study.exam_id)
    assert not store.entry(study.id).exam.urgent


def test_marks_stored_on_a_video_before_it_was_turned_stay_in_place(store, tmp_path):
    with av.open(tmp_path / "loop.mp4", "w") as file:
        stream = file.add_stream("h264", 25, width=64, height=48)
        stream.set_display_rotation(90)
        black = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8), "rgb24")
        file.mux([*stream.encode(black), *stream.encode()])
    editor = clinic.stored(store, tmp_path / "loop.mp4")
    assert store.load(editor.study.id).source.frame().shape[:2] == (64, 48)
    editor.apply(Edit("As it was stored then", lambda state: replace(state, screen=Screen())))
    assert store.load(editor.study.id).source.frame().shape[:2] == (48, 64)
