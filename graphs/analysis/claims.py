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
        # By level and whole name, of which there may be thousands. Patterns come under "*".
        self._claims = dict[tuple[Level, str], list[tuple[Pattern, Owner]]]()
        for pattern, owner in sorted(claims, key=_precedence, reverse=True):
            name = "*" if "*" in pattern.name else pattern.name
            self._claims.setdefault((owner.level, name), []).append((pattern, owner))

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
            for pattern, owner in self._candidates(level, names):
                if any(map(pattern.matches, names)):
                    return owner
            if stated:
                return Owner(stated, level)
        return None

    def _candidates(self, level: Level, names: Sequence[Name]) -> list[tuple[Pattern, Owner]]:
        whole = (claim for each in names for claim in self._claims.get((level, each.name), ()))
        return sorted(whole, key=_precedence, reverse=True) + self._claims.get((level, "*"), [])


def _precedence(claim: tuple[Pattern, Owner]) -> tuple[object, ...]:
    return claim[0].precision, claim
