import shutil
import sqlite3
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from types import SimpleNamespace

import pytest

from sonocor.core.errors import Cancelled, Conflict, InputError, PassphraseNeeded, StoreError
from sonocor.core.origin import Identity
from sonocor.exchange.arrivals import Request
from sonocor.exchange.intake import take_in
from sonocor.study.store import Store
from sonocor.study.store.backup import DamagedOriginals, back_up
from sonocor.study.store.checking import check
from sonocor.study.store.restoring import move_to_server, restore
from sonocor.study.store.transfer import past_of
from support import clinic

PASSPHRASE = "four plain words café"
local_only = pytest.mark.parametrize("address", [""])


@pytest.fixture
def backup(store, editor, tmp_path, address, monkeypatch):
    monkeypatch.setenv("SONOCOR_DATABASE", address)
    back_up(store, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def restore_under(store, *arguments, **options):
    """Restore while the store's connections are closed. It makes new ones as it needs them."""
    store.database.close()
    return restore(*arguments, **options)


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_a_backup_restores_on_another_workstation_and_keeps_what_it_replaces(
    store, editor, tmp_path
):
    clinic.sign(store, editor.study)
    back_up(store, tmp_path / "backup.zip")
    with Store(tmp_path / "other") as other:
        own = clinic.stored(other, clinic.picture(tmp_path / "b.png", 1), clinic.OTHER).study
        kept = restore_under(other, tmp_path / "backup.zip", other.folder)
        assert [entry.status for entry in other.worklist.search()] == ["signed"]
        assert other.load(editor.study.id).state == editor.study.state
        assert past_of(other, editor.study.id) == past_of(store, editor.study.id)
        assert not (other.folder / "originals" / own.id).exists()
        other.operators.check(clinic.SIGNER)
        restore_under(other, kept, other.folder)
        assert other.load(own.id).patient == clinic.OTHER


def test_restoring_leaves_nothing_that_came_later(store, editor, backup, tmp_path):
    with store.vault.writing("models/plaque.adopted") as marker:
        marker.write_text("later.sonomodel")
    clinic.stored(store, clinic.picture(tmp_path / "b.png", 1), clinic.OTHER)
    restore_under(store, backup)
    assert store.vault.names("models") == []
    assert len(store.vault.names("originals")) == len(store.worklist.search()) == 1
    assert store.patients.add(clinic.OTHER).key != editor.study.patient_key
    assert check(store) == []


@local_only
@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"notes.txt": b"x"}, "not a Sonocor backup"),
        ({"store.sqlite": b"x" * 500}, "damaged"),
        ({"store.sqlite": b""}, "damaged"),
        ({"store.sqlite": b"", "../escaped": b"x"}, "outside"),
        ({"store.sqlite": bytes(20_000_000)}, "far more"),
    ],
)
def test_a_bad_backup_changes_nothing(store, editor, tmp_path, members, cause):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match=cause):
        restore(tmp_path / "bad.zip")
    assert store.load(editor.study.id).state == editor.study.state
    assert not list(store.folder.parent.rglob("escaped"))


def test_a_bad_original_in_a_backup_never_replaces_a_good_one(store, editor, backup):
    name = f"originals/{editor.study.id}/scan.png"
    rewrite(backup, lambda members: members.update({name: b"damaged"}))
    with pytest.raises(InputError, match=r"scan\.png is damaged"):
        restore(backup)
    assert check(store) == []


def test_a_damaged_original_is_named_and_is_backed_up_only_if_left_out(store, editor, backup):
    good = backup.read_bytes()
    clinic.sign(store, editor.study)
    clinic.damage(store, editor.study.id)
    assert "scan.png is missing or has changed" in check(store)[0]
    with pytest.raises(DamagedOriginals, match=r"scan\.png"):
        back_up(store, backup)
    assert backup.read_bytes() == good
    assert store.reports.pdf(store.reports.of_study(editor.study.id)[0].key).startswith(b"%PDF")
    lacking = backup.with_name("lacking.zip")
    assert len(back_up(store, lacking, skip_damaged=True)) == 1
    restore_under(store, backup)
    restore(lacking)
    assert (check(store), store.entry(editor.study.id).status) == ([], "signed")


@pytest.mark.parametrize("harm", ["zero", "pages", "state"])
def test_a_damaged_database_is_not_backed_up_but_is_restored_and_kept(home, tmp_path, harm):
    with Store(home) as store:
        study = clinic.stored(store, clinic.picture(tmp_path / "a.png")).study
        back_up(store, tmp_path / "good.zip")
        later = clinic.stored(store, clinic.picture(tmp_path / "later.png", 1)).study
    database = home / "store.sqlite"
    whole = database.read_bytes()
    if harm == "state":
        with closing(sqlite3.connect(database)) as db, db:
            db.execute("UPDATE contents SET state = substr(state, 1, 20)")
    else:
        database.write_bytes(
            b"" if harm == "zero" else whole[:20480] + b"\xff" * 40960 + whole[61440:]
        )
    with pytest.raises(StoreError, match="damaged"), Store(home) as store:
        back_up(store, tmp_path / "bad.zip")
    assert not (tmp_path / "bad.zip").exists()
    kept = restore(tmp_path / "good.zip")
    assert (kept / "originals" / later.id / "later.png").exists()
    with Store(home) as store:
        assert (check(store), [each.id for each in store.worklist.search()]) == ([], [study.id])


@local_only
def test_a_locked_backup_shows_nothing_and_needs_its_passphrase(store, editor, tmp_path):
    path = tmp_path / "locked.zip"
    back_up(store, path, passphrase=PASSPHRASE)
    assert not any(word in path.read_bytes() for word in (b"Test Patient", b"scan.png", b"PNG\r\n"))
    editor.undo()
    for wrong in (None, "not the passphrase"):
        with pytest.raises(PassphraseNeeded):
            restore(path, passphrase=wrong)
    restore_under(store, path, passphrase=PASSPHRASE.replace("é", "e\u0301"))
    assert len(store.load(editor.study.id).state.plaques) == 1
    rewrite(path, lambda members: members.update({"data.age": members["data.age"][:-9]}))
    with pytest.raises(InputError, match="damaged"):
        restore(path, passphrase=PASSPHRASE)


@local_only
def test_a_locked_backup_from_a_full_disk_leaves_nothing_in_the_clear(
    store, editor, tmp_path, monkeypatch
):
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        full.delattr("tempfile.mkstemp")
        back_up(store, tmp_path / "locked.zip", passphrase=PASSPHRASE)
    restore(tmp_path / "locked.zip", tmp_path / "other", PASSPHRASE)
    with Store(tmp_path / "other") as other:
        assert other.load(editor.study.id).state == editor.study.state


@local_only
@pytest.mark.skipif(not (shutil.which("age") and shutil.which("script")), reason="needs age")
def test_the_age_program_opens_a_locked_backup(store, editor, tmp_path):
    back_up(store, tmp_path / "locked.zip", passphrase="four plain words")
    shutil.unpack_archive(tmp_path / "locked.zip", tmp_path)
    in_a_terminal = ["script", "-qec", "age -d -i key.age -o clear.zip data.age", "/dev/null"]
    subprocess.run(
        in_a_terminal, input=b"four plain words\n", cwd=tmp_path, check=True, timeout=120
    )
    with zipfile.ZipFile(tmp_path / "clear.zip") as archive:
        assert archive.read(f"originals/{editor.study.id}/scan.png")[1:4] == b"PNG"


@local_only
def test_a_store_moves_whole_to_an_empty_server_only(store, editor, postgres, tmp_path):
    clinic.sign(store, editor.study)
    with store.vault.writing("models/ours.sonomodel") as model:
        model.write_bytes(b"weights")
    address = postgres.new_database()

    def stop_among_the_files(share, step):
        if share > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        move_to_server(store, address, stop_among_the_files)
    move_to_server(store, address)
    assert not (store.folder / "cache").exists()
    with Store(tmp_path / "second desk", address) as shared:
        assert shared.load(editor.study.id).state == editor.study.state
        assert shared.entry(editor.study.id).status == "signed"
        assert shared.vault.path("models/ours.sonomodel").read_bytes() == b"weights"
    with pytest.raises(StoreError, match="already holds"):
        move_to_server(store, address)


@local_only
def test_a_store_that_a_window_has_open_is_not_restored_over(store, editor, backup):
    editor.conclude("Written since.")
    with pytest.raises(StoreError, match="has this store open"):
        restore(backup)
    assert store.load(editor.study.id).conclusion == "Written since."


@pytest.mark.parametrize("address", ["postgresql"], indirect=True)
def test_a_save_during_a_servers_restore_is_not_acknowledged_and_then_lost(editor, backup):
    saves = []

    def save_at_another_desk(share, step):
        if step == "Copying the files" and not saves:
            saves.append(desk.submit(editor.conclude, "Meanwhile."))
            wait(saves, timeout=1)

    with ThreadPoolExecutor(1) as desk:
        restore(backup, progress=save_at_another_desk)
    assert isinstance(saves[0].exception(), Conflict)


@pytest.mark.parametrize("address", ["postgresql"], indirect=True)
def test_a_patient_whom_a_restore_removed_is_never_taken_for_a_later_one(store, backup, tmp_path):
    chosen_at_another_desk = store.patients.add(clinic.OTHER)
    restore(backup)
    newcomer = store.patients.add(Identity("Third Patient", "T-3"))
    request = Request(clinic.picture(tmp_path / "late.png", 5), patient=chosen_at_another_desk)
    *_, outcome = take_in(store, [request])
    assert store.worklist.of_patient(newcomer.key) == []
    assert "no longer" in str(outcome.error)


def erasing_at(step, store, study_id):
    def progress(share, now):
        if now == step and store.worklist.get(study_id):
            store.filing.set_binned(study_id, True)
            store.filing.erase(study_id)

    return progress


def test_what_is_erased_during_a_check_is_not_called_damaged(store, editor):
    assert check(store, erasing_at("Checking the originals", store, editor.study.id)) == []
    assert store.worklist.get(editor.study.id) is None


def test_what_is_erased_during_a_backup_does_not_fail_it(store, editor, tmp_path):
    kept = clinic.stored(store, clinic.picture(tmp_path / "kept.png", 7)).study
    back_up(store, tmp_path / "backup.zip", erasing_at("Backing up", store, editor.study.id))
    restore(tmp_path / "backup.zip", tmp_path / "other")
    with Store(tmp_path / "other") as other:
        assert [entry.id for entry in other.worklist.search()] == [kept.id]
        assert check(other) == []
