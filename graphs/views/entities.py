"""Entities: finding one, its page, and the one answer that fills both its graph and its panel."""

from collections import Counter
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from rest_framework import serializers

from graphs.models import Entity
from graphs.models.entities import EVENT, EntityName
from graphs.selectors import entities as selectors
from graphs.selectors.entity_chains import Chain, aggregate_of, event_of
from graphs.selectors.lineage import Direction
from graphs.selectors.projections import State, events_of
from graphs.selectors.veil import Veil
from graphs.serializers.entities import Detail
from graphs.views.drawing import Json
from lineage_core import limits
from lineage_core.api.serializers import CountField
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS

_LISTED = 20
_TROUBLES_DRAWN = 3


class View(serializers.Serializer[Any]):
    type = Detail(limits.ENTITY_TYPE_LENGTH)
    id = Detail(limits.LONG_NAME_LENGTH)
    correlation = Detail(limits.ENTITY_ID_LENGTH)
    number = CountField(default=None, help_text="For a link that must not give its id away.")
    selected = CountField(default=None, allow_null=True)
    side = serializers.ChoiceField([*Direction, "events"], default="", allow_blank=True)
    up = serializers.ListField(child=CountField(), default=list, max_length=200)
    down = serializers.ListField(child=CountField(), default=list, max_length=200)


@page(GET=READERS)
def entities(request: HttpRequest) -> HttpResponse:
    Veil.of(request).refuse_entities()
    asked = validated(View, request.GET)
    if asked["number"]:
        return redirect(get_object_or_404(Entity, pk=asked["number"]))
    if asked["correlation"]:
        return render(request, "graphs/entity.html", asked)
    if asked["type"]:
        return render(request, "graphs/entity.html", {"entity": _named(asked)})
    meanings = selectors.meanings_of(asked["id"])
    if len(meanings) == 1 and meanings.entities:
        return redirect(meanings.entities[0])
    if len(meanings) == 1:
        return redirect(f"{request.path}?{urlencode({'correlation': meanings.correlation_ids[0]})}")
    newest = selectors.entities().order_by("-pk")[:_LISTED]
    context = {"pasted": asked["id"], "meanings": meanings, "newest": newest}
    return render(request, "graphs/entities.html", context)


@page(GET=READERS)
def entity_view(request: HttpRequest) -> HttpResponse:
    Veil.of(request).refuse_entities()
    asked = validated(View, request.GET)
    correlation_id = asked["correlation"]
    chain = Chain.correlated(correlation_id) if correlation_id else Chain([_named(asked)])
    events = events_of(chain.aggregates)
    lists = {
        side.direction.value: [chain.links[pk] for pk in side.link_ids] for side in chain.sides
    }
    side = asked["side"] or (Direction.UP if lists[Direction.UP] else Direction.DOWN)
    context = {
        "chain": chain,
        "side": side,
        "counts": {name: len(links) for name, links in lists.items()} | {"events": events.count()},
        "page": paged(request, lists.get(side, events), _LISTED),
        "missed": {event.id for standing in chain.standings for event in standing.missed},
    }
    if chosen := chain.entities.get(asked["selected"]):
        about = aggregate_of(chosen)
        context["chosen"] = {
            "entity": chosen,
            "made_by": [link for link in chain.links.values() if link.target == chosen],
            "standings": [each for each in chain.standings if each.aggregate == about],
        }
    panel = render_to_string("graphs/_entity_panel.html", context, request)
    return JsonResponse({**_graph_of(chain, asked), "panel": panel})


def _named(asked: dict[str, Any]) -> Entity:
    return selectors.entity_named(EntityName(asked["type"], asked["id"]))


def _graph_of(chain: Chain, asked: dict[str, Any]) -> Json:
    """As `static/js/entity-graph.js` takes it. Trouble is drawn however far away it is."""
    behind = [each for each in chain.standings if each.state == State.BEHIND]
    wanted = [
        asked["selected"],
        *(standing.aggregate.pk for standing in behind[:_TROUBLES_DRAWN]),
        *(end for m in chain.mismatches[:_TROUBLES_DRAWN] for end in (m.source_id, m.target_id)),
    ]
    nodes, full = dict[int, Json](), False
    for side, opened in ((chain.up, asked["up"]), (chain.down, asked["down"])):
        unfolded, followed = side.unfolded(opened, wanted), Counter(near for near, _ in side.pairs)
        full |= unfolded.full
        for node in unfolded.shown:
            card = nodes.setdefault(node, _card_of(chain.entities[node], chain))
            hidden = unfolded.folded.get(node, 0)
            unfollowed = side.hubs[node] - followed[node] if node in side.hubs else 0
            card[side.direction] = {"folded": hidden + unfollowed, "opens": bool(hidden)}
    path = {link for side in chain.sides for link in side.flow_to(asked["selected"])}
    differ = {(link.source_id, link.target_id) for link in chain.mismatches}
    drawn = dict.fromkeys(
        (link.source_id, link.target_id)
        for link in chain.links.values()
        if link.source_id in nodes and link.target_id in nodes
    )
    edges = [
        {"ends": list(map(str, ends)), "on_path": ends in path, "differs": ends in differ}
        for ends in drawn
    ]
    return {"nodes": list(nodes.values()), "edges": edges, "full": full}


def _card_of(entity: Entity, chain: Chain) -> Json:
    event = event_of(entity)
    about = f"{event.aggregate} v{event.aggregate_version}" if event and event.aggregate else ""
    standings = (each for each in chain.standings if each.aggregate.pk == entity.pk)
    return {
        "id": str(entity.pk),
        "key": entity.key,
        "kind": event.name if event else entity.type,
        "is_event": entity.type == EVENT,
        "about": about,
        "is_start": entity in chain.starts,
        "is_orphan": entity in chain.orphans,
        "differs": any(link.target_id == entity.pk for link in chain.mismatches),
        "projections": [{"name": each.projection.name, "state": each.state} for each in standings],
    }
