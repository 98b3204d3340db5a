"""docker-compose.yml as Compose reads it, and its commands run as local processes.

Only `config` is called, which needs no Docker engine.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from tests.operating.support import Samples
from tests.support.folders import source_and_total, write_folder, zipped
from tests.support.servers import ROOT, Site, Unavailable, free_port, wait_for

pytestmark = pytest.mark.postgres

OURS = ("migrate", "web", "worker")
PERIODIC = ("apply_retention", "discard_previews", "refresh_coverage")


@pytest.fixture(scope="module")
def config():
    folders = os.pathsep.join([str(ROOT / ".venv/tools/compose/bin"), os.environ["PATH"]])
    alone, docker = shutil.which("docker-compose", path=folders), shutil.which("docker")
    if alone:
        program = [alone]
    elif (
        docker
        and not subprocess.run([docker, "compose", "version"], capture_output=True).returncode
    ):
        program = [docker, "compose"]
    else:
        raise Unavailable("No Docker Compose: install it, or micromamba for `make` to fetch it")

    def read(**variables):
        command = [*program, "--env-file", os.devnull, "config", "--format", "json"]
        env = {"PATH": os.environ["PATH"], "HOME": str(Path.home()), **variables}
        return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)

    return read


@pytest.fixture(scope="module")
def services(config):
    done = config(POSTGRES_PASSWORD="chosen")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_there_is_no_default_password(config):
    done = config()
    assert done.returncode
    assert "choose a password" in done.stderr


def test_only_the_web_is_published_and_on_loopback(services):
    published = [(n, p["host_ip"]) for n, each in services.items() for p in each.get("ports", [])]
    assert published == [("web", "127.0.0.1")]
    assert "container_name" not in services["worker"]  # It would forbid --scale.


def test_what_runs_for_long_is_checked_and_restarted(services):
    for name in services.keys() - {"migrate"}:
        assert services[name]["healthcheck"]["test"]
        assert services[name]["restart"] == "unless-stopped"
    for name in ("web", "worker"):
        waits = services[name]["depends_on"]["migrate"]
        assert waits["condition"] == "service_completed_successfully"


def test_data_is_in_volumes(services):
    mounts = {
        name: [v["target"] for v in each.get("volumes", [])] for name, each in services.items()
    }
    assert mounts["postgres"] == ["/var/lib/postgresql/data"]
    [home] = re.findall(r"BACKTRAIL_HOME=(\S+)", (ROOT / "Dockerfile").read_text())
    assert [mounts[name] for name in OURS] == 3 * [[home]]


def test_every_setting_is_passed_through_and_documented(config):
    source = "".join(path.read_text() for path in (ROOT / "lineage_site").glob("*.py"))
    names = set(re.findall(r'"(BACKTRAIL_[A-Z_]+)"', source))
    page = (ROOT / "docs/operations/running.md").read_text()
    assert {name for name in names if f"`{name}`" not in page} == set()

    given = dict.fromkeys(names - {"BACKTRAIL_HOME", "BACKTRAIL_DEBUG"}, "given")
    services = json.loads(config(POSTGRES_PASSWORD="chosen", **given).stdout)["services"]
    for name in OURS:
        assert given.items() <= services[name]["environment"].items()


class Container:
    """One service's command, variables and health check, with only their places changed."""

    def __init__(self, service, places, folder):
        folder.mkdir()
        self.service, self.folder, self.process = service, folder, None
        self.places = {**places, "0.0.0.0": "127.0.0.1", "/tmp": str(folder)}
        given = {k: self.moved(v) for k, v in service.get("environment", {}).items() if v}
        programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = {"PATH": programs, "BACKTRAIL_HOME": places["/data"], **given}

    def moved(self, text):
        return re.sub("|".join(map(re.escape, self.places)), lambda m: self.places[m[0]], text)

    def start(self):
        command = [self.moved(word) for word in self.service["command"]]
        with (self.folder / "stdout").open("w") as out, (self.folder / "stderr").open("w") as err:
            self.process = subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdout=out, stderr=err
            )

    def output(self):
        return "".join(path.read_text() for path in self.folder.glob("std*"))

    def service_healthy(self):
        kind, *check = self.service["healthcheck"]["test"]
        command = [self.moved(word) for word in check]
        assert kind == "CMD"
        assert command != check, "It would ask a default port, where someone else may listen."
        return not subprocess.run(command, env=self.env, capture_output=True).returncode

    def service_completed_successfully(self):
        assert not self.process.poll(), self.output()
        return self.process.poll() == 0

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()


def up(services, database, site, scale):
    """Starts each service once its conditions hold. PostgreSQL has no command, and is running."""
    redis, web = str(free_port()), str(free_port())
    places = {
        "postgresql://backtrail@postgres:5432/backtrail": database,
        "redis:6379": f"127.0.0.1:{redis}",
        "5432": str(urlsplit(database).port),
        "6379": redis,
        "8000": web,
        "/data": str(site.home),
    }
    started = {}
    needs = {name: service.get("depends_on", {}) for name, service in services.items()}
    for name in TopologicalSorter(needs).static_order():
        for other, need in needs[name].items():
            wait_for(getattr(started[other][0], need["condition"]), other)
        folders = [site.home.parent / f"{name}-{n}" for n in range(scale.get(name, 1))]
        started[name] = [Container(services[name], places, folder) for folder in folders]
        for container in started[name] if name != "postgres" else []:
            urls = [value for value in container.env.values() if "://" in value]
            assert all(urlsplit(url).hostname == "127.0.0.1" for url in urls)
            container.start()
            site.callback(container.kill)
    for name in started.keys() - {"migrate"}:
        for container in started[name]:
            wait_for(container.service_healthy, container.output)
    return started, f"http://127.0.0.1:{web}"


def test_its_commands_make_a_working_site(services, new_database, tmp_path):
    if not new_database:
        raise Unavailable("It needs BACKTRAIL_TEST_DATABASE=postgres")
    with Site(tmp_path / "home", program=["backtrail"]) as site:
        started, url = up(services, new_database(), site, scale={"worker": 2})
        [web], workers = started["web"], started["worker"]
        site.env = web.env  # As `docker compose exec web`.
        headers = {"Authorization": f"Bearer {site.make_token()}"}
        site.api = site.enter_context(
            httpx.Client(base_url=f"{url}/api/v1", headers=headers, trust_env=False, timeout=60)
        )

        def metrics():
            return Samples(site.api.get(f"{url}/metrics").text)

        def turns():
            attempts = metrics().by("backtrail_work_attempts_total", "task", outcome="done")
            return {task.rpartition(".")[2]: count for task, count in attempts.items()}

        wait_for(lambda: turns().keys() >= set(PERIODIC), "the periodic tasks")
        assert metrics().one("backtrail_workers") == 2

        for run, values in {"good": {"a": 1, "b": 2}, "bad": {"a": 1}}.items():
            folder = write_folder(tmp_path / run, source_and_total(values), run=run)
            assert site.finished("/imports", site.upload(zipped(folder)))["status"] == "done"
        trace = site.trace("p", "bad", "total", ["all"], baseline="good")
        assert trace["loss_stage"] == "src"
        assert site.run("trace", "p", "bad", "total", "all").stderr == ""  # Commands stay quiet.
        site.settle()
        assert [turns()[task] for task in PERIODIC] == [1, 1, 1]

        # A frozen worker turns unhealthy, and the other's heartbeat does not cover for it.
        workers[0].process.send_signal(signal.SIGSTOP)
        os.waitpid(workers[0].process.pid, os.WUNTRACED)
        heartbeat = workers[0].folder / "heartbeat"
        os.utime(heartbeat, 2 * (heartbeat.stat().st_mtime - 31,))
        assert [each.service_healthy() for each in workers] == [False, True]
        workers[0].process.send_signal(signal.SIGCONT)
        wait_for(workers[0].service_healthy, "the thawed worker")

        assert [each.stop() for each in workers] == [0, 0]
        assert metrics().one("backtrail_workers") == 0
        assert web.stop() == 0
        assert not web.service_healthy()

        logs = [(each.folder / "stderr").read_text() for each in (web, *workers)]
        lines = [json.loads(line) for log in logs for line in log.splitlines()]
        assert {(line["level"], line["message"]) for line in lines} >= {
            ("info", "request"),
            ("info", "work"),
        }
        assert "triage.tasks.trace" in {line.get("task") for line in lines}
