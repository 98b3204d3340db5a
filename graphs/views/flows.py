from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from graphs.models import Dataset, ManualFlow, Team
from graphs.selectors import flows as selectors
from graphs.selectors.lineage import Direction, Lineage
from graphs.selectors.profiles import profile_of
from graphs.selectors.read_logs import Readers, State, read_logs
from graphs.serializers.flows import FlowQuery, ReaderQuery
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS, RESPONDERS

_SUGGESTED = 500


@page(GET=READERS)
def flows(request: HttpRequest) -> HttpResponse:
    asked = validated(FlowQuery, request.GET)
    context = {
        **asked,
        "summary": selectors.register_summary(),
        "page": paged(request, selectors.flows(**asked)),
    }
    return render(request, "graphs/flows.html", context)


@page(GET=READERS)
def flow(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(selectors.flows(), pk=pk)
    context = {
        "flow": found,
        "source": found.source,
        "source_is_known": selectors.is_reported(found.source),
        "profile": profile_of(found.target),
        "team": Team.objects.filter(name=found.owner).first(),
        "onward": Lineage.today(found.target, Direction.DOWN).stops,
    }
    return render(request, "graphs/flow.html", context | _choices())


@page(GET=RESPONDERS)
def new(request: HttpRequest) -> HttpResponse:
    """The query may name the source."""
    source = {"namespace": request.GET.get("namespace"), "name": request.GET.get("dataset")}
    return render(request, "graphs/flow.html", {"source": source} | _choices())


@page(GET=READERS)
def readers(request: HttpRequest) -> HttpResponse:
    asked, found = validated(ReaderQuery, request.GET), Readers.of_all_logs()
    state = asked["state"] or next((s for s in State if found.counts[s]), State.UNKNOWN)
    context = {
        "q": asked["q"],
        "state": state,
        "readers": found,
        "page": paged(request, found.matching(state=state, q=asked["q"])),
        "logs": paged(request, read_logs(), 10, "logs"),
    }
    return render(request, "graphs/read_logs.html", context | _choices())


def _choices() -> dict[str, object]:
    namespaces = Dataset.objects.filter(incidental=False).values_list("namespace", flat=True)
    return {
        "kinds": ManualFlow.Kind.values,
        "namespaces": sorted(namespaces.distinct())[:_SUGGESTED],
        "teams": Team.objects.order_by("name")[:_SUGGESTED],
    }
