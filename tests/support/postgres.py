"""A real PostgreSQL on loopback, for the length of a test run."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

PASSWORD = "sesame-4711"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, port):
        self.port = port

    def url(self, database, user="quoth"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def administer(self, statement, database="postgres"):
        with psycopg.connect(self.url(database, "postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def empty_database(self):
        """Emptying one is much quicker than making one."""
        self.administer("DROP OWNED BY quoth", "quoth")
        return self.url("quoth")


@contextmanager
def running_postgres():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    # It refuses to run as root, and no other user may enter pytest's folders.
    user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="quoth-postgres-") as folder, Path(folder, "log").open("w") as log:
        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")):
            os.chown(path, user or -1, -1)
        options = {"cwd": folder, "user": user, "stdout": log, "stderr": log}
        # A language's order of text, as most databases have, and not that of its bytes.
        language = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"]
        login = ["--username=postgres", "--auth=scram-sha-256", "--pwfile=password"]
        made = subprocess.run([initdb, "data", "--no-sync", *language, *login], **options)
        assert made.returncode == 0, Path(log.name).read_text()
        postgres = Postgres(free_port())
        command = [Path(initdb).with_name("postgres"), "-D", "data", "-F", "-h", "127.0.0.1", "-k", ""]
        with subprocess.Popen([*command, "-p", str(postgres.port)], **options) as process:
            try:
                while not _answers(postgres):
                    assert process.poll() is None, Path(log.name).read_text()
                    time.sleep(0.05)
                postgres.administer(f"CREATE USER quoth PASSWORD '{PASSWORD}'")
                postgres.administer("CREATE DATABASE quoth OWNER quoth")
                yield postgres
            finally:
                process.send_signal(signal.SIGQUIT)


def _answers(postgres):
    try:
        return postgres.administer("SELECT 1")
    except psycopg.OperationalError:
        return False
