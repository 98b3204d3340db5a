"""Folds waiting events into the record, a batch in each transaction."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db import connection
from django.db.models import Count, Max, Q
from django.utils import timezone

from graphs.analysis.timeline import NEVER
from graphs.intake.openlineage.accumulate import Accumulated
from graphs.intake.openlineage.events import BadEvent, Envelope, read_envelope
from graphs.intake.openlineage.feeds import with_implied_datasets
from graphs.intake.openlineage.receive import rejection
from graphs.intake.openlineage.runs import observe
from graphs.intake.openlineage.statements import statements_in
from graphs.models import Event, Run
from graphs.services.catalog import catalog_note
from graphs.services.events import event_reject, events_set_aside, events_settle
from graphs.services.late import observation_add
from graphs.services.lock import give_way, record_lock
from graphs.services.observations import observations_record
from lineage_core import limits
from lineage_core.errors import BacktrailError, Crashed
from lineage_core.outages import outage_in
from lineage_core.progress import Progress, unwatched

# A pause waits while a batch is folded. On SQLite, so do producers.
_BATCH_EVENTS = 1_000
_BATCH_BYTES = {"postgresql": 2 * limits.MB, "sqlite": limits.MB // 2}
_FEW_EVENTS, _GATHERING_SECONDS = 100, 0.2

_waiting = Event.objects.filter(state=Event.State.WAITING).order_by("pk")
_in_line = _waiting.filter(aside=False)


def fold_waiting(progress: Progress = unwatched, until: datetime = NEVER) -> None:
    """At least those that wait now. Whoever stores another meanwhile asks for another turn."""
    found = _in_line.aggregate(total=Count("pk"), last=Max("pk"))
    total, last, done = found["total"], found["last"] or 0, 0
    while timezone.now() < until and (batch := _next_batch()) and batch[0] <= last:
        if done:
            give_way()
        progress("Folding events into the record", min(done / total, 1))
        _fold_or_set_aside(batch)
        done += len(batch)


def let_gather() -> None:
    """Between two turns. Folding one event takes as long as fifty more would add."""
    if waiting := _in_line[:_FEW_EVENTS].count():
        give_way()
        time.sleep(_GATHERING_SECONDS if waiting < _FEW_EVENTS else 0)


def fold_alone(digest: str) -> None:
    for event in _waiting.filter(digest=digest):
        try:
            fold_batch([event.pk])
        except BacktrailError as error:
            _reject(event, error)


def event_give_up(digest: str) -> None:
    for event in _waiting.filter(digest=digest):
        _reject(event, Crashed())


def next_batch_set_aside() -> int:
    """For when one of its events seems to kill the worker, and nothing says which."""
    events_set_aside(batch := _next_batch())
    return len(batch)


def _next_batch() -> list[int]:
    batch, room = list[int](), _BATCH_BYTES[connection.vendor]
    for pk, size in _in_line.values_list("pk", "size")[:_BATCH_EVENTS]:
        if batch and size > room:
            break
        batch.append(pk)
        room -= size
    return batch


def _fold_or_set_aside(batch: Sequence[int]) -> None:
    """One event that cannot be folded must not hold up the rest."""
    try:
        fold_batch(batch)
    except Exception as error:
        if outage_in(error):
            raise
        if len(batch) > 1:
            _fold_or_set_aside(batch[: len(batch) // 2])
            _fold_or_set_aside(batch[len(batch) // 2 :])
        elif isinstance(error, BacktrailError):
            _reject(Event.objects.get(pk=batch[0]), error)
        else:
            events_set_aside(batch)


def _reject(event: Event, reason: BacktrailError) -> None:
    event_reject(event, rejection(reason, event.text, event.sender))


@record_lock()
def fold_batch(batch: Sequence[int]) -> None:
    new = [_open(event) for event in _waiting.filter(pk__in=batch)]
    run_ids = {event.run_id for event in new} - {""}
    special = ~Q(origin=Run.Origin.EVENTS) | Q(history_expired_at__isnull=False)
    expired = {run.uid: run for run in Run.objects.filter(special, uid__in=run_ids)}
    if any(run.origin != Run.Origin.EVENTS for run in expired.values()):
        raise BadEvent("run.runId", "it is the id of a run that did not come from events.")
    # In a rebuild, a run must not fall back to its first events until the rest have their turn.
    known = Q(state=Event.State.FOLDED) | Q(state=Event.State.WAITING, was_folded=True)
    earlier = Event.objects.filter(known, run_id__in=run_ids)
    earlier = earlier.exclude(state=Event.State.WAITING, pk__in=batch)
    by_run = defaultdict(list)
    for event in [*new, *map(_open, earlier)]:
        by_run[event.run_id].append(event)
    runs = [Accumulated(by_run[run_id]) for run_id in sorted(run_ids)]

    catalog_note(statement for event in new for statement in statements_in(event))
    observed = [observe(run) for run in runs]
    observations_record([each for each in observed if each.run.uid not in expired])
    for late in (each for each in observed if each.run.uid in expired):
        observation_add(expired[late.run.uid], late)
    spent = [digest for run in runs for digest in run.spent()]
    events_settle(folded=[event.digest for event in new], spent=spent)


def _open(event: Event) -> Envelope:
    return with_implied_datasets(read_envelope(Event.parse(event.text), event.digest))
