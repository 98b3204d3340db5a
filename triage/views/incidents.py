"""An incident's pages. They share a heading, and refresh themselves when something changes."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from graphs.models import Criticality
from graphs.selectors.events import events_waiting
from lineage_core.models import User
from lineage_core.pages import View, absolute_url, page, paged, validated
from lineage_core.roles import READERS, RESPONDERS
from triage.models import Incident
from triage.selectors import incidents as selectors
from triage.selectors import origins
from triage.selectors.causes import causes_of
from triage.selectors.coverage import Coverage, blind_spots_among, blind_spots_touching
from triage.selectors.gaps import PASSING, gaps_of
from triage.selectors.impact import Impact
from triage.selectors.messages import messages, webhook_calls
from triage.selectors.replay import instructions, pass_for, steps_of
from triage.serializers.incidents import IncidentQuery
from triage.wording.coverage import incident_summary
from triage.wording.incidents import closing_warnings, summary

Context = dict[str, Any]
_ROWS = 200


@page(GET=READERS)
def incidents(request: HttpRequest) -> HttpResponse:
    shown = paged(request, selectors.incidents(**validated(IncidentQuery, request.GET)))
    context = {"page": shown, "tallies": selectors.tallies(shown)}
    return render(request, "incidents/list.html", context)


def tab(view: Callable[[HttpRequest, Impact], Context]) -> View:
    """Renders the template of the view's name, with what the heading needs."""

    @page(GET=READERS)
    @wraps(view)
    def rendered(request: HttpRequest, pk: int) -> HttpResponse:
        incident = selectors.incident_by_id(pk)
        stamp, impact = selectors.stamp_of(incident), Impact(incident)
        context = {
            **_status(incident),
            "impact": impact,
            "stamp": stamp,
            "tally": selectors.tallies([incident])[0],
            "summary": summary(impact),
            "link": absolute_url(incident.get_absolute_url(), request),
            "gaps": [gap for gap in gaps_of(impact) if gap.code not in PASSING],
            "blind_spots": len(blind_spots_touching(impact)),
            "upstream_incidents": selectors.upstream_incidents(incident),
            "may_act": may_act(request, incident),
        }
        return render(request, f"incidents/{view.__name__}.html", context | view(request, impact))

    return rendered


def may_act(request: HttpRequest, incident: Incident) -> bool:
    return incident.is_open and isinstance(request.user, User) and request.user.can_respond


@page(GET=READERS)
def watch(request: HttpRequest, pk: int) -> HttpResponse:
    incident = selectors.incident_by_id(pk)
    status = render_to_string("incidents/_status.html", _status(incident))
    busy = incident.marking.is_behind and not incident.marking.failed
    return JsonResponse({"stamp": selectors.stamp_of(incident), "status": status, "busy": busy})


@tab
def overview(request: HttpRequest, impact: Impact) -> Context:
    return {}


@tab
def served(request: HttpRequest, impact: Impact) -> Context:
    return {"page": paged(request, impact.marking.served, 10)}


@tab
def pauses(request: HttpRequest, impact: Impact) -> Context:
    incident = impact.incident
    preview = impact.preview if incident.is_open else []
    paused = sorted(
        (each for each in impact.affected if each.held), key=lambda each: each.is_contained
    )
    return {
        "preview": paged(request, preview, _ROWS, "preview"),
        "teams": sorted({each.affected.team.name for each in preview if each.affected.team}),
        "paused": paged(request, paused, _ROWS, "paused"),
        "calls": webhook_calls().filter(incident=incident)[:20],
    }


@tab
def owners(request: HttpRequest, impact: Impact) -> Context:
    sent = messages().filter(incident=impact.incident)
    return {"teams": list(impact.by_team.items()), "sent": paged(request, sent, 20, "sent")}


@tab
def replay(request: HttpRequest, impact: Impact) -> Context:
    shown, replay_pass = (
        paged(request, steps_of(impact.incident)),
        pass_for(impact.incident, request.user),
    )
    return {"page": shown, "steps": instructions(shown, replay_pass), "pass": replay_pass}


@tab
def changes(request: HttpRequest, impact: Impact) -> Context:
    found = origins.Origins(impact.incident)
    return {
        "origins": found,
        "page": paged(request, found.changes, _ROWS),
        "causes": causes_of(impact.incident).filter(by_hand=False)[:20],
        "before": origins.BEFORE,
        "after": origins.AFTER,
    }


@tab
def coverage(request: HttpRequest, impact: Impact) -> Context:
    state, ids = Coverage(), blind_spots_touching(impact)
    shown = paged(request, ids)
    [dashboards] = (check for check in state.checks if check.kind == "sourceless_dashboard")
    return {
        "coverage": state,
        "found": incident_summary(state, len(ids)),
        "page": shown,
        "spots": blind_spots_among(shown),
        "dashboards": dashboards.found + dashboards.accepted,
    }


@tab
def activity(request: HttpRequest, impact: Impact) -> Context:
    return {
        "page": paged(request, selectors.activity_of(impact.incident).reverse()),
        "severities": Criticality.values,
        "responders": User.objects.filter(role__in=RESPONDERS).order_by("username"),
    }


@tab
def close(request: HttpRequest, impact: Impact) -> Context:
    return {"warnings": closing_warnings(impact), "outcomes": Incident.Outcome.choices}


def _status(incident: Incident) -> Context:
    waiting = events_waiting() if incident.is_open else 0
    return {"incident": incident, "work": selectors.marking_work(), "waiting": waiting}
