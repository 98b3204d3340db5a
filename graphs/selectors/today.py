"""Today's graph of datasets: what each job's current versions were built from, and declarations.

A run of 500 inputs and 500 outputs has 250,000 edges, so they are joined here and not stored.
"""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import CharField, F, QuerySet, Value

from graphs.analysis.reach import Link
from graphs.analysis.versions import Evidence, Node
from graphs.models import Declaration, Edge, Read
from graphs.selectors.derivations import derivation_at
from lineage_core.batches import among
from lineage_core.planner import by_index

_MANY = 200  # For fewer, the planner takes the indexes by itself.


class Dependency(NamedTuple):
    """Between groups of aliases."""

    source: UUID
    target: UUID
    job: UUID | None
    evidence: str
    declared: bool
    derivation: str | None
    """The digest of the target's, if that was asked for."""

    @property
    def is_manual(self) -> bool:
        return self.evidence == Evidence.MANUAL

    def link(self, *, upstream: bool) -> Link[Node]:
        near, far = (self.target, self.source) if upstream else (self.source, self.target)
        why = Evidence.DECLARED if self.declared and not self.is_manual else self.evidence
        return Link(Node(near, near), Node(far, far), not self.declared, why)


class _Queries(NamedTuple):
    reads: QuerySet[Any]
    edges: QuerySet[Any]
    declarations: QuerySet[Any]


@cache
def _queries(derivations: bool) -> _Queries:
    """Made once, since that takes longer than running them."""

    def rows(found: QuerySet[Any], paths: Sequence[str], digest: Any, *more: str) -> QuerySet[Any]:
        ends = {f"its_{end}": F(path) for end, path in zip(Dependency._fields, paths, strict=False)}
        digest = digest if derivations else Value(None, CharField())
        listed: QuerySet[Any] = found.annotate(**ends).values_list(*ends, digest, *more)
        return listed

    return _Queries(
        rows(
            Read.objects.filter(run__outputs__is_current=True),
            ("dataset__group", "run__outputs__dataset__group", "run__job"),
            derivation_at("run__outputs__"),
            "feeds",
            "run__outputs__dataset",
        ),
        rows(
            Edge.objects.of_versions().filter(target__is_current=True),
            ("source__dataset__group", "target__dataset__group", "run__job"),
            derivation_at("target__"),
            "declared",
        ),
        rows(
            Declaration.objects.all(),
            ("source__group", "target__group", "job"),
            F("derivation"),
            "evidence",
        ),
    )


def dependencies(*, derivations: bool = False, **ends: Sequence[UUID]) -> Iterator[Dependency]:
    """Narrowed by `source`, `target` or `job`."""
    wanted = {f"its_{end}__in": among(ids) for end, ids in ends.items()}
    with by_index() if any(len(ids) > _MANY for ids in ends.values()) else nullcontext():
        reads, edges, declarations = [list(each.filter(**wanted)) for each in _queries(derivations)]
    for source, target, job, digest, feeds, output in reads:
        if why := Read.evidence(feeds, output):
            yield Dependency(source, target, job, why, False, digest)
    for source, target, job, digest, by_api in edges:
        why = Evidence.DECLARED_EDGE if by_api else Evidence.RUN_FOLDER
        yield Dependency(source, target, job, why, False, digest)
    for source, target, job, digest, evidence in declarations:
        yield Dependency(source, target, job, evidence, True, digest)


def todays_links(nodes: Sequence[Node], *, upstream: bool) -> Iterator[Link[Node]]:
    """A table that feeds itself is a chain of versions, and no cycle."""
    for each in dependencies_at(nodes, upstream=upstream):
        if each.source != each.target:
            yield each.link(upstream=upstream)


def dependencies_at(
    nodes: Sequence[Node], *, upstream: bool, derivations: bool = False
) -> Iterator[Dependency]:
    ends = {"target" if upstream else "source": [node.dataset for node in nodes]}
    return dependencies(derivations=derivations, **ends)
