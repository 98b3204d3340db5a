from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from graphs.models import Import
from graphs.selectors import runs
from graphs.serializers import HealthyMark
from graphs.services.runs import run_mark_healthy
from lineage_core.pages import page, validated
from lineage_core.roles import EVERYONE, READERS, RESPONDERS

_PER_PAGE = 50


@page(GET=READERS)
def pipelines(request: HttpRequest) -> HttpResponse:
    found = Paginator(runs.pipelines(), _PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "graphs/pipelines.html", {"page": found})


@page(GET=READERS)
def pipeline(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(runs.pipelines(), pk=pk)
    found = Paginator(runs.runs_of(job), _PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "graphs/pipeline.html", {"pipeline": job, "page": found})


@page(POST=RESPONDERS)
def run_healthy(request: HttpRequest, uid: str) -> HttpResponse:
    run = runs.run_by_id(uid)
    run_mark_healthy(run=run, **validated(HealthyMark, request.POST), actor=str(request.user))
    now = "is marked healthy, and may serve" if run.healthy else "no longer serves"
    messages.success(request, f"{run} {now} as the baseline of later runs.")
    return redirect(run if request.POST.get("back") == "run" else run.job)


@page(GET=EVERYONE)
def imports(request: HttpRequest) -> HttpResponse:
    return render(request, "graphs/imports.html")


@page(GET=EVERYONE)
def import_list(request: HttpRequest) -> HttpResponse:
    uploads = Import.objects.select_related("work", "run__job").order_by("-work")
    found = Paginator(uploads, _PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "graphs/_imports.html", {"page": found})
