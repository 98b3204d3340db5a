"""Gives analysis its `History`, in a fixed number of queries for each question."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from graphs.analysis.reach import Link
from graphs.analysis.timeline import NEVER, Mode, Reading, Status, Write
from graphs.analysis.versions import Evidence, Feed, Node
from graphs.models import Dataset, Edge, Read, Run, Version
from lineage_core.batches import batches

_OF_RUN = ("uid", "origin", "parent", "at", "started_at", "finished_at", "streaming")
RUN_FIELDS = [f"run__{field}" for field in _OF_RUN]
_INTERVAL = ("run__interval_start", "run__interval_end")
_WRITE = ("uid", "whole", "name", "status", "written_at", "mode", "lifecycle", "partitions")


class StoredHistory:
    def writes(self, datasets: Collection[UUID]) -> dict[UUID, list[Write]]:
        found: dict[UUID, dict[UUID, Write]] = defaultdict(dict)
        for batch in batches(datasets):
            names = Dataset.objects.filter(group__in=batch).order_by("-pk")
            settings = dict(names.exclude(writes="").values_list("group", "writes"))
            views = set(names.filter(facts__kind__1="view").values_list("group", flat=True))
            rows = (
                Version.objects.filter(dataset__group__in=batch, is_copy=False)
                .annotate(is_parent=Exists(Run.objects.filter(parent=OuterRef("run__uid"))))
                .order_by("-from_events", "uid")
                .values_list(
                    "dataset__group", "is_parent", *_WRITE, *RUN_FIELDS, *_INTERVAL, named=True
                )
            )
            for row in rows:
                write = _write(row, settings.get(row.dataset__group), row.dataset__group in views)
                whole = found[row.dataset__group].get(row.whole)
                found[row.dataset__group][row.whole] = _joined(whole, write) if whole else write
        return {dataset: list(writes.values()) for dataset, writes in found.items()}

    def feeds_into(self, versions: Collection[UUID]) -> Iterator[Feed]:
        for batch in batches(versions):
            yield from _feeds(Q(run__outputs__whole__in=batch))

    def feeds_from(self, datasets: Collection[UUID]) -> Iterator[Feed]:
        for batch in batches(datasets):
            yield from _feeds(Q(dataset__group__in=batch, run__outputs__isnull=False))

    def edges(self, versions: Collection[UUID], *, upstream: bool) -> Iterator[Link[Node]]:
        near, far = ("target", "source") if upstream else ("source", "target")
        ends = [f"{end}__{part}" for end in (near, far) for part in ("dataset__group", "whole")]
        for batch in batches(versions):
            edges = Edge.objects.of_versions().filter(**{f"{near}__whole__in": batch})
            for *ids, declared in edges.values_list(*ends, "declared"):
                why = Evidence.DECLARED_LINK if declared else Evidence.RUN_FOLDER
                yield Link(Node(*ids[:2]), Node(*ids[2:]), True, why)

    def readings(self, runs: QuerySet[Run]) -> Iterator[tuple[int, UUID, Reading]]:
        """Each with the id of its `Read`, and its dataset."""
        fields = ("id", "dataset__group", "version", "partitions", "until", *RUN_FIELDS)
        for row in Read.objects.filter(run__in=runs).values_list(*fields, named=True):
            yield row.id, row.dataset__group, _reading(row)


def _feeds(which: Q) -> Iterator[Feed]:
    output = [f"run__outputs__{f}" for f in ("dataset", "dataset__group", "whole", "status")]
    fields = ("dataset__group", "version", "partitions", "until", "feeds", *RUN_FIELDS, *output)
    for row in Read.objects.filter(which).values_list(*fields, named=True):
        dataset, group, version, status = row[-4:]
        if why := Read.evidence(row.feeds, dataset):
            target, elsewhere = Node(group, version), group != row.dataset__group
            reading = _reading(row, may_see_own=elsewhere and row.run__origin == Run.Origin.EVENTS)
            yield Feed(row.dataset__group, reading, target, why, status == Status.PUBLISHED)


def reading_during(row: Any) -> Reading:
    """All of a dataset, by the run of a row that has `RUN_FIELDS`."""
    return Reading(_work_of(row), row.run__started_at or row.run__at, row.run__finished_at or NEVER)


def _reading(row: Any, *, may_see_own: bool = False) -> Reading:
    run = reading_during(row)
    return Reading(
        run.run, run.start, row.until or run.end, row.version, row.partitions, may_see_own
    )


def _work_of(row: Any) -> str:
    """A run folder's stages share their times, so they count as one run."""
    return str(row.run__parent if row.run__origin == Run.Origin.FOLDER else row.run__uid)


def _write(row: Any, setting: str | None, is_view: bool) -> Write:
    interval = (row.run__interval_start, row.run__interval_end) if row.run__interval_start else None
    mode, partitions = row.mode or (Mode.VIEW if is_view else None), row.partitions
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
        runs=(_work_of(row),),
        status=Status(row.status),
        at=row.written_at,
        open_until=(row.run__finished_at or NEVER) if row.run__streaming else row.written_at,
        clears_at=row.run__started_at if wraps else row.written_at,
        mode=Mode(mode) if mode else None,
        partitions=partitions,
        interval=interval,
        streaming=row.run__streaming,
    )


def _joined(whole: Write, part: Write) -> Write:
    """A stage replaces unless it says otherwise, so its word counts only where it says more."""
    says_more = whole.mode is None and (part.mode != Mode.REPLACE or part.partitions)
    timing = part if whole.status == Status.UNFINISHED else whole
    kind = part if says_more else whole
    return replace(
        timing,
        names=whole.names + part.names,
        runs=whole.runs + part.runs,
        mode=kind.mode,
        partitions=kind.partitions,
    )
