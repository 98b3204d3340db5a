"""Imports and traces, through the API."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psycopg

from benchmarks.scale.pipelines import TARGET
from tests.support import servers

_POLL_SECONDS = 0.01
_RECORD = ["graphs_block", "graphs_rowblock", "graphs_linkblock"]
_CACHES = ["graphs_storeddiff", "graphs_storedprofile"]


@dataclass(frozen=True)
class Imported:
    seconds: float
    """From the upload's first byte until the run can be queried."""
    megabytes: float
    """The worker's peak since it started, and that of the child which tries Parquet files."""


def import_run(site: servers.Site, archive: Path) -> Imported:
    start = time.perf_counter()
    with archive.open("rb") as file:
        response = site.upload(iter(lambda: file.read(2**20), b""))
    outcome(site, "/imports", response, every=0.1)
    seconds, worker = time.perf_counter() - start, site.worker.pid
    tasks = Path(f"/proc/{worker}/task").glob("*/children")
    children = (int(pid) for each in tasks for pid in each.read_text().split())
    return Imported(seconds, sum(map(peak_megabytes, [worker, *children])))


def trace(site: servers.Site, pipeline: str, run: str) -> tuple[float, dict[str, Any]]:
    start = time.perf_counter()
    question = {"pipeline": pipeline, "run": run, "stage": "serve", "key": [TARGET]}
    answer = outcome(site, "/traces", site.api.post("/traces", json=question))
    return time.perf_counter() - start, answer


def outcome(
    site: servers.Site, route: str, accepted: httpx.Response, every: float = _POLL_SECONDS
) -> dict[str, Any]:
    address = f"{route}/{accepted.raise_for_status().json()['id']}"
    while True:
        time.sleep(every)
        found: dict[str, Any] = site.api.get(address).raise_for_status().json()
        assert found["status"] != "failed", found
        if found["status"] == "done":
            return found


def peak_megabytes(pid: int) -> float:
    with suppress(FileNotFoundError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                return int(line.split()[1]) / 1024
    return 0


@dataclass(frozen=True)
class Bytes:
    """On disk, with indexes."""

    record: int
    caches: int
    links: int

    @classmethod
    def of(cls, site: servers.Site) -> "Bytes":
        size = "SELECT sum(pg_total_relation_size(name)) FROM unnest(%s::regclass[]) name"
        links = """
            CREATE TEMP TABLE links (LIKE graphs_block INCLUDING ALL);
            INSERT INTO links SELECT * FROM graphs_block
            WHERE digest IN (SELECT block_id FROM graphs_linkblock)
        """
        with psycopg.connect(site.env["DATABASE_URL"]) as postgres:
            postgres.execute(links.encode())
            tables = _RECORD, _CACHES, ["links", "graphs_linkblock"]
            return cls(*(int(postgres.execute(size, [each]).fetchall()[0][0]) for each in tables))
