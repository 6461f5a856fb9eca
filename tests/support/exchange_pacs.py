"""DCMTK's storescp as a PACS that listens on loopback only."""

import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from sonocor.exchange.pacs import Pacs


@contextmanager
def storescp(folder, *options):
    """storescp cannot choose its interface, so it is handed each connection, as inetd would."""
    dcmdump = shutil.which("dcmdump")  # pynetdicom installs a storescp too
    if not dcmdump:
        pytest.skip("needs DCMTK's storescp")
    folder.mkdir()
    command = [Path(dcmdump).with_name("storescp"), "--inetd", "-od", folder, *options]

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    subprocess.run(command, stdin=connection, cwd=folder.parent, timeout=60)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = threading.Thread(target=serve)
        server.start()
        try:
            yield Pacs("127.0.0.1", listener.getsockname()[1], "ARCHIVE")
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            server.join()
