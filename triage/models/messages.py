"""What goes out: messages to teams, and calls to webhooks."""

import uuid
from datetime import timedelta

from django.db import models
from django.utils import timezone

from graphs.models import Team
from triage.models.incidents import Incident


class Destination(models.Model):
    """Where a team's messages go."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="destinations")
    label = models.TextField()
    url = models.TextField(help_text="An Apprise URL. It holds a secret, and is never shown.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.label


class Webhook(models.Model):
    """Told of every pause and resume."""

    label = models.TextField()
    url = models.TextField(help_text="It may hold a secret, and is never shown.")
    secret = models.TextField(help_text="Signs each call. It is shown once.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.label


class Delivery(models.Model):
    class State(models.TextChoices):
        SENDING = "sending"
        DELIVERED = "delivered"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    incident = models.ForeignKey(Incident, models.CASCADE, null=True, related_name="%(class)ss")
    created_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=16, choices=State, default=State.SENDING)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(default="")

    class Meta:
        abstract = True

    @property
    def is_waiting(self) -> bool:
        """For longer than a live worker would leave it."""
        return not self.attempts and timezone.now() - self.created_at > timedelta(seconds=30)


class Message(Delivery):
    """To all of one team's destinations. With no incident, it is a test."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="messages")
    title = models.TextField()
    body = models.TextField()
    reached = models.JSONField(default=dict, help_text="Labels of the destinations, by their ids.")
    instead_of = models.OneToOneField("self", models.CASCADE, null=True, related_name="passed_on")

    def __str__(self) -> str:
        return f"message to {self.team}"

    @property
    def labels(self) -> list[str]:
        return sorted(self.reached.values())


class WebhookCall(Delivery):
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="calls")
    sequence = models.PositiveBigIntegerField(help_text="The number of its audit entry.")
    payload = models.JSONField()

    def __str__(self) -> str:
        return f"call to {self.webhook}"
