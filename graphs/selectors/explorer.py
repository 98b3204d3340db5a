"""Both sides of a dataset or version, gathered by dataset, for the explorer to draw and list."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from graphs.analysis.folding import Unfolded, unfold
from graphs.models import Dataset, Version
from graphs.selectors.lineage import Direction, Lineage, Stop
from graphs.selectors.profiles import Profile, load_writers


@dataclass(frozen=True)
class Place:
    """A dataset, and those of its versions that the walk reached."""

    stops: list[Stop]
    """The one that best explains it first."""

    @property
    def best(self) -> Stop:
        return self.stops[0]

    @property
    def profile(self) -> Profile:
        return self.best.profile

    @property
    def text(self) -> str:
        """What a search looks through."""
        names = (part for dataset in self.profile.names for part in dataset.full_name)
        return " ".join([*names, self.profile.owner.team if self.profile.owner else ""]).casefold()

    @property
    def versions(self) -> list[Stop]:
        """The newest first."""
        known = [stop for stop in self.stops if stop.version]
        return sorted(known, key=lambda stop: stop.order[3:], reverse=True)


class Side:
    def __init__(self, lineage: Lineage, focus: UUID) -> None:
        self.lineage, self.direction, self._focus = lineage, lineage.direction, focus

    @cached_property
    def places(self) -> dict[UUID, Place]:
        """Ranked. The focus is among them if the walk comes back to it."""
        stops = defaultdict(list)
        for stop in sorted(self.lineage.stops, key=lambda stop: stop.rank):
            stops[stop.node.dataset].append(stop)
        return {dataset: Place(found) for dataset, found in stops.items()}

    @property
    def others(self) -> list[Place]:
        return [place for dataset, place in self.places.items() if dataset != self._focus]

    @cached_property
    def links(self) -> dict[tuple[UUID, UUID], bool]:
        """Between datasets, near end first, each with whether any link between them is certain."""
        found: dict[tuple[UUID, UUID], bool] = defaultdict(bool)
        for link in self.lineage.reached.links:
            near, far = link.near.dataset, link.far.dataset
            if near != far and (far in self.places or far == self._focus):
                found[near, far] |= link.certain
        return found

    @cached_property
    def orphan_roots(self) -> list[Profile]:
        return _profiles(stop for stop in self.lineage.orphan_roots if not self._is_early(stop))

    @cached_property
    def read_too_early(self) -> list[Profile]:
        """Orphan roots only because they were read before their first recorded write."""
        return _profiles(filter(self._is_early, self.lineage.orphan_roots))

    @cached_property
    def root_sources(self) -> list[Profile]:
        return _profiles(self.lineage.root_sources)

    def _is_early(self, stop: Stop) -> bool:
        return bool(self.lineage.by_version and not stop.version and stop.profile.is_written)

    def matching(self, q: str) -> list[Place]:
        words = q.casefold().split()
        if words:
            load_writers(place.profile for place in self.others)
        return [place for place in self.others if all(word in place.text for word in words)]

    def flow_to(self, dataset: UUID | None) -> list[Stop]:
        """The path between the focus and a dataset, in the direction that the data flows."""
        place = self.places.get(dataset) if dataset else None
        path = self.lineage.path(place.best) if place else []
        return path[::-1] if self.direction == Direction.UP else path

    def unfolded(self, opened: Sequence[UUID], selected: UUID | None) -> Unfolded[UUID]:
        ranks = {dataset: rank for rank, dataset in enumerate(self.places)}
        ranked = sorted(self.links, key=lambda ends: ranks.get(ends[1], -1))
        shown = [stop.node.dataset for stop in self.flow_to(selected)]
        return unfold(self._focus, ranked, opened=opened, pinned=[d for d in shown if d in ranks])


def _profiles(stops: Iterable[Stop]) -> list[Profile]:
    return list({stop.node.dataset: stop.profile for stop in stops}.values())


def sides_of(dataset: Dataset, version: Version | None) -> list[Side]:
    """Upstream, then downstream."""
    walks = (
        Lineage.of_versions([version], d) if version else Lineage.today(dataset, d)
        for d in Direction
    )
    return [Side(lineage, dataset.group_id) for lineage in walks]
