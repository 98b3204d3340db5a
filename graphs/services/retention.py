"""Sets retention, and applies it.

Runs are marked expired in one transaction, under the lock that imports, incidents and baselines
take. From then on nothing reads what they held, so that can go in as many steps as it takes, and
whatever a crash leaves goes the next time.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from graphs.models import Document, Job, LinkBlock, Retention, RowBlock, RowSet, Run
from graphs.selectors.retention import Entry, Part, Plan, runs_losing
from graphs.selectors.storage import LINKS_OF, ROWS_OF
from graphs.services.blocks import blocks_release, blocks_sweep
from graphs.services.cleanup import RUNS_AT_ONCE, caches_drop, chunks_sweep
from graphs.services.lock import paced, record_lock
from lineage_core.audit import audit
from lineage_core.progress import Progress, unwatched
from lineage_core.work import work_ensure

_SYSTEM = "Backtrail"
_RUNS_NAMED = 20  # Each run also says when it expired.


@record_lock()
def retention_set(
    *, job: Job, rows_days: int | None, history_days: int | None, actor: str
) -> Retention:
    policy = Retention(job=job, rows_days=rows_days, history_days=history_days)
    before = Retention.objects.filter(job=job).first() or Retention(job=job)
    if before.days != policy.days:
        if policy.is_on:
            policy.save()
        else:
            before.delete()
        told: dict[str, Any] = {"namespace": job.namespace, **policy.days, "before": before.days}
        audit(actor=actor, action="retention.set", subject=job, **told)
    return policy


@transaction.atomic
def retention_request(*, actor: str) -> None:
    work_ensure(Retention.TASK)
    audit(actor=actor, action="retention.request", subject="all pipelines")


def retention_apply(*, progress: Progress = unwatched) -> None:
    progress("Finding what may expire", 0)
    plan = Plan()
    if plan.expiring:
        _expire(plan.expiring)
    contents = plan.contents()
    progress("Removing rows and links", 0.3)
    _remove_rows(contents.rows)
    progress("Removing history", 0.6)
    for pile in contents.piles:
        for batch in _in_turns(pile.items):
            with record_lock():
                batch.only("pk").delete()
    _remove_texts(contents.history)
    progress("Cleaning up after broken imports", 0.9)
    blocks_sweep()
    chunks_sweep()


@record_lock()
def _expire(planned: list[Entry]) -> None:
    """Those that nothing has come to need since they were planned."""
    still, groups = set(Plan().expiring), defaultdict(list)
    expiring = [entry for entry in planned if entry in still]
    for part in Part:
        runs_losing(part, expiring).update(**{part.field: timezone.now()})
    for entry in expiring:
        groups[entry.pipeline, entry.part].append(entry)
    jobs = Job.objects.in_bulk({pipeline for pipeline, _ in groups})
    for (pipeline, part), entries in groups.items():
        job, named = jobs[pipeline], [entry.uid for entry in entries[-_RUNS_NAMED:]]
        told: dict[str, Any] = {"part": part, "count": len(entries), "runs": named}
        audit(
            actor=_SYSTEM, action="retention.expire", subject=job, namespace=job.namespace, **told
        )


def _remove_rows(runs: QuerySet[Run]) -> None:
    """Each index of a run goes in one statement, so that a reader finds all of it or none."""
    indexes = {ROWS_OF: RowBlock.objects.all(), LINKS_OF: LinkBlock.objects.all()}
    digests = set[UUID]()
    for of, index in indexes.items():
        left = index.filter(**{f"{of}__id__in": runs.values("pk")})
        for batch in paced(set(left.values_list(f"{of}__id", flat=True)), RUNS_AT_ONCE):
            own = index.filter(**{f"{of}__id__in": batch})
            digests.update(own.values_list("block", flat=True))
            own.delete()
    RowSet.objects.filter(version__run__parent__id__in=runs.values("pk")).exclude(
        periods=None
    ).update(periods=None)
    caches_drop(list(runs.values_list("pk", flat=True)))
    blocks_release(digests)


def _remove_texts(runs: QuerySet[Run]) -> None:
    for batch in _in_turns(runs.exclude(stack_trace="")):
        batch.update(stack_trace="")
    for batch in _in_turns(runs.exclude(sql=None)):
        with record_lock():
            queries = Document.objects.filter(pk__in=set(batch.values_list("sql", flat=True)))
            batch.update(sql_digest=F("sql"), sql=None)
            queries.filter(~Exists(Run.objects.filter(sql=OuterRef("pk")))).only("pk").delete()


def _in_turns(items: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """Each batch is chosen anew, so what has left the set meanwhile is spared."""
    for batch in paced(items.values_list("pk", flat=True)):
        yield items.filter(pk__in=batch)
