"""The one walk over a graph, be it of versions, datasets, stages or single records."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from operator import attrgetter
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from lineage_core import limits


class _Node(Hashable, Protocol):
    def __lt__(self, other: Any, /) -> bool: ...


N = TypeVar("N", bound=_Node)

_FAR, _CERTAIN = attrgetter("far"), attrgetter("certain")


class Link(NamedTuple, Generic[N]):
    """An edge as a walk crosses it: `far` is further from the start, whichever way data flows."""

    near: N
    far: N
    certain: bool = True
    evidence: str = ""


Step = Callable[[Sequence[N]], Iterable[Link[N]]]
"""The links that lead on from these nodes. It is called once for each level."""


@dataclass(frozen=True)
class Reach(Generic[N]):
    depth: dict[N, int]
    """Every node reached: nearest first, then in the nodes' own order."""
    links: list[Link[N]]
    unfinished: set[N]
    """Nodes beyond which there may be more, had a limit not stopped the walk."""

    @property
    def complete(self) -> bool:
        return not self.unfinished

    @cached_property
    def ends(self) -> list[N]:
        inner = {link.near for link in self.links} | self.unfinished
        return [node for node in self.depth if node not in inner]

    @cached_property
    def acyclic(self) -> bool:
        sorter: TopologicalSorter[N] = TopologicalSorter()
        for link in self.links:
            sorter.add(link.far, link.near)
        try:
            sorter.prepare()
        except CycleError:
            return False
        return True

    @property
    def certain(self) -> "Reach[N]":
        """The part that is reached over certain links alone."""
        return self._less_doubts or self

    @cached_property
    def _less_doubts(self) -> "Reach[N] | None":
        if all(map(_CERTAIN, self.links)):
            return None
        starts = (node for node, depth in self.depth.items() if not depth)
        return reach(starts, along(link for link in self.links if link.certain))

    @cached_property
    def arrivals(self) -> dict[N, Link[N]]:
        """The last link of the path that explains each node: the shortest of the most certain."""
        return {
            link.far: link
            for part in filter(None, (self, self._less_doubts))
            for link in reversed(part.links)
            if part.depth[link.far]
        }

    def path(self, node: N) -> list[N]:
        """From a start to this node."""
        nodes = [node]
        while link := self.arrivals.get(nodes[-1]):
            nodes.append(link.near)
        return nodes[::-1]


def reach(
    starts: Iterable[N],
    step: Step[N],
    max_depth: int | None = None,
    max_links: int | None = None,
    enough: int | None = None,
) -> Reach[N]:
    """Breadth-first. A level is taken whole or not at all, so a limit cuts the same every time.

    `max_links` takes the place of both usual limits, on links and on steps. No level is begun
    beyond `enough` nodes.
    """
    frontier = sorted(set(starts))
    depth, links = dict.fromkeys(frontier, 0), list[Link[N]]()
    most_links, most_steps = max_links or limits.LINKS_PER_WALK, max_links or limits.STEPS_PER_WALK
    last_level = min(max_depth or most_steps, most_steps)
    while frontier:
        if enough and len(depth) > enough:
            return Reach(depth, links, set(frontier))
        room, level = most_links - len(links), depth[frontier[0]]
        found = list(islice(step(frontier), room + 1))
        if len(found) > room:
            return Reach(depth, links, set(frontier))
        found.sort()
        found.sort(key=_CERTAIN, reverse=True)
        if level == last_level:
            links += (link for link in found if link.far in depth)
            return Reach(depth, links, {link.near for link in found if link.far not in depth})
        links += found
        frontier = sorted(set(map(_FAR, found)).difference(depth))
        depth |= dict.fromkeys(frontier, level + 1)
    return Reach(depth, links, set())


def along(links: Iterable[Link[N]]) -> Step[N]:
    """The step over links that are already at hand."""
    onward = defaultdict(list)
    for link in links:
        onward[link.near].append(link)
    return lambda nodes: (link for node in nodes for link in onward.get(node, ()))
