"""Decides which lookups become intermediate stages.

A lookup is normally passed through, which gives direct links. One that finds many rows for each of
many rows would multiply the two, so it becomes a stage. That is decided from the query and never
from the data, so that two runs have the same stages.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

from backtrail._sql.rewriting.carriers import Carrier, Lookup
from backtrail._sql.tables import Table


@dataclass(frozen=True)
class Route:
    """The carriers on the way from a stage to one of its inputs."""

    hops: tuple[Carrier, ...]

    @property
    def target(self) -> Table | Lookup:
        return self.hops[-1].target

    @property
    def superset(self) -> str | None:
        return next((hop.superset for hop in self.hops if hop.superset), None)


def all_routes(carriers: Sequence[Carrier]) -> dict[Lookup | None, list[Route]]:
    """For the user's stage, None, and then for each intermediate after all that lead to it."""
    routes: dict[Lookup | None, list[Route]] = {}
    order = TopologicalSorter[Lookup | None]({None: []})
    waiting: list[Lookup | None] = [None]
    for stage in waiting:
        routes[stage] = list(_routes(stage.carriers if stage else carriers))
        for route in routes[stage]:
            if isinstance(route.target, Lookup):
                order.add(route.target, stage)
                if route.target not in waiting:
                    waiting.append(route.target)
    return {stage: routes[stage] for stage in order.static_order()}


def stage_names(parts: Iterable[Lookup]) -> dict[Lookup, str]:
    seen = Counter[str]()
    names = {}
    for part in parts:
        seen[part.label] += 1
        names[part] = f"{part.label} {seen[part.label]}" if seen[part.label] > 1 else part.label
    return names


def _routes(carriers: Iterable[Carrier], before: tuple[Carrier, ...] = ()) -> Iterator[Route]:
    for carrier in carriers:
        hops, target = (*before, carrier), carrier.target
        if isinstance(target, Table):
            yield Route(hops)
        elif not target.expands or not any(hop.shared for hop in hops):
            yield from _routes(target.carriers, hops)
        elif any(_routes(target.carriers)):
            yield Route(hops)
