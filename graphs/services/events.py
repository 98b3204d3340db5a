from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q

from graphs.models import Event, Rejection
from graphs.services.lock import in_turn, record_lock
from lineage_core import bulk, limits, metrics
from lineage_core.audit import audit
from lineage_core.batches import batches
from lineage_core.work import work_enqueue, work_ensure

_FOLD, _FOLD_ALONE = "graphs.tasks.fold_events", "graphs.tasks.fold_event"

_waiting = Event.objects.filter(state=Event.State.WAITING)


def events_store(events: Sequence[Event]) -> int:
    """Returns how many were new."""
    by_digest = {event.digest: event for event in events}
    known = set(Event.objects.filter(digest__in=by_digest).values_list("digest", flat=True))
    # In one order everywhere, so that two batches never wait for each other's rows.
    new = sorted((by_digest[d] for d in by_digest.keys() - known), key=lambda e: (e.at, e.digest))
    if new:
        with in_turn():
            bulk.insert(new, ignore_conflicts=True)
            work_ensure(_FOLD)
    return len(new)


def events_settle(*, folded: Sequence[str], spent: Sequence[str]) -> None:
    """By their digests, in the fold's own transaction. A spent one is left out of later folds."""
    _waiting.filter(digest__in=folded).update(state=Event.State.FOLDED, aside=False)
    for batch in batches(spent):
        Event.objects.filter(digest__in=batch).update(state=Event.State.SPENT)


@record_lock()
def events_set_aside(batch: Sequence[int]) -> None:
    """Each becomes work of its own, which can be parked. It counts as waiting all the while."""
    events = _waiting.filter(aside=False, pk__in=batch).order_by("pk")
    for digest in list(events.values_list("digest", flat=True)):
        work_enqueue(_FOLD_ALONE, digest=digest)
    events.update(aside=True)


@transaction.atomic
def event_reject(event: Event, rejection: Rejection) -> None:
    rejections_store([rejection])
    _waiting.filter(pk=event.pk).update(state=Event.State.FAILED, aside=False)


@transaction.atomic
def events_refold(*, actor: str) -> int:
    """Folding overwrites in place, so the record can be queried all the while."""
    was_folded = Q(state=Event.State.FOLDED) | Q(state=Event.State.WAITING, was_folded=True)
    events = Event.objects.update(state=Event.State.WAITING, was_folded=was_folded)
    work_ensure(_FOLD)
    audit(actor=actor, action="events.refold", subject="all events", events=events)
    return events


def rejections_store(rejections: Sequence[Rejection]) -> None:
    metrics.EVENTS_REFUSED.inc(len(rejections))
    newest = {each.digest: each for each in rejections[-limits.REJECTIONS_KEPT :]}
    if newest:
        Rejection.objects.bulk_create(
            [newest[digest] for digest in sorted(newest)],
            update_conflicts=True,
            unique_fields=["digest"],
            update_fields=["at"],
        )
        surplus = Rejection.objects.order_by("-at", "pk")[limits.REJECTIONS_KEPT :]
        for digest in surplus.values_list("pk", flat=True):
            Rejection.objects.filter(pk=digest).delete()
