"""Whatever reads an expired run says so."""

from datetime import UTC, datetime, timedelta

import pytest

from graphs.models import Assertion, Document, Event, Run, StoredProfile
from graphs.services.events import events_refold
from lineage_core.work import working_here
from tests.retention.conftest import ago, reading
from tests.support.events import STREAM, at, ds, event, nominal, run, version
from tests.support.folders import source_and_total
from tests.support.incidents import Case
from tests.support.lab import gaps


def today():
    return ago(0)[:10]


@pytest.mark.unchecked
def test_each_reader_of_expired_rows(keeper, lab, estate, signed_in):
    keeper.record("p/base", 100, healthy=True)
    folder = lab.folder(source_and_total({"a": 1}), run="old", finished_at=ago(90))
    old = lab.load(folder)
    linked = lab.folder(reading("p.src", "old", {"a": 1}), pipeline="q", finished_at=ago(89))
    reader = lab.load(linked)
    for days in (80, 70):
        newest = keeper.record(f"p/r{days}", days, healthy=True)
        keeper.record(f"q/r{days}", days)
    stored, version = lab.trace(old), estate.versions("p.src", "prod")[2]
    suspects = estate.down("p.src@old", namespace="prod")
    keeper.set("q", rows=30)
    keeper.expire("p")
    old.refresh_from_db()

    expired_at = estate.versions("p.src", "prod")[2]["rows_expired_at"]
    assert estate.versions("p.src", "prod")[2] == version | {"rows_expired_at": expired_at}
    assert estate.down("p.src@old", namespace="prod") == suspects
    late = keeper.record("p/late", 95)
    for target, more, lost in (
        (old, {}, "p / old"),
        (old, {"against": "history"}, "p / old"),
        (newest, {"baseline": "old"}, "p / old"),
        (late, {}, "p / base"),
    ):
        answer = lab.trace(target, **more)
        assert (answer["verdict"], answer["findings"]) == ("incomplete", [])
        assert gaps(answer) == [("total", "expired", lost)]
        assert answer["gaps"][0]["expired_at"][:10] == expired_at[:10] == today()
    assert (
        answer["summary"]
        == f"all is 96, but cannot be traced: the rows of p / base expired on {today()}."
    )

    assert estate.get(f"traces/{stored['id']}")["summary"] == stored["summary"]
    group, admin = stored["findings"][0]["group"], signed_in()
    for path, status in {
        f"/runs/{old.uid}": 200,
        f"/fragments/runs/{old.uid}?stage=src": 200,
        f"/fragments/runs/{newest.uid}?stage=src&baseline=old": 200,
        f"/fragments/traces/{answer['id']}": 200,
        f"/fragments/groups/{group}": 200,
        f"/versions/{version['id']}": 200,
        f"/runs/{newest.uid}/compare?baseline=old": 410,
        f"/runs/{old.uid}/journeys?q=a": 410,
        f"/api/v1/runs/{old.uid}/rows?stage=src": 410,
        f"/api/v1/groups/{group}/rows": 410,
        f"/api/v1/groups/{group}/rows.csv": 410,
    }.items():
        response = admin.get(path)
        assert (response.status_code, f"expired on {today()}" in response.text) == (status, True), (
            path
        )
    assert estate.call("PATCH", f"runs/{old.uid}", {"healthy": True}, 410)["code"] == "expired"

    before = keeper.bytes()
    assert (lab.load(folder), lab.load(linked)) == (old, reader)
    assert keeper.bytes() == before, "A repeated import brings nothing back."
    new = keeper.record("q/new", 1, reading("p.src", "old", {"a": 5}))
    assert f"expired on {today()}" in new.warnings[0]
    assert ("src", "expired", "p / old") in gaps(lab.trace(new))

    case = Case(estate, "p.src@old", "prod")
    assert {"q.total@r2", "q.total@new"} <= set(case.suspects.split())
    assert case.gaps == []
    served = case.get("report")["served_values"]
    assert [(each["unknown"], each["untouched"]) for each in served] == [(1, 0)] * 3
    assert f"p.src@old (on {today()})" in str(case.get("replay")["steps"])


@pytest.mark.analysis
@pytest.mark.unchecked
def test_a_journey_that_reaches_an_expired_reader_is_incomplete(keeper, signed_in):
    source = keeper.record("p/r", 90)
    keeper.record("q/gone", 80, reading("p.src", "r", {"a": 1}))
    for days in (70, 60):
        keeper.record(f"q/r{days}", days)
    keeper.expire("q")
    page = signed_in().get(f"/runs/{source.uid}/journeys?q=a").text
    assert f"incomplete: the rows of q / gone expired on {today()}" in page
    assert "dropped" not in page


@pytest.mark.analysis
@pytest.mark.unchecked
def test_history_makes_do_with_what_is_left_or_says_that_it_cannot(keeper, lab):
    for days in range(11, 0, -1):
        day = {"start": f"{ago(days + 1)[:10]}T00:00Z", "end": f"{ago(days)[:10]}T00:00Z"}
        newest = keeper.record(
            f"p/r{days}", days, source_and_total({"a": 50, "b": 50}), interval=day
        )
    assert lab.trace(newest)["verdict"] == "same"
    keeper.expire("p", 9)
    profiled = StoredProfile.objects.values_list("run__rows_expired_at", flat=True)
    assert set(profiled) == {None}
    assert lab.trace(newest)["verdict"] == "same"
    assert lab.trace(newest, references=[ago(12)[:10]])["verdict"] == "incomplete"
    keeper.expire("p", 3)
    answer = lab.trace(newest)
    assert (answer["verdict"], gaps(answer)) == ("incomplete", [("total", "expired", "p / r4")])


def test_history_from_events_expires_and_late_events_only_add(keeper, estate):
    def minute(days):
        return (
            datetime.now(UTC) - datetime(2026, 3, 2, tzinfo=UTC) - timedelta(days)
        ) // timedelta(minutes=1)

    def night(n, days):
        start, child = minute(days), {"parent": {"run": {"runId": f"dag{n}"}}}
        tests = [
            {"assertion": name, "success": name != "bad"} for name in ("a", "b", "bad")[: n + 1]
        ]
        tested = ds("t", dataQualityAssertions={"assertions": tests})
        sql = {"sql": {"query": f"insert into t select {n} from s"}}
        crash = {"errorMessage": {"message": "Oops", "stackTrace": "at line 1"}}
        return [
            *run(f"dag{n}", start, start + 9),
            *run(f"load{n}", start + 1, start + 2, "s", "t", job_facets=sql, **child),
            *run(f"test{n}", start + 3, start + 4, tested, **child, **crash),
        ]

    def record():
        runs = [estate.get(f"runs/{uid}") for uid in ("load1", "load2", "test1", "test2", "feed1")]
        return runs, estate.down("t@load1"), estate.up("u@use1")

    events = [*night(1, 90), *night(2, 80), *night(3, 70)]
    beats = [
        event("RUNNING", minute(days), "feed1", "k", "m", job_facets=STREAM)
        for days in (90, 80, 70, 2, 1)
    ]
    estate.send(events, beats, run("use1", minute(85), minute(85) + 1, "t", "u"))
    graph = record()[1:]
    assert (
        "as part of dag" in keeper.set("load", history=30, namespace="jobs", status=400)["message"]
    )
    for job in ("dag", "feed"):
        keeper.set(job, history=30, namespace="jobs")
    assert {name for name, why in keeper.plan("history").items() if why} == {
        "dag3",
        "load3",
        "test3",
    }
    freed = keeper.apply()
    assert min(freed["events"], freed["history"]) > 0
    assert sorted(set(Event.objects.values_list("run_id", flat=True))) == [
        "dag3",
        "feed1",
        "load3",
        "test3",
        "use1",
    ]
    assert Event.objects.filter(run_id="feed1").count() == 3, (
        "A stream loses its old, spent events."
    )
    assert sum("insert" in str(each.content) for each in Document.objects.all()) == 1
    assert set(Run.objects.filter(job__name="test").values_list("error", "stack_trace")) == {
        ("Oops", ""),
        ("Oops", "at line 1"),
    }
    old_tests = Assertion.objects.exclude(run__uid="test3").order_by("run__uid")
    assert list(old_tests.values_list("run__uid", "name")) == [("test1", "a"), ("test2", "bad")]
    expired = record()
    assert expired[1:] == graph

    with working_here():
        events_refold(actor="tests")
    assert record() == expired
    for repeats in (events[2:3], events):
        estate.send(repeats)
        assert record() == expired
    assert keeper.apply()["events"] > 0

    estate.send(event("OTHER", minute(89), "load1", "extra", "side"))
    assert estate.up("t@load1") == estate.up("side@load1") != ""
    assert {"s", "extra"} == set(estate.up("side@load1").replace("?", "").split())
    estate.send(event("FAIL", minute(79), "load2"))
    assert [each["status"] for each in estate.versions("t")] == ["published", "failed", "published"]
    assert estate.down("t@load1") == graph[0]


def test_a_late_event_adds_another_version_read_and_a_doubt(keeper, estate):
    def source(name):
        return ds("s", **version(name))

    estate.send(run("fill1", 0, 1, [], source("a")), run("fill2", 2, 3, [], source("b")))
    estate.send(run("move1", 10, 20, source("a"), "t"), run("move2", 30, 40))
    keeper.set("move", history=1, namespace="jobs")
    keeper.apply()
    estate.send(event("OTHER", 25, "move1", source("b"), extractionError={"failedTasks": 1}))
    estate.send(event("OTHER", 26, "move1", "s"))
    late = Run.objects.get(uid="move1", history_expired_at__isnull=False)
    assert sorted(late.reads.values_list("version", flat=True)) == ["a", "b"]
    assert late.lineage_is_partial


def test_late_evidence_counts_against_a_migration_whose_history_has_expired(keeper, estate):
    def facet(validation):
        return {"backtrail": {"kind": "migration", "validation": validation}, **nominal(0, 9)}

    def standing():
        covers = estate.get("covers", run_id="move1", at=at(5))["answer"]
        return estate.get("backfills/move1")["objections"], covers

    estate.send(run("move1", 10, 20, "old", "new", **facet("passed")), run("move2", 30, 40))
    keeper.set("move", history=1, namespace="jobs")
    keeper.apply()
    estate.send(event("OTHER", 15, "move1", **facet("failed")))
    assert standing() == ([], "yes")
    estate.send(
        event("OTHER", 25, "move1", ds("old", backtrail={"watermark": at(2)}), **facet("failed"))
    )
    assert standing() == (["validation failed"], "no")
    posted = estate.client.post(
        "/api/v1/backfills/move1/exceptions", "id,reason\n1,x\n", "text/csv"
    )
    assert posted.status_code == 410
