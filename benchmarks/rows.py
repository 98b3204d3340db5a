"""Import rate, bytes a link, trace time and peak memory at a million links."""

import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import psycopg

from benchmarks.sites import on_both_databases
from lineage_site.demo.recording import record_run
from tests.support import servers

SUBSCRIBERS, MONTHS, REPEATS = 17_700, 12, 7
REGIONS = ["central", "east", "north", "south", "west"]
_BLOCK_BYTES = "SELECT sum(length(data)) FROM graphs_block"
_LINK_BYTES = f"{_BLOCK_BYTES} WHERE digest IN (SELECT block_id FROM graphs_linkblock)"


def readings() -> pl.DataFrame:
    random = np.random.default_rng(0)
    rows = SUBSCRIBERS * MONTHS
    return pl.DataFrame(
        {
            "subscriber": np.repeat([f"A{n:06}" for n in range(SUBSCRIBERS)], MONTHS),
            "period": np.tile([f"2026-{month + 1:02}" for month in range(MONTHS)], SUBSCRIBERS),
            "region": np.repeat(random.choice(REGIONS, SUBSCRIBERS), MONTHS),
            "type": np.repeat(random.choice(["home", "shop"], SUBSCRIBERS), MONTHS),
            "index": random.integers(5, 60, (SUBSCRIBERS, MONTHS)).cumsum(axis=1).reshape(rows),
            "unit": "m3",
        }
    )


def write_runs(into: Path) -> dict[str, Path]:
    healthy, july = readings(), pl.col("period") == "2026-07"
    east = healthy.filter(pl.col("region") == "east")["subscriber"].unique().sort()
    deliveries = {
        "healthy": healthy,
        "40 rows lost": healthy.remove(july & pl.col("subscriber").is_in(east[:40].implode())),
        "a period lost": healthy.remove(july),
    }
    return {
        name: record_run(
            rows,
            into / name,
            run=name,
            healthy=rows is healthy,
            finished_at=f"2027-01-0{day}T00:00Z",
        )
        for day, (name, rows) in enumerate(deliveries.items(), 1)
    }


def timed(site: servers.Site, *arguments: str | Path) -> tuple[float, float]:
    """Seconds and peak megabytes of the whole command, its start included."""
    start, peak = time.perf_counter(), 0.0
    command, quiet = [*site.program, *arguments], subprocess.DEVNULL
    with subprocess.Popen(command, env=site.env, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:  # A child's ru_maxrss would start from its parent's.
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.02)
    assert process.returncode == 0
    return time.perf_counter() - start, peak


def timed_trace(site: servers.Site, run: str) -> float:
    start = time.perf_counter()
    answer = site.trace("meters", run, "serve", ["east"])
    assert answer["loss_stage"] == "source", answer
    return time.perf_counter() - start


def stored(site: servers.Site, query: str) -> int:
    if url := site.env.get("DATABASE_URL"):
        with psycopg.connect(url) as postgres:
            return int(postgres.execute(query.encode()).fetchall()[0][0])
    with closing(sqlite3.connect(site.home / "backtrail.sqlite3")) as sqlite:
        return int(sqlite.execute(query).fetchone()[0])


def peak_megabytes(pid: int) -> float:
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return int(status.get("VmHWM", "0").split()[0]) / 1024


def measure(site: servers.Site, runs: dict[str, Path]) -> dict[str, str]:
    seconds, megabytes = timed(site, "import", runs["healthy"])
    links = stored(site, "SELECT sum(link_count) FROM graphs_edge")
    figures = {
        "Links": f"{links:,}",
        "Import": f"{seconds:.1f} s",
        "Import rate": f"{links / seconds:,.0f} links/s",
        "Import, peak memory": f"{megabytes:,.0f} MB",
        "Bytes a link, links alone": f"{stored(site, _LINK_BYTES) / links:.2f}",
        "Bytes a link, rows included": f"{stored(site, _BLOCK_BYTES) / links:.2f}",
    }
    for run in list(runs)[1:]:
        figures[f"Import and diff, {run}"] = f"{timed(site, 'import', runs[run])[0]:.1f} s"
        times = [timed_trace(site, run) * 1000 for _ in range(REPEATS)]
        figures[f"Trace, {run}"] = f"{statistics.median(times):.0f} ms (first {times[0]:.0f})"
    tracer = getattr(site, "worker", site.web)
    return figures | {"Tracing process, peak memory": f"{peak_megabytes(tracer.pid):,.0f} MB"}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        runs = write_runs(Path(scratch))
        on_both_databases(lambda site: measure(site, runs))


if __name__ == "__main__":
    main()
