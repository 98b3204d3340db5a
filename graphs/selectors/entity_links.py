"""Links between entities, each with its provenance."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q, QuerySet

from graphs.analysis.names import run_id
from graphs.models import Entity, EntityLink, Run


def links_at(entity: Entity) -> QuerySet[EntityLink]:
    """Those that lead to it or from it, the last received first."""
    links = EntityLink.objects.filter(Q(source=entity) | Q(target=entity))
    return links.prefetch_related("source", "target").order_by("-pk")


def with_provenance(links: Iterable[EntityLink]) -> list[EntityLink]:
    """Fills in each one's `run` and `earlier_hashes`."""
    links = list(links)
    named = {run_id(link.run_id) for link in links if link.run_id}
    runs = Run.objects.select_related("job").in_bulk(named, field_name="uid")
    made = defaultdict[int, dict[str, list[str]]](dict)
    for entity, version, output in (
        EntityLink.objects.filter(target__in={link.source_id for link in links if link.input_hash})
        .exclude(output_hash="")
        .values_list("target", "target_version", "output_hash")
        .order_by("output_hash")
        .distinct()
    ):
        made[entity].setdefault(version, []).append(output)
    for link in links:
        link.run = runs.get(run_id(link.run_id))
        link.earlier_hashes = _of(link.source_version, made[link.source_id])
    return links


def _of(version: str, hashes: dict[str, list[str]]) -> list[str]:
    """A link that names no version may mean any."""
    if version:
        return hashes.get(version) or hashes.get("", [])
    return [each for of_a_version in hashes.values() for each in of_a_version]
