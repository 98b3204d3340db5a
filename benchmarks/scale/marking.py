"""Marks 10,000 suspects in a large estate, beside one recursive statement that does the same."""

import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from statistics import median
from typing import Any, NamedTuple

from benchmarks.scale.estate import Connection, Estate, connect
from benchmarks.scale.report import Line, duration
from tests.support import servers

REPEATS, POLL_SECONDS = 3, 0.05

# A reader meets a version until the next whole write is published. It is in doubt if that version
# came while it ran, or if either run failed. Backtrail stores no such table, and works this out.
_EDGES = """
CREATE TABLE plain_edge AS
WITH life AS (
    SELECT uid, dataset_id, status, written_at, coalesce(
        min(written_at) FILTER (WHERE status = 'published' AND mode <> 'append') OVER later,
        'infinity') AS replaced_at
    FROM graphs_version
    WINDOW later AS (PARTITION BY dataset_id ORDER BY written_at DESC
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)
SELECT life.uid AS source, output.uid AS target, output.dataset_id,
    life.status = 'published' AND output.status = 'published'
        AND life.written_at <= run.started_at AS certain,
    coalesce(read.feeds ->> output.dataset_id::text, 'same_run') AS evidence
FROM graphs_read read
JOIN graphs_run run ON run.id = read.run_id
JOIN graphs_version output ON output.run_id = run.id
JOIN life ON life.dataset_id = read.dataset_id
    AND life.written_at <= run.finished_at AND life.replaced_at > run.started_at
"""
_SET_UP = (
    "SET work_mem = '256MB'",
    _EDGES,
    "CREATE INDEX ON plain_edge (source)",
    "RESET work_mem",
    "VACUUM ANALYZE plain_edge",
    "CREATE TABLE plain_mark (LIKE graphs_mark INCLUDING ALL)",
    "CHECKPOINT",
)
_MARK = """
INSERT INTO plain_mark (incident, node, dataset_id, version_id, certainty, depth, via, evidence,
    columns, lasts, dismissed)
WITH RECURSIVE walk (node, dataset_id, certain, depth, via, evidence) AS (
    SELECT uid, dataset_id, true, 0, NULL::uuid, 'reported' FROM graphs_version WHERE uid = %(bad)s
    UNION
    SELECT target, edge.dataset_id, walk.certain AND edge.certain, depth + 1, node, edge.evidence
    FROM walk JOIN plain_edge edge ON edge.source = walk.node
)
SELECT DISTINCT ON (node) %(incident)s, node, dataset_id, node,
    CASE WHEN certain THEN 'certain' ELSE 'possible' END, min(depth) OVER (PARTITION BY node),
    via, evidence, '[]', '', false
FROM walk ORDER BY node, certain DESC, walk.depth
"""


class Round(NamedTuple):
    """In seconds."""

    baseline: float
    marked: float
    planned: float


def measure(site: servers.Site, estate: Estate) -> Iterator[Line]:
    """No incident may be open, and it leaves none."""
    with connect(site) as database:
        _set_up(database)
        rounds = [_round(site, estate, database) for _ in range(REPEATS)]
        database.execute("DROP TABLE plain_edge, plain_mark")
    baseline, marked, planned = map(median, zip(*rounds, strict=True))
    yield Line(
        f"Mark {estate.suspects:,} suspects among {estate.datasets:,} datasets and "
        f"{estate.versions:,} versions",
        duration(marked),
        f"One recursive `INSERT ... SELECT`: {duration(baseline)}",
        f"{marked / baseline:.1f} times its time",
        "At most twice, about 1 s",
        marked <= 2 * baseline,
    )
    for work, seconds in {"The same, with its replay plan": planned, **_rest(site, estate)}.items():
        yield Line(work, duration(seconds), "", "", "", None)


def _set_up(database: Connection) -> None:
    """The baseline's marks have the indexes and foreign keys of ours."""
    for statement in _SET_UP:
        database.execute(statement)
    keys = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'f' AND conrelid = "
    for (key,) in database.execute(f"{keys} 'graphs_mark'::regclass").fetchall():
        database.execute(f"ALTER TABLE plain_mark ADD {key}")


def _round(site: servers.Site, estate: Estate, database: Connection) -> Round:
    def marks(table: str) -> set[Any]:
        columns = "node, dataset_id, version_id, certainty, depth"
        query = f"SELECT {columns} FROM {table} WHERE incident = %s"
        return set(database.execute(query, [incident]))

    site.settle()
    start = time.perf_counter()
    incident = _open(site, estate)
    marked = _until(site, estate, lambda answer: incident in answer["incidents"]) - start
    ours = marks("graphs_mark")  # At once: the first that shows must mean that all do.
    planned = _until(site, estate, lambda answer: answer["settled"]) - start

    start = time.perf_counter()
    database.execute(_MARK, {"incident": incident, "bad": estate.fault.id})
    baseline = time.perf_counter() - start
    assert ours == marks("plain_mark"), "The marks differ from the baseline's."
    assert len(ours) == estate.suspects, (len(ours), estate.suspects)
    _close(site, incident)
    return Round(baseline, marked, planned)


def _rest(site: servers.Site, estate: Estate) -> dict[str, float]:
    """What else an incident of that size goes through."""
    site.settle()
    incident = _open(site, estate)
    site.settle()
    late = {
        "eventType": "COMPLETE",
        "eventTime": datetime.now(UTC).isoformat(),
        "run": {"runId": str(uuid.uuid4())},
        "job": {"namespace": "notebooks", "name": "a_late_reader"},
        "inputs": [estate.fault.dataset._asdict()],
        "outputs": [{"namespace": "notebooks", "name": "extract"}],
    }
    start = time.perf_counter()
    site.api.post("/lineage", json=late).raise_for_status()
    followed = _until(site, estate, lambda answer: answer["settled"])
    site.api.post(f"/incidents/{incident}/pause", json={"reason": "To be safe"}).raise_for_status()
    paused = time.perf_counter()
    held = site.api.get("/incidents?status=open").json()["results"][0]["paused"]
    closing = time.perf_counter()
    _close(site, incident)
    return {
        "Follow one more event, with that incident open": followed - start,
        f"Pause the {held:,} datasets downstream": paused - followed,
        "Close it": time.perf_counter() - closing,
    }


def _open(site: servers.Site, estate: Estate) -> int:
    asked = {"title": "A hub is wrong", **estate.fault.as_asked}
    return int(site.api.post("/incidents", json=asked).raise_for_status().json()["id"])


def _close(site: servers.Site, incident: int) -> None:
    asked = {"outcome": "expected", "reason": "It was a benchmark", "confirm": True}
    site.api.post(f"/incidents/{incident}/close", json=asked).raise_for_status()


def _until(site: servers.Site, estate: Estate, test: Callable[[Any], bool]) -> float:
    """The time at which a consumer, asking about the bad version, first gets such an answer."""
    deadline = time.perf_counter() + 120
    while not test(site.api.get("/suspicion", params=estate.fault.as_asked).json()):
        assert time.perf_counter() < deadline, "Gave up waiting for the marks."
        time.sleep(POLL_SECONDS)
    return time.perf_counter()
