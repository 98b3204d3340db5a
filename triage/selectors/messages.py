from django.db.models import QuerySet

from triage.models import Message, WebhookCall


def messages() -> QuerySet[Message]:
    """The newest first."""
    return Message.objects.select_related("team", "instead_of__team").order_by("-created_at", "pk")


def webhook_calls() -> QuerySet[WebhookCall]:
    return WebhookCall.objects.select_related("webhook").order_by("-sequence", "webhook")
