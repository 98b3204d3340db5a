"""Whom to ask about a stage or dataset that has no owner."""

from collections.abc import Iterable, Mapping
from typing import Generic, Literal, TypedDict

from graphs.analysis.reach import Link, N, Reach, along, reach
from graphs.analysis.record import Stage

Direction = Literal["down", "up", "away"]


class NearestOwner(TypedDict):
    team: str
    stage: str
    steps: int
    direction: Direction


class Owners(Generic[N]):
    def __init__(self, owned: Mapping[N, tuple[str, str]], flows: Iterable[tuple[N, N]]) -> None:
        """`owned` gives a node's team and name, and `flows` run from producer to consumer."""
        down = [Link(source, target) for source, target in flows]
        up = [Link(link.far, link.near) for link in down]
        self._owned = owned
        # Each walk starts from all the owners, and so runs against the direction that it names.
        self._walks: dict[Direction, Reach[N]] = {
            "down": reach(owned, along(up)),
            "up": reach(owned, along(down)),
            "away": reach(owned, along(down + up)),
        }

    def nearest(self, node: N) -> NearestOwner | None:
        """On a tie, whoever reads it: they are the ones who depend on it."""
        steps = {way: walk.depth[node] for way, walk in self._walks.items() if node in walk.depth}
        if not steps:
            return None
        direction = min(steps, key=steps.__getitem__)
        team, name = self._owned[self._walks[direction].path(node)[0]]
        return NearestOwner(team=team, stage=name, steps=steps[direction], direction=direction)


def owners_of(stages: Iterable[Stage]) -> Owners[int]:
    known = {stage.id: stage for stage in stages}
    edges = (edge for stage in known.values() for edge in stage.edges if edge.source in known)
    return Owners(
        {stage.id: (stage.owner, stage.name) for stage in known.values() if stage.owner},
        ((edge.source, edge.target) for edge in edges),
    )
