"""Whether each projection has kept up with the events of an aggregate."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from django.db.models import QuerySet

from graphs.models import Checkpoint, Entity, EntityEvent, Projection
from lineage_core.wording import count

_LISTED = 20


class State(StrEnum):
    """The worst first."""

    BEHIND = "behind"
    UNKNOWN = "unknown"
    CURRENT = "current"


class Happening(NamedTuple):
    """An event, as lightly as it can be read: one aggregate may have a great many."""

    aggregate_version: int
    id: str
    name: str
    at: datetime


@dataclass(frozen=True)
class Standing:
    projection: Projection
    aggregate: Entity
    checkpoint: Checkpoint | None
    events: list[Happening]
    """All of the aggregate's, the oldest first."""

    @cached_property
    def missed(self) -> list[Happening]:
        handles = self.projection.handles
        return [event for event in self._later if not handles or event.name in handles]

    @cached_property
    def ignored(self) -> list[str]:
        """The names of the later events that it says it does not handle."""
        return sorted({event.name for event in self._later} - {each.name for each in self.missed})

    @cached_property
    def _later(self) -> list[Happening]:
        applied = self.checkpoint
        return [
            e for e in self.events if applied and e.aggregate_version > applied.aggregate_version
        ]

    @property
    def missed_count(self) -> int:
        return len(self.missed)

    @property
    def first_missed(self) -> list[Happening]:
        return self.missed[:_LISTED]

    @cached_property
    def doubt(self) -> str:
        """Why the record cannot show that it has missed nothing."""
        if not self.checkpoint:
            return "it has never reported on this record"
        applied, version = self.checkpoint.event_id, self.checkpoint.aggregate_version
        since = [event for event in self.events if event.aggregate_version >= version]
        if not since or since[0].aggregate_version != version:
            return f"it applied version {version}, and no event is recorded for that"
        if since[0].id != applied:
            return f"it applied {applied} as version {version}, but that is {since[0].id}"
        for expected, event in enumerate(since, version):
            if event.aggregate_version != expected:
                return f"no event is recorded for version {expected}"
        if self.ignored and since[0].name not in self.projection.handles:
            return f"it applied {since[0].name}, which is not among the events that it handles"
        return ""

    @property
    def state(self) -> State:
        return State.BEHIND if self.missed else State.UNKNOWN if self.doubt else State.CURRENT

    def __str__(self) -> str:
        name, aggregate = self.projection.name, self.aggregate
        if self.missed:
            first, later = self.missed[0], len(self.missed) - 1
            more = f" and {count(later, 'later event')}" if later else ""
            version = f"version {first.aggregate_version} of {aggregate}"
            return f"{name} has missed {first.name} ({version}){more}"
        if self.doubt:
            return f"whether {name} has missed an event of {aggregate} is not known: {self.doubt}"
        return f"{name} has missed no recorded event of {aggregate}"


def standings_of(aggregates: Collection[Entity]) -> list[Standing]:
    """Of each projection that follows their types, whether or not it reported. The worst first."""
    following = defaultdict(list)
    types = {aggregate.type for aggregate in aggregates}
    for projection in Projection.objects.filter(aggregate_type__in=types).order_by("name"):
        following[projection.aggregate_type].append(projection)
    followed = [aggregate for aggregate in aggregates if aggregate.type in following]
    checkpoints = {
        (checkpoint.projection_id, checkpoint.aggregate_id): checkpoint
        for checkpoint in Checkpoint.objects.filter(aggregate__in=followed)
    }
    events = defaultdict(list)
    for aggregate_id, *event in (
        EntityEvent.objects.filter(aggregate__in=followed)
        .order_by("aggregate", "aggregate_version")
        .values_list("aggregate", "aggregate_version", "entity__key", "name", "at")
    ):
        events[aggregate_id].append(Happening._make(event))
    standings = (
        Standing(projection, each, checkpoints.get((projection.pk, each.pk)), events[each.pk])
        for each in followed
        for projection in following[each.type]
    )
    return sorted(standings, key=lambda standing: list(State).index(standing.state))


def events_of(aggregates: Collection[Entity]) -> QuerySet[EntityEvent]:
    """The newest first."""
    events = EntityEvent.objects.filter(aggregate__in=aggregates)
    return events.select_related("entity", "aggregate").order_by("-at", "-aggregate_version", "pk")
