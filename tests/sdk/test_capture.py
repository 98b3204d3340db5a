"""`backtrail capture dbt` on real DuckDB, with manifests made here: dbt takes long to start."""

import json
import re
from contextlib import closing

import duckdb
import pytest

from backtrail._capture import ephemerals
from backtrail._cli import main
from tests.sdk.recorded import Recorded

PROFILE = (
    "p: {target: dev, outputs: {dev: {type: duckdb, path: \"{{ env_var('DB', 'db.duckdb') }}\"}}}"
)
ROWS = "SELECT * FROM (VALUES (1, 'a', 2.5), (2, 'a', 1.0), (3, 'b', 4.0)) AS t(n, shop, eur)"


class Project:
    def __init__(self, folder):
        self.folder, self.nodes, self.parents = folder, {}, {}
        (folder / "target").mkdir(parents=True)
        (folder / "dbt_project.yml").write_text("{name: p, profile: p}")
        (folder / "profiles.yml").write_text(PROFILE)

    def add(self, name, sql, kind="model", config=(), **more):
        with closing(duckdb.connect(self.folder / "db.duckdb", config={"threads": 1})) as db:
            db.execute(f"CREATE TABLE {name} AS {sql}")
        key = f"{kind}.p.{name}"
        self.parents[key] = [
            k for k, n in self.nodes.items() if n["name"] in re.findall(r"\w+", sql)
        ]
        self.nodes[key] = {
            **{"unique_id": key, "name": name, "alias": name, "resource_type": kind},
            **{"package_name": "p", "fqn": ["p", "marts", name], "config": dict(config)},
            **{"database": "db", "schema": "main", "relation_name": f'"db"."main"."{name}"'},
            **{"original_file_path": f"models/marts/{name}.sql", "compiled_code": sql, **more},
        }
        return self

    def test(self, model, name, config=(), **kwargs):
        self.nodes[f"test.p.{len(self.nodes)}"] = {
            **{"unique_id": "", "name": "", "resource_type": "test", "config": dict(config)},
            **{
                "attached_node": f"model.p.{model}",
                "test_metadata": {"name": name, "kwargs": kwargs},
            },
        }
        return self

    def run(self, *words):
        manifest = {"metadata": {}, "nodes": self.nodes, "sources": {}, "parent_map": self.parents}
        (self.folder / "target/manifest.json").write_text(json.dumps(manifest))
        places = ["--project-dir", str(self.folder), "--out", str(self.folder / "run")]
        return main(["capture", "dbt", *places, *words])

    def capture(self, *words):
        assert self.run(*words) == 0
        return Recorded(self.folder / "run")


@pytest.fixture
def dbt(tmp_path):
    return Project(tmp_path / "it's here")


@pytest.fixture
def chain(dbt):
    dbt.add("raw", ROWS, "seed").add("sales", "SELECT n AS nr, shop, eur FROM raw", tags=["core"])
    dbt.test("sales", "unique", column_name="nr")
    dbt.add("shops", "SELECT shop, sum(eur) AS eur FROM sales GROUP BY shop")
    return dbt.add("total", "SELECT sum(eur) AS eur FROM shops")


@pytest.mark.parametrize(
    ("declared", "test", "key"),
    [
        ({"meta": {"backtrail": {"key": "Shop"}}}, {"column_name": "n"}, ["shop"]),
        ({"columns": {"n": {"name": "n", "meta": {"backtrail": "key"}}}}, None, ["n"]),
        ({"constraints": [{"type": "primary_key", "columns": ["n", "eur"]}]}, None, ["n", "eur"]),
        ({"config": {"unique_key": "shop"}}, None, ["shop"]),
        ({"config": {"unique_key": "shop"}}, {"column_name": '"N"'}, ["n"]),
        ({}, {"column_name": "eur || '-' || n"}, ["eur", "n"]),
        ({}, {"column_name": "md5(n)"}, ["n", "shop"]),
        ({}, {"column_name": "n", "config": {"where": "eur > 1"}}, ["n", "shop"]),
    ],
)
def test_a_key_comes_from_the_best_evidence(dbt, declared, test, key):
    dbt.add("m", ROWS, **declared)
    if test:
        dbt.test("m", "unique", **test)
    assert dbt.capture().stages["m"]["key"] == key


def test_keys_travel_along_the_lineage_but_not_up_through_a_group(chain):
    chain.add("other", ROWS, "seed").add("by_n", "SELECT n, count(*) AS c FROM other GROUP BY n")
    keys = {name: stage["key"] for name, stage in chain.capture().own.items()}
    assert keys == {
        **{"raw": ["n"], "sales": ["nr"], "shops": ["shop"], "total": ["row"]},
        **{"other": ["n", "shop"], "by_n": ["n"]},
    }


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT nr, shop, row_number() OVER (PARTITION BY shop ORDER BY nr) AS nth FROM sales",
        "SELECT nr, row_number() OVER (ORDER BY nr) AS nth FROM sales",
        "SELECT nr, shop, sum(eur) AS eur FROM sales GROUP BY nr, shop",
    ],
)
def test_an_inputs_key_is_preferred_to_one_that_moves_with_the_data(chain, sql):
    assert chain.add("m", sql).capture().stages["m"]["key"] == ["nr"]


def test_a_key_that_repeats_is_kept_and_reported_and_a_missing_one_gets_advice(dbt, capsys):
    dbt.add("twice", ROWS, config={"unique_key": "shop"}).add("bare", ROWS)
    assert dbt.capture().stages["twice"]["key"] == ["shop"]
    said = capsys.readouterr().out
    assert "Keys that repeat: 1." in said
    assert re.search(r"No key was found.*meta: \{backtrail: \{key", said)


@pytest.mark.parametrize(
    ("words", "linked", "copied"),
    [
        ("-s shops", "shops", "sales"),
        ("-s 1+shops", "sales shops", "raw"),
        ("-s tag:core+ --exclude total", "sales shops", "raw"),
        ("-s models/marts,s*", "sales shops", "raw"),
        ("-s marts.total", "total", "shops"),
    ],
)
def test_what_a_selection_reads_is_recorded_as_a_source(chain, words, linked, copied):
    stages = chain.capture(*words.split()).own
    assert [name for name in stages if "inputs" in stages[name]] == linked.split()
    assert [name for name in stages if "inputs" not in stages[name]] == copied.split()


def test_a_model_over_the_budget_is_a_visible_gap(chain):
    recorded = chain.capture("--max-rows", "2")
    assert "more than 2" in recorded.edge("shops", "sales")["reason"]
    assert "links" not in recorded.edge("shops", "sales")
    assert recorded.links("total", "shops") == ["1<a", "1<b"]


def test_sql_is_taken_from_the_compiled_file_or_else_the_edge_is_table_level(chain):
    file = chain.folder / "target/compiled/p/models/marts/shops.sql"
    file.parent.mkdir(parents=True)
    file.write_text(chain.nodes["model.p.shops"].pop("compiled_code"))
    del chain.nodes["model.p.total"]["compiled_code"]
    recorded = chain.capture()
    assert recorded.links("shops", "sales") == ["a<1", "a<2", "b<3"]
    assert "not compiled" in recorded.edge("total", "shops")["reason"]


def test_a_month_written_as_text_lies_in_its_own_period(dbt):
    dbt.add("m", "SELECT unnest(['2026-06', '2026-07', '2026-08']) AS month")
    assert dbt.capture("--period", "2026-07-01", "2026-08-01").rows("m") == [{"month": "2026-07"}]


def test_what_the_build_stamps_on_rows_is_ignored(dbt):
    stamp = "'2026-03-01 02:00:00.123456+00:00'"
    dbt.add("a", f"SELECT 1 AS id, {stamp} AS built", raw_code="'{{ run_started_at }}'")
    dbt.add("b", f"SELECT id, built AS copied, {stamp} AS fixed FROM a")
    assert [stage["ignore"] for stage in dbt.capture().own.values()] == [["built"], ["copied"]]


def test_a_dry_run_prints_the_sql_and_writes_nothing(chain, capsys):
    assert chain.run("--dry-run") == 0
    assert re.search(r"-- shops: key shop.*\nCREATE TEMPORARY", capsys.readouterr().out)
    assert not (chain.folder / "run").exists()


def test_a_build_that_failed_is_not_healthy(chain):
    assert chain.capture("--healthy").manifest["healthy"]
    results = {"results": [{"unique_id": "model.p.shops", "status": "error"}]}
    (chain.folder / "target/run_results.json").write_text(json.dumps(results))
    assert not chain.capture("--healthy").manifest["healthy"]


@pytest.mark.parametrize(
    ("words", "meta", "database", "said"),
    [
        ("--target prod", {}, None, "'prod'"),
        ("--target-path none", {}, None, "Run `dbt build` first"),
        ("--profiles-dir none", {}, None, "Give --profiles-dir"),
        ("-s shps", {}, None, "matches nothing"),
        ("-s state:modified", {}, None, "Cannot select"),
        ("", {"hash": "eur"}, None, "m: meta.backtrail may hold"),
        ("", {"hashed": "eur"}, None, "BACKTRAIL_HASH_KEY"),
        ("", {"criticality": "top"}, None, "low, medium"),
        ("", {}, ":memory:", "in memory"),
        ("", {}, "absent.duckdb", "Cannot connect"),
    ],
)
def test_a_mistake_is_named(dbt, monkeypatch, capsys, words, meta, database, said):
    monkeypatch.setenv("DB", database or "db.duckdb")
    assert dbt.add("m", ROWS, meta={"backtrail": meta}).run(*words.split()) == 2
    assert said in capsys.readouterr().err
    assert not (dbt.folder / "run").exists()


@pytest.mark.parametrize(
    ("compiled", "alone"),
    [
        ("with __dbt__cte__a as (select ')') select 1", "select 1"),
        (
            "-- (\nwith __dbt__cte__a as ((select 1)), x as (select 2) from x",
            "-- (\nwith x as (select 2) from x",
        ),
        (
            "with recursive __dbt__cte__a as (from t), x as (from x) from x",
            "with recursive x as (from x) from x",
        ),
        ("with __dbt__cte__b as (select 1) select 2", "with __dbt__cte__b as (select 1) select 2"),
    ],
)
def test_an_ephemeral_model_is_taken_out_of_its_reader(compiled, alone):
    assert ephemerals.without(compiled, {"__dbt__cte__a"}, "duckdb") == alone
