"""Who owns a stage or a dataset."""

from collections import defaultdict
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


_Claim = tuple[Pattern, Owner]


class Claims:
    def __init__(self, claims: Iterable[_Claim]) -> None:
        # There may be thousands: whole names are looked up, and patterns sifted by namespace.
        self._whole = defaultdict[tuple[Level, str], list[_Claim]](list)
        self._patterns = defaultdict[Level, list[_Claim]](list)
        self._sifted: dict[tuple[Level, frozenset[str]], list[_Claim]] = {}
        for pattern, owner in claims:
            if "*" in pattern.name:
                self._patterns[owner.level].append((pattern, owner))
            else:
                self._whole[owner.level, pattern.name].append((pattern, owner))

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

    def _candidates(self, level: Level, names: Sequence[Name]) -> list[_Claim]:
        whole = (claim for each in names for claim in self._whole.get((level, each.name), ()))
        spaces = frozenset(each.namespace for each in names)
        if (level, spaces) not in self._sifted:
            self._sifted[level, spaces] = _ranked(
                (pattern, owner)
                for pattern, owner in self._patterns[level]
                if any(Pattern(pattern.namespace, "*").matches(Name(each, "")) for each in spaces)
            )
        return _ranked(whole) + self._sifted[level, spaces]


def _ranked(claims: Iterable[_Claim]) -> list[_Claim]:
    return sorted(claims, key=lambda claim: (claim[0].precision, claim), reverse=True)
