from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from graphs.selectors.sensitive import Checklist
from lineage_core.pages import page, paged
from lineage_core.roles import READERS


@page(GET=READERS)
def sensitive(request: HttpRequest) -> HttpResponse:
    """Other pages link here with the column that is to be tagged."""
    checklist = Checklist()
    context = {
        "checklist": checklist,
        "page": paged(request, checklist.items),
        "masked": paged(request, checklist.masked, name="masked"),
        "tags": paged(request, checklist.tags, name="tags"),
    }
    return render(request, "graphs/sensitive.html", context)
