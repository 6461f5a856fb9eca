import pytest

from sonocor.study.store import Store


@pytest.fixture
def here(home):
    with Store(home) as store:
        yield store


@pytest.fixture
def there(tmp_path):
    """The store of another workstation."""
    with Store(tmp_path / "there") as store:
        yield store
