from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from graphs.selectors import erasures as selectors
from lineage_core.pages import page, paged
from lineage_core.roles import ADMINS
from triage.selectors.erasures import Report


@page(GET=ADMINS)
def erasures(request: HttpRequest) -> HttpResponse:
    return render(request, "erasures/list.html", {"page": paged(request, selectors.erasures())})


@page(GET=ADMINS)
def erasure(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render(request, "erasures/detail.html", {"erasure": selectors.erasure_by_id(pk)})


@page(GET=ADMINS)
def report(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = selectors.erasure_by_id(pk)
    holdings = paged(request, selectors.holdings_of(found))
    context = {"erasure": found, "report": Report(found), "page": holdings}
    return render(request, "erasures/_report.html", context)
