"""Retention at each point of an import, a trace, an incident's opening and its own course."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from io import BytesIO
from uuid import uuid4

import pytest
from django.db import connection, transaction

from graphs.intake.folders import open_folder
from graphs.intake.run_folder import import_folder
from graphs.models import Block, ImportChunk, LinkBlock, Retention, RowBlock, Run, StoredDiff
from graphs.rows.store import StoredRecord
from graphs.services import cleanup, publish, retention
from graphs.services.blocks import blocks_release, blocks_sweep
from graphs.services.retention import retention_apply
from graphs.services.runs import run_mark_healthy
from graphs.services.uploads import upload_accept
from lineage_core.models import Work
from lineage_core.work import run_here, work_enqueue
from tests.retention.conftest import ago, reading
from tests.support.folders import source_and_total, zipped
from triage.models import Trace
from triage.services import causes
from triage.services.opening import incident_open
from triage.services.tracing.groups import Groups
from triage.services.tracing.tracer import Tracer

pytestmark = pytest.mark.unchecked

VALUES = {"a": 1, "b": 100}


@pytest.fixture
def old(keeper):
    """The one run that is due to expire."""
    run = keeper.record("p/old", 100, source_and_total(VALUES))
    keeper.record("p/before", 90)
    keeper.record("p/newest", 80)
    keeper.set("p", rows=30)
    return run


def total_of(run):
    record = StoredRecord()
    tables = [record.table(stage).everything() for stage in record.stages_of(run.uid)]
    return [table.height for table in tables]


def test_an_import_loses_no_block_that_it_has_found_or_written(old, lab):
    left = []

    def clean_up(step, fraction):
        if step.startswith("Storing"):
            before = Block.objects.update(stored_at=ago(2))
            retention_apply()
            left.append(before - Block.objects.count())

    stages = [*source_and_total(VALUES), *reading("p.src", "old", {"a": 7})[:1]]
    stages[-1]["name"] = "reader"
    with open_folder(lab.folder(stages, pipeline="q")) as folder:
        run, _ = import_folder(folder, actor="tests", progress=clean_up)
    assert left == [4], "The two that it found, and the two that it wrote."
    assert sorted(total_of(run)) == [1, 1, 2]
    assert lab.trace(run)["ancestors"] == {"src": 2, "total": 1}
    assert lab.trace(run, "reader", ["a"])["verdict"] == "incomplete"


def test_a_clean_up_waits_for_an_import_that_is_publishing(keeper, lab, monkeypatch):
    def release():
        digests = list(Block.objects.values_list("pk", flat=True))
        listed.set()
        try:
            return blocks_release(digests)
        finally:
            connection.close()

    def start_the_clean_up(*args):
        releases.append(pool.submit(release))
        assert listed.wait(10)
        assert not wait(releases, timeout=0.2).done
        note(*args)

    listed, releases, note = threading.Event(), [], publish.catalog_note
    monkeypatch.setattr(publish, "catalog_note", start_the_clean_up)
    with ThreadPoolExecutor(1) as pool:
        run = keeper.record("p/r", 1)
    assert releases[0].result() == 0
    assert total_of(run) == [2, 1]


def test_a_trace_is_right_or_incomplete_whenever_its_baseline_goes(old, keeper):
    newest = Run.objects.get(name="newest")
    trace = Trace(run=newest, baseline=old, stage="total", key=["all"], against="twin")

    def answer(at):
        """With the baseline expiring just before that read of rows, links or diffs."""
        reads = itertools.count()

        def interleave(execute, sql, *rest):
            if not busy and ("block" in sql or "storeddiff" in sql) and next(reads) == at:
                busy.append(at)
                retention_apply()
            return execute(sql, *rest)

        busy = []
        with transaction.atomic():
            with connection.execute_wrapper(interleave):
                result = Tracer(newest, []).answer(trace, Groups(trace))
            transaction.set_rollback(True)
        told = result["verdict"], [(f["kind"], f["keys"]) for f in result["findings"]]
        return busy and told

    answers = list(itertools.takewhile(bool, map(answer, itertools.count(0, 3))))
    right, incomplete = ("explained", [("changed", [["b"]])]), ("incomplete", [])
    assert (answers[0], answers[-1]) == (incomplete, right)
    assert all(each in (right, incomplete) for each in answers)


@pytest.mark.parametrize("need", ["incident", "baseline", "import", "policy"])
def test_what_comes_to_be_needed_after_the_plan_is_kept(old, keeper, monkeypatch, need):
    def meanwhile(planned):
        assert [entry.name for entry in planned] == ["old"]
        if need == "incident":  # Its marks are still to be worked out.
            bad = causes.of_version(namespace="prod", dataset="p.src", version="old")
            incident_open(title="Wrong", causes=bad, actor="tests")
        elif need == "baseline":
            run_mark_healthy(run=old, healthy=True, actor="tests")
        elif need == "import":
            keeper.record("q/r", 1, reading("p.src", "old", VALUES))
        else:
            keeper.set("p")
        expire(planned)

    expire = retention._expire
    monkeypatch.setattr(retention, "_expire", meanwhile)
    retention_apply()
    assert keeper.expired() == set()
    assert total_of(old) == [2, 1]


def test_the_next_pass_finishes_one_that_crashed_at_any_step(old, lab):
    class Crash(Exception):
        pass

    def crash(execute, sql, *rest):
        if sql.startswith("DELETE") and next(deletions):
            raise Crash
        return execute(sql, *rest)

    Block.objects.update(stored_at=ago(2))
    lab.trace(old, baseline="newest")
    left = []
    for _ in range(4):  # Each pass dies after one step.
        deletions = itertools.count()
        with suppress(Crash), connection.execute_wrapper(crash):
            retention_apply()
        left.append([each.objects.count() for each in (RowBlock, LinkBlock, StoredDiff, Block)])
    assert left == [[4, 3, 2, 7], [4, 2, 2, 7], [4, 2, 0, 7], [4, 2, 0, 5]]


def test_it_waits_for_earlier_uploads_and_sweeps_only_abandoned_ones(old, keeper, lab):
    folder = lab.folder(reading("p.src", "old", VALUES), pipeline="q", finished_at=ago(1))
    waiting, given_up = (
        upload_accept(archive=BytesIO(zipped(folder)), run_uid="", actor="t") for _ in "ab"
    )
    Work.objects.filter(pk=given_up.work_id).update(status=Work.Status.FAILED)
    long_ago, arriving = ago(2), uuid4()
    ImportChunk.objects.create(upload=uuid4(), ordinal=0, data=b"broke off")
    ImportChunk.objects.create(upload=arriving, ordinal=0, data=b"slow")
    ImportChunk.objects.update(stored_at=long_ago)
    ImportChunk.objects.create(upload=arriving, ordinal=1, data=b"still coming")
    Block.objects.create(digest=uuid4(), data=b"", stored_at=long_ago)
    Block.objects.create(digest=uuid4(), data=b"")

    assert (cleanup.chunks_sweep(), blocks_sweep()) == (2, 1)
    assert {chunk.upload for chunk in ImportChunk.objects.all()} == {waiting.pk, arriving}
    work = work_enqueue(Retention.TASK)
    for each, status in ((work, "queued"), (waiting.work, "done"), (work, "done")):
        run_here(each)
        assert Work.objects.get(pk=each.pk).status == status
    assert keeper.plan()["old"] == "input"
