"""How long walks and pages take over a table with many readers, and over a long history."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import httpx

from benchmarks.sites import on_both_databases
from tests.support import servers
from tests.support.events import NS, dataset_id, event

READERS, BATCH, REPEATS = 3_000, 500, 5
HOURLY_TABLES, HOURS = 10, 24 * 30


def timed(request: Callable[..., httpx.Response], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    request(*arguments, **options).raise_for_status()
    return (time.perf_counter() - start) * 1000


def in_batches(site: servers.Site, events: list[Any]) -> None:
    for start in range(0, len(events), BATCH):
        site.api.post("/lineage/batch", json=events[start : start + BATCH]).raise_for_status()


def reading(site: servers.Site) -> dict[str, str]:
    hourly = [
        event("COMPLETE", 60 * hour + n, f"h{n}-{hour}", f"t{n}", f"t{n + 1}", job=f"h{n}")
        for hour in range(HOURS)
        for n in range(HOURLY_TABLES)
    ]
    readers = [event("COMPLETE", 5, f"r{n}", "hub", f"out{n}", job=f"j{n}") for n in range(READERS)]
    in_batches(site, [event("COMPLETE", 0, "w", [], "hub"), *readers, *hourly])
    site.settle()
    link = site.run("user", "reader", "--role", "viewer").stdout.strip()
    with httpx.Client(base_url=site.url, trust_env=False, timeout=120) as browser:
        browser.get(link)
        hub = dataset_id("hub")
        version = browser.get(f"/api/v1/datasets/{hub}/versions").json()["results"][0]["id"]
        newest = f"namespace={NS}&dataset=t{HOURLY_TABLES}&version=h{HOURLY_TABLES - 1}-{HOURS - 1}"
        graph = f"/fragments/datasets/{hub}/graph"
        paths = {
            "Explorer, 3,000 readers, today": graph,
            "Explorer, 3,000 readers, one version": f"{graph}?version={version}",
            "Dataset page, 3,000 readers": f"/datasets/{hub}",
            "Upstream of a version, ten hourly tables, 30 days": f"/api/v1/upstream?{newest}",
        }
        return {
            name: f"{statistics.median(timed(browser.get, path) for _ in range(REPEATS)):.0f} ms"
            for name, path in paths.items()
        }


if __name__ == "__main__":
    on_both_databases(reading)
