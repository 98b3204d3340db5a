from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from graphs.selectors import jobs
from graphs.selectors.pipelines import pipeline_run, pipelines
from graphs.selectors.search import search as search_for
from graphs.serializers.common import Search
from graphs.serializers.pipelines import HealthyMark
from graphs.services.runs import run_mark_healthy
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS, RESPONDERS

_RUNS_SHOWN = 8


@page(GET=READERS)
def home(request: HttpRequest) -> HttpResponse:
    context = {
        "page": paged(request, pipelines(), 20),
        "failing": paged(request, jobs.failing(), _RUNS_SHOWN, "failing"),
        "recent": list(jobs.runs().exclude(origin="folder")[:_RUNS_SHOWN]),
    }
    return render(request, "graphs/home.html", context)


@page(GET=READERS)
def search(request: HttpRequest) -> HttpResponse:
    q = validated(Search, request.GET)["q"]
    return render(request, "graphs/search.html", {"q": q, "matches": search_for(q=q)})


@page(POST=RESPONDERS)
def run_healthy(request: HttpRequest, uid: str) -> HttpResponse:
    run = pipeline_run(uid)
    run_mark_healthy(run=run, **validated(HealthyMark, request.POST), actor=str(request.user))
    now = "is marked healthy, and may serve" if run.healthy else "no longer serves"
    messages.success(request, f"{run} {now} as the baseline of later runs.")
    return redirect(run if request.POST.get("back") == "run" else run.job)
