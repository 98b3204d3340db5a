from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.text import Truncator

from graphs.models import Criticality
from graphs.selectors.datasets import dataset_named
from graphs.selectors.jobs import run_by_id
from graphs.selectors.veil import Veil
from graphs.selectors.versions import versions_named, versions_of
from lineage_core import limits
from lineage_core.namespaces import Limit
from lineage_core.pages import page, validated
from lineage_core.roles import RESPONDERS
from triage.selectors.rows import traces
from triage.selectors.veiled import veiled
from triage.serializers.incidents import Subject
from triage.wording.findings import finding_text
from triage.wording.values import key_text

_VERSIONS_OFFERED = 30


@page(GET=RESPONDERS)
def new(request: HttpRequest) -> HttpResponse:
    """Other pages link here with what the incident is to be about."""
    asked = validated(Subject, request.GET.dict())
    context = {
        "asked": asked,
        "severities": Criticality.values,
        **_about(asked, Limit.of(request.user)),
    }
    context["title"] = Truncator(context["title"]).chars(limits.TITLE_LENGTH)
    return render(request, "incidents/new.html", context)


def _about(asked: dict[str, Any], limit: Limit) -> dict[str, Any]:
    if "trace" in asked:
        stored = get_object_or_404(traces(), pk=asked["trace"], result__isnull=False)
        trace = veiled(stored, Veil(limit=limit))  # Viewers read the title.
        findings = trace.result["findings"]
        chosen = findings[asked["finding"] :][:1] if "finding" in asked else findings
        title = finding_text(chosen[0]) if chosen else f"{key_text(trace.key)} is wrong"
        return {"trace": trace, "findings": chosen, "title": f"{trace.run.job}: {title}"}
    if "run_id" in asked:
        run = run_by_id(asked["run_id"])
        what = "failed" if run.state == run.State.FAILED else "wrote bad data"
        test = f"Test {asked['assertion']} failed in " if "assertion" in asked else ""
        return {"run": run, "title": f"{test}{run.job}" if test else f"{run.job} {what}"}
    if not {"namespace", "dataset"} <= asked.keys():
        return {"title": ""}
    name = {part: asked[part] for part in ("namespace", "dataset")}
    dataset = dataset_named(**name)
    chosen = versions_named(**name, version=asked["version"])[:1] if "version" in asked else []
    offered = dict.fromkeys([*chosen, *versions_of(dataset)[:_VERSIONS_OFFERED]])
    return {"dataset": dataset, "offered": list(offered), "title": f"{dataset} is wrong"}
