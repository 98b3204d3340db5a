"""Whom to ask about a stage that has no owner."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, TypedDict

from graphs.analysis.record import Stage

Direction = Literal["down", "up", "away"]


class NearestOwner(TypedDict):
    team: str
    stage: str
    steps: int
    direction: Direction


class Owners:
    def __init__(self, stages: Iterable[Stage]) -> None:
        self._stages = {stage.id: stage for stage in stages}
        self._neighbours: dict[Direction, dict[int, set[int]]] = defaultdict(
            lambda: defaultdict(set)
        )
        for edge in (edge for stage in self._stages.values() for edge in stage.edges):
            if edge.source in self._stages:
                self._neighbours["down"][edge.source].add(edge.target)
                self._neighbours["up"][edge.target].add(edge.source)
                self._neighbours["away"][edge.source].add(edge.target)
                self._neighbours["away"][edge.target].add(edge.source)

    def nearest(self, stage: Stage) -> NearestOwner | None:
        """On a tie, whoever reads the stage: they are the ones who depend on it."""
        directions: tuple[Direction, ...] = ("down", "up", "away")
        found = (self._nearest(stage, direction) for direction in directions)
        return min(filter(None, found), key=lambda owner: owner["steps"], default=None)

    def _nearest(self, stage: Stage, direction: Direction) -> NearestOwner | None:
        for steps, stage_id in breadth_first(stage.id, self._neighbours[direction]):
            other = self._stages[stage_id]
            if other.owner:
                return NearestOwner(
                    team=other.owner, stage=other.name, steps=steps, direction=direction
                )
        return None


def breadth_first(start: int, neighbours: Mapping[int, set[int]]) -> Iterator[tuple[int, int]]:
    """Each node that can be reached, with its distance: nearest first, then by id."""
    seen, frontier, steps = {start}, {start}, 0
    while frontier := {n for node in frontier for n in neighbours.get(node, ())} - seen:
        seen |= frontier
        steps += 1
        yield from ((steps, node) for node in sorted(frontier))
