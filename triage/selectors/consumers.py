"""Who reads what is to change, by today's graph: how, by which path, and in which wave."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.urls import reverse

from graphs.analysis.columns import ANY, ColumnWalk, Hop
from graphs.analysis.derivations import enclosing
from graphs.analysis.names import id_for
from graphs.analysis.reach import Link, reach
from graphs.analysis.versions import Node
from graphs.analysis.waves import waves
from graphs.models import Criticality, Dataset, Job, Read, Run, Version
from graphs.selectors.columns import ColumnLineage, ColumnStop
from graphs.selectors.hops import StoredHops
from graphs.selectors.jobs import job_profiles
from graphs.selectors.lineage import Direction, Lineage, Stop
from graphs.selectors.profiles import URGENCY, load_writers
from graphs.selectors.storage import runs_among
from graphs.selectors.today import todays_links
from lineage_core.batches import among

S = TypeVar("S", Stop, ColumnStop)

JOB = "job"
"""The kind of a consumer that is no dataset."""

_STEPS_KEPT = 12  # Or a long chain's paths would grow with its square.
_SKIPPED = "…"


class Basis(StrEnum):
    """Why it is, or is not, taken for a consumer."""

    OBSERVED = "observed"
    DECLARED = "declared"
    POSSIBLE = "possible"
    RULED_OUT = "ruled_out"


@dataclass(frozen=True)
class Consumer:
    """Plain values, since plans store them."""

    id: str
    namespace: str
    name: str
    kind: str
    type: str
    owner: str
    criticality: str
    basis: str
    depth: int
    path: list[str]
    columns: list[str] = field(default_factory=list)
    """Those of its own that are affected. `ANY` is among them if any may be."""
    uses: dict[str, list[str]] = field(default_factory=dict)
    """For each kind of edge, the affected columns that it reads so."""
    wave: int | None = None
    in_cycle: bool = False

    @property
    def url(self) -> str:
        page = "job" if self.kind == JOB else "dataset"
        return reverse(page, args=[id_for(self.namespace, self.name)])

    @property
    def order(self) -> tuple[Any, ...]:
        return self.wave or 0, URGENCY.index(self.criticality), self.name, self.namespace


class Consumers:
    def __init__(self, dataset: Dataset, column: str) -> None:
        self._start = start = Node(dataset.group_id, dataset.group_id)
        self._subject = f"{dataset}.{column}" if column else str(dataset)
        self._stored, self._hops = StoredHops(upstream=False), list[Hop]()
        self._affected = (
            ColumnLineage(Direction.DOWN, ColumnWalk([(start, column)], self._kept, upstream=False))
            if column
            else Lineage.today(dataset, Direction.DOWN)
        )

    @property
    def complete(self) -> bool:
        return self._affected.reached.complete

    def in_waves(self, *, furthest_first: bool) -> list[Consumer]:
        found = {each.id: each for each in self._datasets()}
        links = self._affected.reached.links
        flows = {(str(link.near.dataset), str(link.far.dataset)) for link in links}
        for job, read in self._jobs(found):
            found[job.id] = job
            flows.update((each, job.id) for each in read)
        ordered = waves(list(found), ((b, a) for a, b in flows) if furthest_first else flows)
        placed = (
            replace(found[id_], wave=wave, in_cycle=len(together) > 1)
            for wave, together in ordered
            for id_ in together
        )
        return sorted(placed, key=lambda each: each.order)

    def ruled_out(self) -> list[Consumer]:
        """Downstream of the dataset, but not of the column. Paths start at what is affected."""
        affected = self._affected.reached.depth

        def step(nodes: Sequence[Node]) -> Iterator[Link[Node]]:
            return (
                each for each in todays_links(nodes, upstream=False) if each.far not in affected
            )

        exits = (link.near for link, *_ in self._hops if link.far not in affected)
        spared = Lineage(Direction.DOWN, reach(exits, step)).stops if self.complete else []
        load_writers(stop.profile for stop in spared)
        return [_consumer(stop, Basis.RULED_OUT, _path(stop)) for stop in spared]

    def _kept(self, nodes: Sequence[Node]) -> list[Hop]:
        """The walk's hops also tell how each consumer reads, and where the column's trail ends."""
        found = list(self._stored.today(nodes))
        self._hops += found
        return found

    def _datasets(self) -> Iterator[Consumer]:
        lineage = self._affected
        load_writers(stop.profile for stop in lineage.stops)
        if not isinstance(lineage, ColumnLineage):
            for stop in lineage.stops:
                yield _consumer(stop, _known(stop), _path(stop))
            return
        uses = _uses(lineage.walk, self._hops)
        for stop in lineage.stops:
            columns = lineage.columns_in(stop)
            surest = min(columns, key=lambda c: (not c.is_known, not c.certain, c.depth))
            yield _consumer(
                stop,
                _known(surest) if surest.is_known else Basis.POSSIBLE,
                _path(surest),
                columns=sorted({each.column for each in columns}),
                uses=uses.get(stop.node.dataset, {}),
            )

    def _jobs(self, datasets: dict[str, Consumer]) -> list[tuple[Consumer, set[str]]]:
        """Those that read and report no output, such as a service that fills its cache."""
        groups = among([self._start.dataset, *map(UUID, datasets)])
        reads = Read.objects.filter(dataset__group__in=groups, run__outputs=None)
        blank = Run.objects.filter(
            runs_among(set(reads.values_list("run", flat=True))),
            ~Exists(Version.objects.filter(run__job=OuterRef("job"))),
            job__incidental=False,
            assertions=None,
            children=None,
            reads__dataset__group__in=groups,
        )
        read = defaultdict(set)
        for pk, group in blank.values_list("job", "reads__dataset__group").distinct():
            read[pk].add(str(group))
        found = []
        for each in job_profiles(Job.objects.in_bulk(read).values()) if read else ():
            job, inputs = each.job, read[each.job.pk]
            if str(self._start.dataset) in inputs:
                depth, path = 0, [self._subject]
            else:
                depth, path = min((datasets[id_].depth, datasets[id_].path) for id_ in inputs)
            consumer = Consumer(
                id=str(id_for(JOB, *job.full_name)),  # A job may have a dataset's name.
                namespace=job.namespace,
                name=job.name,
                kind=JOB,
                type="",
                owner=each.owner.team if each.owner else "",
                criticality=Criticality.MEDIUM.value,
                basis=Basis.POSSIBLE,
                depth=depth + 1,
                path=[*path, job.name],
                columns=[ANY],
            )
            found.append((consumer, inputs))
        return found


def _consumer(stop: Stop, basis: Basis, path: list[str], **more: Any) -> Consumer:
    profile = stop.profile
    return Consumer(
        id=str(stop.node.dataset),
        namespace=stop.namespace,
        name=stop.name,
        kind=profile.kind,
        type=profile.type,
        owner=profile.owner.team if profile.owner else "",
        criticality=profile.criticality,
        basis=basis,
        depth=stop.depth,
        path=path,
        **more,
    )


def _known(stop: Stop | ColumnStop) -> Basis:
    return Basis.OBSERVED if stop.certain else Basis.DECLARED


def _path(end: S) -> list[str]:
    """The last steps, from the start where it is near enough."""
    steps = [end]
    while (via := steps[-1].via) and len(steps) <= _STEPS_KEPT:
        steps.append(via)
    return [_SKIPPED] * bool(via) + [str(step) for step in reversed(steps)]


def _uses(walk: ColumnWalk, hops: Iterable[Hop]) -> dict[UUID, dict[str, list[str]]]:
    """From every edge that leaves an affected column, and not only from those on the paths."""
    found = defaultdict[UUID, dict[str, set[str]]](lambda: defaultdict(set))
    affected = {
        node: {walk.name(n).casefold() for n in numbers if n in walk.known.depth}
        for node, numbers in walk.by_table.items()
    }
    around = {node: set().union(*map(enclosing, names)) for node, names in affected.items()}
    for link, derivation, sources in hops:
        if derivation is None or link.near == link.far:
            continue
        names, structures = affected[link.near], around[link.near]
        for source in sources:
            for column, _, how in derivation.inputs.get(source, ()):
                name = column.casefold()
                if name in names or name in structures or not names.isdisjoint(enclosing(name)):
                    for kind in derivation.hows[how].kinds or ("direct",):
                        found[link.far.dataset][kind].add(f"{source.name}.{column}")
    return {
        group: {kind: sorted(columns) for kind, columns in sorted(kinds.items())}
        for group, kinds in found.items()
    }
