import zipfile

import pytest

from sonocor.core.errors import InputError
from sonocor.study.backup import back_up, restore
from sonocor.study.store import Store
from support import clinic


def test_a_backup_restores_on_another_workstation_and_keeps_what_it_replaces(
    store, editor, tmp_path
):
    clinic.sign(store, editor.study)
    back_up(store, tmp_path / "backup.zip")
    with Store(tmp_path / "other") as other:
        own = clinic.stored(other, clinic.picture(tmp_path / "b.png", 1), clinic.OTHER).study
        kept = restore(other, tmp_path / "backup.zip")
        assert [entry.status for entry in other.worklist.search()] == ["signed"]
        assert other.load(editor.study.id).state == editor.study.state
        assert other.past(editor.study.id) == store.past(editor.study.id)
        assert not other.originals_of(own.id).exists()
        other.operators.check(clinic.SIGNER)
        restore(other, kept)
        assert other.load(own.id).patient == clinic.OTHER


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"notes.txt": b"x"}, "not a Sonocor backup"),
        ({"store.sqlite": b"x" * 500}, "not a whole Sonocor backup"),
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
        restore(store, tmp_path / "bad.zip")
    assert store.load(editor.study.id).state == editor.study.state
    assert not list(store.folder.parent.rglob("escaped"))
