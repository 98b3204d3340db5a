"""Durable background work: the database is the truth, and the queue a doorbell.

A `Work` row is written with whatever it is about, and its id is queued after the commit. A worker
claims the row by conditional update and holds a lease while it runs. A sweeper rings again for
rows that nobody holds, so a lost message or a dead worker only delays the work. It follows that
a task can run twice, and must be repeatable.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime, timedelta
from typing import Any

from celery import current_app, shared_task
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import F
from django.utils import timezone

from lineage_core.errors import BacktrailError, Crashed
from lineage_core.models import Work

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)
RING_AGAIN_AFTER = timedelta(seconds=5)
HEARTBEAT_SECONDS = 0.5  # Also how fresh the progress on a page is.
MAX_ATTEMPTS = 3  # Work that kills its worker must not do so for ever.

_periods: dict[str, timedelta] = {}
_held_back: ContextVar[list[int] | None] = ContextVar("held_back", default=None)


class NotYet(Exception):
    """Raised by a task that must wait. It is rung for again, with no penalty."""

    def __init__(self, until: datetime | None = None) -> None:
        self.until = until


class Lease:
    """A claim on one row. Its writes do nothing once another worker has taken the row over."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self._row = Work.objects.filter(
            pk=work.pk, attempts=work.attempts, status=Work.Status.RUNNING
        )

    def progress(self, step: str, fraction: float) -> None:
        self.work.step, self.work.fraction = step, fraction

    @contextmanager
    def renewed(self) -> Iterator[None]:
        finished = threading.Event()
        threading.Thread(target=self._beat, args=[finished], daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    def _beat(self, finished: threading.Event) -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            with _surviving_outages():
                until = timezone.now() + LEASE
                self._row.update(
                    leased_until=until, step=self.work.step, fraction=self.work.fraction
                )
        connection.close()

    def release(self, until: datetime | None) -> None:
        self._row.update(
            status=Work.Status.QUEUED,
            attempts=F("attempts") - 1,
            step=self.work.step,
            leased_until=until,
            rung_at=timezone.now(),
        )

    def finish(self, error: dict[str, object] | None = None) -> None:
        status = Work.Status.FAILED if error else Work.Status.DONE
        self._row.update(
            status=status, error=error, step="", fraction=1, finished_at=timezone.now()
        )


Drain = Callable[[Lease], None]


def durable_task(function: Callable[..., None]) -> Callable[..., None]:
    """Register `function(lease, **arguments)` as the Celery task of its module and name."""

    @shared_task(name=_name_of(function))
    def run(work_id: int) -> None:
        if lease := _claim(work_id):
            _perform(function, lease)

    return function


def draining_task(function: Drain) -> Drain:
    """Register a task that does all there is of something. See `work_ensure`.

    A second would only wait for the first and tie up a thread, so it is left in the queue.
    """
    name = _name_of(function)

    @shared_task(name=name)
    def run(work_id: int) -> None:
        rows = Work.objects.filter(task=name)
        busy = rows.filter(status=Work.Status.RUNNING, leased_until__gt=timezone.now())
        if not busy.exists() and (lease := _claim(work_id)):
            _perform(function, lease)
            rows.filter(status=Work.Status.DONE).exclude(pk=work_id).delete()
            for work in rows.filter(status=Work.Status.QUEUED):
                _announce(work)

    return function


def periodic_task(*, every: timedelta) -> Callable[[Drain], Drain]:
    """Register a draining task that the sweeper starts by the clock.

    Its last row is the schedule, so a restart neither skips a turn nor adds one.
    """

    def register(function: Drain) -> Drain:
        _periods[_name_of(function)] = every
        return draining_task(function)

    return register


def work_enqueue(task: str, **arguments: Any) -> Work:
    work = Work.objects.create(task=task, arguments=arguments)
    _announce(work)
    return work


def work_ensure(task: str) -> None:
    """Have a draining task start after this transaction, with one row for any number of callers.

    The row's lock holds off a worker's claim until the caller's writes can be seen.
    """
    waiting = Work.objects.select_for_update().filter(task=task, status=Work.Status.QUEUED).first()
    if waiting is None:
        work_enqueue(task)
    elif _held_back.get() is not None:
        _announce(waiting)


def run_here(work: Work) -> None:
    """Run the task on this thread, unless someone else holds it or has finished it."""
    current_app.tasks[work.task](work.pk)


@contextmanager
def working_here() -> Iterator[None]:
    """Run the work enqueued in this block, and its follow-ons, before leaving it.

    A command cannot count on a worker, since the memory queue belongs to one process.
    """
    ids: list[int] = []
    token = _held_back.set(ids)
    try:
        yield
        while work := Work.objects.pending().filter(pk__in=ids).order_by("pk").first():
            run_here(work)
            if Work.objects.pending().filter(pk=work.pk).exists():
                time.sleep(0.1)  # Someone else holds it.
    finally:
        _held_back.reset(token)


def sweep() -> None:
    """Ring for the work that nobody holds and that was not rung for just now."""
    now = timezone.now()
    overdue = Work.objects.claimable(now).filter(rung_at__lt=now - RING_AGAIN_AFTER)
    for work in overdue.order_by("pk")[:100]:
        if overdue.filter(pk=work.pk).update(rung_at=now) and not _ring(work):
            break


def start_what_is_due() -> None:
    for task, every in list(_periods.items()):
        rows = Work.objects.filter(task=task)
        if not (rows.pending() | rows.filter(created_at__gt=timezone.now() - every)).exists():
            with transaction.atomic():
                work_ensure(task)


def start_sweeper() -> None:
    def sweep_for_ever() -> None:
        while True:
            with _surviving_outages():
                sweep()
                start_what_is_due()
            time.sleep(1)

    threading.Thread(target=sweep_for_ever, name="sweeper", daemon=True).start()


def _name_of(function: Callable[..., None]) -> str:
    return f"{function.__module__}.{function.__name__}"


def _announce(work: Work) -> None:
    held_back = _held_back.get()
    if held_back is None:
        transaction.on_commit(lambda: _ring(work))
    else:
        transaction.on_commit(lambda: held_back.append(work.pk))


def _ring(work: Work) -> bool:
    try:
        current_app.send_task(work.task, args=[work.pk], ignore_result=True)
    except Exception as error:  # Whatever ails the broker, the row is safe and will be swept.
        logger.warning("Could not queue %s; it will be tried again: %s", work.task, error)
        return False
    return True


def _claim(work_id: int) -> Lease | None:
    now = timezone.now()
    with transaction.atomic():
        claimed = (
            Work.objects.claimable(now)
            .filter(pk=work_id)
            .update(
                status=Work.Status.RUNNING, attempts=F("attempts") + 1, leased_until=now + LEASE
            )
        )
        return Lease(Work.objects.get(pk=work_id)) if claimed else None


def _perform(function: Callable[..., None], lease: Lease) -> None:
    if lease.work.attempts > MAX_ATTEMPTS:
        message = f"Gave up after {MAX_ATTEMPTS} interrupted attempts. See the worker's log."
        lease.finish({"code": "abandoned", "message": message})
        return
    try:
        with lease.renewed():
            function(lease, **lease.work.arguments)
    except NotYet as wait:
        lease.release(wait.until)
    except BacktrailError as error:
        lease.finish(error.as_dict())
    except (OperationalError, InterfaceError):
        logger.exception("%s lost the database; it runs again when its lease ends", lease.work.task)
    except Exception:
        logger.exception("%s crashed", lease.work.task)
        lease.finish(Crashed().as_dict())
    else:
        lease.finish()


@contextmanager
def _surviving_outages() -> Iterator[None]:
    try:
        yield
    except (DatabaseError, InterfaceError) as error:
        logger.warning("The database did not answer: %s", error)
        with suppress(DatabaseError):
            connection.close()
