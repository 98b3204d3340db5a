"""The explorer: its page, and the one answer that fills both its graph and its panel."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from rest_framework import serializers

from graphs.models import Dataset, Version
from graphs.selectors.columns import column_names
from graphs.selectors.explorer import sides_of
from graphs.selectors.gaps import unseen
from graphs.selectors.lineage import Direction
from graphs.selectors.profiles import Profile, load_writers, profile_of
from graphs.selectors.versions import versions, versions_offered
from graphs.serializers.common import Search
from graphs.views.drawing import graph_of
from lineage_core.api.serializers import LongNameField
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS


class View(Search):
    version = serializers.UUIDField(default=None, allow_null=True)
    column = LongNameField(default="", allow_blank=True)
    selected = serializers.UUIDField(default=None, allow_null=True)
    side = serializers.ChoiceField(list(Direction), default="", allow_blank=True)
    whole = serializers.BooleanField(default=False)
    up = serializers.ListField(child=serializers.UUIDField(), default=list, max_length=200)
    down = serializers.ListField(child=serializers.UUIDField(), default=list, max_length=200)


@page(GET=READERS)
def explorer(request: HttpRequest, pk: UUID) -> HttpResponse:
    asked = validated(View, request.GET)
    profile, version = _focus(pk, asked["version"])
    context = {
        "profile": profile,
        "version": version,
        "offered": versions_offered(profile.dataset, version),
        "column": asked["column"],
        "columns": column_names(profile, version),
    }
    return render(request, "graphs/explorer.html", context)


@page(GET=READERS)
def explorer_view(request: HttpRequest, pk: UUID) -> HttpResponse:
    asked, waiting = validated(View, request.GET), unseen()
    profile, version = _focus(pk, asked["version"])
    whole = asked["whole"] or bool(asked["q"])  # What a search does not find is not there.
    up, down = sides = sides_of(profile.dataset, version, asked["column"], whole=whole)
    by_default = down if down.others else up
    listed = next((side for side in sides if side.direction == asked["side"]), by_default)
    holder = next((s for s in (listed, up, down) if asked["selected"] in s.places), None)
    shown = paged(request, listed.matching(asked["q"]), 20)
    load_writers(place.profile for place in shown)
    context = {
        **asked,
        "profile": profile,
        "version": version,
        "whole": whole,
        "up": up,
        "down": down,
        "listed": listed,
        "page": shown,
        "chosen": holder.places[asked["selected"]] if holder else None,
        "path": holder.flow_to(asked["selected"]) if holder else [],
        "chosen_columns": holder.columns.get(asked["selected"], {}).values() if holder else [],
        "waiting": waiting,
    }
    graph = graph_of(profile, {up: asked["up"], down: asked["down"]}, asked["selected"])
    graph["path"] = [stop.node.dataset for stop in context["path"]]
    panel = render_to_string("graphs/_explorer_panel.html", context, request)
    return JsonResponse({**graph, "panel": panel})


def _focus(pk: UUID, version: UUID | None) -> tuple[Profile, Version | None]:
    profile = profile_of(get_object_or_404(Dataset, pk=pk))
    own = versions().filter(dataset__group=profile.dataset)
    return profile, get_object_or_404(own, uid=version) if version else None
