import hashlib
import os
import sqlite3
import stat
import threading
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays
from numpy.typing import NDArray

from sonocor.core.edit import Edit
from sonocor.core.errors import Conflict, SonocorError, StoreDamaged, StoreError
from sonocor.core.origin import ExamDetails, ReadOptions
from sonocor.exchange.apart import keep_apart
from sonocor.study import codec
from sonocor.study.editor import Editor
from sonocor.study.store import Store
from support import clinic, formats_files


def test_a_study_reopens_as_it_was_left_with_its_file_gone_and_no_new_analysis(
    editor, home, address, tmp_path, monkeypatch
):
    editor.conclude("Stable.")
    editor.amend("Edit", indication="Bruit", label="symptomatic")
    (tmp_path / "scan.png").unlink()
    monkeypatch.setattr(type(editor.study.modality), "analyse", None)
    with Store(home, address) as again:
        study = again.load(editor.study.id)
    assert study.state == editor.study.state
    assert study.state.plaques[0].measures.pixels == 400
    assert (study.conclusion, study.exam.indication, study.label) == (
        "Stable.",
        "Bruit",
        "symptomatic",
    )
    assert study.patient == clinic.PATIENT
    assert study.source.width == 120


def test_the_original_is_kept_with_its_hash_and_a_changed_copy_is_refused(store, editor, tmp_path):
    content = (tmp_path / "scan.png").read_bytes()
    study_id = editor.study.id
    assert store.original(study_id).sha256 == {"scan.png": hashlib.sha256(content).hexdigest()}
    clinic.damage(store, study_id)
    with pytest.raises(StoreError, match=r"scan\.png is missing or has changed"):
        store.load(study_id)


def test_undo_and_redo_are_saved_and_each_step_names_its_operator(store, editor):
    study_id = editor.study.id
    store.operator = "Test Physiologist"
    editor.undo()
    assert store.load(study_id).state.plaques == ()
    editor.redo()
    assert len(store.load(study_id).state.plaques) == 1
    trail = store.worklist.trail(study_id)
    assert [line.action for line in trail] == [
        "Add scan.png",
        "Add outline",
        "Undo: Add outline",
        "Redo: Add outline",
    ]
    assert trail[-1].operator == "Test Physiologist" != trail[0].operator


def test_a_new_edit_ends_redo_and_an_empty_one_leaves_no_trace(editor):
    editor.undo()
    editor.apply(Edit("Nothing", lambda state: state))
    assert editor.redo_description == "Add outline"
    editor.amend("Rename", title="Other")
    assert (editor.undo_description, editor.redo_description) == ("Rename", None)


@pytest.mark.parametrize(
    "change",
    ["DELETE FROM trail", "UPDATE trail SET operator = 'x'", "UPDATE trail SET action = ''"],
)
def test_the_trail_can_only_be_added_to(store, editor, change):
    with pytest.raises(StoreError, match="only be added to"), store.database.writing() as db:
        db.exec_driver_sql(change)


def test_a_state_that_could_not_be_read_back_is_never_saved(store, editor):
    before = editor.study.state
    with pytest.raises(SonocorError, match="cannot be read"):
        editor.apply(Edit("Break", lambda state: replace(state, plaques=("text",))))
    assert editor.saved
    assert editor.study.state == store.load(editor.study.id).state == before


def test_a_newer_store_is_refused_unharmed(home):
    Store(home).close()
    with closing(sqlite3.connect(home / "store.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    before = {path.name: path.read_bytes() for path in home.iterdir()}
    with pytest.raises(StoreError, match="newer Sonocor"):
        Store(home)
    assert {path.name: path.read_bytes() for path in home.iterdir()} == before


@pytest.mark.parametrize(
    ("content", "cause"), [(b"not a database" * 100, "not a database"), (b"", "is empty")]
)
def test_a_damaged_store_is_named_and_left_alone(home, content, cause):
    home.mkdir()
    (home / "store.sqlite").write_bytes(content)
    with pytest.raises(StoreDamaged, match=cause) as raised:
        Store(home)
    assert "room" not in str(raised.value)
    assert (home / "store.sqlite").read_bytes() == content


def test_a_store_whose_database_has_gone_is_no_empty_clinic(home, tmp_path):
    with Store(home) as store:
        clinic.stored(store, clinic.picture(tmp_path / "a.png"))
    (home / "store.sqlite").unlink()
    with pytest.raises(StoreDamaged, match="missing"):
        Store(home)


def test_the_second_of_two_saves_is_refused_and_loses_nothing(store, editor, home, address):
    with Store(home, address) as other:
        theirs = Editor(other, other.load(editor.study.id))
        editor.apply(clinic.outline(editor.study.source, 10))
        with pytest.raises(Conflict, match="Someone else"):
            theirs.apply(clinic.outline(theirs.study.source, 30))
        assert not theirs.saved
        apart = keep_apart(other, theirs.study)
    sizes = [
        [p.measures.pixels for p in store.load(i).state.plaques] for i in (editor.study.id, apart)
    ]
    assert sizes == [[400, 100], [400, 900]]
    assert len(store.worklist.exams()) == 2


def test_two_studies_of_one_exam_keep_each_others_details(store, editor, tmp_path):
    second = clinic.stored(store, clinic.picture(tmp_path / "b.png", 1))
    editor.amend("Edit", indication="Bruit")
    second.amend("Edit", referrer="Ward 3")
    editor.undo()
    assert store.entry(second.study.id).exam.details == ExamDetails(referrer="Ward 3")
    second.save()
    editor.amend("Edit", medication="None")
    with pytest.raises(Conflict, match="medication"):
        second.amend("Edit", medication="Aspirin")


def test_an_edit_does_not_wait_for_its_save_but_a_reader_does(store, editor):
    gate, told = threading.Event(), []
    store.saves.start("slow disk", lambda: gate.wait(60))
    behind = Editor(store, editor.study, lambda _, error: told.append(error))
    for size in (10, 30):
        behind.apply(clinic.outline(behind.study.source, size))
    assert (len(behind.study.state.plaques), behind.saved) == (3, False)
    gate.set()
    assert store.load(editor.study.id).state == behind.study.state
    assert (behind.saved, told) == (True, [None, None])


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a user's folder private itself")
def test_the_folder_is_private_even_if_it_was_not(home):
    home.mkdir(mode=0o755)
    Store(home).close()
    assert stat.S_IMODE(home.stat().st_mode) == 0o700


def test_sweeping_removes_only_what_an_ended_program_left(store, editor, home, address):
    with Store(home, address) as other:
        left = other.originals.copy(editor.study.source.origin.files, ReadOptions())
        scratch = other.scratch.claim()
        store.filing.sweep()
        assert scratch.exists()
        assert store.vault.names(f"originals/{left.id}")
    store.filing.sweep()
    assert not scratch.exists()
    assert not store.vault.names(f"originals/{left.id}")
    assert store.load(editor.study.id).source.height == 90


def test_history_holds_only_this_patients_other_studies(store, editor, tmp_path):
    def add(seed, identity, day):
        path = clinic.picture(tmp_path / f"{seed}.png", seed)
        return clinic.stored(store, path, identity, day).study.id

    same = add(1, clinic.PATIENT, clinic.DAY)
    older, old = add(2, clinic.PATIENT, date(2024, 1, 1)), add(3, clinic.PATIENT, date(2025, 1, 1))
    add(4, clinic.OTHER, clinic.DAY)
    add(5, clinic.PATIENT, date(2026, 12, 1))
    store.filing.set_binned(add(6, clinic.PATIENT, clinic.DAY), True)
    history = editor.study.history
    assert [each.id for each in history.same_exam("plaque")] == [same]
    assert [each.id for each in history.earlier("plaque")] == [old, older]


def test_an_earlier_study_says_what_it_is_without_being_read(store, tmp_path):
    clinic.stored(store, formats_files.edf(tmp_path), day=date(2024, 1, 1)).amend("Name", title="A")
    history = clinic.stored(store, formats_files.csv(tmp_path)).study.history
    history.consulted.clear()
    assert [each.what for each in history.earlier("ecg")] == ["Resting ECG, 12 leads"]
    assert not history.consulted


def test_an_exam_of_the_same_morning_is_an_earlier_one(store, tmp_path):
    def add(seed, time):
        tags = {"StudyInstanceUID": f"1.{seed}", "StudyTime": time}
        return clinic.stored(store, clinic.scan(tmp_path / f"{seed}.dcm", seed, **tags)).study

    noon, morning = add(1, "120000"), add(2, "090000")
    assert [each.id for each in noon.history.earlier("plaque")] == [morning.id]
    assert not morning.history.earlier("plaque")


@dataclass(frozen=True)
class Holder:
    values: NDArray[np.generic]
    number: float


@dataclass(frozen=True)
class Renamed:
    VERSION = 2

    count: float

    @staticmethod
    def upgraded(stored, version):
        return {"count": stored["number"]}


def test_a_state_of_an_earlier_version_is_upgraded_and_a_later_one_refused():
    old = codec.encode(Holder(np.zeros(1), 7))
    assert codec.decode(old.document, Renamed, old.arrays.get) == Renamed(7)
    with pytest.raises(SonocorError, match="newer Sonocor"):
        codec.decode(codec.encode(Renamed(7)).document, Holder, old.arrays.get)


@given(
    arrays.arrays(
        arrays.floating_dtypes() | arrays.integer_dtypes(), arrays.array_shapes(min_side=0)
    )
)
def test_any_array_survives_the_codec(values):
    encoded = codec.encode(Holder(values, float("nan")))
    saved = {name: codec.array_bytes(array) for name, array in encoded.arrays.items()}
    back = codec.decode(encoded.document, Holder, lambda name: codec.array_from(saved[name]))
    np.testing.assert_array_equal(back.values, values, strict=True)
    assert np.isnan(back.number)


def test_an_erased_original_that_was_in_use_goes_at_the_next_start(store, editor, monkeypatch):
    original = clinic.original_of(store, editor.study.id)
    store.filing.set_binned(editor.study.id, True)
    with monkeypatch.context() as as_on_windows:
        as_on_windows.setattr("shutil.rmtree", lambda *_, **__: None)
        store.filing.erase(editor.study.id)
    assert original.exists()
    store.filing.sweep()
    assert not original.exists()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX users")
def test_a_user_without_a_name_can_open_the_store(home, monkeypatch):
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    with Store(home) as store:
        assert store.operator == "unknown"
