"""Folds waiting events into the record, a batch in each transaction."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db import InterfaceError, OperationalError
from django.db.models import Q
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
from graphs.services.events import events_mark, rejections_store
from graphs.services.late import observation_add
from graphs.services.lock import give_way, record_lock
from graphs.services.observations import observations_record
from lineage_core import limits
from lineage_core.errors import BacktrailError, Crashed
from lineage_core.progress import Progress, unwatched

logger = logging.getLogger(__name__)

_BATCH_EVENTS = 200
_BATCH_BYTES = limits.MB // 2  # On SQLite, producers wait while a batch is folded.

_waiting = Event.objects.filter(state=Event.State.WAITING).order_by("pk")


def fold_waiting(progress: Progress = unwatched, until: datetime = NEVER) -> None:
    total, done = _waiting.count(), 0
    while timezone.now() < until and (batch := _next_batch()):
        if done:
            give_way()
        progress("Folding events into the record", min(done / max(total, 1), 1))
        _fold_or_set_aside(batch)
        done += len(batch)


def _next_batch() -> list[int]:
    batch, room = list[int](), _BATCH_BYTES
    for pk, size in _waiting.values_list("pk", "size")[:_BATCH_EVENTS]:
        if batch and size > room:
            break
        batch.append(pk)
        room -= size
    return batch


def _fold_or_set_aside(batch: Sequence[int]) -> None:
    """One event that cannot be folded must not hold up the rest."""
    try:
        fold_batch(batch)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        if len(batch) > 1:
            _fold_or_set_aside(batch[: len(batch) // 2])
            _fold_or_set_aside(batch[len(batch) // 2 :])
            return
        event = Event.objects.get(pk=batch[0])
        if not isinstance(error, BacktrailError):
            logger.exception("Event %s could not be folded", event.digest)
        reason = error if isinstance(error, BacktrailError) else Crashed()
        rejections_store([rejection(reason, event.text, event.sender)])
        events_mark([event.digest], Event.State.FAILED)


@record_lock()
def fold_batch(batch: Sequence[int]) -> None:
    new = [_open(event) for event in _waiting.filter(pk__in=batch)]
    run_ids = {event.run_id for event in new} - {""}
    special = ~Q(origin=Run.Origin.EVENTS) | Q(history_expired_at__isnull=False)
    expired = {run.uid: run for run in Run.objects.filter(special, uid__in=run_ids)}
    if any(run.origin != Run.Origin.EVENTS for run in expired.values()):
        raise BadEvent("run.runId", "it is the id of a run that did not come from events.")
    earlier = Event.objects.filter(run_id__in=run_ids, state=Event.State.FOLDED)
    by_run = defaultdict(list)
    for event in [*new, *map(_open, earlier)]:
        by_run[event.run_id].append(event)
    runs = [Accumulated(by_run[run_id]) for run_id in sorted(run_ids)]

    catalog_note(statement for event in new for statement in statements_in(event))
    observed = [observe(run) for run in runs]
    observations_record([each for each in observed if each.run.uid not in expired])
    for late in (each for each in observed if each.run.uid in expired):
        observation_add(expired[late.run.uid], late)
    events_mark([event.digest for event in new], Event.State.FOLDED)
    events_mark([digest for run in runs for digest in run.spent()], Event.State.SPENT)


def _open(event: Event) -> Envelope:
    return with_implied_datasets(read_envelope(Event.parse(event.text), event.digest))
