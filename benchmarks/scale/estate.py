"""Fills a site with 100,000 datasets and a million versions, as if their events had been folded.

Run alone, it checks on a small estate that folding those events stores the very same rows.
"""

import json
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import UUID

import psycopg

from benchmarks.scale.estate_rows import COLUMNS, Rows
from benchmarks.scale.estate_shape import Shape
from benchmarks.sites import new_site
from graphs.analysis.names import Name, id_for
from tests.support import servers

Connection = psycopg.Connection[Any]

_BLANKS = {"boolean": "false", "bigint": "0", "integer": "0", "jsonb": "'[]'"}
_SAMPLE = 0.002


class VersionName(NamedTuple):
    dataset: Name
    version: str
    """Also the id of its run."""

    @property
    def id(self) -> UUID:
        return id_for("version", self.version, str(self.dataset.id))

    @property
    def as_asked(self) -> dict[str, str]:
        namespace, dataset = self.dataset
        return {"namespace": namespace, "dataset": dataset, "version": self.version}


@dataclass(frozen=True)
class Estate:
    """What is worth asking about. A `Name` has the `id` of its dataset or job."""

    datasets: int
    versions: int
    hub: Name
    """The dataset with the most readers."""
    typical: Name
    """One halfway down, with inputs, readers and column lineage."""
    typical_job: Name
    deepest: Name
    """A report at the far end."""
    fault: VersionName
    suspects: int
    """The versions downstream of `fault`, with itself: about 10,000 at full scale."""
    team: str


def connect(site: servers.Site) -> Connection:
    return psycopg.connect(site.env["DATABASE_URL"], autocommit=True)


def fill(site: servers.Site, scale: float) -> Estate:
    """The site is on PostgreSQL, holds nothing, and is not yet serving."""
    site.make_token()  # Any command migrates.
    shape = Shape(scale)
    rows = Rows(shape, datetime.now(UTC).replace(microsecond=0))
    with connect(site) as database:
        with _unindexed(site, database), database.transaction():
            _copy(database, rows)
            _add_teams(database, shape)
        database.execute("ANALYZE")
        database.execute("CHECKPOINT")

    fault, suspects = shape.fault()
    described = [t for t in shape.tasks if t.has_derivation and t.outputs[0].readers]
    typical = max(described, key=lambda t: (t.outputs[0].layer == 4, len(t.inputs) == 2))
    return Estate(
        datasets=len(shape.tables),
        versions=sum(len(task.starts) * len(task.outputs) for task in shape.tasks),
        hub=max(shape.tables, key=lambda table: len(table.readers)).name,
        typical=typical.outputs[0].name,
        typical_job=typical.name,
        deepest=max(shape.tables, key=lambda table: (table.role == "report", table.layer)).name,
        fault=VersionName(fault.task.outputs[0].name, rows.run_id(fault)),
        suspects=suspects,
        team=shape.teams[0],
    )


def check() -> None:
    """Loads a small estate, empties it again, sends its events, and compares every cell."""
    with new_site() as site:
        fill(site, _SAMPLE)
        with connect(site) as database:
            loaded = _contents(database)
            bodies = database.execute("SELECT body FROM graphs_event ORDER BY id")
            events = [json.loads(zlib.decompress(body)) for (body,) in bodies]
            database.execute(f"TRUNCATE {', '.join(COLUMNS)} CASCADE")
            site.serve()
            for start in range(0, len(events), 500):
                site.api.post("/lineage/batch", json=events[start : start + 500]).raise_for_status()
            site.settle()
            for table, folded in _contents(database).items():
                odd = sorted(folded - loaded[table])[:1], sorted(loaded[table] - folded)[:1]
                assert folded == loaded[table], f"{table}, folded and loaded: {odd}"


def _copy(database: Connection, rows: Rows) -> None:
    """Frozen, as a vacuum would leave it. The server takes one chunk while the next is made."""
    database.execute(f"TRUNCATE {', '.join(COLUMNS)} CASCADE")
    required = database.execute(
        "SELECT table_name, column_name, data_type FROM information_schema.columns "
        "WHERE table_name = ANY(%s) AND is_nullable = 'NO' AND column_default IS NULL",
        [list(COLUMNS)],
    )
    blank = [each for each in required if each[1] not in COLUMNS[each[0]].split()]
    for table, column, kind in blank:
        default = _BLANKS.get(kind, "''")
        database.execute(f'ALTER TABLE {table} ALTER "{column}" SET DEFAULT {default}')

    def send(chunk: dict[str, str]) -> None:
        for table, text in chunk.items():
            columns = ", ".join(f'"{column}"' for column in COLUMNS[table].split())
            with database.cursor().copy(f"COPY {table} ({columns}) FROM STDIN (FREEZE)") as copy:
                copy.write(text)

    with ThreadPoolExecutor(1) as sender:
        for sent in [sender.submit(send, chunk) for chunk in rows.chunks()]:
            sent.result()
    for table, column, _ in blank:
        database.execute(f'ALTER TABLE {table} ALTER "{column}" DROP DEFAULT')
    for table in (
        "graphs_event",
        "graphs_run",
        "graphs_version",
        "graphs_read",
        "graphs_assertion",
    ):
        database.execute(
            f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}"
        )


def _add_teams(database: Connection, shape: Shape) -> None:
    """Most domains have an owner, and each team claims a few tables by name and by pattern."""
    claims = [("namespace", space, "*") for n, space in enumerate(shape.namespaces) if n % 5 != 4]
    for n, table in enumerate(shape.tables[::200]):
        space, name = table.name
        claims.append(("dataset", space, name if n % 4 else f"{name.rpartition('_')[0]}_*"))
    with database.cursor() as cursor:
        cursor.executemany(
            "INSERT INTO graphs_team (name, contacts, runbook_url) VALUES (%s, %s, '')",
            [(team, f"{team}@example.com") for team in shape.teams],
        )
        cursor.executemany(
            "INSERT INTO graphs_claim (level, namespace, name, team_id) "
            "SELECT %s, %s, %s, id FROM graphs_team WHERE name = %s",
            [(*c, shape.teams[n % len(shape.teams)]) for n, c in enumerate(dict.fromkeys(claims))],
        )


@contextmanager
def _unindexed(site: servers.Site, database: Connection) -> Iterator[None]:
    """Indexes are built afterwards, two at a time. Foreign keys then hold for new rows."""
    tables = {"tables": list(COLUMNS)}
    constraints = database.execute(
        "SELECT conrelid::regclass, conname, pg_get_constraintdef(oid), contype = 'f' "
        "FROM pg_constraint WHERE contype IN ('p', 'u', 'f') AND (conrelid = ANY(%(tables)s"
        "::regclass[]) OR confrelid = ANY(%(tables)s::regclass[])) ORDER BY 4 DESC",
        tables,
    ).fetchall()
    for table, name, *_ in constraints:
        database.execute(f'ALTER TABLE {table} DROP CONSTRAINT "{name}"')
    indexes = database.execute(
        "SELECT tablename, indexname, indexdef FROM pg_indexes WHERE tablename = ANY(%(tables)s)",
        tables,
    ).fetchall()
    for _, name, _ in indexes:
        database.execute(f'DROP INDEX "{name}"')
    yield

    def build(table: str) -> None:
        with connect(site) as own:
            own.execute("SET maintenance_work_mem = '512MB'")
            own.execute("SET max_parallel_maintenance_workers = 0")
            for _, name, definition, _ in (c for c in constraints if c[0] == table and not c[3]):
                own.execute(f'ALTER TABLE {table} ADD CONSTRAINT "{name}" {definition}')
            for _, _, definition in (index for index in indexes if index[0] == table):
                own.execute(definition)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, COLUMNS))
    for table, name, definition, _ in (each for each in constraints if each[3]):
        database.execute(f'ALTER TABLE {table} ADD CONSTRAINT "{name}" {definition} NOT VALID')


def _contents(database: Connection) -> dict[str, set[str]]:
    """Of every table of the record. Serial numbers give way to the ids of what they number."""
    runs = dict(database.execute("SELECT id, uid FROM graphs_run").fetchall())
    versions = dict(database.execute("SELECT id, uid::text FROM graphs_version").fetchall())
    numbered = {"run_id": runs} | dict.fromkeys(
        ["latest_id", "last_attempt_id", "usual_id"], versions
    )

    def comparable(row: dict[str, Any]) -> str:
        if isinstance(row.get("id"), int):
            del row["id"]
        if "body" in row:
            row |= {"body": zlib.decompress(bytes.fromhex(row["body"][2:])).decode()}
            del row["received_at"]
        return json.dumps(
            {k: numbered[k].get(v, v) if k in numbered else v for k, v in row.items()}
        )

    tables = database.execute("SELECT tablename FROM pg_tables WHERE tablename LIKE 'graphs%'")
    return {
        table: {
            comparable(row) for (row,) in database.execute(f"SELECT to_jsonb(t) FROM {table} t")
        }
        for (table,) in tables.fetchall()
    }


if __name__ == "__main__":
    check()
    print("The rows that are loaded are those that folding stores.")
