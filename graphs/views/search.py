from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from graphs.selectors.search import search as search_for
from graphs.serializers.common import Search
from lineage_core.pages import page, validated
from lineage_core.roles import READERS


@page(GET=READERS)
def search(request: HttpRequest) -> HttpResponse:
    q = validated(Search, request.GET)["q"]
    return render(request, "graphs/search.html", {"q": q, "matches": search_for(q=q)})
