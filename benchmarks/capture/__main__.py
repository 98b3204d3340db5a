"""python -m benchmarks.capture [--sales N]"""

import argparse
import statistics
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from unittest.mock import patch

import duckdb
import psycopg

from backtrail import _sql
from benchmarks.capture.queries import QUERIES
from benchmarks.capture.warehouse import KEYS, copy_to_postgres, fill_duckdb
from tests.support import servers

REPEATS = 5


@dataclass(frozen=True)
class Timing:
    plain: float
    capture: float  # The statements that the dry run prints.
    export: float  # All else: planning, comparing, flattening, and reading into Python.
    links: int

    @property
    def ratio(self) -> float:
        return self.capture / self.plain


def measure(engine: _sql.Engine, key: list[str], sql: str) -> Timing:
    def run(steps: Sequence[tuple[str, str, Sequence[str]]]) -> float:
        with engine.session():
            start = time.perf_counter()
            for step in steps:
                engine.keep(*step)
            return time.perf_counter() - start

    plan = _sql.plan(engine, sql, key=key, keys=KEYS)
    steps = [(step.table, step.sql, step.joined_on) for step in plan.steps]
    # In turns, so that a busy moment on the machine falls on both.
    pairs = [(run([("plain", sql, ())]), run(steps)) for _ in range(REPEATS)]
    plain, captured = (statistics.median(times) for times in zip(*pairs, strict=True))
    return Timing(plain, captured, *_export(engine, key, sql))


def _export(engine: _sql.Engine, key: list[str], sql: str) -> tuple[float, int]:
    """One whole capture against a stored table, less the time in the plan's own steps."""
    seconds: dict[str, float] = {}
    keep = engine.keep

    def timed(name: str, sql: str, joined_on: Sequence[str] = ()) -> int:
        start = time.perf_counter()
        count = keep(name, sql, joined_on)
        seconds[name] = time.perf_counter() - start
        return count

    with engine.session(), patch.object(engine, "keep", timed):
        keep("stored", sql)
        start, links = time.perf_counter(), 0
        plan = _sql.plan(engine, sql, key=key, keys=KEYS, stored=_sql.Table("stored"))
        with _sql.capture(engine, plan) as result:
            assert not result.unmatched
            for stage in result.stages:
                assert sum(map(len, stage.rows)) or stage.name, "the query has no rows"
                for edge in stage.edges:
                    assert edge.links, edge.reason
                    links += sum(map(len, edge.links))
        whole = time.perf_counter() - start
    return whole - sum(seconds[step.table] for step in plan.steps), links


def report(name: str, engine: _sql.Engine) -> None:
    print(f"\n| {name} | Plain, ms | Capture, ms | Ratio | Export, ms | Links |\n|{'---|' * 6}")
    timings = []
    for title, key, sql in QUERIES:
        timings.append(t := measure(engine, key.split(), sql))
        cells = f"{t.plain * 1e3:,.0f} | {t.capture * 1e3:,.0f} | {t.ratio:.1f}"
        print(f"| {title} | {cells} | {t.export * 1e3:,.0f} | {t.links:,} |", flush=True)
    for what, ratios in (
        ("Capture", [t.ratio for t in timings]),
        ("Capture and export", [(t.capture + t.export) / t.plain for t in timings]),
    ):
        print(
            f"{what}: median {statistics.median(ratios):.2f} times plain, worst {max(ratios):.2f}"
        )
    exports = [t.export for t in timings]
    print(f"Export: median {statistics.median(exports):.2f} s, worst {max(exports):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--sales", type=int, default=500_000)
    sales = parser.parse_args().sales
    with closing(duckdb.connect()) as source, servers.postgres(servers.free_port()) as create:
        fill_duckdb(source, sales)
        report("DuckDB", _sql.engine_for(source))
        with psycopg.connect(create(), autocommit=True) as connection:
            copy_to_postgres(source, connection)
            report("PostgreSQL", _sql.engine_for(connection))


if __name__ == "__main__":
    main()
