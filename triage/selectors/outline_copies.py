"""The stored outline of a large incident, and whether it still holds."""

import json
import zlib
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, Max, Q

from graphs.selectors.gaps import Gap
from lineage_core.models import AuditEntry
from triage.models import GateAsk, Incident, Inspection, Marking, OutlineCopy
from triage.selectors.impact import Affected, Impact
from triage.selectors.outline import Entry, Flow, Outline

_KEPT_IN_MEMORY = 4


class Standing(NamedTuple):
    digest: str
    made_at: datetime
    is_current: bool


def standing_of(incident: Incident) -> Standing | None:
    copies = OutlineCopy.objects.filter(pk=incident.pk).values_list("digest", "made_at", "basis")
    for digest, made_at, basis in copies:
        return Standing(digest, made_at, basis == basis_of(incident))
    return None


def basis_of(incident: Incident) -> str:
    """Pipelines change an outline through its marking and the gate. What people do is audited."""
    log_only = Q(log_only=True)
    parts = (
        Marking.objects.values_list("revision", "reached").get(incident=incident),
        AuditEntry.objects.aggregate(last=Max("number"))["last"],
        list(Inspection.objects.order_by("kind").values_list("at", flat=True)),
        GateAsk.objects.aggregate(
            asked=Count("pk"), logging=Count("pk", filter=log_only), last=Max("at", filter=log_only)
        ),
    )
    return json.dumps(parts, default=str)


def packed(outline: Outline) -> bytes:
    parts = outline.entries, outline.flows, outline.doubts, outline.blind_spots, outline.ruled_out
    return zlib.compress(json.dumps(parts, default=str).encode(), 1)


class _Content(NamedTuple):
    entries: list[Entry]
    flows: list[Flow]
    doubts: list[Gap]
    blind_spots: list[UUID]
    ruled_out: list[UUID]
    places: dict[UUID, int]


@lru_cache(_KEPT_IN_MEMORY)
def _content(incident: int, digest: str) -> _Content:
    content = OutlineCopy.objects.get(pk=incident, digest=digest).content
    rows, flows, doubts, spots, ruled_out = json.loads(zlib.decompress(content))
    entries = [Entry(place, UUID(id_), *rest) for place, id_, *rest in rows]
    return _Content(
        entries,
        list(map(Flow._make, flows)),
        list(map(Gap._make, doubts)),
        list(map(UUID, spots)),
        list(map(UUID, ruled_out)),
        {entry.id: entry.place for entry in entries},
    )


class StoredOutline(Outline):
    """What is shown in full is read afresh. Raises `DoesNotExist` if the copy has been replaced."""

    def __init__(self, impact: Impact, digest: str) -> None:
        super().__init__(impact)
        content = _content(impact.incident.pk, digest)
        self.entries, self.flows, self._places = content.entries, content.flows, content.places
        self.doubts, self.blind_spots = content.doubts, content.blind_spots
        self.ruled_out = content.ruled_out

    def shown(self, entries: Iterable[Entry]) -> list[Affected]:
        wanted = list(entries)
        on_the_way = {self.entries[place].id for entry in wanted for place in entry.route}
        found = self.impact.only([entry.id for entry in wanted], on_the_way, among=self._places)
        for each in found:
            entry = self.entries[self._places[each.id]]
            each.team, each.nearest = self.impact.teams.get(entry.team), entry.nearest
        return found
