"""Tells orchestrators of pauses and resumes, signed as the Standard Webhooks scheme has it."""

import base64
import hmac
import json
import secrets
import time
from collections.abc import Sequence
from datetime import timedelta
from urllib.parse import urlsplit

import requests
from django.db import transaction
from django.utils import timezone

from graphs.models import Dataset
from graphs.selectors.profiles import profiles_of
from graphs.services.lock import record_lock
from lineage_core.audit import audit
from lineage_core.errors import BacktrailError
from lineage_core.models import AuditEntry
from lineage_core.pages import absolute_url
from lineage_core.work import NotYet, work_enqueue
from triage.models import Incident, Pause, Webhook, WebhookCall
from triage.selectors.quotes import IncidentVeil
from triage.services.log import SYSTEM, log

RETRY_SECONDS: Sequence[int] = (5, 15, 40, 120, 600, 1_800)
_TIMEOUT_SECONDS = 10
_SECRET_PREFIX = "whsec_"


@transaction.atomic
def webhook_add(*, url: str, label: str, actor: str) -> Webhook:
    try:
        requests.Request("POST", url).prepare()
        scheme, host = urlsplit(url).scheme, urlsplit(url).hostname
    except (requests.RequestException, ValueError):
        scheme = host = ""
    if scheme not in ("http", "https") or not host:
        raise BacktrailError("url: It must be an address that starts with https:// or http://.")
    secret = _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    webhook = Webhook.objects.create(url=url, label=label or host, secret=secret)
    audit(actor=actor, action="webhook.add", subject=webhook)
    return webhook


@record_lock()
def webhook_remove(*, webhook: Webhook, actor: str) -> None:
    webhook.delete()
    audit(actor=actor, action="webhook.remove", subject=webhook)


def webhooks_announce(
    *, incident: Incident, what: str, datasets: Sequence[Dataset], entry: AuditEntry
) -> None:
    if webhooks := list(Webhook.objects.all()):
        data = {
            "sequence": entry.number,
            "incident": incident.pk,
            "title": incident.title,
            "url": absolute_url(incident.get_absolute_url()),
            "actor": entry.actor,
            "reason": entry.reason,
            "datasets": _described(datasets),
        }
        payload = {"type": what, "timestamp": entry.at.isoformat(), "data": data}
        for webhook in webhooks:
            call = webhook.calls.create(incident=incident, sequence=entry.number, payload=payload)
            work_enqueue("triage.tasks.call_webhook", call_id=str(call.pk))


def webhook_call(*, call: WebhookCall) -> None:
    """One attempt. Each waits for those before it, so that no pause overtakes its resume."""
    if call.webhook.calls.filter(state=call.State.SENDING, sequence__lt=call.sequence).exists():
        raise NotYet
    call.error, call.attempts = _post(call), call.attempts + 1
    again = call.error and call.attempts <= len(RETRY_SECONDS)
    if not again:
        call.state = call.State.FAILED if call.error else call.State.DELIVERED
    _note(call)
    if again:
        raise NotYet(timezone.now() + timedelta(seconds=RETRY_SECONDS[call.attempts - 1]))


def webhook_call_give_up(call_id: str) -> None:
    for call in WebhookCall.objects.filter(pk=call_id):
        call.state, call.error = call.State.FAILED, "Backtrail failed to send it."
        _note(call)


@transaction.atomic
def _note(call: WebhookCall) -> None:
    """The first outcome stands, should the task run twice."""
    unsettled = WebhookCall.objects.filter(pk=call.pk, state=call.State.SENDING)
    noted = unsettled.update(state=call.state, error=call.error, attempts=call.attempts)
    if noted and call.incident and call.state != call.State.SENDING:
        about = {"to": call.webhook.label, "what": call.payload["type"]}
        log(call.incident, SYSTEM, f"webhook.{call.state}", call.error, **about)


def _described(datasets: Sequence[Dataset]) -> list[dict[str, object]]:
    """`open` says whether any incident still holds it, and so whether its job may run again."""
    held = set(Pause.objects.active().values_list("dataset__group", flat=True))
    return [
        {
            "namespace": profile.asked_for.namespace,
            "dataset": profile.asked_for.name,
            "open": profile.dataset.pk not in held,
            "job": profile.writer.full_name._asdict() if profile.writer else None,
        }
        for profile in profiles_of(datasets)
    ]


def _post(call: WebhookCall) -> str:
    """Returns what went wrong, in words that cannot hold the address."""
    payload = IncidentVeil().titled(call.incident_id, call.payload)
    body, sent_at = json.dumps(payload).encode(), str(int(time.time()))
    key = base64.b64decode(call.webhook.secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{call.pk}.{sent_at}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": str(call.pk),
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        with requests.post(
            call.webhook.url,
            body,
            headers=headers,
            timeout=_TIMEOUT_SECONDS,
            allow_redirects=False,
            stream=True,
        ) as response:
            status = response.status_code
    except requests.Timeout:
        return "It did not answer in time."
    except (requests.RequestException, ValueError):
        return "It could not be reached."
    return "" if 200 <= status < 300 else f"It answered with status {status}."
