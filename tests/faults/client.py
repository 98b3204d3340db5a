"""The pipelines and people who use Backtrail while it breaks, and what they see."""

import hashlib
import html
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx

from tests.support import events
from tests.support.folders import stage, summed, write_folder, zipped
from tests.support.servers import wait_for

NEW = "newcomer"  # The pipeline whose run is imported during the fault.
QUESTION = {"pipeline": "meters", "run": "short", "stage": "total", "key": ["all"]}
ACTIVITIES = ("ingest", "import", "trace", "marking")


def archive(pipeline, run, rows, **fields):
    """With noise in its rows, so that a few thousand no longer fit a request's memory."""
    values = {f"k{number}": 1 for number in range(rows)}
    noise = {key: hashlib.shake_128(f"{pipeline}{key}".encode()).hexdigest(100) for key in values}
    source = stage("src", [{"id": key, "v": 1, "noise": noise[key]} for key in values])
    with tempfile.TemporaryDirectory() as scratch:
        fields |= {"pipeline": pipeline, "run": run}
        return zipped(write_folder(Path(scratch, "run"), [source, summed(values)], **fields))


def chain(name, length):
    """Events of jobs that each read the last one's table: name0, name1 and so on."""
    runs = (
        events.run(f"{name}{n}", 2 * n, 2 * n + 1, f"{name}{n - 1}" * (n > 0), f"{name}{n}", job=j)
        for n, j in enumerate(f"make_{name}{n}" for n in range(length))
    )
    return [event for run in runs for event in run]


def incident(name):
    return {"title": f"Bad {name}", "namespace": events.NS, "dataset": f"{name}0"}


class Client(ExitStack):
    """Sends each request again until it is acknowledged, as the SDK and OpenLineage clients do."""

    def __init__(self, rig, url=None):
        super().__init__()
        self.rig, self.url = rig, url or rig.url
        self.refusals, self.slowest, self._first_answers, self._sent = set(), 0, {}, {}
        self._pool, self._over = ThreadPoolExecutor(12), threading.Event()
        self._http = self.enter_context(
            httpx.Client(
                base_url=self.url,
                trust_env=False,
                timeout=90,
                limits=httpx.Limits(max_keepalive_connections=0),
            )
        )
        self.callback(self._pool.shutdown, wait=False)
        self.callback(self._over.set)

    def ask(self, method, route, headers=(), **options):
        headers = {"Authorization": f"Bearer {self.rig.known['token']}", **dict(headers)}
        return self._http.request(method, f"/api/v1/{route}", headers=headers, **options)

    def get(self, route, **query):
        response = self.ask("GET", route, params={"limit": 1_000, **query})
        assert response.status_code == 200, f"GET /{route} answered {response.status_code}"
        return response.json()

    def page(self, path):
        return self._http.get(path, headers={"Cookie": self.rig.known["cookie"]})

    def send(self, name, route, **options):
        """In the background, and once for each name."""
        if name not in self._sent:
            self._sent[name] = route, self._pool.submit(self._insist, name, route, options)
        return self._sent[name][1]

    def upload(self, name, content):
        headers = {"Content-Type": "application/zip"}
        return self.send(name, "imports", content=content, headers=headers)

    def begin(self, activity):
        if activity == "import":
            return self.upload(activity, (self.rig.seed / "new.zip").read_bytes())
        route, body = {
            "ingest": ("lineage/batch", chain("event", 20)),
            "trace": ("traces", QUESTION),
            "marking": ("incidents", incident("order")),
        }[activity]
        return self.send(activity, route, json=body)

    def carry_on(self):
        """Begin what is not yet begun, and more. Returns once each has had any answer."""
        for activity in ACTIVITIES:
            self.begin(activity)
        self.send("a late event", "lineage", json=chain("late", 1)[1])
        self.send("a late trace", "traces", json=QUESTION)
        self.send("a pause", "incidents/1/pause", json={"reason": "Contain it"})
        self.upload("the same run again", (self.rig.seed / "new.zip").read_bytes())
        wait_for(lambda: self._sent.keys() <= self._first_answers.keys(), "a first answer")

    def first_answer(self, name):
        return self._first_answers[name]

    def acknowledged(self, of=None):
        """Waits for each request. Returns the answers, or those of one route."""
        sent = list(self._sent.values())
        return [reply.result(120) for route, reply in sent if of in (None, route)]

    def settle(self):
        self.acknowledged()

        def idle():
            try:
                return self.ask("GET", "status").json().get("pending") == 0
            except httpx.TransportError:
                return False

        wait_for(idle, "the work to finish", seconds=120)

    def gate(self):
        """By the SDK's own command."""
        site = self.rig.site
        env = site.env | {"BACKTRAIL_URL": self.url, "BACKTRAIL_TOKEN": self.rig.known["token"]}
        command = [*site.program, "gate", events.NS, "stock2"]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
        assert "Traceback" not in done.stderr, "The gate's command crashed"
        return ["open", "paused", "no answer"][done.returncode]

    def look(self):
        """The statuses of the home page and of /healthz; None where nothing listens."""
        try:
            page, health = self.page("/"), self.page("/healthz")
        except httpx.ConnectError:
            return None, None
        if health.status_code != 200:
            _name_of(health)
        if page.status_code != 200:
            cause = health.json().get("message", "a cause")
            assert cause in html.unescape(page.text), f"A {page.status_code} page names no cause"
        return page.status_code, health.status_code

    def _insist(self, name, route, options):
        while not self._over.is_set():
            began, seen = time.monotonic(), "a wrong answer"
            try:
                response = self.ask("POST", route, **options)
                if response.is_success:
                    seen, self.slowest = "accepted", max(self.slowest, time.monotonic() - began)
                    return response.json()
                seen = _name_of(response)
            except httpx.ConnectError:
                seen = "connection refused"
            except httpx.TransportError:
                seen = "connection lost"
            finally:
                self.refusals |= {seen} - {"accepted"}
                self._first_answers.setdefault(name, seen)
            self._over.wait(1)
        return None


def _name_of(response):
    """Of a refusal, which must say that it will pass and what caused it."""
    told = f"{response.request.url.path} answered {response.status_code}"
    assert response.status_code in (503, 507), f"{told}: {response.text[:200]}"
    assert "Retry-After" in response.headers, f"{told} with no Retry-After"
    assert response.json()["message"], f"{told} with no message"
    return f"{response.status_code} `{response.json()['code']}`"
