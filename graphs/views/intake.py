from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from graphs.models import Import
from graphs.selectors import events as stored
from graphs.selectors.gaps import backlog
from lineage_core.pages import absolute_url, page, paged, paged_without_end
from lineage_core.roles import EVERYONE


@page(GET=EVERYONE)
def events(request: HttpRequest) -> HttpResponse:
    context = {
        "page": paged_without_end(request, stored.events(), 20),
        "rejected": paged(request, stored.rejections(), 10, "rejected"),
        "waiting": backlog(),
        "address": absolute_url("/", request).removesuffix("/"),
    }
    return render(request, "graphs/events.html", context)


@page(GET=EVERYONE)
def imports(request: HttpRequest) -> HttpResponse:
    return render(request, "graphs/imports.html")


@page(GET=EVERYONE)
def import_list(request: HttpRequest) -> HttpResponse:
    uploads = Import.objects.select_related("work", "run__job").order_by("-work")
    return render(request, "graphs/_imports.html", {"page": paged(request, uploads)})
