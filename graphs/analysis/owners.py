"""Whom to ask about a stage that has no owner."""

from collections.abc import Iterable
from typing import Literal, TypedDict

from graphs.analysis.reach import Link, along, reach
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
        edges = [edge for stage in self._stages.values() for edge in stage.edges]
        down = [Link(edge.source, edge.target) for edge in edges if edge.source in self._stages]
        up = [Link(link.far, link.near) for link in down]
        self._steps = {"down": along(down), "up": along(up), "away": along(down + up)}

    def nearest(self, stage: Stage) -> NearestOwner | None:
        """On a tie, whoever reads the stage: they are the ones who depend on it."""
        directions: tuple[Direction, ...] = ("down", "up", "away")
        found = (self._nearest(stage, direction) for direction in directions)
        return min(filter(None, found), key=lambda owner: owner["steps"], default=None)

    def _nearest(self, stage: Stage, direction: Direction) -> NearestOwner | None:
        for stage_id, steps in reach([stage.id], self._steps[direction]).depth.items():
            other = self._stages[stage_id]
            if steps and other.owner:
                return NearestOwner(
                    team=other.owner, stage=other.name, steps=steps, direction=direction
                )
        return None
