"""A PostgreSQL server of the tests' own, on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

_IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH. None without it."""
    folders = [None, *sorted(Path("/usr/lib/postgresql").glob("*/bin"))]
    found = (shutil.which("initdb", path=folder) for folder in folders)
    return next((Path(each).resolve().parent for each in found if each), None)


class Server:
    def __init__(self, place=_IN_MEMORY):
        self.folder = Path(tempfile.mkdtemp(prefix="sonocor-postgres-", dir=place))
        self._user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
        self._numbers = itertools.count()
        if self._user:  # the server refuses to run as root
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run("initdb", "--no-sync", "-A", "trust", "-U", "clinic", "-E", "UTF8", "--no-locale")
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c max_wal_size=64MB"
        self._run("pg_ctl", "start", "-w", "-o", options, "-l", self.folder / "log")

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def admit(self, rule, certificate, key):
        """Offer TLS, and admit other users than the tests' own only by this line of pg_hba.conf."""
        data = self.folder / "data"
        for source, name in ((certificate, "server.crt"), (key, "server.key")):
            shutil.copyfile(source, data / name)
            (data / name).chmod(0o600)
            if self._user:
                shutil.chown(data / name, self._user)
        (data / "pg_hba.conf").write_text(f"host all clinic 127.0.0.1/32 trust\n{rule}\n")
        self.run_sql("ALTER SYSTEM SET ssl = on")
        self.stop("fast")
        self.start()

    def run_sql(self, *statements):
        with psycopg.connect(self._address("postgres"), autocommit=True) as db:
            for statement in statements:
                db.execute(statement)

    def new_database(self, encoding="UTF8"):
        """The address of an empty one. The last but one goes."""
        name = f"clinic{next(self._numbers) % 2}"
        self.run_sql(
            f"DROP DATABASE IF EXISTS {name} WITH (FORCE)",
            f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}'",
        )
        return self._address(name)

    def _address(self, name):
        return f"postgresql://clinic@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, user=self._user, cwd="/")
