"""Both sides of an entity, or of all that share a correlation id, for a page to draw and list."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from graphs.analysis.folding import Unfolded, unfold
from graphs.models import Entity, EntityEvent, EntityLink
from graphs.selectors.entities import correlated, entities, usually_linked
from graphs.selectors.entity_links import with_provenance
from graphs.selectors.entity_walks import sketch_from
from graphs.selectors.lineage import Direction
from graphs.selectors.projections import Standing, State, standings_of
from lineage_core.errors import NotFound
from lineage_core.wording import count, some

_STARTS = 500
_STARTS_DRAWN = 20
_NAMED = 2


class Side:
    def __init__(self, starts: list[int], direction: Direction) -> None:
        sketch = sketch_from(starts, direction)
        self.direction, self.reached, self.hubs = direction, sketch.reached, sketch.hubs
        self.complete, self._starts = sketch.complete, starts
        self.others = [node for node, depth in self.reached.depth.items() if depth]
        self.link_ids = [int(link.evidence) for link in self.reached.links]
        self.pairs = list(dict.fromkeys((link.near, link.far) for link in self.reached.links))

    def flow_to(self, node: int | None) -> list[tuple[int, int]]:
        """Source and target of each link between a start and this node."""
        path = self._path_to(node)
        return list(pairwise(path[::-1] if self.direction == Direction.UP else path))

    def unfolded(self, opened: Sequence[int], wanted: Iterable[int | None]) -> Unfolded[int]:
        paths = (stop for node in wanted for stop in self._path_to(node))
        pinned = list(dict.fromkeys([*self._starts[:_STARTS_DRAWN], *paths]))
        unfolded = unfold(self._starts[0], self.pairs, opened=opened, pinned=pinned)
        return replace(unfolded, full=unfolded.full or len(self._starts) > _STARTS_DRAWN)

    def _path_to(self, node: int | None) -> list[int]:
        return self.reached.path(node) if node is not None and node in self.reached.depth else []


class Chain:
    def __init__(self, starts: list[Entity], correlation_id: str = "") -> None:
        self.starts, self.correlation_id = starts[:_STARTS], correlation_id
        self.has_every_start = len(starts) <= _STARTS
        nodes = [start.pk for start in self.starts]
        self.up, self.down = self.sides = [Side(nodes, direction) for direction in Direction]
        self.entities = entities().in_bulk([*nodes, *self.up.others, *self.down.others])
        links = EntityLink.objects.in_bulk([*self.up.link_ids, *self.down.link_ids])
        for link in with_provenance(links.values()):
            link.source, link.target = self.entities[link.source_id], self.entities[link.target_id]
        self.links = links

    @classmethod
    def correlated(cls, correlation_id: str) -> "Chain":
        if starts := list(correlated(correlation_id)[: _STARTS + 1]):
            return cls(starts, correlation_id)
        raise NotFound(f"No link or event has the correlation id {correlation_id}.")

    @property
    def complete(self) -> bool:
        return self.has_every_start and self.up.complete and self.down.complete

    @property
    def hubs(self) -> list[tuple[Entity, Direction, int]]:
        found = ((self.entities[n], s.direction, k) for s in self.sides for n, k in s.hubs.items())
        return sorted(found, key=lambda hub: -hub[2])

    @cached_property
    def aggregates(self) -> list[Entity]:
        """Its entities, and those that its events are about. The nearest first."""
        nodes = [*self.up.reached.depth, *self.down.others]
        entities = (self.entities[node] for node in nodes)
        return list(dict.fromkeys(map(aggregate_of, entities)))

    @cached_property
    def standings(self) -> list[Standing]:
        return standings_of(self.aggregates)

    @cached_property
    def mismatches(self) -> list[EntityLink]:
        return [link for link in self.links.values() if link.hash_matches is False]

    @cached_property
    def orphans(self) -> list[Entity]:
        roots = [self.entities[node] for node in self.up.reached.ends]
        types = usually_linked(Entity.objects.filter(type__in={root.type for root in roots}))
        return [root for root in roots if root.type in types and not root.has_source]

    @property
    def summary(self) -> str:
        subject = str(self.starts[0])
        if self.correlation_id:
            covered = count(len(self.starts), "entity")
            extent = covered if self.has_every_start else f"more than {covered}"
            subject = f"Correlation {self.correlation_id} ({extent})"
        sources, uses = self._named(self.up), self._named(self.down)
        clauses = [
            f"{subject} {f'comes from {sources}' if sources else 'has no recorded source'}, "
            f"and leads to {uses or 'nothing that is recorded'}",
            self._of_projections(),
        ]
        if self.mismatches:
            clauses.append(f"hashes disagree at {count(len(self.mismatches), 'step')}")
        return f"{'; '.join(filter(None, clauses))}."

    def _named(self, side: Side) -> str:
        if not side.complete:
            other_starts = len(self.starts) - 1  # A hub's neighbours may be among them.
            sizes = [len(side.others), *(size - other_starts for size in side.hubs.values())]
            return f"at least {count(max(sizes), 'entity')}" if max(sizes) else "too many to follow"
        if len(side.others) > _NAMED:
            return count(len(side.others), "entity")
        return some([str(self.entities[node]) for node in side.others])

    def _of_projections(self) -> str:
        if not self.standings:
            return ""
        worst = self.standings[0]
        if worst.state == State.CURRENT:
            return "no projection has missed a recorded event" if self.complete else ""
        alike = sum(standing.state == worst.state for standing in self.standings) - 1
        return f"{worst}{f' (and {alike:,} more such)' if alike else ''}"


def event_of(entity: Entity) -> EntityEvent | None:
    return getattr(entity, "event", None)


def aggregate_of(entity: Entity) -> Entity:
    event = event_of(entity)
    return (event and event.aggregate) or entity
