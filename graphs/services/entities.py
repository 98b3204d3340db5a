"""Stores what services say of their entities. A batch is stored whole or not at all."""

import json
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, NoReturn
from uuid import UUID

from django.utils import timezone

from graphs.analysis.names import id_for
from graphs.models import Checkpoint, Entity, EntityEvent, EntityLink, Projection
from graphs.models.entities import EVENT, EntityName
from graphs.selectors.entities import entities_named
from graphs.selectors.entity_walks import links_between
from graphs.services.edges import Cycle
from lineage_core.batches import batches
from lineage_core.errors import Conflict
from lineage_core.locks import exclusively

Item = Mapping[str, Any]
"""As `graphs.serializers.entities` has checked it."""

_LOCK = "entities"  # Two links that are each harmless may close a cycle together.
_NAMED_IN_A_CYCLE = 20
_OF_AN_EVENT = ("name", "aggregate", "aggregate_version", "causation_id", "correlation_id")


def entity_links_add(*, links: Sequence[Item], sender: str) -> int:
    """Returns how many are new. One that differs only in its time is a repeat."""
    fresh = dict[UUID, Item]()
    for link in links:
        said = {field: value for field, value in link.items() if value and field != "at"}
        fresh.setdefault(id_for(json.dumps(said, sort_keys=True)), link)
    with exclusively(_LOCK):
        for digest in EntityLink.objects.filter(digest__in=fresh).values_list("digest", flat=True):
            del fresh[digest]
        ends = _join([(link["source"], link["target"]) for link in fresh.values()])
        now = timezone.now()
        EntityLink.objects.bulk_create(
            EntityLink(
                **{**link, "source": source, "target": target, "at": link.get("at") or now},
                digest=digest,
                sender=sender,
            )
            for (digest, link), (source, target) in zip(fresh.items(), ends, strict=True)
        )
    return len(fresh)


def _join(pairs: list[tuple[EntityName, EntityName]]) -> list[tuple[Entity, Entity]]:
    """Readies the ends of new links, or refuses them."""
    sources, targets = {source for source, _ in pairs}, {target for _, target in pairs}
    known = entities_named(sources | targets)
    # A stored path can close a cycle only by leading from a target to a source.
    stored = links_between(
        [known[name].pk for name in targets & known.keys()],
        [known[name].pk for name in sources & known.keys() if known[name].has_source],
    )
    rootless = (known[name].pk for name in targets & known.keys() if not known[name].has_source)
    Entity.objects.filter(pk__in=list(rootless)).update(has_source=True)
    known |= _create((name for pair in pairs for name in pair if name not in known), targets)
    ends = [(known[source], known[target]) for source, target in pairs]
    _refuse_cycles([(source.pk, target.pk) for source, target in ends], stored)
    return ends


def _refuse_cycles(new: list[tuple[int, int]], stored: list[tuple[int, int]]) -> None:
    sorter = TopologicalSorter[int]()
    for source, target in (*new, *stored):
        sorter.add(target, source)
    try:
        sorter.prepare()
    except CycleError as error:
        ring, places = error.args[1], {pair: place for place, pair in enumerate(new)}
        _, last_sent = max((places.get(pair, -1), at) for at, pair in enumerate(pairwise(ring)))
        _refuse(ring[last_sent:-1] + ring[: last_sent + 1])


def _refuse(ring: list[int]) -> NoReturn:
    """It starts with the link that closes it."""
    length, half = len(ring) - 1, _NAMED_IN_A_CYCLE // 2
    shown = ring if len(ring) <= _NAMED_IN_A_CYCLE else ring[:half] + ring[-half:]
    entities = Entity.objects.in_bulk(shown)
    names = [str(entities[pk]) for pk in shown]
    if len(shown) < len(ring):
        names.insert(half, f"({len(ring) - len(shown):,} more)")
    advice = " The versions of an entity are one entity." if length == 1 else ""
    raise Cycle(f"That would close a cycle: {' -> '.join(names)}.{advice}", length=length)


@exclusively(_LOCK)
def entity_events_add(*, events: Sequence[Item], sender: str) -> int:
    """Returns how many are new. An event never changes, and has its version to itself."""
    entities = _ensure(
        name for event in events for name in (EntityName(EVENT, event["id"]), event["aggregate"])
    )
    sent = [
        EntityEvent(
            entity=entities[EntityName(EVENT, event["id"])],
            aggregate=entities.get(event["aggregate"]),
            at=event.get("at") or timezone.now(),
            **{field: event[field] for field in _OF_AN_EVENT if field != "aggregate"},
        )
        for event in events
    ]
    stored, new = EntityEvent.objects.in_bulk([event.pk for event in sent]), []
    for event in sent:
        if (first := stored.setdefault(event.pk, event)) is event:
            new.append(event)
        elif changed := _differences(first, event):
            raise Conflict(f"{event.entity} was sent before with another {changed[0]}.")
    _refuse_shared_versions([event for event in new if event.aggregate])
    EntityEvent.objects.bulk_create(new)
    # By a common convention, the first event of a story names itself as its cause.
    caused = [event for event in new if event.causation_id not in ("", event.entity.key)]
    entity_links_add(links=list(map(_causation, caused)), sender=sender)
    return len(new)


def _differences(one: EntityEvent, other: EntityEvent) -> list[str]:
    return [f for f in _OF_AN_EVENT if one.serializable_value(f) != other.serializable_value(f)]


def _refuse_shared_versions(new: list[EntityEvent]) -> None:
    taken = dict[tuple[int | None, int | None], str]()
    for some in batches(new, 100):  # Each aggregate is paired with each version.
        stored = EntityEvent.objects.filter(
            aggregate__in={event.aggregate_id for event in some},
            aggregate_version__in={event.aggregate_version for event in some},
        ).values_list("aggregate", "aggregate_version", "entity__key")
        taken |= {(aggregate, version): key for aggregate, version, key in stored}
    for event in new:
        holder = taken.setdefault((event.aggregate_id, event.aggregate_version), event.entity.key)
        if holder != event.entity.key:
            version = f"version {event.aggregate_version} of {event.aggregate}"
            raise Conflict(f"{event.entity} cannot be {version}: event {holder} is.")


def _causation(event: EntityEvent) -> Item:
    return {
        "source": EntityName(EVENT, event.causation_id),
        "target": event.entity.name,
        "relationship": "caused",
        "correlation_id": event.correlation_id,
        "at": event.at,
    }


@exclusively(_LOCK)
def projections_report(*, reports: Sequence[Item]) -> int:
    """Returns how many checkpoints moved. Only a new projection version can move one back."""
    aggregates, projections = _ensure(r["aggregate"] for r in reports), _projections(reports)
    standing = {
        (checkpoint.projection_id, checkpoint.aggregate_id): checkpoint
        for checkpoint in Checkpoint.objects.filter(aggregate__in=aggregates.values())
    }
    moved = {}
    for report in reports:
        checkpoint = Checkpoint(
            projection=projections[report["aggregate"].type, report["projection"]],
            aggregate=aggregates[report["aggregate"]],
            event_id=report["event_id"],
            aggregate_version=report["aggregate_version"],
            projection_version=report["projection_version"],
            at=report.get("at") or timezone.now(),
        )
        key = checkpoint.projection_id, checkpoint.aggregate_id
        if key not in standing or checkpoint.progress > standing[key].progress:
            standing[key] = moved[key] = checkpoint
    Checkpoint.objects.bulk_create(
        moved.values(),
        update_conflicts=True,
        unique_fields=["aggregate", "projection"],
        update_fields=["event_id", "aggregate_version", "projection_version", "at"],
    )
    return len(moved)


def _projections(reports: Sequence[Item]) -> dict[tuple[str, str], Projection]:
    """A projection handles whatever any report of its newest version says that it does."""
    found = dict[tuple[str, str], Projection]()
    for kind, name, version, handles in {
        (r["aggregate"].type, r["projection"], r["projection_version"], frozenset(r["handles"]))
        for r in reports
    }:
        said = {"version": version, "handles": sorted(handles)}
        projection, _ = Projection.objects.get_or_create(said, aggregate_type=kind, name=name)
        if version == projection.version:
            both = {*handles, *projection.handles} if handles and projection.handles else ()
            said["handles"] = sorted(both)
        if version >= projection.version:
            Projection.objects.filter(pk=projection.pk).update(**said)
        found[kind, name] = projection
    return found


def _ensure(names: Iterable[EntityName | None]) -> dict[EntityName, Entity]:
    wanted = list(filter(None, names))
    known = entities_named(wanted)
    return known | _create((name for name in wanted if name not in known), set())


def _create(names: Iterable[EntityName], linked: set[EntityName]) -> dict[EntityName, Entity]:
    new = {name: Entity(type=name.type, key=name.key, has_source=name in linked) for name in names}
    Entity.objects.bulk_create(new.values())
    return new
