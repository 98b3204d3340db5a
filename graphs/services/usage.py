"""Measuring a large record reads all of it, so a worker does that and readers get the result."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from graphs.models import MeasuredUsage
from graphs.selectors.usage import Storage, is_large, storage_measured, storage_now
from lineage_core.work.wishes import work_wish

_FRESH_FOR = timedelta(hours=1)


def storage_lately() -> Storage | None:
    """None until a large record has first been measured."""
    if not is_large():
        return storage_now()
    found = storage_measured()
    applied = found.last_applied.finished_at if found and found.last_applied else None
    fresh_since = max(filter(None, [timezone.now() - _FRESH_FOR, applied]))
    if found is None or found.measured_at < fresh_since:
        work_wish(MeasuredUsage.TASK)
    return found


def storage_measure() -> None:
    found = storage_now()
    whole = MeasuredUsage(place=0, job=None, runs=0, bytes=found.bytes, at=found.measured_at)
    each = (
        MeasuredUsage(place=place, job=policy.job, runs=runs, bytes=sizes, at=found.measured_at)
        for place, (policy, runs, sizes) in enumerate(found.pipelines, 1)
    )
    rows = [whole, *each]
    with transaction.atomic():
        MeasuredUsage.objects.all().delete()
        MeasuredUsage.objects.bulk_create(rows, batch_size=2_000)
