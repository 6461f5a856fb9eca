import pytest

from sonocor.study.store import Store
from support import clinic


@pytest.fixture
def store(home):
    with Store(home) as store:
        yield store


@pytest.fixture
def editor(store, tmp_path):
    """A stored plaque study with one outline on it."""
    editor = clinic.stored(store, clinic.picture(tmp_path / "scan.png"))
    editor.apply(clinic.outline(editor.study.source))
    return editor
