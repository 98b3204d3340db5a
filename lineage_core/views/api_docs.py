from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from lineage_core.api import reference
from lineage_core.errors import NotFound
from lineage_core.pages import absolute_url, page
from lineage_core.roles import EVERYONE


@page(GET=EVERYONE)
def api_docs(request: HttpRequest) -> HttpResponse:
    """The index of all routes, or one group of them in full."""
    groups, name = reference.operations(), request.GET.get("group", "")
    if name and name not in groups:
        raise NotFound(f"No route begins with {name[:80]!r}.")
    context = {
        "groups": groups,
        "group": name,
        "operations": groups.get(name),
        "errors": reference.errors(),
        "address": absolute_url("/api/v1", request),
    }
    return render(request, "api_docs.html", context)
