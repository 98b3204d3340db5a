from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from lineage_core import work
from lineage_core.errors import BacktrailError
from lineage_core.models import Work
from tests.support.servers import wait_for

pytestmark = pytest.mark.django_db(transaction=True)
calls = []


@work.durable_task
def chore(lease, then="finish"):
    calls.append(then)
    row = Work.objects.filter(pk=lease.work.pk)
    if then == "refuse":
        raise BacktrailError("No.", file="f.csv")
    if then == "crash":
        raise KeyError("a secret")
    if then == "follow":
        work.work_enqueue(f"{__name__}.chore")
    if then == "report":
        lease.progress("Half way", 0.5)
        renewed = row.filter(step="Half way", leased_until__gt=lease.work.leased_until)
        wait_for(renewed.exists, "a heartbeat", seconds=10)
    if then == "lose the lease":
        row.update(attempts=lease.work.attempts + 1)


@work.draining_task
def drain(lease):
    calls.append("drain")
    if len(calls) == 1:
        for _ in range(3):
            with transaction.atomic():
                work.work_ensure(lease.work.task)
        work.run_here(Work.objects.get(status="queued"))
        calls.append("drained")


def test_a_draining_task_runs_once_for_many_callers_and_never_beside_itself():
    with work.working_here(), transaction.atomic():
        work.work_ensure(f"{__name__}.drain")
    assert calls == ["drain", "drained", "drain"]
    assert [each.status for each in Work.objects.all()] == ["done"]


def test_a_periodic_task_runs_once_in_each_period(monkeypatch):
    monkeypatch.setattr(work, "_periods", {})

    @work.periodic_task(every=timedelta(hours=1))
    def chime(lease):
        calls.append("chime")

    def after(minutes):
        Work.objects.update(created_at=timezone.now() - timedelta(minutes=minutes))
        with work.working_here():
            work.start_what_is_due()
            work.start_what_is_due()
        return len(calls)

    assert [after(0), after(59), after(61), after(0)] == [1, 1, 2, 2]
    assert Work.objects.count() == 1


@pytest.fixture(autouse=True)
def _forget_calls():
    calls.clear()


def perform(then="finish", **fields):
    row = Work.objects.create(task=f"{__name__}.chore", arguments={"then": then}, **fields)
    work.run_here(row)
    row.refresh_from_db()
    return row


def test_a_second_ring_does_not_run_finished_work_again():
    work.run_here(perform())
    assert calls == ["finish"]


@pytest.mark.parametrize(("seconds_left", "status"), [(10, "running"), (-1, "done")])
def test_work_is_taken_over_only_once_its_lease_has_ended(seconds_left, status):
    until = timezone.now() + timedelta(seconds=seconds_left)
    assert perform(status="running", attempts=1, leased_until=until).status == status


def test_a_worker_that_lost_its_lease_cannot_finish_the_work():
    assert perform("lose the lease").status == "running"


def test_running_work_renews_its_lease_and_shows_its_progress():
    assert perform("report").status == "done"


def test_a_refusal_keeps_its_message_and_a_crash_does_not():
    assert perform("refuse").error == {"code": "invalid", "message": "No.", "file": "f.csv"}
    crash = perform("crash").error
    assert (crash["code"], "secret" in crash["message"]) == ("crashed", False)


def test_work_that_keeps_killing_its_worker_is_given_up():
    assert perform(attempts=work.MAX_ATTEMPTS).error["code"] == "abandoned"
    assert calls == []


def test_a_command_runs_its_own_work_and_follow_ons_but_not_what_was_rolled_back():
    with work.working_here():
        work.work_enqueue(f"{__name__}.chore", then="follow")
        with transaction.atomic():
            work.work_enqueue(f"{__name__}.chore", then="crash")
            transaction.set_rollback(True)
    assert calls == ["follow", "finish"]
