"""Which store this computer uses. A server's password is kept in the system's key store."""

import functools
import os
from contextlib import suppress
from dataclasses import dataclass

from sonocor.core.errors import StoreError
from sonocor.storage.own_settings import read_own, write_own

_SERVICE = "Sonocor"


@dataclass(frozen=True)
class Server:
    """`address` holds no password, and is empty if this computer has a store of its own."""

    address: str = ""
    has_password: bool = False


class NoKeyStore(StoreError):
    """A password has nowhere safe to be kept."""


def address_from_environment() -> str:
    return os.environ.get("SONOCOR_DATABASE", "").strip()


def server_address() -> str:
    """The whole `postgresql://` address of the clinic's store, or "" for this computer's own."""
    if address := address_from_environment():
        return address
    server = read_own(Server)
    return (
        with_password(server.address, _password(server.address))
        if server.has_password
        else server.address
    )


def with_password(address: str, password: str) -> str:
    from sqlalchemy import make_url

    if not password:
        return address
    return make_url(address).set(password=password).render_as_string(hide_password=False)


def use_server(address: str, keep_password: bool = True) -> None:
    """Make this computer use a server from now on or, with "", its own store again."""
    import keyring
    from keyring.errors import KeyringError
    from sqlalchemy import URL, make_url

    before, server = read_own(Server), Server()
    if address:
        url = make_url(address)
        password = url.password or "".join(url.normalized_query.get("password", ()))
        query = url.difference_update_query(["password"]).query
        bare = URL.create(
            url.drivername, url.username, None, url.host, url.port, url.database, query
        )
        server = Server(bare.render_as_string(), bool(password) and keep_password)
        try:
            if server.has_password:
                keyring.set_password(_SERVICE, server.address, password)
        except KeyringError as error:
            raise NoKeyStore(
                "This computer has no key store to keep the password in. Put it in PostgreSQL's "
                "own password file, and leave it out here."
            ) from error
    write_own(server)
    _password.cache_clear()
    if before.has_password and before != server:
        with suppress(KeyringError):
            keyring.delete_password(_SERVICE, before.address)


@functools.cache
def _password(address: str) -> str:
    import keyring
    from keyring.errors import KeyringError

    try:
        return keyring.get_password(_SERVICE, address) or ""
    except KeyringError as error:
        raise StoreError("The key store that holds the database's password is locked.") from error
