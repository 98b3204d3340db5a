"""Today's graph of datasets: what each job's current versions were built from, and declarations.

A run of 500 inputs and 500 outputs has 250,000 edges, so they are joined here and not stored.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from graphs.analysis.reach import Link
from graphs.analysis.versions import Evidence, Node
from graphs.models import Declaration, Edge, Read
from lineage_core.batches import batches


class Dependency(NamedTuple):
    """Between groups of aliases."""

    source: UUID
    target: UUID
    job: UUID | None
    evidence: str
    declared: bool


def dependencies(**among: Sequence[UUID]) -> Iterator[Dependency]:
    """Narrowed by `source`, `target` or `job`."""

    def rows(found: QuerySet[Any], paths: Sequence[str], *more: str, **only: bool) -> Iterator[Any]:
        path = dict(zip(Dependency._fields, paths, strict=False))
        narrowed = found.filter(**only, **{f"{path[end]}__in": ids for end, ids in among.items()})
        return narrowed.values_list(*paths, *more).iterator()

    paths = "dataset__group", "run__outputs__dataset__group", "run__job"
    more = "feeds", "run__outputs__dataset"
    for *ends, feeds, output in rows(
        Read.objects.all(), paths, *more, run__outputs__is_current=True
    ):
        if why := Read.evidence(feeds, output):
            yield Dependency._make([*ends, why, False])
    paths = "source__dataset__group", "target__dataset__group", "run__job"
    edges = Edge.objects.of_versions()
    for *ends, by_api in rows(edges, paths, "declared", target__is_current=True):
        why = Evidence.DECLARED_LINK if by_api else Evidence.RUN_FOLDER
        yield Dependency._make([*ends, why, False])
    for row in rows(
        Declaration.objects.all(), ("source__group", "target__group", "job"), "evidence"
    ):
        yield Dependency._make([*row, True])


def todays_links(nodes: Sequence[Node], *, upstream: bool) -> Iterator[Link[Node]]:
    """A table that feeds itself is a chain of versions, and no cycle."""
    for batch in batches(node.dataset for node in nodes):
        for each in dependencies(target=batch) if upstream else dependencies(source=batch):
            near, far = (each.target, each.source) if upstream else (each.source, each.target)
            if near != far:
                why = Evidence.DECLARED if each.declared else each.evidence
                yield Link(Node(near, near), Node(far, far), not each.declared, why)
