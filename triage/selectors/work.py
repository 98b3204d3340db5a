"""Triage's background work, in words. What it concerned may be gone since."""

from django.urls import reverse

from graphs.models import Erasure, Run
from lineage_core.work import About
from triage.models import Comparison, Message, Trace, WebhookCall


def trace(trace_id: str) -> About:
    if found := Trace.objects.select_related("run__job").filter(pk=trace_id).first():
        return About(f"Tracing a row of {found.stage} in {found.run}", found.get_absolute_url())
    return About("Tracing a row", reverse("home"))


def comparison(comparison_id: str) -> About:
    if found := Comparison.objects.filter(pk=comparison_id).first():
        return About(f"Comparing {found}", found.run.get_absolute_url())
    return About("Comparing two runs", reverse("home"))


def check(run_id: str) -> About:
    if found := Run.objects.select_related("job").filter(uid=run_id).first():
        return About(f"Checking {found}", found.get_absolute_url())
    return About("Checking a run", reverse("home"))


def marking() -> About:
    return About("Marking what incidents affect", reverse("incidents"))


def outline(number: int) -> About:
    return About(f"Ranking what incident {number} affects", reverse("incident", args=[number]))


def coverage() -> About:
    return About("Refreshing coverage", reverse("coverage"))


def erasure(erasure_id: str) -> About:
    if found := Erasure.objects.filter(pk=erasure_id).first():
        doing = "Carrying out" if found.confirmed_at else "Previewing"
        return About(f"{doing} {found}", found.get_absolute_url())
    return About("Previewing an erasure", reverse("erasures"))


def previews() -> About:
    return About("Discarding old previews of erasures", reverse("erasures"))


def message(message_id: str) -> About:
    if found := Message.objects.filter(pk=message_id).first():
        path = found.incident.get_absolute_url() if found.incident else reverse("teams")
        return About(f"Sending a {found}", path)
    return About("Sending a message", reverse("teams"))


def webhook_call(call_id: str) -> About:
    found = WebhookCall.objects.filter(pk=call_id).first()
    return About(
        f"Calling the webhook {found.webhook if found else ''}".strip(), reverse("webhooks")
    )
