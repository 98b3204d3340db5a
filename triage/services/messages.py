"""Tells teams, through Apprise. What cannot be delivered passes to the fallback team."""

import re
from collections.abc import Sequence
from datetime import timedelta

import apprise
from django.db import transaction
from django.utils import timezone

from graphs.models import Team
from graphs.services.lock import record_lock
from lineage_core.audit import audit
from lineage_core.errors import BacktrailError
from lineage_core.work import NotYet, work_enqueue
from triage.models import Destination, Incident, Message
from triage.selectors.impact import Impact
from triage.selectors.outline import Outline
from triage.selectors.quotes import IncidentVeil
from triage.services.log import SYSTEM, log, names, require_open
from triage.wording import messages as wording

RETRY_SECONDS: Sequence[int] = (5, 15, 40)  # Short, since the fallback team is waiting its turn.
_TIMEOUT_SECONDS = 20
# The starts of mentions, and of links that hide their address. Some chats obey them in plain text.
_MARKUP = re.compile(r"<(?=[!@#])|(?<!\w)@(?=\w)|\](?=[(:])")


@transaction.atomic
def destination_add(*, team: Team, url: str, label: str, actor: str) -> Destination:
    service = apprise.Apprise.instantiate(url)
    if service is None:
        raise BacktrailError("url: Apprise does not know this address, or finds it malformed.")
    destination = team.destinations.create(url=url, label=label or str(service.service_name))
    audit(actor=actor, action="destination.add", subject=destination, team=team.name)
    return destination


@transaction.atomic
def destination_remove(*, destination: Destination, actor: str) -> None:
    destination.delete()
    audit(actor=actor, action="destination.remove", subject=destination, team=destination.team.name)


@transaction.atomic
def team_test(*, team: Team, actor: str) -> Message:
    audit(actor=actor, action="destination.test", subject=team)
    return _send(Message(team=team, title="A test from Backtrail", body=f"Sent by {actor}."))


def owners_tell(*, incident: Incident, actor: str, note: str = "") -> list[Message]:
    """One message to each team, bar those whose last one said the same and has not failed."""
    outline = Outline(Impact(incident))
    bodies = {
        team: wording.to_team(outline, outline.shown(theirs), note)
        for team, theirs in outline.by_team.items()
        if team
    }
    with record_lock():
        require_open(incident)
        own = incident.messages.filter(instead_of=None).order_by("created_at")
        last = {m.team_id: m.body for m in own if m.state != Message.State.FAILED}
        title = wording.title(incident)
        sent = [
            _send(Message(incident=incident, team=team, title=title, body=body))
            for team, body in bodies.items()
            if last.get(team.pk) != body
        ]
        if sent:
            log(incident, actor, "incident.notify", note, teams=names(m.team for m in sent))
    return sent


def owners_tell_of_closing(*, incident: Incident, reason: str) -> None:
    """Those who were told of it."""
    title, body = wording.title(incident), wording.on_closing(incident, reason)
    told = incident.messages.exclude(state=Message.State.FAILED).values("team")
    for team in Team.objects.filter(pk__in=told):
        _send(Message(incident=incident, team=team, title=title, body=body))


def message_deliver(*, message: Message) -> None:
    """One attempt, at each destination that has not taken it yet."""
    errors, veil = [], IncidentVeil()
    title, body = (veil.text(message.incident_id, text) for text in (message.title, message.body))
    for destination in message.team.destinations.exclude(pk__in=message.reached):
        if error := _notify(destination, title, body):
            errors.append(f"{destination} {error}.")
        else:
            message.reached[str(destination.pk)] = destination.label
            message.save(update_fields=["reached"])
    message.attempts += 1
    message.error = " ".join(errors) or ("" if message.reached else "The team has no destination.")
    if errors and message.attempts <= len(RETRY_SECONDS):
        message.save()
        raise NotYet(timezone.now() + timedelta(seconds=RETRY_SECONDS[message.attempts - 1]))
    _conclude(message)


def message_give_up(message_id: str) -> None:
    for message in Message.objects.filter(pk=message_id):
        message.error = "Backtrail failed to send it."
        _conclude(message)


@record_lock()
def _conclude(message: Message) -> None:
    if not Message.objects.filter(pk=message.pk, state=Message.State.SENDING).exists():
        return
    message.state = Message.State.DELIVERED if message.reached else Message.State.FAILED
    message.save()
    if incident := message.incident:
        fallback = None if message.reached else _fallback(message)
        about = {"to": message.team.name, "passed_to": fallback.name if fallback else None}
        log(incident, SYSTEM, f"message.{message.state}", message.error, **about)
        if fallback:
            body = f"For {message.team}, who could not be reached.\n\n{message.body}"
            told = {"incident": incident, "title": message.title, "instead_of": message}
            _send(Message(team=fallback, body=body, **told))


def _fallback(message: Message) -> Team | None:
    """Two teams may each fall back on the other."""
    tried, earlier = set(), message
    while earlier:
        tried.add(earlier.team)
        earlier = earlier.instead_of  # type: ignore[assignment]
    return None if message.team.fallback in tried else message.team.fallback


def _send(message: Message) -> Message:
    message.save()
    work_enqueue("triage.tasks.deliver_message", message_id=str(message.pk))
    return message


def _notify(destination: Destination, title: str, body: str) -> str:
    """Returns what went wrong, in words that cannot hold a secret."""
    title, body = (_MARKUP.sub("\\g<0>\N{ZERO WIDTH SPACE}", text) for text in (title, body))
    sender = apprise.Apprise(destination.url, apprise.AppriseAsset(app_id="Backtrail"))
    result = sender.notify(
        body, title, apprise.NotifyType.WARNING, apprise.NotifyFormat.TEXT, timeout=_TIMEOUT_SECONDS
    )
    if result:
        return ""
    status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
    return f"answered with status {status[1]}" if status else "did not take it"
