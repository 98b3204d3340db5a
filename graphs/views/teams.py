from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from graphs.selectors import teams as selectors
from lineage_core.pages import page, paged
from lineage_core.roles import READERS


@page(GET=READERS)
def teams(request: HttpRequest) -> HttpResponse:
    """Other pages link here with what is to be claimed."""
    found = selectors.teams()
    context = {"page": paged(request, found), "names": found.values_list("name", flat=True)}
    return render(request, "graphs/teams.html", context)


@page(GET=READERS)
def team(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(selectors.teams(), pk=pk)
    context = {
        "team": found,
        "others": selectors.teams().exclude(pk=pk),
        "page": paged(request, selectors.datasets_owned_by(found)),
    }
    return render(request, "graphs/team.html", context)
