"""How long the gate takes while the server is busy, beside how long it takes when idle."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle
from typing import TypeVar
from urllib.parse import urlencode

import numpy as np

from benchmarks.scale.load import Client, pipeline_token
from benchmarks.scale.pipelines import meter_readings
from benchmarks.scale.report import Line
from benchmarks.sites import new_site
from tests.support import servers
from tests.support.events import NS, run

T = TypeVar("T")

PAUSE, IDLE_SECONDS, TARGET = 0.025, 10, 5
LINKS = 2_000_000
_IS_OPEN = {"paused": False, "free": True}


class Gate:
    """A job that asks again and again, by turns about a paused dataset and a free one."""

    def __init__(self, site: servers.Site) -> None:
        self._site, self._token = site, pipeline_token(site, "asking")
        events = [*run("a1", 0, 1, "bad", "paused"), *run("b1", 0, 1, "good", "free")]
        site.api.post("/lineage/batch", json=events).raise_for_status()
        site.settle()
        told = {"title": "Bad", "namespace": NS, "dataset": "bad"}
        incident = site.api.post("/incidents", json=told).raise_for_status().json()["id"]
        site.api.post(f"/incidents/{incident}/pause", json={"reason": "Bad"}).raise_for_status()
        site.settle()
        self.beside(lambda: time.sleep(1))  # Its threads connect to the database.
        _, self._idle = self.beside(lambda: time.sleep(IDLE_SECONDS))

    def beside(self, work: Callable[[], T]) -> tuple[T, list[float]]:
        """What the work returned, and the seconds that each answer took meanwhile."""
        over = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            times = pool.submit(lambda: list(self._ask_until(over)))
            try:
                result = work()
            finally:
                over.set()
        return result, times.result()

    def line(self, during: str, times: list[float]) -> Line:
        ratio = float(np.percentile(times, 99) / np.percentile(self._idle, 99))
        return Line(
            f"The gate, {during}",
            _spread(times),
            f"Idle: {_spread(self._idle)}",
            f"{ratio:.1f} times as long",
            f"At most {TARGET} times",
            ratio <= TARGET,
        )

    def _ask_until(self, over: threading.Event) -> Iterator[float]:
        with closing(Client(self._site, self._token)) as client:
            for dataset, is_open in cycle(_IS_OPEN.items()):
                route = f"/gate?{urlencode({'namespace': NS, 'dataset': dataset})}"
                start = time.perf_counter()
                answer = client.ask("GET", route)
                yield time.perf_counter() - start
                assert json.loads(answer)["open"] is is_open
                if over.wait(PAUSE):
                    return


def _spread(times: list[float]) -> str:
    median, p99 = 1000 * np.percentile(times, [50, 99])
    return f"p99 {p99:.0f} ms, median {median:.0f} ms"


def lines(scale: float) -> Iterator[Line]:
    pipeline = meter_readings(round(LINKS * scale))
    with new_site("SQLite") as site:
        stages, facts = (
            pipeline.run(pipeline.source),
            {"run": "1", "finished_at": "2027-03-01T00:00Z"},
        )
        archive = pipeline.zipped(stages, site.home / "run.zip", **facts).read_bytes()
        gate = Gate(site.serve())

        def import_it() -> int:
            done = site.finished("/imports", site.upload(archive))
            assert done["status"] == "done", done
            site.settle()
            return int(done["run"]["links"])

        links, times = gate.beside(import_it)
    yield gate.line(f"on SQLite during an import of {links:,} links", times)
