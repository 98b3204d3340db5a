import errno
import threading
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from lineage_core import work
from lineage_core.errors import BacktrailError, DiskFull
from lineage_core.models import Work
from lineage_core.work import attempts, bell, leases, queueing, registry, workers
from lineage_site.celery import app
from tests.support.servers import wait_for

pytestmark = pytest.mark.django_db(transaction=True)
CHORE = f"{__name__}.chore"
CELL, PASSWORD = "Ada", "hunter2"
calls = []


def about(**arguments):
    return work.About("A chore", "/")


@work.durable_task(work.BULK, about)
def chore(lease, then="finish"):
    calls.append(then)
    row = Work.objects.filter(pk=lease.work.pk)
    if then == "refuse":
        raise BacktrailError("No.", file="f.csv")
    if then == "crash":
        raise ValueError(f"Cannot price {CELL!r} for redis://:{PASSWORD}@host {CELL}\n{CELL}")
    if then == "fill the disk":
        raise OSError(errno.ENOSPC, "No space left on device")
    if then in ("lose the lease", "freeze"):
        row.update(claims=lease.work.claims + 1)
    if then in ("follow", "freeze"):
        work.work_enqueue(CHORE)
    if then == "report":
        lease.progress("Half way", 0.5)
        renewed = row.filter(step="Half way", leased_until__gt=lease.work.leased_until)
        wait_for(renewed.exists, "a heartbeat", seconds=10)


@work.draining_task(about)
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
    only_this = {}
    for module in (registry, queueing, attempts):
        monkeypatch.setattr(module, "tasks", only_this)

    @work.periodic_task(about, every=timedelta(hours=1))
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
    row = Work.objects.create(task=CHORE, arguments={"then": then}, **fields)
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


def test_a_refusal_keeps_its_message_and_is_not_parked():
    refused = perform("refuse")
    assert refused.error == {"code": "invalid", "message": "No.", "file": "f.csv"}
    assert (refused.is_parked, calls) == (False, ["refuse"])


def test_a_crash_is_tried_again_after_longer_pauses_and_then_parked():
    row, pauses = perform("crash"), []
    while row.is_pending:
        assert not Work.objects.due().exists()
        pauses.append(row.due_at - timezone.now())
        work.run_here(row)
        row.refresh_from_db()
    assert pauses[0] < timedelta(seconds=3) < pauses[1]
    assert (row.is_parked, row.error["code"], calls) == (True, "parked", ["crash"] * 3)
    assert row.failure.startswith("ValueError: Cannot price … (")
    assert not any(secret in row.failure for secret in (CELL, PASSWORD))


def test_work_that_keeps_killing_its_worker_is_parked():
    row = perform(status="running", attempts=work.MAX_ATTEMPTS)
    assert (row.is_parked, row.attempts, calls) == (True, work.MAX_ATTEMPTS, [])


def test_a_full_disk_costs_no_attempt():
    row = Work.objects.create(task=CHORE, arguments={"then": "fill the disk"})
    for _ in range(work.MAX_ATTEMPTS + 1):
        with pytest.raises(DiskFull):
            work.run_here(row)
    row.refresh_from_db()
    assert (row.status, row.attempts, "is full" in row.step) == ("queued", 0, True)


def test_a_worker_that_thaws_after_a_takeover_writes_nothing(monkeypatch):
    monkeypatch.setattr(leases, "LEASE", timedelta())
    perform("follow")
    assert Work.objects.count() == 2  # A lease that has merely run out is still good.
    perform("freeze")
    assert Work.objects.count() == 3


def test_interrupted_work_goes_ahead_of_any_backlog():
    interrupted = Work.objects.create(task=CHORE, status="running", leased_until=timezone.now())
    Work.objects.bulk_create(Work(task=CHORE) for _ in range(300))
    Work.objects.create(task=CHORE, due_at=timezone.now() + timedelta(hours=1))
    assert workers._next_in(work.BULK) == interrupted


def test_a_ring_does_not_wait_for_a_frozen_redis(monkeypatch):
    thawed, rung_from = threading.Event(), []

    def send_task(*arguments, **options):
        rung_from.append(threading.current_thread())
        thawed.wait(30)

    monkeypatch.setattr(app, "send_task", send_task)
    for _ in range(150):
        bell.ring(CHORE)
    wait_for(lambda: rung_from, "a ring")
    assert threading.current_thread() not in rung_from
    thawed.set()


def test_a_command_runs_its_own_work_and_follow_ons_but_not_what_was_rolled_back():
    with work.working_here():
        work.work_enqueue(CHORE, then="follow")
        with transaction.atomic():
            work.work_enqueue(CHORE, then="crash")
            transaction.set_rollback(True)
    assert calls == ["follow", "finish"]
