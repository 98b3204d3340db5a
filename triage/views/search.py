from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from graphs.selectors.entities import meanings_of
from graphs.serializers.common import Search
from lineage_core.namespaces import ENTITIES
from lineage_core.pages import page, validated
from lineage_core.roles import READERS
from triage.selectors import search as selectors
from triage.selectors.quotes import IncidentVeil


@page(GET=READERS)
def search(request: HttpRequest) -> HttpResponse:
    q, veil = validated(Search, request.GET)["q"], IncidentVeil.of(request)
    context = {
        "q": q,
        "matches": selectors.search(q=q, veil=veil) if q else None,
        "meanings": meanings_of(q) if q and ENTITIES in veil.limit else None,
        "hides": veil.hides,
        "pipelines_searched": selectors.PIPELINES_SEARCHED,
    }
    return render(request, "triage/search.html", context)
