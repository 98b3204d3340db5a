"""Who reads what is to change, by today's graph: how, by which path, and in which wave."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Exists, OuterRef

from graphs.analysis.columns import ANY
from graphs.analysis.derivations import enclosing
from graphs.analysis.names import id_for
from graphs.analysis.waves import waves
from graphs.models import Criticality, Dataset, Declaration, Job, Read, Version
from graphs.selectors.columns import ColumnLineage, ColumnStop, lineage_of
from graphs.selectors.hops import StoredHops
from graphs.selectors.jobs import job_profiles
from graphs.selectors.lineage import Direction, Lineage, Stop
from graphs.selectors.profiles import load_writers
from lineage_core.batches import batches

S = TypeVar("S", Stop, ColumnStop)

_STEPS_KEPT = 12  # Or a long chain's paths would grow with its square.
_SKIPPED = "…"
_URGENCY = Criticality.values[::-1]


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
    url: str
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
    def order(self) -> tuple[Any, ...]:
        return self.wave or 0, _URGENCY.index(self.criticality), self.name, self.namespace


class Consumers:
    def __init__(self, dataset: Dataset, column: str) -> None:
        self._start = dataset.group_id
        self._subject = f"{dataset}.{column}" if column else str(dataset)
        self.affected = lineage_of(dataset, column, Direction.DOWN)
        self.downstream = Lineage.today(dataset, Direction.DOWN) if column else self.affected

    @property
    def complete(self) -> bool:
        return self.affected.reached.complete and self.downstream.reached.complete

    def in_waves(self, *, furthest_first: bool) -> list[Consumer]:
        found = {each.id: each for each in self._datasets()}
        links = self.affected.reached.links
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
        """Downstream of the dataset, but by column lineage not of the column."""
        if not self.affected.reached.complete:
            return []
        reached = self.affected.reached.depth
        spared = [stop for stop in self.downstream.stops if stop.node not in reached]
        load_writers(stop.profile for stop in spared)
        return [_consumer(stop, Basis.RULED_OUT, _path(stop)) for stop in spared]

    def _datasets(self) -> Iterator[Consumer]:
        lineage, declared = self.affected, self._declared_criticality()
        load_writers(stop.profile for stop in lineage.stops)
        uses = _uses(lineage) if isinstance(lineage, ColumnLineage) else {}
        for stop in lineage.stops:
            if isinstance(lineage, ColumnLineage):
                found = _by_columns(stop, lineage.columns_in(stop))
            else:
                basis = Basis.OBSERVED if stop.certain else Basis.DECLARED
                found = _consumer(stop, basis, _path(stop))
            criticality = _criticality(found.criticality, declared[stop.node.dataset])
            yield replace(found, criticality=criticality, uses=uses.get(stop.node.dataset, {}))

    def _declared_criticality(self) -> defaultdict[UUID, set[str]]:
        found, declared = defaultdict(set), Declaration.objects.exclude(criticality="")
        for batch in batches(node.dataset for node in self.affected.reached.depth):
            rows = declared.filter(source__group__in=batch)
            for target, criticality in rows.values_list("target__group", "criticality"):
                found[target].add(criticality)
        return found

    def _jobs(self, datasets: dict[str, Consumer]) -> list[tuple[Consumer, set[str]]]:
        """Those that read and report no output, such as a service that fills its cache."""
        reads = Read.objects.filter(
            ~Exists(Version.objects.filter(run__job=OuterRef("run__job"))),
            run__job__incidental=False,
            run__assertions=None,
            run__children=None,
        ).values_list("run__job", "dataset__group")
        read = defaultdict(set)
        for batch in batches([self._start, *map(UUID, datasets)]):
            for job, group in reads.filter(dataset__group__in=batch).distinct():
                read[job].add(str(group))
        found = []
        for each in job_profiles(Job.objects.in_bulk(read).values()) if read else ():
            job, inputs = each.job, read[each.job.pk]
            if str(self._start) in inputs:
                depth, path = 0, [self._subject]
            else:
                depth, path = min((datasets[id_].depth, datasets[id_].path) for id_ in inputs)
            consumer = Consumer(
                id=str(id_for("job", *job.full_name)),  # A job may have a dataset's name.
                namespace=job.namespace,
                name=job.name,
                url=job.get_absolute_url(),
                kind="job",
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


def _consumer(stop: Stop, basis: Basis, path: list[str]) -> Consumer:
    profile = stop.profile
    return Consumer(
        id=str(stop.node.dataset),
        namespace=stop.namespace,
        name=stop.name,
        url=profile.dataset.get_absolute_url(),
        kind=profile.kind,
        type=profile.type,
        owner=profile.owner.team if profile.owner else "",
        criticality=profile.criticality,
        basis=basis,
        depth=stop.depth,
        path=path,
    )


def _by_columns(stop: Stop, columns: list[ColumnStop]) -> Consumer:
    """The surest of its columns speaks for it."""
    best = min(columns, key=lambda each: (not each.is_known, not each.certain, each.depth))
    known = Basis.OBSERVED if best.certain else Basis.DECLARED
    found = _consumer(stop, known if best.is_known else Basis.POSSIBLE, _path(best))
    return replace(found, columns=sorted({each.column for each in columns}))


def _path(end: S) -> list[str]:
    """The last steps, from the start where it is near enough."""
    steps = [end]
    while (via := steps[-1].via) and len(steps) <= _STEPS_KEPT:
        steps.append(via)
    return [_SKIPPED] * bool(via) + [str(step) for step in reversed(steps)]


def _criticality(own: str, declared: Iterable[str]) -> str:
    """The highest that anybody has stated. Medium is also what a dataset has when nobody did."""
    stated = {*declared, *{own} - {Criticality.MEDIUM.value}}
    return min(stated, key=_URGENCY.index, default=own)


def _uses(lineage: ColumnLineage) -> dict[UUID, dict[str, list[str]]]:
    """From every edge that leaves an affected column, and not only from those on the paths."""
    walk, found = lineage.walk, defaultdict[UUID, dict[str, set[str]]](lambda: defaultdict(set))
    affected = {
        node: {walk.name(n).casefold() for n in numbers if n in walk.known.depth}
        for node, numbers in walk.by_table.items()
    }
    around = {node: set().union(*map(enclosing, names)) for node, names in affected.items()}
    for link, derivation, sources in StoredHops(upstream=False).today(list(affected)):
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
