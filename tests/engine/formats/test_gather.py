import os
import zipfile

import pytest

from sonocor.core.errors import InputError
from sonocor.formats import unzip
from sonocor.formats.gather import Document, gather, gather_folder, is_collection
from sonocor.formats.recognise import kind_of


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def names(gathered):
    return " ".join(each.name for each in gathered.inputs)


def test_what_only_goes_with_a_study_is_no_input(tmp_path):
    touch(tmp_path, "a.dat", "a.atr", "a.edf", "s1.dat", "x.png", "x.roi.json", "README")
    touch(tmp_path, "labels.csv", ".hidden", "odd.bin", "records.edf", "ward/b.wav", "letter.pdf")
    (tmp_path / "a.hea").write_text("a 1 250\na.dat 16\n")
    (tmp_path / "long.hea").write_text("long/1 1 250\ns1 9\n")
    (tmp_path / "s1.hea").write_text("s1 1 250\ns1.dat 16\n")
    found = gather_folder(tmp_path)
    assert names(found) == "a.edf a.hea long.hea odd.bin records.edf x.png ward/b.wav"
    assert found.inputs[5].outline == tmp_path / "x.roi.json"
    assert [(type(each), each.path.name) for each in found.skipped] == [
        (Document, name) for name in ("README", "labels.csv", "letter.pdf")
    ]


def test_a_disc_is_listed_in_the_order_of_its_numbers(tmp_path):
    touch(tmp_path, "DICOMDIR", "S10/IM1", "S2/IM10", "S2/IM2")
    assert is_collection(tmp_path / "DICOMDIR")
    assert names(gather(tmp_path / "DICOMDIR", pytest.fail)) == "S2/IM2 S2/IM10 S10/IM1"


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_linked_folders_are_followed_once(tmp_path):
    touch(tmp_path, "in/ward/a.edf", "elsewhere/b.edf", "private/c.edf")
    links = {"in/alias": "in/ward", "in/linked": "elsewhere", "elsewhere/back": "in", "in/up": ""}
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    (tmp_path / "in/unplugged").symlink_to(tmp_path / "absent")
    assert names(gather_folder(tmp_path / "in")) == "unplugged linked/b.edf ward/a.edf"


def zipped(path, *members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in members:
            archive.writestr(name, bytes(100_000))
    return path


def test_a_zip_file_is_unpacked_with_either_kind_of_slash(tmp_path):
    path = zipped(tmp_path / "exam.ZIP", "exam\\IM10", "exam/IM9", "__MACOSX/exam/._IM9")
    (tmp_path / "scratch").mkdir()
    found = gather(path, lambda: tmp_path / "scratch")
    assert is_collection(path)
    assert names(found) == "exam/IM9 exam/IM10"
    assert found.inputs[0].path.read_bytes() == bytes(100_000)


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        *((name, "outside its folder") for name in ("../a", "b\\..\\..\\a", "/a", "C:a")),
        ("zeros", "times its size"),
    ],
)
def test_a_zip_file_is_refused_before_anything_is_written(member, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(unzip, "ALWAYS_ALLOWED_BYTES", 0)
    (tmp_path / "scratch").mkdir()
    with pytest.raises(InputError, match=cause):
        gather(zipped(tmp_path / "exam.zip", "fine", member), lambda: tmp_path / "scratch")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["exam.zip"]


def test_a_name_that_only_some_systems_allow_is_unpacked_under_another(tmp_path):
    path = zipped(tmp_path / "exam.zip", "b/C:a", "10:30.png", "nul")
    (tmp_path / "scratch").mkdir()
    assert names(gather(path, lambda: tmp_path / "scratch")) == "10_30.png _nul b/C_a"


def test_the_viewer_on_a_disc_is_no_study(tmp_path):
    touch(tmp_path, "DICOMDIR", "DICOM/IM1", "Viewer.EXE", "viewer/qt.dll", "viewer/help.chm")
    assert names(gather(tmp_path / "DICOMDIR", lambda: tmp_path)) == "DICOM/IM1"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_in_a_folder_is_not_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe.edf")
    with pytest.raises(InputError, match="not an ordinary file"):
        kind_of(gather_folder(tmp_path).inputs[0].path)


def test_the_store_is_not_taken_into_itself(home):
    touch(home, "store.sqlite", "originals/1/binned.png", "../beside.png")
    assert names(gather_folder(home.parent)) == "beside.png"
    with pytest.raises(InputError, match="the store itself"):
        kind_of(home / "store.sqlite")


def test_a_cut_zip_file_is_named(tmp_path):
    path = zipped(tmp_path / "exam.zip", "a")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"exam\.zip: it is damaged"):
        gather(path, lambda: tmp_path)
