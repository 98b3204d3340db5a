"""How long a refresh of coverage takes, and its page."""

import time

import httpx

from benchmarks.events import in_batches, timed
from benchmarks.sites import on_both_databases
from tests.support import servers
from tests.support.events import NS, event, made

DATASETS, DAYS, CLAIMS = 3_000, 4, 50


def measure(site: servers.Site) -> dict[str, str]:
    """Each table has a job of its own, which has gone silent and counts no rows."""
    code = {"sourceCodeLocation": {"version": "1"}}
    runs = [
        event("COMPLETE", day * 1440, f"r{n}-{day}", f"t{n // 2}", writes, **job)
        for n in range(1, DATASETS)
        for writes, job in [(made(f"t{n}", v=f"t{n // 2}.v"), {"job": f"j{n}", "job_facets": code})]
        for day in range(DAYS)
    ]
    in_batches(site, runs)
    site.api.post("/teams", json={"name": "data"}).raise_for_status()
    for n in range(CLAIMS):
        claim = {"team": "data", "level": "dataset", "namespace": NS, "name": f"t*{n:02}"}
        site.api.post("/claims", json=claim).raise_for_status()
    site.settle()

    def refresh() -> str:
        start = time.perf_counter()
        site.api.post("/coverage/refresh").raise_for_status()
        site.settle()
        return f"{time.perf_counter() - start:.1f} s"

    figures = {"First refresh": refresh(), "A refresh that changes nothing": refresh()}
    with httpx.Client(base_url=site.url, trust_env=False, timeout=120) as browser:
        browser.get(site.run("user", "reader", "--role", "viewer").stdout.strip())
        listed = browser.get("/api/v1/coverage").json()
        assert listed["complete"], listed["gaps"]
        page = min(timed(browser.get, "/coverage") for _ in range(3))
    return {"Blind spots": f"{listed['count']:,}", **figures, "The page": f"{page:.0f} ms"}


if __name__ == "__main__":
    on_both_databases(measure)
