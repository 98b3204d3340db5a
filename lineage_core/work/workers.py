"""What makes a process a worker: it takes up work, lane by lane, and shows that it is alive."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from celery import shared_task
from django.db import connection
from django.db.models import Exists, OuterRef
from django.utils import timezone

from lineage_core.models import Work, Worker
from lineage_core.work.attempts import attempt
from lineage_core.work.leases import held, process_name, surviving_outages
from lineage_core.work.queueing import start_what_is_due
from lineage_core.work.registry import Lane, lanes, tasks

logger = logging.getLogger(__name__)

_SESSION = "backtrail worker "
_HAND_BACK_SECONDS = 5  # After that its leases run out, as a dead worker's do.

_id = uuid.uuid4()
_stopping = threading.Event()


@shared_task(name="take_up")
def take_up(task: str) -> None:
    """What a ring does. One too many finds its lane full or empty, and costs next to nothing."""
    if task in tasks:
        _work_through(tasks[task].lane)


def sweep() -> None:
    """Take up what nobody rang for, without the queue: work goes on while Redis is down."""
    due = Work.objects.due().values_list("task", flat=True).distinct()
    for lane in {tasks[name].lane for name in due if name in tasks}:
        for _ in range(lane.threads):
            threading.Thread(target=_work_through, args=[lane], daemon=True).start()


def threads_needed() -> int:
    """With one to spare, a ring never waits behind work."""
    return sum(lane.threads for lane in lanes()) + 1


def worker_start(heartbeat_file: Path | None = None) -> None:
    if connection.vendor == "postgresql":
        connection.settings_dict["OPTIONS"]["application_name"] = f"{_SESSION}{_id}"
        connection.close()
    with surviving_outages():
        Worker.objects.filter(seen_at__lt=timezone.now() - Worker.FORGOTTEN_AFTER).delete()
        _show_life(heartbeat_file)
    _repeat(partial(_show_life, heartbeat_file), Worker.SEEN_EVERY.total_seconds())
    _repeat(sweep, 1)
    _repeat(start_what_is_due, 1)


def worker_stop() -> None:
    """Hand back what is running. Its threads cannot be stopped, so the process must then end."""

    def leave() -> None:
        with surviving_outages():
            for lease in list(held.values()):
                lease.hand_back()
            Worker.objects.filter(pk=_id).delete()

    _stopping.set()
    leaving = threading.Thread(target=leave, daemon=True)
    leaving.start()
    leaving.join(_HAND_BACK_SECONDS)


def watch_for_frozen_workers() -> None:
    """One that froze in a transaction keeps its locks, and would hold up even a pause."""
    if connection.vendor == "postgresql":
        _repeat(_end_dead_transactions, 2)


def _end_dead_transactions() -> None:
    alive = [_id, *Worker.objects.alive().values_list("pk", flat=True)]
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = current_database() AND xact_start < now() - make_interval(secs => %s)"
            " AND starts_with(application_name, %s) AND application_name <> ALL(%s)",
            [
                Worker.DEAD_AFTER.total_seconds() / 2,
                _SESSION,
                [f"{_SESSION}{each}" for each in alive],
            ],
        )


def _work_through(lane: Lane) -> None:
    if lane.free.acquire(blocking=False):
        try:
            with surviving_outages():
                while not _stopping.is_set() and (work := _next_in(lane)):
                    if attempt(work):
                        break
        finally:
            lane.free.release()
            connection.close()


def _next_in(lane: Lane) -> Work | None:
    """The longest due, which puts what was interrupted ahead of any backlog."""
    draining = [name for name in lane.tasks if tasks[name].drains]
    same = Work.objects.filter(task=OuterRef("task"), task__in=draining)
    turn_taken = Exists(same.pending().filter(pk__lt=OuterRef("pk"))) | Exists(same.running())
    due = Work.objects.due().filter(~turn_taken, task__in=lane.tasks).exclude(pk__in=list(held))
    return due.order_by("due_at", "pk").first()


def _show_life(heartbeat_file: Path | None) -> None:
    if not Worker.objects.filter(pk=_id).update(seen_at=timezone.now()) and not _stopping.is_set():
        Worker.objects.create(pk=_id, name=process_name())
    if heartbeat_file:
        with suppress(OSError):
            heartbeat_file.touch()


def _repeat(chore: Callable[[], None], seconds: float) -> None:
    """Each on its own thread, so that one which waits for a lock holds up no other."""

    def for_ever() -> None:
        while not _stopping.is_set():
            try:
                with surviving_outages():
                    chore()
            except Exception:
                logger.exception("The sweeper crashed, and goes on")
            time.sleep(seconds)

    threading.Thread(target=for_ever, name="sweeper", daemon=True).start()
