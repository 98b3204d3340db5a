"""The graph of datasets over all time: a copy outlasts the code that made it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import F, Q, QuerySet

from graphs.analysis.columns import Hop
from graphs.analysis.reach import Link
from graphs.analysis.sensitive import FORMER
from graphs.analysis.timeline import Status
from graphs.analysis.versions import Evidence, Node
from graphs.models import Dataset, Declaration, Document, Edge, Read, Version
from graphs.selectors.derivations import derivation_at, derivations
from lineage_core.batches import batches


class _Flow(NamedTuple):
    source: UUID
    target: UUID
    derivation: str | None
    is_current: bool
    is_published: bool


class EveryHop:
    """Remembers what it has read, so make one for each question."""

    def __init__(self) -> None:
        self.columns: dict[UUID, set[str]] = defaultdict(set)
        """All that each group of aliases ever had, in folded case. None, if none is known."""
        self.names: dict[UUID, list[Dataset]] = defaultdict(list)

    def __call__(self, nodes: Sequence[Node], upstream: bool) -> Iterator[Hop]:
        groups = [node.dataset for node in nodes]
        flows = {flow for batch in batches(groups) for flow in _flows(batch, upstream=upstream)}
        self.load({*groups, *(end for flow in flows for end in flow[:2])})
        made = derivations(flow.derivation for flow in flows if flow.derivation)
        # A declaration, or a run that is under way or has failed, seldom tells of its columns.
        described = {flow[:2] for flow in flows if flow.derivation}
        told = {f[:3] for f in flows if f.derivation or f.is_published or f[:2] not in described}
        current = {flow[:3] for flow in flows if flow.is_current}
        for source, target, digest in sorted(told, key=str):
            near, far = (target, source) if upstream else (source, target)
            why = "" if (source, target, digest) in current else FORMER
            link = Link(Node(near, near), Node(far, far), evidence=why)
            names = [dataset.full_name for dataset in self.names[source]]
            yield Hop(link, made[digest] if digest else None, names)

    def load(self, groups: Iterable[UUID]) -> None:
        schemas = set[tuple[UUID, str]]()
        for batch in batches(set(groups) - self.names.keys()):
            for dataset in Dataset.objects.filter(group__in=batch).order_by("pk"):
                self.names[dataset.group_id].append(dataset)
                if digest := dataset.stated.get("schema"):
                    schemas.add((dataset.group_id, digest))
            written = Version.objects.filter(dataset__group__in=batch).exclude(schema=None)
            schemas.update(written.values_list("dataset__group", "schema").distinct())
        documents = Document.objects.in_bulk({digest for _, digest in schemas})
        for group, digest in schemas:
            self.columns[group].update(c["name"].casefold() for c in documents[digest].content)


def _into(found: QuerySet[Any], source: str, version: str, *more: str) -> QuerySet[Any]:
    """Each distinct flow once, however many runs repeat it."""
    ends = found.annotate(up=F(f"{source}__group"), down=F(f"{version}dataset__group"))
    facts = derivation_at(version), f"{version}is_current", f"{version}status"
    flows: QuerySet[Any] = ends.filter(down__isnull=False).values_list("up", "down", *facts, *more)
    return flows.distinct()


# Made once: that takes longer than running them.
_READS = _into(Read.objects.all(), "dataset", "run__outputs__", "feeds", "run__outputs__dataset")
_EDGES = _into(Edge.objects.all(), "source__dataset", "target__")
# Another edge goes around a stage's intermediate rows, and tells more of what the stage holds.
_EDGES_DOWN = _EDGES.exclude(joins=Edge.Joins.ROWS, target__rows__part_of="")
_DECLARED = Declaration.objects.annotate(up=F("source__group"), down=F("target__group"))


def _flows(groups: list[UUID], *, upstream: bool) -> Iterator[_Flow]:
    near = Q(down__in=groups) if upstream else Q(up__in=groups)
    found = [row[:-2] for row in _READS.filter(near) if Read.evidence(*row[-2:])]
    found += (_EDGES if upstream else _EDGES_DOWN).filter(near)
    yield from (_Flow._make([*facts, status == Status.PUBLISHED]) for *facts, status in found)
    for *flow, why in _DECLARED.filter(near).values_list("up", "down", "derivation", "evidence"):
        # A manual copy is taken as made, whatever a job between the same two tables masks.
        yield _Flow._make([*flow, True, why == Evidence.MANUAL])
