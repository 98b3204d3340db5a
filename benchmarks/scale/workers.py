"""How fast a backlog of traces, and one of imports, is worked off by one worker and by two."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import count

from benchmarks.scale.pipelines import TARGET, shop_orders
from benchmarks.scale.report import Line
from benchmarks.sites import new_site
from tests.support import servers

LINKS, TRACES, IMPORTS = 50_000, 200, 30


def lines(scale: float) -> Iterator[Line]:
    pipeline, numbers = shop_orders(LINKS), count()
    runs = {name: pipeline.run(source) for name, source in pipeline.deliveries()}
    with new_site() as site:

        def upload(name: str) -> None:
            number = next(numbers)
            at = f"2027-03-01T{number // 60:02}:{number % 60:02}Z"
            facts = {"run": str(number), "healthy": not number, "finished_at": at}
            archive = pipeline.zipped(runs[name], site.home / "run.zip", **facts)
            site.upload(archive.read_bytes()).raise_for_status()

        def ask() -> None:
            question = {"pipeline": pipeline.name, "run": "1", "stage": "serve", "key": [TARGET]}
            site.api.post("/traces", json=question).raise_for_status()

        site.serve(worker=False)
        for name in ("healthy", "40 rows lost"):
            _rate(site, 1, 1, partial(upload, name))
        again = partial(upload, "healthy")
        for what, usual, send in ("traces", TRACES, ask), ("imports and checks", IMPORTS, again):
            times = max(round(usual * scale), 4)
            one, two = (_rate(site, workers, times, send) for workers in (1, 2))
            yield Line(
                f"Two workers: {times} {what}, of {LINKS:,} links",
                f"{two:.1f} a second",
                f"One worker: {one:.1f} a second",
                f"{two / one:.2f} times the rate",
                "It rises",
                two > one,
            )


def _rate(site: servers.Site, workers: int, times: int, send: Callable[[], None]) -> float:
    """The workers are started first, and held until the whole backlog waits."""
    command = [*site.program, "worker"]
    with ExitStack() as stack:
        each = (
            servers.running(command, "worker is starting", env=site.env) for _ in range(workers)
        )
        processes = [stack.enter_context(worker)[0] for worker in each]
        time.sleep(2)
        site.settle()
        for process in processes:
            process.send_signal(signal.SIGSTOP)
        for _ in range(times):
            send()
        start = time.perf_counter()
        for process in processes:
            process.send_signal(signal.SIGCONT)
        while site.api.get("/status").json()["pending"]:
            time.sleep(0.1)
        return times / (time.perf_counter() - start)
