"""Keeps an upload safe in the database until a worker has imported it."""

import uuid
from typing import IO

from django.db import transaction

from graphs.models import Import, ImportChunk, Run
from lineage_core import bulk, limits
from lineage_core.namespaces import UNLIMITED, Limit
from lineage_core.work import work_enqueue

_CHUNK_BYTES = 4 * limits.MB


def upload_accept(
    *, archive: IO[bytes], run_uid: str, actor: str, limit: Limit = UNLIMITED
) -> Import:
    upload_id, size = uuid.uuid4(), 0
    try:
        for ordinal, data in enumerate(iter(lambda: archive.read(_CHUNK_BYTES), b"")):
            bulk.insert_blobs([ImportChunk(upload=upload_id, ordinal=ordinal, data=data)])
            size += len(data)
        with transaction.atomic():
            work = work_enqueue("graphs.tasks.import_upload", upload_id=str(upload_id))
            told = {"sender": actor, "namespaces": limit.patterns, "run_uid": run_uid}
            return Import.objects.create(id=upload_id, work=work, size=size, **told)
    except Exception:
        ImportChunk.objects.filter(upload=upload_id).delete()
        raise


def upload_copy(*, upload: Import, into: IO[bytes]) -> None:
    chunks = ImportChunk.objects.filter(upload=upload.pk).order_by("ordinal")
    for pk in list(chunks.values_list("pk", flat=True)):
        into.write(chunks.get(pk=pk).data)


@transaction.atomic
def upload_close(*, upload: Import, run: Run | None = None, was_known: bool = False) -> None:
    Import.objects.filter(pk=upload.pk, run=None).update(run=run, was_known=was_known)
    ImportChunk.objects.filter(upload=upload.pk).delete()
