"""Finding single entities: by id, by correlation id, and those that lack a source."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from graphs.models import Entity, EntityEvent, EntityLink
from graphs.models.entities import EVENT, EntityName
from lineage_core import limits
from lineage_core.batches import batches
from lineage_core.errors import NotFound

_MATCHES = 50


def entities() -> QuerySet[Entity]:
    return Entity.objects.select_related("event__aggregate")


def entity_named(name: EntityName) -> Entity:
    if entity := Entity.objects.filter(type=name.type, key=name.key).first():
        return entity
    raise NotFound(f"No link, event or projection has named {name}.")


def entities_named(names: Iterable[EntityName]) -> dict[EntityName, Entity]:
    """Those that are known."""
    wanted = set(names)
    return {
        entity.name: entity
        for keys in batches({name.key for name in wanted})
        for entity in Entity.objects.filter(key__in=keys)
        if entity.name in wanted
    }


def correlated(correlation_id: str) -> QuerySet[Entity]:
    """The targets of the links that carry it, and the events that do."""
    # Only a query that repeats a partial index's condition can use it on SQLite.
    carrying = Q(correlation_id=correlation_id) & ~Q(correlation_id="")
    made = EntityLink.objects.filter(carrying).values("target")
    events = EntityEvent.objects.filter(carrying).values("entity")
    return entities().filter(pk__in=made.union(events)).order_by("pk")


@dataclass(frozen=True)
class Meanings:
    """What a pasted id may stand for."""

    entities: list[Entity]
    correlation_ids: list[str]

    def __len__(self) -> int:
        return len(self.entities) + len(self.correlation_ids)


def meanings_of(pasted: str) -> Meanings:
    """It may have gained spaces or quotes, changed letter case, or have its type before it."""
    bare = pasted.strip().strip("\"'`")
    spellings = sorted(set(filter(None, (pasted, bare, bare.lower(), bare.upper()))))
    named = Q(key__in=spellings)
    for cut, letter in enumerate(bare[: limits.ENTITY_TYPE_LENGTH + 1]):
        if letter in " /:":
            named |= Q(type__iexact=bare[:cut], key=bare[cut + 1 :])
    return Meanings(
        list(entities().filter(named).order_by("type", "key")[:_MATCHES]),
        [spelling for spelling in spellings if correlated(spelling).exists()],
    )


def orphan_entities() -> QuerySet[Entity]:
    """Those with no upstream link, of a type that usually has one. The newest first."""
    types = usually_linked(Entity.objects.all())
    return Entity.objects.filter(type__in=types, has_source=False).order_by("-pk")


def usually_linked(among: QuerySet[Entity]) -> list[str]:
    """The types of which at least half have an upstream link. An event needs no cause."""
    counts = among.values_list("type").annotate(
        total=Count("*"), linked=Count("type", filter=Q(has_source=True))
    )
    return [name for name, total, linked in counts if name != EVENT and 2 * linked >= total]
