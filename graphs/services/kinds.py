"""Which runs are backfills or migrations. Call these under the record's lock."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from graphs.models import Run, Version
from lineage_core import limits
from lineage_core.batches import batches


class _Told(NamedTuple):
    kind: str
    said: str | None
    reported: str | None
    above: list[str]
    """Its parent; for a run folder's run, the OpenLineage runs that its stages name."""


def kinds_refresh(runs: Collection[str]) -> set[UUID]:
    """Of these runs and all within them. Returns the datasets written by those that changed.

    A kind is worked out afresh from what is told, so the order of telling cannot count.
    """
    family, changed = _with_descendants(runs), defaultdict(list)
    told = _with_ancestors(family)
    for uid in family & told.keys():
        if (kind := _kind_of(uid, told)) != told[uid].kind:
            changed[kind].append(uid)
    written = set[UUID]()
    for kind, uids in changed.items():
        for batch in batches(uids):
            Run.objects.filter(uid__in=batch).update(kind=kind)
            outputs = Version.objects.filter(run__uid__in=batch)
            written.update(outputs.values_list("dataset", flat=True))
    return written


def _kind_of(uid: str, told: dict[str, _Told]) -> str:
    """The nearest word of a person, or else that of a pipeline."""
    line, level = list[_Told](), [uid]
    for _ in range(limits.RUN_GENERATIONS):
        known = [told[each] for each in level if each in told]
        line += known
        level = sorted({above for each in known for above in each.above})
    words = [*(each.said for each in line), *(each.reported for each in line)]
    return next(filter(None, words), Run.Kind.ORDINARY)


def _with_descendants(runs: Iterable[str]) -> set[str]:
    found, level = set(runs), set(runs)
    for _ in range(limits.RUN_GENERATIONS):
        below = set[str]()
        for batch in batches(level):
            within = Run.objects.filter(Q(parent__uid__in=batch) | Q(openlineage_id__in=batch))
            for uid, parent, origin in within.values_list("uid", "parent__uid", "origin"):
                below |= {uid, parent} if origin == Run.Origin.FOLDER else {uid}
        level = below - found
        found |= level
    return found


def _with_ancestors(runs: set[str]) -> dict[str, _Told]:
    told, level = dict[str, _Told](), runs
    fields = "uid", "origin", "parent", "kind", "backfill__said__kind", "backfill__reported__kind"
    for _ in range(limits.RUN_GENERATIONS):
        folders = []
        for batch in batches(level):
            rows = Run.objects.filter(uid__in=batch).values_list(*fields)
            for uid, origin, parent, *kinds in rows:
                told[uid] = _Told._make([*kinds, [parent] if parent else []])
                if origin == Run.Origin.FOLDER and not parent:
                    folders.append(uid)
        for batch in batches(folders):
            stages = Run.objects.filter(parent__uid__in=batch).exclude(openlineage_id="")
            for folder, named in stages.values_list("parent__uid", "openlineage_id"):
                told[folder].above.append(named)
        level = {above for uid in level & told.keys() for above in told[uid].above} - told.keys()
    return told
