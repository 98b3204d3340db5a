"""Both sides of a dataset or version, gathered by dataset, for the explorer to draw and list."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from backtrail._columns.graph import How
from graphs.analysis.folding import Unfolded, unfold
from graphs.analysis.reach import Link
from graphs.analysis.versions import Evidence
from graphs.models import Dataset, Version
from graphs.selectors.columns import ColumnLineage, ColumnStop, lineage_of
from graphs.selectors.lineage import Direction, Lineage, Stop
from graphs.selectors.profiles import Profile, load_writers

ENOUGH = 1_000  # Each click walks again, and a hub may feed much of the estate.

Field = tuple[UUID, str]
"""A dataset, and the name of one of its columns in lower case."""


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

    @cached_property
    def others(self) -> list[Place]:
        return [place for dataset, place in self.places.items() if dataset != self._focus]

    @property
    def is_cut(self) -> bool:
        return not self.lineage.reached.complete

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
    def manual_links(self) -> set[tuple[UUID, UUID]]:
        manual = (link for link in self.lineage.reached.links if link.evidence == Evidence.MANUAL)
        return {(link.near.dataset, link.far.dataset) for link in manual}

    @cached_property
    def columns(self) -> dict[UUID, dict[str, ColumnStop]]:
        """In the walk of a column: those reached in each dataset, by their names in lower case."""
        found: dict[UUID, dict[str, ColumnStop]] = {}
        if isinstance(self.lineage, ColumnLineage):
            for column in self.lineage.reached_columns:
                named = found.setdefault(column.stop.node.dataset, {})
                named.setdefault(column.column.casefold(), column)
        return found

    @property
    def column_count(self) -> int:
        known = (column for named in self.columns.values() for column in named.values())
        return sum(bool(column.depth and column.is_known) for column in known)

    @cached_property
    def unknown(self) -> list[Profile]:
        return _profiles(self.lineage.unknown) if isinstance(self.lineage, ColumnLineage) else []

    def column_links(self, among: Container[Field]) -> Iterator[tuple[Field, Field, str]]:
        """Source, target, and what passes between them."""
        if not isinstance(self.lineage, ColumnLineage):
            return
        walk, seen = self.lineage.walk, set()
        drawn = {
            column: field
            for node, columns in walk.by_table.items()
            for column in columns
            if (field := (node.dataset, walk.name(column).casefold())) in among
        }
        for link in walk.links_from(drawn):
            near, far = drawn[link.near], drawn.get(link.far)
            if far and (near, far) not in seen:
                seen.add((near, far))
                ends = (far, near) if self.direction == Direction.UP else (near, far)
                yield *ends, _passing(link, walk.how(link))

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


def _passing(link: Link[int], how: How | None) -> str:
    if link.evidence == Evidence.MANUAL:
        return "manual"
    if not link.certain:
        return "unlinked"
    return "" if how is None else "masked" if how.masks else "" if how.is_direct else "indirect"


def sides_of(dataset: Dataset, version: Version | None, column: str, *, whole: bool) -> list[Side]:
    """Upstream, then downstream. Unless they are wanted whole, large ones stop early."""
    start, enough = [version] if version else dataset, None if whole else ENOUGH
    lineages = (lineage_of(start, column, way, enough=enough) for way in Direction)
    return [Side(lineage, dataset.group_id) for lineage in lineages]
