"""Runs a real PostgreSQL for tests, in a temporary folder and on a Unix socket only."""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support import lacking, wait_for

PASSWORD = "open-sesame"


class Postgres:
    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        self.numbers = itertools.count()
        self.options = {"cwd": folder}
        (folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            user = pwd.getpwnam("nobody")
            for path in (folder, folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
            self.options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        flags = "-D data -U durak -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        subprocess.run(
            [programs / "initdb", *flags.split()], check=True, capture_output=True, **self.options
        )

    def start(self):
        flags = ["-D", "data", "-k", self.folder, "-p", "5432", "-F", "-c", "listen_addresses="]
        log = self.folder / "log"
        with log.open("w") as file:
            self.process = subprocess.Popen(
                [self.programs / "postgres", *flags], stdout=file, stderr=file, **self.options
            )
        ready = [self.programs / "pg_isready", "-q", "-h", self.folder, "-p", "5432"]
        wait_for(lambda: self.process.poll() is not None or not subprocess.call(ready))
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def url(self, name):
        return f"postgresql://durak:{PASSWORD}@/{name}?host={self.folder}&port=5432"

    def new_database(self):
        name = f"ladder{next(self.numbers)}"
        query(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)

    def emptied_database(self):
        """Empties one database again and again, which is much quicker than making a new one."""
        query(self.url("postgres"), "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return self.url("postgres")


def query(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as db:
        cursor = db.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def running_postgres():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not found:
        lacking("PostgreSQL is not installed: apt install postgresql")
    # PostgreSQL may run as another user, who cannot enter pytest's folders.
    with tempfile.TemporaryDirectory(prefix="durak-pg-", dir="/tmp") as folder:
        server = Postgres(Path(found).resolve().parent, Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()
