"""A privacy request, from its preview to the moment when nothing here holds its values."""

import secrets
import uuid
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from graphs.analysis.cells import canonical_key
from graphs.analysis.names import Name
from graphs.models import Backfill, Erasure, Holding, Import, Job, RowSet
from graphs.selectors.datasets import dataset_named
from graphs.selectors.erasures import erasure_by_id, row_sets_within, spellings
from graphs.selectors.pipelines import pipelines
from graphs.services.blocks import blocks_sweep
from graphs.services.cleanup import caches_drop, chunks_sweep
from graphs.services.erasures import erasure_rewrite, erasure_search
from graphs.services.lock import record_lock
from lineage_core.audit import audit
from lineage_core.errors import BacktrailError, Conflict, NotFound
from lineage_core.models import Work
from lineage_core.progress import Progress
from lineage_core.wording import did_you_mean
from lineage_core.work import NotYet, work_enqueue
from lineage_core.work.parking import work_withdraw
from triage.selectors.erasures import Report
from triage.selectors.quotes import TELLING
from triage.services.log import SYSTEM
from triage.services.redaction import quotes_redact

PREVIEW_LASTS = timedelta(days=1)
_TASK = "triage.tasks.erase"
_READERS = [f"triage.tasks.{name}" for name in ("trace", "compare", "check_run")]


def erasure_preview(
    *,
    column: str,
    values: Sequence[str],
    reference: str,
    actor: str,
    namespace: str = "",
    pipeline: str = "",
    dataset: str = "",
) -> Erasure:
    cells = [cell for cell in dict.fromkeys(canonical_key(values)) if cell]
    if not cells:
        raise BacktrailError("values: Give at least one.")
    if any(len(cell) >= TELLING and cell.casefold() in reference.casefold() for cell in cells):
        raise BacktrailError("reference: It is kept for good, so it must not hold a value.")
    erasure = Erasure(
        reference=reference,
        column=column.strip(),
        pipeline=_pipeline(Name(namespace, pipeline)) if pipeline else None,
        dataset=dataset_named(namespace=namespace, dataset=dataset) if dataset else None,
        value_count=len(cells),
        values=cells,
        secret=secrets.token_hex(),
        asked_by=actor,
    )
    _refuse_unknown(erasure)
    with transaction.atomic():
        _start(erasure, actor, "erasure.preview")
    return erasure


@record_lock()
def erasure_confirm(*, pk: uuid.UUID, actor: str) -> Erasure:
    """Doing so again takes up one that failed, and otherwise does nothing."""
    erasure = erasure_by_id(pk)
    if erasure.confirmed_at and erasure.state != "failed":
        return erasure
    if erasure.work.is_pending:
        raise Conflict("Its preview is not ready yet.")
    if not erasure.confirmed_at:
        erasure.confirmed_at, erasure.confirmed_by, erasure.also = timezone.now(), actor, {}
    work_withdraw(Work.objects.filter(pk=erasure.work_id))
    _start(erasure, actor, "erasure.confirm")
    return erasure


@record_lock()
def erasure_discard(*, pk: uuid.UUID, actor: str) -> None:
    erasure = erasure_by_id(pk)
    if erasure.confirmed_at:
        raise Conflict("It has been confirmed, and an erasure cannot be undone.")
    if erasure.work.is_pending:
        raise Conflict("Its preview is not ready yet.")
    audit(actor=actor, action="erasure.discard", subject=erasure, id=erasure.pk)
    work_withdraw(Work.objects.filter(pk=erasure.work_id))
    erasure.delete()


def previews_discard() -> None:
    """One that nobody confirms must not keep its values for ever."""
    old = Erasure.objects.filter(confirmed_at=None, asked_at__lt=timezone.now() - PREVIEW_LASTS)
    for pk in old.exclude(work__in=Work.objects.pending()).values_list("pk", flat=True):
        erasure_discard(pk=pk, actor=SYSTEM)


def erasure_advance(*, erasure: Erasure, progress: Progress) -> None:
    if not erasure.confirmed_at:
        erasure_search(erasure=erasure, progress=progress)
        return
    while not erasure.erased_at:
        uploads = Work.objects.filter(
            pk__in=Import.objects.values("work"), created_at__lte=erasure.confirmed_at
        )
        _wait_for(uploads.pending(), "earlier uploads", progress)
        # Its bytes are kept, and may hold the values.
        _wait_for(uploads.parked(), "an admin to retry or discard a parked upload", progress)
        erasure_search(erasure=erasure, progress=progress)
        erasure_rewrite(erasure=erasure, progress=progress)
        # One that read the old blocks may yet store what it found.
        _wait_for(Work.objects.running().filter(task__in=_READERS), "running traces", progress)
        progress("Redacting stored answers", 0.95)
        erased = erasure.holdings.filter(basis__in=Holding.ERASES)
        runs = set(erased.values_list("version__run__parent__id", flat=True))
        caches_drop(runs)
        quotes_redact(erasure=erasure, runs=runs)
        blocks_sweep(spared=timedelta())
        chunks_sweep()
        caches_drop(runs)  # Again, for what a page had under way.
        _finish(erasure)
    _empty_the_log(progress)


def _pipeline(name: Name) -> Job:
    if job := pipelines().filter(pk=name.id).first():
        return job
    raise NotFound(f"There is no pipeline {name.name!r} in the namespace {name.namespace!r}.")


def _start(erasure: Erasure, actor: str, action: str) -> None:
    erasure.work = work_enqueue(_TASK, erasure_id=str(erasure.pk))
    erasure.save()
    about: dict[str, Any] = {"id": erasure.pk, "column": erasure.column}
    about["values"] = erasure.value_count
    audit(actor=actor, action=action, subject=erasure, within=str(erasure.scope or ""), **about)


def _refuse_unknown(erasure: Erasure) -> None:
    """A misspelt column would erase nothing, and seem to have been done."""
    lists = (
        *row_sets_within(erasure).values_list("columns", flat=True).distinct(),
        *Backfill.objects.values_list("exception_columns", flat=True).distinct(),
    )
    known = {column for columns in lists for column in columns}
    if not spellings(erasure.column, known):
        hint = did_you_mean(erasure.column, known)
        of = f" of {erasure.scope}" if erasure.scope else ""
        raise NotFound(f"No stored rows{of} have a column {erasure.column!r}.{hint}")


def _wait_for(work: QuerySet[Work], what: str, progress: Progress) -> None:
    if work.exists():
        progress(f"Waiting for {what}", 0)
        raise NotYet


@record_lock()
def _finish(erasure: Erasure) -> None:
    """Unless a run has come in meanwhile. None can while the lock is held."""
    if RowSet.objects.filter(pk__gt=erasure.searched_to).exists():
        return
    erasure.holdings.update(cells=None)
    erasure.values, erasure.secret, erasure.erased_at = None, "", timezone.now()
    erasure.save()
    report = Report(erasure)
    done = {"rows": report.rows, "versions": report.versions, **erasure.also}
    audit(actor=erasure.confirmed_by, action="erasure.done", subject=erasure, id=erasure.pk, **done)


def _empty_the_log(progress: Progress) -> None:
    """SQLite's write-ahead log holds old pages until it is cut back."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            progress("Waiting for readers of the old pages", 0.99)
            raise NotYet
