from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from graphs.models import Job, Run
from graphs.selectors import jobs as selectors
from graphs.selectors.events import events
from graphs.selectors.pipelines import pipeline_run
from graphs.selectors.teams import team_of
from graphs.selectors.versions import described
from graphs.serializers.common import Listing
from graphs.serializers.pipelines import HealthyMark
from graphs.serializers.runs import RunQuery
from graphs.services.runs import run_mark_healthy
from lineage_core.pages import page, paged, paged_without_end, validated
from lineage_core.roles import READERS, RESPONDERS

_LISTED = 100


@page(GET=READERS)
def jobs(request: HttpRequest) -> HttpResponse:
    asked = validated(Listing, request.GET)
    shown = paged(request, selectors.jobs(**asked))
    context = {**asked, "page": shown, "jobs": selectors.job_profiles(shown)}
    return render(request, "graphs/jobs.html", context)


@page(GET=READERS)
def job(request: HttpRequest, pk: UUID) -> HttpResponse:
    [profile] = selectors.job_profiles([get_object_or_404(Job, pk=pk)])
    shown = paged(request, selectors.runs(job_id=pk))
    context = {
        "job": profile.job,
        "owner": profile.owner,
        "team": team_of(profile.owner),
        "edges": paged(request, selectors.dependencies_of(profile.job), 20, "edges"),
        "page": shown,
        "has_rows": any(run.is_pipeline for run in shown),
    }
    return render(request, "graphs/job.html", context)


@page(GET=READERS)
def runs(request: HttpRequest) -> HttpResponse:
    asked = validated(RunQuery, request.GET)
    shown = paged_without_end(request, selectors.runs(**asked))
    context = {**asked, "page": shown, "states": Run.State.values}
    return render(request, "graphs/runs.html", context)


@page(GET=READERS)
def run(request: HttpRequest, uid: str) -> HttpResponse:
    found = selectors.run_by_id(uid)
    [profile] = selectors.job_profiles([found.job])
    outputs = paged(request, selectors.outputs_of(found), _LISTED, "outputs")
    context = {
        "run": found,
        "parent": Run.objects.filter(uid=found.parent_id).select_related("job").first(),
        "parameters": sorted(found.parameters.items()),
        "owner": profile.owner,
        "team": team_of(profile.owner),
        "inputs": paged(request, selectors.inputs_of(found), _LISTED, "inputs"),
        "outputs": outputs,
        "versions": described(outputs),
        "assertions": found.assertions.select_related("dataset").order_by("outcome", "name"),
        "children": paged(request, selectors.children_of(found), 50, "children"),
        "events": paged(request, events(run_id=found.uid), 20, "events"),
    }
    return render(request, "graphs/run.html", context)


@page(POST=RESPONDERS)
def run_healthy(request: HttpRequest, uid: str) -> HttpResponse:
    run = pipeline_run(uid)
    run_mark_healthy(run=run, **validated(HealthyMark, request.POST), actor=str(request.user))
    now = "is marked healthy, and may serve" if run.healthy else "no longer serves"
    told = f"{now} as the baseline of later runs"
    if not run.is_ordinary:
        told = (
            f"is {'' if run.healthy else 'not '}marked healthy. A {run.kind} is no default baseline"
        )
    messages.success(request, f"{run} {told}.")
    return redirect(run if request.POST.get("back") == "run" else run.job)
