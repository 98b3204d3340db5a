"""What admins see of the work, and what they can do about that which is parked."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Exists, IntegerField, Max, Q, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone

from lineage_core.audit import audit
from lineage_core.errors import Conflict, NotFound
from lineage_core.models import Work, Worker
from lineage_core.work.queueing import announce
from lineage_core.work.registry import tasks

STATES = ("parked", "running", "waiting")
_DISCARDED = {"code": "discarded", "message": "Backtrail failed at this, and an admin gave it up."}


class Trouble(NamedTuple):
    unattended: int
    """Pieces of work that wait while no worker is alive."""
    parked: int


class Described(NamedTuple):
    work: Work
    title: str
    path: str
    discardable: bool


def backlog() -> dict[str, int]:
    """In one query, or work could be missed as it passes from pending to parked."""
    counts = {"pending": Count("pk", filter=Q(parked_at=None)), "parked": Count("parked_at")}
    return Work.objects.unfinished().aggregate(**counts)


def trouble() -> Trouble:
    """In one query, since every page asks."""
    now = timezone.now()
    waiting = Q(parked_at=None) & (Q(leased_until=None) | Q(leased_until__lte=now))
    found = Work.objects.unfinished().aggregate(
        waiting=Count("pk", filter=waiting),
        parked=Count("parked_at"),
        attended=Max(Cast(Exists(Worker.objects.alive()), IntegerField())),
    )
    return Trouble(0 if found["attended"] else found["waiting"], found["parked"])


def work_in(state: str = "") -> QuerySet[Work]:
    rows = Work.objects.order_by("pk")
    waiting = rows.pending().exclude(pk__in=Work.objects.running())
    by_state = {"parked": rows.parked(), "running": rows.running(), "waiting": waiting}
    return by_state.get(state, rows.unfinished())


def described(rows: Iterable[Work]) -> list[Described]:
    return [_described(work) for work in rows]


@transaction.atomic
def work_retry(*, pk: int, actor: str) -> Work:
    work = _parked(pk)
    work.status, work.due_at = work.Status.QUEUED, timezone.now()
    work.attempts = work.fraction = 0
    work.error = work.parked_at = work.finished_at = work.leased_until = None
    work.save()
    announce(work)
    audit(actor=actor, action="work.retry", subject=_described(work).title, id=pk, task=work.task)
    return work


def work_retry_all(*, actor: str) -> int:
    parked = list(work_in("parked").values_list("pk", flat=True))
    for pk in parked:
        with suppress(Conflict, NotFound):  # Another admin was quicker.
            work_retry(pk=pk, actor=actor)
    return len(parked)


@transaction.atomic
def work_discard(*, pk: int, actor: str) -> None:
    work = _parked(pk)
    if not (give_up := tasks[work.task].on_discard):
        raise Conflict("It can only be retried: without it, marks could be missing unseen.")
    Work.objects.filter(pk=pk).update(parked_at=None, error=_DISCARDED)
    give_up(**work.arguments)
    audit(actor=actor, action="work.discard", subject=_described(work).title, id=pk, task=work.task)


def work_withdraw(work: QuerySet[Work]) -> None:
    """What it was for has been asked for anew or is gone, so it must not be retried."""
    work.exclude(parked_at=None).update(parked_at=None)


def _described(work: Work) -> Described:
    task = tasks[work.task]
    return Described(work, *task.about(**work.arguments), task.on_discard is not None)


def _parked(pk: int) -> Work:
    if not (work := Work.objects.select_for_update().filter(pk=pk).first()):
        raise NotFound(f"There is no work {pk}.")
    if not work.is_parked:
        raise Conflict("It is not parked. Someone may have retried or discarded it just now.")
    return work
