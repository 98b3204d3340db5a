import pytest

from graphs.selectors.pipelines import baseline_for, run_by_name
from graphs.services.runs import run_mark_healthy
from lineage_core.errors import BacktrailError, NotFound
from lineage_core.models import AuditEntry
from tests.support.folders import stage

STAGES = [stage("src", {"a": 1})]


def days(first, last):
    return {"start": f"2026-01-{first:02}T00:00:00Z", "end": f"2026-01-{last:02}T00:00:00Z"}


def test_the_default_is_the_newest_healthy_run_that_finished_earlier(lab):
    _, newest, _, run, _ = (
        lab.record(STAGES, healthy=healthy) for healthy in (True, True, False, True, True)
    )
    assert baseline_for(run) == newest


def test_a_baseline_never_crosses_namespaces_or_pipelines(lab):
    lab.record(STAGES, healthy=True, namespace="staging")
    lab.record(STAGES, healthy=True, pipeline="other")
    run = lab.record(STAGES)
    assert baseline_for(run) is None
    with pytest.raises(NotFound, match="has no run 'r0'"):
        baseline_for(run, "r0")


def test_a_baseline_covers_no_data_that_the_run_does_not(lab):
    within = lab.record(STAGES, healthy=True, interval=days(2, 3))
    lab.record(STAGES, healthy=True, interval=days(1, 3))
    lab.record(STAGES, healthy=True, interval=days(3, 5))
    assert baseline_for(lab.record(STAGES, interval=days(2, 4))) == within


def test_marking_healthy_and_withdrawing_it_move_the_baseline_and_are_audited(lab):
    folder = lab.folder(STAGES)
    earlier, run = lab.load(folder), lab.record(STAGES)
    run_mark_healthy(run=earlier, healthy=True, actor="on-call")
    assert lab.load(folder).healthy
    assert baseline_for(run) == earlier
    for _ in range(2):
        run_mark_healthy(run=earlier, healthy=False, actor="on-call")
    assert baseline_for(run) is None
    actions = AuditEntry.objects.filter(actor="on-call").order_by("pk")
    assert [entry.action for entry in actions] == ["run.mark_healthy", "run.withdraw_healthy"]


def test_a_run_is_not_its_own_baseline(lab):
    run = lab.record(STAGES, healthy=True)
    with pytest.raises(BacktrailError, match="its own baseline"):
        baseline_for(run, run.name)


def test_the_namespace_is_needed_only_where_several_hold_the_pipeline(lab):
    prod = lab.record(STAGES, run="night")
    assert run_by_name(pipeline="p", run="night") == prod
    staging = lab.record(STAGES, run="night", namespace="staging")
    assert run_by_name(pipeline="p", run="night", namespace="staging") == staging
    with pytest.raises(BacktrailError, match=r"several namespaces \(prod, staging\)"):
        run_by_name(pipeline="p", run="night")
