"""History with the edges that are only declared. Suspicion follows all, lineage the manual ones."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import Min, QuerySet

from graphs.analysis.reach import Link, Step
from graphs.analysis.spread import Declared, Spread
from graphs.analysis.timeline import NEVER, Reading, Status
from graphs.analysis.versions import Evidence, Feed, Node, VersionGraph
from graphs.models import Declaration, Read, Version
from graphs.selectors.history import START, WORK, StoredHistory
from graphs.selectors.today import dependencies_at
from lineage_core.batches import among, batches


class DeclaredHistory(StoredHistory):
    def __init__(self, followed: QuerySet[Declaration]) -> None:
        self._followed = followed
        self._declared: dict[UUID, list[Declared]] = {}

    def declared_from(self, datasets: Collection[UUID]) -> list[Declared]:
        new = set(datasets).difference(self._declared)
        self._declared |= {dataset: [] for dataset in new}
        for each in _declarations(self._followed.filter(source__group__in=among(new))):
            self._declared[each.source].append(each)
        return [each for dataset in datasets for each in self._declared[dataset]]

    def feeds_from(self, datasets: Collection[UUID], since: datetime) -> Iterator[Feed]:
        """A run possibly read what was declared, unless it speaks of that input itself."""
        yield from super().feeds_from(datasets, since)
        into = defaultdict(list)
        for each in self.declared_from(datasets):
            into[each.target].append(each)
        for batch in batches(into):
            reads = Read.objects.filter(run__outputs__dataset__group__in=batch)
            reported = set(reads.values_list("run__uid", "dataset__group"))
            writes = Version.objects.filter(dataset__group__in=batch, is_copy=False)
            of_run = "run__uid", "run__job", WORK, START, "run__finished_at"
            rows = writes.values_list("dataset__group", "whole", *of_run)
            for group, whole, run, job, work, start, end in rows:
                for each in into[group]:
                    if (run, each.source) not in reported and each.job in (None, job):
                        reading = Reading(work, start, end or NEVER)
                        yield Feed(each.source, reading, Node(group, whole), each.evidence, False)


def step_from_versions(*, upstream: bool) -> Step[Node]:
    """Through what runs did, and across manual flows. Make one for each question."""
    manual = Declaration.objects.filter(evidence=Evidence.MANUAL)
    if not manual.exists():
        graph = VersionGraph(StoredHistory())
        return graph.upstream if upstream else graph.downstream
    if upstream:
        return _step_up()
    history = DeclaredHistory(manual)
    return Spread(VersionGraph(history), history.declared_from, {}).step


def _step_up() -> Step[Node]:
    """Nobody knows which version a person copied, so from there on it takes today's graph."""
    graph, undated = VersionGraph(StoredHistory()), set[Node]()

    def step(nodes: Sequence[Node]) -> Iterator[Link[Node]]:
        yield from graph.upstream(nodes)
        into = defaultdict(list)
        for each in dependencies_at(nodes, upstream=True):
            if each.source != each.target:
                into[each.target].append(each.link(upstream=True))
        for node in nodes:
            for link in into[node.dataset]:
                if link.evidence == Evidence.MANUAL or node in undated:
                    undated.add(link.far)
                    yield link._replace(near=node, certain=False)

    return step


def _declarations(found: QuerySet[Declaration]) -> Iterator[Declared]:
    ends = "source__group", "target__group"
    if edges := list(found.order_by("job").values_list(*ends, "job", "evidence")):
        targets = among({target for _, target, *_ in edges})  # As a subquery, it spoils the plan.
        writes = Version.objects.filter(
            dataset__group__in=targets, status=Status.PUBLISHED, is_copy=False
        )
        by_job = writes.values_list("dataset__group", "run__job").annotate(Min("written_at"))
        # With no job to go by, only a run that reads the source shows that the flow is recorded.
        reading = writes.values_list("dataset__group", "run__reads__dataset__group")
        first = {
            (target, by): at for target, by, at in (*by_job, *reading.annotate(Min("written_at")))
        }
        for source, target, job, evidence in dict.fromkeys(e for e in edges if e[0] != e[1]):
            if evidence == Evidence.MANUAL:  # No run's write stands in for a person's.
                yield Declared(source, target, None, Evidence.MANUAL, None)
            else:
                since = first.get((target, job or source))
                yield Declared(source, target, job, Evidence.DECLARED, since)
