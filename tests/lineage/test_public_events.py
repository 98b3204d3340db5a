"""Real producers' events and the reference histories, which are read where they lie."""

import json
import random

import pytest

from graphs.intake.openlineage.files import import_events
from lineage_core.work import working_here
from tests.support.servers import SHARED

EVENTS, HISTORIES = SHARED / "openlineage" / "events", SHARED / "cases" / "events"
LISTING = EVENTS.parent / "expected.jsonl"
EXPECTED = list(map(json.loads, LISTING.read_text().splitlines())) if LISTING.exists() else []
JAFFLE = "duckdb://jaffle_shop.duckdb"

pytestmark = [
    pytest.mark.postgres,
    pytest.mark.cases,
    pytest.mark.skipif(not EXPECTED, reason="No reference cases: set BACKTRAIL_TEST_SHARED"),
]


def load(*names):
    with working_here():
        return [import_events(EVENTS / name, sender="tests") for name in names]


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda expected: expected["file"])
def test_each_file_gives_its_runs_jobs_and_datasets(estate, expected):
    [receipt] = load(expected["file"])
    assert (receipt.taken, receipt.problems) == (expected["events"], [])
    assert estate.get("rejections")["count"] == 0

    def listed(route, *fields):
        found = estate.get(route, everything=True)["results"]
        return sorted([each[field] for field in fields] for each in found)

    assert listed("runs", "id") == [[uid] for uid in sorted(expected["run_ids"])]
    assert listed("jobs", "namespace", "job") == sorted(expected["jobs"])
    names = listed("datasets", "namespace", "dataset")
    assert [name for name in expected["datasets"] if name not in names] == []
    text = (EVENTS / expected["file"]).read_text()
    only_in_facets = [name for name in names if name not in expected["datasets"]]
    assert all(json.dumps(name) in text for _, name in only_in_facets)


@pytest.mark.parametrize("mode", ["structured", "artifacts"])
def test_dbt_fails_one_test_and_skips_the_rest(estate, mode):
    load(f"dbt-jaffle-{mode}-ok.jsonl", f"dbt-jaffle-{mode}-test-failure.jsonl")
    datasets = [estate.get(f"datasets/{each['id']}") for each in estate.get("datasets")["results"]]
    failed = [
        a["name"] for each in datasets for a in each["assertions"] if a["outcome"] == "failed"
    ]
    assert failed == ["unique_stg_orders_order_id"]
    assert estate.get("runs", state="failed")["count"] == 2  # The test, and the build that held it.
    built_on_it = estate.down("jaffle_shop.main.stg_orders", namespace=JAFFLE)
    assert built_on_it == "jaffle_shop.main.customers jaffle_shop.main.orders"


def test_a_spark_table_keeps_the_lineage_of_the_insert_inside_its_creation(estate):
    load("compat-spark-dataproc-ctas.jsonl")
    [t2] = estate.get("datasets", q="t2")["results"]
    assert "t1" in estate.up(t2["dataset"], namespace=t2["namespace"])


@pytest.mark.parametrize("path", sorted(HISTORIES.glob("*.json")), ids=lambda path: path.stem)
def test_what_was_built_on_a_bad_version(estate, path):
    case = json.loads(path.read_text())
    for each in random.Random(0).sample(case["events"], len(case["events"])):
        estate.call("POST", "lineage", each)
    found = estate.get("downstream", **case["bad"])["results"]
    reached = [{field: stop[field] for field in case["bad"]} for stop in found]
    assert [each for each in case["suspect"] if each not in reached] == []
    assert [each for each in case["clean"] if each in reached] == []
    assert {uid: estate.get(f"runs/{uid}")["state"] for uid in case["states"]} == case["states"]
