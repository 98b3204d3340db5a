"""One installation to break, with every process its own."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg

from tests.support import servers

SQLITE, POSTGRES = "SQLite", "PostgreSQL"
SMALL_DISK_BYTES = 160 * 2**20


class Rig(ExitStack):
    """Starts as a copy of `seed`. `small` names the folder that gets a small disk of its own."""

    def __init__(self, database, seed=None, small=None):
        super().__init__()
        self.database, self.seed, self.small = database, seed, small
        self.known = json.loads((seed / "known.json").read_text()) if seed else {}
        self.port, self._postgres_port, self.redis_port = (servers.free_port() for _ in range(3))
        self.url, self.processes = f"http://127.0.0.1:{self.port}", []

    def set_up(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o755)  # PostgreSQL may run as another user.
        for name in ("home", "data", "temporary"):
            (self.folder / name).mkdir(mode=0o700)
            if name == self.small:
                self._mount(self.folder / name)
            if self.seed and name != "temporary":
                shutil.copytree(self.seed / name, self.folder / name, dirs_exist_ok=True)
        variables = {
            "TMPDIR": str(self.folder / "temporary"),
            "BACKTRAIL_CACHE": str(self.folder / "cache"),
            "POLARS_MAX_THREADS": "1",
        }
        if self.database == POSTGRES:
            self._cluster = servers.Cluster(self.folder / "data")
            self.start_postgres()
            self.start_redis()
            variables |= {
                "DATABASE_URL": f"postgresql://backtrail@127.0.0.1:{self._postgres_port}/postgres",
                "REDIS_URL": f"redis://127.0.0.1:{self.redis_port}/0",
            }
        self.site = servers.Site(self.folder / "home", **variables)
        return self

    def start(self):
        self.web = self.start_web(self.port)
        if self.database == POSTGRES:
            self.worker = self.start_worker()
        return self

    def start_postgres(self):
        self.postgres = self._own(self._cluster.running(self._postgres_port, durable=True))

    def start_redis(self):
        self.redis = self._own(servers.redis_running(self.redis_port))

    def start_web(self, port):
        return self._backtrail("serve", "--port", str(port), ready="is at http")

    def start_worker(self):
        return self._backtrail("worker", ready="worker is starting")

    def second_web(self):
        self.start_web(port := servers.free_port())
        return f"http://127.0.0.1:{port}"

    def connect(self, patience=30):
        if self.database == POSTGRES:
            return closing(psycopg.connect(self.site.env["DATABASE_URL"], autocommit=True))
        file = self.site.home / "backtrail.sqlite3"
        return closing(sqlite3.connect(file, timeout=patience, isolation_level=None))

    def query(self, sql):
        with self.connect() as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def logs(self):
        return "\n".join(f"--- {p.args[-3:]}\n{p.log.read_text()[-4_000:]}" for p in self.processes)

    def _backtrail(self, *arguments, ready):
        command = [*self.site.program, *arguments]
        return self._own(servers.running(command, ready, signal.SIGKILL, env=self.site.env))

    def _own(self, running):
        process, _ = self.enter_context(running)
        self.callback(process.send_signal, signal.SIGCONT)  # A frozen one would not stop.
        self.processes.append(process)
        return process

    def _mount(self, folder):
        mine, parents = (Path(f"/proc/{pid}/ns/mnt").readlink() for pid in ("self", os.getppid()))
        assert mine != parents, "A small disk is mounted only in a private mount namespace"
        options = f"size={SMALL_DISK_BYTES},mode=700"
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], check=True)
        self.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
