"""Who owns a stage or a dataset."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from graphs.analysis.names import Name, Pattern


class Level(StrEnum):
    STAGE = "stage"
    DATASET = "dataset"
    NAMESPACE = "namespace"


class Owner(NamedTuple):
    team: str
    level: Level


class Claims:
    def __init__(self, claims: Iterable[tuple[Pattern, Owner]]) -> None:
        self._claims = sorted(claims, key=lambda claim: (claim[0].precision, claim), reverse=True)

    def owner(
        self,
        *,
        jobs: Sequence[Name] = (),
        stated_on_job: str = "",
        datasets: Sequence[Name] = (),
        stated_on_dataset: str = "",
    ) -> Owner | None:
        """At each level, a team's own claim outranks what a pipeline states."""
        levels = [
            (Level.STAGE, jobs, stated_on_job),
            (Level.DATASET, datasets, stated_on_dataset),
            (Level.NAMESPACE, datasets, ""),
            (Level.NAMESPACE, jobs, ""),
        ]
        for level, names, stated in levels:
            for pattern, owner in self._claims:
                if owner.level == level and any(map(pattern.matches, names)):
                    return owner
            if stated:
                return Owner(stated, level)
        return None
