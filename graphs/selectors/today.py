"""Today's graph of datasets: what each job's current versions were built from, and declarations.

A run of 500 inputs and 500 outputs has 250,000 edges, so they are joined here and not stored.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import CharField, QuerySet, Value
from django.db.models.expressions import Combinable

from graphs.analysis.reach import Link
from graphs.analysis.versions import Evidence, Node
from graphs.models import Declaration, Edge, Read
from graphs.selectors.derivations import derivation_at
from lineage_core.batches import batches


class Dependency(NamedTuple):
    """Between groups of aliases."""

    source: UUID
    target: UUID
    job: UUID | None
    evidence: str
    declared: bool
    derivation: str | None
    """The digest of the target's, if that was asked for."""

    def link(self, *, upstream: bool) -> Link[Node]:
        near, far = (self.target, self.source) if upstream else (self.source, self.target)
        why = Evidence.DECLARED if self.declared else self.evidence
        return Link(Node(near, near), Node(far, far), not self.declared, why)


def dependencies(*, derivations: bool = False, **among: Sequence[UUID]) -> Iterator[Dependency]:
    """Narrowed by `source`, `target` or `job`."""

    def rows(found: QuerySet[Any], paths: Sequence[str], *more: Any, **only: bool) -> Iterator[Any]:
        path = dict(zip(Dependency._fields, paths, strict=False))
        narrowed = found.filter(**only, **{f"{path[end]}__in": ids for end, ids in among.items()})
        return narrowed.values_list(*paths, *more).iterator()

    def derivation(version: str) -> Combinable:
        return derivation_at(version) if derivations else Value(None, CharField())

    paths = "dataset__group", "run__outputs__dataset__group", "run__job"
    more = "feeds", "run__outputs__dataset", derivation("run__outputs__")
    for *ends, feeds, output, digest in rows(
        Read.objects.all(), paths, *more, run__outputs__is_current=True
    ):
        if why := Read.evidence(feeds, output):
            yield Dependency._make([*ends, why, False, digest])
    paths = "source__dataset__group", "target__dataset__group", "run__job"
    for *ends, by_api, digest in rows(
        Edge.objects.of_versions(),
        paths,
        "declared",
        derivation("target__"),
        target__is_current=True,
    ):
        why = Evidence.DECLARED_LINK if by_api else Evidence.RUN_FOLDER
        yield Dependency._make([*ends, why, False, digest])
    paths = "source__group", "target__group", "job"
    for *facts, digest in rows(Declaration.objects.all(), paths, "evidence", "derivation"):
        yield Dependency._make([*facts, True, digest if derivations else None])


def todays_links(nodes: Sequence[Node], *, upstream: bool) -> Iterator[Link[Node]]:
    """A table that feeds itself is a chain of versions, and no cycle."""
    for each in dependencies_at(nodes, upstream=upstream):
        if each.source != each.target:
            yield each.link(upstream=upstream)


def dependencies_at(
    nodes: Sequence[Node], *, upstream: bool, derivations: bool = False
) -> Iterator[Dependency]:
    for batch in batches(node.dataset for node in nodes):
        among = {"target" if upstream else "source": batch}
        yield from dependencies(derivations=derivations, **among)
