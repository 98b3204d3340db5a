import tempfile
from datetime import timedelta

from graphs.intake.folders import Zip
from graphs.intake.openlineage.fold import fold_waiting
from graphs.intake.run_folder import import_folder
from graphs.models import Import
from graphs.selectors.versions import UnknownVersion
from graphs.services.retention import retention_apply
from graphs.services.uploads import upload_close, upload_copy
from lineage_core.errors import BacktrailError
from lineage_core.models import Work
from lineage_core.work import Lease, NotYet, draining_task, durable_task, periodic_task


@draining_task
def fold_events(lease: Lease) -> None:
    fold_waiting(lease.progress)


@durable_task
def import_upload(lease: Lease, upload_id: str) -> None:
    upload = Import.objects.get(pk=upload_id)
    if upload.run_id:
        return
    behind_others = (
        Work.objects.pending().filter(task=lease.work.task, pk__lt=lease.work.pk).exists()
    )
    with tempfile.TemporaryFile() as archive:
        upload_copy(upload=upload, into=archive)
        try:
            run, new = import_folder(Zip(archive), actor=upload.sender, progress=lease.progress)
        except BacktrailError as error:
            if isinstance(error, UnknownVersion) and behind_others:
                lease.progress("Waiting for earlier imports, which may hold its inputs", 0)
                raise NotYet from error
            upload_close(upload=upload)
            raise
    upload_close(upload=upload, run=run, was_known=not new)


@periodic_task(every=timedelta(days=1))
def apply_retention(lease: Lease) -> None:
    earlier = Work.objects.pending().filter(pk__lt=lease.work.pk)
    if Import.objects.filter(work__in=earlier).exists():
        lease.progress("Waiting for earlier imports, which may link to old rows", 0)
        raise NotYet
    retention_apply(progress=lease.progress)
