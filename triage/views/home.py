"""The on-call's inbox."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from graphs.selectors import datasets, jobs
from graphs.selectors.pipelines import pipelines
from graphs.selectors.profiles import profiles_of
from graphs.selectors.veil import Veil
from lineage_core.pages import page, paged
from lineage_core.roles import READERS
from triage.selectors.checks import check_totals
from triage.selectors.incidents import incidents, tallies
from triage.selectors.notices import entries, notices
from triage.selectors.pauses import active_pauses, fared

_SHOWN = 8
_PIPELINES_SHOWN = 20


@page(GET=READERS)
def home(request: HttpRequest) -> HttpResponse:
    open_ = paged(request, incidents(status="open"), _SHOWN, "incidents")
    paused = paged(request, active_pauses(), _SHOWN, "paused")
    overdue = paged(request, datasets.overdue(), _SHOWN, "overdue")
    context = {
        "incidents": open_,
        "tallies": tallies(open_),
        "paused": paused,
        "held": fared(paused),
        "failing": paged(request, jobs.failing(), _SHOWN, "failing"),
        "overdue": overdue,
        "profiles": profiles_of(overdue),
        "page": paged(request, pipelines(), _PIPELINES_SHOWN),
        "has_runs": jobs.runs().exists(),
    }
    return render(request, "triage/home.html", context)


@page(GET=READERS)
def values_off(request: HttpRequest) -> HttpResponse:
    """Loaded apart, and again while a check is under way."""
    shown = paged(request, notices(), _SHOWN)
    context = {"page": shown, "entries": entries(shown, Veil.of(request)), "totals": check_totals()}
    return render(request, "triage/_values_off.html", context)
