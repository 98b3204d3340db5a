from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from graphs.selectors.entities import meanings_of
from graphs.selectors.search import search as search_for
from graphs.serializers.common import Search
from lineage_core.pages import page, validated
from lineage_core.roles import READERS


@page(GET=READERS)
def search(request: HttpRequest) -> HttpResponse:
    q = validated(Search, request.GET)["q"]
    context = {"q": q, "matches": search_for(q=q), "records": meanings_of(q)}
    return render(request, "graphs/search.html", context)
