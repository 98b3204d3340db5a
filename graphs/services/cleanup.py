"""Removes the chunks and caches that nothing needs. Each step is short, and may be repeated."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Exists, Max, OuterRef
from django.utils import timezone

from graphs.models import Import, ImportChunk, StoredDiff, StoredProfile, Version
from graphs.services.lock import paced
from lineage_core.batches import batches
from lineage_core.models import Work

ABANDONED_AFTER = timedelta(days=1)
RUNS_AT_ONCE = 10


def chunks_sweep() -> int:
    """Those of uploads that broke off, or whose import was given up."""
    imports = Import.objects.filter(pk=OuterRef("upload"))
    uploads = ImportChunk.objects.values("upload").annotate(last=Max("stored_at"))
    broke_off = uploads.filter(~Exists(imports), last__lt=timezone.now() - ABANDONED_AFTER)
    ended = uploads.filter(Exists(imports.exclude(work__in=Work.objects.unfinished())))
    chunks = ImportChunk.objects.filter(upload__in=[u["upload"] for u in (*broke_off, *ended)])
    return sum(chunks.filter(pk=pk).delete()[0] for pk in list(chunks.values_list("pk", flat=True)))


def caches_drop(runs: Collection[int]) -> None:
    """The diffs and profiles that were made from the rows of these pipeline runs."""
    profiled = set(StoredProfile.objects.values_list("run", flat=True).distinct())
    for batch in paced(profiled.intersection(runs), RUNS_AT_ONCE):
        StoredProfile.objects.filter(run__in=batch).delete()
    versions: set[int] = set()
    for batch in batches(runs):
        stages = Version.objects.filter(run__parent__id__in=batch)
        versions.update(stages.values_list("pk", flat=True))
    diffs = StoredDiff.objects.values_list("pk", "version_ids")
    for stale in paced([pk for pk, ids in diffs if not versions.isdisjoint(ids)]):
        StoredDiff.objects.filter(pk__in=stale).delete()
