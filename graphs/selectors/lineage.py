"""What lies upstream or downstream, in today's graph of datasets or from a version."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property, partial
from typing import Any, NamedTuple
from uuid import UUID

from graphs.analysis.reach import Reach, reach
from graphs.analysis.versions import Node, VersionGraph
from graphs.models import Dataset, Version
from graphs.selectors.history import StoredHistory
from graphs.selectors.profiles import Profile, profiles
from graphs.selectors.today import todays_links
from lineage_core.batches import batches

_BEFORE_ALL = datetime.min.replace(tzinfo=UTC)


class Direction(StrEnum):
    UP = "upstream"
    DOWN = "downstream"


class VersionRef(NamedTuple):
    """A walk may reach a great many versions, so it loads little of each."""

    uid: UUID
    namespace: str
    dataset: str
    name: str
    run_id: str
    status: str
    type: str
    written_at: datetime


@dataclass(eq=False)
class Stop:
    node: Node
    profile: Profile
    version: VersionRef | None
    depth: int
    certain: bool
    evidence: str
    via: "Stop | None" = field(default=None, repr=False)

    def __str__(self) -> str:
        return f"{self.name}@{self.version.name}" if self.version else self.name

    @property
    def namespace(self) -> str:
        """As its writer spelled it."""
        return (self.version or self.profile.dataset).namespace

    @property
    def name(self) -> str:
        return self.version.dataset if self.version else self.profile.dataset.name

    @property
    def certainty(self) -> str:
        return certainty(self.certain)

    @property
    def is_source(self) -> bool:
        return self.profile.is_source or bool(self.version and self.version.type == "source")

    @property
    def order(self) -> tuple[object, ...]:
        written_at = self.version.written_at if self.version else _BEFORE_ALL
        return self.depth, self.namespace, self.name, written_at, self.node.id

    @property
    def rank(self) -> tuple[object, ...]:
        return self.profile.rank, not self.certain, self.order


class Lineage:
    def __init__(self, direction: Direction, reached: Reach[Node]) -> None:
        self.direction, self.reached = direction, reached

    @classmethod
    def today(cls, dataset: Dataset, direction: Direction) -> "Lineage":
        return cls.today_of([dataset.group_id], direction)

    @classmethod
    def today_of(
        cls,
        groups: Iterable[UUID],
        direction: Direction,
        depth: int | None = None,
        enough: int | None = None,
    ) -> "Lineage":
        starts = (Node(group, group) for group in groups)
        step = partial(todays_links, upstream=direction == Direction.UP)
        return cls(direction, reach(starts, step, depth, enough=enough))

    @classmethod
    def of_versions(
        cls, versions: Iterable[Version], direction: Direction, depth: int | None = None
    ) -> "Lineage":
        return cls.of_nodes(map(node_of, versions), direction, depth)

    @classmethod
    def of_nodes(
        cls, starts: Iterable[Node], direction: Direction, depth: int | None = None
    ) -> "Lineage":
        graph = VersionGraph(StoredHistory())
        step = graph.upstream if direction == Direction.UP else graph.downstream
        return cls(direction, reach(starts, step, depth))

    @property
    def by_version(self) -> bool:
        return any(not node.is_unrecorded for node in self.reached.depth)

    @property
    def complete(self) -> bool:
        return self.reached.complete

    def results(self, *, ranked: bool) -> Sequence[Any]:
        """What the API lists."""
        return sorted(self.stops, key=lambda stop: stop.rank) if ranked else self.stops

    @cached_property
    def stops(self) -> list[Stop]:
        """Nearest first, without the start. dbt's test outputs show only if they are read."""
        ends = set(self.reached.ends)
        return [
            stop
            for stop in self._stops.values()
            if stop.depth and not (stop.profile.dataset.incidental and stop.node in ends)
        ]

    @property
    def root_sources(self) -> list[Stop]:
        return [stop for stop in self._roots if stop.is_source]

    @property
    def orphan_roots(self) -> list[Stop]:
        """Ends that nobody calls a source: the lineage is broken there, and not clean."""
        return [stop for stop in self._roots if not stop.is_source]

    @cached_property
    def partly_known(self) -> list[Stop]:
        """Written by runs whose producers could not extract all of their lineage."""
        found = Version.objects.filter(run__lineage_is_partial=True)
        ids = set(
            found.values_list("whole", flat=True)
            if self.by_version
            else found.filter(is_current=True).values_list("dataset__group", flat=True)
        )
        return [stop for id_, stop in self._stops.items() if id_ in ids]

    def path(self, stop: Stop) -> list[Stop]:
        """From the start to this stop."""
        return [self._stops[node.id] for node in self.reached.path(stop.node)]

    @cached_property
    def _roots(self) -> list[Stop]:
        ends = {node.id for node in self.reached.ends if self.direction == Direction.UP}
        return [stop for id_, stop in self._stops.items() if id_ in ends]

    @cached_property
    def _stops(self) -> dict[UUID, Stop]:
        """A view that was passed at several times is one stop."""
        depth, certain = self.reached.depth, self.reached.certain.depth
        known = profiles(node.dataset for node in depth)
        versions = version_refs(node.id for node in depth if node.id != node.dataset)
        stops: dict[UUID, Stop] = {}
        for node in sorted(depth, key=lambda node: node not in certain):
            if node.id not in stops:
                link = self.reached.arrivals.get(node)
                facts = depth[node], node in certain, link.evidence if link else ""
                stops[node.id] = Stop(node, known[node.dataset], versions.get(node.id), *facts)
        for stop in stops.values():
            if link := self.reached.arrivals.get(stop.node):
                stop.via = stops[link.near.id]
        return {stop.node.id: stop for stop in sorted(stops.values(), key=lambda stop: stop.order)}


def node_of(version: Version) -> Node:
    return Node(version.dataset.group_id, version.whole_id)


def certainty(certain: bool) -> str:
    return "certain" if certain else "possible"


def version_refs(uids: Iterable[UUID]) -> dict[UUID, VersionRef]:
    names = ("uid", "dataset__namespace", "dataset__name", "name", "run__uid")
    rows = Version.objects.values_list(*names, "status", "type", "written_at")
    return {
        row[0]: VersionRef(*row) for batch in batches(uids) for row in rows.filter(uid__in=batch)
    }
