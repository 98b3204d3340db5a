"""An incident's pages. They share a heading, and refresh themselves when something changes."""

from collections.abc import Callable
from functools import wraps
from itertools import takewhile
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from graphs.models import Criticality
from graphs.selectors.gaps import PASSING, backlog
from lineage_core.models import User
from lineage_core.pages import View, absolute_url, page, paged, validated
from lineage_core.roles import READERS, RESPONDERS
from triage.models import Incident
from triage.selectors import incidents as selectors
from triage.selectors import origins
from triage.selectors.causes import causes_of
from triage.selectors.coverage import Coverage, blind_spots_among
from triage.selectors.messages import messages, webhook_calls
from triage.selectors.outline import Outline
from triage.selectors.outline_copies import Standing
from triage.selectors.replay import instructions, pass_for, steps_of
from triage.serializers.incidents import IncidentQuery
from triage.services.outlines import outline_check, outline_lately
from triage.wording.coverage import incident_summary
from triage.wording.incidents import closing_warnings, summary

Context = dict[str, Any]
_ROWS, _TEAMS = 50, 12


@page(GET=READERS)
def incidents(request: HttpRequest) -> HttpResponse:
    shown = paged(request, selectors.incidents(**validated(IncidentQuery, request.GET)))
    context = {"page": shown, "tallies": selectors.tallies(shown)}
    return render(request, "incidents/list.html", context)


def tab(view: Callable[[HttpRequest, Outline], Context]) -> View:
    """Renders the template of the view's name, with what the heading needs."""

    @page(GET=READERS)
    @wraps(view)
    def rendered(request: HttpRequest, pk: int) -> HttpResponse:
        incident = selectors.incident_by_id(pk)
        standing = outline_check(incident)
        stamp, outline = _stamp(incident, standing), outline_lately(incident, standing)
        context = {
            **_status(incident, standing),
            "outline": outline,
            "stamp": stamp,
            "tally": selectors.tallies([incident])[0],
            "summary": summary(outline),
            "link": absolute_url(incident.get_absolute_url(), request),
            "gaps": [gap for gap in outline.gaps if gap.code not in PASSING],
            "blind_spots": len(outline.blind_spots),
            "upstream_incidents": selectors.upstream_incidents(incident),
            "may_act": may_act(request, incident),
        }
        return render(request, f"incidents/{view.__name__}.html", context | view(request, outline))

    return rendered


def may_act(request: HttpRequest, incident: Incident) -> bool:
    return incident.is_open and isinstance(request.user, User) and request.user.can_respond


@page(GET=READERS)
def watch(request: HttpRequest, pk: int) -> HttpResponse:
    incident = selectors.incident_by_id(pk)
    standing = outline_check(incident)
    status = _status(incident, standing)
    busy = (incident.marking.is_behind and not incident.marking.failed) or status["is_outdated"]
    text = render_to_string("incidents/_status.html", status)
    return JsonResponse({"stamp": _stamp(incident, standing), "status": text, "busy": busy})


@tab
def overview(request: HttpRequest, outline: Outline) -> Context:
    return {}


@tab
def served(request: HttpRequest, outline: Outline) -> Context:
    return {"page": paged(request, outline.marking.served, 10)}


@tab
def pauses(request: HttpRequest, outline: Outline) -> Context:
    free, held = outline.preview, sorted(outline.held, key=lambda entry: entry.is_contained)
    preview, paused = paged(request, free, _ROWS, "preview"), paged(request, held, _ROWS, "paused")
    return {
        "preview": preview,
        "previewed": outline.previewed(preview),
        "teams": {entry.team for entry in free if entry.team},
        "paused": paused,
        "held": [each for each in outline.shown(paused) if each.held],
        "calls": webhook_calls().filter(incident=outline.incident)[:20],
    }


@tab
def owners(request: HttpRequest, outline: Outline) -> Context:
    sent = messages().filter(incident=outline.incident)
    return {
        "page": paged(request, list(outline.by_team.items()), _TEAMS),
        "sent": paged(request, sent, 20, "sent"),
    }


@tab
def replay(request: HttpRequest, outline: Outline) -> Context:
    shown, replay_pass = (
        paged(request, steps_of(outline.incident)),
        pass_for(outline.incident, request.user),
    )
    steps = instructions(shown, replay_pass)
    # Up to the first that needs a person, since later ones may build on that.
    due = takewhile(bool, (each.command or "" for each in steps if not each.step.done))
    commands = [] if shown.has_previous() else list(dict.fromkeys(due))
    script = " &&\n".join(commands)
    return {"page": shown, "steps": steps, "pass": replay_pass, "due": commands, "script": script}


@tab
def changes(request: HttpRequest, outline: Outline) -> Context:
    found = origins.Origins(outline.incident)
    return {
        "origins": found,
        "page": paged(request, found.changes, 200),
        "causes": causes_of(outline.incident).filter(by_hand=False)[:20],
        "before": origins.BEFORE,
        "after": origins.AFTER,
    }


@tab
def coverage(request: HttpRequest, outline: Outline) -> Context:
    state, ids = Coverage(), outline.blind_spots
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
def activity(request: HttpRequest, outline: Outline) -> Context:
    return {
        "page": paged(request, selectors.activity_of(outline.incident).reverse()),
        "severities": Criticality.values,
        "responders": User.objects.filter(role__in=RESPONDERS).order_by("username"),
    }


@tab
def close(request: HttpRequest, outline: Outline) -> Context:
    return {"warnings": closing_warnings(outline), "outcomes": Incident.Outcome.choices}


def _status(incident: Incident, standing: Standing | None) -> Context:
    return {
        "incident": incident,
        "work": selectors.marking_work(),
        "waiting": backlog() if incident.is_open else [],
        "is_outdated": bool(standing and not standing.is_current),
    }


def _stamp(incident: Incident, standing: Standing | None) -> str:
    return selectors.stamp_of(incident) + (standing.digest if standing else "")
