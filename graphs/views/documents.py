from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from graphs.selectors.described import newest_derived, share_derived
from lineage_core.pages import page
from lineage_core.roles import EVERYONE


@page(GET=EVERYONE)
def documents(request: HttpRequest) -> HttpResponse:
    return render(request, "graphs/documents.html")


@page(GET=EVERYONE)
def derived_list(request: HttpRequest) -> HttpResponse:
    context = {"share": share_derived(), "versions": newest_derived()}
    return render(request, "graphs/_derived.html", context)
