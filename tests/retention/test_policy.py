"""What expires, and what never does."""

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from graphs.analysis.inputs import PipelineRun, inputs_of
from graphs.models import Block, Run, StoredDiff
from graphs.selectors import usage
from graphs.services.retention import retention_apply
from lineage_core.audit import audit_verify
from lineage_core.models import AuditEntry, Work
from lineage_core.work import working_here
from tests.retention.conftest import ago, reading
from tests.support.folders import source_and_total, stage
from tests.support.incidents import Case
from triage.models import Trace
from triage.services.traces import trace_request


def test_it_is_off_until_set_and_then_frees_what_the_dry_run_said(keeper, estate, signed_in):
    shared = stage("rates", {"eur": 1})
    for name, days in {"r1": 90, "r2": 80, "r3": 70, "r4": 60, "r5": 50, "r6": 5}.items():
        stages = [*source_and_total({"a": 1, "b": days}, sql=f"select {days}"), shared]
        newest = keeper.record(f"p/{name}", days, stages, healthy=name in ("r1", "r3"))
    assert keeper.apply()["total"] == 0
    assert keeper.plan(job_id=newest.job_id, rows_days=85) == {"r1": "compared"}
    assert keeper.plan() == {}, "Trying days out saves nothing."

    keeper.set("p", rows=30)
    kept = {"r3": "baseline", "r5": "compared"}
    assert keeper.plan() == {"r1": None, "r2": None, "r4": None, **kept}
    assert keeper.plan("history") == {}
    admin = signed_in()
    page = admin.get(f"/storage/{newest.job_id}", {"history_days": 30}).text
    assert "remove the rows of 3 runs and the history of 4 runs" in page
    assert "not saved yet" in page
    assert "It is a current baseline." in admin.get("/storage/retention").text

    blocks = Block.objects.count()
    share = estate.get("retention", job_id=newest.job_id)["bytes_freed"]
    freed = keeper.apply()
    assert share == freed
    assert min(freed["rows"], freed["caches"]) > 0 == freed["links"] == freed["history"]
    assert Block.objects.count() == blocks - 6, "Two each: the links and the rates are shared."
    assert StoredDiff.objects.count() == 6, "Those of r5 and r6 with r3."
    assert keeper.lab.trace(newest)["verdict"] == "explained"
    assert estate.get("retention")["bytes_freed"]["total"] == 0
    assert "Retention is set for 1 of 1 pipeline." in signed_in("viewer").get("/storage").text

    # A trace is history of its own age, and stays while its value is in the inbox.
    keeper.set("p", rows=30, history=30)
    Work.objects.exclude(finished_at=None).update(finished_at=timezone.now() - timedelta(40))
    traced = set(Trace.objects.values_list("run__name", flat=True))
    assert keeper.apply()["history"] > 0
    assert traced - set(Trace.objects.values_list("run__name", flat=True)) == {"r2", "r4", "r5"}
    entries = AuditEntry.objects.filter(action__in=["retention.set", "retention.expire"])
    assert [(e.actor, e.details.get("count")) for e in entries] == [
        ("token admin", None),
        ("Backtrail", 3),
        ("token admin", None),
        ("Backtrail", 4),
    ]
    audit_verify()


@pytest.mark.unchecked
def test_bad_days_and_jobs_that_are_no_pipeline_are_refused(keeper, estate):
    run = keeper.record("p/r", 1)
    for days in (0, -1, 1.5, "soon", True, 10**30, [1], "\0"):
        assert "rows_days" in keeper.set("p", rows=days, status=400)["fields"]
    estate.call("PUT", f"jobs/{run.job_id}/retention", {"row_days": 3}, 400)
    assert "as part of p," in keeper.set("p.src", rows=3, status=400)["message"]
    keeper.set("nothing", rows=3, status=404)
    assert estate.client.get("/api/v1/retention", {"rows_days": 3}).status_code == 400
    assert keeper.set("p", rows="3", history="")["rows_days"] == 3
    keeper.set("p")
    assert estate.get("storage")["results"][0]["retention"]["rows_days"] is None


@pytest.mark.unchecked
def test_inputs_and_pending_work_are_kept_and_old_partitions_are_not(keeper):
    values = {"a": 1}
    for name, days in {"u1": 99, "u2": 98, "u3": 97, "u4": 96}.items():
        keeper.record(f"up/{name}", days)
    keeper.record("mid/m1", 90, reading("up.src", "u1", values))
    keeper.record("mid/m2", 89, reading("up.src", "u2", values))
    keeper.record("mid/m3", 88, reading("up.src", "u4", values))
    keeper.record("mid/m4", 87, reading("up.src", "u4", values))
    keeper.record("unbounded/e", 80, reading("mid.src", "m1", values))
    for name, days, part in (("d1", 70, "x"), ("d2", 69, "y"), ("d3", 68, "y"), ("d4", 2, "z")):
        keeper.record(f"daily/{name}", days, [stage("t", values, partition=part)])
    for pipeline in ("up", "mid", "daily"):
        keeper.set(pipeline, rows=30)
    assert keeper.plan() == {
        **{"u1": "input", "u2": None, "u3": "compared", "u4": "newest"},
        **{"m1": "input", "m2": None, "m3": "compared", "m4": "newest"},
        **{"d1": None, "d2": None, "d3": "compared"},
    }
    run = keeper.record("mid/m5", 1)
    trace_request(run=run, stage="total", key=["all"], actor="tests")
    assert {"m2": "pending", "u2": "input"}.items() <= keeper.plan().items()


@pytest.mark.unchecked
def test_a_table_that_feeds_itself_keeps_one_step_and_traces_say_where_it_ends(keeper, lab):
    values = {"a": 1}
    keeper.record("p/r0", 100, source_and_total(values))
    for n in range(1, 5):
        run = keeper.record(
            f"p/r{n}", 100 - n, reading("p.src", f"r{n - 1}", values), healthy=n == 3
        )
    assert lab.trace(run)["verdict"] == "same"
    keeper.expire("p")
    assert keeper.plan() == {"r2": "input", "r3": "baseline", "r4": "newest"}
    answer = lab.trace(run)
    assert answer["verdict"] == "incomplete"
    assert f"the rows of p / r1 expired on {ago(0)[:10]}" in answer["summary"]


@pytest.mark.unchecked
def test_an_open_incident_keeps_what_it_needs_and_a_closed_one_reads_the_same(keeper, lab, estate):
    keeper.record("up/spare", 100)
    keeper.record("up/good", 99, source_and_total({"a": 1, "b": 2}, sql="select 1"), healthy=True)
    keeper.record("down/twin", 98, reading("up.src", "good", {"a": 1, "b": 2}))
    bad = keeper.record("up/bad", 97, source_and_total({"a": 1}, sql="select 2"))
    keeper.record("down/built", 96, reading("up.src", "bad", {"a": 1}))
    case = Case(estate, trace=lab.trace(bad)["id"])
    for days in (3, 2):
        keeper.record(f"up/u{days}", days * 20, healthy=True)
        keeper.record(f"down/d{days}", days * 20)
    keeper.set("down", 30, 30)
    keeper.expire("up")
    needed = dict.fromkeys(["good", "twin", "bad", "built"], "incident")
    plan = keeper.plan()
    assert needed.items() <= plan.items()
    assert "spare" not in plan

    case.post("close", outcome="fixed", confirm=True)
    Work.objects.exclude(finished_at=None).update(finished_at=timezone.now() - timedelta(40))
    parts = "", "report", "suspects", "replay", "served"
    before = [case.get(part) for part in parts]
    assert "Its SQL changed." in [change["text"] for change in before[1]["upstream_changes"]]
    retention_apply()
    assert (
        Run.objects.filter(
            name__in=needed, rows_expired_at__isnull=False, history_expired_at__isnull=False
        ).count()
        == 4
    )
    assert [case.get(part) for part in parts] == before
    case.post("reopen")
    assert "marking_failed" not in case.gaps
    assert case.get("report")["affected_outputs"] == before[1]["affected_outputs"]


def test_every_ancestor_is_needed_until_a_loop_has_been_gone_round():
    chance = random.Random(8)
    for _ in range(200):
        runs = [PipelineRun(n, chance.randrange(4)) for n in range(14)]
        reads = {(a, b) for a in runs for b in runs[: a.id] if chance.random() < 0.15}
        no_loops = {(a, b) for a, b in reads if a.pipeline > b.pipeline}
        ancestors, start = set(), runs[-1]
        for run in reversed(runs):
            if run == start or run.id in ancestors:
                ancestors |= {b.id for a, b in no_loops if a == run}
        assert inputs_of([start], no_loops).keys() == ancestors
        assert {b.id for a, b in reads if a == start} <= inputs_of([start], reads).keys()
    for size in (1, 2, 3):
        ring = [PipelineRun(n, n % size) for n in range(20)]
        assert len(inputs_of(ring[-1:], list(zip(ring[1:], ring, strict=False)))) == size


def test_a_large_record_is_measured_by_a_worker_and_again_after_retention(
    keeper, estate, signed_in, monkeypatch
):
    for name, days in (("p/older", 99), ("p/old", 90), ("p/new", 1), ("q/only", 1)):
        keeper.record(name, days)
    client, afresh = signed_in(), estate.get("storage")
    monkeypatch.setattr(usage, "LARGE", 0)

    with working_here():
        assert "is being measured" in client.get("/storage").text
    assert estate.get("storage") | {"measured_at": afresh["measured_at"]} == afresh

    keeper.set("p", rows=30)
    estate.call("POST", "retention", status=202)
    with working_here():
        assert "Retention is set for 1 of 2 pipelines" in client.get("/storage").text
    assert keeper.bytes()["rows"] < afresh["bytes"]["rows"]
