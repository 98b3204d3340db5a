from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from graphs.models import Dataset, Team
from graphs.selectors.columns import column_names
from graphs.selectors.profiles import profile_of
from lineage_core.pages import absolute_url, page, paged, validated
from lineage_core.roles import READERS
from triage.models import ChangePlan
from triage.selectors.change_plans import Review, change_plan_by_id, change_plans, proposed
from triage.selectors.change_subjects import subjects
from triage.serializers.change_plans import ConsumerQuery, Picking
from triage.wording.change_plans import rollout, summary
from triage.wording.requirements import use_text


@page(GET=READERS)
def plans(request: HttpRequest) -> HttpResponse:
    context = {"page": paged(request, change_plans()), "kinds": ChangePlan.Kind.choices}
    return render(request, "change_plans/list.html", context)


@page(GET=READERS)
def new(request: HttpRequest) -> HttpResponse:
    """Finds the subject and then answers, with nothing saved."""
    asked = validated(Picking, request.GET)
    context = {**asked, "kinds": ChangePlan.Kind.choices}
    if asked["dataset"] is None:
        found = subjects(asked["q"]) if asked["q"] else None
        return render(request, "change_plans/pick.html", context | {"found": found})
    dataset = get_object_or_404(Dataset, pk=asked["dataset"])
    plan = proposed(dataset=dataset, column=asked["column"], kind=asked["kind"])
    context |= _reviewed(request, plan)
    context |= {
        "columns": column_names(context["profile"]),
        "saved": change_plans().filter(
            dataset__group=dataset.group_id, column=plan.column, state=plan.State.OPEN
        ),
    }
    return render(request, "change_plans/preview.html", context)


@page(GET=READERS)
def plan(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "change_plans/plan.html", _reviewed(request, change_plan_by_id(pk)))


def _reviewed(request: HttpRequest, plan: ChangePlan) -> dict[str, Any]:
    asked, review = validated(ConsumerQuery, request.GET), Review(plan)
    shown = paged(request, review.shown(**asked))
    teams = Team.objects.in_bulk({line.consumer.owner for line in shown}, field_name="name")
    return {
        **asked,
        "plan": plan,
        "profile": profile_of(plan.dataset),
        "review": review,
        "summary": summary(review),
        "rollout": rollout(plan),
        "link": absolute_url(request.get_full_path(), request),
        "may_act": plan.is_open and getattr(request.user, "can_respond", False),
        "page": shown,
        "lines": [
            (line, teams.get(line.consumer.owner), use_text(line.consumer)) for line in shown
        ],
    }
