"""Derivations from the `sql` facet."""

import json
from collections import Counter, defaultdict
from random import Random

import pytest
import sqlglot

from graphs.analysis.names import Name
from graphs.intake.openlineage.accumulate import Accumulated
from graphs.intake.openlineage.derivations import derivation_of
from graphs.intake.openlineage.events import read_envelope
from graphs.intake.openlineage.feeds import with_implied_datasets
from graphs.intake.openlineage.queries import from_sql
from graphs.models import Version
from graphs.selectors import derivations
from lineage_core import limits
from tests.sdk.sql.generated import SHAPES, Generator
from tests.support.events import NS, columns, ds, event, nominal, run
from tests.support.servers import SHARED

EVENTS = SHARED / "openlineage" / "events"


def schema(*names):
    return {"schema": {"fields": [{"name": name, "type": "int"} for name in names]}}


def traced(sql, reads="a b", writes="t", dialect="", **job):
    """A dataset is `name`, or `name:column,column` with a schema."""

    def side(given):
        datasets = (each.partition(":") for each in given.split())
        return {Name(NS, n): schema(*filter(None, c.split(","))) for n, _, c in datasets}

    job["sql"] = {"query": sql, "dialect": dialect}
    return from_sql(side(reads), side(writes), job, (None, None))


def brief(derivation):
    """Each column with its sources. Brackets: it only picks rows. A question mark: undescribed."""
    sources = defaultdict(list)
    for source, theirs, column, how in derivation.edges:
        name = f"{source.name}.{theirs}"
        sources[column].append(name if how.is_direct else f"({name})")
    told = [" ".join([f"{column}:", *sources[column]]) for column in derivation.columns]
    return "; ".join([*told, *(f"{column}?" for column in derivation.undescribed)])


MERGE = """
    MERGE INTO t USING a s ON t.id = s.id WHEN MATCHED AND s.gone THEN DELETE
    WHEN MATCHED THEN UPDATE SET n = t.n + s.n WHEN NOT MATCHED THEN INSERT (id, n) VALUES (id, m)
"""
# fmt: off
CASES = [
    ("INSERT INTO t (p, q) SELECT x, y FROM a WHERE z > 0", {}, "p: a.x (a.z); q: a.y (a.z)"),
    ("INSERT INTO t SELECT x, y FROM a", {"writes": "t:P,Q"}, "P: a.x; Q: a.y"),
    ("INSERT INTO t SELECT x, y FROM a", {}, None),
    ("INSERT INTO t (p) SELECT x FROM a", {"writes": "t:p,q"}, "p: a.x; q?"),
    ("INSERT INTO t (p, q) SELECT * FROM a", {}, None),
    ("WITH s AS (SELECT x FROM a) INSERT INTO t (p) (SELECT x FROM s)", {}, "p: a.x"),
    ("DELETE FROM t WHERE d = 1; INSERT INTO t (p) SELECT x FROM a;", {}, "p: a.x"),
    ("INSERT INTO t (p) SELECT x FROM a; UPDATE t SET p = 1", {}, None),
    ("INSERT INTO t (p) SELECT x FROM a ON CONFLICT (p) DO UPDATE SET p = 0", {}, None),
    ("INSERT INTO t (p) SELECT x FROM a WHERE d > (SELECT max(d) FROM t)", {}, "p: (a.d) a.x"),
    ("INSERT INTO u (p) SELECT y FROM b; INSERT INTO t (p) SELECT x FROM a", {"writes": "t u"},
     "p: a.x"),
    ("CREATE TABLE t AS SELECT * FROM a", {"reads": "a:X,y"}, "x: a.X; y: a.y"),
    ("CREATE VIEW t AS SELECT * FROM a", {"writes": "t:x,y"}, "x: a.x; y: a.y"),
    ("CREATE VIEW t AS SELECT *, x + 1 AS z FROM a", {}, "x: a.x; z: a.x; *?"),
    ("CREATE VIEW t (p) AS WITH s AS (SELECT * FROM a) SELECT x FROM s", {}, "p: a.x"),
    ("CREATE TABLE other AS SELECT x FROM a", {}, None),
    (MERGE, {}, "id: (a.gone) a.id; n: (a.gone) (a.id) a.m a.n"),
    ("MERGE INTO t USING a ON t.k = a.k WHEN NOT MATCHED THEN INSERT *",
     {"reads": "a:k,x", "dialect": "spark"}, "k: a.k; x: (a.k) a.x"),
    ("SELECT x FROM a", {"writes": "t u"}, None),
    ("SELECT max(x) AS newest FROM a", {"writes": "t:x"}, None),
    ("SELECT a.x, y FROM a, b", {}, "x: a.x; y?"),
    ("SELECT a.x, y FROM a, b", {"reads": "a:x b"}, "x: a.x; y: b.y"),
    ("SELECT a.x FROM a, b WHERE y > 0", {}, "x?"),
    ("SELECT x * 2 AS y, y + 1 AS z FROM a", {}, "y: a.x; z?"),
    ("SELECT a.x, c.y FROM a, c", {}, "x: a.x; y?"),
    ("SELECT * FROM a UNION ALL SELECT * FROM b", {"writes": "t:x"}, None),
    ("SELECT x, datediff(minute, s, e) AS m FROM a", {}, "x: a.x; m?"),
    ("SELECT v FROM a LATERAL VIEW explode(l) e AS v", {"dialect": "spark"}, "v: a.l"),
    ("SELECT X FROM Db.S.A", {"reads": "DB.S.A:X", "dialect": "Snowflake"}, "x: DB.S.A.X"),
    ("SELECT x FROM `p.d.a`", {"reads": "p.d.a", "dialect": "bigquery"}, "x: p.d.a.x"),
    ('SELECT x FROM "db"."raw"."a"', {"reads": "raw.a mart.a"}, "x: raw.a.x"),
    ("SELECT x FROM a", {"reads": "raw.a mart.a"}, None),
    ("SELECT p.x, q.y FROM raw.a p, mart.a q", {}, None),
    ("SELECT x FROM a", {"dialect": "no such"}, "x: a.x"),
    ("SELECT x, object_construct(*) j, $2 k, identifier('y') l FROM a", {"reads": "a:x,y", "dialect": "snowflake"}, "x: a.x; j?; k?; l?"),  # noqa: E501
    ("SELECT x, #2 AS j, count(*) n FROM a GROUP BY 1", {"reads": "a:x,y", "dialect": "duckdb"}, "n: (a.x); x: a.x; j?"),  # noqa: E501
    ("CREATE TABLE t AS SELECT x FROM a; ALTER TABLE t RENAME COLUMN x TO y", {}, None),
    ("SELEC x FRM a", {}, None),
]
# fmt: on


@pytest.mark.analysis
@pytest.mark.parametrize(("sql", "given", "expected"), CASES)
def test_a_column_is_followed_or_left_undescribed(sql, given, expected):
    derivation = traced(sql, **given).get(Name(NS, "t"))
    assert (derivation and brief(derivation)) == expected


@pytest.mark.analysis
def test_a_schema_that_dbt_took_from_documentation_may_lack_columns():
    job = {"jobType": {"integration": "DBT"}, "sql": {"query": "SELECT * FROM a"}}
    documented = {Name(NS, "a"): {"schema": {"fields": [{"name": "x"}]}}}
    [derivation] = from_sql(documented, {Name(NS, "t"): {}}, job, (None, None)).values()
    assert brief(derivation) == "x: a.x; *?"


@pytest.mark.analysis
def test_layout_changes_nothing_and_a_lack_of_schemas_never_gives_another_answer():
    described = 0
    for seed in range(24):
        generator = Generator(Random(seed), "duckdb")
        query = generator.query(depth=seed % 3 + 1, shape=SHAPES[seed % len(SHAPES)])
        sql = query.sql.format(**{table: table for table in generator.tables})
        shouted = sqlglot.transpile(sql, "duckdb", pretty=True, identify=True)[0].upper()
        schemas = " ".join(f"{table}:id,x,y" for table in generator.tables)
        [whole] = traced(sql, schemas, dialect="duckdb").values()
        [again] = traced(shouted, schemas, dialect="duckdb").values()
        assert (whole.undescribed, again.content) == ([], whole.content), sql
        for blind in traced(sql, " ".join(generator.tables), dialect="duckdb").values():
            described += len(blind.columns)
            for column in blind.columns:
                into = [{e for e in each.edges if e.column == column} for each in (blind, whole)]
                assert into[0] == into[1], sql
    assert described > 24


def chain(first, step, length):
    steps = (f"c{n + 1} AS ({step.format(f'c{n}')})" for n in range(length))
    return f"WITH c0 AS ({first}), {', '.join(steps)} SELECT * FROM c{length}"


@pytest.mark.analysis
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT x FROM a" + " " * limits.SQL_LENGTH,
        f"SELECT {', '.join(f'x{n}' for n in range(1_001))} FROM a",
        f"SELECT {'(' * 5_000}x{')' * 5_000} FROM a",
        chain("SELECT x FROM a", "SELECT p.*, q.* FROM {0} p, {0} q", 60),
    ],
    ids=["long", "wide", "deep", "doubling"],
)
def test_a_query_past_a_limit_is_not_followed(sql):
    assert traced(sql) == {}


def stored(run_id):
    return derivations.derivation_of(Version.objects.get(run__uid=run_id))


def test_a_run_gains_a_derivation_whatever_the_order_of_its_events(estate):
    def events(run_id, day, sql):
        interval = nominal(day * 1440, day * 1440 + 1440)
        sql = sql.format(f"2026-03-0{2 + day}")
        return [
            event(
                "START", 0, run_id, ds("a", **schema("x", "d")), job_facets={"sql": {"query": sql}}
            ),
            event("COMPLETE", 1, run_id, "a", "t", **interval),
        ]

    sql = "CREATE TABLE t AS SELECT * FROM a WHERE d = '{}'"
    for each in (*events("r1", 0, sql), *reversed(events("r2", 1, sql.lower()))):
        estate.send([each])
    estate.send(events("r3", 2, sql.replace("=", "<")), events("r4", 3, "SELECT '\0"))
    assert brief(stored("r1")) == "d: a.d; x: (a.d) a.x"
    assert stored("r1").content == stored("r2").content != stored("r3").content
    assert stored("r4") is None
    assert estate.get("rejections")["count"] == 0


def test_what_a_producer_states_outranks_its_sql(estate):
    job = {"sql": {"query": "SELECT x AS c FROM a"}}
    estate.send(run("r1", 0, 1, "a", ds("t", **columns("a")), job_facets=job))
    assert brief(stored("r1")) == "c: a.c"


def public_outputs():
    """Each output of a run with SQL: its file, what its producer states, and what we trace."""
    for file in sorted(EVENTS.glob("*.jsonl")):
        by_run = defaultdict(list)
        for number, line in enumerate(file.read_text().splitlines()):
            envelope = with_implied_datasets(read_envelope(json.loads(line), str(number)))
            by_run[envelope.run_id].append(envelope)
        for told in (Accumulated(events) for run_id, events in by_run.items() if run_id):
            reads, writes = (
                {name: use.facets for name, use in side.items()}
                for side in (told.inputs, told.outputs)
            )
            ours = from_sql(reads, writes, told.job_facets, (None, None))
            for name in writes if told.job_facets.get("sql") else ():
                stated = derivation_of(name, writes[name], told.job_facets)
                yield file.stem, bool(reads), stated, ours.get(name)


def passing(derivation):
    return {edge[:3] for edge in derivation.edges if edge.how.is_direct}


@pytest.mark.cases
@pytest.mark.analysis
@pytest.mark.skipif(not EVENTS.exists(), reason="No reference cases: set BACKTRAIL_TEST_SHARED")
def test_public_events_gain_derivations_and_agree_with_their_producers():
    """The figures of docs/connecting/openlineage.md."""
    found = Counter()
    for file, has_inputs, stated, ours in public_outputs():
        found["outputs"] += 1
        found["with inputs"] += has_inputs
        if stated:
            source = "captured" if file.startswith("compat") else "handwritten"
            theirs, traced_edges = passing(stated), passing(ours) if ours else set()
            found[source, "both"] += len(theirs & traced_edges)
            found[source, "theirs"] += len(theirs - traced_edges)
            found[source, "ours"] += len(traced_edges - theirs)
        elif ours:
            found["gained"] += 1
            found["columns"] += len(ours.columns)
            found["undescribed"] += len(ours.undescribed)
    assert +found == {
        "outputs": 31,
        "with inputs": 9,
        "gained": 2,
        "columns": 16,
        ("captured", "both"): 2,
        ("handwritten", "both"): 27,
        ("handwritten", "theirs"): 12,
        ("handwritten", "ours"): 2,
    }
