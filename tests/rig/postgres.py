"""A real PostgreSQL server on loopback, in a scratch folder."""

import contextlib
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import psycopg

from rig.waiting import wait_until

PASSWORD = "s3cret-Horse"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self):
        assert shutil.which("initdb"), "These tests need PostgreSQL on PATH. Run them through scripts/test."
        # Not under pytest's folder, which only its owner may enter and whose path is too long for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="dogged-pg-", dir="/tmp"))
        self.port = free_port()
        self._numbers = itertools.count()
        self._options = {"cwd": self.folder, "env": {"PATH": os.environ["PATH"], "LC_ALL": "C"}}
        (self.folder / "password").write_text(PASSWORD)
        if os.getuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        initdb = "initdb -D data -U team -E UTF8 --auth scram-sha-256 --pwfile password --no-sync"
        subprocess.run(initdb.split(), check=True, stdout=subprocess.DEVNULL, **self._options)
        self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if self._process:
            self._process.send_signal(signal.SIGQUIT)  # Unlike a kill, it frees the shared memory.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
            self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        if self._process:
            return
        command = f"postgres -D data -F -h 127.0.0.1 -p {self.port} -k {self.folder}"
        log = self.folder / "log"
        with log.open("a") as file:
            self._process = subprocess.Popen(command.split(), stdout=file, stderr=file, **self._options)
        wait_until(self._answers, lambda: f"PostgreSQL to start: {log.read_text()}")

    def kill(self):
        """With SIGKILL, each of its processes."""
        processes = self._suspend()
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()
        self._process = None
        wait_until(lambda: not any(map(_is_alive, processes)), "PostgreSQL to die")

    @contextlib.contextmanager
    def frozen(self):
        processes = self._suspend()
        try:
            yield
        finally:
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.resume()

    def cpu_seconds(self):
        """With those of the processes that have ended."""
        main = psutil.Process(self._process.pid)
        total = sum(main.cpu_times()[:4])
        for child in main.children():
            with contextlib.suppress(psutil.NoSuchProcess):
                total += sum(child.cpu_times()[:2])
        return total

    def database(self, copy_of=None):
        database = Database(self, f"team{next(self._numbers)}")
        database.create(copy_of)
        return database

    def _suspend(self):
        if self._process.poll() is not None:
            return []
        main = psutil.Process(self._process.pid)
        main.suspend()  # First, so that it starts no more.
        children = main.children()
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.suspend()
        return [*children, main]

    def _answers(self):
        with contextlib.suppress(psycopg.OperationalError):
            return Database(self, "postgres").sql("SELECT 1")


class Database:
    def __init__(self, server, name):
        self.server, self.name = server, name
        self.url = f"postgresql://team:{PASSWORD}@127.0.0.1:{server.port}/{name}"

    def create(self, copy_of=None):
        """In place of the one that there is."""
        admin = Database(self.server, "postgres")
        admin.sql(f"DROP DATABASE IF EXISTS {self.name} WITH (FORCE)")
        admin.sql(f"CREATE DATABASE {self.name} TEMPLATE {copy_of.name if copy_of else 'template1'}")

    def connect(self):
        return psycopg.connect(self.url, autocommit=True)

    def sql(self, query, *parameters):
        with self.connect() as connection:
            cursor = connection.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def count(self):
        """Of the events that it holds."""
        try:
            return self.sql("SELECT count(*) FROM dogged_events")[0][0]
        except psycopg.errors.UndefinedTable:
            return 0


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
