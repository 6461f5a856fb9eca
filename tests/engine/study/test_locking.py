import io
import zipfile

from sonocor.storage.locking import unlocked, writing_archive


class WindowsPipe(io.FileIO):
    """It says that it has sought, and has not."""

    def seekable(self):
        return True

    def seek(self, *_):
        return 0

    def tell(self):
        return 0


def test_a_locked_file_is_whole_though_its_pipe_pretends_to_seek(tmp_path, monkeypatch):
    monkeypatch.setattr(io, "FileIO", WindowsPipe)
    members = {"a": bytes(range(256)) * 1000, "b": b"second"}
    with writing_archive(tmp_path / "locked.zip", "four plain words") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    (tmp_path / "clear").mkdir()
    clear = unlocked(tmp_path / "locked.zip", "four plain words", tmp_path / "clear")
    with zipfile.ZipFile(clear) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == members
