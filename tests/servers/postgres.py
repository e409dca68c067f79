"""A real PostgreSQL of the tests' own, on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

PASSWORD = "correct-horse"


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH. None without one."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).resolve().parent


class Postgres:
    def __init__(self, folder, settings):
        self.data = folder / "data"
        self._folder, self._numbers = folder, itertools.count()
        self._account = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://vivid:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(PASSWORD)
        if self._account:
            shutil.chown(folder, self._account)
        self._run(
            "initdb", "-Uvivid", "-Ascram-sha-256", "--pwfile=password", "-NEUTF8", "--no-locale"
        )
        place = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": folder,
        }
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in (place | settings).items())

    def start(self):
        self._run("pg_ctl", "start", "--log=log")

    def stop(self, mode="fast"):
        """`immediate` is a crash: the next start recovers from the log."""
        self._run("pg_ctl", "stop", f"--mode={mode}")

    @property
    def is_running(self):
        return (self.data / "postmaster.pid").exists()

    def new_store(self):
        """The URL of an empty schema, which is much quicker to make than a database."""
        schema = f"store{next(self._numbers)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {schema}")
        return f"{self.url}?options=-csearch_path%3D{schema}"

    def _run(self, program, *arguments):
        command = [programs() / program, f"--pgdata={self.data}", *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._account, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()


@contextmanager
def running(**settings):
    with tempfile.TemporaryDirectory(prefix="vividmemory-postgres-") as folder:
        server = Postgres(Path(folder), settings)
        server.start()
        try:
            yield server
        finally:
            if server.is_running:
                server.stop("immediate")
