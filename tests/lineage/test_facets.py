import pytest

from tests.support.events import at, columns, dbt, ds, event, nominal, run, version

SHA = "ab" * 32


def kind(word):
    return {"jobType": {"integration": "DBT", "jobType": word}}


def rows(count):
    return {"outputStatistics": {"rowCount": count}}


def test_a_run_and_its_version_hold_what_their_events_gave(estate):
    code = {
        "sourceCodeLocation": {"version": "c1", "url": "javascript:x"},
        "sql": {"query": "SELECT 1"},
    }
    facets = {
        "parent": {"run": {"runId": "dag1"}},
        "airflow": {
            "taskInstance": {"log_url": "http://airflow/log"},
            "dagRun": {"conf": {"n": 3}},
        },
        "executionParameters": {"parameters": [{"key": "day", "value": "mon"}]},
        "backtrail": {"ranBy": "cron", "rowsFailed": 2},
    }
    source = ds("a", inputStatistics={"rowCount": 9}, backtrail={"watermark": "offset 7"})
    ours = {"sha256": SHA.upper(), "contractVersion": "2.1", "corrects": "4"}
    nested = {"fields": [{"name": "home", "type": "struct", "fields": [{"name": "zip"}]}]}
    target = ds("b", schema=nested, backtrail=ours, **version("5"), **rows("7"), **columns("a"))
    estate.send(event("START", 0, "t1", source, job_facets=code, **facets, **nominal(0, 60)))
    estate.send(event("COMPLETE", 1, "t1", [], target), event("OTHER", 9, "t1"))

    found = estate.get("runs/t1")
    expected = {
        **{"state": "complete", "finished_at": "2026-03-02T00:01:00Z", "parent_id": "dag1"},
        **{"code_version": "c1", "code_url": None, "sql": "SELECT 1", "ran_by": "cron"},
        **{"rows_in": 9, "rows_out": 7, "rows_failed": 2, "log_url": "http://airflow/log"},
        "parameters": {"n": "3", "day": "mon"},
        "interval": {"start": "2026-03-02T00:00:00Z", "end": "2026-03-02T01:00:00Z"},
    }
    assert {field: found[field] for field in expected} == expected
    assert found["inputs"][0]["watermark"] == "offset 7"
    written = estate.get(f"versions/{found['outputs'][0]['id']}")
    told = [
        written[field]
        for field in ("version", "fingerprint", "contract_version", "corrects", "mode")
    ]
    assert told == ["5", f"sha256:{SHA}", "2.1", "4", None]
    assert [column["name"] for column in written["schema"]] == ["home", "home.zip"]
    assert written["derivation"]["edges"][0]["source_dataset"] == "a"

    estate.send(run("dag1", 0, 2))
    assert [each["id"] for each in estate.get("runs", parent_id="dag1")["results"]] == ["t1"]


def test_a_facet_replaces_its_predecessor_persists_if_left_out_and_can_be_deleted(estate):
    def told(minute, **facets):
        estate.send({"eventTime": at(minute), "dataset": ds("t", **facets)})
        found = estate.dataset("t")
        return found["owner"], found["description"]

    owners = {"owners": [{"name": "user:x"}, {"name": "team:crm"}]}
    assert told(2, ownership=owners, documentation={"description": "new"}) == ("crm", "new")
    assert told(1, documentation={"description": "old"}) == ("crm", "new")
    assert told(3, ownership={"_deleted": True}) == (None, "new")


@pytest.mark.parametrize(
    ("first", "second", "mutated"),
    [
        (rows(5), rows(6), True),
        (rows(5), rows(5), False),
        (rows(5), {}, False),
        (
            {"backtrail": {"sha256": SHA}} | rows(5),
            {"backtrail": {"sha256": "0" * 64}} | rows(5),
            True,
        ),
    ],
)
@pytest.mark.parametrize("again", ["w1", "w2"], ids=["by its own run", "by another"])
def test_other_content_under_one_version_is_flagged_and_overwrites_nothing(
    estate, first, second, mutated, again
):
    estate.send(event("COMPLETE", 5, again, [], ds("t", **version("v"), **second)))
    estate.send(event("COMPLETE", 0, "w1", [], ds("t", **version("v"), **first)))
    found = estate.versions("t")
    assert {each["silent_mutation"] for each in found} == {mutated}
    assert (found[-1]["rows"], found[-1]["written_again"]) == (5, again == "w2")


@pytest.mark.parametrize(
    ("job_facets", "ends", "actual", "outcome"),
    [
        (kind("TEST"), "FAIL", {"actual": "1"}, "failed"),
        (kind("TEST"), "FAIL", {}, "skipped"),
        (kind("TEST"), "ABORT", {"actual": "0"}, "skipped"),
        ({}, "FAIL", {}, "failed"),
    ],
)
def test_a_skipped_dbt_test_is_not_a_failed_one(estate, job_facets, ends, actual, outcome):
    assertions = {"assertions": [{"assertion": "unique", "success": False, **actual}]}
    estate.send(
        run("t", 0, 1, ds("a", dataQualityAssertions=assertions), ends=ends, job_facets=job_facets)
    )
    assert [each["outcome"] for each in estate.dataset("a")["assertions"]] == [outcome]
    assert estate.get("runs", state="failed")["count"] == (outcome == "failed")


def test_a_run_facet_gives_tests_too(estate):
    tests = [
        {"name": word, "status": word} for word in ("pass", "fail", "skip", "skipped", "error")
    ]
    estate.send(run("t", 0, 1, test={"tests": tests}))
    outcomes = {each["name"]: each["outcome"][0] for each in estate.get("runs/t")["assertions"]}
    assert outcomes == {"pass": "p", "fail": "f", "skip": "s", "skipped": "s", "error": "f"}


def test_dbt_statements_and_audit_tables_stay_out_of_sight_unless_they_matter(estate):
    audit = "db.main_dbt_test__audit.unique_a"
    estate.send(run("model", 0, 1, [], ds("a", **dbt("table")), job_facets=kind("MODEL")))
    estate.send(
        run("sql", 0, 1, job_facets=kind("SQL")),
        run("test", 2, 3, "a", audit, job_facets=kind("TEST")),
    )

    def counts(**query):
        return [estate.get(route, **query)["count"] for route in ("datasets", "jobs", "runs")]

    assert (counts(), counts(everything=True)) == ([1, 2, 2], [2, 3, 3])
    assert estate.down("a") == estate.down("a@model") == ""
    estate.send(run("alerts", 5, 6, audit, "z"))
    assert estate.down("a") == f"{audit} z"
