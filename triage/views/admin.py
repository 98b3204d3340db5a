"""The admins' pages: webhooks and the audit log."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from lineage_core.audit import BrokenChain, audit_verify
from lineage_core.models import AuditEntry
from lineage_core.pages import page, paged
from lineage_core.roles import ADMINS
from triage.models import Webhook
from triage.selectors.messages import webhook_calls


@page(GET=ADMINS)
def webhooks(request: HttpRequest) -> HttpResponse:
    context = {"webhooks": Webhook.objects.all(), "page": paged(request, webhook_calls(), 20)}
    return render(request, "incidents/webhooks.html", context)


@page(GET=ADMINS)
def audit(request: HttpRequest) -> HttpResponse:
    context: dict[str, object] = {"page": paged(request, AuditEntry.objects.reverse())}
    if "verify" in request.GET:
        try:
            context["verified"] = audit_verify()
        except BrokenChain as error:
            context["broken"] = error.message
    return render(request, "incidents/audit.html", context)
