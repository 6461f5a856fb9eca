"""store-v1.zip holds one simulated study of each kind, as format version 1 wrote them."""

import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import msgspec
import pytest
from sqlalchemy import inspect

from sonocor.core.edit import Edit
from sonocor.core.errors import StoreError
from sonocor.report.compose import report_pdf
from sonocor.storage import schema
from sonocor.study import codec
from sonocor.study.editor import Editor
from sonocor.study.settings import Letterhead
from sonocor.study.store import Store
from sonocor.study.store.checking import check
from sonocor.study.store.restoring import restore
from support import clinic
from support.pdf_text import page_texts

FIXTURE = Path(__file__).with_name("store-v1.zip")


def holds(now, then):
    """Whether all that was stored is still there. A later version may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def unpacked(folder):
    """The state and status of each study, as they were written."""
    with zipfile.ZipFile(FIXTURE) as archive:
        archive.extractall(folder)
    with closing(sqlite3.connect(folder / "store.sqlite")) as db:
        db.execute("PRAGMA journal_mode = WAL")
        states = dict(db.execute("SELECT study, state FROM contents"))
        return states, dict(db.execute("SELECT id, status FROM studies"))


@pytest.mark.parametrize("way", ["in place", "restored", "restored to a server"])
def test_a_version_1_store_opens_whole(home, tmp_path, way, request, monkeypatch):
    written, statuses = unpacked(home if way == "in place" else tmp_path)
    if way == "restored to a server":
        monkeypatch.setenv("SONOCOR_DATABASE", request.getfixturevalue("postgres").new_database())
    if way != "in place":
        restore(FIXTURE)
    with Store(home) as store:
        store.restate_old_studies()
        assert check(store) == []
        assert {entry.id: entry.status for entry in store.worklist.search()} == statuses
        assert sorted(exam.kind for exam in store.worklist.exams()) == ["carotid", "ecg"]
        studies = {entry.kind: store.load(entry.id) for entry in store.worklist.search()}
        for study in studies.values():
            documents = (codec.encode(study.state).document, written[study.id])
            now, then = map(msgspec.msgpack.decode, documents)
            for version in range(1, now["$version"]):
                then = type(study.state).upgraded(then, version)
            assert holds(now, then)
            assert (study.patient, study.day) == (clinic.PATIENT, clinic.DAY)
        ecg, plaque = studies["ecg"], studies["plaque"]
        assert ecg.summary()["beats"] == {"N": 9, "S": 1, "V": 1, "F": 0, "Q": 0}
        assert studies["doppler"].summary()["psv_cm_s"] == pytest.approx(66, abs=2)
        assert (plaque.summary()["area_mm2"], plaque.label) == (4, "symptomatic")
        assert "Left ICA: 70% or more" in studies["duplex"].conclusion_text
        assert "Bruit" in "".join(page_texts(report_pdf(list(studies.values()))))

        amended, first = store.reports.of_study(ecg.id)
        assert store.reports.current([ecg]) == amended
        assert "First opinion." in page_texts(store.reports.pdf(first.key))[0]
        assert store.worklist.trail(ecg.id)[1].operator == "Test Physiologist"
        assert store.settings.get(Letterhead) == Letterhead("Test Clinic", paper="Letter")
        store.operators.check(clinic.SIGNER)


def test_a_signature_of_version_1_outlives_a_label_and_an_undone_edit(home):
    unpacked(home)
    with Store(home) as store:
        (entry,) = store.worklist.search(status="signed")
        editor = Editor(store, store.load(entry.id))
        editor.amend("Label", label="sinus")
        assert store.entry(entry.id).status == "signed"
        editor.apply(Edit("Change", lambda state: replace(state, started_at=datetime(2020, 1, 1))))
        assert store.entry(entry.id).status == "draft"
        editor.undo()
        assert store.entry(entry.id).status == "signed"


def test_migration_backs_up_first_and_ends_with_the_tables_of_a_new_store(home):
    _, statuses = unpacked(home)
    with Store(home) as store, store.database.reading() as db:
        found = inspect(db)
        assert set(found.get_table_names()) == set(schema.metadata.tables)
        for name, table in schema.metadata.tables.items():
            assert {each["name"] for each in found.get_columns(name)} == set(table.c.keys())
            indexes = {each["name"]: each["column_names"] for each in found.get_indexes(name)}
            assert indexes == {each.name: each.columns.keys() for each in table.indexes}
    (home / "store.sqlite").write_bytes(b"")
    restore(home / "before-upgrade-from-format-1.zip")
    with Store(home) as store:
        assert check(store) == []
        assert {entry.id: entry.status for entry in store.worklist.search()} == statuses


def test_a_store_is_not_migrated_under_an_older_window(home):
    unpacked(home)
    with closing(sqlite3.connect(home / "store.sqlite")) as window:
        window.execute("SELECT 1 FROM settings").fetchall()
        with pytest.raises(StoreError, match="has this store open"):
            Store(home)
        assert window.execute("PRAGMA user_version").fetchone() == (1,)


KILLED_AT_EACH_STEP = """
import itertools, os, shutil, sys
from pathlib import Path
from sqlalchemy import Engine, event
import sonocor.storage.migrations
from sonocor.study.store import Store

for last in itertools.count(1, 3):
    home = Path(sys.argv[1]).with_name(f"killed {last}")
    shutil.copytree(sys.argv[1], home)
    if (child := os.fork()) == 0:
        steps = itertools.count(1)
        event.listen(Engine, "before_cursor_execute", lambda *_: next(steps) < last or os._exit(9))
        Store(home)
        os._exit(0)
    if os.waitpid(child, 0)[1] == 0:
        break
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_migration_that_is_killed_at_any_step_is_done_at_the_next_start(tmp_path):
    _, statuses = unpacked(tmp_path / "old")
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STEP, tmp_path / "old"], check=True)
    homes = list(tmp_path.glob("killed *"))
    assert len(homes) > 20
    for home in homes:
        with Store(home) as store:
            assert {entry.id: entry.status for entry in store.worklist.search()} == statuses
