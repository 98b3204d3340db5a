import tempfile
from datetime import timedelta

from django.db import transaction

from graphs.intake.confining import confine_folder
from graphs.intake.folders import Zip
from graphs.intake.openlineage.fold import (
    event_give_up,
    fold_alone,
    fold_waiting,
    let_gather,
    next_batch_set_aside,
)
from graphs.intake.run_folder import import_folder
from graphs.models import Import
from graphs.selectors import work as about
from graphs.selectors.versions import UnknownVersion
from graphs.services.retention import retention_apply
from graphs.services.uploads import upload_close, upload_copy
from graphs.services.usage import storage_measure
from lineage_core.errors import BacktrailError, Outage
from lineage_core.models import Work
from lineage_core.namespaces import Limit
from lineage_core.work import (
    BULK,
    MAX_ATTEMPTS,
    Lane,
    Lease,
    NotYet,
    draining_task,
    durable_task,
    periodic_task,
    work_ensure,
)

_FOLDING = Lane(1)  # Shared, so that an event which kills the worker takes no other with it.
_BEHIND_PARKED = (
    "Waiting for an admin to retry or discard a parked import, which may hold its inputs"
)


@draining_task(about.folding, _FOLDING)
def fold_events(lease: Lease) -> None:
    if lease.work.attempts < MAX_ATTEMPTS:
        fold_waiting(lease.progress)
        let_gather()
        return
    with transaction.atomic():
        if next_batch_set_aside():
            work_ensure(lease.work.task)


@durable_task(_FOLDING, about.event, on_discard=event_give_up)
def fold_event(lease: Lease, digest: str) -> None:
    fold_alone(digest)


def _drop_upload(upload_id: str) -> None:
    upload_close(upload=Import.objects.get(pk=upload_id))


@durable_task(BULK, about.upload, on_discard=_drop_upload)
def import_upload(lease: Lease, upload_id: str) -> None:
    upload = Import.objects.get(pk=upload_id)
    if upload.run_id:
        return
    earlier = Work.objects.filter(task=lease.work.task, pk__lt=lease.work.pk)
    behind_others, behind_parked = earlier.pending().exists(), earlier.parked().exists()
    if behind_parked and lease.work.step == _BEHIND_PARKED:
        raise NotYet
    with tempfile.TemporaryFile() as archive:
        upload_copy(upload=upload, into=archive)
        try:
            folder = Zip(archive)
            confine_folder(folder, Limit.of(upload))  # Its inputs may have come since.
            run, new = import_folder(folder, actor=upload.sender, progress=lease.progress)
        except Outage:
            raise
        except BacktrailError as error:
            if isinstance(error, UnknownVersion) and (behind_others or behind_parked):
                step = "Waiting for earlier imports, which may hold its inputs"
                lease.progress(step if behind_others else _BEHIND_PARKED, 0)
                raise NotYet from error
            upload_close(upload=upload)
            raise
    upload_close(upload=upload, run=run, was_known=not new)


@durable_task(BULK, about.measuring)
def measure_storage(lease: Lease) -> None:
    storage_measure()


@periodic_task(about.retention, every=timedelta(days=1))
def apply_retention(lease: Lease) -> None:
    earlier = Work.objects.pending().filter(pk__lt=lease.work.pk)
    if Import.objects.filter(work__in=earlier).exists():
        lease.progress("Waiting for earlier imports, which may link to old rows", 0)
        raise NotYet
    retention_apply(progress=lease.progress)
