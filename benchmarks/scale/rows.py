"""Import, bytes and traces at ten million links, beside a row per link and DuckDB."""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import psycopg

from benchmarks.scale import browser
from benchmarks.scale import rows_ours as ours
from benchmarks.scale.pipelines import Pipeline, meter_readings, shop_orders
from benchmarks.scale.report import Line, duration
from benchmarks.scale.rows_baselines import ParquetLayers, RowPerLink, best_of
from benchmarks.sites import new_site
from tests.support import servers

LINKS = 10_000_000
REPEATS, BASELINE_REPEATS = 9, 2
SMALL_FAULT, LARGE_FAULT = "40 rows lost", "a period lost"
FASTER = {SMALL_FAULT: 10, LARGE_FAULT: 3}


@dataclass
class Run:
    imported: ours.Imported
    bytes: ours.Bytes
    first_trace: float = 0
    """Asked as soon as the import ends."""
    trace: float = 0
    answer: dict[str, object] = field(default_factory=dict)


def record(site: servers.Site, pipeline: Pipeline, only: set[str] | None = None) -> dict[str, Run]:
    runs = {}
    for day, (name, source) in enumerate(pipeline.deliveries(), 1):
        if only and name not in only:
            continue
        facts = {"run": name, "healthy": day == 1, "finished_at": f"2027-03-0{day}T00:00Z"}
        archive = pipeline.zipped(pipeline.run(source), site.home / "run.zip", **facts)
        imported = ours.import_run(site, archive)
        first, answer = ours.trace(site, pipeline.name, name) if name in FASTER else (0, {})
        site.settle()
        run = runs[name] = Run(imported, ours.Bytes.of(site), first, 0, answer)
        if name in FASTER:
            times = (ours.trace(site, pipeline.name, name)[0] for _ in range(REPEATS))
            run.trace = statistics.median(times)
    return runs


def against_baselines(pipeline: Pipeline, runs: dict[str, Run], url: str) -> Iterator[Line]:
    sources, name = dict(pipeline.deliveries()), pipeline.name.capitalize()
    healthy = pipeline.run(sources["healthy"])
    with (
        tempfile.TemporaryDirectory() as scratch,
        psycopg.connect(url, autocommit=True) as postgres,
    ):
        table, files = (
            RowPerLink(postgres, healthy),
            ParquetLayers(Path(scratch), pipeline, healthy),
        )
        links = sum(len(each) for stage in healthy for each in stage.inputs.values())
        yield _import(f"{name}: import {links:,} links", runs["healthy"], *table.load(0, healthy))
        parquet = files.save(0, healthy) + files.save(1, pipeline.run(sources["1% changed"]))
        yield from _bytes(name, runs, table.link_bytes(), parquet)
        for number, (fault, target) in enumerate(FASTER.items(), 2):
            stages, run = pipeline.run(sources[fault]), runs[fault]
            table.load(number, stages)
            files.save(number, stages)
            (sql, lost), (duck, also) = (
                best_of(BASELINE_REPEATS, partial(each.trace, number)) for each in (table, files)
            )
            _check(run.answer, lost, also)
            yield Line(
                f"{name}: trace, {fault}",
                f"{duration(run.trace)}; {duration(run.first_trace)} right after the import",
                f"SQL {duration(sql)}; DuckDB {duration(duck)}",
                f"{sql / run.trace:.1f} and {duck / run.trace:.1f} times faster",
                f"{target} times",
                min(sql, duck) / run.trace >= target,
            )


def _check(answer: dict[str, object], lost: list[list[str]], also: list[list[str]]) -> None:
    assert isinstance(answer["findings"], list)
    [finding] = answer["findings"]
    assert lost == also
    assert (finding["stage"], finding["kind"]) == ("source", "never_arrived"), finding
    assert (finding["count"], finding["keys"]) == (len(lost), lost[:100]), finding


def _import(work: str, run: Run, links: float, rows: float) -> Line:
    seconds, megabytes = run.imported.seconds, run.imported.megabytes
    return Line(
        f"{work}, and their rows",
        f"{duration(seconds)}, {megabytes:,.0f} MB",
        f"COPY of the links {duration(links)}; of the rows too, {duration(links + rows)}",
        f"{links / seconds:.1f} and {(links + rows) / seconds:.1f} times faster",
        "4 times, 1,500 MB",
        links / seconds >= 4 and megabytes < 1500,
    )


def _bytes(name: str, runs: dict[str, Run], table: int, parquet: int) -> Iterator[Line]:
    first, second, third = (runs[run].bytes for run in ("healthy", "1% changed", "a period added"))
    yield Line(
        f"{name}: bytes of links",
        _size(first.links),
        f"The table, {_size(table)}",
        f"{table / first.links:,.0f} times smaller",
        "15 times",
        table / first.links >= 15,
    )
    both = second.record + second.caches
    yield Line(
        f"{name}: bytes of two like runs",
        _size(both),
        f"Their Parquet, {_size(parquet)}",
        f"{both / parquet:.0%}",
        "100%",
        both <= parquet,
    )
    for change, before, after in ("1% changed", first, second), ("a period added", second, third):
        more, cached = after.record - before.record, after.caches - before.caches
        yield Line(
            f"{name}: a later run, {change}",
            f"{_size(more)}, and {_size(cached)} of caches",
            f"The first run, {_size(first.record)}",
            f"{more / first.record:.0%} more; {(more + cached) / first.record:.0%} with caches",
            "20%",
            more + cached <= 0.2 * first.record,
        )


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


def _growth(name: str, large: dict[str, Run], small: dict[str, Run]) -> Iterator[Line]:
    def megabytes(size: float) -> str:
        return f"{size:,.0f} MB"

    measures: list[tuple[str, Callable[[dict[str, Run]], float], Callable[[float], str], int]] = [
        ("import time", lambda runs: runs["healthy"].imported.seconds, duration, 12),
        ("import memory", lambda runs: runs["healthy"].imported.megabytes, megabytes, 2),
        ("small trace", lambda runs: runs[SMALL_FAULT].trace, duration, 3),
    ]
    for what, of, text, target in measures:
        yield Line(
            f"{name}: ten times the links, {what}",
            text(of(large)),
            f"A tenth, {text(of(small))}",
            f"{of(large) / of(small):.1f} times",
            f"{target} times",
            of(large) / of(small) <= target,
        )


def measure(make: Callable[[int], Pipeline], scale: float) -> Iterator[Line]:
    with new_site() as site:
        small = record(site.serve(), make(int(LINKS * scale / 10)), {"healthy", SMALL_FAULT})
    with new_site() as site:
        pipeline = make(int(LINKS * scale))
        runs = record(site.serve(), pipeline)
        run_id = str(runs[SMALL_FAULT].answer["run_id"])
        yield from browser.clicks(site, run_id, f"{pipeline.name}, {SMALL_FAULT}")
        yield from against_baselines(pipeline, runs, site.env["DATABASE_URL"])
    yield from _growth(pipeline.name.capitalize(), runs, small)


def lines(scale: float) -> Iterator[Line]:
    for make in meter_readings, shop_orders:
        yield from measure(make, scale)
