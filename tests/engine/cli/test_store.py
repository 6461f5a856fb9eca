import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import keyring.backends.fail
import pytest

from sonocor.cli.main import run
from sonocor.study.store import Store
from support import clinic, formats_files


@pytest.fixture
def store(capsys):
    """Run a store command, and give its exit status and all that it printed."""

    def store(*arguments):
        status = run(["store", *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    return store


def listed(store):
    return [json.loads(line) for line in store("list", "--json")[1].splitlines()]


def test_add_list_and_answer(store, tmp_path):
    ecg, bad = formats_files.edf(tmp_path), tmp_path / "bad.png"
    bad.write_text("no picture")
    one = clinic.scan(tmp_path / "one.dcm", 1, PatientID="55", PatientName="One^Test")
    two = clinic.scan(tmp_path / "two.dcm", 2, PatientID="55", PatientName="Two^Test")
    status, said = store("add", ecg, bad, one, two, one)
    assert (status, said.count("bad.png"), said.count("already stored")) == (2, 1, 1)
    rows = listed(store)
    assert [(row["kind"], row["status"]) for row in rows] == [
        ("ecg", "unreviewed"),
        ("plaque", "unreviewed"),
        ("plaque", "waiting"),
    ]
    assert (rows[2]["patient"], rows[2]["candidates"]) == (None, [rows[1]["patient"]])
    assert store("answer", rows[2]["id"], "--new-patient")[0] == 0
    assert len({row["patient"] for row in listed(store)} - {None}) == 3


def test_check_backup_and_restore(store, home, tmp_path, monkeypatch):
    picture = clinic.scan(tmp_path / "a.dcm")
    store("add", picture)
    before, backup = listed(store), tmp_path / "backup.zip"
    status, said = store("backup", picture)
    assert (status, "will not be overwritten" in said) == (2, True)
    monkeypatch.setenv("SONOCOR_PASSPHRASE", "four plain words")
    assert [store("check")[0], store("backup", backup)[0]] == [0, 0]
    next(home.glob("originals/*/*")).unlink()
    assert [store("check")[0], store("backup", backup)[0]] == [2, 2]
    (home / "store.sqlite").write_bytes(b"")
    status, said = store("list")
    assert (status, "damaged" in said) == (2, True)
    monkeypatch.delenv("SONOCOR_PASSPHRASE")
    assert "--passphrase-file" in store("restore", backup)[1]
    (tmp_path / "secret").write_bytes(b"four plain words\r\n")
    assert store("restore", backup, "--passphrase-file", tmp_path / "secret")[0] == 0
    assert (store("check")[0], listed(store)) == (0, before)


def test_a_person_is_given_a_line_an_exam_and_what_an_answer_needs(store, tmp_path):
    tags = {"PatientID": "55", "PatientName": "One^Test", "StudyInstanceUID": "1.2.3"}
    (tmp_path / "exam").mkdir()
    for number in range(3):
        clinic.scan(tmp_path / f"exam/{number}.dcm", number, **tags)
    other = clinic.scan(tmp_path / "other.dcm", 9, PatientID="55", PatientName="Two^Test")
    store("add", tmp_path / "exam", other)
    *pictures, waiting = listed(store)
    headings, exam, _, *inbox = store("list")[1].splitlines()
    assert len(pictures) == 3
    assert re.split("  +", exam) == ["2026-05-06", "Test One", "55", "Carotid duplex", "Unreviewed"]
    assert headings.index("Status") == exam.index("Unreviewed")
    assert waiting["id"] in inbox[0]
    assert inbox[-1].startswith(f"  --patient {pictures[0]['patient']}: Test One")


def test_a_path_that_cannot_be_looked_at_fails_alone(store, tmp_path):
    unseen = [tmp_path / ("a" * 300 + suffix) for suffix in (".edf", ".zip")]
    status, said = store("add", *unseen, clinic.picture(tmp_path / "a.png"))
    assert (status, said.count("sonocor: aaa"), len(listed(store))) == (2, 2, 1)


def test_a_job_that_has_lost_its_passphrase_does_not_unlock_the_backup(store, tmp_path):
    backup, secret = tmp_path / "backup.zip", tmp_path / "secret"
    secret.write_text("four plain words café\r\n", "utf-16")  # as PowerShell's > writes
    assert store("backup", backup, "--passphrase-file", secret)[0] == 0
    locked = backup.read_bytes()
    assert (store("backup", backup)[0], backup.read_bytes()) == (2, locked)
    secret.write_text("four plain words café", "utf-8")
    assert store("restore", backup, "--passphrase-file", secret)[0] == 0


def test_a_store_moves_only_once_it_is_closed_and_is_then_used_there(
    store, postgres, tmp_path, monkeypatch
):
    monkeypatch.setattr(keyring.core, "_keyring_backend", keyring.backends.fail.Keyring())
    address = postgres.new_database()
    with Store() as window:
        status, said = store("move", address)
        assert (status, "has this store open" in said) == (2, True)
        study = clinic.stored(window, clinic.picture(tmp_path / "a.png")).study
    status, said = store("move", address.replace("@", ":s3cret@"))
    assert (status, "no key store" in said) == (0, True)
    with Store() as window:
        assert (window.address, window.load(study.id).state) == (address, study.state)


@pytest.mark.skipif(not shutil.which("unshare"), reason="needs Linux's mount namespaces")
def test_on_a_full_disk_the_window_starts_backs_up_and_deletes(tmp_path):
    (tmp_path / "disk").mkdir()
    script = Path(clinic.__file__).with_name("full_disk.py")
    mount = 'mount -t tmpfs -o size=8m none "$1/disk" || exit 99; exec "$2" "$3" "$1"'
    alone = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    ran = subprocess.run([*alone, tmp_path, sys.executable, script], capture_output=True, text=True)
    if ran.returncode == 99 or ran.stderr.startswith("unshare"):
        pytest.skip("may not mount a disk of its own")
    assert ran.returncode == 0, ran.stderr
