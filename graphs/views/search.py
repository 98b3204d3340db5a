from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from graphs.selectors.entities import meanings_of
from graphs.selectors.search import search as search_for
from graphs.selectors.veil import Veil
from graphs.serializers.common import Search
from lineage_core.namespaces import ENTITIES
from lineage_core.pages import page, validated
from lineage_core.roles import READERS


@page(GET=READERS)
def search(request: HttpRequest) -> HttpResponse:
    q = validated(Search, request.GET)["q"]
    records = meanings_of(q) if ENTITIES in Veil.of(request).limit else None
    context = {"q": q, "matches": search_for(q=q), "records": records}
    return render(request, "graphs/search.html", context)
