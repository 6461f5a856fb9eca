"""The link to a clinic's server, set up as the guide says. Only its name is of another machine."""

import time
from types import SimpleNamespace

import pytest
from sqlalchemy import text

from sonocor.core.errors import StoreError
from sonocor.core.origin import Identity
from sonocor.storage.address import with_password
from sonocor.storage.server import checked_address
from sonocor.study.store import Store
from support import clinic
from support import postgres as servers
from support.exchange_pacs import certificate

NAME, PASSWORD = "db.clinic.test", "p@ss/word %40"


@pytest.fixture(scope="module")
def guarded(postgres, tmp_path_factory):
    """Gives the address of a server that admits a password over TLS, and its two authorities."""
    folder, server = tmp_path_factory.mktemp("certificates"), servers.Server()
    own, key = certificate(folder, "own", f"DNS:{NAME}")
    certificate(folder, "other", f"DNS:{NAME}")
    server.run_sql(
        f"CREATE USER sonocor PASSWORD '{PASSWORD}'", "CREATE DATABASE sonocor OWNER sonocor"
    )
    server.admit("hostssl sonocor sonocor 127.0.0.1/32 scram-sha-256", own, key)

    def address(host=NAME, authority="own", password=PASSWORD, port=server.port):
        query = "hostaddr=127.0.0.1" + f"&sslrootcert={folder / authority}.crt" * bool(authority)
        return with_password(f"postgresql://sonocor@{host}:{port}/sonocor?{query}", password)

    yield address
    server.remove()


def test_a_study_goes_to_the_server_and_back_over_tls(guarded, home, tmp_path):
    with Store(home, guarded()) as store:
        study = clinic.stored(store, clinic.picture(tmp_path / "a.png")).study
    with Store(tmp_path / "second desk", guarded()) as store, store.database.reading() as db:
        assert store.load(study.id).state == study.state
        assert db.scalar(text("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"))


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"host": "other.clinic.test"}, "does not match host name"),
        ({"authority": "other"}, "certificate verify failed"),
        ({"authority": ""}, "sslrootcert"),
        ({"password": "not the one"}, "password authentication failed"),
    ],
)
def test_a_link_that_cannot_be_trusted_is_refused_with_its_cause(guarded, home, wrong, cause):
    with pytest.raises(StoreError, match=cause) as refusal:
        Store(home, guarded(**wrong))
    assert "word %40" not in str(refusal.value)


def test_a_server_without_tls_is_refused_whatever_the_environment_says(
    guarded, postgres, home, monkeypatch
):
    monkeypatch.setenv("PGSSLMODE", "disable")
    with pytest.raises(StoreError, match="does not support SSL"):
        Store(home, guarded(port=postgres.port))


def test_only_this_machine_is_reached_without_verified_tls():
    assert checked_address("postgresql:///c?host=db.example").query["sslmode"] == "verify-full"
    assert "sslmode" not in checked_address("postgresql://127.0.0.1/c").query
    with pytest.raises(StoreError, match="verify-full"):
        checked_address("postgresql://db.example/c?sslmode=require")


def test_a_database_must_hold_any_name(postgres, home):
    with Store(home, postgres.new_database("SQL_ASCII")) as store:  # as made with no locale set
        patient = store.patients.add(Identity("Łukasz 山田", "1"))
        assert store.patients.search("山") == [patient]
    with pytest.raises(StoreError, match="UTF8"):
        Store(home, postgres.new_database("WIN1252"))


def test_a_desk_keeps_its_copy_of_an_original_for_a_week_after_its_last_use(
    postgres, home, tmp_path, monkeypatch
):
    with Store(home, postgres.new_database()) as store:
        used, unused = (
            clinic.stored(store, clinic.picture(tmp_path / f"{seed}.png", seed)).study
            for seed in range(2)
        )
        later_ns = time.time_ns() + 8 * 86_400 * 10**9
        clock = SimpleNamespace(time=lambda: later_ns / 1e9, time_ns=lambda: later_ns)
        monkeypatch.setattr("sonocor.storage.vault.server.time", clock)
        clinic.original_of(store, used.id)
        store.vault.tidy()
        assert [each.source.origin.path.exists() for each in (used, unused)] == [True, False]
