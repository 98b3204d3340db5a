"""What the pages of the record show of incidents."""

from typing import Any

from django import template
from django.utils.text import Truncator

from graphs.models import Dataset, Job, Team
from graphs.selectors.marks import suspicion_of
from lineage_core.models import AuditEntry
from triage.commands import PLACEHOLDERS
from triage.selectors.messages import messages
from triage.selectors.past import policy_of
from triage.selectors.pauses import active_pauses
from triage.selectors.quotes import IncidentVeil
from triage.selectors.replay import template_of
from triage.wording.activity import entry_text
from triage.wording.incidents import evidence_text
from triage.wording.traces import nobody_text

register = template.Library()

register.filter(entry_text)
register.filter(evidence_text)
register.filter(nobody_text)


@register.filter
def as_choice(dataset: Dataset) -> dict[str, str]:
    return {"namespace": dataset.namespace, "dataset": dataset.name}


@register.simple_tag(takes_context=True)
def veiled(context: template.Context, incident: int | None, text: str, length: int = 0) -> str:
    """Any text of an incident that people wrote, or that tells of a trace."""
    shown = IncidentVeil.of(context.get("request")).text(incident, text)
    return Truncator(shown).chars(length) if length else shown


@register.simple_tag(takes_context=True)
def veiled_entry(context: template.Context, entry: AuditEntry) -> AuditEntry:
    return IncidentVeil.of(context.get("request")).entry(entry)


@register.inclusion_tag("incidents/_standing.html", takes_context=True)
def standing(context: template.Context, dataset: Dataset) -> dict[str, Any]:
    pauses = active_pauses().filter(dataset__group=dataset.group_id)
    told = {"suspicion": suspicion_of(dataset.full_name), "pauses": pauses}
    return {"request": context["request"], **told}


@register.inclusion_tag("incidents/_command.html", takes_context=True)
def replay_command(context: template.Context, job: Job) -> dict[str, Any]:
    told = {"job": job, "template": template_of(job), "placeholders": PLACEHOLDERS}
    return {"user": context["user"], **told}


@register.inclusion_tag("triage/_policy.html", takes_context=True)
def policy(context: template.Context, job: Job) -> dict[str, Any]:
    hidden = IncidentVeil.of(context["request"]).hides_pins(job)
    return {"user": context["user"], "job": job, "policy": policy_of(job), "hides_pins": hidden}


@register.inclusion_tag("incidents/_destinations.html", takes_context=True)
def destinations(context: template.Context, team: Team) -> dict[str, Any]:
    told = {"team": team, "sent": messages().filter(team=team)[:5]}
    return {"user": context["user"], "request": context["request"], **told}
