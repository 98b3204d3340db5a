"""The one answer that fills an incident's graph and its panel, as the explorer's does."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from graphs.analysis.columns import ANY
from graphs.analysis.folding import Unfolded, unfold
from graphs.models import Dataset
from graphs.views.drawing import card_of
from graphs.views.explorer import View
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS
from triage.selectors.causes import causes_of, columns_of
from triage.selectors.impact import Affected, Impact
from triage.selectors.incidents import incident_by_id
from triage.selectors.outline import Outline
from triage.selectors.outline_copies import standing_of
from triage.services.outlines import outline_lately
from triage.views.incidents import may_act

_ROOT = -1  # The place before all that was reported. It is not drawn.
_SUSPECTS_DRAWN, _OTHERS_DRAWN = 80, 24
_FORMS_SHOWN, _RULED_OUT_SHOWN = 5, 100


@page(GET=READERS)
def radius(request: HttpRequest, pk: int) -> HttpResponse:
    asked, incident = validated(View, request.GET), incident_by_id(pk)
    outline = outline_lately(incident, standing_of(incident))
    chosen, listed = (
        outline.entry_of(asked["selected"]),
        paged(request, outline.matching(asked["q"]), 20),
    )
    route = chosen.route if chosen else []
    unfolded = _unfolded(outline, asked["down"], route)
    drawn = [outline.entries[place] for place in unfolded.shown[1:]]
    wanted = {entry.id: entry for entry in (*drawn, *listed, chosen) if entry}
    found = {each.id: each for each in outline.shown(wanted.values())}
    spared = Dataset.objects.filter(pk__in=outline.ruled_out[:_RULED_OUT_SHOWN])
    context = {
        "incident": incident,
        "outline": outline,
        "q": asked["q"],
        "page": listed,
        "listed": [found[entry.id] for entry in listed if entry.id in found],
        "chosen": found.get(chosen.id) if chosen else None,
        "ruled_out": spared.order_by("namespace", "name"),
        "clearances": incident.clearances.select_related("dataset", "version__run")[:50],
        "may_act": (acts := may_act(request, incident)),
        "narrowable": _narrowable(outline.impact) if acts else [],
    }
    cards = {entry.place: found[entry.id] for entry in drawn if entry.id in found}
    graph = _graph(outline, cards, unfolded) | {"path": [outline.entries[n].id for n in route]}
    return JsonResponse(
        {**graph, "panel": render_to_string("incidents/_panel.html", context, request)}
    )


def _narrowable(impact: Impact) -> Iterator[tuple[Dataset, list[str], set[str]]]:
    """Each reported dataset with its columns, and those to which it is narrowed."""
    by_dataset = defaultdict(list)
    for cause in causes_of(impact.incident).filter(by_hand=False):
        if cause.dataset:
            by_dataset[cause.dataset.group_id].append(cause)
    for group, causes in islice(by_dataset.items(), _FORMS_SHOWN):
        bad = impact.downstream.reported.get(group, set())
        if columns := columns_of(causes):
            yield Dataset.objects.get(pk=group), columns, set() if ANY in bad else bad


def _unfolded(outline: Outline, opened: list[UUID], route: list[int]) -> Unfolded[int]:
    starts = [(_ROOT, entry.place) for entry in outline.entries if entry.is_bad]
    links = chain(starts, (flow[:2] for flow in outline.flows))
    places = [entry.place for entry in map(outline.entry_of, opened) if entry]
    pinned = list(dict.fromkeys([*route, *_worth_drawing(outline)]))
    return unfold(_ROOT, links, opened=places, pinned=pinned)


def _worth_drawing(outline: Outline) -> Iterator[int]:
    """Suspects are folded only where there are more than can be laid out."""
    drawn: set[int] = set()
    for entry in outline.entries:
        if len(drawn) >= (_SUSPECTS_DRAWN if entry.lasts else _OTHERS_DRAWN):
            break
        drawn.update(entry.route)
        yield from entry.route


def _graph(outline: Outline, drawn: dict[int, Affected], unfolded: Unfolded[int]) -> dict[str, Any]:
    manual = {(flow.source.group_id, each.id) for each in drawn.values() for flow in each.flows}
    links = (
        (drawn[a].id, drawn[b].id, how) for a, b, how in outline.flows if a in drawn and b in drawn
    )
    edges = [
        {"source": a, "target": b, "certain": how is not False, "suspect": how is not None}
        | ({"manual": True} if (a, b) in manual else {})
        for a, b, how in links
    ]
    nodes = [_card(each, unfolded.folded.get(place)) for place, each in drawn.items()]
    return {"nodes": nodes, "edges": edges, "full": unfolded.full}


def _card(each: Affected, folded: int | None) -> dict[str, Any]:
    return card_of(each.profile) | {
        "suspect": each.lasts,
        "suspect_columns": each.columns,
        "bad": each.is_bad,
        "replaced": each.state == "replaced",
        "pause": each.held and ("paused" if each.is_contained else "paused, may publish"),
        "folded": {"downstream": folded},
    }
