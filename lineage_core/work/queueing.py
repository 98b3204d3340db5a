"""Asks for work to be done: by a worker, or by the command that asks."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from lineage_core.locks import exclusively
from lineage_core.models import Work
from lineage_core.work.attempts import attempt
from lineage_core.work.bell import ring
from lineage_core.work.registry import tasks

_LEFT_TO_A_COMMAND = timedelta(seconds=5)

_held_back: ContextVar[list[int] | None] = ContextVar("held_back", default=None)


def work_enqueue(task: str, **arguments: Any) -> Work:
    head_start = timedelta() if _held_back.get() is None else _LEFT_TO_A_COMMAND
    work = Work.objects.create(task=task, arguments=arguments, due_at=timezone.now() + head_start)
    announce(work)
    return work


def work_ensure(task: str) -> None:
    """Have a draining task start after this transaction, with one row for any number of callers.

    The row's lock holds off a worker's claim until the caller's writes can be seen.
    """
    queued = Work.objects.filter(task=task, status=Work.Status.QUEUED).only("task")
    if (waiting := queued.select_for_update().first()) is None:
        work_enqueue(task)
    elif _held_back.get() is not None:
        announce(waiting)


def announce(work: Work) -> None:
    held_back = _held_back.get()
    if held_back is None:
        transaction.on_commit(lambda: ring(work.task))
    else:
        transaction.on_commit(lambda: held_back.append(work.pk))


def start_what_is_due() -> None:
    for name, task in tasks.items():
        if task.every and _is_due(name, task.every):
            with exclusively("clock"):
                if _is_due(name, task.every):  # Unless another worker has just started it.
                    work_enqueue(name)


def _is_due(task: str, every: timedelta) -> bool:
    rows = Work.objects.filter(task=task)
    return not (rows.pending() | rows.filter(created_at__gt=timezone.now() - every)).exists()


def run_here(work: Work) -> None:
    """Run the task on this thread, unless someone else holds it or has finished it."""
    if outage := attempt(work):
        raise outage


@contextmanager
def working_here() -> Iterator[None]:
    """Run the work enqueued in this block, and its follow-ons, before leaving it.

    A command cannot count on there being a worker.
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
