"""The obvious designs: a database row for each link, and no record at all."""

import io
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import psycopg

from benchmarks.scale.pipelines import TARGET, Pipeline, Stage

Lost = list[list[str]]
"""The keys that never arrived at the source, in order."""

_TABLES = """
CREATE TABLE link_{run} (stage smallint, input smallint, child text, parent text);
CREATE TABLE row_{run} (stage smallint, key text, cells text)
"""
_INDEXES = """
CREATE INDEX ON link_{run} (stage, child);
CREATE INDEX ON link_{run} (input, parent);
CREATE INDEX ON row_{run} (stage, key)
"""
_STEP = """
CREATE TEMP TABLE opened_{input} ON COMMIT DROP AS
SELECT parent AS key, now.key IS NULL AS is_missing
FROM ({parents}) parents
LEFT JOIN row_{run} now ON now.stage = {input} AND now.key = parent
LEFT JOIN row_0 before ON before.stage = {input} AND before.key = parent
WHERE now.cells IS DISTINCT FROM before.cells;
ANALYZE opened_{input}
"""
_PARENTS = """
SELECT parent FROM link_{run} JOIN opened_{stage} ON child = key
WHERE stage = {stage} AND input = {input}
"""


@dataclass
class RowPerLink:
    """Each run has tables of its own, so that later runs do not slow the first."""

    postgres: psycopg.Connection[Any]
    stages: list[Stage]

    def load(self, run: int, stages: list[Stage]) -> tuple[float, float]:
        """Seconds for the links, and for the rows. Only the first is loaded into its indexes."""
        numbers = {stage.name: number for number, stage in enumerate(stages)}
        self._do(_TABLES.format(run=run) + ("" if run else ";" + _INDEXES.format(run=run)))
        links = (
            each.select(
                stage=numbers[stage.name],
                input=numbers[source],
                child=_joined("^out_.*$"),
                parent=_joined("^in_.*$"),
            )
            for stage in stages
            for source, each in stage.inputs.items()
        )
        rows = (
            s.rows.select(stage=numbers[s.name], key=_joined(*s.key), cells=_joined("*"))
            for s in stages
        )
        seconds = self._copy(f"link_{run}", links), self._copy(f"row_{run}", rows)
        if run:
            self._do(_INDEXES.format(run=run))
        self._do(f"VACUUM ANALYZE link_{run}, row_{run}")
        return seconds

    def link_bytes(self) -> int:
        return int(self._do("SELECT pg_total_relation_size('link_0')").fetchall()[0][0])

    def trace(self, run: int) -> Lost:
        """A statement for each stage: the parents of what differs, less those that do not."""
        *upstream, last = range(len(self.stages))
        with self.postgres.transaction():
            self._do("SET LOCAL work_mem = '256MB'; SET LOCAL jit = off")
            self._do("SET LOCAL random_page_cost = 1.1")
            self._do(f"CREATE TEMP TABLE opened_{last} ON COMMIT DROP AS SELECT '{TARGET}' AS key")
            self._do(f"ANALYZE opened_{last}")
            for number in reversed(upstream):
                name = self.stages[number].name
                parents = " UNION ".join(
                    _PARENTS.format(run=each, stage=reader, input=number)
                    for reader, stage in enumerate(self.stages)
                    for each in (0, run)
                    if name in stage.inputs
                )
                self._do(_STEP.format(run=run, input=number, parents=parents))
            missing = self._do("SELECT key FROM opened_0 WHERE is_missing").fetchall()
        return sorted(key.split("/") for (key,) in missing)

    def _copy(self, table: str, frames: Iterable[pl.DataFrame]) -> float:
        """Only the COPY itself is timed."""
        seconds = 0.0
        for frame in frames:
            frame.write_csv(text := io.BytesIO(), include_header=False, separator="\t")
            start = time.perf_counter()
            with self.postgres.cursor().copy(f"COPY {table} FROM STDIN".encode()) as copy:
                copy.write(text.getbuffer())
            seconds += time.perf_counter() - start
        return seconds

    def _do(self, statements: str) -> psycopg.Cursor[Any]:
        return self.postgres.execute(statements.encode())


def _joined(*columns: str) -> pl.Expr:
    return pl.concat_str(pl.col(*columns).cast(pl.String), separator="/")


@dataclass
class ParquetLayers:
    """Every stage of every run as a file, for DuckDB to diff."""

    folder: Path
    pipeline: Pipeline
    stages: list[Stage]

    def save(self, run: int, stages: list[Stage]) -> int:
        """Returns the bytes of its rows and links. A diff needs only the rows."""
        size = 0
        for stage in stages:
            stage.rows.write_parquet(file := self._file(run, stage), compression="zstd")
            size += file.stat().st_size + sum(map(_parquet_size, stage.inputs.values()))
        return size

    def trace(self, run: int) -> Lost:
        with duckdb.connect() as database:
            differing = [self._diff(database, run, stage) for stage in self.stages]
        missing = differing[0].filter("is_missing")
        return sorted(map(list, self.pipeline.feeding(missing).select(self.stages[0].key).rows()))

    def _diff(self, database: duckdb.DuckDBPyConnection, run: int, stage: Stage) -> pl.DataFrame:
        key = ", ".join(f'"{column}"' for column in stage.key)
        differ = " OR ".join(f'a."{c}" IS DISTINCT FROM b."{c}"' for c in stage.rows.columns)
        differing: pl.DataFrame = database.sql(
            f'SELECT a.*, b."{stage.key[0]}" IS NULL AS is_missing '
            f"FROM '{self._file(0, stage)}' a FULL JOIN '{self._file(run, stage)}' b "
            f"USING ({key}) WHERE {differ}"
        ).pl()
        return differing

    def _file(self, run: int, stage: Stage) -> Path:
        return self.folder / f"{stage.name}.{run}.parquet"


def _parquet_size(frame: pl.DataFrame) -> int:
    frame.write_parquet(file := io.BytesIO(), compression="zstd")
    return file.tell()


def best_of(repeats: int, trace: Callable[[], Lost]) -> tuple[float, Lost]:
    def once() -> tuple[float, Lost]:
        start = time.perf_counter()
        lost = trace()
        return time.perf_counter() - start, lost

    return min(once() for _ in range(repeats))
