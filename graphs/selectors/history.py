"""Gives analysis its `History`, in a fixed number of queries for each question."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextField, When
from django.db.models.functions import Cast, Coalesce

from graphs.analysis.reach import Link
from graphs.analysis.timeline import NEVER, Mode, Reading, Status, Write
from graphs.analysis.versions import Evidence, Feed, Node
from graphs.models import Dataset, Edge, Read, Run, Version
from lineage_core.batches import among
from lineage_core.planner import exists_for_each

# A run folder's stages share their times, so they count as one run.
_FOLDER = Case(When(run__origin=Run.Origin.FOLDER, then="run__parent"))
WORK = Coalesce(_FOLDER, "run__uid", output_field=TextField())
START = Coalesce("run__started_at", "run__at")

# A walk fetches these rows by the ten thousand, so they hold no more than it needs. Their JSON,
# which a job repeats in every run, comes as text and is parsed once. Nothing may change it.
_parsed = lru_cache(maxsize=10_000)(json.loads)
_PARTITIONS = Cast("partitions", TextField())
_HAS_CHILDREN = Exists(Run.objects.filter(parent=OuterRef("run__uid")))
_WRITES = (
    Version.objects.filter(is_copy=False)
    .annotate(
        work=WORK,
        subset=_PARTITIONS,
        is_parent=Case(When(mode="", then=_HAS_CHILDREN), default=False),
    )
    .order_by("-from_events", "uid")
    .values_list(
        *("dataset__group", "whole", "name", "status", "written_at", "mode", "lifecycle"),
        *("work", "subset", "is_parent", "run__uid", "run__streaming"),
        *("run__started_at", "run__finished_at", "run__interval_start", "run__interval_end"),
        named=True,
    )
)
_END = Coalesce("until", "run__finished_at")
_READING = WORK, START, _END, "version", _PARTITIONS
_KIND, _SAID_TO_BE_A_VIEW = "facts__kind__1", Q(facts__kind__1="view")
_VIEWS = Dataset.objects.filter(Q(writes=Dataset.Writes.VIEW) | _SAID_TO_BE_A_VIEW)
_PERHAPS_INTO_A_VIEW = (
    Q(output_mode=Mode.VIEW)
    | ~Q(output_whole=F("output_uid"))  # Its whole may be one.
    | exists_for_each(_VIEWS.filter(group=OuterRef("target")))
)
_MODES, _STATUSES = {each.value: each for each in Mode}, {each.value: each for each in Status}


class StoredHistory:
    def writes(self, datasets: Collection[UUID]) -> dict[UUID, list[Write]]:
        rows, settings, views, ids = defaultdict(list), {}, set(), among(datasets)
        names = Dataset.objects.filter(~Q(writes="") | _SAID_TO_BE_A_VIEW, group__in=ids)
        for group, setting, kind in names.order_by("-pk").values_list("group", "writes", _KIND):
            if setting:
                settings[group] = setting
            if kind == "view":
                views.add(group)
        for row in _WRITES.filter(dataset__group__in=ids):
            rows[row.dataset__group].append(row)
        return {id_: _writes(own, settings.get(id_), id_ in views) for id_, own in rows.items()}

    def feeds_into(self, versions: Collection[UUID]) -> Iterator[Feed]:
        return _feeds(Read.objects.filter(run__outputs__whole__in=among(versions)))

    def feeds_from(self, datasets: Collection[UUID], since: datetime) -> Iterator[Feed]:
        reads = Read.objects.filter(dataset__group__in=among(datasets), run__outputs__isnull=False)
        output = {f"output_{f}": F(f"run__outputs__{f}") for f in ("mode", "uid", "whole")}
        reads = reads.alias(end=_END, target=F("run__outputs__dataset__group"), **output)
        recent = Q(end__gte=since) | Q(end=None)
        return _feeds(reads.filter(recent | ~Q(version="") | _PERHAPS_INTO_A_VIEW))

    def edges(self, versions: Collection[UUID], *, upstream: bool) -> Iterator[Link[Node]]:
        near, far = ("target", "source") if upstream else ("source", "target")
        ends = [f"{end}__{part}" for end in (near, far) for part in ("dataset__group", "whole")]
        edges = Edge.objects.of_versions().filter(**{f"{near}__whole__in": among(versions)})
        for *ids, declared in edges.values_list(*ends, "declared"):
            why = Evidence.DECLARED_EDGE if declared else Evidence.RUN_FOLDER
            yield Link(Node(*ids[:2]), Node(*ids[2:]), True, why)

    def readings(self, runs: QuerySet[Run]) -> Iterator[tuple[int, UUID, Reading]]:
        """Each with the id of its `Read`, and its dataset."""
        found = Read.objects.filter(run__in=runs).values_list("id", "dataset__group", *_READING)
        for pk, dataset, work, start, end, version, parts in found:
            yield pk, dataset, Reading(work, start, end or NEVER, version, _parsed(parts))


def _feeds(reads: QuerySet[Read]) -> Iterator[Feed]:
    output = [f"run__outputs__{f}" for f in ("dataset", "dataset__group", "whole", "status")]
    read = "dataset__group", "run__origin", Cast("feeds", TextField()), *_READING
    events, published = Run.Origin.EVENTS, Status.PUBLISHED
    for row in reads.values_list(*read, *output):
        source, origin, feeds, work, start, end, named, parts, dataset, group, version, status = row
        if why := Read.evidence(feeds and _parsed(feeds), dataset):
            may_see_own = origin == events and group != source
            reading = Reading(work, start, end or NEVER, named, _parsed(parts), may_see_own)
            yield Feed(source, reading, Node(group, version), why, status == published)


def _writes(rows: list[Any], setting: str | None, is_view: bool) -> list[Write]:
    """Of one dataset. Each whole comes before its parts."""
    found: dict[UUID, Write] = {}
    for row in rows:
        write = _write(row, setting, is_view)
        if (whole := found.setdefault(write.id, write)) is not write:
            found[write.id] = _joined(whole, write)
    return list(found.values())


def _write(row: Any, setting: str | None, is_view: bool) -> Write:
    interval = (row.run__interval_start, row.run__interval_end) if row.run__interval_start else None
    mode, partitions = row.mode or (Mode.VIEW if is_view else None), _parsed(row.subset)
    if setting == Dataset.Writes.INTERVAL:
        mode = Mode.REPLACE
        if interval:
            partitions = [each | {"interval": str(interval)} for each in partitions or [{}]]
    elif setting:
        mode, partitions = setting, partitions if setting == Mode.APPEND else []
    # A task that lists its child's output, or Spark's creation around an insert, must not erase it.
    wraps = not setting and (row.lifecycle == "CREATE" or (row.is_parent and not mode))
    return Write(
        id=row.whole,
        names=tuple({row.name, row.run__uid}),
        runs=(row.work,),
        status=_STATUSES[row.status],
        at=row.written_at,
        open_until=(row.run__finished_at or NEVER) if row.run__streaming else row.written_at,
        clears_at=row.run__started_at if wraps else row.written_at,
        mode=_MODES[mode] if mode else None,
        partitions=partitions,
        interval=interval,
        streaming=row.run__streaming,
    )


def _joined(whole: Write, part: Write) -> Write:
    """A stage replaces unless it says otherwise, so its word counts only where it says more."""
    says_more = whole.mode is None and (part.mode != Mode.REPLACE or part.partitions)
    timing = part if whole.status == Status.UNFINISHED else whole
    kind = part if says_more else whole
    return timing._replace(
        names=whole.names + part.names,
        runs=whole.runs + part.runs,
        mode=kind.mode,
        partitions=kind.partitions,
    )
