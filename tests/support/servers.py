"""PostgreSQL, Redis and Backtrail itself, as real processes on free loopback ports."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psycopg

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("BACKTRAIL_TEST_SHARED", ROOT.parent / "shared"))


class Unavailable(Exception):
    """A program is not installed. The message says how to get it."""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(test, what, seconds=90):
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (result := test()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what() if callable(what) else what}")
        time.sleep(pause := min(1.2 * pause, 0.25))
    return result


@contextmanager
def running(command, ready, stop=signal.SIGTERM, **options):
    """Yields the process and the match, once its output matches `ready`."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        with log.open("w") as output:
            process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        process.log = log

        def started():
            assert process.poll() is None, log.read_text()
            return re.search(ready, log.read_text())

        try:
            yield process, wait_for(started, log.read_text)
        finally:
            process.send_signal(stop)
            try:
                process.wait(20)
            finally:
                process.kill()


class Cluster:
    """A folder of PostgreSQL's data, which is made if it is empty."""

    def __init__(self, data):
        found = shutil.which("initdb") or max(
            Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
        )
        if not found:
            raise Unavailable("No PostgreSQL: apt install postgresql, or brew install postgresql")
        self._initdb, self._data, self._options = Path(found).resolve(), data, {"cwd": data}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self._options["user"] = "nobody"
            for path in [data, *Path(data).rglob("*")]:
                shutil.chown(path, "nobody")
        if not any(Path(data).iterdir()):
            setup = [self._initdb, "-D", data, "-U", "backtrail", "-A", "trust", "-E", "UTF8"]
            setup += ["--no-locale", "--no-sync"]
            subprocess.run(setup, check=True, capture_output=True, **self._options)

    def running(self, port, *, durable):
        command = [self._initdb.with_name("postgres"), "-D", self._data, "-h", "127.0.0.1"]
        # Statistics taken between two tests say that every table is empty, which makes wild plans.
        command += ["-p", str(port), "-k", "", *([] if durable else ["-F", "-c", "autovacuum=off"])]
        return running(command, "ready to accept connections", signal.SIGINT, **self._options)


@contextmanager
def postgres(port, *, durable=False):
    """Yields a function that makes a database, empty or `like` another, and returns its URL."""
    server = f"postgresql://backtrail@127.0.0.1:{port}"

    def create(like="template1"):
        name = f"site_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {like.rpartition('/')[2]}")
        return f"{server}/{name}"

    with tempfile.TemporaryDirectory() as data, Cluster(data).running(port, durable=durable):
        yield create


def redis_running(port):
    if not shutil.which("redis-server"):
        raise Unavailable("No Redis: apt install redis-server, or brew install redis")
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    return running(command, "Ready to accept connections")


@contextmanager
def redis():
    port = free_port()
    with redis_running(port):
        yield f"redis://127.0.0.1:{port}/0"


class Site(ExitStack):
    """An installation, used as people use it: by its command and over HTTP."""

    def __init__(self, home, program=(sys.executable, ROOT / "manage.py"), **variables):
        super().__init__()
        ours = ("BACKTRAIL_", "DATABASE_URL", "REDIS_URL", "DJANGO_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env = {**inherited, "BACKTRAIL_HOME": str(home), **variables}
        self.home, self.program, self.token = Path(home), program, None

    def run(self, *arguments, check=True):
        command = [*self.program, *arguments]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=600)
        assert not check or done.returncode == 0, done.stderr
        return done

    def start(self, *arguments, ready):
        command = [*self.program, *arguments]
        return self.enter_context(running(command, ready, env=self.env, cwd=self.home))

    def serve(self, *, worker=True):
        self.web, address = self.start("serve", "--port", "0", ready=r"is at (http\S+)\n")
        self.url = self.env["BACKTRAIL_URL"] = address[1]
        if worker and "REDIS_URL" in self.env:
            self.start_worker()
        headers = {"Authorization": f"Bearer {self.token or self.make_token()}"}
        client = httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, trust_env=False, timeout=60
        )
        self.api = self.enter_context(client)
        return self

    def make_token(self):
        self.token = self.run("token", "tests", "--role", "admin").stdout.strip()
        return self.token

    def start_worker(self):
        self.worker, _ = self.start("worker", ready="worker is starting")

    def demo(self):
        """Returns the link that signs in."""
        return self.start("demo", "--port", "0", ready=r"(http\S+/sign-in/\S+)\n")[1][1]

    def finished(self, route, response):
        assert response.status_code == 202, response.text

        def answer():
            found = self.api.get(f"{route}/{response.json()['id']}").json()
            return found["status"] in ("done", "failed") and found

        return wait_for(answer, route, seconds=300)

    def upload(self, archive):
        headers = {"Content-Type": "application/zip"}
        return self.api.post("/imports", content=archive, headers=headers)

    def trace(self, pipeline, run, stage, key, **more):
        question = {"pipeline": pipeline, "run": run, "stage": stage, "key": key, **more}
        return self.finished("/traces", self.api.post("/traces", json=question))

    def settle(self):
        wait_for(lambda: self.api.get("/status").json()["pending"] == 0, "pending work", 300)
