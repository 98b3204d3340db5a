"""The one answer that fills an incident's graph and its panel, as the explorer's does."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from graphs.analysis.columns import ANY
from graphs.analysis.folding import unfold
from graphs.models import Dataset
from graphs.views.drawing import card_of
from graphs.views.explorer import View
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS
from triage.selectors.causes import causes_of, columns_of
from triage.selectors.impact import Affected, Impact
from triage.selectors.incidents import incident_by_id
from triage.views.incidents import may_act

_ROOT = UUID(int=0)  # Stands before all that was reported, and is not drawn.
_SUSPECTS_DRAWN, _OTHERS_DRAWN = 80, 24
_FORMS_SHOWN = 5


@page(GET=READERS)
def radius(request: HttpRequest, pk: int) -> HttpResponse:
    asked, impact = validated(View, request.GET), Impact(incident_by_id(pk))
    chosen, words = impact.by_id.get(asked["selected"]), asked["q"].casefold().split()
    listed = [each for each in impact.affected if all(word in _text(each) for word in words)]
    context = {
        "incident": impact.incident,
        "impact": impact,
        "q": asked["q"],
        "page": paged(request, listed, 20),
        "chosen": chosen,
        "path": impact.path(chosen.suspects[0]) if chosen and chosen.suspects else [],
        "clearances": impact.incident.clearances.select_related("dataset", "version__run")[:50],
        "may_act": (acts := may_act(request, impact.incident)),
        "narrowable": _narrowable(impact) if acts else [],
    }
    graph = _graph(impact, asked["down"], impact.route(chosen) if chosen else [])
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
            yield impact.by_id[group].profile.dataset, columns, set() if ANY in bad else bad


def _text(each: Affected) -> str:
    names = (part for dataset in each.profile.names for part in dataset.full_name)
    return " ".join([*names, str(each.team or "")]).casefold()


def _graph(impact: Impact, opened: list[UUID], route: list[UUID]) -> dict[str, Any]:
    ranks = {each.id: rank for rank, each in enumerate(impact.affected)}
    links = {ends: how for ends, how in impact.links.items() if set(ends) <= ranks.keys()}
    starts = [(_ROOT, each.id) for each in impact.affected if each.is_bad]
    ranked = sorted(links, key=lambda ends: ranks[ends[1]])
    pinned = [id_ for id_ in dict.fromkeys([*route, *_worth_drawing(impact)]) if id_ in ranks]
    unfolded = unfold(_ROOT, starts + ranked, opened=opened, pinned=pinned)
    cards = {id_: _card(impact.by_id[id_], unfolded.folded.get(id_)) for id_ in unfolded.shown[1:]}
    manual = {(flow.source.group_id, id_) for id_ in cards for flow in impact.by_id[id_].flows}
    edges = [
        {"source": a, "target": b, "certain": how is not False, "suspect": how is not None}
        | ({"manual": True} if (a, b) in manual else {})
        for (a, b), how in links.items()
        if a in cards and b in cards
    ]
    return {"nodes": list(cards.values()), "edges": edges, "path": route, "full": unfolded.full}


def _worth_drawing(impact: Impact) -> Iterator[UUID]:
    """Suspects are folded only where there are more than can be laid out."""
    drawn: set[UUID] = set()
    for each in impact.affected:
        if len(drawn) >= (_SUSPECTS_DRAWN if each.lasts else _OTHERS_DRAWN):
            break
        drawn.update(route := impact.route(each))
        yield from route


def _card(each: Affected, folded: int | None) -> dict[str, Any]:
    return card_of(each.profile) | {
        "suspect": each.lasts,
        "suspect_columns": each.columns,
        "bad": each.is_bad,
        "replaced": each.state == "replaced",
        "pause": each.held and ("paused" if each.is_contained else "paused, may publish"),
        "folded": {"downstream": folded},
    }
