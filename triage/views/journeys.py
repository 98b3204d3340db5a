from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from graphs.analysis.frames import typed_key
from graphs.selectors.pipelines import pipeline_run
from graphs.selectors.veil import Veil
from lineage_core.pages import page, validated
from lineage_core.roles import READERS
from triage.selectors.journeys import OTHER_RUNS_SEARCHED, journeys_in
from triage.serializers.journeys import JourneyQuery


@page(GET=READERS)
def journeys(request: HttpRequest, uid: str) -> HttpResponse:
    run, typed = pipeline_run(uid), request.GET.get("q", "").strip()
    context = {"run": run, "q": typed, "runs_searched": OTHER_RUNS_SEARCHED}
    if typed:
        key = typed_key(typed)
        asked = validated(JourneyQuery, {"key": key, "stage": request.GET.get("stage", "")})
        context["found"] = journeys_in(run=run, **asked, veil=Veil.of(request))
    return render(request, "triage/journeys.html", context)
