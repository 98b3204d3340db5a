"""The explorer: its page, and the one answer that fills both its graph and its panel."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from rest_framework import serializers

from graphs.models import Dataset, Version
from graphs.selectors.events import events_waiting
from graphs.selectors.explorer import Side, sides_of
from graphs.selectors.lineage import Direction
from graphs.selectors.profiles import Profile, load_writers, profile_of
from graphs.selectors.versions import versions, versions_of
from graphs.serializers.common import Search
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS

_VERSIONS_OFFERED = 100


class View(Search):
    version = serializers.UUIDField(default=None, allow_null=True)
    selected = serializers.UUIDField(default=None, allow_null=True)
    side = serializers.ChoiceField(list(Direction), default="", allow_blank=True)
    up = serializers.ListField(child=serializers.UUIDField(), default=list, max_length=200)
    down = serializers.ListField(child=serializers.UUIDField(), default=list, max_length=200)


@page(GET=READERS)
def explorer(request: HttpRequest, pk: UUID) -> HttpResponse:
    profile, version = _focus(pk, validated(View, request.GET)["version"])
    offered = list(versions_of(profile.dataset)[:_VERSIONS_OFFERED])
    if version and version not in offered:
        offered.append(version)
    context = {"profile": profile, "version": version, "offered": offered}
    return render(request, "graphs/explorer.html", context)


@page(GET=READERS)
def explorer_view(request: HttpRequest, pk: UUID) -> HttpResponse:
    asked, waiting = validated(View, request.GET), events_waiting()
    profile, version = _focus(pk, asked["version"])
    up, down = sides = sides_of(profile.dataset, version)
    by_default = down if down.others else up
    listed = next((side for side in sides if side.direction == asked["side"]), by_default)
    holder = next((s for s in (listed, up, down) if asked["selected"] in s.places), None)
    shown = paged(request, listed.matching(asked["q"]), 20)
    load_writers(place.profile for place in shown)
    context = {
        **asked,
        "profile": profile,
        "version": version,
        "up": up,
        "down": down,
        "listed": listed,
        "page": shown,
        "chosen": holder.places[asked["selected"]] if holder else None,
        "path": holder.flow_to(asked["selected"]) if holder else [],
        "waiting": waiting,
    }
    graph = _graph(profile, {up: asked["up"], down: asked["down"]}, asked["selected"])
    graph["path"] = [stop.node.dataset for stop in context["path"]]
    panel = render_to_string("graphs/_explorer_panel.html", context, request)
    return JsonResponse({**graph, "panel": panel})


def _focus(pk: UUID, version: UUID | None) -> tuple[Profile, Version | None]:
    profile = profile_of(get_object_or_404(Dataset, pk=pk))
    own = versions().filter(dataset__group=profile.dataset)
    return profile, get_object_or_404(own, uid=version) if version else None


def _graph(focus: Profile, opened: dict[Side, list[UUID]], selected: UUID | None) -> dict[str, Any]:
    nodes, edges, full = {focus.dataset.pk: card_of(focus)}, {}, False
    for side, openings in opened.items():
        unfolded = side.unfolded(openings, selected)
        full |= unfolded.full
        load_writers(side.places[dataset].profile for dataset in unfolded.shown[1:])
        for dataset in unfolded.shown[1:]:
            place = side.places[dataset]
            nodes.setdefault(dataset, card_of(place.profile) | {"versions": len(place.versions)})
        for dataset, count in unfolded.folded.items():
            nodes[dataset]["folded"][side.direction] = count
        for orphan in side.orphan_roots:
            nodes.get(orphan.dataset.pk, {})["orphan"] = True
    for side in opened:
        for (near, far), certain in side.links.items():
            if near in nodes and far in nodes:
                ends = (far, near) if side.direction == Direction.UP else (near, far)
                edges[ends] = {"source": ends[0], "target": ends[1], "certain": certain}
    return {"nodes": list(nodes.values()), "edges": list(edges.values()), "full": full}


def card_of(profile: Profile) -> dict[str, Any]:
    return {
        "id": profile.dataset.pk,
        "name": profile.dataset.name,
        "namespace": profile.dataset.namespace,
        "type": profile.type,
        "criticality": profile.criticality,
        "owner": profile.owner.team if profile.owner else None,
        "trouble": profile.trouble,
        "suspect": profile.suspicion,
        "folded": {},
    }
