"""How fast events are acknowledged and folded, and how long walks and pages then take."""

import json
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Any

import httpx

from benchmarks.sites import on_both_databases
from lineage_site.demo.fortnight import fortnight
from tests.support import servers
from tests.support.events import NS, dataset_id, event

CLIENTS, READERS, BATCH, REPEATS = 8, 3_000, 500, 5
HOURLY_TABLES, HOURS = 10, 24 * 30


def timed(request: Callable[..., httpx.Response], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    request(*arguments, **options).raise_for_status()
    return (time.perf_counter() - start) * 1000


def singly(site: servers.Site, events: list[Any]) -> list[float]:
    with ThreadPoolExecutor(CLIENTS) as pool:
        return sorted(pool.map(lambda each: timed(site.api.post, "/lineage", json=each), events))


def in_batches(site: servers.Site, events: list[Any]) -> None:
    for start in range(0, len(events), BATCH):
        site.api.post("/lineage/batch", json=events[start : start + BATCH]).raise_for_status()


def spread(times: list[float]) -> str:
    return (
        f"{statistics.median(times):.0f}, {times[len(times) * 99 // 100]:.0f}, {times[-1]:.0f} ms"
    )


def intake(site: servers.Site) -> dict[str, str]:
    first, second, third = (list(fortnight(date(2026, month, 15))) for month in (1, 2, 3))
    size, start = len(json.dumps(first)) // len(first), time.perf_counter()
    times = singly(site, first)
    site.settle()
    middle = time.perf_counter()
    in_batches(site, second)
    site.settle()
    end = time.perf_counter()
    in_batches(
        site, [event("COMPLETE", 5, f"r{n}", "hub", f"out{n}", job=f"j{n}") for n in range(READERS)]
    )
    under_load = singly(site, third[:300])
    site.settle()
    return {
        "Events, and their mean size": f"{len(first):,}, {size:,} bytes",
        "Answer to one event: median, p99, worst": spread(times),
        "The same while 3,000 are being folded": spread(under_load),
        "Single events, until queryable": f"{len(first) / (middle - start):,.0f} a second",
        "Batches, until queryable": f"{len(second) / (end - middle):,.0f} a second",
    }


def reading(site: servers.Site) -> dict[str, str]:
    hourly = [
        event("COMPLETE", 60 * hour + n, f"h{n}-{hour}", f"t{n}", f"t{n + 1}", job=f"h{n}")
        for hour in range(HOURS)
        for n in range(HOURLY_TABLES)
    ]
    in_batches(site, [event("COMPLETE", 0, "w", [], "hub"), *hourly])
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
    on_both_databases(lambda site: intake(site) | reading(site))
