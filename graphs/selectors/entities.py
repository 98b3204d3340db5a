"""Finding single records: by id, by correlation id, and those that lack a source."""

from django.db.models import Count, Q, QuerySet

from graphs.models import Entity
from graphs.models.entities import EVENT


def orphan_entities() -> QuerySet[Entity]:
    """Those with no upstream link, though at least half of their type have one. Newest first."""
    types = (
        Entity.objects.exclude(type=EVENT)  # Every story starts with an event that has no cause.
        .values_list("type")
        .annotate(total=Count("*"), linked=Count("type", filter=Q(has_source=True)))
    )
    usually_linked = [name for name, total, linked in types if 2 * linked >= total]
    return Entity.objects.filter(type__in=usually_linked, has_source=False).order_by("-pk")
